"""What `rebase`, `patches apply` and `backport` share, as operations of one engine: options, and their results."""
