"""Collecting the commands that a make target or a script leads to, through sub-makes and further scripts."""

import re
from functools import cache
from itertools import pairwise
from posixpath import basename, dirname, join, normpath

from .inventory import Inventory
from .makefile import Makefile

_WORD = re.compile(r"[\w./@+-]+")


class Recipes:
    """The commands that have been reached so far. They are read loosely, as lists of words."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._scripts = {path for path in inventory.paths if path.endswith((".sh", ".bash"))}
        self._makefile = cache(self._read_makefile)
        # Each is a folder with one of its Makefile's targets, or a script with no target.
        self._seen: set[tuple[str, str | None]] = set()
        self.commands: list[list[str]] = []

    def is_new_target(self, target: str, folder: str = "") -> bool:
        """Return whether a folder's Makefile has this target, and it has not been reached."""
        return (folder, target) not in self._seen and self._makefile(folder).has(target)

    def follow_target(self, target: str, folder: str = "") -> None:
        """Add the commands of a target of a folder's Makefile, and all that they lead to."""
        if self.is_new_target(target, folder):
            self._seen.add((folder, target))
            for prerequisite in self._makefile(folder).prerequisites(target):
                self.follow_target(prerequisite, folder)
            for line in self._makefile(folder).commands(target):
                self._follow_line(line, folder, folder)

    def follow_script(self, path: str, folder: str = "") -> None:
        """Add the commands of a script that is run in `folder`, and all that they lead to."""
        if path in self._scripts and (path, None) not in self._seen:
            self._seen.add((path, None))
            for line in self._inventory.read(path).decode(errors="replace").replace("\\\n", " ").split("\n"):
                self._follow_line(line, folder, dirname(path))

    def mentions(self, program: str) -> bool:
        """Return whether a command names a program, with any version, or as a variable such as `$DEEPCOPY_GEN`."""
        name = _plain(program)
        words = (_plain(basename(word)) for command in self.commands for word in command)
        return bool(name) and any(word == name or word.startswith((f"{name}-v", f"{name}@")) for word in words)

    def _follow_line(self, line: str, folder: str, home: str) -> None:
        """Add a command that is run in `folder`, and that is written in a file of the folder `home`."""
        if line.lstrip().startswith("#"):
            return
        words = _WORD.findall(line)
        self.commands.append(words)
        for before, word in pairwise(["", *words]):
            if before in ("cd", "pushd", "-C"):
                folder = _resolve(folder, word)
            for base in (folder, home, ""):
                self.follow_script(_resolve(base, word), folder)
        if "make" in words:
            for word in words[words.index("make") + 1 :]:
                self.follow_target(word, folder)

    def _read_makefile(self, folder: str) -> Makefile:
        return Makefile(self._inventory.read(join(folder, "Makefile")).decode(errors="replace"))


def _resolve(folder: str, word: str) -> str:
    """Return a path from the root. A leading slash is taken for what is left of `$ROOT/`."""
    path = normpath(join(folder, word.lstrip("/")))
    return "" if path == "." else path


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")
