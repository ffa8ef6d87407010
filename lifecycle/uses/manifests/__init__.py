"""Finding uses of APIs in YAML, JSON and Helm templates."""
