"""Whatever a branch's history suggests, a change is present only if the text of the tip bears that out."""

import pytest

from kfork import release

UNSAFE = "req.TLS.InsecureSkipVerify = true"
GUARD = "authorize(req)"
LIMIT = "if req.Size >= max || req.Size < 0 { return errSize }"


def function(name, *middle, first=()):
    lines = (*first, f"prepare{name}(req)", f"check{name}(req)", *middle, f"run{name}(req)", f"finish{name}(req)")
    return f"func {name}(req *Request) {{\n" + "".join(f"\t{line}\n" for line in lines) + "}\n\n"


def create(*middle, first=()):
    return function("Create", *middle, first=first)


def source(top="", bottom=""):
    return "package p\n\n" + top + "".join(map(function, ("Update", "Delete", "Get", "List"))) + bottom


def in_place(*middle, first=()):
    return {"a.go": source(create(*middle, first=first))}


def moved_down(*middle):
    return {"a.go": source(bottom=create(*middle))}


def moved_out(*middle):
    return {"a.go": source(), "create.go": "package p\n\n" + create(*middle)}


def others(*middle):
    """Return a file with many functions that have these lines."""
    return "".join(function(f"Other{number}", *middle) for number in range(6))


def judge(repo, base, on_main, on_branch):
    """Commit the versions, of which main's last is the fix. Return `present`, or the code of the note on the pick."""
    repo.git("branch", "--force", "release-1", repo.commit("base", base))
    *_, fix = (repo.commit("fix it", files) for files in on_main)
    with repo.on("release-1"):
        for files in on_branch:
            repo.commit(f"fix it\n\n(cherry picked from commit {fix})", files)
    repo.configure(f'[[release.backport]]\ncommit = "{fix}"\n')
    (item,) = release.status(repo.path, branch="release-1").items
    (made,) = release.backport(repo.path, [fix], to=["release-1"], dry_run=True)
    assert (made.outcome == "present") == (item.state == "done"), item.detail
    # A pick that comes to nothing must not pass for a success.
    is_emptied = made.outcome not in ("present", "conflict") and made.picks[0].action == "drop"
    assert made.problem_code == ("backport-needs-a-hand" if is_emptied else None)
    return "present" if made.outcome == "present" else " ".join(note.code for note in made.picks[0].typed_notes)


LEFT, ALTERED, OVERRIDDEN = "pick-deleted-lines-moved", "pick-new-code-altered", "pick-modules-overridden"
REWORKED, UNCONFIRMED = "change-reworked", "claimed-copy-differs"

# The branch's versions, after a base with the line that the fix deletes, and the answer.
DELETIONS = {
    "moved within the file": ([moved_down(UNSAFE)], UNCONFIRMED),
    "moved to another file": ([moved_out(UNSAFE)], UNCONFIRMED),
    "moved and laid out anew": ([moved_out(f"\t{UNSAFE.replace(' =', '   =')} // for now")], UNCONFIRMED),
    "moved alone": ([in_place(first=[UNSAFE])], LEFT),
    "deleted, and back in another file": ([in_place(), moved_out(UNSAFE)], REWORKED),
    "deleted, and back in other code": ([in_place(), {"b.go": function("X", UNSAFE)}], LEFT),
    "deleted": ([in_place()], "present"),
    "deleted and moved": ([in_place(), moved_out()], REWORKED),
    "deleted, and quoted in the docs": ([{**in_place(), "notes.md": f"{UNSAFE}\n"}], "present"),
}


@pytest.mark.parametrize("name", DELETIONS)
def test_a_deleted_line_must_be_gone(repo, name):
    versions, answer = DELETIONS[name]
    assert judge(repo, in_place(UNSAFE), [in_place()], versions) == answer


def test_a_line_that_main_moved_before_it_deleted_it(repo):
    on_main = [{**in_place(), "b.go": function("X", UNSAFE)}, {"b.go": function("X")}]
    assert judge(repo, {**in_place(UNSAFE), "b.go": function("X")}, on_main, []) == LEFT


def test_a_line_that_picking_leaves_is_not_hidden_by_a_file_that_it_changes(repo):
    repo.git("branch", "--force", "release-1", repo.commit("base", {**in_place(UNSAFE), "b.go": function("X")}))
    repo.commit("move", {**in_place(), "b.go": function("X", UNSAFE)})
    fix = repo.commit("fix it", {"b.go": function("X"), "notes.md": "Fixed.\n"})
    (made,) = release.backport(repo.path, [fix], to=["release-1"])
    assert (made.problem_code, made.picks[0].typed_notes[0].code) == ("backport-needs-a-hand", LEFT)


def test_a_revert_of_a_line_that_the_branch_has_in_another_place(repo):
    assert judge(repo, in_place(), [in_place(UNSAFE), in_place()], [in_place(first=[UNSAFE])]) == LEFT


@pytest.mark.parametrize(("version", "answer"), [(in_place(), "present"), (in_place(first=[UNSAFE]), LEFT)])
def test_a_deleted_line_may_stay_where_main_keeps_it(repo, version, answer):
    base = {**in_place(UNSAFE), "b.go": others(UNSAFE)}
    assert judge(repo, base, [in_place()], [{**version, "b.go": None, "c.go": others(UNSAFE) + "more()\n"}]) == answer


def test_a_common_line_elsewhere_is_not_the_deleted_one(repo):
    base = {**in_place(UNSAFE, "return err"), "b.go": others("return err")}
    version = {**in_place(), "b.go": others("return err") + function("New", "return err")}
    assert judge(repo, base, [in_place()], [version]) == "present"


def test_a_rewritten_line_may_stay_in_code_that_only_the_branch_has(repo):
    """kubernetes-sigs/cluster-api#12687"""
    version = {**in_place("use(&scheme)"), "b.go": function("X", "use(scheme)")}
    assert judge(repo, in_place("use(scheme)"), [in_place("use(&scheme)")], [version]) == "present"


def test_a_deleted_argument_must_be_gone(repo):
    old, new = "dial(host, insecure)", "dial(host)"
    assert judge(repo, in_place(old), [in_place(new)], [in_place(new), moved_out(old)]) != "present"


def test_a_deleted_marker_must_be_gone(repo):
    assert judge(repo, in_place("// +optional"), [in_place()], [in_place(first=["// +optional"])]) == LEFT


# The line that the fix adds, the branch's versions after it took that, and the answer.
ADDITIONS = {
    "half the condition": (LIMIT, in_place("if req.Size >= max { return errSize }"), REWORKED),
    "another operator": (LIMIT, in_place(LIMIT.replace(">=", ">")), REWORKED),
    "moved out without it": (GUARD, moved_out(), REWORKED),
    "moved down without it": (GUARD, moved_down(), REWORKED),
    "commented out": (GUARD, in_place(f"// {GUARD}"), REWORKED),
    "in a block comment": (GUARD, in_place("/*", GUARD, "*/"), REWORKED),
    "its function in a comment": (GUARD, {"a.go": source(f"/*\n{create(GUARD)}*/\n")}, ALTERED),
    "moved out and commented out": (GUARD, moved_out(f"// {GUARD}"), REWORKED),
    "moved out with it": (GUARD, moved_out(GUARD), REWORKED),
    "with a comment": (GUARD, in_place(f"{GUARD} // CVE"), REWORKED),
    "its function deleted": (GUARD, {"a.go": source()}, REWORKED),
}


@pytest.mark.parametrize("name", ADDITIONS)
def test_added_code_must_be_there(repo, name):
    line, version, answer = ADDITIONS[name]
    assert judge(repo, in_place(), [in_place(line)], [in_place(line), version]) == answer


def test_a_draft_is_not_the_fix(repo):
    assert judge(repo, in_place(), [in_place(LIMIT)], [in_place("if req.Size > max { return errSize }")]) == UNCONFIRMED


@pytest.mark.parametrize(("name", "comment"), [("a.yaml", "# {}"), ("a.sh", "true # {}"), ("a.xml", "<!-- {} -->")])
def test_comments_of_other_languages(repo, name, comment):
    before, after, off = ({name: create(*lines)} for lines in ([], [GUARD], [comment.format(GUARD)]))
    assert judge(repo, before, [after], [after, off]) == REWORKED


@pytest.mark.parametrize(
    ("version", "name", "replacement", "answer"),
    [
        ("v1.2.0", "go.mod", "x.io/a => x.io/a v1.1.0", OVERRIDDEN),
        ("v1.3.0", "go.mod", "x.io/a => x.io/a v1.1.0", OVERRIDDEN),
        ("v1.2.0", "go.mod", "x.io/a => x.io/fork v1.9.0", OVERRIDDEN),
        ("v1.2.0", "go.mod", "x.io/a => ./a", OVERRIDDEN),
        ("v1.2.0", "go.work", "x.io/a => x.io/a v1.1.0", OVERRIDDEN),
        ("v1.2.0", "go.mod", "x.io/a => x.io/a v1.2.5", "present"),
        ("v1.2.0", "go.mod", "x.io/a v1.0.0 => x.io/a v1.1.0", "present"),
        ("v1.2.0", "go.mod", "x.io/b => x.io/b v1.1.0", "present"),
    ],
)
def test_a_bump_counts_after_replace(repo, version, name, replacement, answer):
    def module(version):
        return {"go.mod": f"module m\n\nrequire x.io/a {version}\n\ngo 1.24\n"}

    files = module(version)
    files[name] = files.get(name, "use .\n") + f"\nreplace {replacement}\n"
    assert judge(repo, module("v1.1.0"), [module("v1.2.0")], [files]) == answer


@pytest.mark.parametrize("content", ["", "# Licensed to you.\n", "import shared\n"])
@pytest.mark.parametrize("name", ["logs/.gitkeep", "logs/__init__.py"])
def test_a_look_alike_is_not_a_removed_file_under_another_name(repo, content, name):
    base, fix = {"pkg/x.py": "x = 1\n", "other/__init__.py": "import shared\n"}, {"pkg/__init__.py": content}
    assert judge(repo, base, [fix], [fix, {"pkg/__init__.py": None, name: content}]) == "change-undone"


def test_an_empty_file_moves_with_its_folder(repo):
    base, fix = {"pkg/x.py": "x = 1\n"}, {"pkg/__init__.py": ""}
    moved = dict.fromkeys(base | fix) | {"new/x.py": "x = 1\n", "new/__init__.py": ""}
    assert judge(repo, base, [fix], [fix, moved]) == "present"


def test_a_like_symlink_is_not_a_removed_one_under_another_name(repo):
    repo.git("branch", "--force", "release-1", repo.commit("base", {"p/x": "p\n", "z/x": "z\n"}))
    (repo.path / "p/link").symlink_to("../a.txt")
    fix = repo.commit("link")
    with repo.on("release-1"):
        repo.git("cherry-pick", "-x", fix)
        repo.git("mv", "p/link", "z/link")
        repo.commit("tidy up")
    (made,) = release.backport(repo.path, [fix], to=["release-1"])
    assert (made.outcome, repo.show(made.branch, "p/link")) == ("clean", "../a.txt")


@pytest.mark.parametrize("own", ["skipAuth(req)", "req.Trusted = true"])
@pytest.mark.parametrize("later", ["kept", "moved", "removed"])
def test_a_revert_is_present_only_if_the_adapted_copy_is_gone(repo, own, later):
    repo.git("branch", "--force", "release-1", repo.commit("base", in_place()))
    original = repo.commit("skip", in_place("skipAuth(ctx, req)"))
    revert = repo.commit("authenticate again", in_place())
    with repo.on("release-1"):
        repo.commit(f"[1] skip\n\n(cherry picked from commit {original})", in_place(first=[own]))
        if later == "moved":
            repo.commit("split", {"a.go": source(), "create.go": "package p\n\n" + create(first=[own])})
        elif later == "removed":
            repo.commit("remove", in_place())
    repo.configure(f'[[release.backport]]\ncommit = "{revert}"\n')
    (item,) = release.status(repo.path, branch="release-1").items
    (made,) = release.backport(repo.path, [revert], to=["release-1"], dry_run=True)
    assert (item.state == "done", made.outcome == "present") == (later == "removed",) * 2


@pytest.mark.parametrize(
    ("first", "second", "is_present"),
    [("Unlock", "Lock", False), ("Lock", "Lock", False), ("Lock", "Unlock", True), ("Acquire", "Release", True)],
)
def test_a_copy_may_call_other_functions_but_not_mix_up_those_of_the_change(repo, first, second, is_present):
    fixed = in_place("mu.Lock()", "store(a)", "mu.Unlock()")
    copy = [in_place("store(ctx)"), in_place(f"mu.{first}()", "store(ctx)", f"mu.{second}()")]
    repo.git("branch", "--force", "release-1", repo.commit("base", in_place("store(a)")))
    fix = repo.commit("hold the lock", fixed)
    with repo.on("release-1"):
        repo.commit("rename", copy[0])
        repo.commit(f"hold the lock\n\n(cherry picked from commit {fix})", copy[1])
    (made,) = release.backport(repo.path, [fix], to=["release-1"], dry_run=True)
    assert (made.outcome in ("present", "adapted")) == is_present
