"""The modules that are copied into every generated client. They must import nothing of kfork."""
