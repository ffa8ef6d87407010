"""Taking all the repositories of kfork.toml to a release, each against the new branches of those before it."""
