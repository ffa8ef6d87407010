"""Requests to GitHub, one at a time: redirects, rate limits and a cache. The token goes to the API's own host only."""

import hashlib
import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
import urllib3
from msgspec import Struct
from urllib3.util import make_headers, parse_url

from ..calls import log_request
from ..errors import KforkError
from ..files import write_atomically

_MAX_REDIRECTS = 5
_MAX_RETRIES = 3
_SECONDARY_WAIT = 60
_NEXT = re.compile(r'<([^>]+)>\s*;\s*rel="next"')
_HINTS = {
    401: "Check that the token is valid for this host.",
    403: "Give the token access to the repository's issues and pull requests.",
    404: "Check the repository's name (--repo), and that the token can read it.",
}


class GitHubError(KforkError):
    def __init__(self, cause: str, status: int = 0) -> None:
        super().__init__(cause, _HINTS.get(status, "Try again later. What was read so far is cached."))
        self.status = status


class Answer(Struct, frozen=True):
    body: bytes
    next_page: str | None = None
    etag: str | None = None


class _Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Transport:
    def __init__(self, url: str, token: str, cache: Path, most_wait: float, progress: Callable[[str], None]) -> None:
        self.url = url
        self._token = token
        self._cache = cache
        self._wait_left = most_wait
        self._progress = progress
        self._has_written = False
        self._pools: dict[str | None, urllib3.PoolManager] = {}

    def close(self) -> None:
        for pool in self._pools.values():
            pool.clear()

    def get(self, url: str) -> Answer:
        """The cache only saves the body: GitHub is always asked whether it still holds."""
        file, cached = self._cache / hashlib.sha256(url.encode()).hexdigest(), None
        with suppress(OSError, msgspec.DecodeError):
            cached = msgspec.json.decode(file.read_bytes(), type=Answer)
        reply = self._ask("GET", url, {"If-None-Match": cached.etag} if cached and cached.etag else {})
        link = _NEXT.search(reply.headers.get("Link", ""))
        next_page = link and urljoin(url, link[1])
        if reply.status == 304 and cached:
            return Answer(cached.body, next_page or cached.next_page)
        answer = Answer(reply.body, next_page, reply.headers.get("ETag"))
        if answer.etag:
            with suppress(OSError):
                self._cache.mkdir(parents=True, exist_ok=True)
                write_atomically(file, msgspec.json.encode(answer))
        return answer

    def post(self, url: str, body: object) -> Answer:
        # GitHub asks for a second between writes.
        time.sleep(self._has_written)
        self._has_written = True
        return Answer(self._ask("POST", url, {"Content-Type": "application/json"}, json.dumps(body).encode()).body)

    def _ask(self, method: str, url: str, headers: dict[str, str], body: bytes | None = None) -> _Reply:
        asked = f"{method} {url.removeprefix(self.url).partition('?')[0]}"
        redirects = failures = limits = 0
        while True:
            reply = self._send(method, url, headers, body)
            said = _message(reply.body).replace(self._token, "***")
            if 200 <= reply.status < 300 or (reply.status == 304 and "If-None-Match" in headers):
                return reply
            if reply.status in (301, 302, 307, 308) and "Location" in reply.headers and redirects < _MAX_REDIRECTS:
                url, redirects = urljoin(url, reply.headers["Location"]), redirects + 1
            elif (seconds := _rate_limit(reply, said, limits)) is not None:
                limits += 1
                self._wait(seconds, asked)
            elif reply.status in (0, 500, 502, 503, 504) and method == "GET" and failures < _MAX_RETRIES:
                time.sleep(2**failures)
                failures += 1
            else:
                raise GitHubError(f"{asked}: {reply.status or 'cannot reach GitHub:'} {said}", reply.status)

    def _wait(self, seconds: float, asked: str) -> None:
        if seconds > self._wait_left:
            raise KforkError(
                f"{asked}: GitHub's rate limit holds for {seconds:.0f} s more",
                "Run the command again then, or allow a longer --max-wait. What was read so far is cached.",
            )
        self._wait_left -= seconds
        self._progress(f"Waiting {seconds:.0f} s for GitHub's rate limit")
        time.sleep(seconds)

    def _send(self, method: str, url: str, headers: dict[str, str], body: bytes | None) -> _Reply:
        headers = headers | {"Accept": "application/vnd.github+json", "User-Agent": "kfork"}
        if urlsplit(url)[:2] == urlsplit(self.url)[:2]:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            answer = self._pool(url).request(
                method, url, headers=headers, body=body, redirect=False, retries=False, timeout=60
            )
        except urllib3.exceptions.HTTPError as error:
            log_request(method, url, type(error).__name__)
            return _Reply(0, {}, str(error).encode())
        log_request(method, url, answer.status)
        return _Reply(answer.status, answer.headers, answer.data)

    def _pool(self, url: str) -> urllib3.PoolManager:
        parts = urlsplit(url)
        proxy = getproxies().get("https") if parts.scheme == "https" and not proxy_bypass(parts.netloc) else None
        if proxy not in self._pools and proxy:
            login = make_headers(proxy_basic_auth=parse_url(proxy).auth)
            self._pools[proxy] = urllib3.ProxyManager(proxy, proxy_headers=login)
        return self._pools.setdefault(proxy, urllib3.PoolManager())


class _Complaint(Struct):
    message: str = ""
    errors: list["_Complaint | str"] = []


def _message(body: bytes) -> str:
    try:
        said = msgspec.json.decode(body, type=_Complaint)
    except msgspec.DecodeError:
        return " ".join(body.decode(errors="replace").split())[:200]
    return "; ".join(filter(None, (said.message, *(e if isinstance(e, str) else e.message for e in said.errors))))


def _rate_limit(reply: _Reply, said: str, earlier: int) -> float | None:
    """How long to wait. None if this is no rate limit: a 403 may also be a plain refusal."""
    headers = reply.headers
    if reply.status not in (403, 429):
        return None
    if (after := headers.get("Retry-After", "")).isdecimal():
        return max(int(after), 2**earlier)
    if headers.get("X-RateLimit-Remaining") == "0" and (reset := headers.get("X-RateLimit-Reset", "")).isdecimal():
        now = time.time()
        # The server's clock set the time, and this machine's may differ.
        with suppress(ValueError):
            now = parsedate_to_datetime(headers.get("Date", "")).timestamp()
        return max(int(reset) - now + 1, 2**earlier)
    return _SECONDARY_WAIT * 2**earlier if reply.status == 429 or "rate limit" in said.lower() else None
