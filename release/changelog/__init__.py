"""Release notes."""
