"""The wording of findings about Helm's release records. A record holds secrets, so nothing here quotes one."""

from ...core.notes import NoteTemplate

STORED_IN_RELEASE = NoteTemplate(
    "helm-release-stores-api",
    "Revision {revision} of the Helm release {release} has this in its manifest: {problem} Upgrade the release before "
    "the cluster, or else `helm upgrade` fails until the record is corrected, as with the plugin mapkubeapis.",
)
DAMAGED_RECORD = NoteTemplate(
    "helm-release-damaged", "Could not be read: this record of a Helm release is damaged, or is too large."
)
