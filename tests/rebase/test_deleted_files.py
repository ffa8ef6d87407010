"""A file that one side deletes may hold, or come to hold, code that the result must have."""

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import Repo, numbered, resolve

POLICY = "kind: NetworkPolicy\nmetadata:\n  name: default-deny-ingress\n"
UNWANTED = "kind: PodSecurityPolicy\nspec:\n  privileged: false\n  hostNetwork: false\n"


def differences(result):
    return [(found.path, found.kind) for found in result.proof.differences]


@pytest.mark.parametrize("left", [None, numbered("rest")], ids=["whole-file", "part"])
def test_code_that_upstream_moves_into_a_deleted_file_is_owed(repo, left):
    base = {"psp.yaml": UNWANTED, "net.yml": POLICY + (left or "")}
    repo.diverge(base, {"psp.yaml": UNWANTED + POLICY, "net.yml": left}, {"psp.yaml": None})
    stopped = repo.apply()
    assert differences(stopped) == [("psp.yaml", "lines")]
    Repo(stopped.worktree).commit("Keep the policy", {"net.yml": base["net.yml"]})
    assert rebase.resume(repo.path).status == "finished"


@pytest.mark.parametrize(
    ("source", "code", "later"),
    [
        ("plugins.yaml", "- NodeRestriction\n", "- NodeRestriction\n"),
        ("Makefile", "\tcosign verify --key release.pub\n", "\tcosign verify --key release.pub\n"),
        ("a.yaml", "- Register(podsecurity.Name)\n", "- MustRegister(podsecurity.Name)\n"),
    ],
    ids=["short", "other-ending", "reworded"],
)
def test_code_that_one_commit_moves_there_is_owed_in_any_form(repo, source, code, later):
    repo.share({"psp.yaml": UNWANTED, source: numbered("rest") + code})
    repo.commit("delete", {"psp.yaml": None})
    with repo.upstream():
        repo.commit("move", {"psp.yaml": UNWANTED + code, source: numbered("rest")})
        repo.commit("reword", {"psp.yaml": UNWANTED + later})
    assert differences(repo.apply()) == [("psp.yaml", "lines")]


def test_a_common_line_that_leaves_one_file_and_later_comes_to_the_deleted_one_is_not(repo):
    line = "- uses: docker/setup-buildx-action\n"
    repo.share({"psp.yaml": UNWANTED, "ci.yaml": numbered("ci") + line})
    repo.commit("delete", {"psp.yaml": None})
    with repo.upstream():
        repo.commit("one", {"ci.yaml": numbered("ci")})
        repo.commit("another", {"psp.yaml": UNWANTED + line})
    assert repo.apply().status == "finished"


@pytest.mark.parametrize("is_undone", [False, True])
@pytest.mark.parametrize("loser", ["rule", "driver"])
def test_resolving_one_file_does_not_excuse_a_loss_in_another(repo, loser, is_undone):
    repo.git("config", "merge.ours.driver", "true")
    base = {"psp.yaml": UNWANTED, "net.yaml": POLICY, "x": "base\n", ".gitattributes": "net.yaml merge=ours\n"}
    upstream, fork = {
        "rule": ({"psp.yaml": UNWANTED + POLICY, "net.yaml": None}, {"psp.yaml": None}),
        "driver": ({"net.yaml": f"first: 1\n{POLICY}"}, {"net.yaml": f"{POLICY}last: 1\n"}),
    }[loser]
    repo.diverge(base, upstream | {"x": "up\n"}, fork | {"x": "fork\n"})
    repo.commit("later", {"y": "y\n"})
    resolve(repo.apply(), "x")
    result = rebase.resume(repo.path)
    if is_undone:
        rebase.undo(repo.path, to="later")
        result = rebase.resume(repo.path)
    assert (result.status, result.proof.unexplained) == ("unproven", list(fork))


def test_code_that_upstream_copies_into_a_deleted_file_is_not(repo):
    base = {"psp.yaml": UNWANTED, "net.yaml": POLICY}
    repo.diverge(base, {"psp.yaml": UNWANTED + POLICY, "net.yaml": POLICY + "more: 1\n"}, {"psp.yaml": None})
    assert repo.apply().status == "finished"


def test_a_backport_does_not_delete_code_that_its_target_moved_into_the_file(repo):
    repo.diverge(
        {"psp.yaml": UNWANTED, "net.yaml": POLICY},
        {"psp.yaml": None},
        {"psp.yaml": UNWANTED + POLICY, "net.yaml": None},
    )
    ran = kfork(repo.path, "backport", "v1.1.0", "--to=fork", "--offline", "--format=json")
    assert (ran.code, ran.json["backports"][0]["status"]) == (1, "unproven")


def test_a_function_that_the_fork_keeps_under_another_name_needs_upstreams_fix(repo):
    function = "package p\n\nfunc {}(root, name string) {{\n{}\tfull := join(root, name)\n\tuse(load(full))\n}}\n"
    rest = "".join(f"\nfunc cloud{n}() {{\n\tcall{n}()\n\twait{n}()\n}}\n" for n in range(6))
    repo.diverge(
        {"cloud.go": function.format("readFile", "") + rest},
        {"cloud.go": function.format("readFile", "\trequireLocal(name)\n") + rest},
        {"cloud.go": None, "util.go": function.format("ReadFile", "")},
    )
    [difference] = repo.apply().proof.differences
    assert (difference.path, difference.lines) == ("util.go", ("-\trequireLocal(name)",))


@pytest.mark.parametrize("is_recorded", [False, True])
def test_porting_one_patch_out_of_a_deleted_file_does_not_excuse_anothers_lines(repo, is_recorded):
    repo.edit("UPSTREAM: 5: fix", "a.txt", {3: "the fix", 9: "only the fork's"})
    repo.edit("UPSTREAM: <carry>: two", "a.txt", {20: "carried"})
    with repo.upstream():
        repo.edit("fix (#5)", "a.txt", {3: "the fix"})
        merged = numbered("x") + numbered("y") + repo.show("HEAD", "a.txt")
        repo.commit("merge the files", {"a.txt": None, "b.txt": merged})
    work = resolve(repo.apply(), "b.txt", merged.replace("a.txt line 20\n", "carried\n"))
    work.git("rm", "a.txt")
    result = rebase.resume(repo.path)
    if is_recorded:
        rebase.abort(repo.path)
        result = repo.apply()
    assert result.status == "unproven"
    assert "-only the fork's" in [line for found in result.proof.differences for line in found.lines]


def textless(repo, folder, version):
    """Write a binary file and a symbolic link, both of which depend on the version."""
    repo.write({f"{folder}/chart.tgz": f"\0{version}", f"{folder}/text": numbered("text")})
    (repo.path / folder / "link").symlink_to(f"../{version}")


def move_folder(repo):
    repo.git("rm", "-r", "deploy")
    textless(repo, "config/deploy", "new")
    repo.commit("move")


def test_a_deleted_binary_file_and_link_are_followed_although_they_change_as_they_move(repo):
    textless(repo, "deploy", "old")
    repo.share({})
    repo.commit("delete", {"deploy/chart.tgz": None, "deploy/link": None})
    with repo.upstream():
        move_folder(repo)
    assert differences(repo.apply()) == [("config/deploy/chart.tgz", "revived"), ("config/deploy/link", "revived")]


@pytest.mark.parametrize("name", ["chart.tgz", "link"])
def test_the_backport_of_such_a_deletion_is_not_present(repo, name):
    textless(repo, "deploy", "old")
    repo.share({})
    with repo.upstream():
        move_folder(repo)
        repo.commit("delete", {f"config/deploy/{name}": None})
    assert kfork(repo.path, "backport", "v1.1.0", "--to=fork", "--offline").code == 1


@pytest.mark.parametrize("version", ["1.1", "1.1.0-rc.1"])
def test_a_deleted_binary_file_is_followed_to_its_next_version(repo, version):
    old, new = ({f"charts/{name}-{n}.tgz": f"\0{n}{name}" for name in ("telemetry", "redis")} for n in ("1.0", version))
    repo.diverge(old, dict.fromkeys(old) | new, {"charts/telemetry-1.0.tgz": None})
    assert differences(repo.apply()) == [(f"charts/telemetry-{version}.tgz", "revived")]
    findings = rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..v1.1.0").findings
    assert [(found.severity, found.path) for found in findings] == [("error", "charts/telemetry-1.0.tgz")]


def test_an_unrelated_binary_file_in_the_same_folder_is_not(repo):
    repo.diverge({"img/a.png": "\0a"}, {"img/a.png": None, "img/b.png": "\0b"}, {"img/a.png": None})
    assert repo.apply().status == "finished"


def test_the_entries_of_a_scripts_list_are_no_imports(repo):
    entries = '\t"cmd/kube-controller-manager"\n\t"cmd/kube-scheduler"\n'
    base = {"cloud.sh": numbered("cloud"), "build.sh": numbered("build") + entries}
    repo.diverge(base, {"cloud.sh": numbered("cloud") + entries, "build.sh": numbered("build")}, {"cloud.sh": None})
    assert differences(repo.apply()) == [("cloud.sh", "lines")]


def test_a_resolution_does_not_excuse_a_drivers_loss_in_a_renamed_file(repo):
    repo.git("config", "merge.ours.driver", "true")
    upstream = {"a.txt": None, "moved.txt": f"first\n{numbered('a.txt')}", "x": "up\n"}
    fork = {"a.txt": f"{numbered('a.txt')}last\n", "x": "fork\n"}
    repo.diverge({"x": "base\n", ".gitattributes": "*.txt merge=ours\n"}, upstream, fork)
    resolve(repo.apply(), "x")
    assert rebase.resume(repo.path).proof.unexplained == ["moved.txt"]


def test_a_new_version_beside_others_is_not_the_deleted_one(repo):
    repo.share({"cni-1.0.tgz": "\0a", "cni-1.1.tgz": "\0b"})
    repo.commit("prune", {"cni-1.0.tgz": None})
    with repo.upstream():
        repo.commit("prune too", {"cni-1.0.tgz": None, "x": "x"})
        repo.commit("release", {"cni-1.2.tgz": "\0c"})
    assert repo.apply().status == "finished"


def test_two_bumps_of_a_binary_file_are_backported(repo):
    repo.share({"cni-1.0.tgz": "\0a"})
    with repo.upstream():
        repo.commit("bump", {"cni-1.0.tgz": None, "cni-1.1.tgz": "\0b"})
        repo.commit("bump again", {"cni-1.1.tgz": None, "cni-1.2.tgz": "\0c"})
    assert kfork(repo.path, "backport", "v1.0.0..v1.1.0", "--to=fork", "--offline").code == 0


def test_a_binary_file_that_the_fork_bumps_and_then_deletes_is_followed(repo):
    repo.diverge({"a-1.0.tgz": "\0a"}, {"a-1.0.tgz": None, "a-2.0.tgz": "\0b"}, {"a-1.0.tgz": None, "a-1.1.tgz": "\0c"})
    repo.commit("delete", {"a-1.1.tgz": None})
    assert differences(repo.apply()) == [("a-2.0.tgz", "revived")]


def test_the_forks_own_image_of_the_same_name_is_no_moved_one(repo):
    repo.diverge({"img/logo.png": "\0a"}, {"img/logo.png": None}, {"img/logo.png": None, "brand/logo.png": "\0ours"})
    assert repo.apply().status == "finished"


def test_a_person_is_asked_if_upstream_has_given_the_deleted_files_name_to_another(repo):
    upstream = {"01.yaml": POLICY.replace("ingress", "egress"), "02.yaml": POLICY}
    repo.diverge({"01.yaml": POLICY}, upstream, {"01.yaml": None})
    stop = repo.apply().stopped_at
    assert (stop.conflicts, stop.typed_notes[0].code) == (("01.yaml",), "deleted-name-reused")
