"""Finding the server and the user: in kubeconfig files by kubectl's rules, or in the pod that this runs in.

The `kubernetes` package's loader is not used. It goes on as an anonymous user when a credential plugin fails, never
reads a token file again, and takes longer to import than most commands take to run.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from ..core.errors import KforkError
from ..core.files import read_text
from ..core.formats import yaml_nodes as yamltext

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class Cluster(Struct, frozen=True, rename="kebab", omit_defaults=True):
    server: str = ""
    certificate_authority: str | None = None
    certificate_authority_data: str | None = None
    insecure_skip_tls_verify: bool = False
    tls_server_name: str | None = None
    proxy_url: str | None = None
    extensions: list[Any] | None = None


class User(Struct, frozen=True, rename="kebab"):
    token: str | None = None
    token_file: str | None = field(default=None, name="tokenFile")
    client_certificate: str | None = None
    client_certificate_data: str | None = None
    client_key: str | None = None
    client_key_data: str | None = None
    username: str | None = None
    password: str | None = None
    exec: dict[str, Any] | None = None
    auth_provider: dict[str, Any] | None = None
    as_user: str | None = field(default=None, name="as")
    as_uid: str | None = None
    as_groups: list[str] | None = None
    as_user_extra: dict[str, list[str]] | None = None

    def __repr__(self) -> str:
        return "User(...)"


class _Context(Struct):
    cluster: str = ""
    user: str = ""
    namespace: str | None = None


class _Named(Struct):
    name: str
    cluster: Cluster = Cluster()
    user: User = User()
    context: _Context = field(default_factory=_Context)


class _File(Struct, rename="kebab"):
    current_context: str | None = None
    clusters: list[_Named] | None = None
    users: list[_Named] | None = None
    contexts: list[_Named] | None = None


class Access(NamedTuple):
    """Paths in here are absolute."""

    cluster: Cluster
    user: User
    namespace: str = "default"


def find_access(kubeconfig: Path | None = None, context: str | None = None) -> Access:
    """`kubeconfig`, else the files of KUBECONFIG, else ~/.kube/config, else the pod's service account."""
    if kubeconfig:
        return _merge([kubeconfig], context)
    listed = [Path(name) for name in os.environ.get("KUBECONFIG", "").split(os.pathsep) if name]
    if files := [path for path in listed or [Path.home() / ".kube" / "config"] if path.exists()]:
        return _merge(files, context)
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    # Whoever names a file or a context does not mean the cluster that the pod happens to run in.
    if host and port and not listed and not context:
        server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        namespace = SERVICE_ACCOUNT / "namespace"
        return Access(
            Cluster(server, str(SERVICE_ACCOUNT / "ca.crt")),
            User(token_file=str(SERVICE_ACCOUNT / "token")),
            namespace.read_text().strip() if namespace.exists() else "default",
        )
    raise KforkError(
        f"there is no kubeconfig at {', '.join(map(str, listed)) or '~/.kube/config'}",
        "Name one with --kubeconfig or KUBECONFIG.",
    )


def _merge(paths: Sequence[Path], context: str | None) -> Access:
    """The first file that has a name wins."""
    files = [(_read(path), path.absolute().parent) for path in paths]
    names = ", ".join(map(str, paths))

    def find(section: str, name: str) -> tuple[_Named, Path]:
        rows: list[tuple[_Named, Path]] = [(row, home) for file, home in files for row in getattr(file, section) or ()]
        if found := next((row for row in rows if row[0].name == name), None):
            return found
        known = ", ".join(row.name for row, _ in rows) or "none"
        raise KforkError(f"{names} has no {section[:-1]} named `{name}`", f"Its {section} are: {known}.")

    context = context or next((file.current_context for file, _ in files if file.current_context), None)
    if not context:
        raise KforkError(f"{names} has no current context", "Name one with --context.")
    chosen = find("contexts", context)[0].context
    row, home = find("clusters", chosen.cluster)
    cluster = _rooted(row.cluster, home, "certificate_authority")
    if not cluster.server:
        raise KforkError(f"{names}: the cluster `{chosen.cluster}` has no server", "Add its `server` URL.")
    if not chosen.user:
        return Access(cluster, User(), chosen.namespace or "default")
    row, home = find("users", chosen.user)
    user = _rooted(row.user, home, "token_file", "client_certificate", "client_key")
    if user.exec and "/" in str(user.exec.get("command")):
        user = replace(user, exec=user.exec | {"command": str(home / user.exec["command"])})
    return Access(cluster, user, chosen.namespace or "default")


_Entry = TypeVar("_Entry", Cluster, User)


def _rooted(entry: _Entry, home: Path, *names: str) -> _Entry:
    """Paths in a kubeconfig are relative to that file."""
    return replace(entry, **{name: str(home / getattr(entry, name)) for name in names if getattr(entry, name)})


def _read(path: Path) -> _File:
    hint = "Correct the file, or name another with --kubeconfig."
    try:
        return msgspec.convert(yamltext.load(read_text(path)) or {}, _File)
    except OSError as error:
        raise KforkError(f"cannot read the kubeconfig {path}: {error.strerror}", hint) from error
    except yamltext.BadYamlError as error:
        raise KforkError(f"{path}:{error.line}: {error}", hint) from error
    except msgspec.ValidationError as error:
        raise KforkError(f"{path} is not a kubeconfig: {error}", hint) from error
