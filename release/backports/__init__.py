"""Backports: picking changes onto release branches, as an operation of the rebase engine."""
