import difflib
import json
import shutil
from pathlib import Path

import pytest

from kfork import codegen, rebase
from kfork.codegen.copies.lock import UpstreamFile
from kfork.codegen.copies.merging import merge
from kfork.core import KforkError
from support.command import kfork
from support.repos import Repo, numbered

LICENCE = "/*\nCopyright 2016 The Authors. See Sync in example.com/up.\n*/\n\n"
SOURCE = f"""{LICENCE}// Package up is upstream's.
package up

import (
	"context"
	"fmt"

	"example.com/up/log/v2"
	"example.com/up/tools/cache"
)

func (o *Other) Sync() {{ fmt.Println() }}

// Sync keeps watching.
func (gc *Collector[T]) Sync(ctx context.Context, mapper Mapper) error {{
	log.Info("Sync", Options{{Mapper: mapper}})
	return cache.Sync(ctx)
}}
"""


def declare(repo, body, origin='ref = "upstream"'):
    repo.write({"kfork.toml": f"[[codegen.copy]]\n{origin}\n{body}\n"})


def rules(result):
    return [(found.path, found.rule) for found in result.findings]


def change_upstream(repo, files):
    repo.commit("fork's work")
    repo.git("switch", "upstream")
    repo.commit("upstream's work", files)
    repo.git("switch", "fork")


def with_lines(text, **changes):
    return "".join(
        f"{changes[f'n{number}']}\n" if f"n{number}" in changes else line
        for number, line in enumerate(text.splitlines(True), 1)
    )


A = numbered("a.txt")


@pytest.fixture
def copied(repo):
    declare(repo, 'from = "a.txt"\nto = "third_party/a.txt"')
    assert rules(codegen.check_copies(repo.path)) == [("third_party/a.txt", "copy-missing")]
    codegen.sync_copies(repo.path)
    return repo.path / "third_party/a.txt"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_check_tells_drift_from_edits_and_sync_keeps_both(repo, copied, end):
    assert rules(codegen.check_copies(repo.path)) == []
    copied.write_text(with_lines(A, n3="ours"), newline=end)
    [note] = codegen.check_copies(repo.path).findings
    assert (note.rule, note.severity) == ("copy-edited", "note")
    change_upstream(repo, {"a.txt": with_lines(A, n20="theirs")})
    [drift] = kfork(repo.path, "codegen", "copies", "check", "--format=json").json["findings"]
    assert (drift["rule"], drift["severity"], drift["edited"], drift["conflicts"]) == ("copy-drifted", "error", True, 0)
    assert repo.git("status", "--porcelain") == ""
    assert kfork(repo.path, "codegen", "copies", "sync").code == 0
    assert copied.read_bytes() == with_lines(A, n3="ours", n20="theirs").replace("\n", end).encode()
    assert rules(codegen.check_copies(repo.path)) == [("third_party/a.txt", "copy-edited")]


def test_conflict_leaves_markers_which_fail_until_they_are_resolved(repo, copied):
    copied.write_text(with_lines(A, n3="ours"))
    change_upstream(repo, {"a.txt": with_lines(A, n3="theirs")})
    assert kfork(repo.path, "codegen", "copies", "sync").code == 1
    marked = copied.read_text()
    assert "<<<<<<< third_party/a.txt\nours\n=======\ntheirs\n>>>>>>> " in marked
    for command in (codegen.sync_copies, codegen.check_copies):
        assert rules(command(repo.path)) == [("third_party/a.txt", "copy-conflict")]
    assert copied.read_text() == marked
    copied.write_text(with_lines(A, n3="both"))
    assert rules(codegen.sync_copies(repo.path)) == [("third_party/a.txt", "copy-edited")]


def test_kill_between_the_file_and_the_lock_loses_nothing(repo, copied):
    copied.write_text(with_lines(A, n3="ours"))
    change_upstream(repo, {"a.txt": with_lines(A, n20="theirs")})
    codegen.sync_copies(repo.path)
    repo.git("checkout", "kfork-copies.lock")
    codegen.sync_copies(repo.path)
    assert copied.read_text() == with_lines(A, n3="ours", n20="theirs")


def test_existing_copy_needs_its_base_named_once(repo):
    declare(repo, 'from = "a.txt"\nto = "mine.txt"')
    repo.write({"mine.txt": with_lines(A, n3="ours")})
    change_upstream(repo, {"a.txt": with_lines(A, n20="theirs")})
    assert rules(codegen.sync_copies(repo.path)) == [("mine.txt", "copy-unlocked")]
    assert repo.git("status", "--porcelain") == ""
    codegen.sync_copies(repo.path, base="v1.0.0")
    assert (repo.path / "mine.txt").read_text() == with_lines(A, n3="ours", n20="theirs")


def test_glob_brings_new_files_and_reports_those_that_are_gone_on_either_side(repo):
    change_upstream(repo, {f"pkg/{name}": name for name in ("a.go", "b.go", "c.go", "a_test.go", "deep/d.go")})
    declare(repo, 'from = "pkg/*.go"\nto = "copy"\nexclude = ["*_test.go"]')
    codegen.sync_copies(repo.path)
    repo.write({"copy/c.go": None})
    change_upstream(repo, {"pkg/b.go": None, "pkg/new.go": "new"})
    expected = [("copy/c.go", "copy-deleted"), ("copy/new.go", "copy-synced"), ("copy/b.go", "source-gone")]
    assert rules(codegen.sync_copies(repo.path)) == expected
    assert sorted(path.name for path in (repo.path / "copy").iterdir()) == ["a.go", "b.go", "new.go"]
    repo.write({"copy/b.go": None})
    codegen.sync_copies(repo.path, restore=True)
    assert rules(codegen.check_copies(repo.path)) == []


def test_adopted_glob_accounts_for_every_file_of_its_base_and_paths_narrow_it(repo):
    change_upstream(repo, {f"pkg/{name}": name for name in "abcd"})
    repo.git("tag", "old", "upstream")
    change_upstream(repo, {"pkg/c": None})
    declare(repo, 'from = "pkg/*"\nto = "copy"')
    repo.write({"copy/a": "a", "copy/c": "c"})
    expected = [("copy/b", "copy-deleted"), ("copy/d", "copy-deleted"), ("copy/c", "source-gone")]
    assert rules(codegen.sync_copies(repo.path, base="old")) == rules(codegen.check_copies(repo.path)) == expected
    assert rules(codegen.sync_copies(repo.path, ["copy/b"], restore=True)) == [("copy/b", "copy-synced")]
    assert not (repo.path / "copy/d").exists()


def test_wrong_base_can_be_replaced_and_a_moved_copy_keeps_its_own(repo):
    declare(repo, 'from = "a.txt"\nto = "mine.txt"')
    repo.write({"mine.txt": with_lines(A, n3="ours")})
    change_upstream(repo, {"a.txt": with_lines(A, n20="theirs")})
    codegen.sync_copies(repo.path, base="upstream")
    with pytest.raises(KforkError, match="has a base already"):
        codegen.sync_copies(repo.path, base="v1.0.0")
    codegen.sync_copies(repo.path, ["mine.txt"], base="v1.0.0")
    change_upstream(repo, {"a.txt": with_lines(A, n20="theirs", n28="later")})
    repo.git("mv", "mine.txt", "moved.txt")
    declare(repo, 'from = "a.txt"\nto = "moved.txt"')
    assert rules(codegen.sync_copies(repo.path)) == [("moved.txt", "copy-synced")]
    assert (repo.path / "moved.txt").read_text() == with_lines(A, n3="ours", n20="theirs", n28="later")


FUNCTION = """from = "gc.go"
to = "resync.go"
function = "Collector.Sync"
transforms = [
  { package = "ours" },
  { rename = "Sync", to = "Resync" },
  { import = "example.com/up/tools/cache", to = "example.com/fork/kcpcache" },
  { qualify = ["Mapper", "Options"], to = "example.com/up" },
  { replace = '"Sync"', to = '"again"' },
]"""


def test_method_is_cut_out_by_its_receiver_and_transformed_with_its_licence_intact(repo, go):
    change_upstream(repo, {"gc.go": SOURCE})
    declare(repo, FUNCTION)
    codegen.sync_copies(repo.path)
    assert (repo.path / "resync.go").read_text() == (
        f"""{LICENCE}package ours

import "example.com/up"

import (
	"context"

	cache "example.com/fork/kcpcache"
	"example.com/up/log/v2"
)

// Resync keeps watching.
func (gc *Collector[T]) Resync(ctx context.Context, mapper up.Mapper) error {{
	log.Info("again", up.Options{{Mapper: mapper}})
	return cache.Sync(ctx)
}}
"""
    )
    assert go(repo.path, "gofmt", "-l", "resync.go").stdout == ""
    change_upstream(repo, {"gc.go": SOURCE.replace("fmt.Println()", "fmt.Print()")})
    assert rules(codegen.check_copies(repo.path)) == []


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        (None, "source-gone"),
        (SOURCE.replace("[T]) Sync", "[T]) Run"), "source-gone"),
        (SOURCE.replace("Options", "Settings"), "transform-unmatched"),
    ],
    ids=["file", "method", "symbol"],
)
def test_what_upstream_removed_fails_and_changes_nothing(repo, source, rule):
    change_upstream(repo, {"gc.go": SOURCE})
    declare(repo, FUNCTION)
    codegen.sync_copies(repo.path)
    change_upstream(repo, {"gc.go": source})
    assert rules(codegen.sync_copies(repo.path)) == [("resync.go", rule)]
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("place", ["../other", "file://{}"])
def test_copy_from_another_repository(repo, place):
    other = Repo.with_base(repo.path.parent / "other")
    declare(repo, 'from = "b.txt"\nto = "copy.txt"', f'ref = "v1.0.0"\nrepository = "{place.format(other.path)}"')
    codegen.sync_copies(repo.path)
    assert (repo.path / "copy.txt").read_text() == numbered("b.txt")


def test_module_that_is_replaced_by_a_folder(repo, go):
    repo.write(
        {
            "go.mod": "module m\nrequire example.com/up v0.0.0\nreplace example.com/up => ./staging\n",
            "staging/gc.go": SOURCE,
        }
    )
    declare(repo, 'from = "gc.go"\nto = "copy/gc.go"', 'module = "example.com/up"')
    codegen.sync_copies(repo.path)
    assert (repo.path / "copy/gc.go").read_text() == SOURCE
    declare(repo, 'from = "gc.go"\nto = "copy/gc.go"', 'module = "example.com/typo"')
    with pytest.raises(KforkError, match="does not require"):
        codegen.check_copies(repo.path)


@pytest.mark.parametrize(("version", "clashing"), [("v0.32.3", False), ("v0.33.3", False), ("v0.33.3", True)])
@pytest.mark.network
def test_client_go_informer_moves_as_git_merge_file_moves_it(repo, go, version, clashing):
    def upstream(version):
        folder = json.loads(
            go(repo.path.parent, "go", "mod", "download", "-json", f"k8s.io/client-go@{version}").stdout
        )["Dir"]
        return Path(folder, "tools/cache/shared_informer.go").read_text()

    old, new, copy = upstream("v0.31.0"), upstream(version), repo.path / "informer.go"
    declare(repo, 'from = "tools/cache/shared_informer.go"\nto = "informer.go"', 'module = "k8s.io/client-go"')
    repo.write({"go.mod": "module m\nrequire k8s.io/client-go v0.31.0\n"})
    codegen.sync_copies(repo.path)
    assert copy.read_text() == old
    # Upstream did not touch this file for 1.32.
    assert (old == new) == (version == "v0.32.3")
    ours = old.replace("func NewSharedInformer(", "// Ours.\nfunc NewSharedInformer(") + "\nfunc ours() {}\n"
    if clashing:
        # Imports merge as a set, so the clash is in the last line that upstream rewrote.
        changes = difflib.SequenceMatcher(None, old.splitlines(), new.splitlines()).get_opcodes()
        ours = with_lines(old, **{f"n{max(end for tag, _, end, *_ in changes if tag == 'replace')}": "// Ours."})
    repo.write(
        {
            "informer.go": ours,
            "o": ours,
            "b": old,
            "t": new,
            "go.mod": f"module m\nrequire k8s.io/client-go {version}\n",
        }
    )
    ran = kfork(repo.path, "codegen", "copies", "sync")
    labels = "-L", "informer.go", "-L", "base", "-L", f"k8s.io/client-go@{version}"
    merged = repo.raw("merge-file", "-p", *labels, "o", "b", "t", check=False)
    assert copy.read_bytes() == merged
    assert ran.code == (b"<<<<<<<" in merged) == clashing
    assert not (repo.path / "go.sum").exists()


def test_sync_as_a_step_of_a_rebase_stops_at_a_conflict_and_goes_on(repo, copied):
    copied.write_text(with_lines(A, n3="ours"))
    step = '[[rebase.regenerate]]\nname = "copies"\nrun = "kfork codegen copies sync && kfork codegen copies check"\n'
    repo.commit("UPSTREAM: <carry>: a copy", {"kfork.toml": (repo.path / "kfork.toml").read_text() + step})
    with repo.upstream():
        repo.edit("upstream's work", "a.txt", {3: "theirs"})
    stopped = rebase.apply(repo.path, onto="v1.1.0", to="new")
    assert stopped.status == "step-failed"
    Path(stopped.worktree, "third_party/a.txt").write_text(with_lines(A, n3="both"))
    assert rebase.resume(repo.path).status == "finished"
    repo.git("switch", "new")
    assert copied.read_text() == with_lines(A, n3="both")
    assert rules(codegen.check_copies(repo.path)) == [("third_party/a.txt", "copy-edited")]


def test_lock_of_format_1_opens(repo):
    shutil.copy(Path(__file__).parent / "data/copies-format-1.lock", repo.path / "kfork-copies.lock")
    change_upstream(repo, {"notes.txt": "one\ntwo\nthree\nfour, changed\n"})
    declare(repo, 'from = "notes.txt"\nto = "copy.txt"')
    repo.write({"copy.txt": "one, ours\ntwo\nthree\nfour\n"})
    codegen.sync_copies(repo.path)
    assert (repo.path / "copy.txt").read_text() == "one, ours\ntwo\nthree\nfour, changed\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "format version 2"),
        ("line 7", "line seven", "was edited"),
        ("{", "<<<<<<< HEAD\n{", "can't be read"),
    ],
)
def test_lock_that_is_newer_or_damaged_is_refused_and_left_alone(repo, copied, old, new, cause):
    lock = repo.path / "kfork-copies.lock"
    lock.write_text(text := lock.read_text().replace(old, new, 1))
    with pytest.raises(KforkError, match=cause):
        codegen.sync_copies(repo.path)
    assert lock.read_text() == text


@pytest.mark.parametrize("to", ["../outside.txt", ".git/config", "link/outside.txt"])
def test_copy_cannot_be_written_outside_the_project(repo, to):
    (repo.path / "link").symlink_to("..")
    declare(repo, f'from = "a.txt"\nto = "{to}"')
    with pytest.raises(KforkError, match=r"inside the repository|leaves the project"):
        codegen.sync_copies(repo.path)


def test_an_edit_does_not_land_in_an_alike_block_that_upstream_moved():
    def text(*names):
        body = "\tif err := validate(o); err != nil {\n\t\treturn err\n\t}\n"
        check = "\tif !allowed(o) {\n\t\treturn errDenied\n\t}\n"
        blocks = (
            f"\nfunc {name.strip('+')}(o *Obj) error {{\n{body}{check * name.count('+')}\treturn store(o)\n}}\n"
            for name in names
        )
        return f"package a\n{''.join(blocks)}".encode()

    base, new = (
        UpstreamFile.of("v1", "a.go", text(*names)) for names in (("Update", "Create+"), ("Create+", "Update"))
    )
    merged, conflicts = merge("a.go", text("Update+", "Create+"), base, new)
    assert conflicts or merged.count(b"allowed") == 2
