"""Copied into every generated client, so these modules import nothing of kfork's."""
