"""Reading the rules of a Makefile as text. `make --dry-run` would run its `$(shell ...)` calls and its sub-makes."""

import re
from collections import defaultdict

_ASSIGNMENT = re.compile(r"(?:export\s+|override\s+)*(?P<name>[\w.-]+)\s*(?P<operator>:{0,3}=|[?+]=)\s*(?P<value>.*)")
_RULE = re.compile(r"(?P<targets>[^:=]+?)\s*::?(?!=)(?P<prerequisites>[^;]*);?(?P<command>.*)")
_INNERMOST_REFERENCE = re.compile(r"(?<!\$)\$[({]([^(){}]*)[)}]")
# Limits for variables that refer to themselves.
_MAX_EXPANSIONS = 20
_MAX_EXPANDED_LENGTH = 100_000


class Makefile:
    """The rules of one Makefile. Both sides of a conditional count, and what can't be expanded is left out."""

    def __init__(self, text: str) -> None:
        self._variables = {"MAKE": "make"}
        self._prerequisites: dict[str, list[str]] = defaultdict(list)
        self._commands: dict[str, list[str]] = defaultdict(list)
        targets: list[str] = []
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").split("\n"):
            statement = line.partition("#")[0].strip()
            if line.startswith("\t"):
                for target in targets:
                    self._commands[target].append(line.strip().lstrip("@+-"))
            elif assignment := _ASSIGNMENT.fullmatch(statement):
                self._assign(assignment["name"], assignment["operator"], assignment["value"])
            elif rule := _RULE.fullmatch(statement):
                targets = self._expand(rule["targets"]).split()
                for target in targets:
                    self._prerequisites[target] += self._expand(rule["prerequisites"]).split()
                    self._commands[target].append(rule["command"])

    def has(self, target: str) -> bool:
        """Return whether a rule makes this target."""
        return target in self._prerequisites

    def prerequisites(self, target: str) -> list[str]:
        """Return what must be made before a target."""
        return self._prerequisites.get(target, [])

    def commands(self, target: str) -> list[str]:
        """Return the lines of a target's recipe, with their variables expanded."""
        return [self._expand(line) for line in self._commands.get(target, [])]

    def _assign(self, name: str, operator: str, value: str) -> None:
        if operator == "?=":
            self._variables.setdefault(name, value)
        elif operator == "+=":
            self._variables[name] = f"{self._variables.get(name, '')} {value}"
        else:
            self._variables[name] = value if operator == "=" else self._expand(value)

    def _expand(self, text: str) -> str:
        for _ in range(_MAX_EXPANSIONS):
            text, count = _INNERMOST_REFERENCE.subn(lambda found: self._value(found[1]), text[:_MAX_EXPANDED_LENGTH])
            if not count:
                break
        return text

    def _value(self, reference: str) -> str:
        """Return the value of a variable, or of one of the functions with which targets are commonly named."""
        function, _, arguments = reference.partition(" ")
        if function == "addprefix":
            prefix, _, words = arguments.partition(",")
            return " ".join(prefix.strip() + word for word in words.split())
        if function in ("abspath", "realpath"):
            return arguments
        return self._variables.get(reference, "")
