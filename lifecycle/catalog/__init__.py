"""The catalog of what each release serves, and how its entries are recorded from a server or predicted from source."""

from .index import shipped_catalog as shipped

__all__ = ["shipped"]
