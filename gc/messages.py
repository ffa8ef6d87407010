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
INVALID_WORKERS = ErrorTemplate("gc-invalid-workers", "--workers is {workers}", "Give at least 1.")
INVALID_RESYNC_PERIOD = ErrorTemplate(
    "gc-invalid-resync-period", "--resync-period must be more than zero", "Give a time such as 30s."
)
INVALID_LEASE_DURATION = ErrorTemplate(
    "gc-invalid-lease-duration", "--lease-duration must be at least a second", "Give a time such as 15s."
)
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
