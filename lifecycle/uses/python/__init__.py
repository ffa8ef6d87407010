"""Finding uses of APIs in Python."""
