"""Finding the repository on GitHub, and the token.

The API's address never comes from kfork.toml or from a remote: whoever wrote those could then collect the token.
"""

import os
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlsplit

from ..config import ReleaseSettings
from ..errors import KforkError
from ..git import Repository
from .api import GitHub
from .transport import Transport

_PUBLIC_API = "https://api.github.com"
_SLUG = r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+?"
_REMOTE = re.compile(rf"(?:\w+://)?(?:[^@/]+@)?([^/:]+)(?::\d+(?=/))?[:/]/?({_SLUG})(?:\.git)?/?", re.ASCII)


class GitHubOptions(NamedTuple):
    offline: bool = False
    # OWNER/NAME
    repository: str | None = None
    api_url: str | None = None
    # For rate limits, in all.
    most_wait: float = 900


class Site(NamedTuple):
    """What is known of GitHub. `why_offline` says why there is no `api`."""

    api: GitHub | None
    why_offline: str
    # The repository's page.
    url: str | None

    def require(self, purpose: str) -> GitHub:
        if self.api is None:
            hint = "Set GH_TOKEN, and name the repository with --repo if it is not `origin`."
            raise KforkError(f"{purpose} needs GitHub, but {self.why_offline}", hint)
        return self.api


def find_site(
    repo: Repository, settings: ReleaseSettings, options: GitHubOptions, progress: Callable[[str], None]
) -> Site:
    api_url = _api_url(options.api_url)
    parts = urlsplit(api_url)
    host = parts.netloc if parts.path else parts.netloc.removeprefix("api.")
    slug = options.repository or settings.repository
    if slug and not re.fullmatch(_SLUG, slug, re.ASCII):
        raise KforkError(f"`{slug}` is not a repository of GitHub", "Write it as OWNER/NAME.")
    origin = slug_of(repo, "origin", host if api_url == _PUBLIC_API else None)
    slug = slug or origin or os.environ.get("GITHUB_REPOSITORY")
    names = ("GH_ENTERPRISE_TOKEN",) * (api_url != _PUBLIC_API) + ("GH_TOKEN", "GITHUB_TOKEN")
    name, token = next(((n, value) for n in names if (value := os.environ.get(n, "").strip())), ("", ""))
    url = f"{parts.scheme}://{host}/{slug}" if slug else None
    if options.offline or not token:
        return Site(None, "--offline was given" if options.offline else "GH_TOKEN is not set", url)
    if not slug:
        return Site(None, f"the remote `origin` is not on {host}", url)
    if not re.fullmatch(r"[!-~]+", token):
        raise KforkError(f"{name} holds characters that no token has", "Set it to the token alone.")
    transport = Transport(api_url, token, repo.common_dir / "kfork/github-cache", options.most_wait, progress)
    return Site(GitHub(transport, slug), "", url)


def slug_of(repo: Repository, remote: str, host: str | None = None) -> str | None:
    found = _REMOTE.fullmatch(repo.remote_url(remote))
    return found[2] if found and (host is None or found[1].lower() in (host, f"ssh.{host}")) else None


def _api_url(given: str | None) -> str:
    url = (given or os.environ.get("GITHUB_API_URL") or os.environ.get("GH_HOST") or _PUBLIC_API).strip().rstrip("/")
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        is_plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query or parts.fragment)
    except ValueError:
        parts, is_plain = urlsplit(""), False
    is_local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not is_plain or not (parts.scheme == "https" or (parts.scheme == "http" and is_local)):
        raise KforkError("GitHub's address must be a plain https URL", "Give one such as https://HOST/api/v3.")
    if parts.netloc == "github.com":
        return _PUBLIC_API
    if parts.path or is_local or parts.netloc.startswith("api."):
        return parts.geturl()
    return f"https://api.{parts.netloc}" if parts.netloc.endswith(".ghe.com") else f"{parts.geturl()}/api/v3"
