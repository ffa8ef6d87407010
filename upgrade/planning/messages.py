"""The wording of the errors, findings and steps of `upgrade plan`."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

CRDS_FROM_STDIN = ErrorTemplate(
    "upgrade-plan-crds-from-stdin", "-f: the steps can't name standard input", "Save the CRDs to a file."
)

# Version skew and readiness.

_COMPONENT = "Its {kind} is {version}, "

MINOR_SKIPPED = NoteTemplate(
    "skew-minor-skipped", _COMPONENT + "and can't skip a minor release. Upgrade to {releases} first."
)
DOWNGRADE = NoteTemplate("skew-downgrade", _COMPONENT + "which is newer than the target.")
VERSION_UNKNOWN = NoteTemplate("skew-version-unknown", _COMPONENT + "which can't be compared.")
VERSION_MISSING = NoteTemplate("skew-version-missing", "Its {kind} has no version that could be compared.")
NEWER_THAN_SERVER = NoteTemplate(
    "skew-newer-than-server", _COMPONENT + "which is newer than an API server, at {server}."
)
TOO_OLD = NoteTemplate("skew-too-old", _COMPONENT + "and {target} needs at least {oldest}. Upgrade it first.")
NODE_NOT_READY = NoteTemplate("upgrade-node-not-ready", "Not ready: {reason}.")

# APIs and CRDs.

METRICS_UNREADABLE = NoteTemplate(
    "upgrade-metrics-unreadable", "It gives {status}, so clients that only read a removed API are not seen."
)
UNSERVED_API_REQUESTED = NoteTemplate(
    "upgrade-unserved-api-requested", "A client has asked for this since the server started. {explanation}"
)
OLD_STORED_VERSIONS = NoteTemplate(
    "upgrade-old-stored-versions",
    "It is stored as {versions}. Give -f with the new CRDs to see whether they drop one.",
)

# etcd.

ETCD_READYZ_FAILED = NoteTemplate("upgrade-etcd-readyz-failed", "The API server's check of etcd gives {status}.")
ETCD_UNCHECKED = NoteTemplate(
    "upgrade-etcd-unchecked", "Its members and their versions were not looked at. Give --endpoint."
)
ETCD_ALARM = NoteTemplate("upgrade-etcd-alarm", "It has the alarm {alarm}.")
ETCD_LEARNER = NoteTemplate("upgrade-etcd-learner", "It has the learner {member}. Finish its join, or remove it.")
ETCD_MEMBER_UNRESPONSIVE = NoteTemplate("upgrade-etcd-member-unresponsive", "{member} does not answer: {cause}.")
ETCD_MEMBER_VERSION = NoteTemplate("upgrade-etcd-member-version", "{name} is {version}. {advice}")
ETCD_NEEDS_PATCH_RELEASE = NoteTemplate(
    "upgrade-etcd-needs-patch-release",
    "Upgrade to {safe} before 3.6, where members that were once promoted can become learners again.",
)
ETCD_NEEDS_MINOR_RELEASE = NoteTemplate(
    "upgrade-etcd-needs-minor-release", "etcd can't skip a minor release: the way to 3.6 leads through {safe}."
)

# The titles of the steps.

STEP_BACK_UP_ETCD = NoteTemplate("upgrade-step-back-up-etcd", "Back etcd up")
STEP_MIGRATE_CRDS = NoteTemplate(
    "upgrade-step-migrate-crds",
    "Migrate the CRDs' objects before anything is scaled down, while the old conversion webhooks run",
)
STEP_RESTART_SHARD = NoteTemplate("upgrade-step-restart-shard", "Restart the shard {name} on the new release")
STEP_UPGRADE_EXTERNAL_CONTROL_PLANE = NoteTemplate(
    "upgrade-step-external-control-plane",
    "Upgrade the control plane to {target}; none of it runs on a node, so not with kubeadm",
)
STEP_UPGRADE_NODE = NoteTemplate("upgrade-step-upgrade-node", "Install kubeadm {target}, and upgrade {name}")
STEP_DRAIN = NoteTemplate("upgrade-step-drain", "Drain {name}")
STEP_UPGRADE_KUBELET = NoteTemplate("upgrade-step-upgrade-kubelet", "Install kubelet {target}, and restart it")
STEP_WAIT = NoteTemplate("upgrade-step-wait", "Wait for {name}")
STEP_UNCORDON = NoteTemplate("upgrade-step-uncordon", "Let pods onto {name} again")
STEP_APPLY_CRDS = NoteTemplate("upgrade-step-apply-crds", "Apply the new CRDs, and then their controllers")
CHANGES_UNKNOWN = NoteTemplate(
    "upgrade-changes-unknown",
    "Changes to gates, flags, plugins and configuration are not known: {current} names no release of Kubernetes.",
)
