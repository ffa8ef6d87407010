"""Verifying that generated files are up to date, by running their generators in a temporary copy of the project."""
