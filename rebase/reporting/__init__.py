"""The report on a rebase for its reviewers."""
