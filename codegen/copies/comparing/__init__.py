"""Comparing a copy with the releases of its module: which one it came from, and which changes it lacks.

`outline` reads a file in a form that adapting it to another package does not change, and `fit` compares two of those.
`history` fetches the releases, `base` chooses among them, and `missed` finds the changes that passed the copy by.
`moves` and `counterparts` follow a file and a declaration from release to release, and `alignment` follows lines.
`unexplained` checks that `missed` has left nothing out, and `namesakes` tells which files of a glob are not copies.
"""
