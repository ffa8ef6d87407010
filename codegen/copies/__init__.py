"""Copies of upstream code: telling upstream's changes from local edits, and merging upstream's changes in.

Each copied file has three versions: the local file, its base in the lock, and upstream's current text. `origins` and
`upstream` produce the last, `merging` decides what becomes of the file, and `sync` runs all of it.
`finding/` discovers the copies that are not declared yet, and `comparing/` holds a copy against its module's releases.
"""
