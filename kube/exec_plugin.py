"""Running a kubeconfig's exec credential plugin, by the protocol `client.authentication.k8s.io`.

The `kubernetes` package's runner is not used. It is not public, hides a plugin's prompts unless stdout is a terminal,
and ignores `interactiveMode`.
"""

import asyncio
import base64
import os
import shutil
import time
from contextlib import suppress
from datetime import datetime
from math import inf
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from ..core.calls import log_command
from ..core.errors import KforkError
from ..core.formats import yaml_nodes
from . import messages
from .kubeconfig import Cluster

_KIND = "ExecCredential"
# The name of the cluster's extension that holds settings for the plugin.
_EXTENSION = "client.authentication.k8s.io/exec"
# A credential is replaced this long before it expires, so that it does not expire during a request.
_EXPIRY_MARGIN_SECONDS = 10


class IssuedCredential(NamedTuple):
    """What a plugin returned: a token, a client certificate, or both."""

    token: str | None
    # In PEM, or empty.
    certificate_and_key: bytes
    # The Unix time at which to run the plugin again.
    expires: float

    def __repr__(self) -> str:
        return "IssuedCredential(...)"


class _Variable(Struct):
    """An entry of a plugin's `env`."""

    name: str
    value: str | None = None


class _Plugin(Struct, rename="camel"):
    """The `exec` section of a kubeconfig's user."""

    command: str
    api_version: str
    args: list[str] | None = None
    env: list[_Variable] | None = None
    install_hint: str | None = None
    provide_cluster_info: bool | None = None
    interactive_mode: str | None = None


class _Status(Struct, rename="camel"):
    """The part of an ExecCredential that the plugin fills in."""

    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: str | None = None


class _ExecCredential(Struct, rename="camel"):
    """What a plugin prints."""

    api_version: str = ""
    kind: str = _KIND
    status: _Status | None = None


async def run_plugin(settings: dict[str, Any], cluster: Cluster, authority: bytes) -> IssuedCredential:
    """Run the plugin that a user's `exec` section describes, and return the credential that it issues.

    `authority` is the cluster's certificate authority in PEM, or empty. If the call is cancelled, the plugin is killed.
    """
    try:
        plugin = msgspec.convert(settings, _Plugin)
    except msgspec.ValidationError as error:
        raise messages.PLUGIN_SETTINGS_INVALID(problem=error) from error
    is_interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not is_interactive:
        raise messages.PLUGIN_NEEDS_TERMINAL(command=plugin.command)
    spec: dict[str, object] = {"interactive": is_interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster, authority)
    request = msgspec.json.encode({"kind": _KIND, "apiVersion": plugin.api_version, "spec": spec})
    return _read_credential(plugin, await _run(plugin, request.decode(), is_interactive))


def _cluster_info(cluster: Cluster, authority: bytes) -> dict[str, Any]:
    """Describe the cluster for a plugin with `provideClusterInfo`. It gets the authority's data, never a path."""
    optional = {
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": base64.b64encode(authority).decode(),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
    }
    config = next((entry.extension for entry in cluster.extensions or () if entry.name == _EXTENSION), None)
    return {"server": cluster.server, "config": config} | {name: value for name, value in optional.items() if value}


async def _run(plugin: _Plugin, request: str, is_interactive: bool) -> bytes:
    """Run the plugin and return its stdout. It shares kfork's stderr, where it may ask a person to log in."""
    variables = {variable.name: variable.value or "" for variable in plugin.env or ()}
    # kubectl looks only in its own PATH. One in the plugin's `env` is a second chance.
    program = shutil.which(plugin.command) or plugin.command
    # Without the arguments, which may hold a secret such as --client-secret.
    log_command([plugin.command])
    try:
        process = await asyncio.create_subprocess_exec(
            program,
            *plugin.args or (),
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": request},
            stdin=None if is_interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except (OSError, ValueError) as error:
        hint = plugin.install_hint or messages.INSTALL_PLUGIN()
        raise messages.PLUGIN_FAILED(command=plugin.command, reason=error, hint=hint) from error
    try:
        output, _ = await process.communicate()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        raise
    if process.returncode:
        raise _failure(plugin, messages.PLUGIN_EXITED(status=process.returncode))
    return output


def _read_credential(plugin: _Plugin, output: bytes) -> IssuedCredential:
    """Read the ExecCredential that a plugin printed. No error quotes the output, which may hold the secret."""
    try:
        credential = msgspec.convert(_parse(output), _ExecCredential)
        status = credential.status or _Status()
        expires = _refresh_time(status.expiration_timestamp)
    except (msgspec.ValidationError, yaml_nodes.BadYamlError, ValueError):
        raise _failure(plugin, messages.PLUGIN_OUTPUT_INVALID()) from None
    if credential.kind != _KIND:
        raise _failure(plugin, messages.PLUGIN_OUTPUT_INVALID())
    if credential.api_version != plugin.api_version:
        raise _failure(plugin, messages.PLUGIN_OTHER_VERSION(given=credential.api_version, wanted=plugin.api_version))
    pem = [part for part in (status.client_certificate_data, status.client_key_data) if part]
    if len(pem) == 1:
        raise _failure(plugin, messages.PLUGIN_HALF_A_PAIR())
    if not status.token and not pem:
        raise messages.PLUGIN_GAVE_NOTHING(command=plugin.command, hint=messages.RUN_PLUGIN_YOURSELF())
    return IssuedCredential(status.token, "\n".join(pem).encode(), expires)


def _parse(output: bytes) -> object:
    """Parse JSON, or else YAML, which kubectl takes too."""
    try:
        return msgspec.json.decode(output)
    except msgspec.DecodeError:
        return yaml_nodes.load(output.decode())


def _refresh_time(expiration_timestamp: str | None) -> float:
    """Return the Unix time at which to run the plugin again."""
    if not expiration_timestamp:
        return inf
    expires = datetime.fromisoformat(expiration_timestamp).timestamp()
    early = expires - _EXPIRY_MARGIN_SECONDS
    # A plugin may give the same credential from its cache until it expires, and would then be run for each request.
    return early if early > time.time() else expires


def _failure(plugin: _Plugin, reason: object) -> KforkError:
    return messages.PLUGIN_FAILED(command=plugin.command, reason=reason, hint=messages.RUN_PLUGIN_YOURSELF())
