import pytest

from kfork import release
from support.command import kfork
from support.repos import resolve


def states(repo, **options):
    return {item.id: item.state for item in release.status(repo.path, branch="release-1", **options).items}


def land(repo, commit):
    (made,) = release.backport(repo.path, [commit], to=["release-1"])
    if made.outcome == "conflict":
        resolve(made.report, text=repo.edited("a.txt", {5: "adapted"}))
        (made,) = release.resume_backports(repo.path)
    repo.git("branch", "--force", "release-1", made.branch)


def test_from_the_settings_alone_until_it_is_ready(repo):
    fix = repo.edit("fix (#7)", "b.txt", {5: "fixed"})
    settings = (
        '[[release.backport]]\npr = 7\nbranch = "release-*"\n'
        '[[release.blocker]]\nissue = 12061\n[[release.blocker]]\ntitle = "sign-off"\n'
        '[[release.blocker]]\ntitle = "not ours"\nbranch = "release-2"\n'
    )
    repo.configure(settings)
    assert states(repo) == {"#12061": "unknown", "sign-off": "open", "#7": "missing"}
    assert kfork(repo.path, "release", "status", "--branch=release-1").code == 1
    land(repo, fix)
    waivers = ("issue = 12061", 'title = "sign-off"', "issue = 5")
    repo.configure(settings + "".join(f'[[release.waive]]\n{name}\nreason = "Declined"\n' for name in waivers))
    ran = kfork(repo.path, "release", "status", "--branch=release-1")
    assert (ran.code, ran.out.count("Declined"), "#5 matches nothing" in ran.out) == (0, 2, True)


@pytest.mark.parametrize("is_adapted", [True, False])
def test_a_reverted_backport_has_not_landed(repo, is_adapted):
    repo.edit("groundwork", "a.txt", {5 if is_adapted else 20: "prepared"})
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    repo.configure(f'[[release.backport]]\ncommit = "{fix}"\n')
    assert states(repo) == {fix[:10]: "missing"}
    land(repo, fix)
    # Only a person can tell that other words make the same change.
    assert states(repo) == {fix[:10]: "missing" if is_adapted else "done"}
    with repo.on("release-1"):
        repo.git("revert", "HEAD")
    assert states(repo) == {fix[:10]: "missing"}


def test_labels_milestone_and_requested_backports(repo, github):
    github.issue(1, labels=["release-blocker"])
    github.issue(2, labels=["release-blocker"], milestone="v1.0.2")
    github.issue(3, labels=["release-blocker"], state="closed")
    github.issue(4, milestone="v1.0.1")
    for number in (5, 6):
        github.pull(number, merged=repo.commit("fix", {f"{number}": "x"}), labels=["cherrypick/release-1"])
    land(repo, "HEAD")
    github.pull(7, base="release-1", head="cherry-pick-5-to-release-1")
    github.pull(8, base="release-1")
    github.pull(9, merged=repo.commit("fix", {"9": "x"}), milestone="v1.0.1")
    github.pull(10, merged="a" * 40, labels=["cherrypick/release-1"])
    github.issue(11, state="closed")
    repo.configure("[[release.blocker]]\nissue = 11\n")
    expected = {1: "open", 4: "open", 5: "missing", 6: "done", 7: "open", 9: "missing", 10: "unknown", 11: "done"}
    assert states(repo, milestone="v1.0.1") == {f"#{number}": state for number, state in expected.items()}


@pytest.mark.parametrize(("options", "cause"), [(["--offline"], "needs GitHub"), ([], "no milestone")])
def test_what_cannot_be_looked_up_is_never_ready(repo, github, options, cause):
    ran = kfork(repo.path, "release", "status", "--milestone=v9", *options)
    assert (ran.code, cause in ran.err) == (2, True)


@pytest.mark.parametrize("how", ["paths", "skip"])
def test_a_partial_backport_has_not_landed(repo, how):
    repo.edit("groundwork", "b.txt", {5: "prepared"})
    with repo.on("topic", "main"):
        repo.edit("one", "a.txt", {5: "fixed"})
        repo.edit("two", "b.txt", {5: "fixed"})
    repo.merge("topic", "Merge pull request #1 from a/topic")
    (made,) = release.backport(repo.path, ["#1"], to=["release-1"], paths=["a.txt"] * (how == "paths"))
    release.resume_backports(repo.path, "skip") if how == "skip" else None
    with repo.on("release-1"):
        repo.merge(made.branch, f"Merge pull request #2 from a/{made.branch}")
    repo.configure("[[release.backport]]\npr = 1\n")
    assert states(repo) == {"#1": "missing"}


@pytest.mark.parametrize(
    "message", ["fix (#7) (#8)", "[release-1] fix (#7)", f"fix (#7)\n\n(cherry picked from commit {'a' * 40})"]
)
def test_a_copy_whose_original_is_not_here_is_named_but_not_trusted(repo, message):
    with repo.on("release-1"):
        copy = repo.edit(message, "a.txt", {5: "fixed"})
    repo.configure("[[release.backport]]\npr = 7\n")
    (item,) = release.status(repo.path, branch="release-1").items
    assert (item.state, copy[:10] in item.detail) == ("unknown", True)


def test_the_branchs_own_list_the_worst_verdict_and_a_stale_branch_all_block(repo, github):
    github.pull(1, state="closed")
    with repo.on("release-1"):
        repo.commit("list", {"kfork.toml": "[[release.blocker]]\npr = 1\n[[release.backport]]\npr = 1\n"})
    repo.git("update-ref", "refs/remotes/origin/release-1", repo.commit("newer"))
    assert states(repo) == {"release-1": "unknown", "#1": "missing"}


def test_details_and_notes_have_codes(repo):
    repo.configure('[[release.blocker]]\nissue = 1\n[[release.waive]]\nissue = 2\nreason = "Declined"\n')
    found = kfork(repo.path, "release", "status", "--format=json").json
    assert [item["detail_code"] for item in found["items"]] == ["release-item-needs-github"]
    assert found["note_codes"] == ["release-only-settings-read", "release-unused-waiver"]


def test_a_branch_for_which_nothing_was_checked_is_not_ready(repo):
    ran = kfork(repo.path, "release", "status", "--branch=release-1", "--format=json")
    assert (ran.code, ran.json["ready"], ran.json["checked"]) == (1, False, False)


@pytest.mark.parametrize("field", ["merge_commit_sha", "merged_at"])
def test_a_reply_that_lacks_what_became_of_a_pull_request_is_an_error(repo, github, field):
    del github.pull(1, merged=repo.commit("fix (#1)", {"x": "x"}), labels=["cherrypick/release-1"])[field]
    ran = kfork(repo.path, "release", "status", "--branch=release-1", "--format=json")
    assert (ran.code, ran.json["error"]["code"]) == (2, "github-incomplete-reply")
    assert {headers["X-GitHub-Api-Version"] for _, headers, _ in github.log} == {"2022-11-28"}


def test_a_label_that_the_repository_lacks_blocks(repo, github):
    assert states(repo, labels=["priority/urgnet"]) == {"priority/urgnet": "unknown"}
    github.labels.add("priority/urgent")
    assert states(repo, labels=["priority/urgent"]) == {}


def test_the_version_files_must_agree_with_the_tag(repo):
    files = {"VERSION": "v1.2.1\r\n", "galaxy.yml": "name: x\nversion: 1.2.0\n", "meta.yaml": "series: '1.2'\n"}
    with repo.on("release-1"):
        repo.commit("versions", files)
    places = ('"VERSION"', '"galaxy.yml"', '"meta.yaml"\npattern = "series: \'(.*)\'"\npart = "major.minor"', '"gone"')
    repo.configure("".join(f"[[release.version]]\npath = {place}\n" for place in places))
    assert states(repo, tag="v1.2.1") == {
        "VERSION": "done",
        "galaxy.yml": "open",
        "meta.yaml": "done",
        "gone": "unknown",
    }
    assert set(states(repo).values()) == {"unknown"}
    assert states(repo, tag="v1.0.0")["v1.0.0"] == "open"


def test_a_repository_with_none_of_the_labels_has_not_been_checked(repo, github):
    assert not release.status(repo.path, branch="release-1").ready
    github.labels.add("release-blocker")
    assert release.status(repo.path, branch="release-1").ready


def test_the_version_files_of_the_branch_and_of_the_checkout_both_count(repo):
    with repo.on("release-1"):
        repo.commit("versions", {"A": "1.2.1\n", "B": "1.2.0\n", "kfork.toml": '[[release.version]]\npath = "A"\n'})
    repo.configure('[[release.version]]\npath = "B"\n')
    assert states(repo, tag="v1.2.1") == {"A": "done", "B": "open"}
