"""Reading the tag at the front of a subject."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kfork.core.config import RebaseSettings, TagWords
from kfork.rebase.series.subject_tags import TagReader

read = TagReader(RebaseSettings()).read

# The front of a subject, its kind, and the pull request that it cites.
SPELLINGS = [
    ("UPSTREAM: <carry>: ", "carry", None),
    ("DOWNSTREAM: <carry>: ", "carry", None),
    ("DOWNSTREAM <carry>: ", "carry", None),
    ("UPSTREAM:<carry>:", "carry", None),
    ("UPSTREAM<carry>: ", "carry", None),
    ("DOWNSTREAM: <carry> ", "carry", None),
    (" UPSTREAM: <carry>: ", "carry", None),
    ("UPSTREAM: <carry-for-now>: ", "carry", None),
    ("carry: ", "carry", None),
    ("CARRY: ", "carry", None),
    ("UPSTREAM: ", "carry", None),
    ("UPSTREAM: CARRY: ", "carry", None),
    ("CARRY: upstream: ", "carry", None),
    ("UPSTREAM: 00000: ", "carry", None),
    ("UPSTREAM: org/repo: 12: ", "carry", None),
    ("UPSTREAM: 12: <carry>: ", "carry", None),
    ("CORS-3249: DOWNSTREAM <carry>: ", "carry", None),
    ("UPSTREAM: 84123: ", "backport", 84123),
    ("UPSTREAM 84123: ", "backport", 84123),
    ("UPSTREAM: 84123: : ", "backport", 84123),
    ("Upstream: 7: ", "backport", 7),
    ("USPTREAM: 7: ", "backport", 7),
    ("UPSTREAM: #7: ", "backport", 7),
    ("[release-4.1] Bug 123: UPSTREAM: 7: ", "backport", 7),
    ("OCPBUGS-1, OCPBUGS-2: UPSTREAM: 7: ", "backport", 7),
    ("UPSTREAM: <drop>: ", "drop", None),
    ("DOWNSTREAM: <drop>: ", "drop", None),
    ("UPSTREAM:<drop>: ", "drop", None),
    ("UPSTREAM: <DROP> ", "drop", None),
    ("DROP: ", "drop", None),
    ("CARRY: <drop>: ", "drop", None),
    ("<drop>: ", "drop", None),
    ("bump(k8s.io/code-generator): UPSTREAM: <drop>: ", "drop", None),
    ("fixup! ", "fixup", None),
    ("fixup! fixup! ", "fixup", None),
    ("squash! ", "fixup", None),
    ("fixup: ", "fixup", None),
    ("FIXUP: ", "fixup", None),
    ("SQUASH: ", "fixup", None),
    ("UPSTREAM: <squash>: ", "fixup", None),
    ("UPSTREAM: SQUASH: ", "fixup", None),
    ("UPSTREAM: squash ", "fixup", None),
    ("UPSTREAM: squash to ", "fixup", None),
    ("UPSTREAM: fixup: ", "fixup", None),
    ("UPSTREAM: 1313: fixup! ", "fixup", 1313),
]


@pytest.mark.parametrize(("front", "kind", "pr"), SPELLINGS)
def test_spellings(front, kind, pr):
    tag = read(front + "the title - with: marks")
    assert (tag.kind, tag.prs, tag.title) == (kind, (pr,) if pr else (), "the title - with: marks")


@pytest.mark.parametrize(
    ("subject", "kind"),
    [
        ("Drop validation-gen", "untagged"),
        ("DROP TABLE support", "untagged"),
        ("drop: the old flag", "untagged"),
        ("Fixup grpc test (#6844)", "untagged"),
        ("Upstream servers are dialled lazily", "untagged"),
        ("cache: drop: stale entries", "untagged"),
        ("Explain the UPSTREAM: <drop>: convention", "untagged"),
        ('Revert "UPSTREAM: <drop>: make MemberList linearizable"', "untagged"),
        ("Revert: UPSTREAM: 12: a fix", "untagged"),
        ("DOWNSTREAM <carry>: drop go toolchain directive", "carry"),
        ("UPSTREAM: <carry>: drop: the old flag", "carry"),
        ("UPSTREAM: <carry>: squash the logs", "carry"),
        ("UPSTREAM: <carry>: explain <drop> commits", "carry"),
        ("UPSTREAM: drop support for 1.10", "carry"),
        ("UPSTREAM: revert: 74587: discovery", "carry"),
        ("UPSTREAM: revert: 7fc9d38a7a: <drop>: post 3.7", "carry"),
        ('UPSTREAM: <drop>: Revert "Revert "UPSTREAM: <carry>: x""', "drop"),
        ("fixup! UPSTREAM: <drop>: vendor", "fixup"),
        ("fixup! UPSTREAM: 12: a fix", "fixup"),
        ("fixup 1a2b3c4d add clusters", "fixup"),
        ("FIXUP UPSTREAM: <carry>: add clusters", "fixup"),
    ],
)
def test_words_that_only_look_like_tags(subject, kind):
    assert (read(subject).kind, read(subject).prs) == (kind, ())


def test_configured_words():
    words = TagWords(prefixes=("K3S:",), carry=("keep",), drop=("<temp>", "wip"), squash=("fold",))
    own = TagReader(RebaseSettings(tags=words)).read
    assert own("K3S: 12: x").prs == (12,)
    subjects = ("K3S: <temp>: x", "wip: x", "KEEP: x", "fold: x", "temp files")
    assert [own(subject).kind for subject in subjects] == ["drop", "drop", "carry", "fixup", "untagged"]
    assert read("K3S: 12: x").kind == "untagged"


lead_ins = st.lists(st.sampled_from(["[release-4.1] ", "Bug 123: ", "OCPBUGS-1, OCPBUGS-2: ", "CORS-3 ", "kubelet: "]))
prefixes = st.sampled_from(["UPSTREAM", "Upstream", "upstream", "DOWNSTREAM"])
colons = st.sampled_from([":", ": ", " : ", ":: ", ": : "])
word_markers = st.sampled_from(
    [
        ("<carry>", "carry", ()),
        ("< Carry >", "carry", ()),
        ("CARRY", "carry", ()),
        ("00000", "carry", ()),
        ("<drop>", "drop", ()),
        ("drop", "drop", ()),
        ("<squash>", "fixup", ()),
        ("FIXUP", "fixup", ()),
    ]
)
pull_request_markers = st.builds(
    lambda numbers, sign, separator: (separator.join(f"{sign}{n}" for n in numbers), "backport", tuple(numbers)),
    st.lists(st.integers(1, 999_999), min_size=1, max_size=3),
    st.sampled_from(["", "#"]),
    st.sampled_from([", ", ",", ": "]),
)
# A title starts with an ordinary word. After that, nothing in it is a tag, however much it looks like one.
titles = st.builds(
    lambda first, rest: " ".join([first, *rest]).strip(),
    st.sampled_from(["Add", "fix", "Drop", "Upstream", "Revert", "2"]).map("{} the".format),
    st.lists(st.sampled_from(["<drop>:", "UPSTREAM:", "12:", "fixup!", "DROP:"]) | st.text()),
)


@given(lead_ins, prefixes, colons, word_markers | pull_request_markers, colons, titles)
def test_a_tag_is_read_however_it_is_spelt(leads, prefix, first_colon, marker, second_colon, title):
    spelling, kind, prs = marker
    tag = read("".join([*leads, prefix, first_colon, spelling, second_colon, title]))
    assert (tag.kind, tag.prs, tag.title) == (kind, prs, title)


@given(lead_ins, titles)
def test_a_subject_without_a_tag_is_all_title(leads, title):
    subject = "".join([*leads, title])
    assert (read(subject).kind, read(subject).title) == ("untagged", subject)


@given(st.lists(st.sampled_from([front for front, _, _ in SPELLINGS]) | st.text()).map("".join))
def test_any_subject_can_be_read_and_ends_with_its_title(subject):
    assert subject.strip().endswith(read(subject).title)
