"""A patch that merges and no longer compiles is named from the syntax, and Go agrees with every answer."""

import pytest

from support.repos import patch_of

MODULE = {"go.mod": "module example.com/m\n\ngo 1.22\n"}
GAP = "\t// One.\n\t// Two.\n"


def p(text):
    return {"p/p.go": f"package p\n\n{text}\n"}


def own(text, name="p/own.go", package="p"):
    return {name: f"package {package}\n\n{text}\n"}


def user(text):
    return own(f'import "example.com/m/p"\n\n{text}', "user/user.go", "user")


def function(parameter, *lines, receiver=""):
    return p(f"type S[T any] struct{{}}\n\nfunc {receiver}F({parameter} int) {{\n{GAP}" + "".join(lines) + "}")


USE = "\tprintln(object)\n"
STORE = "type Store struct {{\n\t{}\n}}"
# The base, upstream's change, the patch, and then the break's symbol, its kind and the new name.
BROKEN = {
    "a renamed variable": (function("object"), function("obj"), function("object", USE), "object undeclared obj"),
    "a variable that is now a type": (
        function("object", receiver="(s *S[T]) "),
        function("obj", receiver="(s *S[object]) "),
        function("object", USE, receiver="(s *S[T]) "),
        "object now-a-type obj",
    ),
    "a renamed function": (p("func old() {}"), p("func fresh() {}"), own("var _ = old"), "old undeclared fresh"),
    "another function in its place": (
        p("func old() {\n\tprintln(1, 2, 3)\n}"),
        p("func fresh() {\n\tfor range 9 {\n\t}\n}"),
        own("var _ = old"),
        "old undeclared",
    ),
    "a removed field": (
        p(STORE.format("lister int")),
        p(STORE.format("client string")),
        own("func (s *Store) get() int { return s.lister }"),
        "lister no-such-member",
    ),
    "a field beside a foreign embedded type": (
        p('import "io"\n\n' + STORE.format("io.Reader\n\tlister int")),
        p('import "io"\n\n' + STORE.format("io.Reader")),
        own("func get(s Store) int { return s.lister }"),
        "lister no-such-member",
    ),
    "another field in its place": (
        p(STORE.format("Insecure bool")),
        p(STORE.format("Profiling bool")),
        user("var _ = &p.Store{Insecure: true}"),
        "Insecure no-such-member",
    ),
    "a key of a literal": (
        p(STORE.format("Size int") + "\nvar _ = Store{Size: 1}"),
        p(STORE.format("Length int") + "\nvar _ = Store{Length: 1}"),
        user("var _ = &p.Store{Size: 1}"),
        "Size no-such-member Length",
    ),
    "a method of a result": (
        p("type T int\n\nfunc New() (*T, error) { return nil, nil }\n\nfunc (*T) Run() {}"),
        p("type T int\n\nfunc New() (*T, error) { return nil, nil }"),
        user("func f() {\n\tt, _ := p.New()\n\tt.Run()\n}"),
        "Run no-such-member",
    ),
    "a moved function": (
        p("func Parse() {}"),
        p("") | own("func Parse() {}", "q/q.go", "q"),
        user("var _ = p.Parse"),
        "Parse no-such-member q",
    ),
    "a moved package": (
        p("func Parse() {}"),
        {"p/p.go": None, "lib/p/p.go": p("func Parse() {}")["p/p.go"]},
        user("var _ = p.Parse"),
        "example.com/m/p package-gone lib/p",
    ),
    "one more argument": (p("func F() {}"), p("func F(n int) {}"), own("func g() { F() }"), "F other-arguments"),
    "one more result": (
        p("func F() int { return 0 }"),
        p("func F() (int, error) { return 0, nil }"),
        own("var n = F()"),
        "F other-results",
    ),
    "a declaration in two files": (p(""), p("func helper() {}"), own("func helper() {}"), "helper also-declared"),
    "a field made twice": (
        p(STORE.format(f"a int\n{GAP}\tb int")),
        p(STORE.format(f"size int\n\ta int\n{GAP}\tb int")),
        p(STORE.format(f"a int\n{GAP}\tb int\n\tsize uint")),
        "size declared-twice",
    ),
    "a file in a renamed package": (
        p("// Some text that stays.\nvar A, B, C int"),
        {"p/p.go": None, "q/p.go": "package q\n\n// Some text that stays.\nvar A, B, C int\n"},
        own("var D int"),
        "p other-package",
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_break_is_named(repo, go, name):
    base, upstream, change, expected = BROKEN[name]
    commit = repo.diverge(MODULE | base, upstream, change)
    assert go(repo.path, "go", "vet", "./...").returncode == 0
    planned, applied = repo.plan(), repo.apply()
    [found] = patch_of(planned, commit).breaks
    assert " ".join((found.symbol, found.note.code.removeprefix("break-"), found.new_name or "")).strip() == expected
    assert found.upstream_commit == repo.id("v1.1.0")
    assert repo.line("new", found.path, found.line) == found.code
    assert (applied.status, applied.breaks, planned.needs_a_person) == ("finished", (found,), False)
    repo.git("switch", "new")
    assert go(repo.path, "go", "build", "./...", check=False).returncode


EMBEDDED = "type T struct {{\n\tA\n\tB\n}}\ntype A struct{{ C }}\ntype B int\ntype C int\n\nfunc (B) Run() {{}}\n{}"
SOUND = {
    "a function that moved within the package": (
        p("func old() {}"),
        p("") | own("func old() {}", "p/other.go"),
        own("var _ = old"),
    ),
    "a field that moved into an embedded type": (
        p(STORE.format("lister int")),
        p(STORE.format("*inner") + "\n\ntype inner struct{ lister int }"),
        own("func get(s Store) int { return s.lister }"),
    ),
    "a method that a foreign type now gives": (
        p(STORE.format("") + "\n\nfunc (s *Store) Lock() {}"),
        p('import "sync"\n\n' + STORE.format("sync.Mutex")),
        own("func get(s *Store) { s.Lock() }"),
    ),
    "a function that is now built in": (
        p("func min(a, b int) int { return a }"),
        p(""),
        own("var _ = min(1, 2)"),
    ),
    "a variable that shadows a removed one": (p("var n int"), p(""), own("func f(n int) int { return n }")),
    "a variable that the patch now declares": (
        function("a", "\terr := 1\n\t_ = err\n", GAP),
        function("a", GAP),
        function("a", "\terr := 1\n\t_ = err\n", GAP, "\tb, err := 1, 2\n\t_, _ = b, err\n"),
    ),
    "a key of a map": (p("const a = 1"), p("const a = 2"), own("var _ = map[int]int{a: 1}")),
    "an optional argument": (p("func F() {}"), p("func F(options ...int) {}"), own("func g() { F() }")),
    "declarations for two systems": (
        p(""),
        own("func helper() {}", "p/helper_linux.go"),
        own("func helper() {}", "p/helper_windows.go"),
    ),
    "a generator beside the package": (
        p(""),
        {"p/gen.go": "//go:build generate\n\npackage main\n"},
        own("var _ = 1"),
    ),
    "a deeper method of the same name": (
        p(EMBEDDED.format("")),
        p(EMBEDDED.format("func (C) Run(n int) {}")),
        own("func f(t T) { t.Run() }"),
    ),
    "a declaration of an external test": (p(""), p("func F() {}"), own("func F() {}", "p/p_test.go", "p_test")),
}


@pytest.mark.parametrize("name", SOUND)
def test_what_compiles_has_no_break(repo, go, name):
    base, upstream, change = SOUND[name]
    repo.diverge(MODULE | base, upstream, change)
    result = repo.apply()
    assert (result.status, result.breaks) == ("finished", ())
    repo.git("switch", "new")
    go(repo.path, "go", "vet", "./...")


def test_a_break_that_a_later_patch_mends_is_none(repo):
    repo.diverge(MODULE | p("func old() {}"), p(""), own("var _ = old"))
    repo.commit("UPSTREAM: <carry>: mend", own("var _ = 1"))
    assert repo.plan().breaks == ()


def test_the_commit_is_the_one_that_removed_the_symbol(repo):
    repo.share(MODULE | p("func old() {}"))
    with repo.upstream():
        repo.commit("use it", own("var _ = old", "p/use.go"))
        removal = repo.commit("remove it", p("") | {"p/use.go": None})
        repo.commit("mention it", p("// old is gone."))
    repo.commit("UPSTREAM: <carry>: patch", own("var _ = old"))
    assert [found.upstream_commit for found in repo.plan().breaks] == [removal]


def test_a_name_that_did_not_last_is_not_offered(repo):
    repo.share(MODULE | p("func old() {}"))
    with repo.upstream():
        repo.commit("rename", p("func newer() {}"))
        repo.commit("rename again", p("func newerStill() {}"))
    repo.commit("UPSTREAM: <carry>: patch", own("var _ = old"))
    assert [found.new_name for found in repo.plan().breaks] == [None]


def test_each_of_two_patches_with_one_line_gets_its_own_break(repo):
    first, second = (f"func {name}() {{\n\told()\n}}\n" for name in "fg")
    earlier = repo.diverge(MODULE | p("func old() {}"), p(""), own(first))
    later = repo.commit("UPSTREAM: <carry>: more", own(first + second))
    assert [found.patch for found in repo.plan().breaks] == [earlier, later]


def test_a_patch_that_only_renames_the_file_is_not_blamed(repo):
    writer = repo.diverge(MODULE | p("func old() {}"), p(""), own("var _ = old"))
    repo.commit("UPSTREAM: <carry>: rename", {"p/own.go": None} | own("var _ = old", "p/renamed.go"))
    assert [found.patch for found in repo.plan().breaks] == [writer]
