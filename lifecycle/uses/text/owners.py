"""Telling which program a flag or a feature gate is given to.

Other programs have flags and gates with the same names as Kubernetes' own, so a name alone proves nothing. The owner is
the program that the same command runs, or the one that the keys and variables around the name are named after.
"""

import re
from pathlib import PurePath

from ...components.model import ALL_COMPONENTS, API_SERVER, COMPONENTS, CONTROLLER_MANAGER, KUBELET, PROXY, SCHEDULER
from ..branches import UNKNOWN_VALUE
from .outline import Entry

# The patterns below are for names in lower case and without separators, so that `kubeletExtraArgs`,
# `kubelet_extra_args` and `KUBELET-EXTRA-ARGS` are the same.
_PROGRAMS = {
    KUBELET: "kubelet",
    API_SERVER: "(?:kube(?:kube)?(?:adm)?apiserver|kubeapi|apiserver(?=.))",
    CONTROLLER_MANAGER: "kube(?:kube)?(?:adm)?controller(?:manager)?",
    SCHEDULER: "kube(?:kube)?(?:adm)?scheduler",
    PROXY: "kubeproxy",
    ALL_COMPONENTS: "(?:kube|k8s|kubernetes|default(?:mutable)?)(?=featuregate)",
}
_ARGUMENTS = "(?:args?|argv|arguments|flags|opts|options|params)"
_FILLER = "(?:extra|custom|additional|default|base|config|configuration|node|kubeadm|system|gates?|feature|value)"
_SETTINGS = f"(?:{_FILLER}|{_ARGUMENTS})*"
_OWNED_NAME = re.compile("|".join(f".*?({pattern}){_SETTINGS}" for pattern in _PROGRAMS.values()))
# These mean a program of Kubernetes only in kubeadm's ClusterConfiguration.
_KUBEADM_SECTIONS = {"apiserver": API_SERVER, "controllermanager": CONTROLLER_MANAGER, "scheduler": SCHEDULER}
_CONFIG_KINDS = {"KubeletConfiguration": KUBELET, "KubeProxyConfiguration": PROXY}
_KIND_CLUSTERS = "kind.x-k8s.io/"
_COMMAND_KEYS = ("command", "args", "cmd", "entrypoint", "argv")
# These take the name of a program as an argument, and the flags after it are their own.
_TOOLS = frozenset({"kubeadm", "kubectl", "oc", "helm", "crictl", "systemctl", "journalctl"})
_END_OF_COMMAND = re.compile(r"&&|\|\||;|\s\|\s")
_WORD = re.compile(r"""[^\s"'`,()\[\]\\]+""")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def holds_arguments(name: str) -> bool:
    """Return whether a key or a variable is named like one that holds a program's arguments."""
    return re.search(f"{_ARGUMENTS}$", _plain(name)) is not None


def owner_of_name(name: str) -> str | None:
    """Return the program whose settings a key or a variable holds, as `KUBELET_EXTRA_ARGS` holds the kubelet's."""
    found = _OWNED_NAME.fullmatch(_plain(name))
    return list(_PROGRAMS)[found.lastindex - 1] if found and found.lastindex else None


def program_named(word: str) -> str | None:
    """Return the program that a path, an image or a shell variable names, such as `/usr/bin/kubelet`."""
    name = re.split(r"[:@]|\.exe$|-(?:amd64|arm64)", word.rpartition("/")[2])[0].strip("${}").lower().replace("_", "-")
    return name if name in COMPONENTS else None


def label_of(entry: Entry) -> str:
    """Return an entry's key. For a `value` with a `name`, as in `env`, or with a JSON patch's `path`, return that."""
    name = entry.sibling("name", "Name", "path") if entry.key.lower() == "value" else None
    return name.value if name else entry.key


def find_owner(entry: Entry, before: str | None, path: str) -> str | None:
    """Return the program that is given a setting, or None if that is another program or can't be told.

    `before` is the part of the entry's text before the setting, or None if the setting is the entry's key. `path` is
    the file's, which decides for a bare list of flags such as `kubelet.env`.
    """
    words = _WORD.findall(_END_OF_COMMAND.split(before or "")[-1])
    if owner := _owner_in_command(words):
        return owner
    if words and _is_other_program(words[0]) and "=" not in words[0]:
        return None
    levels = [*entry.ancestors] if before is None else [entry, *entry.ancestors]
    for below, level in zip([entry, *levels], levels, strict=False):
        label = label_of(level)
        if below is not level and (owner := _owner_beside(below, level)):
            return owner
        if owner := owner_of_name(label) or _kubeadm_section(level):
            return owner
        if label.lower() in _COMMAND_KEYS and (container := _container_program(level)) is not None:
            return program_named(container)
        if not re.fullmatch(_SETTINGS, _plain(label)) and label.lower() not in _COMMAND_KEYS:
            return None
    file = PurePath(path)
    return program_named(file.name.partition(".")[0]) or program_named(file.parent.name.removesuffix(".service.d"))


def _owner_in_command(words: list[str]) -> str | None:
    """Return the last program that the words of a command run, or whose variable or flag they assign."""
    for index in reversed(range(len(words))):
        *labels, last = words[index].split("=")
        if not labels and last.startswith("-"):
            # As in k3s's `--kubelet-arg name=value`.
            labels = [last] if index == len(words) - 1 else []
        for label in reversed(labels):
            if re.search(f"(?:{_ARGUMENTS}|gates)$", _plain(label)) and (owner := owner_of_name(label)):
                return owner
        if last.startswith("-") or any(label.startswith("-") for label in labels):
            continue
        # After a flag, a path is more often a folder such as /var/lib/kubelet than a program.
        follows_flag = any(word.startswith("-") for word in words[:index])
        if (not follows_flag or "/" not in last or "bin/" in last) and (program := program_named(last)):
            return None if any(word.rpartition("/")[2] in _TOOLS for word in words[:index]) else program
    return None


def _is_other_program(word: str) -> bool:
    """Return whether the first word of a command is a program's name, rather than a flag or a placeholder."""
    return re.fullmatch(r"[\w./][\w./-]*", word) is not None and word != UNKNOWN_VALUE


def _owner_beside(entry: Entry, parent: Entry) -> str | None:
    """Return the program that an entry's neighbours name: the kind of its mapping, or the command that it continues."""
    if entry.key:
        kind, api_version = entry.sibling("kind"), entry.sibling("apiVersion")
        if api_version and api_version.value.startswith(_KIND_CLUSTERS):
            return ALL_COMPONENTS
        if kind:
            return _CONFIG_KINDS.get(kind.value)
    # At the top of a file, the statements before this one are other commands.
    earlier = [child for child in parent.children if child.start < entry.start and not child.key and parent.parent]
    texts = [parent.text, *(part.text for child in earlier for part in child.descendants if not part.key)]
    return None if entry.key else _owner_in_command(_WORD.findall(_END_OF_COMMAND.split(" ".join(texts))[-1]))


def _kubeadm_section(entry: Entry) -> str | None:
    """Return the program that an entry configures, if it is a section of kubeadm's ClusterConfiguration."""
    program = _KUBEADM_SECTIONS.get(_plain(entry.key))
    if program is None:
        return None
    kind = entry.sibling("kind")
    holder = kind.value if kind else entry.parent.key if entry.parent else ""
    return program if _plain(holder).endswith("clusterconfiguration") else None


def _container_program(entry: Entry) -> str | None:
    """Return what the container of a `command` or `args` runs: a program, an image or its name. None if it is none."""
    command = entry.sibling("command", "Command")
    words = [word for part in command.descendants for word in _WORD.findall(part.text)] if command else []
    if owner := _owner_in_command(words):
        return owner
    image = entry.sibling("image", "Image")
    name = entry.sibling("name", "Name")
    if image and name and (UNKNOWN_VALUE in image.text or "{{" in image.text) and not words:
        return program_named(image.value) or name.value
    return words[0] if words else image.value if image else None
