"""On a fork that tags its commits, a backport passes the series check. Elsewhere its subject gains no tag."""

import pytest

from kfork import project, rebase, release

CARRY = "UPSTREAM: <carry>: "


def backport(repo, commit, to="release-1"):
    (made,) = release.backport(repo.path, [commit], to=[to])
    assert made.problem is None
    return made


def add_to_target(repo, *subjects):
    with repo.on("release-1"):
        for number, subject in enumerate(subjects):
            repo.commit(subject, {f"own{number}.txt": "x"})


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("Fix it (#7)", "UPSTREAM: 7: Fix it (#7)"),
        ("Fix it", f"{CARRY}Fix it"),
        ("[release-2] drop: the flag", f"{CARRY}drop: the flag"),
        ("UPSTREAM: 9: Fix it", "UPSTREAM: 9: Fix it"),
        ('Revert "Break it"', 'Revert "Break it"'),
        ('Revert "UPSTREAM: <drop>: Break it"', 'Revert "UPSTREAM: <drop>: Break it"'),
    ],
)
def test_the_copy_passes_the_check_and_is_recognised_later(repo, subject, expected):
    add_to_target(repo, f"{CARRY}own")
    fix = repo.edit(subject, "a.txt", {5: "fixed"})
    repo.git("tag", "v1.1.0")
    made = backport(repo, fix)
    assert repo.subjects(f"release-1..{made.branch}") == [f"[release-1] {expected}"]
    repo.git("switch", "--force-create", "release-1", made.branch)
    assert project.check(repo.path, ["series"], base="v1.0.0")[0].outcome == "passed"
    assert [pick.reason for pick in backport(repo, fix).picks] == ["upstream"]
    assert [patch.action for patch in rebase.plan(repo.path, onto="v1.1.0").patches] == ["pick", "drop"]


def test_the_number_of_the_forks_own_pull_request_is_no_tag(repo):
    add_to_target(repo, f"{CARRY}own")
    repo.commit(f"{CARRY}on main", {"main.txt": "x"})
    made = backport(repo, repo.edit("Fix it (#7)", "a.txt", {5: "fixed"}))
    assert repo.subjects(f"release-1..{made.branch}") == [f"[release-1] {CARRY}Fix it (#7)"]


@pytest.mark.parametrize(
    ("subjects", "settings", "tag"),
    [
        (["upstream: a stray one", "plain", "plainer"], "", ""),
        (["plain", f"{CARRY}changes made in merge commits", "UPSTREAM: <drop>: tidy Go modules"], "", ""),
        ([f"{CARRY}own", "Address comments"], "", CARRY),
        ([], "check.series = true\nrebase.tag-prefix = 'ACME'", "ACME: <carry>: "),
    ],
)
def test_the_targets_history_or_the_settings_say_whether_to_tag(repo, subjects, settings, tag):
    add_to_target(repo, *subjects)
    repo.configure(settings)
    made = backport(repo, repo.edit("Fix it", "a.txt", {5: "fixed"}))
    assert repo.subjects(f"release-1..{made.branch}") == [f"[release-1] {tag}Fix it"]


@pytest.mark.parametrize("conflicts", [False, True])
def test_a_backport_that_was_begun_without_tags_is_still_the_same_backport(repo, conflicts):
    if conflicts:
        repo.edit("groundwork", "a.txt", {5: "prepared"})
    fix = repo.edit("Fix it", "a.txt", {5: "fixed"})
    first = backport(repo, fix)
    repo.configure("check.series = true\n")
    again = backport(repo, fix)
    assert (again.outcome, again.branch, again.commit) == (first.outcome, first.branch, first.commit)


def test_the_title_of_the_pull_request_has_a_tag(repo, github, tmp_path, waits):
    add_to_target(repo, f"{CARRY}own")
    github.pull(7, "Fix it", merged=repo.edit("Fix it (#7)", "a.txt", {5: "fixed"}))
    repo.git("clone", "--bare", ".", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    release.backport(repo.path, ["#7"], to=["release-1"], open_pr=True)
    assert github.pulls[8]["title"] == "[release-1] UPSTREAM: 7: Fix it"
