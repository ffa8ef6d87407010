"""The resources that a server serves, as plain data. `discovery` reads them."""

from dataclasses import dataclass, field

from .paths import group_of


@dataclass(frozen=True)
class Resource:
    """A top-level resource in one API version, such as deployments in apps/v1."""

    api_version: str
    kind: str
    plural: str
    namespaced: bool
    verbs: frozenset[str]
    short_names: tuple[str, ...] = field(default=(), compare=False)

    @property
    def group(self) -> str:
        """The API group, which is empty for the core group."""
        return group_of(self.api_version)

    @property
    def name(self) -> str:
        """The name `PLURAL.GROUP`, which is the same in every version, and is also the name of the resource's CRD."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def matches_name(self, text: str) -> bool:
        """Return whether `text` names this resource, as it would for kubectl.

        That is a kind, a plural or a short name, optionally followed by `.GROUP` or `.VERSION.GROUP`.
        """
        word, _, qualifier = text.lower().partition(".")
        version_and_group = ".".join(reversed(self.api_version.split("/")))
        names = (self.kind.lower(), self.plural, *self.short_names)
        return word in names and qualifier in ("", self.group, version_and_group)


@dataclass
class Discovery:
    """The resources that a server serves, and the group versions that could not be read."""

    # Within a group, the server's preferred version comes first.
    resources: list[Resource] = field(default_factory=list[Resource])
    # By group version, why it could not be read.
    failures: dict[str, str] = field(default_factory=dict[str, str])
    # By group version, the HTTP status of each failure that had one.
    failure_statuses: dict[str, int] = field(default_factory=dict[str, int])

    def preferred(self) -> list[Resource]:
        """Return each resource once, in the most preferred version that has it."""
        chosen: dict[tuple[str, str], Resource] = {}
        for resource in self.resources:
            chosen.setdefault((resource.group, resource.plural), resource)
        return list(chosen.values())
