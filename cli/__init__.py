"""Arguments, rendering and exit codes. This is the only package that prints, and it has no public Python names."""

__all__: list[str] = []
