"""Tracked patch series, as data. `demo/` holds the demo's upstream history and its fork."""

__all__: list[str] = []
