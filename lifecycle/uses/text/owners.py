"""Telling which program a flag or a feature gate is given to.

Other programs have flags and gates with the same names as Kubernetes' own, so a name alone proves nothing. The owner is
the program that the same command runs, or the one that the keys and variables around the name are named after.
"""

from pathlib import PurePath

from ...components.model import ALL_COMPONENTS, API_SERVER, CONTROLLER_MANAGER, KUBELET, PROXY, SCHEDULER
from ..branches import UNKNOWN_VALUE
from .commands import owner_in_command, program_named, runs_other_program, words_of
from .labels import is_neutral, owner_of_name, plain
from .outline import Entry

# These mean a program of Kubernetes only in the description of a control plane.
SECTIONS = {"apiserver": API_SERVER, "api": API_SERVER, "controllermanager": CONTROLLER_MANAGER, "scheduler": SCHEDULER}
# Those of kubeadm, k0s and Kamaji.
_CONTROL_PLANES = ("clusterconfiguration", "clusterconfig", "controlplane")
_CONFIG_KINDS = {"KubeletConfiguration": KUBELET, "KubeProxyConfiguration": PROXY}
_KIND_CLUSTERS = "kind.x-k8s.io/"
_COMMAND_KEYS = ("command", "args", "cmd", "entrypoint", "argv")


def label_of(entry: Entry) -> str:
    """Return an entry's key. For a `value` with a `name`, as in `env`, or with a JSON patch's `path`, return that."""
    name = entry.sibling("name", "Name", "path") if entry.key.lower() == "value" else None
    return name.value if name else entry.key


def find_owner(entry: Entry, before: str | None, path: str) -> str | None:
    """Return the program that is given a setting, or None if that is another program or can't be told.

    `before` is the part of the entry's text before the setting, or None if the setting is the entry's key. `path` is
    the file's, which decides for a bare list of flags such as `kubelet.env`.
    """
    command = _entrypoint_of(entry) + (before or "")
    if (owner := owner_in_command(command)) or runs_other_program(command):
        return owner
    levels = [*entry.ancestors] if before is None else [entry, *entry.ancestors]
    for below, level in zip([entry, *levels], levels, strict=False):
        label = label_of(level)
        if below is not level and (owner := _owner_beside(below, level)):
            return owner
        if owner := owner_of_name(label) or _control_plane_section(level, below):
            return owner
        if label.lower() in _COMMAND_KEYS and (container := _container_program(level)) is not None:
            return program_named(container)
        if not is_neutral(label) and label.lower() not in _COMMAND_KEYS:
            return None
    file = PurePath(path)
    return program_named(file.name.partition(".")[0]) or program_named(file.parent.name.removesuffix(".service.d"))


def _entrypoint_of(entry: Entry) -> str:
    """Return the ENTRYPOINT to which an entry gives arguments, if it is a Dockerfile's CMD."""
    others = entry.parent.children if entry.parent and entry.text.startswith("CMD ") else ()
    return next((f"{other.text} " for other in reversed(others) if other.text.startswith("ENTRYPOINT ")), "")


def _owner_beside(entry: Entry, parent: Entry) -> str | None:
    """Return the program that an entry's neighbours name: the kind of its mapping, or the command that it continues."""
    if entry.key:
        kind, api_version = entry.sibling("kind"), entry.sibling("apiVersion")
        if api_version and api_version.value.startswith(_KIND_CLUSTERS):
            return ALL_COMPONENTS
        return _CONFIG_KINDS.get(kind.value) if kind else None
    # At the top of a file, the statements before this one are other commands.
    earlier = [child for child in parent.children if child.start < entry.start and not child.key and parent.parent]
    texts = [parent.text, *(part.text for child in earlier for part in child.descendants if not part.key)]
    return owner_in_command(" ".join(texts))


def _control_plane_section(entry: Entry, below: Entry) -> str | None:
    """Return the program that an entry configures, if it is a section of a control plane. `below` is its child."""
    program = SECTIONS.get(plain(entry.key))
    if program is None:
        return None
    # Charts have such keys for their own programs too, but give those a list of arguments.
    if (entry.key, below.key) == ("apiServer", "extraArgs") and any(child.key for child in below.children):
        image = below.sibling("image")
        if image is None or program_named(image.value):
            return program
    kinds = (level.sibling("kind") for level in (entry, *entry.ancestors))
    holder = entry.parent.key if entry.parent else ""
    names = [*(kind.value for kind in kinds if kind), holder]
    # Talos has no kind.
    is_talos = holder == "cluster" and below.key == "extraArgs"
    return program if is_talos or any(plain(name).endswith(_CONTROL_PLANES) for name in names) else None


def _container_program(entry: Entry) -> str | None:
    """Return what the container of a `command` or `args` runs: a program, an image or its name. None if it is none."""
    command = entry.sibling("command", "Command")
    text = " ".join(part.text for part in command.descendants) if command else ""
    if owner := owner_in_command(text):
        return owner
    # Compose gives the arguments of an image's own program as the `command`.
    first = next((word for word in words_of(text)[:1] if not word.startswith("-")), None)
    image = entry.sibling("image", "Image")
    name = entry.sibling("name", "Name")
    if image and name and (UNKNOWN_VALUE in image.text or "{{" in image.text) and not first:
        return program_named(image.value) or name.value
    return first or (image.value if image else None)
