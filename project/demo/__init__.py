"""The scenario of `kfork demo`: everything in it that a person would do, rather than a kfork command."""
