"""Telling from the name of a key, a variable or a flag whose settings it holds."""

import re

from ...components.model import ALL_COMPONENTS, API_SERVER, CONTROLLER_MANAGER, KUBELET, PROXY, SCHEDULER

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
_SETTINGS = f"(?:{_FILLER}|{_ARGUMENTS}|controlplanecomponent)*"
_OWNED_NAME = re.compile("|".join(f".*?({pattern}){_SETTINGS}" for pattern in _PROGRAMS.values()))


def plain(name: str) -> str:
    """Return a name in lower case and without separators."""
    return re.sub(r"[\W_]", "", name).lower()


def holds_arguments(name: str) -> bool:
    """Return whether a key or a variable is named like one that holds a program's arguments."""
    return re.search(f"{_ARGUMENTS}$", plain(name)) is not None


def owner_of_name(name: str) -> str | None:
    """Return the program whose settings a key or a variable holds, as `KUBELET_EXTRA_ARGS` holds the kubelet's."""
    found = _OWNED_NAME.fullmatch(plain(name))
    return list(_PROGRAMS)[found.lastindex - 1] if found and found.lastindex else None


def is_neutral(name: str) -> bool:
    """Return whether a name, such as `extraArgs`, leaves it to what holds it to say whose settings these are."""
    return re.fullmatch(_SETTINGS, plain(name)) is not None
