"""Finding uses of APIs in YAML, JSON and templates of Helm and Jinja2."""
