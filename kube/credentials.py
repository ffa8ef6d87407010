"""Credentials that stay fresh: token files are read again, and plugins run again when their answer expires."""

import asyncio
import base64
import importlib
import ssl
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from ..core.errors import KforkError
from .kubeconfig import Access, Cluster, User

# The kubelet replaces a pod's token long before it expires. client-go looks as often.
_TOKEN_FILE_SECONDS = 60
_EXPIRY_MARGIN_SECONDS = 10


class Credential(NamedTuple):
    headers: tuple[tuple[str, str], ...]
    tls: ssl.SSLContext
    expires: float

    def __repr__(self) -> str:
        return "Credential(...)"


class Credentials:
    def __init__(self, access: Access) -> None:
        self._cluster, self._user = access.cluster, access.user
        self._current: Credential | None = None
        self._lock = asyncio.Lock()
        # Connections are pooled by TLS context, so one is kept for as long as its certificate lasts.
        self._tls: tuple[bytes, ssl.SSLContext] | None = None

    async def get(self) -> Credential:
        if self._current and self._current.expires > time.time():
            return self._current
        async with self._lock:
            if self._current is None or self._current.expires <= time.time():
                self._current = await asyncio.to_thread(self._load)
            return self._current

    def reject(self, credential: Credential) -> None:
        """The server refused this one. Requests that fail together cause one refresh."""
        if self._current is credential:
            self._current = None

    def _load(self) -> Credential:
        user = self._user
        try:
            token, expires = user.token, float("inf")
            pair = _pem(user.client_certificate_data, user.client_certificate, user.client_key_data, user.client_key)
            if user.token_file:
                token = Path(user.token_file).read_text(encoding="utf-8-sig").strip()
                expires = time.time() + _TOKEN_FILE_SECONDS
            elif user.exec and not token:
                token, issued, expires = _run_plugin(user.exec, self._cluster)
                pair = issued or pair
            elif user.auth_provider and not token:
                raise KforkError(
                    "this kubeconfig logs in with an `auth-provider`, which kfork does not support",
                    "Use the provider's exec credential plugin instead.",
                )
            if self._tls is None or self._tls[0] != pair:
                self._tls = pair, _tls_context(self._cluster, pair)
        except (OSError, ValueError) as error:
            raise KforkError(
                f"cannot load the credentials: {error}", "Check the kubeconfig's files and data."
            ) from error
        return Credential(_headers(user, token), self._tls[1], expires)


def _pem(*data_and_files: str | None) -> bytes:
    pairs = zip(data_and_files[::2], data_and_files[1::2], strict=True)
    return b"\n".join(
        base64.b64decode(data) if data else Path(file or "").read_bytes() for data, file in pairs if data or file
    )


def _tls_context(cluster: Cluster, certificate_and_key: bytes) -> ssl.SSLContext:
    authority = _pem(cluster.certificate_authority_data, cluster.certificate_authority)
    context = ssl.create_default_context(cadata=authority.decode("ascii", errors="ignore") or None)
    # Python 3.13 is stricter than Go about extensions that many cluster certificates lack.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    if cluster.insecure_skip_tls_verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if certificate_and_key:
        # Python loads keys from files only. This one is private to the user, and gone at once.
        with tempfile.NamedTemporaryFile() as file:
            file.write(certificate_and_key)
            file.flush()
            context.load_cert_chain(file.name, password=b"")
    return context


def _headers(user: User, token: str | None) -> tuple[tuple[str, str], ...]:
    headers: list[tuple[str, str]] = []
    if token:
        headers.append(("Authorization", f"Bearer {token.strip()}"))
    elif user.username:
        headers.append(
            ("Authorization", "Basic " + base64.b64encode(f"{user.username}:{user.password or ''}".encode()).decode())
        )
    # Ignoring these would act with more rights than the kubeconfig asks for.
    headers += [
        (f"Impersonate-{name}", value) for name, value in (("User", user.as_user), ("Uid", user.as_uid)) if value
    ]
    headers += [("Impersonate-Group", group) for group in user.as_groups or ()]
    for key, values in (user.as_user_extra or {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return tuple(headers)


def _run_plugin(settings: dict[str, Any], cluster: Cluster) -> tuple[str | None, bytes, float]:
    """A token, a certificate with its key, and when they expire."""
    config: Any = importlib.import_module("kubernetes.config")
    node = config.kube_config.ConfigNode
    hint = str(settings.get("installHint") or "Run that command yourself to see what it needs.")
    name = f"the credential plugin `{settings.get('command')}`"
    try:
        provider = config.exec_provider.ExecProvider(
            node("exec", settings), None, node("cluster", msgspec.to_builtins(cluster))
        )
        status: dict[str, str] = provider.run()
        token, expiry = status.get("token"), status.get("expirationTimestamp")
        pair = "\n".join(status[key] for key in ("clientCertificateData", "clientKeyData") if status.get(key))
        expires = datetime.fromisoformat(expiry).timestamp() - _EXPIRY_MARGIN_SECONDS if expiry else float("inf")
    except (config.ConfigException, OSError, AttributeError, TypeError, ValueError) as error:
        raise KforkError(f"{name} failed: {error}", hint) from error
    if not token and not pair:
        raise KforkError(f"{name} gave neither a token nor a certificate", hint)
    return token, pair.encode(), expires
