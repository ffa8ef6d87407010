"""`kfork rebase audit`: checking that a new series lost nothing of an old one.

`compare.py` judges the differences that the proof's comparison leaves, `changed_lines.py` finds the hunks and the
patches that they belong to, `fates.py` sums them up by patch, and `findings.py` turns them into findings.
"""
