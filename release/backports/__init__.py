"""Picking changes onto release branches, on the rebase engine."""
