"""Running a kubeconfig's exec credential plugin.

This is the only part of a connection for which the `kubernetes` package is used. `ExecProvider` and `ConfigNode` are
not in its public API, so pyproject.toml bounds its version. The public loaders can't replace them: they only log a
plugin's failure, do not tell when the credential expires, and leave a client key in a temporary file.
"""

from datetime import datetime
from math import inf
from typing import Any, NamedTuple

import msgspec

from ..core.calls import log_command
from . import messages
from .kubeconfig import Cluster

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


def run_plugin(settings: dict[str, Any], cluster: Cluster) -> IssuedCredential:
    """Run the plugin that a user's `exec` section describes, and return the credential that it issues."""
    # Imported here because that takes longer than most commands take to run.
    from kubernetes.config import ConfigException
    from kubernetes.config.exec_provider import ExecProvider
    from kubernetes.config.kube_config import ConfigNode

    command = settings.get("command")
    hint = settings.get("installHint") or messages.RUN_PLUGIN_YOURSELF()
    try:
        provider: Any = ExecProvider(
            ConfigNode("exec", settings), None, ConfigNode("cluster", msgspec.to_builtins(cluster))
        )
        # Without the arguments, which may hold a secret such as --client-secret.
        log_command([command])
        issued = _read_status(provider.run())
    except (ConfigException, OSError, AttributeError, TypeError, ValueError) as error:
        raise messages.PLUGIN_FAILED(command=command, reason=error, hint=hint) from error
    if not issued.token and not issued.certificate_and_key:
        raise messages.PLUGIN_GAVE_NOTHING(command=command, hint=hint)
    return issued


def _read_status(status: dict[str, str]) -> IssuedCredential:
    """Read the `status` of the ExecCredential that a plugin printed."""
    token = status.get("token")
    pem = "\n".join(status[key] for key in ("clientCertificateData", "clientKeyData") if status.get(key))
    expiry = status.get("expirationTimestamp")
    expires = datetime.fromisoformat(expiry).timestamp() - _EXPIRY_MARGIN_SECONDS if expiry else inf
    return IssuedCredential(token, pem.encode(), expires)
