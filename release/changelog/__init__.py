"""`release notes`: the notes of a range of commits, from git and from the pull requests on GitHub."""
