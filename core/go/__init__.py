"""What kfork knows about Go: go.mod, syntax, package names and derived files.

Import the module that you need. This file imports none, because `syntax` is slow to load.
"""
