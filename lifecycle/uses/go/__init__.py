"""Finding uses of APIs in Go."""
