"""Finding where a file uses an API, with a folder for each language. Nothing here assesses what it finds."""
