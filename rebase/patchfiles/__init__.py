"""A series as a folder of `git format-patch` files, with a manifest."""
