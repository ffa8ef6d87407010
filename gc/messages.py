"""The wording of the errors about the collector's settings and manifests."""

from ..core.errors import ErrorTemplate

CLUSTERS_AND_ALL_CLUSTERS = ErrorTemplate(
    "gc-clusters-and-all-clusters", "--cluster and --all-clusters exclude each other", "Give one of them."
)
SHARD_WITHOUT_ALL_CLUSTERS = ErrorTemplate(
    "gc-shard-without-all-clusters", "--shard goes with --all-clusters", "Add --all-clusters."
)
INVALID_QPS = ErrorTemplate(
    "gc-invalid-qps", "--qps is {qps}", "Give a number of requests a second, or 0 for no limit."
)
INVALID_IGNORE = ErrorTemplate(
    "gc-invalid-ignore", "--ignore: `{name}` is not one resource or group", "Repeat the flag for each."
)
INVALID_ONLY = ErrorTemplate(
    "gc-invalid-only", "--only: `{name}` is not one resource or group", "Repeat the flag for each."
)
INVALID_NAMESPACE = ErrorTemplate(
    "gc-invalid-namespace", "`{namespace}` is not the name of a namespace", "Name one namespace, or leave the flag out."
)
TENANT_OPTION_WITH_ALL_CLUSTERS = ErrorTemplate(
    "gc-tenant-option-with-all-clusters",
    "--all-clusters excludes --namespace, --only and --recursive",
    "Name the clusters with --cluster, or leave kinds out with --ignore.",
)
INVALID_MAX_DELETIONS = ErrorTemplate(
    "gc-invalid-max-deletions",
    "--max-deletions is {number}",
    "Give a number from 1 to a billion. --dry-run deletes nothing.",
)
INVALID_TRASH_LIMIT = ErrorTemplate(
    "gc-invalid-trash-limit", "the trash's age and size must be more than zero", "Give limits such as 168h and 1Gi."
)
INVALID_WORKERS = ErrorTemplate("gc-invalid-workers", "--workers is {workers}", "Give at least 1.")
INVALID_RESYNC_PERIOD = ErrorTemplate(
    "gc-invalid-resync-period", "--resync-period must be more than zero", "Give a time such as 30s."
)
INVALID_LEASE_DURATION = ErrorTemplate(
    "gc-invalid-lease-duration", "--lease-duration must be at least a second", "Give a time such as 15s."
)
INVALID_POLICY = ErrorTemplate(
    "gc-invalid-policy", "`{policy}` is not a propagation policy", "Give Background, Foreground or Orphan."
)
UID_WITHOUT_NAME = ErrorTemplate("gc-uid-without-name", "--uid goes with KIND/NAME", "Name the object too.")
DRY_RUN_WITH_ELECTION = ErrorTemplate(
    "gc-dry-run-with-election", "a dry run would keep the lease from a real collector", "Leave out --leader-elect."
)

_DNS_LABEL_HINT = "Use lower-case letters, digits and dashes."
INVALID_DEPLOYMENT_NAME = ErrorTemplate(
    "gc-invalid-deployment-name", "--name: `{name}` is not a DNS label", _DNS_LABEL_HINT
)
INVALID_DEPLOYMENT_NAMESPACE = ErrorTemplate(
    "gc-invalid-deployment-namespace", "--namespace: `{namespace}` is not a DNS label", _DNS_LABEL_HINT
)
KUBECONFIG_SECRET_NEEDED = ErrorTemplate(
    "gc-kubeconfig-secret-needed",
    "a pod's own account can't reach kcp's logical clusters",
    "Name a Secret with --kubeconfig-secret.",
)
SHARD_KUBECONFIG_NOT_A_KEY = ErrorTemplate(
    "gc-shard-kubeconfig-not-a-key",
    "the pods can get the credentials of the shard {shard} only from a Secret",
    "Name the Secret with --kubeconfig-secret, and one of its keys with --shard-kubeconfig {shard}=KEY.",
)
TRASH_NOT_A_MOUNT = ErrorTemplate(
    "gc-trash-not-a-mount",
    "--trash: a volume can't be mounted at {folder}",
    "Give an absolute path of its own in the pod, such as /var/lib/kfork.",
)
INVALID_STORAGE_CLASS = ErrorTemplate(
    "gc-invalid-storage-class", "--storage-class: `{name}` is not a valid name", "See `kubectl get storageclasses`."
)
