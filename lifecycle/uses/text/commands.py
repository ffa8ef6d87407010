"""Telling which program of Kubernetes a command line runs, or passes arguments on to."""

import re
from itertools import dropwhile

from ...components.model import ALL_COMPONENTS, COMPONENTS
from ..branches import UNKNOWN_VALUE
from .labels import holds_arguments, owner_of_name

# These take the name of a program as an argument, and the flags after it are their own.
_TOOLS = frozenset({"kubeadm", "kubectl", "oc", "helm", "crictl", "systemctl", "journalctl"})
# These run the command that follows their own flags.
_WRAPPERS = frozenset({"sudo", "exec", "env", "nohup", "time", "nice", "command", "then", "do", "if", "RUN"})
# These run a command after some arguments of their own.
_LAUNCHERS = frozenset({"ssh", "docker", "podman", "nerdctl", "nsenter", "chroot", "timeout", "systemd-run"})
_BEFORE_COMMAND = ("-c", "-ec", "--", "--entrypoint")
_END_OF_COMMAND = re.compile(r"&&|\|\||;|\s\|\s|\$\((?=[^()]*$)")
_SUBSTITUTION = re.compile(r"\$\((?=[^()]*\s)[^()]*\)|(?<==)`[^`]*`")
_OPEN_QUOTE = re.compile(r"""(?=(?<![\w-])(?P<label>[\w-]+)[= ]\\?(?:'[^']*|"[^"]*)$)""")
_WORD = re.compile(r"""[^\s"'`,()\[\]\\]+""")


def words_of(text: str) -> list[str]:
    """Return the words of the last command of a text. A finished `$(…)` is a value, whatever it holds."""
    replaced = 1
    while replaced:
        text, replaced = _SUBSTITUTION.subn("$X", text)
    return _WORD.findall(_END_OF_COMMAND.split(text)[-1])


def program_named(word: str) -> str | None:
    """Return the program that a path, an image or a shell variable names, such as `/usr/bin/kubelet`."""
    name = re.split(r"[:@]|\.exe$|-(?:amd64|arm64)", word.rpartition("/")[2])[0].strip("${}").lower().replace("_", "-")
    return name if name in COMPONENTS else None


def owner_in_command(text: str) -> str | None:
    """Return the program that gets whatever follows a text: the last that it runs, or whose arguments it assigns."""
    # As in EKS's `--kubelet-extra-args '--first --second`.
    for quote in _OPEN_QUOTE.finditer(text):
        if owner := _owner_of_label(quote["label"]):
            return owner
    words = words_of(text)
    for index in reversed(range(len(words))):
        *labels, last = words[index].split("=")
        if not labels and last.startswith("-"):
            # As in k3s's `--kubelet-arg name=value`.
            labels = [last] if index == len(words) - 1 else []
        if owner := next(filter(None, map(_owner_of_label, reversed(labels))), None):
            return owner
        if last.startswith("-") or any(label.startswith("-") for label in labels):
            continue
        if (program := program_named(last)) and _is_run(last, words[:index]):
            return program
    # It gives its gates to every program.
    return ALL_COMPONENTS if "minikube" in words else None


def runs_other_program(text: str) -> bool:
    """Return whether the last command of a text starts with a program's name, rather than a flag or a placeholder."""
    return any(re.fullmatch(r"[\w./][\w./-]*", word) and word != UNKNOWN_VALUE for word in words_of(text)[:1])


def _owner_of_label(label: str) -> str | None:
    return owner_of_name(label) if holds_arguments(label) or label.lower().endswith("gates") else None


def _is_run(word: str, earlier: list[str]) -> bool:
    """Return whether a word that names a program is a command, rather than an argument of the `earlier` words."""
    if any(each.rpartition("/")[2] in _TOOLS for each in earlier):
        return False
    # As in `sudo -u kubelet`.
    if earlier[-1:] in (["-u"], ["-g"], ["--user"]):
        return False
    rest = list(dropwhile(lambda each: each in _WRAPPERS or not re.fullmatch(r"[\w./][\w./-]*", each), earlier))
    # After a flag, a path is more often a folder such as /var/lib/kubelet than a program.
    if "/" in word and any(each.startswith("-") for each in earlier) and not word.startswith("$"):
        return "bin/" in word or re.search(r":v?\d", word) is not None
    if not rest or rest[-1] in _BEFORE_COMMAND or "bin/" in word:
        return True
    if rest[0] in _LAUNCHERS:
        return len(rest) > 1 and not rest[-1].startswith("-")
    # One word before it is a function that is called, or a program such as hyperkube.
    return len(rest) == 1
