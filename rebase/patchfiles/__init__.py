"""`kfork patches`: keeping a series as a folder of patch files.

`commands.py` has a function for each command. `folder.py`, `manifest.py` and `series_file.py` read a folder, `mail/` is
the format of one file, and `lineage.py` follows a patch from one export to the next.
"""
