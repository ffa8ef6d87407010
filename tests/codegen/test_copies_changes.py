"""`copies find` on each kind of upstream change: the base that it gives, and what it says that the copy lacks."""

import pytest

from kfork import codegen
from support.module_proxy import ModuleProxy
from support.queue_module import FIRST, ITEM, MODULE, go_mod

COPY = "ours/queue.go"
SOURCE = "queue/queue.go"
HEAD, DESCRIBE = FIRST[: FIRST.index("\n// Describe")], FIRST[FIRST.index("\n// Describe") :]
SIBLING = 'package queue\n\nimport "strings"\n'
LOWER = ("TrimSpace", "ToLower")
LOWERED = (["return strings.TrimSpace(joined)"], ["return strings.ToLower(joined)"])
LOG_V2 = ('up/log"', 'up/log/v2"')
LOG_MOVED = (['import "example.com/up/log"'], ['import "example.com/up/log/v2"'])
CLOSING, CLOSED = '\tlog.Info("closing the queue")\n', "\tq.isClosed = true\n"


def inits(*bodies):
    return FIRST + "".join(f"\nfunc init() {{\n\t{body}\n}}\n" for body in bodies)


def with_c(code):
    return FIRST.replace("import (", f'// {code}\nimport "C"\n\nimport (')


def embedding(file):
    return f"{FIRST}\n//go:embed {file}\nvar text string\n"


@pytest.fixture
def find(repo, go, tmp_path, monkeypatch):
    """Publish texts or trees as v1.0.0, v1.1.0 and so on, and declare a copy in a project that requires the last."""
    proxy = ModuleProxy(tmp_path, monkeypatch)

    def run(copy, *releases):
        for minor, files in enumerate(releases):
            proxy.publish(MODULE, f"v1.{minor}.0", {SOURCE: files} if isinstance(files, str) else files)
        repo.write({"go.mod": go_mod(f"v1.{len(releases) - 1}.0"), COPY: copy})
        return codegen.find_copies(repo.path, write=True)

    return run


def changes(found):
    assert {each.rule for each in found.findings} <= {"copy-change-missed"}
    assert all(each.details["module"] == MODULE and each.details["version"] for each in found.findings)
    return [(each.details["removed"], each.details["added"]) for each in found.findings]


CHANGES = {
    "import path": (FIRST, FIRST.replace(*LOG_V2), [LOG_MOVED]),
    "other package": (
        FIRST,
        FIRST.replace('"strings"', '"text"').replace("strings.", "text."),
        [(['import "strings"'], ['import "text"'])],
    ),
    "name now local": (
        FIRST,
        FIRST.replace("strings.TrimSpace", "TrimSpace"),
        [(["return strings.TrimSpace(joined)"], ["return TrimSpace(joined)"])],
    ),
    "blank import": (FIRST, FIRST.replace('\t"errors"', '\t_ "embed"\n\t"errors"'), [([], ['import _ "embed"'])]),
    "order": (
        FIRST,
        FIRST.replace(CLOSING + CLOSED, CLOSED + CLOSING),
        [([], [CLOSED.strip()]), ([CLOSED.strip()], [])],
    ),
    "renamed": (
        FIRST,
        FIRST.replace("Describe", "Label").replace(*LOWER),
        [(["func Describe(names []string) string {"], ["func Label(names []string) string {"]), LOWERED],
    ),
    "second init": (inits("one()", "two(1)"), inits("one()", "two(2)"), [(["two(1)"], ["two(2)"])]),
    "added init": (inits("one()"), inits("one()", "two()"), [([], ["func init() {", "two()", "}"])]),
    "removed init": (inits("one()"), FIRST, [(["func init() {", "one()", "}"], [])]),
    "comma in string": (inits('f("a, b")'), inits('f("a b")'), [(['f("a, b")'], ['f("a b")'])]),
    "space in string": (inits('f("a b")'), inits('f("ab")'), [(['f("a b")'], ['f("ab")'])]),
    "comma in code": (inits("f(a, -b)"), inits("f(a - b)"), [(["f(a, -b)"], ["f(a - b)"])]),
    "build constraint": (
        f"//go:build linux\n\n{FIRST}",
        f"//go:build linux && !arm\n\n{FIRST}",
        [(["//go:build linux"], ["//go:build linux && !arm"])],
    ),
    "new build constraint": (FIRST, f"//go:build linux\n\n{FIRST}", [([], ["//go:build linux"])]),
    "C code": (with_c("#define MAX 10"), with_c("#define MAX 99"), [(["// #define MAX 10"], ["// #define MAX 99"])]),
    "C code in a group": (
        *(FIRST.replace("import (", f'import (\n\t// #define MAX {n}\n\t"C"') for n in (10, 99)),
        [(["// #define MAX 10"], ["// #define MAX 99"])],
    ),
    "C code above a group": (
        *(with_c(f"#define MAX {n}").replace('import "C"', 'import (\n\t"C"\n)') for n in (10, 99)),
        [(["// #define MAX 10"], ["// #define MAX 99"])],
    ),
    "go:generate": (*(embedding(name).replace("go:embed", "go:generate") for name in "ab"), []),
    "directive": (embedding("a.txt"), embedding("b.txt"), [(["//go:embed a.txt"], ["//go:embed b.txt"])]),
    "line breaks": (inits("f(a, b)"), inits("f(\n\t\ta,\n\t\tb,\n\t)"), []),
    "comment": (FIRST, FIRST.replace("joins names", "joins words"), []),
}


@pytest.mark.parametrize(("old", "new", "expected"), CHANGES.values(), ids=CHANGES)
def test_old_copy_gets_the_old_base_and_the_change_which_a_sync_then_brings(find, repo, old, new, expected):
    found = find(old, old, new)
    assert (found.copies[0].base, changes(found)) == ("v1.0.0", expected)
    assert "transforms" not in found.declarations
    codegen.sync_copies(repo.path)
    assert (repo.path / COPY).read_text() == new
    assert codegen.find_copies(repo.path).findings == []


@pytest.mark.parametrize(
    "edit",
    [
        ('example.com/up/log"', 'example.com/m/log"'),
        (CLOSING + CLOSED, CLOSED + CLOSING),
        ('", "', '" "'),
        (CLOSING, ""),
    ],
    ids=["import", "order", "string", "removal"],
)
def test_own_edit_is_not_a_missed_change(find, edit):
    assert changes(find(FIRST.replace(*edit), FIRST, FIRST.replace(*LOWER))) == [LOWERED]


@pytest.mark.parametrize(
    ("change", "expected"),
    [(LOG_V2, LOG_MOVED), (("func Describe", "func Label"), CHANGES["renamed"][2][0])],
    ids=["import", "name"],
)
def test_no_transform_undoes_the_one_change_that_a_newer_copy_skipped(find, change, expected):
    followed = FIRST.replace(*LOWER).replace("is empty", "has no item")
    found = find(followed, FIRST, followed.replace(*change))
    assert (found.copies[0].base, changes(found)) == ("v1.1.0", [expected])
    assert "transforms" not in found.declarations


def test_file_is_followed_to_its_former_path(find, repo):
    new = FIRST.replace(*LOWER)
    found = find(FIRST, FIRST, {"fifo/fifo.go": new.replace("package queue", "package fifo")})
    assert (found.copies[0].source, found.copies[0].base, changes(found)) == ("fifo/fifo.go", "v1.0.0", [LOWERED])
    repo.write({"kfork-copies.lock": None})
    codegen.sync_copies(repo.path, base="v1.0.0")
    assert (repo.path / COPY).read_text() == new


def test_file_that_upstream_cloned_has_no_former_path(find):
    clone = FIRST.replace(*LOWER)
    found = find(clone, FIRST, {SOURCE: FIRST, "queue/other.go": clone})
    assert (found.copies[0].base, found.findings) == ("v1.1.0", [])


@pytest.mark.parametrize("fixed_in", [None, 1, 2])
def test_function_is_followed_to_a_sibling_file(find, fixed_in):
    texts = [DESCRIBE.replace(*LOWER) if fixed_in and minor >= fixed_in else DESCRIBE for minor in (1, 2)]
    found = find(FIRST, FIRST, *({SOURCE: HEAD, "queue/describe.go": SIBLING + text} for text in texts))
    assert changes(found) == ([LOWERED] if fixed_in else [])


def test_glob_leaves_an_own_file_alone_when_upstream_adds_a_namesake(find, repo):
    own = "package queue\n\nfunc myOwnHelper() int { return 1 }\n"
    old = {SOURCE: FIRST, "queue/item.go": ITEM}
    repo.write({"ours/item.go": ITEM, "ours/util.go": own})
    assert "existing = true" in find(FIRST, old).declarations
    again = find(FIRST, old, old | {"queue/util.go": "package queue\n\nfunc upstreamHelper() {}\n"})
    assert (len(again.copies), again.findings, again.written) == (2, [], [])
    assert codegen.sync_copies(repo.path).findings == []
    assert (repo.path / "ours/util.go").read_text() == own
    [named] = codegen.check_copies(repo.path, ["ours/util.go"]).findings
    assert (named.rule, "`exclude`" in named.message) == ("copy-unlocked", True)


def test_a_partial_copy_lacks_a_new_build_constraint(find):
    found = find(HEAD, FIRST, f"//go:build linux\n\n{FIRST}")
    assert (found.copies[0].base, changes(found)) == ("v1.0.0", [([], ["//go:build linux"])])
