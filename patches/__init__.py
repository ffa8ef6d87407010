"""Patch series that kfork ships as data. `demo/` holds the upstream history and the fork that `kfork demo` builds."""

__all__: list[str] = []
