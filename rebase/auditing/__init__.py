"""`kfork rebase audit`: checking that a new series lost nothing of an old one.

`compare.py` matches the lines that the two series change, `changed_lines.py` reads those lines, and `findings.py`
turns the differences into findings.
"""
