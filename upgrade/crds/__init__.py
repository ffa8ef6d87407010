"""Migrating what is stored under CRDs, so that new CRDs can drop old versions."""
