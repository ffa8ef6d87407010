"""Where something happened: the names by which the log, the reports and the metrics know a cluster or a shard."""

from typing import NamedTuple


class Location(NamedTuple):
    """A logical cluster, or a whole shard. What is not known is empty, as everything is on plain Kubernetes."""

    # The cluster as the user named it, or else its id. For a whole shard, the shard's name.
    name: str = ""
    # The logical cluster's id, such as 20n39x01g1qj7qlo, and the path of its workspace, such as root:org.
    id: str = ""
    path: str = ""
    shard: str = ""

    @staticmethod
    def of_shard(name: str) -> "Location":
        """Return the location of a whole shard."""
        return Location(name, shard=name)

    def __str__(self) -> str:
        """Return the path and the id, as far as they are known and differ."""
        return " ".join(dict.fromkeys(filter(None, (self.path or self.name, self.id))))
