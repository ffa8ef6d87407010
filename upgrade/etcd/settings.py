"""The settings for reaching an etcd cluster, and for adding a member to it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from . import messages


@dataclass(frozen=True)
class EtcdAccess:
    """How to reach an etcd cluster. Incomplete settings, or a missing file, raise a KforkError."""

    # Client URLs, such as https://10.0.0.1:2379. An entry may hold several, separated by commas.
    endpoints: Sequence[str]
    # The certificate authority, and a client certificate with its key.
    cacert: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        if not self.endpoints:
            raise messages.NO_ENDPOINT()
        if (self.cert is None) != (self.key is None):
            raise messages.CERT_WITHOUT_KEY()
        for path in (self.cacert, self.cert, self.key):
            if path and not path.is_file():
                raise messages.TLS_FILE_MISSING(path=path)


@dataclass(frozen=True, kw_only=True)
class Join:
    """The settings for `join_etcd`: the member to add, and how to start it."""

    name: str
    peer_url: str
    # Where to reach the member. The default is the URL that it advertises.
    client_url: str | None = None
    # A shell command that starts the member. It gets the member's settings in ETCD_ variables.
    start_command: str | None = None
    # The name or id of another learner to remove first.
    remove_learner: str | None = None
    dry_run: bool = False
    # The seconds that the whole join may take.
    timeout: float = 120


def normalize_url(flag: str, url: str) -> str:
    """Return a URL as `SCHEME://HOST:PORT`. If it has more or less than that, raise an error that names `flag`."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        has_more = any((parts.path.strip("/"), parts.query, parts.fragment, parts.username))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port and not has_more:
            return f"{parts.scheme}://{parts.netloc}"
    raise messages.URL_INVALID(flag=flag, url=url)
