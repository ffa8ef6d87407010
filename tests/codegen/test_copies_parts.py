"""Copies of part of a file or of a package: `only`, `omit`, `existing`, `qualify = ["*"]`, and what else they need."""

import pytest

from kfork import codegen
from kfork.core import KforkError

STORE = """// Copyright The Authors.

package store

import (
	"fmt"
	"strings"

	"example.com/up/log"
)

const (
	small = 1
	large = 2
)

// Store holds things.
type Store struct{ Key Key } // Not safe for goroutines.

// Get gets.
func (s *Store) Get(Limit int) string {
	return fmt.Sprint(Limit, small, Store{Key: NewKey()})
}

func (s *Store) Put() { log.Info(large) }

// Upper is a helper.
func Upper(text string) string { return strings.ToUpper(text) }
"""
KEYS = "package store\n\ntype Key string\n\nconst Limit = 3\n\nfunc NewKey() Key { return Key(rune(Limit)) }\n"


@pytest.fixture
def project(repo, go):
    repo.write(
        {
            "go.mod": "module m\n\ngo 1.22\n\nrequire example.com/up v0.0.0\n\nreplace example.com/up => ./up\n",
            "up/go.mod": "module example.com/up\n\ngo 1.22\n",
            "up/log/log.go": "package log\n\nfunc Info(...any) {}\n",
            "up/store/store.go": STORE,
            "up/store/keys.go": KEYS,
        }
    )
    return repo


def declare(repo, *bodies):
    repo.write({"kfork.toml": "".join(f'[[codegen.copy]]\nmodule = "example.com/up"\n{body}\n' for body in bodies)})


def problems(result):
    return [(found.path, found.rule) for found in result.findings if found.severity != "note"]


FILE = 'from = "store/store.go"\nto = "ours/store.go"\n'
QUALIFY = 'transforms = [{ qualify = ["*"], to = "example.com/up/store", as = "upstore" }]\n'


@pytest.mark.parametrize("part", ['only = ["small", "Store", "Store.Get"]', 'omit = ["Store.Put", "Upper"]'])
def test_part_keeps_its_comments_and_imports_and_refers_to_upstream_for_the_rest(project, go, part):
    declare(project, FILE + QUALIFY + part)
    assert problems(codegen.sync_copies(project.path)) == []
    assert (project.path / "ours/store.go").read_text() == (
        STORE.partition("\nfunc (s *Store) Put")[0]
        .replace('\t"strings"\n', "")
        .replace('"example.com/up/log"', 'upstore "example.com/up/store"')
        .replace("Key Key", "Key upstore.Key")
        .replace("NewKey", "upstore.NewKey")
    )
    go(project.path, "go", "vet", "./ours")
    project.write({"up/store/store.go": STORE.replace("ToUpper", "ToTitle")})
    assert codegen.check_copies(project.path).findings == []


def test_names_that_upstream_lacks_are_reported(project):
    declare(project, FILE + 'only = ["Upper", "Lower"]')
    assert problems(codegen.sync_copies(project.path)) == [("ours/store.go", "copy-part-unmatched")]
    declare(project, FILE + 'only = ["Lower"]')
    assert problems(codegen.sync_copies(project.path)) == [("ours/store.go", "source-gone")]


def test_wildcard_leaves_names_that_another_copy_brings_in_the_same_sync(project, go):
    declare(
        project, FILE + QUALIFY, 'from = "store/keys.go"\nto = "ours/keys.go"\nonly = ["Key", "NewKey"]\n' + QUALIFY
    )
    codegen.sync_copies(project.path)
    assert (project.path / "ours/store.go").read_text() == STORE
    assert "rune(upstore.Limit)" in (project.path / "ours/keys.go").read_text()
    assert codegen.check_copies(project.path).findings == []


def test_wildcard_follows_a_name_that_upstream_moves_out_of_the_file(project, go):
    project.write({"up/store/store.go": STORE + "\nvar loud = Upper\n"})
    declare(project, FILE + QUALIFY)
    codegen.sync_copies(project.path)
    kept = STORE.partition("// Upper is")[0].replace('\t"strings"\n', "")
    project.write({"up/store/store.go": kept + "var loud = Upper\n", "up/store/keys.go": KEYS + "\nfunc Upper() {}\n"})
    codegen.sync_copies(project.path)
    assert (project.path / "ours/store.go").read_text().endswith("var loud = upstore.Upper\n")
    assert codegen.check_copies(project.path).findings == []


def test_import_with_another_name_leaves_variables_alone(project):
    project.write({"up/store/store.go": STORE + "\nfunc size(log Store) Key { return log.Key }\n"})
    declare(project, FILE + 'transforms = [{ import = "example.com/up/log", to = "m/log", as = "ourlog" }]')
    codegen.sync_copies(project.path)
    text = (project.path / "ours/store.go").read_text()
    assert all(part in text for part in ('\tourlog "m/log"\n', "{ ourlog.Info(large) }", "return log.Key"))


def test_existing_takes_the_files_that_are_here_and_names_one_that_they_come_to_need(project):
    declare(project, 'from = "**/*.go"\nto = "ours"\nexisting = true')
    assert problems(codegen.check_copies(project.path)) == [("ours", "source-gone")]
    project.write({"ours/store/keys.go": KEYS})
    assert problems(codegen.sync_copies(project.path)) == []
    helper = "package store\n\nfunc first() rune { return 0 }\n"
    project.write({"up/store/keys.go": KEYS.replace("rune(Limit)", "first()"), "up/store/first.go": helper})
    for command in (codegen.check_copies, codegen.sync_copies, codegen.check_copies):
        needed = command(project.path).findings[-1]
        assert (needed.rule, needed.line) == ("copy-needs-file", 7)
        assert needed.details == {"needs": "store/first.go", "names": ["first"]}
    project.write({"ours/store/first.go": helper})
    assert problems(codegen.sync_copies(project.path)) == []
    project.write({"ours/store/first.go": None, "ours/store/keys.go": None})
    assert [found.rule for found in codegen.sync_copies(project.path).findings] == ["copy-undeclared"] * 2


def test_needs_are_named_in_spite_of_a_conflict_and_within_the_same_file(project):
    declare(project, FILE + QUALIFY + 'only = ["Store", "Store.*", "small"]')
    codegen.sync_copies(project.path)
    copy = project.path / "ours/store.go"
    copy.write_text(copy.read_text().replace("Info(large)", "Info(small)"))
    project.write({"up/store/store.go": STORE.replace("Info(large)", "Info(huge)") + "\nconst huge = 9\n"})
    for command in (codegen.sync_copies, codegen.check_copies):
        conflict, needed = command(project.path).findings
        assert conflict.rule == "copy-conflict"
        assert needed.details == {"needs": "store/store.go", "names": ["huge"]}


def test_imports_that_both_sides_add_do_not_conflict(project, go):
    declare(project, FILE + QUALIFY)
    codegen.sync_copies(project.path)
    copy = project.path / "ours/store.go"
    copy.write_text(copy.read_text().replace('"fmt"\n', '"fmt"\n\t"os"\n').replace("small = 1", "small = os.O_RDWR"))
    project.write({"up/store/store.go": STORE.replace('"fmt"\n', '"fmt"\n\t"io"\n') + "\nvar end = io.EOF\n"})
    assert problems(codegen.sync_copies(project.path)) == []
    assert '\t"fmt"\n\t"io"\n\t"os"\n' in copy.read_text()
    go(project.path, "go", "vet", "./ours")


def test_declaration_that_the_copy_moved_gets_its_change_in_its_new_place(project):
    def moved(text):
        rest, comment, upper = text.partition("// Upper is")
        return rest.replace("const (", f"{comment}{upper}\nconst (").removesuffix("\n")

    declare(project, FILE)
    codegen.sync_copies(project.path)
    changed = STORE.replace("ToUpper", "ToTitle")
    project.write({"ours/store.go": moved(STORE), "up/store/store.go": changed})
    codegen.sync_copies(project.path)
    assert (project.path / "ours/store.go").read_text() == moved(changed)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (FILE + 'only = ["A"]\nomit = ["B"]', "only one of"),
        (FILE + "existing = true", "to be a glob"),
        ('from = "*.go"\nto = "ours"\nonly = ["A"]', "one Go file"),
        (FILE + 'transforms = [{ rename = "A", to = "B", as = "c" }]', "`as` goes only with"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(repo, body, cause):
    declare(repo, body)
    with pytest.raises(KforkError, match=cause):
        codegen.check_copies(repo.path)
