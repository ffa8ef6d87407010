"""Hand edits in `vendor`: telling them from the modules' own files, and carrying them through regeneration."""

import shutil
import zipfile

import pytest

from kfork import rebase, release
from kfork.core.git import Repository
from kfork.core.go.vendor_originals import VendorOriginals
from kfork.rebase.engine.vendor_edits import VendorEdits
from kfork.rebase.series import find
from support.command import kfork
from support.repos import Repo, resolve

LIB = "vendor/example.com/lib"
CODE = f"{LIB}/lib.go"
# The lines of lib.go, counted from 1. Only the last differs between versions.
FIRST, SECOND, VERSION = 3, 7, 11
FIXED = "const A = 1 // fixed"
VENDOR_STEP = '[[rebase.regenerate]]\nname = "own"\nrun = "go mod tidy; go mod vendor"\noutputs = ["go.*", "vendor"]\n'


def library(name, version):
    return {
        "lib.go": f'package {name}\n\nconst A = 1\n\n//\n\nconst B = 2\n\n//\n\nconst V = "{version}"\n',
        "embed.go": f'package {name}\n\nimport _ "embed"\n\n//go:embed data/used.txt\nvar Data string\n',
        "data/used.txt": f"{version}\n",
        "include/lib.h": "// Go does not vendor this.\n",
        "more/more.go": "package more\n",
        "more/unwanted.go": "package more\n",
        "gen.go": "//go:build ignore\n\npackage main\n",
        "lib_test.go": f"package {name}\n",
        "run.sh": f"echo {version}\n",
        "windows.txt": f"{version}\r\n",
        f"only-{version}.txt": "",
    }


class Project(Repo):
    """A module that vendors `lib` and `other`, which come from a proxy in a folder."""

    def use(self, *arguments, message=None):
        """Edit go.mod and vendor again, which wipes all hand edits. With a message, commit that."""
        edits = [word if word.startswith("-") else f"-require=example.com/{word}" for word in arguments]
        self.go(self.path, "sh", "-ec", 'go mod edit -fmt "$@"; go mod tidy; go mod vendor', "sh", *edits)
        return self.commit(message) if message else None

    def diverge_in_go_mod(self):
        """Have upstream raise `lib` and the fork `other`, so that the rebase vendors again."""
        with self.upstream():
            self.use("lib@v1.2.0", message="raise lib")
        self.use("other@v1.1.0", message="raise other")

    def lines(self, ref="new"):
        """Return the three lines of lib.go that tests change."""
        return [self.line(ref, CODE, number) for number in (FIRST, SECOND, VERSION)]


def lines(first="const A = 1", second="const B = 2", version="v1.2.0"):
    return [first, second, f'const V = "{version}"']


def publish(tmp_path, name, version, files):
    folder = tmp_path / f"proxy/example.com/{name}/@v"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{version}.mod").write_text(f"module example.com/{name}\n\ngo 1.22\n")
    (folder / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
    with zipfile.ZipFile(folder / f"{version}.zip", "w") as archive:
        for path, text in files.items():
            archive.writestr(f"example.com/{name}@{version}/{path}", text)


@pytest.fixture
def project(repo, go, tmp_path, monkeypatch):
    for name in ("lib", "other"):
        for version in ("v1.0.0", "v1.1.0", "v1.2.0"):
            publish(tmp_path, name, version, library(name, version))
    monkeypatch.setenv("GOPROXY", (tmp_path / "proxy").as_uri())
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    monkeypatch.setenv("GOSUMDB", "off")
    project = Project(repo.path)
    project.go = go
    imports = 'package m\n\nimport (\n\t_ "example.com/lib"\n\t_ "example.com/other"\n)\n'
    project.write({"go.mod": "module m\n\ngo 1.22\n", "m.go": imports, ".gitattributes": "*.txt text\n"})
    project.use("lib@v1.0.0", "other@v1.0.0")
    project.share({})
    return project


@pytest.fixture
def states(monkeypatch):
    """The state of each operation whose regeneration has ended, which is what the proof is given."""
    found = []
    conclude = VendorEdits.conclude

    def watched(self):
        conclude(self)
        found.append(self._state)

    monkeypatch.setattr(VendorEdits, "conclude", watched)
    return found


def edited_paths(state):
    return [edit.path for edit in state.vendor_edits]


def codes(state):
    return [note.code for note in state.notes if note.code.startswith("vendor")]


def differing(project, *more):
    """Return the vendored files of HEAD, and those of `more`, that are not as their originals."""
    head = project.id()
    paths = {path for path in project.files(head) if "vendor/" in path and not path.endswith("modules.txt")} | {*more}
    with Repository(project.path) as repo:
        files = VendorOriginals(repo)
        originals = files.originals(head, paths)
        assert originals.keys() == paths, files.unavailable
        return {path for path in paths if originals[path] != files.vendored(head, path)}


def test_only_what_go_would_not_write_is_a_hand_edit(project):
    project.use("-replace=example.com/lib=example.com/lib@v1.1.0", message="replace")
    never_vendored = [f"{LIB}/{name}" for name in ("gen.go", "lib_test.go", "include/lib.h")]
    assert differing(project, *never_vendored) == set()
    edits = {CODE: "package lib\n", f"{LIB}/data/used.txt": None, "vendor/OWNERS": "us\n"}
    edits[f"{LIB}/include/lib.h"] = library("lib", "")["include/lib.h"]
    project.commit("by hand", edits)
    assert differing(project, *edits, *never_vendored) == edits.keys()


@pytest.mark.parametrize("workspace", [False, True])
def test_a_local_module_is_compared_with_its_folder_and_a_stale_copy_is_no_edit(project, monkeypatch, workspace):
    project.write({f"local/{path}": text for path, text in library("lib", "local").items()})
    project.write({"local/go.mod": "module example.com/lib\n\ngo 1.22\n"})
    project.use("-replace=example.com/lib=./local")
    if workspace:
        monkeypatch.delenv("GOWORK")
        project.go(project.path, "sh", "-ec", "go work init .; go work vendor")
    project.commit("take lib from a folder")
    project.commit("not vendored again", {"local/run.sh": "newer\n", "local/new.txt": "new\n"})
    project.edit("by hand", CODE, {FIRST: FIXED})
    assert differing(project, f"{LIB}/new.txt") == {CODE}


@pytest.mark.parametrize("settings", ["", VENDOR_STEP], ids=["tidying", "configured"])
def test_every_kind_of_edit_is_carried_and_again_next_time(project, states, settings):
    project.configure(settings)
    project.diverge_in_go_mod()
    (project.path / LIB / "run.sh").chmod(0o755)
    edits = {CODE: project.edited(CODE, {FIRST: FIXED}), f"{LIB}/ours.go": "package lib\n", f"{LIB}/embed.go": None}
    project.commit("by hand", edits)
    assert project.apply().status == "finished"
    assert project.lines() == lines(FIXED)
    assert project.git("diff", "--name-status", "v1.1.0", "new", "--", LIB).split() == [
        *("D", f"{LIB}/embed.go", "M", CODE, "A", f"{LIB}/ours.go", "M", f"{LIB}/run.sh")
    ]
    assert project.git("ls-tree", "new", f"{LIB}/run.sh").startswith("100755")
    assert (set(edited_paths(states[0])), codes(states[0])) == ({*edits, f"{LIB}/run.sh"}, ["vendor-edits-kept"])

    project.release("v1.2.0")
    project.apply("v1.2.0", "newer", branch="new")
    assert project.git("diff", "--name-only", "new", "newer") == "VERSION"


def test_an_edit_in_the_commit_of_a_bump_outlasts_the_vendor_rule_twice(project):
    with project.upstream():
        project.use("lib@v1.2.0", message="raise lib")
    project.use("lib@v1.1.0", "other@v1.1.0")
    project.edit("raise and fix", CODE, {FIRST: FIXED})
    project.apply()
    assert project.lines() == lines(FIXED)
    # By now only the commit of the tidying has the edit, and the next rebase drops that.
    project.release("v1.2.0")
    project.apply("v1.2.0", "newer", branch="new")
    assert project.lines("newer") == lines(FIXED)


def test_a_file_that_is_held_back_at_a_bump_is_an_edit(project):
    with project.upstream():
        project.use("lib@v1.2.0", message="raise lib")
    project.use("other@v1.1.0")
    project.commit("raise other", {"vendor/example.com/other/run.sh": "echo v1.0.0\n"})
    project.apply()
    assert project.show("new", "vendor/example.com/other/run.sh") == "echo v1.0.0\n"


def test_the_new_base_keeps_its_edits_and_does_not_get_back_those_it_gave_up(project):
    project.write({CODE: project.edited(CODE, {SECOND: "const B = 3"})})
    project.share({})
    with project.upstream():
        project.use("lib@v1.2.0")
        project.edit("raise lib, with another fix", CODE, {FIRST: FIXED})
    project.use("other@v1.1.0")
    project.git("restore", CODE)
    project.commit("raise other")
    project.apply()
    assert project.lines() == lines(FIXED)


def test_a_patch_may_rework_an_edit_of_the_base(project, states):
    project.share({CODE: project.edited(CODE, {FIRST: FIXED})})
    with project.upstream():
        project.use("lib@v1.2.0")
        project.edit("raise lib", CODE, {FIRST: FIXED})
    project.use("other@v1.1.0")
    project.edit("raise other, and fix better", CODE, {FIRST: "const A = 9"})
    project.apply()
    assert (project.lines(), edited_paths(states[0])) == (lines("const A = 9"), [CODE])


def test_the_edit_of_a_dropped_patch_is_left_out(project, states):
    project.diverge_in_go_mod()
    project.edit("kept", CODE, {FIRST: FIXED})
    project.commit("UPSTREAM: <drop>: for now", {CODE: project.edited(CODE, {SECOND: "//"}), f"{LIB}/x.txt": "x\n"})
    project.apply()
    assert (project.lines(), edited_paths(states[0])) == (lines(FIXED), [CODE])


def test_a_resolution_takes_the_place_of_the_edit(project, states):
    project.diverge_in_go_mod()
    project.edit("by hand", CODE, {VERSION: 'const V = "ours"'})
    work = resolve(project.apply(), CODE, library("lib", "v1.2.0-ours")["lib.go"])
    resolve_too = {f"{LIB}/helper.go": "package lib\n"}
    work.write(resolve_too)
    work.git("add", "--all")
    assert rebase.resume(project.path).status == "finished"
    assert project.lines() == lines(version="v1.2.0-ours")
    assert (edited_paths(states[0]), codes(states[0])) == ([*resolve_too, CODE], ["vendor-edits-kept"])


def test_an_edit_that_does_not_fit_is_left_for_the_proof(project, states):
    with project.upstream():
        project.use("lib@v1.2.0", message="raise lib")
    project.use("lib@v1.1.0")
    patch = project.edit("raise and fix", CODE, {VERSION: 'const V = "ours"'})
    project.apply()
    (edit,) = states[0].vendor_edits
    assert (edit.edited, codes(states[0])) == (project.id(f"{patch}:{CODE}"), ["vendor-edits-not-carried"])
    assert project.raw("cat-file", "blob", edit.original).decode() == library("lib", "v1.1.0")["lib.go"]


@pytest.mark.parametrize("has_module", [True, False])
def test_without_regeneration_a_deferred_edit_is_recorded_or_unchecked(project, states, tmp_path, has_module):
    with project.upstream():
        project.use("lib@v1.2.0", message="raise lib")
    project.use("lib@v1.1.0")
    project.edit("raise and fix", CODE, {FIRST: FIXED})
    if not has_module:
        for folder in ("proxy", "modules"):
            shutil.rmtree(tmp_path / folder)
    assert project.apply(regenerate=False).status == "needs-regeneration"
    rebase.skip(project.path)
    (state,) = states
    assert (CODE in edited_paths(state), CODE in state.vendor_unchecked) == (has_module, not has_module)
    assert set(codes(state)) == (set() if has_module else {"vendored-module-unavailable"})


def test_without_go_no_original_is_known(project, monkeypatch, tmp_path):
    head = project.id()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with Repository(project.path) as repo:
        files = VendorOriginals(repo)
        assert files.originals(head, [CODE]) == {}
        assert files.unavailable["example.com/lib@v1.0.0"].code == "vendor-go-not-started"


def test_vendoring_by_hand_at_a_stop_takes_no_edit_back(project, go):
    project.diverge_in_go_mod()
    project.edit("by hand", CODE, {FIRST: FIXED})
    project.configure('[[rebase.regenerate]]\nname = "own"\nrun = "false"\noutputs = ["go.*", "vendor"]\n')
    work = Repo(project.apply().worktree)
    go(work.path, "sh", "-ec", "go mod tidy; go mod vendor")
    work.commit("vendor again")
    work.write({CODE: work.edited(CODE, {SECOND: "const B = 3"})})
    project.configure(VENDOR_STEP)
    assert rebase.resume(project.path).status == "finished"
    assert project.lines() == lines(FIXED, "const B = 3")


def test_a_backport_keeps_the_edits_of_the_target_and_of_the_pick_but_no_others(project):
    with project.on("release", "v1.0.0"):
        project.use("lib@v1.1.0")
        project.edit("raise and fix", CODE, {FIRST: FIXED})
    project.commit("not picked", {f"{LIB}/ours.go": "package lib\n"})
    project.use("lib@v1.2.0")
    project.git("restore", f"{LIB}/ours.go")
    project.edit("picked", CODE, {SECOND: "const B = 3"})
    assert kfork(project.path, "backport", "HEAD", "--to=release", "--name=new").code == 0
    assert project.lines() == lines(FIXED, "const B = 3")
    assert f"{LIB}/ours.go" not in project.files("new")


def update(project, *, holds_back):
    """Raise `lib` to v1.1.0, perhaps without a file that only this version has. No diff shows that edit."""
    project.use("lib@v1.1.0")
    project.commit("raise lib", {f"{LIB}/only-v1.1.0.txt": None} if holds_back else {})


@pytest.mark.parametrize("by_upstream", [False, True])
def test_what_one_side_holds_back_of_an_update_that_both_make_is_not_lost(project, by_upstream):
    with project.upstream():
        update(project, holds_back=by_upstream)
    update(project, holds_back=not by_upstream)
    found = project.apply().proof.differences
    assert [(one.path, one.kind) for one in found] == [(f"{LIB}/only-v1.1.0.txt", "vendor-edit")]


@pytest.mark.parametrize(("holds_back", "code"), [(True, 1), (False, 0)])
def test_an_update_that_holds_a_file_back_is_not_present_where_the_plain_one_is(project, holds_back, code):
    with project.on("release", "v1.0.0"):
        project.use("lib@v1.1.0")
        project.edit("raise and fix", CODE, {FIRST: FIXED})
    update(project, holds_back=holds_back)
    ran = kfork(project.path, "backport", "HEAD", "--to=release", "--name=new")
    assert (ran.code, "only-v1.1.0.txt" in ran.out) == (code, holds_back)


@pytest.mark.parametrize("subject", ["use a package", "UPSTREAM: <drop>: own"])
def test_a_file_that_is_deleted_from_a_newly_vendored_package_stays_out(project, subject):
    project.configure(VENDOR_STEP)
    project.release()
    project.commit("import it", {"more.go": 'package m\n\nimport _ "example.com/lib/more"\n'})
    project.use("lib@v1.0.0", message=subject)
    project.commit("by hand", {f"{LIB}/more/unwanted.go": None})
    assert project.apply().status == "finished"
    assert [path for path in project.files("new") if f"{LIB}/more/" in path] == [f"{LIB}/more/more.go"]


def test_a_local_modules_change_that_is_taken_out_of_its_copy_stays_out(project):
    project.write({f"local/{path}": text for path, text in library("lib", "local").items()})
    project.write({"local/go.mod": "module example.com/lib\n\ngo 1.22\n"})
    project.use("-replace=example.com/lib=./local")
    project.share({})
    project.configure(VENDOR_STEP)
    project.release()
    project.write({"local/lib.go": project.edited("local/lib.go", {FIRST: FIXED})})
    project.use("other@v1.0.0", message="change the module")
    project.edit("but not our copy", CODE, {FIRST: "const A = 1"})
    assert project.apply().status == "finished"
    assert project.lines() == lines(version="local")


@pytest.mark.parametrize("subject", ["vendor", "UPSTREAM: <drop>: own"])
def test_a_vendor_that_is_committed_against_an_ignore_rule_stays_whole(project, subject):
    project.git("rm", "-r", "vendor")
    project.share({".gitignore": "/vendor/\n/bin/\n/tools/vendor/\n"})
    with project.upstream():
        project.use("lib@v1.2.0", message="raise lib")
    project.use()
    project.git("add", "--force", "vendor")
    project.commit(subject)
    junk = "mkdir -p bin tools/vendor; touch bin/tool tools/vendor/x"
    project.configure(VENDOR_STEP.replace("go mod vendor", f"go mod vendor; {junk}"))
    project.apply()
    added = set(project.files("new")) - set(project.files("fork"))
    assert (added, project.lines()) == ({f"{LIB}/only-v1.2.0.txt"}, lines())


def test_what_a_person_vendored_and_did_not_add_is_committed_once_a_step_vendors_it(project):
    project.share({".gitignore": "/vendor/\n"})
    with project.upstream():
        project.edit("clash", "a.txt", {5: "upstream"})
    project.edit("patch", "a.txt", {5: "fork"})
    project.configure(VENDOR_STEP.replace("go mod tidy", "go get example.com/lib@v1.2.0"))
    resolve(project.apply()).write({f"{LIB}/only-v1.2.0.txt": ""})
    rebase.resume(project.path)
    assert f"{LIB}/only-v1.2.0.txt" in project.files("new")


@pytest.mark.parametrize("bump", ["UPSTREAM: <drop>: raise lib", "raise lib"])
def test_every_kind_of_edit_is_kept_though_a_dropped_patch_restored_it_after_a_bump(project, bump):
    project.configure(VENDOR_STEP)
    with project.upstream():
        project.use("lib@v1.2.0", message="raise lib")
    files = {f"{LIB}/ours.go": "package lib\n", f"{LIB}/embed.go": None}
    project.commit("by hand", {CODE: project.edited(CODE, {FIRST: FIXED}), **files})
    project.use("lib@v1.1.0", message=bump)
    project.commit("UPSTREAM: <drop>: restore", {CODE: project.edited(CODE, {FIRST: FIXED, SECOND: "//"}), **files})
    assert project.apply().status == "finished"
    assert project.lines() == lines(FIXED)
    assert files.keys() & set(project.files("new")) == {f"{LIB}/ours.go"}


def test_a_dropped_bump_takes_neither_the_edit_of_the_base_nor_that_of_a_patch(project):
    project.configure(VENDOR_STEP)
    project.share({CODE: project.edited(CODE, {SECOND: "const B = 3"})})
    project.release("v1.1.0")
    project.edit("by hand", CODE, {FIRST: FIXED})
    project.use("lib@v1.1.0", message="UPSTREAM: <drop>: raise lib")
    project.edit("UPSTREAM: <drop>: restore ours", CODE, {FIRST: FIXED})
    assert project.apply().status == "finished"
    assert project.lines() == lines(FIXED, "const B = 3", "v1.0.0")


def test_an_edit_that_a_dropped_bump_overwrote_is_named_when_vendoring_removes_it(project):
    project.configure(VENDOR_STEP)
    project.release("v1.1.0")
    patch = project.edit("by hand", CODE, {FIRST: FIXED})
    project.use("lib@v1.1.0", message="UPSTREAM: <drop>: raise lib")
    result = project.apply()
    [named] = result.proof.overwritten
    assert (result.status, named.path, named.commit, named.lines) == ("finished", CODE, patch, (FIXED,))


@pytest.mark.parametrize("how", ["reverted", "overwritten"])
def test_a_dropped_patch_does_not_bring_back_an_edit_that_the_fork_gave_up(project, how):
    project.diverge_in_go_mod()
    project.edit("by hand", CODE, {FIRST: FIXED})
    if how == "reverted":
        project.edit("as it was", CODE, {FIRST: "const A = 1"})
        project.edit("UPSTREAM: <drop>: for now", CODE, {FIRST: FIXED})
    else:
        project.use("lib@v1.1.0", message="raise lib")
        project.edit("UPSTREAM: <drop>: for now", CODE, {SECOND: "//"})
    assert project.apply().status == "finished"
    assert project.lines() == lines()


@pytest.mark.parametrize("settings", ["", VENDOR_STEP], ids=["no step", "configured"])
def test_a_file_that_was_added_to_a_package_is_lost_with_it(project, states, settings):
    project.configure(settings)
    with project.upstream():
        project.write({"m.go": 'package m\n\nimport _ "example.com/other"\n'})
        project.use(message="do without lib")
    orphans = [f"{LIB}/include/ours.h", f"{LIB}/ours.go"]
    others = ["vendor/OWNERS", "vendor/example.com/other/include/ours.h"]
    project.commit("by hand", dict.fromkeys([*orphans, *others], "package lib\n"))
    assert project.apply().status == "unproven"
    (state,) = states
    assert list(state.proof.unexplained) == orphans
    assert "vendor-edits-not-carried" in codes(state)
    assert set(others) <= set(project.files(state.tip))


def test_a_package_that_was_listed_by_hand_is_named_and_one_that_was_imported_is_not(project, states):
    project.configure(VENDOR_STEP)
    project.write({"m.go": 'package m\n\nimport _ "example.com/lib"\n'})
    project.use()
    project.share({})
    project.release("v1.1.0")
    project.commit("UPSTREAM: <drop>: use other", {"use.go": 'package m\n\nimport _ "example.com/other"\n'})
    project.use("other@v1.0.0", message="vendor other")
    listed = (project.path / "vendor/modules.txt").read_text()
    project.commit("by hand", {"vendor/modules.txt": listed + "example.com/other/extra\n"})
    project.apply()
    (note,) = (note for note in states[0].notes if note.code == "vendor-packages-unlisted")
    assert list(note.fields["packages"]) == ["example.com/other/extra"]


@pytest.mark.parametrize("vendors", [False, True])
@pytest.mark.parametrize("ported", [False, True])
def test_a_recorded_resolution_keeps_a_hand_edit_but_not_gos_output(project, vendors, ported):
    with project.upstream():
        project.write({"a.txt": "upstream\n"})
        project.use("lib@v1.2.0", message="raise lib")
    project.use("other@v1.1.0")
    project.commit("raise other", {"a.txt": "fork\n", CODE: project.edited(CODE, {SECOND: "const B = 3"})})
    work = resolve(project.apply(to="rc"))
    if vendors:
        project.go(work.path, "sh", "-ec", "go get example.com/other@v1.2.0; go mod tidy; go mod vendor")
    if ported:
        work.write({CODE: work.edited(CODE, {FIRST: FIXED})})
    work.git("add", "--all")
    assert rebase.resume(project.path).status == "finished"

    result = project.apply()

    assert (result.status, project.id("new^{tree}")) == ("finished", project.id("rc^{tree}"))
    assert project.lines() == lines(FIXED if ported else "const A = 1", "const B = 3")
    redone = [file.path for file in result.patches[0].automatic if file.rule == "recorded"]
    assert (CODE in redone) == ported


@pytest.mark.parametrize("sabotaged", [False, True])
def test_a_hand_edit_that_a_carry_shares_with_a_drop_outlives_vendoring(project, monkeypatch, sabotaged):
    project.diverge_in_go_mod()
    with project.on("pr", "fork"):
        project.edit("CARRY: fix", CODE, {FIRST: FIXED})
    project.use("lib@v1.1.0")
    project.edit("UPSTREAM: <drop>: vendor and hack", CODE, {FIRST: FIXED, SECOND: "const B = 3"})
    project.merge("pr", "Merge pr")
    if sabotaged:
        monkeypatch.setattr(find, "find_repeated", lambda *_: {})
        monkeypatch.setattr(find, "find_held_by_drops", lambda *_: {})
    result = project.apply()
    if sabotaged:
        assert (result.status, result.proof.unexplained) == ("unproven", [CODE])
        assert f"-{FIXED}" in result.proof.differences[0].lines
    else:
        assert (result.status, project.lines()) == ("finished", lines(FIXED))


def test_lines_that_a_carry_and_a_drop_both_vendor_follow_their_module(project):
    with project.on("pr", "fork"):
        project.use("lib@v1.1.0", message="CARRY: raise lib")
    project.use("lib@v1.1.0")
    project.edit("UPSTREAM: <drop>: vendor and hack", "a.txt", {3: "hack"})
    project.merge("pr", "Merge pr")
    project.diverge_in_go_mod()
    assert (project.apply().status, project.lines()) == ("finished", lines())


def test_the_audit_knows_of_a_hand_edit_that_only_a_steps_commit_holds(project):
    with project.upstream():
        project.use("lib@v1.1.0", message="raise lib")
    project.use("lib@v1.2.0")
    project.edit("raise and fix lib", CODE, {FIRST: FIXED})
    project.apply()
    assert project.message("new").endswith(f"\n\nHand-edited: {CODE}\n")
    with project.on("manual", "new~1"):
        project.use(message="UPSTREAM: <drop>: tidy Go modules")
    findings = rebase.audit(project.path, "v1.1.0..new", "v1.1.0..manual").findings
    assert [(found.rule, found.path) for found in findings] == [("derived-unchecked", CODE)]


def kinds(result):
    return [(found.path, found.kind) for found in result.proof.differences]


def method(name, *calls):
    return f"\nfunc {name}(c *Conn) error {{\n" + "".join(f"\tc.{call}()\n" for call in calls) + "\treturn nil\n}\n"


CALLS = ("Check", "Open", "Auth", "Send", "Close")
AUDITED = (*CALLS[:3], "Audit", *CALLS[3:])
REWORKED_GET = method("Get", "Verify", "Dial", "Auth", "Send", "Release")


@pytest.fixture
def alike(project, tmp_path):
    """The fork edits `Get`, and v1.4.0 copies that as `List` and reworks it. The edit is the fork's tip."""
    publish(tmp_path, "lib", "v1.3.0", {"lib.go": "package lib\n" + method("Get", *CALLS)})
    publish(tmp_path, "lib", "v1.4.0", {"lib.go": "package lib\n" + method("List", *CALLS) + REWORKED_GET})
    project.use("lib@v1.3.0")
    project.share({})
    project.commit("audit each Get", {CODE: "package lib\n" + method("Get", *AUDITED)})
    return project


def test_an_edit_that_git_merges_into_an_alike_function_stops_the_run(alike):
    with alike.upstream():
        alike.use("lib@v1.4.0", message="raise lib")
    assert kinds(alike.apply()) == [(CODE, "misplaced")]


def test_an_edit_that_is_carried_into_an_alike_function_stops_the_run(alike):
    alike.release()
    alike.configure(VENDOR_STEP.replace("go mod tidy", "go get example.com/lib@v1.4.0"))
    assert kinds(alike.apply()) == [(CODE, "vendor-edit")]


def test_a_backport_of_an_edit_that_only_an_alike_function_has_needs_a_person(alike):
    with alike.on("release-1", "v1.0.0"):
        alike.use("lib@v1.4.0")
        alike.commit("audit each List", {CODE: "package lib\n" + method("List", *AUDITED) + REWORKED_GET})
    assert kfork(alike.path, "backport", "fork", "--to=release-1", "--offline").code == 1
    alike.configure(f'[[release.backport]]\ncommit = "{alike.id()}"\n')
    (item,) = release.status(alike.path, branch="release-1").items
    assert (item.state, CODE in item.detail) == ("missing", True)


def test_vendoring_at_a_stop_does_not_give_up_an_earlier_patchs_edit(project):
    project.edit("fix", CODE, {FIRST: FIXED})
    project.edit("clash", "a.txt", {5: "fork"})
    with project.upstream():
        project.edit("clash", "a.txt", {5: "upstream"})
    stopped = project.apply()
    project.go(stopped.worktree, "go", "mod", "vendor")
    resolve(stopped)
    Repo(stopped.worktree).git("add", "--all")
    assert kinds(rebase.resume(project.path)) == [(CODE, "vendor-edit")]


def test_a_deleted_file_is_followed_when_its_module_renames_it(project, tmp_path):
    unwanted = "package lib\n" + method("report", *CALLS)
    for version, name in (("v1.3.0", "old.go"), ("v1.4.0", "old.go"), ("v1.5.0", "new.go")):
        publish(tmp_path, "lib", version, library("lib", version) | {name: unwanted})
    project.use("lib@v1.3.0")
    project.share({})
    with project.upstream():
        project.use("lib@v1.5.0", message="raise lib")
    project.use("lib@v1.4.0")
    project.commit("raise lib, without reports", {f"{LIB}/old.go": None})
    assert kinds(project.apply()) == [(f"{LIB}/old.go", "vendor-edit")]


@pytest.mark.parametrize("others", [{}, {"CHANGELOG": "fixed\n"}])
def test_a_backport_whose_fix_tidying_takes_out_needs_a_person(project, tmp_path, others):
    old = library("lib", "v1.0.0")
    publish(tmp_path, "lib", "v1.0.1", old | {"lib.go": old["lib.go"].replace("const A = 1", FIXED)})
    with project.on("release-1", "v1.0.0"):
        project.use("lib@v1.1.0", message="raise lib")
    project.write(others)
    (made,) = release.backport(project.path, [project.use("lib@v1.0.1", message="fix")], to=["release-1"])
    assert made.problem_code == "backport-needs-a-hand"


@pytest.mark.parametrize(
    ("fix", "problem"),
    [
        ({"lib.go": library("lib", "v1.0.1")["lib.go"]}, None),
        ({"new.go": "package lib\n"}, None),
        ({"only-v1.0.0.txt": "fixed\n"}, None),
        ({"gone.go": None}, "backport-needs-a-hand"),
    ],
    ids=["at a conflict", "in a new file", "in a renamed file", "by a deletion"],
)
def test_a_backport_names_a_vendored_fix_that_the_targets_version_may_lack(project, tmp_path, fix, problem):
    old, higher = (
        library("lib", version) | {"gone.go": "package lib\n\nvar G int\n"} for version in ("v1.0.0", "v1.4.0")
    )
    fixed = {path: text for path, text in (old | fix).items() if text is not None}
    for version, files in (("v1.3.0", old), ("v1.3.1", fixed), ("v1.4.0", higher)):
        publish(tmp_path, "lib", version, files)
    project.use("lib@v1.3.0", message="raise lib")
    with project.on("release-1", "HEAD"):
        project.use("lib@v1.4.0", message="raise lib further")
    project.write({"CHANGELOG": "fixed\n"})
    (made,) = release.backport(project.path, [project.use("lib@v1.3.1", message="fix")], to=["release-1"])
    (note,) = (note for note in made.report.typed_notes if note.code == "backport-vendored-fix-unclear")
    assert (made.problem_code, note.fields["paths"]) == (problem, [f"{LIB}/{name}" for name in fix])


def test_a_backport_need_not_bring_a_package_that_the_target_does_not_vendor(project, tmp_path):
    publish(tmp_path, "lib", "v1.0.1", library("lib", "v1.0.0") | {"more/new.go": "package more\n"})
    project.git("branch", "release-1")
    project.write({"more.go": 'package m\n\nimport _ "example.com/lib/more"\n'})
    project.use(message="import more")
    (made,) = release.backport(project.path, [project.use("lib@v1.0.1", message="fix")], to=["release-1"])
    assert (made.problem, "lib v1.0.1" in project.show(made.branch, "go.mod")) == (None, True)


@pytest.mark.parametrize("is_imported", [True, False])
def test_a_package_that_the_target_lacks_is_named_unless_the_pick_stops_importing_it(project, tmp_path, is_imported):
    publish(tmp_path, "lib", "v1.0.1", library("lib", "v1.0.0") | {"more/more.go": "package more\n\nvar Fixed int\n"})
    project.write({"more.go": 'package m\n\nimport _ "example.com/lib/more"\n'})
    project.use(message="import more")
    with project.on("release-1", "v1.0.0" if is_imported else "HEAD"):
        project.write({} if is_imported else {"own.go": 'package m\n\nimport _ "example.com/lib/more"\n'})
        project.use("lib@v1.1.0", message="raise lib")
    project.write({"CHANGELOG": "fixed\n"} | ({} if is_imported else {"more.go": None}))
    (made,) = release.backport(project.path, [project.use("lib@v1.0.1", message="fix")], to=["release-1"])
    notes = (note for note in made.report.typed_notes if note.code == "backport-vendored-fix-unclear")
    named = [path for note in notes for path in note.fields["paths"]]
    assert (made.problem, named) == (None, [f"{LIB}/more/more.go"] * is_imported)


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_fix_to_a_package_that_a_later_pick_drops_is_needed_if_the_target_keeps_it(project, tmp_path, is_kept):
    more = 'package m\n\nimport _ "example.com/lib/more"\n'
    for version, text in (("v1.0.2", "Broken"), ("v1.0.3", "Fixed"), ("v1.2.0", "Broken")):
        publish(
            tmp_path, "lib", version, library("lib", "v1.0.0") | {"more/more.go": f"package more\n\nvar {text} int\n"}
        )
    project.write({"more.go": more})
    project.use("lib@v1.0.2", message="import more")
    with project.on("release-1", "HEAD"):
        project.write({"own.go": more} if is_kept else {})
        project.use("lib@v1.2.0", message="raise lib")
    fix = project.use("lib@v1.0.3", message="fix")
    project.write({"more.go": None})
    (made,) = release.backport(project.path, [fix, project.use(message="stop importing more")], to=["release-1"])
    assert (made.problem is not None) == is_kept


MORE = f"{LIB}/more/more.go"


def importing_more(name):
    return {f"{name}/{name}.go": f'package {name}\n\nimport _ "example.com/lib/more"\n'}


@pytest.mark.parametrize("is_backport", [True, False])
def test_a_package_that_a_patch_stops_vendoring_stays_if_the_other_side_imports_it(project, is_backport):
    project.write(importing_more("a"))
    project.use()
    project.share({})
    with project.upstream():
        project.commit("use it too", importing_more("b"))
    project.write({"a/a.go": "package a\n"})
    patch = project.use(message="do without it")
    if is_backport:
        release.backport(project.path, [patch], to=["upstream"], name="new")
    else:
        project.apply()
    assert MORE in project.files("new")
    assert project.show("new", "a/a.go") == "package a\n"


def test_a_package_that_a_pick_adds_is_vendored_at_the_targets_version(project, tmp_path):
    publish(tmp_path, "lib", "v1.3.0", library("lib", "v1.3.0") | {"more/more.go": "package more // newer\n"})
    project.use("lib@v1.3.0", message="raise lib")
    project.write(importing_more("a"))
    (made,) = release.backport(project.path, [project.use(message="use more")], to=["upstream"], name="new")
    assert (made.problem, project.show("new", MORE)) == (None, "package more\n")


def test_a_clean_merge_that_go_would_write_too_is_not_tidied(project):
    project.share({"names.go": 'package m\n\nconst name = "example.com/lib/more"\n'} | importing_more("a"))
    project.use()
    project.share({})
    project.release()
    project.write({"a/a.go": "package a\n"})
    project.use(message="do without it")
    result = project.apply()
    assert (result.status, list(result.steps)) == ("finished", [])


def test_a_bump_with_a_hand_edit_is_backported_to_a_branch_that_has_the_bump(project):
    with project.upstream():
        project.use("lib@v1.1.0", message="raise lib")
    project.use("lib@v1.1.0")
    fix = project.edit("raise lib, and fix it", CODE, {FIRST: FIXED})
    (made,) = release.backport(project.path, [fix], to=["upstream"], name="new")
    assert (made.problem, project.lines()) == (None, lines(FIXED, version="v1.1.0"))


@pytest.mark.parametrize("fixed_upstream", [True, False])
@pytest.mark.parametrize("name", ["more/more.go", "more/data/old.txt", "more/data/new.txt"])
def test_a_local_module_that_one_side_fixes_and_the_other_vendors_is_vendored_again(project, name, fixed_upstream):
    local = {
        "go.mod": "module example.com/lib\n\ngo 1.22\n",
        "lib.go": "package lib\n",
        "more/more.go": "package more\n",
        "more/embed.go": 'package more\n\nimport "embed"\n\n//go:embed data\nvar Data embed.FS\n',
        "more/data/old.txt": "old\n",
    }
    project.write({f"staging/{path}": text for path, text in local.items()})
    project.use("-replace=example.com/lib=./staging")
    project.share({})
    changes = [importing_more("a"), {f"staging/{name}": "package more // fixed\n"}]
    with project.upstream():
        project.write(changes.pop(fixed_upstream))
        project.use(message="upstream's")
    project.write(changes.pop())
    project.use(message="the fork's")
    assert (project.apply().status, project.show("new", f"{LIB}/{name}")) == ("finished", "package more // fixed\n")


def test_a_requirement_that_upstream_raises_reaches_a_vendor_that_only_the_fork_has(project):
    project.git("rm", "-r", "--quiet", "vendor")
    project.share({})
    with project.upstream():
        project.use("lib@v1.2.0")
        shutil.rmtree(project.path / "vendor")
        project.commit("raise lib")
    project.use(message="vendor")
    assert (project.apply().status, project.lines()) == ("finished", lines())


def test_a_local_modules_fix_reaches_the_vendor_of_another_folder(repo, go):
    def module(path):
        return f"module example.com/{path}\n\ngo 1.22\n"

    def import_and_vendor(package):
        repo.write({f"server/{package}.go": f'package server\n\nimport _ "example.com/api/{package}"\n'})
        go(repo.path / "server", "go", "mod", "vendor")

    needs = "\nrequire example.com/api v0.0.0\n\nreplace example.com/api => ../api\n"
    repo.write({"api/go.mod": module("api"), "server/go.mod": module("server") + needs})
    repo.write({f"api/{name}/a.go": f"package {name}\n" for name in ("types", "auth")})
    import_and_vendor("types")
    repo.share({})
    with repo.upstream():
        import_and_vendor("auth")
        repo.commit("use auth")
    repo.commit("fix", {"api/auth/a.go": "package auth // fixed\n"})
    assert repo.apply().status == "finished"
    assert repo.show("new", "server/vendor/example.com/api/auth/a.go") == "package auth // fixed\n"


def test_a_targets_hand_edit_that_a_resolution_takes_back_is_named(project):
    with project.upstream():
        project.edit("hotfix", CODE, {FIRST: FIXED, VERSION: "const V = 1"})
    fix = project.edit("another fix", CODE, {VERSION: "const V = 2"})
    (made,) = release.backport(project.path, [fix], to=["upstream"], name="new")
    resolve(made.report, CODE, project.show(fix, CODE))
    (made,) = release.resume_backports(project.path, "continue")
    assert [(one.path, one.lines) for one in made.report.proof.overwritten] == [(CODE, (FIXED,))]
