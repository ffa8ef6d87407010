"""A Deployment that runs the collector, with no more rights than it uses."""

import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from ..core.errors import KforkError
from ..core.formats.templates import environment
from .health import DEFAULT_ADDRESS
from .settings import Settings

_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


@dataclass(frozen=True, kw_only=True)
class Deployment:
    name: str = "kfork-gc"
    namespace: str = "kfork-system"
    # None is `kfork` at this version.
    image: str | None = None
    replicas: int = 2
    # A Secret with the key `kubeconfig`, to collect elsewhere than in the cluster that the pods run in.
    kubeconfig_secret: str | None = None


def render(deployment: Deployment, settings: Settings) -> str:
    for flag, value in (("--name", deployment.name), ("--namespace", deployment.namespace)):
        if not _LABEL.fullmatch(value):
            raise KforkError(f"{flag}: `{value}` is not a DNS label", "Use lower-case letters, digits and dashes.")
    if (settings.clusters or settings.all_clusters) and not deployment.kubeconfig_secret:
        raise KforkError(
            "a pod's own account can't reach kcp's logical clusters", "Name a Secret with --kubeconfig-secret."
        )
    return (
        environment(Path(__file__).parent)
        .get_template("manifests.yaml.j2")
        .render(
            deployment=deployment,
            image=deployment.image or f"kfork:{version('kfork')}",
            arguments=_arguments(deployment, settings),
            writes=not settings.dry_run,
            port=DEFAULT_ADDRESS[1],
        )
    )


def _arguments(deployment: Deployment, settings: Settings) -> list[str]:
    # The kubelet's probes come from outside the pod's loopback.
    arguments = ["gc", "run", "--format=json", f"--listen=0.0.0.0:{DEFAULT_ADDRESS[1]}"]
    arguments += ["--dry-run"] if settings.dry_run else ["--leader-elect", f"--lease-name={deployment.name}"]
    arguments += ["--kubeconfig=/etc/kfork/kubeconfig"] if deployment.kubeconfig_secret else []
    arguments += [f"--context={settings.context}"] if settings.context else []
    arguments += ["--all-clusters"] if settings.all_clusters else []
    for flag, values in (("cluster", settings.clusters), ("shard", settings.shards), ("ignore", settings.ignore)):
        arguments += [f"--{flag}={value}" for value in values]
    if not settings.dry_run and not deployment.kubeconfig_secret:
        arguments.append(f"--lease-namespace={deployment.namespace}")
    arguments += [
        f"--resync-period={settings.resync_period:g}s",
        f"--qps={settings.qps:g}",
        f"--workers={settings.workers}",
    ]
    # The kubelet expands $(NAME) in arguments.
    return [argument.replace("$", "$$") for argument in arguments]
