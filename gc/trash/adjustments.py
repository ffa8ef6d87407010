"""What must change in a saved object of a built-in kind, for the server to take it and for it to do no harm."""

from collections.abc import Callable, Iterator, Mapping

from ...core.notes import Note
from ...kube.metadata import OwnerReference
from . import messages
from .bodies import JsonObject

_ACCOUNT_UID = "kubernetes.io/service-account.uid"
_FINISHED_GATE = "kfork/finished"

_Adjustment = Callable[[JsonObject, Mapping[str, str]], Iterator[Note]]


def adjust(resource: str, body: JsonObject, new_uids: Mapping[str, str]) -> list[Note]:
    """Change an object that is about to be created, and return what its user must know.

    `new_uids` has the UID that its `token_account` has now, by the one that it had.
    """
    adjustment = _ADJUSTMENTS.get(resource)
    return list(adjustment(body, new_uids)) if adjustment else []


def token_account(body: JsonObject) -> list[OwnerReference]:
    """Return a reference to the ServiceAccount whose token a Secret holds, if it is such a Secret."""
    if (body["kind"], body.get("type")) != ("Secret", "kubernetes.io/service-account-token"):
        return []
    annotations = body["metadata"]["annotations"]
    name, uid = annotations.get("kubernetes.io/service-account.name"), annotations.get(_ACCOUNT_UID)
    return [OwnerReference("v1", "ServiceAccount", name, uid)] if name and uid else []


def _job(body: JsonObject, _: Mapping[str, str]) -> Iterator[Note]:
    # The selector that the server made from its old UID is refused, unless it counts as the user's own.
    body["spec"]["manualSelector"] = True
    conditions: list[JsonObject] = body.get("status", {}).get("conditions") or []
    if any(each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in conditions):
        body["spec"]["suspend"] = True
        yield messages.JOB_SUSPENDED()


def _pod(body: JsonObject, _: Mapping[str, str]) -> Iterator[Note]:
    spec = body["spec"]
    if spec.pop("ephemeralContainers", None):
        yield messages.DEBUG_CONTAINERS_LEFT_OUT()
    if body.get("status", {}).get("phase") in ("Succeeded", "Failed"):
        # A Pod that names its node can't have a gate.
        spec.pop("nodeName", None)
        spec["schedulingGates"] = [{"name": _FINISHED_GATE}]
        yield messages.POD_GATED(gate=_FINISHED_GATE)


def _claim(body: JsonObject, _: Mapping[str, str]) -> Iterator[Note]:
    # With this annotation, a claim whose volume names another UID counts as lost for good.
    if body["metadata"]["annotations"].pop("pv.kubernetes.io/bind-completed", None):
        yield messages.CLAIM_UNBOUND(volume=body["spec"].get("volumeName", ""))


def _secret(body: JsonObject, new_uids: Mapping[str, str]) -> Iterator[Note]:
    annotations = body["metadata"]["annotations"]
    old_uid = annotations.get(_ACCOUNT_UID)
    if new_uids.get(old_uid, old_uid) != old_uid:
        # The token controller deletes a Secret that names an account which is gone.
        annotations[_ACCOUNT_UID] = new_uids[old_uid]
        body.get("data", {}).pop("token", None)
        yield messages.TOKEN_RENEWED()


_ADJUSTMENTS: dict[str, _Adjustment] = {
    "jobs.batch": _job,
    "persistentvolumeclaims": _claim,
    "pods": _pod,
    "secrets": _secret,
}
