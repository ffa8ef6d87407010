"""Conflicts whose answer is known need no person, and those that do say what the person should know."""

import pytest

from kfork import rebase
from support.repos import fates, numbered, patch_of, resolve, rules

CARRY = "UPSTREAM: <carry>: "


def merge_by_hand(repo, name="a.txt"):
    """Merge two pull requests that change one line, and write a third version of it in the merge."""
    with repo.on("side", "fork"):
        repo.edit(f"{CARRY}one", name, {5: "one"})
    repo.edit(f"{CARRY}two", name, {5: "two"})
    merged = repo.edited(name, {5: "one and two"})
    repo.git("merge", "side", check=False)
    repo.commit("Merge side", {name: merged})


@pytest.mark.parametrize("later", [{}, {20: "later"}, {5: "later"}])
def test_a_file_that_upstream_never_changed_ends_as_in_the_fork(repo, later):
    merge_by_hand(repo)
    repo.edit(f"{CARRY}later", "a.txt", later)
    repo.release()
    result = repo.apply()
    assert (result.status, rules(result)) == ("finished", {"a.txt": "fork-only"})
    assert repo.show("new", "a.txt") == repo.show("fork", "a.txt")


@pytest.mark.parametrize("name", ["a.txt", "moved.txt"])
def test_a_dropped_patch_does_not_come_back_with_the_forks_file(repo, name):
    repo.edit("UPSTREAM: <drop>: hack", "a.txt", {4: "hack"})
    repo.commit(f"{CARRY}move", {"a.txt": None} | {name: repo.show("fork", "a.txt")})
    repo.edit(f"{CARRY}patch", name, {5: "patch"})
    repo.release()
    assert repo.apply().status == "conflict"


def test_a_later_dropped_patch_leaves_a_merge_by_hand_to_a_person(repo):
    merge_by_hand(repo)
    repo.edit("UPSTREAM: <drop>: hack", "a.txt", {20: "hack"})
    repo.release()
    assert repo.apply().status == "conflict"


def test_the_copies_of_earlier_real_merges_are_not_replayed(repo):
    def pick(text):
        repo.commit(f"{CARRY}add the image", {"Dockerfile": f"FROM {text}\nRUN make\n"})

    pick("go1")
    for number in (2, 3):
        repo.edit(f"{CARRY}use go{number}", "Dockerfile", {1: f"FROM go{number}"})
    repo.commit(f"{CARRY}tenants", {"tenants": "x"})
    repo.release()
    with repo.on("next", "v1.1.0"):
        repo.git("cherry-pick", "fork")
        repo.commit(f"{CARRY}all the CI files", {"Dockerfile": "FROM go2\nRUN make\n"})
        repo.git("merge", "fork", check=False)
        repo.commit("Merge the old branch", {"Dockerfile": "FROM go3\nRUN make\n"})
    repo.release("v1.2.0")
    result = repo.apply("v1.2.0", branch="next", old_base="v1.1.0")
    assert (result.status, rules(result)) == ("finished", {})
    assert repo.subjects("v1.2.0..new") == [f"{CARRY}{title}" for title in ("tenants", "all the CI files", "use go3")]


def owners(*people):
    return "approvers:\n" + "".join(f"- {name}\n" for name in people)


def test_an_owners_file_that_the_fork_rewrote_is_the_forks(repo):
    repo.diverge(*({"OWNERS": owners(*names)} for names in ("abc", "abd", "xy")))
    assert rules(repo.apply()) == {"OWNERS": "owned"}
    assert repo.show("new", "OWNERS") == owners(*"xy")


@pytest.mark.parametrize(("names", "settings"), [("abcx", ""), ("abx", ""), ("xy", "[rebase]\nowned = []\n")])
def test_other_owners_files_need_a_person(repo, names, settings):
    repo.diverge(*({"OWNERS": owners(*own)} for own in ("abc", "abd", names)))
    repo.configure(settings)
    assert repo.apply().status == "conflict"


@pytest.mark.parametrize("line", [5, 20])
def test_an_owned_file_takes_nothing_from_upstream(repo, line):
    repo.edit(f"{CARRY}ours", "a.txt", {5: "ours"})
    with repo.upstream():
        repo.edit("change", "a.txt", {line: "upstream"})
    repo.configure("[rebase]\nowned = ['a.*']\n")
    assert repo.apply().status == "finished"
    assert repo.show("new", "a.txt") == repo.show("fork", "a.txt")


@pytest.mark.parametrize("upstream_renames", [True, False])
def test_a_new_file_follows_its_renamed_folder(repo, upstream_renames):
    sides = [{"old/x": None, "new/x": numbered("x")}, {"old/added": numbered("added")}]
    repo.diverge({"old/x": numbered("x")}, *(sides if upstream_renames else reversed(sides)))
    if upstream_renames:
        repo.edit(f"{CARRY}later", "old/added", {1: "later"})
    result = repo.apply()
    assert (result.status, rules(result)) == ("finished", {"new/added": "moved-folder"})
    assert [path for path in repo.files("new") if "/" in path] == ["new/added", "new/x"]


def mod(*lines, go="1.22"):
    return {"go.mod": f"module m\n\ngo {go}\n\n" + "".join(f"{line}\n" for line in lines)}


def pins(version, *names):
    return [f"replace k8s.io/{name} => k8s.io/{name} {version}" for name in names]


def merged_module(repo):
    assert repo.apply(regenerate=False).status == "needs-regeneration"
    result = rebase.skip(repo.path)
    assert result.status == "finished"
    return result, {line for line in repo.show("new", "go.mod").splitlines() if line}


def test_a_family_of_replacements_ends_at_one_release(repo):
    base = mod(*pins("v0.30.0", "api", "apiserver"))
    repo.diverge(base, mod(*pins("v0.31.0", "api", "apiserver")), mod(*pins("v0.30.2", "api", "apiserver", "kms")))
    assert merged_module(repo)[1] == {"module m", "go 1.22", *pins("v0.31.0", "api", "apiserver", "kms")}


def test_a_new_member_of_a_family_follows_it_without_a_conflict(repo):
    def family(version, *more):
        return mod(*pins(version, "api"), "", "// Others.", "", *more)

    repo.diverge(family("v0.30.0"), family("v0.31.0"), family("v0.30.0", *pins("v0.30.0", "kms")))
    assert set(pins("v0.31.0", "api", "kms")) < merged_module(repo)[1]


def test_a_pin_that_is_no_release_of_kubernetes_needs_a_person(repo):
    repo.diverge(*(mod(*pins(f"v0.0.0-2024010{day}000000-abcdefabcdef", "kube-openapi")) for day in (1, 3, 2)))
    assert repo.apply().status == "conflict"


def test_upstreams_higher_go_line_is_kept_and_named(repo):
    repo.diverge(mod(go="1.24"), mod(go="1.25"), mod(go="1.22") | {"ci": "x"})
    result, lines = merged_module(repo)
    assert ("go 1.25" in lines, [note.code for note in result.patches[0].typed_notes]) == (
        True,
        ["go-mod-go-line-kept"],
    )


def test_only_the_disputed_directive_is_marked_and_its_commit_leads(repo):
    def version(a, b, target):
        return mod(f"require a {a}", f"replace c => {target}", f"require b {b}")

    repo.share(version("v1.0.0", "v1.0.0", "c v1.0.0"))
    with repo.upstream():
        culprit = repo.commit("bump c", version("v1.0.0", "v1.0.0", "c v1.1.0"))
        repo.commit("bump the others", version("v1.2.0", "v1.2.0", "c v1.1.0"))
    repo.commit(f"{CARRY}patch", version("v1.1.0", "v1.3.0", "../c"))
    stopped = repo.apply()
    marked = "<<<<<<< HEAD\nreplace c => c v1.1.0\n||||||| base\nreplace c => c v1.0.0\n=======\nreplace c => ../c\n"
    assert (stopped.worktree / "go.mod").read_text().endswith(f"a v1.2.0\n{marked}>>>>>>> patch\nrequire b v1.3.0\n")
    lead = stopped.culprits[0]
    assert (lead.commit, lead.diff) == (culprit, ("-replace c => c v1.0.0", "+replace c => c v1.1.0"))
    resolve(stopped, "go.mod", version("v1.2.0", "v1.3.0", "../c")["go.mod"])
    assert rebase.resume(repo.path).status == "finished"
    assert rules(repo.apply(to="again")) == {"go.mod": "recorded"}


def test_upstream_is_not_said_to_lower_what_a_dropped_patch_raised(repo):
    repo.diverge(mod("require a v1.0.0"), mod("require a v1.1.0"), mod("require a v1.2.0"), "UPSTREAM: <drop>: bump")
    commit = repo.commit(f"{CARRY}bump again", mod("require a v1.3.0"))
    assert patch_of(repo.plan(), commit).outcome == "resolved"


def test_renames_in_vendor_are_vendoring(repo):
    def vendored(name):
        files = {f"vendor/{name}/lib.go": numbered("lib") + f"// {name}\n", "vendor/modules.txt": f"# {name} v1.0.0\n"}
        return ({} if name == "a" else {"vendor/a/lib.go": None}) | files | mod(f"require {name} v1.0.0")

    repo.diverge(*map(vendored, "abc"))
    result = repo.apply(regenerate=False)
    assert result.status == "needs-regeneration"
    assert repo.git("diff", "--name-only", "v1.1.0", result.tip, "--", "vendor") == ""


def advice(result):
    return {note.code: note.fields for note in result.advice}


def test_a_patch_that_upstream_has_in_another_form_is_probably_obsolete(repo):
    lines = ("", "config.Timeout = options.Timeout * time.Second\n", "config.Timeout = 10 * time.Second\n")
    repo.diverge(*({"client": f"start\n{line}end\n"} for line in lines))
    assert advice(repo.apply()) == {"probably-obsolete": {"commits": [repo.id("v1.1.0")]}}


GATE = "{}: {{Default: {}, PreRelease: featuregate.Alpha, Version: version.MustParse}},\n"


@pytest.mark.parametrize(
    "lines",
    [
        ("", GATE.format("NodeSwap", "false"), GATE.format("RouteAuth", "false")),
        ("", GATE.format("NodeSwap", "false"), GATE.format("NodeSwap", "true")),
        ("image v1.2.0\n", "image v1.3.0\n", "image v1.1.0\n"),
        ("", "if count < limit then stop\n", "if count >= limit then stop\n"),
    ],
    ids=["another entry", "the opposite", "a pin", "another comparison"],
)
def test_a_change_that_only_looks_like_upstreams_is_not_called_obsolete(repo, lines):
    repo.diverge(*({"gates": GATE.format("Old", "false") + f"{line}end\n"} for line in lines))
    result = repo.apply()
    assert (result.status, result.advice) == ("conflict", ())


def test_a_stop_names_the_dropped_patch_that_it_needs(repo):
    dropped = repo.edit("UPSTREAM: <drop>: hack", "a.txt", {5: "hack"})
    repo.edit(f"{CARRY}patch", "a.txt", {5: "a better hack"})
    repo.release()
    assert advice(repo.apply())["needs-dropped-patch"]["commit"] == dropped


def test_a_plain_overlap_gets_no_advice(conflicted):
    assert conflicted.apply().advice == ()


def test_a_stop_says_where_the_code_went(repo):
    moved = "".join(f"a long line of the function, number {number}\n" for number in range(5))
    base, patched = (numbered("a.txt") + text for text in (moved, moved.replace("number 2", "changed")))
    repo.diverge({"a.txt": base}, {"a.txt": numbered("a.txt"), "b.txt": numbered("b.txt") + moved}, {"a.txt": patched})
    place = advice(repo.apply())["disputed-code-moved"]
    assert (place["destination"], place["line"]) == ("b.txt", 33)


def test_what_undoes_a_skipped_patch_is_not_said_to_be_upstreams(repo):
    files = {name: repo.edited(name, {5: "fork"}) for name in ("a.txt", "b.txt")}
    skipped = repo.commit(f"{CARRY}try", files)
    later = repo.commit(f"{CARRY}later", {"b.txt": numbered("b.txt"), "own": "x"})
    with repo.upstream():
        repo.commit("change", {name: repo.edited(name, {6: "upstream"}) for name in files})
    repo.apply()
    result = rebase.skip(repo.path, reason="not needed")
    assert (result.status, fates(result)) == ("finished", {skipped: "requested", later: "resolved"})
    assert [note.code for note in patch_of(result, later).typed_notes] == ["undoing-of-skipped"]
    assert patch_of(result, skipped).typed_evidence.fields == {"reason": "not needed"}


def test_the_audit_does_not_give_a_skipped_patch_its_neighbours_commit(repo):
    shared = {5: "shared line", 10: "first", 15: "second", 20: "third"}
    skipped = repo.edit(f"{CARRY}skipped", "a.txt", shared)
    repo.edit(f"{CARRY}take one back", "a.txt", {5: "a.txt line 5", 25: "more"})
    kept = repo.edit(f"{CARRY}kept", "a.txt", {5: "shared line"})
    with repo.upstream():
        repo.edit("the same", "a.txt", shared | {5: "a.txt line 5", 25: "more"})
    with repo.on("new", "v1.1.0"):
        repo.edit(f"{CARRY}kept", "a.txt", {5: "shared line"})
    audited = {own.patch.commit: own for own in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").patches}
    assert (audited[kept].fate, audited[skipped].new_commit) == ("kept", None)
