"""Finding the server and the user: in kubeconfig files by kubectl's rules, or from the pod that kfork runs in.

The `kubernetes` package's loader is not used. It goes on as an anonymous user when a credential plugin fails, never
reads a token file again, and takes longer to import than most commands take to run.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from ..core.files import read_text
from ..core.formats import yaml_nodes
from . import messages

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_DEFAULT_KUBECONFIG = "~/.kube/config"


class Cluster(Struct, frozen=True, rename="kebab", omit_defaults=True):
    """The `cluster` section of a kubeconfig: where a server is, and how to verify it."""

    server: str = ""
    certificate_authority: str | None = None
    certificate_authority_data: str | None = None
    insecure_skip_tls_verify: bool = False
    tls_server_name: str | None = None
    proxy_url: str | None = None
    extensions: list[Any] | None = None


class User(Struct, frozen=True, rename="kebab"):
    """The `user` section of a kubeconfig: how to authenticate, and whom to impersonate. Its repr hides the secrets."""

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


class Access(NamedTuple):
    """All that is needed to connect: a server, a user and the default namespace. Its file paths are absolute."""

    cluster: Cluster
    user: User
    namespace: str = "default"


class _Context(Struct):
    """The `context` section of a kubeconfig, which names a cluster and a user."""

    cluster: str = ""
    user: str = ""
    namespace: str | None = None


class _NamedEntry(Struct):
    """An entry of `clusters`, `users` or `contexts`. Only the field for its own list is set."""

    name: str
    cluster: Cluster = Cluster()
    user: User = User()
    context: _Context = field(default_factory=_Context)


class _Kubeconfig(Struct, rename="kebab"):
    """One kubeconfig file."""

    current_context: str | None = None
    clusters: list[_NamedEntry] | None = None
    users: list[_NamedEntry] | None = None
    contexts: list[_NamedEntry] | None = None


_Section = TypeVar("_Section", Cluster, User)


def find_access(kubeconfig: Path | None = None, context: str | None = None) -> Access:
    """Return the server and the user of a context, which defaults to the current one.

    The source is the first of: `kubeconfig`, the files in KUBECONFIG, ~/.kube/config, and the pod's service account.
    """
    if kubeconfig:
        return _MergedKubeconfig([kubeconfig]).access(context)
    listed = [Path(name) for name in os.environ.get("KUBECONFIG", "").split(os.pathsep) if name]
    candidates = listed or [Path.home() / ".kube" / "config"]
    if existing := [path for path in candidates if path.exists()]:
        return _MergedKubeconfig(existing).access(context)
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    port = os.environ.get("KUBERNETES_SERVICE_PORT")
    # A user who names a file or a context does not mean the cluster that the pod happens to run in.
    if host and port and not listed and not context:
        return _in_cluster_access(host, port)
    raise messages.KUBECONFIG_NOT_FOUND(paths=listed or [_DEFAULT_KUBECONFIG])


def _in_cluster_access(host: str, port: str) -> Access:
    """Return the access of the pod's service account."""
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    namespace_file = SERVICE_ACCOUNT / "namespace"
    return Access(
        Cluster(server, certificate_authority=str(SERVICE_ACCOUNT / "ca.crt")),
        User(token_file=str(SERVICE_ACCOUNT / "token")),
        namespace_file.read_text().strip() if namespace_file.exists() else "default",
    )


class _MergedKubeconfig:
    """Several kubeconfig files, read as one. Where two define the same name, the first file wins."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = {path: _read_kubeconfig(path) for path in paths}
        self._paths = list(paths)

    def access(self, context_name: str | None) -> Access:
        """Return the access of the named context, or of the current one."""
        entry, _ = self._find("context", context_name or self._current_context())
        context = entry.context
        cluster = self._cluster(context.cluster)
        user = self._user(context.user) if context.user else User()
        return Access(cluster, user, context.namespace or "default")

    def _current_context(self) -> str:
        for file in self._files.values():
            if file.current_context:
                return file.current_context
        raise messages.KUBECONFIG_NO_CURRENT_CONTEXT(paths=self._paths)

    def _cluster(self, name: str) -> Cluster:
        entry, folder = self._find("cluster", name)
        if not entry.cluster.server:
            raise messages.KUBECONFIG_NO_SERVER(paths=self._paths, name=name)
        return _with_absolute_paths(entry.cluster, folder, "certificate_authority")

    def _user(self, name: str) -> User:
        entry, folder = self._find("user", name)
        user = _with_absolute_paths(entry.user, folder, "token_file", "client_certificate", "client_key")
        # A command without a slash is looked up in PATH.
        if user.exec and "/" in str(user.exec.get("command")):
            return replace(user, exec=user.exec | {"command": str(folder / user.exec["command"])})
        return user

    def _find(self, kind: Literal["cluster", "user", "context"], name: str) -> tuple[_NamedEntry, Path]:
        """Return the first entry of that kind and name, and the folder of its file."""
        known: list[str] = []
        for path, file in self._files.items():
            entries = {"cluster": file.clusters, "user": file.users, "context": file.contexts}[kind]
            for entry in entries or ():
                if entry.name == name:
                    return entry, path.absolute().parent
                known.append(entry.name)
        if not known:
            raise messages.KUBECONFIG_SECTION_EMPTY(paths=self._paths, kind=kind, name=name)
        raise messages.KUBECONFIG_ENTRY_NOT_FOUND(paths=self._paths, kind=kind, name=name, known=known)


def _with_absolute_paths(section: _Section, folder: Path, *field_names: str) -> _Section:
    """Resolve the paths in the named fields, which a kubeconfig gives relative to its own folder."""
    paths = {name: getattr(section, name) for name in field_names}
    return replace(section, **{name: str(folder / path) for name, path in paths.items() if path})


def _read_kubeconfig(path: Path) -> _Kubeconfig:
    try:
        return msgspec.convert(yaml_nodes.load(read_text(path)) or {}, _Kubeconfig)
    except OSError as error:
        raise messages.KUBECONFIG_UNREADABLE(path=path, reason=error.strerror) from error
    except yaml_nodes.BadYamlError as error:
        raise messages.KUBECONFIG_BAD_YAML(path=path, line=error.line, problem=error) from error
    except msgspec.ValidationError as error:
        raise messages.KUBECONFIG_INVALID(path=path, problem=error) from error
