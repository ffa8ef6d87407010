import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kfork.core.globs import matches_glob
from support.scanning import scan

CHARACTERS = ["a", "b", ".", " ", "\n", "\\", "!", "#", "-", "é"]


def reference(path, glob, whole):
    """The documented meaning of `*`, `**` and `?`, with every other character standing for itself."""
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").strip("/"))
    regex = re.compile("".join(meanings.get(part) or re.escape(part) for part in parts) + r"(?:/|\Z)", re.DOTALL)
    return (regex.fullmatch if whole else regex.match)(path) is not None


@st.composite
def globs_and_paths(draw, characters):
    """A glob, and a path that is made from it, so that it matches or nearly does."""
    parts = draw(st.lists(st.sampled_from([*characters, *["/", "*", "**", "**/", "?"] * 2]), min_size=1, max_size=7))
    fillers = st.sampled_from(["", "a", "b/", "/a", "a/\n/b", "/"])
    path = "".join(draw(fillers) if part[0] in "*?" else part for part in parts) + draw(fillers)
    return "".join(parts), "/".join(filter(None, path.split("/"))) or "a"


@settings(max_examples=1500)
@given(globs_and_paths(CHARACTERS), st.booleans())
def test_a_glob_without_brackets_has_its_documented_meaning(case, whole):
    glob, path = case
    assert matches_glob(path, glob, whole=whole) == reference(path, glob, whole)


@settings(max_examples=700)
@given(globs_and_paths([*"[[[]]]^", *CHARACTERS]), st.booleans())
def test_brackets_always_match_themselves(case, whole):
    glob, path = case
    assert matches_glob(path, glob, whole=whole) or not reference(path, glob, whole)


@pytest.mark.parametrize(
    ("glob", "matching", "others"),
    [
        ("a[0-9]/**", ["a1/x", "a[0-9]/x/y"], ["a1", "ab/x", "b/a1/x"]),
        ("a[!0-9]*", ["ab", "ab/c"], ["a1", "a/b"]),
        ("[z-a]", ["[z-a]"], ["z", "a"]),
        ("docs", ["docs", "docs/a"], ["a/docs", "docs2"]),
        ("**.go", ["a.go", "a/b.go"], ["a.gob"]),
    ],
)
def test_examples(glob, matching, others):
    assert [path for path in (*matching, *others) if matches_glob(path, glob)] == matching


def test_a_scan_excludes_by_a_set_of_characters(tmp_path):
    job = "apiVersion: batch/v1beta1\nkind: CronJob\n"
    files = {"kfork.toml": '[lifecycle]\nexclude = ["a[0-9]/**"]\n', "a1/job.yaml": job, "ab/job.yaml": job}
    assert [finding.path for finding in scan(tmp_path, files)] == ["ab/job.yaml"]
