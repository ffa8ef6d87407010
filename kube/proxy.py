"""Choosing the proxy for a request, by kubectl's rules.

aiohttp's `trust_env` is not used: it also sends passwords from .netrc, proxies loopback addresses, and knows no CIDR
ranges in NO_PROXY.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote

from yarl import URL

from . import messages

# With either, the proxy resolves the server's name, as in Go.
_SOCKS_SCHEMES = ("socks5", "socks5h")


@dataclass(frozen=True, repr=False)
class ProxySettings:
    """The settings that decide which proxy a request goes through. It has no repr, as a URL may hold a password."""

    # The kubeconfig's `proxy-url`. It applies to every request, whatever the variables say.
    proxy_url: str = ""
    https_proxy: str = ""
    no_proxy: str = ""
    http_proxy: str = ""

    @classmethod
    def from_environment(cls, proxy_url: str = "") -> "ProxySettings":
        """Return the settings of HTTPS_PROXY, HTTP_PROXY and NO_PROXY, together with a kubeconfig's `proxy-url`."""
        return cls(proxy_url, _variable("HTTPS_PROXY"), _variable("NO_PROXY"), _variable("HTTP_PROXY"))

    def proxy_for(self, url: URL) -> URL | None:
        """Return the proxy for a request to `url`, or None to connect directly."""
        if self.proxy_url:
            return _parse_proxy("proxy-url", self.proxy_url)
        setting, text = ("HTTPS_PROXY", self.https_proxy) if url.scheme == "https" else ("HTTP_PROXY", self.http_proxy)
        if text and not _is_exempt(url.raw_host or "", url.port, self.no_proxy):
            return _parse_proxy(setting, text)
        return None


NO_PROXIES = ProxySettings()


def is_socks(proxy: URL) -> bool:
    """Return whether a proxy speaks SOCKS, and not HTTP."""
    return proxy.scheme in _SOCKS_SCHEMES


def is_loopback(host: str) -> bool:
    """Return whether a host is `localhost` or a loopback address."""
    address = _parse_address(host)
    return host.lower() == "localhost" or (address is not None and address.is_loopback)


def _variable(name: str) -> str:
    """Return an environment variable, or else its lower-case twin, as Go does."""
    return os.environ.get(name) or os.environ.get(name.lower(), "")


@lru_cache
def _parse_proxy(setting: str, text: str) -> URL:
    """Parse the URL of a proxy, whose scheme defaults to http. `setting` names its source in the error."""
    with suppress(ValueError):
        url = URL(text if "://" in text else f"http://{text}")
        if url.scheme in ("http", "https") and url.host:
            if not (url.raw_user or url.raw_password):
                return url
            return url.with_user(_as_latin_1(url.raw_user)).with_password(_as_latin_1(url.raw_password))
        if is_socks(url) and url.host:
            if not f"{url.user}{url.password}".isascii():
                raise messages.SOCKS_LOGIN_NOT_ASCII(setting=setting)
            return url
    raise messages.PROXY_UNSUPPORTED(setting=setting)


def _as_latin_1(escaped: str | None) -> str | None:
    """Decode a user or a password byte by byte. aiohttp encodes it as Latin-1, so the proxy gets the same bytes."""
    return None if escaped is None else unquote(escaped, encoding="latin-1")


@lru_cache
def _is_exempt(host: str, port: int | None, no_proxy: str) -> bool:
    """Return whether a host is reached directly, because it is loopback or NO_PROXY lists it."""
    host = host.lower()
    if is_loopback(host):
        return True
    entries = [entry.strip() for entry in no_proxy.lower().split(",")]
    return any(_entry_matches(entry, host, port) for entry in entries if entry)


def _entry_matches(entry: str, host: str, port: int | None) -> bool:
    """Return whether an entry of NO_PROXY covers a host.

    An entry is `*`, a CIDR range, an IP address or a domain, and the last two may have a port. A domain covers itself
    and its subdomains. With a leading `.` or `*.` it covers only the subdomains.
    """
    if entry == "*":
        return True
    address = _parse_address(host)
    if "/" in entry:
        try:
            return address is not None and address in ip_network(entry, strict=False)
        except ValueError:
            return False
    name, entry_port = _split_port(entry)
    if entry_port and entry_port != str(port):
        return False
    if address is not None:
        return address == _parse_address(name)
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return bool(name) and (host == name or host.endswith(f".{name}"))


def _split_port(entry: str) -> tuple[str, str]:
    """Split `HOST[:PORT]` into the host and the port, which may be empty. An IPv6 address with a port has brackets."""
    if entry.startswith("["):
        name, _, rest = entry[1:].partition("]")
        return name, rest.removeprefix(":")
    if entry.count(":") == 1:
        name, _, port = entry.partition(":")
        return name, port
    return entry, ""


def _parse_address(text: str) -> IPv4Address | IPv6Address | None:
    """Parse an IP address, or return None for a host name. An IPv4 address that is written as IPv6 becomes IPv4."""
    try:
        address = ip_address(text)
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address
