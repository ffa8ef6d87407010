"""On random files of alike blocks, the proof finds git's wrong merges, and raises no alarm for the right ones.

`KFORK_TEST_SEEDS` sets the number of draws, as for test_differential.py.
"""

import os

from kfork.core.git import Repository
from kfork.rebase.proof.alike_blocks import Versions, in_alike_blocks
from kfork.rebase.proof.lines import split
from kfork.rebase.proof.surroundings import inexact_hunks
from support.alike_blocks import FORMATS, Merge

# Read on import, since the tests run in a sealed environment.
SEEDS = range(int(os.environ.get("KFORK_TEST_SEEDS", "900")))


def raises_alarm(merge, text):
    base, *sides, result = (split("a", one) for one in (merge.base, merge.changing, merge.rearranging, text))
    return any(
        in_alike_blocks(Versions(base, *order, result), lambda _: [], has_all_changes=True, decided=frozenset())
        for order in (sides, sides[::-1])
    )


def test_the_right_merge_raises_no_alarm():
    alarms = [seed for seed in SEEDS if raises_alarm(merge := Merge(seed), merge.right)]
    # Very rarely, a new block has more of an old one's words than that block's own next version.
    assert len(alarms) <= len(SEEDS) // 10_000, alarms


def test_nearly_all_of_gits_wrong_merges_are_stopped_and_all_are_named(repo, record_property):
    with Repository(repo.path) as git:
        merges = {seed: Merge(seed) for seed in SEEDS}
        texts = {
            seed: git.merges.merge_cleanly(one.base, one.rearranging, one.changing) for seed, one in merges.items()
        }
    wrong = [seed for seed, text in texts.items() if text not in (None, merges[seed].right)]
    missed = [seed for seed in wrong if not raises_alarm(merges[seed], texts[seed])]
    record_property("wrong and missed", (len(wrong), len(missed)))
    assert len({merges[seed].format for seed in wrong}) >= len(FORMATS) - 2
    # A block is not recognised if the other side has rewritten most of the lines around the change.
    assert len(missed) <= len(wrong) // 50, missed
    for seed in wrong:
        one = merges[seed]
        base, *sides, result = (split("a", text) for text in (one.base, one.changing, one.rearranging, texts[seed]))
        assert all(any(inexact_hunks("a", base, *order, result)) for order in (sides, sides[::-1])), seed
