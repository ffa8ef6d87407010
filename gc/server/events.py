"""The Kubernetes Events that the collector records about objects."""

import hashlib
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from ...core.notes import Note
from ...kube.resources import Resource
from ..model.objects import ObjectNode

# Tools select a collector's Events by the name of kube-controller-manager's. `reportingComponent` tells them apart.
_SOURCE = "garbage-collector-controller"


class KubernetesEvent(NamedTuple):
    """What an Event says."""

    type: Literal["Normal", "Warning"]
    reason: str
    message: Note

    def body(self, resource: Resource, node: ObjectNode) -> dict[str, object]:
        """Return the Event about an object. It is named after its content, so that a restart does not repeat it."""
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        digest = hashlib.sha256(f"{node.uid}{self.message}".encode()).hexdigest()
        return {
            "metadata": {"name": f"kfork-gc.{digest[:20]}"},
            "involvedObject": {
                "apiVersion": resource.api_version,
                "kind": resource.kind,
                "name": node.name,
                "uid": node.uid,
                "namespace": node.namespace,
            },
            "type": self.type,
            "reason": self.reason,
            "message": str(self.message),
            "source": {"component": _SOURCE},
            "reportingComponent": "kfork-gc",
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
