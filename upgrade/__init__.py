"""Rolling a release out to running control planes."""
