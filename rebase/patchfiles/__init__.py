"""`kfork patches`: keeping a series as a folder of `git format-patch` files, with a manifest.

`commands.py` has a function for each command. `folder.py` and `manifest.py` read a folder, `mail/` is the format of one
file, and `lineage.py` follows a patch from one export to the next.
"""
