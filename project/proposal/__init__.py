"""What `kfork init` works out about a repository's generated code, without running any of its commands."""
