"""The wording of the errors and notes of `kube/`."""

from ..core.errors import ErrorTemplate
from ..core.notes import NoteTemplate

# Kubeconfigs.

_FIX_KUBECONFIG = "Correct the file, or name another with --kubeconfig."

KUBECONFIG_NOT_FOUND = ErrorTemplate(
    "kubeconfig-not-found", "there is no kubeconfig at {paths:all}", "Name one with --kubeconfig or KUBECONFIG."
)
KUBECONFIG_UNREADABLE = ErrorTemplate(
    "kubeconfig-unreadable", "cannot read the kubeconfig {path}: {reason}", _FIX_KUBECONFIG
)
KUBECONFIG_BAD_YAML = ErrorTemplate("kubeconfig-bad-yaml", "{path}:{line}: {problem}", _FIX_KUBECONFIG)
KUBECONFIG_INVALID = ErrorTemplate("kubeconfig-invalid", "{path} is not a kubeconfig: {problem}", _FIX_KUBECONFIG)
KUBECONFIG_NO_CURRENT_CONTEXT = ErrorTemplate(
    "kubeconfig-no-current-context", "{paths:all} has no current context", "Name one with --context."
)
KUBECONFIG_ENTRY_NOT_FOUND = ErrorTemplate(
    "kubeconfig-entry-not-found", "{paths:all} has no {kind} named `{name}`", "Its {kind}s are: {known:all}."
)
KUBECONFIG_SECTION_EMPTY = ErrorTemplate(
    "kubeconfig-section-empty", "{paths:all} has no {kind} named `{name}`", "It has no {kind}s at all."
)
KUBECONFIG_NO_SERVER = ErrorTemplate(
    "kubeconfig-no-server", "{paths:all}: the cluster `{name}` has no server", "Add its `server` URL."
)
SERVER_URL_INVALID = ErrorTemplate(
    "server-url-invalid", "`{server}` is not the URL of a server", "Write it as https://HOST:PORT."
)

# Credentials.

CREDENTIALS_UNREADABLE = ErrorTemplate(
    "credentials-unreadable", "cannot load the credentials: {reason}", "Check the kubeconfig's files and data."
)
AUTH_PROVIDER_UNSUPPORTED = ErrorTemplate(
    "auth-provider-unsupported",
    "this kubeconfig logs in with an `auth-provider`, which kfork does not support",
    "Use the provider's exec credential plugin instead.",
)
TOKEN_FILE_EMPTY = ErrorTemplate("token-file-empty", "the token file {path} is empty", "Write a token to it.")
AUTHORITY_AND_INSECURE = ErrorTemplate(
    "authority-and-insecure",
    "the kubeconfig's cluster has both a certificate authority and `insecure-skip-tls-verify`",
    "Remove `insecure-skip-tls-verify` to verify the server, or remove the authority.",
)
CREDENTIALS_NEED_HTTPS = NoteTemplate(
    "credentials-need-https", "Credentials are not sent over plain HTTP. Give the server an https:// URL."
)

# Exec credential plugins.

PLUGIN_SETTINGS_INVALID = ErrorTemplate(
    "credential-plugin-settings-invalid", "the user's `exec` section is not valid: {problem}", _FIX_KUBECONFIG
)
PLUGIN_NEEDS_TERMINAL = ErrorTemplate(
    "credential-plugin-needs-terminal",
    "the credential plugin `{command}` has `interactiveMode: Always`, but standard input is not a terminal",
    "Run kfork in a terminal, or set the mode to IfAvailable.",
)
# For a plugin that can't be started, the hint is its `installHint` or INSTALL_PLUGIN. Else it is RUN_PLUGIN_YOURSELF.
PLUGIN_FAILED = ErrorTemplate(
    "credential-plugin-failed", "the credential plugin `{command}` failed: {reason}", "{hint}"
)
PLUGIN_GAVE_NOTHING = ErrorTemplate(
    "credential-plugin-gave-nothing",
    "the credential plugin `{command}` gave neither a token nor a certificate",
    "{hint}",
)
RUN_PLUGIN_YOURSELF = NoteTemplate("run-credential-plugin", "Run that command yourself to see what it needs.")
INSTALL_PLUGIN = NoteTemplate("install-credential-plugin", "Install it, or correct the kubeconfig's `command`.")
PLUGIN_EXITED = NoteTemplate("credential-plugin-exited", "it exited with status {status}")
PLUGIN_OUTPUT_INVALID = NoteTemplate("credential-plugin-output-invalid", "it did not print a valid ExecCredential")
PLUGIN_OTHER_VERSION = NoteTemplate(
    "credential-plugin-other-version", "it answered in `{given}`, but the kubeconfig's apiVersion is `{wanted}`"
)
PLUGIN_HALF_A_PAIR = NoteTemplate("credential-plugin-half-a-pair", "it gave only one of a certificate and its key")

# Connections. No message shows a proxy's URL, which may hold a password.

SERVER_UNREACHABLE = ErrorTemplate(
    "server-unreachable",
    "cannot reach {server}: {reason}",
    "Check that the server is up, and the kubeconfig's URL and certificate authority.",
)
REQUEST_TIMED_OUT = NoteTemplate("request-timed-out", "the request timed out")
PROXY_FAILED = ErrorTemplate(
    "proxy-failed",
    "cannot reach {server} through the proxy: {reason}",
    "Check the kubeconfig's `proxy-url`, or else HTTPS_PROXY or HTTP_PROXY. NO_PROXY lists hosts to reach directly.",
)
PROXY_STATUS = NoteTemplate("proxy-status", "it responded with status {status}")
PROXY_UNSUPPORTED = ErrorTemplate(
    "proxy-unsupported",
    "{setting} is not the URL of an HTTP or SOCKS5 proxy",
    "Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT.",
)
SOCKS_LOGIN_NOT_ASCII = ErrorTemplate(
    "socks-login-not-ascii",
    "the user or the password in {setting} is not ASCII, which kfork can't send to a SOCKS proxy",
    "Use another login, or an HTTP proxy.",
)

# Responses.

_CHECK_URL = "Check the server's URL in the kubeconfig."
_API_ERROR = "{request}: {status} {message}"

API_UNAUTHORIZED = ErrorTemplate(
    "api-unauthorized", _API_ERROR, "Log in again, or check the credentials of this context."
)
API_FORBIDDEN = ErrorTemplate(
    "api-forbidden", _API_ERROR, "Ask for the permission that the message names, or use another context."
)
API_NOT_FOUND = ErrorTemplate(
    "api-not-found", _API_ERROR, "Check the server's URL, and the name of the logical cluster."
)
API_REQUEST_FAILED = ErrorTemplate("api-request-failed", _API_ERROR, "Check the server, and try again.")
API_RESPONSE_INVALID = ErrorTemplate(
    "api-response-invalid", "{request}: the response is not a Kubernetes API's: {problem}", _CHECK_URL
)
DISCOVERY_EMPTY = ErrorTemplate("discovery-empty", "{server} shows no API at all", _CHECK_URL)
DISCOVERY_STALE = NoteTemplate("discovery-stale", "the server could not refresh its discovery")
WATCH_REQUEST = NoteTemplate("watch-request", "watching {path}")
WATCH_TIMED_OUT = ErrorTemplate("watch-timed-out", "watching {path}: the request timed out", "Check the server.")
WATCH_EVENT_INVALID = ErrorTemplate(
    "watch-event-invalid", "watching {path}: an event can't be read: {problem}", "Check the server."
)

# Paths, logical clusters and shards.

URL_SEGMENT_INVALID = ErrorTemplate("url-segment-invalid", "`{name}` can't be part of a URL", "Check the name.")
WILDCARD_NOT_A_CLUSTER = ErrorTemplate(
    "wildcard-not-a-cluster", "`*` is not one logical cluster", "Name a cluster, or use --all-clusters."
)
SHARD_NOT_HTTPS = ErrorTemplate(
    "shard-not-https", "the shard {name} is at {url}, which is not HTTPS", "Correct its spec.baseURL."
)

# The local control plane.

_CHECK_PROGRAM = "Check its version and flags."

CONTROL_PLANE_PROGRAM_MISSING = ErrorTemplate(
    "control-plane-program-missing", "{folder} holds no {program}", "Name a folder with both etcd and kube-apiserver."
)
CONTROL_PLANE_EXITED = ErrorTemplate("control-plane-exited", "{program} exited:\n{log}", _CHECK_PROGRAM)
CONTROL_PLANE_NOT_READY = ErrorTemplate(
    "control-plane-not-ready", "{program} did not become ready:\n{log}", _CHECK_PROGRAM
)
CONTROL_PLANE_PORT_TAKEN = ErrorTemplate(
    "control-plane-port-taken", "another process took the port of {program}:\n{log}", "Run the command again."
)
