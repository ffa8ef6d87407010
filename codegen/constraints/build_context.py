"""Deciding whether a Go build includes a file, by the rules of the go command."""

import os
from dataclasses import dataclass

from .expression import Expression, evaluate

_UNIX = "aix android darwin dragonfly freebsd hurd illumos ios linux netbsd openbsd solaris"
_UNIX_SYSTEMS = frozenset(_UNIX.split())
_SYSTEMS = _UNIX_SYSTEMS | {"js", "nacl", "plan9", "wasip1", "windows", "zos"}
_ARCHITECTURES = frozenset(
    """386 amd64 amd64p32 arm arm64 arm64be armbe loong64 mips mips64 mips64le mips64p32 mips64p32le mipsle ppc ppc64
    ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm""".split()  # noqa: SIM905
)
# A build for one of these systems sets the other's tag too.
_IMPLIED_SYSTEM = {"android": "linux", "illumos": "solaris", "ios": "darwin"}


@dataclass(frozen=True)
class BuildContext:
    """The target platform and the tags of a build. Every release tag, such as go1.21, counts as set."""

    system: str
    architecture: str
    tags: frozenset[str] = frozenset()

    @staticmethod
    def from_environment(*tags: str) -> "BuildContext":
        """Return a build for GOOS and GOARCH, by default linux/amd64, with cgo and the given tags."""
        system = os.environ.get("GOOS") or "linux"
        architecture = os.environ.get("GOARCH") or "amd64"
        return BuildContext(system, architecture, frozenset(("cgo", *tags)))

    def is_set(self, tag: str) -> bool:
        """Return whether the build sets a tag, explicitly or through its platform and toolchain."""
        return (
            tag in self.tags
            or tag in (self.system, self.architecture, "gc", _IMPLIED_SYSTEM.get(self.system))
            or (tag == "unix" and self.system in _UNIX_SYSTEMS)
            or (tag.startswith("go1.") and tag.removeprefix("go1.").isdigit())
        )

    def includes(self, file_name: str, constraint: Expression | None) -> bool:
        """Return whether the build includes a file with this name and this constraint."""
        if file_name.startswith(("_", ".")) or not all(map(self.is_set, _tags_in_file_name(file_name))):
            return False
        return constraint is None or evaluate(constraint, self.is_set)


def _tags_in_file_name(name: str) -> list[str]:
    """Return the tags that a file's name requires, such as linux and arm64 for a_linux_arm64_test.go."""
    suffixes = name.partition(".")[0].split("_")[1:]
    if suffixes and suffixes[-1] == "test":
        suffixes.pop()
    if len(suffixes) > 1 and suffixes[-2] in _SYSTEMS and suffixes[-1] in _ARCHITECTURES:
        return suffixes[-2:]
    if suffixes and (suffixes[-1] in _SYSTEMS or suffixes[-1] in _ARCHITECTURES):
        return suffixes[-1:]
    return []
