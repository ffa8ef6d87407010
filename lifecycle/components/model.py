"""What the catalog knows about the programs of one release. These types define the files in `data/components`."""

import json
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ...core.versions import release_name

API_SERVER = "kube-apiserver"
CONTROLLER_MANAGER = "kube-controller-manager"
SCHEDULER = "kube-scheduler"
KUBELET = "kubelet"
PROXY = "kube-proxy"
KUBEADM = "kubeadm"
# The programs whose flags are recorded.
COMPONENTS = (API_SERVER, CONTROLLER_MANAGER, SCHEDULER, KUBELET, PROXY)
# The programs share one set of feature gates. This is the API server's own name for that set.
ALL_COMPONENTS = "kube"


class Gate(Struct, frozen=True, omit_defaults=True):
    """A feature gate that a release's programs recognise."""

    name: str
    stage: Literal["alpha", "beta", "ga", "deprecated"]
    # None if the programs do not tell, as those before 1.26 don't for a GA or deprecated gate that is not locked.
    default: bool | None
    # Whether the programs refuse any value but the default.
    locked: bool = False


class Plugin(Struct, frozen=True):
    """An admission plugin of the API server, and whether it is on by default."""

    name: str
    default: bool


class ConfigKind(Struct, frozen=True, rename="camel"):
    """A kind of configuration file, in one version, that a program takes."""

    component: str
    api_version: str
    kind: str
    # The path of each field, such as `apiServer.extraVolumes.name`. A list adds nothing to a path.
    fields: tuple[str, ...]


class ComponentEntry(Struct, frozen=True):
    """The settings that the programs of one release take."""

    minor: int
    # The exact version of the programs.
    origin: str
    gates: tuple[Gate, ...]
    plugins: tuple[Plugin, ...]
    # For each program, the names of its flags without the dashes, hidden ones included.
    flags: dict[str, tuple[str, ...]]
    configs: tuple[ConfigKind, ...]

    @property
    def name(self) -> str:
        """The name of the release, such as 1.32."""
        return release_name(self.minor)

    def to_json(self) -> str:
        """Return the entry as a file of the catalog. A list has a line for each item, which gives readable diffs."""
        return _json_lines(msgspec.to_builtins(self), "") + "\n"


def _json_lines(value: Any, indent: str) -> str:
    """Format JSON with a line for each item, except that an object which holds no list takes one line."""
    inner = indent + " "
    text = json.dumps(value)
    if text.startswith("["):
        rows = [inner + _json_lines(item, inner) for item in value]
    elif text.startswith("{") and "[" in text:
        rows = [f"{inner}{json.dumps(key)}: {_json_lines(item, inner)}" for key, item in value.items()]
    else:
        return text
    return text[0] + "\n" + ",\n".join(rows) + "\n" + indent + text[-1]
