"""On random fixes, a true copy is present and a near miss never is, whatever their messages say.

A file is a list of blocks that look alike, and the truth is whether the fix's own block has the fix's own lines.
KFORK_PRESENCE_SEEDS sets the number of fixes.
"""

import os
import random

import pytest

from kfork.core.git import Repository
from kfork.release.backports.presence import judge_picks
from kfork.release.backports.selection import select

SEEDS = int(os.environ.get("KFORK_PRESENCE_SEEDS", "6"))
NAMES = ("create", "update", "delete")
CALL, FLAGS, CHECK = "\terr = copy(src, dst, 10)", ["\tallow(rc4)", "\tallow(des)"], ["\tif err {", "\t\tfail()", "\t}"]
BODY = [CALL, *FLAGS]
# The body after each fix, and bodies that have its words in another order or place, or only some of them.
FIXES = {
    "insert": ([CALL, *CHECK, *FLAGS], [[*CHECK, CALL, *FLAGS], [CALL, "\terr = log()", *CHECK, *FLAGS]]),
    "append": ([*BODY, "\tlock(a, b)", "\tfree()"], [[*BODY, "\tlock(b, a)", "\tfree()"], [*BODY, "\tlock(a, b)"]]),
    "swap": (["\terr = copy(dst, src, 10)", *FLAGS], [["\terr = copy(src, 10, dst)", *FLAGS]]),
    "quote": (['\terr = copy(src, "dst", 10)', *FLAGS], [['\terr = copy("src", dst, 10)', *FLAGS]]),
    "extend": (["\terr = copy(src, dst, 10, a, b)", *FLAGS], [["\terr = copy(src, dst, 10, a)", *FLAGS]]),
    "delete": ([CALL], [[CALL, FLAGS[0]], [CALL, "\tallow(u(des))"]]),
}


def text(bodies, heads=None, end=""):
    """Return the file in which some blocks have other bodies, or other lines before their bodies."""
    lines = []
    for name in NAMES:
        head = (heads or {}).get(name, f"\tbegin({name})")
        lines += [f"func {name}() {{", head, *bodies.get(name, BODY), f"\tend({name})", "}", ""]
    return "".join(f"{line}\n" for line in (*lines, end))


def histories(rng, own, fixed, misses):
    """Yield the name of each history, its versions of the file, the position of its copy, and the truth."""

    def reworded(body):
        return [line.replace("err = copy", "err = clone") for line in body]

    other = rng.choice([name for name in NAMES if name != own])
    miss, head = rng.choice(misses), {own: "\tstart()"}
    taken = text({own: fixed})
    yield "picked", [taken], 0, True
    yield "squashed", [text({own: fixed}, end="more()")], 0, True
    yield "other context", [text({}, head), text({own: fixed}, head)], 1, True
    yield "edited around", [taken, text({own: fixed}, head, "more()")], 0, True
    yield "adapted", [text({own: reworded(BODY)}), text({own: reworded(fixed)})], 1, True
    yield "another block", [text({other: fixed})], 0, False
    yield "another block, other context", [text({}, head), text({other: fixed}, head)], 1, False
    yield "moved to another block", [taken, text({other: fixed})], 0, False
    yield "a near miss", [text({own: miss})], 0, False
    yield "a near miss, adapted", [text({own: reworded(BODY)}), text({own: reworded(miss)})], 1, False
    yield "a near miss beside a true copy", [text({own: miss, other: fixed})], 0, False
    yield "turned into a near miss", [taken, text({own: miss}, rng.choice([head, {}]))], 0, False
    yield "undone while edited", [taken, text({own: reworded(BODY)}, rng.choice([head, {}]))], 0, False


def commits(branch, start, versions):
    """Return `git fast-import`'s input for a branch with these messages and versions of the file."""
    stream = f"reset refs/heads/{branch}\nfrom {start}\n\n"
    for message, content in versions:
        stream += f"commit refs/heads/{branch}\ncommitter A <a@example.com> 1800000000 +0000\n"
        stream += f"data {len(message)}\n{message}\nM 100644 inline f.go\ndata {len(content)}\n{content}\n"
    return stream


@pytest.mark.parametrize("seed", range(SEEDS))
def test_only_a_true_copy_is_present(repo, seed):
    rng = random.Random(seed)
    own, (fixed, misses) = rng.choice(NAMES), list(FIXES.values())[seed % len(FIXES)]
    base = repo.commit("base", {"f.go": text({})})
    fix = repo.commit("fix it", {"f.go": text({own: fixed})})
    truths, stream = {}, ""
    for number, (name, versions, copy, truth) in enumerate(histories(rng, own, fixed, misses)):
        claims = [f"backport\n\n(cherry picked from commit {fix})", "[1.0] fix it (#9)"]
        # Beside other neighbours, an insertion needs more than a title.
        claim = claims[0] if truth and len(fixed) > len(BODY) else rng.choice(claims)
        messages = [claim if at == copy else "update" for at in range(len(versions))]
        stream += commits(f"target-{number}", base, zip(messages, versions, strict=True))
        truths[name] = truth
    repo.git("fast-import", "--quiet", stdin=stream.encode())

    with Repository(repo.path) as opened:
        selection = select(opened, None, [fix])
        tips = (opened.resolve(f"target-{number}", "the target") for number in range(len(truths)))
        found = [judge_picks(opened, selection, tip)[fix].is_present for tip in tips]
    assert dict(zip(truths, found, strict=True)) == truths


@pytest.mark.parametrize(
    ("branch", "main", "fix", "right", "wrong"),
    [
        (
            "#define N 9\nchar t[N];",
            "#define N 9\nchar b[N];",
            "#define N 5\nchar b[N + 1];",
            "#define N 5\nchar t[N + 1];",
            "#define N 9\nchar t[N + 1];",
        ),
        (
            "// +max=9\nCount int",
            "// +max=9\nSize int",
            "// +max=5\nSize uint",
            "// +max=5\nCount uint",
            "// +max=9\nCount uint",
        ),
        ("n = size(a)", "n = size(c, a)", "n = abs(size(c, a)) // 2", "n = abs(size(a)) // 2", "n = abs(size(a))"),
        ("if a || mine {", "if a || own {", "if (a || own) && on {", "if (a || mine) && on {", "if a || mine && on {"),
        (
            "  save(u)",
            "  save(c, u)",
            "  save(c, u, s)\n  audit(u)",
            "  save(u, s)\n  audit(u)",
            "  save(u, s)\naudit(u)",
        ),
        ("n = len(s)", "n = len(name)", "n = len(name) + 1", "n = len(s) + 1", "n = len(s + 1)"),
        ("  commit(tx)", "  commit(c, tx)", "commit(c, tx, all)", "commit(tx, all)", "  commit(tx, all)"),
    ],
    ids=["directive", "marker", "division", "grouping", "nesting", "bracket", "outdent"],
)
@pytest.mark.parametrize("is_right", [True, False])
def test_a_copy_in_the_branchs_own_words_must_have_all_of_the_fix(repo, branch, main, fix, right, wrong, is_right):
    def commit(message, lines):
        return repo.commit(message, {"f": f"top\nabove\n{lines}\nbelow\nend\n"})

    commit("base", branch)
    repo.git("branch", "stable")
    commit("refactor", main)
    original = commit("fix", fix)
    with repo.on("stable"):
        tip = commit(f"fix\n\n(cherry picked from commit {original})", right if is_right else wrong)
    with Repository(repo.path) as git:
        [verdict] = judge_picks(git, select(git, None, [original]), tip).values()
    assert verdict.is_present == is_right
