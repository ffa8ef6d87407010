"""Finding the server and the user: in kubeconfig files by kubectl's rules, or from the pod that kfork runs in.

The `kubernetes` package's loader is not used. It goes on as an anonymous user when a credential plugin fails, never
reads a token file again, and takes longer to import than most commands take to run.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace
from yarl import URL

from ..core.files import read_text
from ..core.formats import yaml_nodes
from . import messages
from .proxy import is_loopback

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_DEFAULT_KUBECONFIG = "~/.kube/config"
# The levels of a kubeconfig down to a section's fields: the file, a list, an entry, and its section.
_SECTION_DEPTH = 4


class Extension(Struct, frozen=True):
    """An entry of a cluster's `extensions`: settings for another program."""

    name: str | None = None
    extension: Any = None


class Cluster(Struct, frozen=True, rename="kebab", omit_defaults=True):
    """The `cluster` section of a kubeconfig: where a server is, and how to verify it."""

    server: str = ""
    certificate_authority: str | None = None
    certificate_authority_data: str | None = None
    insecure_skip_tls_verify: bool = False
    tls_server_name: str | None = None
    proxy_url: str | None = None
    extensions: list[Extension] | None = None
    disable_compression: bool = False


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

    @property
    def has_certificate(self) -> bool:
        """Whether it names a client certificate."""
        return bool(self.client_certificate or self.client_certificate_data)

    @property
    def has_credentials(self) -> bool:
        """Whether it names any way to authenticate."""
        return self.has_certificate or any((self.token, self.token_file, self.username, self.exec, self.auth_provider))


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

    name: str = ""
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
    listed = [Path(name) for name in os.environ.get("KUBECONFIG", "").split(os.pathsep) if name]
    named = [kubeconfig] if kubeconfig else listed
    paths = [path for path in named or [Path.home() / ".kube" / "config"] if kubeconfig or path.exists()]
    merged = _MergedKubeconfig(paths)
    # kubectl turns to the pod whenever no context is current. But a user who names a missing file, or one with
    # clusters, does not mean the cluster that the pod happens to run in.
    leaves_it_open = (bool(paths) and merged.is_empty) if named else not merged.current_context
    if leaves_it_open and not context and (in_cluster := _in_cluster_access()):
        return in_cluster
    if not paths:
        raise messages.KUBECONFIG_NOT_FOUND(paths=listed or [_DEFAULT_KUBECONFIG])
    return merged.access(context)


def server_url(access: Access) -> str:
    """Return the server's URL, with a scheme and without a final slash.

    For kubectl, a bare `HOST:PORT` is plain HTTP. Here it is HTTPS if plain HTTP would drop the kubeconfig's TLS
    settings, or the credentials for a remote server.
    """
    cluster, user = access.cluster, access.user
    server = cluster.server.strip()
    has_scheme = "://" in server
    try:
        host = URL(server if has_scheme else f"//{server}").host
    except ValueError:
        host = None
    if not host:
        raise messages.SERVER_URL_INVALID(server=server)
    server = server.rstrip("/")
    if has_scheme:
        return server
    has_tls_settings = user.has_certificate or any(
        (
            cluster.certificate_authority,
            cluster.certificate_authority_data,
            cluster.insecure_skip_tls_verify,
            cluster.tls_server_name,
        )
    )
    is_https = has_tls_settings or (user.has_credentials and not is_loopback(host))
    return f"{'https' if is_https else 'http'}://{server}"


def _in_cluster_access() -> Access | None:
    """Return the access of the pod's service account, or None outside a pod or in one that mounts no token."""
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    port = os.environ.get("KUBERNETES_SERVICE_PORT")
    token_file = SERVICE_ACCOUNT / "token"
    if not (host and port and os.path.isfile(token_file)):  # noqa: PTH113 (Path.is_file can raise PermissionError)
        return None
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    cluster = Cluster(server, certificate_authority=str(SERVICE_ACCOUNT / "ca.crt"))
    return Access(cluster, User(token_file=str(token_file)), _pod_namespace())


def _pod_namespace() -> str:
    """Return POD_NAMESPACE, or else the service account's namespace."""
    if namespace := os.environ.get("POD_NAMESPACE"):
        return namespace
    try:
        return (SERVICE_ACCOUNT / "namespace").read_text().strip() or "default"
    except OSError:
        return "default"


class _MergedKubeconfig:
    """Several kubeconfig files, read as one. Where two define the same name, the first file wins."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = {path: _read_kubeconfig(path) for path in paths}
        self._paths = list(paths)

    @property
    def is_empty(self) -> bool:
        """Whether no file has a cluster, a context or a current context."""
        return not any(file.clusters or file.contexts or file.current_context for file in self._files.values())

    @property
    def current_context(self) -> str | None:
        """The name of the current context, if a file has one."""
        return next((file.current_context for file in self._files.values() if file.current_context), None)

    def access(self, context_name: str | None) -> Access:
        """Return the access of the named context, or of the current one."""
        name = context_name or self.current_context
        if not name:
            raise messages.KUBECONFIG_NO_CURRENT_CONTEXT(paths=self._paths)
        entry, _ = self._find("context", name)
        context = entry.context
        cluster = self._cluster(context.cluster)
        user = self._user(context.user) if context.user else User()
        return Access(cluster, user, context.namespace or "default")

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


def _without_nulls(value: object, depth: int) -> object:
    """Drop the nulls in the first `depth` levels of a value. For Go, a null is the same as leaving a field out."""
    if depth and isinstance(value, dict):
        fields = cast(dict[str, object], value).items()
        return {name: _without_nulls(item, depth - 1) for name, item in fields if item is not None}
    if depth and isinstance(value, list):
        return [_without_nulls(item, depth - 1) for item in cast(list[object], value) if item is not None]
    return value


def _read_kubeconfig(path: Path) -> _Kubeconfig:
    try:
        return msgspec.convert(_without_nulls(yaml_nodes.load(read_text(path)) or {}, _SECTION_DEPTH), _Kubeconfig)
    except OSError as error:
        raise messages.KUBECONFIG_UNREADABLE(path=path, reason=error.strerror) from error
    except yaml_nodes.BadYamlError as error:
        raise messages.KUBECONFIG_BAD_YAML(path=path, line=error.line, problem=error) from error
    except msgspec.ValidationError as error:
        raise messages.KUBECONFIG_INVALID(path=path, problem=error) from error
