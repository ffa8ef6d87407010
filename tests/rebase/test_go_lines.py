"""Go files whose changes are close together get both, and only where that is safe."""

import pytest

from kfork import rebase
from support.repos import resolve, rules


def struct(*fields):
    return "type T struct {\n" + "".join(f"\t{field}\n" for field in fields) + "}\n"


def body(*lines, name="f"):
    return f"func {name}() {{\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"


def consts(*lines):
    return "const (\n" + "".join(f"\t{line}\n" for line in lines) + ")\n"


def table(*entries):
    return "var m = map[string]int{\n" + "".join(f"\t{entry},\n" for entry in entries) + "}\n"


def rebased(repo, versions, **options):
    repo.share({"go.mod": "module m\n\ngo 1.22\n"})
    repo.diverge(*({"p.go": f"package p\n\n{text}"} for text in versions))
    return repo.apply(**options)


# The base, upstream's version, the patch's, and the result.
MERGED = {
    "fields": (
        struct("a int"),
        struct("a int", "b bool"),
        struct("a int", "c byte"),
        struct("a int", "b bool", "c byte"),
    ),
    "realigned fields": (
        struct("a int", "b int"),
        struct("a      int", "b      int", "longer bool"),
        struct("first string", "a     int", "b     int"),
        struct("first  string", "a      int", "b      int", "longer bool"),
    ),
    "keyed entries": (
        table('"a": 1'),
        table('"a":    1', '"long": 2'),
        table('"a":  1', '"bb": 3'),
        table('"a":    1', '"long": 2', '"bb":   3'),
    ),
    "constants": (
        consts("A = 1"),
        consts("A = 1", "B = 2"),
        consts("A = 1", "C = 3"),
        consts("A = 1", "B = 2", "C = 3"),
    ),
    "functions": (
        body("one()"),
        body("one()") + "\n" + body("two()", name="g"),
        body("one()") + "\n" + body("three()", name="h"),
        body("one()") + "\n" + body("two()", name="g") + "\n" + body("three()", name="h"),
    ),
    "adjacent lines": (body("a(1)", "b(1)"), body("a(2)", "b(1)"), body("a(1)", "b(3)"), body("a(2)", "b(3)")),
    "an import on one line": tuple(
        'import "fmt"\n\n' + body(f"fmt.Print({a})", f"b({b})") for a, b in ((1, 1), (2, 1), (1, 3), (2, 3))
    ),
    "one line that both add": (
        body("a(1)", "b(1)", "c()", "d()", "e()"),
        body("a(2)", "b(1)", "c()", "both()", "d()", "e()"),
        body("a(1)", "b(3)", "c()", "both()", "d()", "e()", "own()"),
        body("a(2)", "b(3)", "c()", "both()", "d()", "e()", "own()"),
    ),
    "a line after a rewritten one": (body("a(1)"), body("a(2)"), body("a(1)", "more()"), body("a(2)", "more()")),
    "an entry, and a block after the literal": (
        body("s := T{", "\ta: 1,", "}", "use(s)"),
        body("s := T{", "\ta: 1,", "\tb: 2,", "}", "use(s)"),
        body("s := T{", "\ta: 1,", "\tc: 3,", "}", "if ready {", "\tstart()", "}", "use(s)"),
        body("s := T{", "\ta: 1,", "\tb: 2,", "\tc: 3,", "}", "if ready {", "\tstart()", "}", "use(s)"),
    ),
}


@pytest.mark.parametrize("name", MERGED)
def test_both_changes_are_made(repo, go, name):
    *versions, merged = MERGED[name]
    result = rebased(repo, versions)
    assert (result.status, rules(result)) == ("finished", {"p.go": "go-lines"})
    assert repo.show("new", "p.go") == f"package p\n\n{merged}"


REFUSED = {
    "statements": (body("a()"), body("a()", "lock()"), body("a()", "read()")),
    "arguments": (body("f(", "\ta,", ")"), body("f(", "\ta,", "\tb,", ")"), body("f(", "\ta,", "\tc,", ")")),
    "iota": (consts("A = iota"), consts("A = iota", "B"), consts("A = iota", "C")),
    "init functions": (body(), body() + "\n" + body("a()", name="init"), body() + "\n" + body("b()", name="init")),
    "one field twice": (struct("a int"), struct("a int", "b bool", "c rune"), struct("a int", "b byte", "d, e any")),
    "one protobuf number twice": (
        struct("a int"),
        struct("a int", 'b bool `protobuf:"varint,2,opt,name=b"`'),
        struct("a int", 'c byte `protobuf:"bytes,2,opt,name=c"`'),
    ),
    "one JSON name twice": (
        struct("a int"),
        struct("a int", 'Mode bool `json:"mode"`'),
        struct("a int", 'Kind byte `json:"mode,omitempty"`'),
    ),
    "a comment for the next field": (
        struct("a int", "z int"),
        struct("a int", "b bool", "// Deprecated.", "z int"),
        struct("a int", "c byte", "z int"),
    ),
    "one value twice": (consts("A = 1"), consts("A = 1", "B = 2"), consts("A = 1", "C = 2")),
    "a line after a new return": (body("a(1)"), body("return a(1)"), body("a(1)", "audit()")),
    "resembling insertions": (
        struct("a int"),
        struct("a int", "Timeout time.Duration"),
        struct("a int", "timeout time.Duration"),
    ),
    "a use of a removed name": (body("old := 1", "a()"), body("fresh := 1", "a()"), body("old := 1", "a(old)")),
    "an insertion beside a deletion": (body("a()", "b()"), body("a()"), body("a()", "b()", "c()")),
    "an insertion beside a longer rewrite": (body("a()"), body("a(1)", "a(2)"), body("a()", "c()")),
    "a line that moved": (
        body("use(x, y)", "b(1)", "c()", "d()"),
        body("b(1)", "c()", "d()", "use(x, y)"),
        body("use(x, y)", "b(2)", "c()", "d()"),
    ),
    "another indentation": (
        body("if x {", "\ta()", "}", "b()", "c(1)"),
        body("if x {", "\ta()", "\tb()", "}", "c(1)"),
        body("if x {", "\ta()", "}", "b(2)", "c(1)"),
    ),
    "one line, with no build": (body("f(1, 2)"), body("f(3, 2)"), body("f(1, 4)")),
    "a syntax error": (body("a(1)", "b(1)"), body("a(2", "b(1)"), body("a(1)", "b(3)")),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_person_is_asked(repo, name):
    assert rebased(repo, REFUSED[name]).status == "conflict"


def call(arguments):
    return body(f"g({arguments})") + "\nfunc g(values ...any) {}\n"


def test_one_line_is_merged_if_the_build_confirms_it(repo, go):
    result = rebased(repo, (call("1, 2"), call("3, 2"), call("1, 4")), build=True)
    assert (result.status, result.built) == ("finished", True)
    assert repo.show("new", "p.go") == f"package p\n\n{call('3, 4')}"


@pytest.mark.parametrize(
    "versions",
    [
        ("1, 2", "3, 2", "4, 2"),
        ('"%d", 0, 1', '"%d %d", 0, 1', '"%d", 0, 2'),
        ("1, 2, 3", "9, 1, 2, 3", "1, 2, 3, 9"),
        ("1 < 2*4", "1 <= 2*4", "1 < 2*5"),
        ("1 < min(2, 3)", "1 <= min(2, 3)", "1 < min(2, 3)+1"),
    ],
)
def test_two_changes_to_one_expression_and_format_strings_need_a_person(repo, go, versions):
    assert rebased(repo, map(call, versions), build=True).status == "conflict"


def test_a_file_that_the_build_leaves_out_confirms_nothing(repo, go):
    repo.share({"go.mod": "module m\n\ngo 1.22\n", "doc.go": "package p\n"})
    repo.diverge(*({"p_plan9.go": f"package p\n\n{call(own)}"} for own in ("1, 2", "3, 2", "1, 4")))
    result = repo.apply(build=True)
    assert (result.status, [found.note.code for found in result.breaks]) == ("build-failed", ["break-not-compiled"])


def test_a_persons_earlier_answer_comes_before_the_rule(repo, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("kfork.rebase.conflicts.rules.go_lines.resolve", lambda pick: ())
        resolve(rebased(repo, MERGED["fields"][:3]), "p.go", "package p\n")
        rebase.resume(repo.path)
    assert rules(repo.apply(to="again")) == {"p.go": "recorded"}
    assert repo.show("again", "p.go") == "package p\n"


def imports(*paths):
    return "import (\n" + "".join(f'\t"{path}"\n' for path in paths) + ")\n\n"


def test_a_variable_is_no_use_of_the_package_of_its_name(repo):
    middle = "\n// One.\n\n// Two.\n"
    own = "\n" + body("url := request()", "fmt.Println(url.Host)", name="g")
    base = imports("fmt", "net/url") + body("fmt.Println(url.Parse)") + middle
    ours = imports("fmt") + body("fmt.Println()") + middle
    assert rules(rebased(repo, (base, ours, base + own))) == {}


def test_an_import_goes_if_upstream_moved_it_and_the_patch_removed_its_uses(repo):
    middle = "// One.\n\n// Two.\n"
    base, ours = (imports(path, "os") + middle + body("os.Exit(log.Level)") for path in ("k8s.io/log", "k8s.io/v2/log"))
    assert rebased(repo, (base, ours, imports("os") + middle + body("os.Exit(1)"))).status == "finished"
    assert "log" not in repo.show("new", "p.go")


def test_merged_imports_are_proven_in_a_file_that_ends_in_a_call(repo):
    def version(*paths):
        return imports(*paths).replace('\t"|"', "") + "var _ = describe(func() {\n})\n"

    result = rebased(repo, (version("a", "b", "c", "|", "d"), version("a", "c", "|", "d"), version("a", "b", "d")))
    assert (result.status, rules(result)) == ("finished", {"p.go": "imports"})


@pytest.mark.parametrize("declaration", ['import "os"\n\n', imports("os")])
def test_an_import_goes_if_each_side_removes_one_of_its_uses(repo, declaration):
    def version(first, second):
        return declaration + body(first) + "\n// One.\n\n// Two.\n" + body(second, name="g")

    use = "os.Exit(1)"
    assert rebased(repo, (version(use, use), version("a()", use), version(use, "b()"))).status == "finished"
    assert "import" not in repo.show("new", "p.go")
