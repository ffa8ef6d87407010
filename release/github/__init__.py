"""GitHub's REST API: where it is, how to ask it, and what kfork asks."""
