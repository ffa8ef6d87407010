"""The warning about a watched API version that the catalog says is going away."""

from ...core.notes import Note
from ...kube.resources import Resource
from ...lifecycle.internal import removal_notice
from . import messages


def deprecation_warning(resource: Resource) -> Note | None:
    """Return a warning if the newest known release has removed this version of a resource, or plans to.

    A deprecation with no planned removal gets none, since the watch will go on working.
    """
    notice = removal_notice(resource.api_version, resource.kind)
    return messages.VERSION_GOING_AWAY(notice=notice) if notice else None
