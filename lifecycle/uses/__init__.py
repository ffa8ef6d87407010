"""Finding where a file uses an API. One module per language; none of them judges what it finds."""
