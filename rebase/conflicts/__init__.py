"""Conflicts: the rules that resolve them without a person, and the upstream commits behind the others."""
