"""The proof's own diff of two lists of lines."""

import random

import pytest

from kfork.rebase.proof.diffing import hunks


@pytest.mark.parametrize("size", [0, 5, 50, 1000])
def test_the_hunks_turn_one_version_into_the_other_and_are_apart(size):
    for rng in map(random.Random, range(20)):
        old = [b"%d" % rng.randrange(size * 2) if rng.random() < 0.7 else b"}" for _ in range(size)]
        new = list(old)
        for _ in range(rng.randrange(12)):
            at, source = (rng.randint(0, len(new)) for _ in range(2))
            new[at : at + rng.randrange(4)] = [b"new", *new[source : source + 3]][: rng.randrange(5)]
        made, end = list(old), len(old) + 1
        for hunk in reversed(hunks(old, new)):
            assert hunk.old.stop < end
            made[hunk.old.start : hunk.old.stop], end = new[hunk.new.start : hunk.new.stop], hunk.old.start
        assert made == new


def test_each_change_in_a_long_file_of_common_lines_is_a_hunk_of_its_own():
    def version(value):
        return [line for n in range(300) for line in (b"func F%d() {" % n, b"a()", value, b"}")]

    assert [hunk.new for hunk in hunks(version(b"old"), version(b"new"))] == [
        range(n, n + 1) for n in range(2, 1200, 4)
    ]
