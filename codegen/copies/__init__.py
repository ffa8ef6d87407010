"""Copies of upstream code: telling drift from local edits, and merging upstream's changes in."""
