"""Finding uses in text of any language, by its indentation and its words."""
