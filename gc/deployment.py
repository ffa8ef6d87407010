"""The manifests of a Deployment that runs the collector, with no more permissions than it uses."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import messages
from .settings import DEFAULT_HEALTH_PORT, Settings

_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


@dataclass(frozen=True, kw_only=True)
class DeploymentOptions:
    """How to deploy the collector."""

    # The name of the Deployment, its ServiceAccount, its RBAC objects and its Lease.
    name: str = "kfork-gc"
    namespace: str = "kfork-system"
    # None is `kfork`, tagged with this version.
    image: str | None = None
    # A dry run always has one replica, since it elects no leader.
    replicas: int = 2
    # A Secret with the key `kubeconfig`, to collect elsewhere than in the cluster that the pods run in.
    kubeconfig_secret: str | None = None


def render_manifests(deployment: DeploymentOptions, settings: Settings) -> str:
    """Return the manifests as YAML documents."""
    # Imported here, so that a running collector does not hold Jinja2 in memory.
    from importlib.metadata import version

    from ..core.formats.templates import environment

    if not _DNS_LABEL.fullmatch(deployment.name):
        raise messages.INVALID_DEPLOYMENT_NAME(name=deployment.name)
    if not _DNS_LABEL.fullmatch(deployment.namespace):
        raise messages.INVALID_DEPLOYMENT_NAMESPACE(namespace=deployment.namespace)
    if (settings.clusters or settings.all_clusters) and not deployment.kubeconfig_secret:
        raise messages.KUBECONFIG_SECRET_NEEDED()
    template = environment(Path(__file__).parent).get_template("manifests.yaml.j2")
    return template.render(
        deployment=deployment,
        image=deployment.image or f"kfork:{version('kfork')}",
        arguments=_container_arguments(deployment, settings),
        writes=not settings.dry_run,
        port=DEFAULT_HEALTH_PORT,
    )


def _container_arguments(deployment: DeploymentOptions, settings: Settings) -> list[str]:
    """Return the arguments with which kfork runs in the pod."""
    # It listens on every interface, because the kubelet's probes do not come through the pod's loopback.
    arguments = ["gc", "run", "--format=json", f"--listen=0.0.0.0:{DEFAULT_HEALTH_PORT}"]
    if settings.dry_run:
        arguments.append("--dry-run")
    else:
        arguments += ["--leader-elect", f"--lease-name={deployment.name}"]
    if deployment.kubeconfig_secret:
        arguments.append("--kubeconfig=/etc/kfork/kubeconfig")
    if settings.context:
        arguments.append(f"--context={settings.context}")
    if settings.all_clusters:
        arguments.append("--all-clusters")
    arguments += [f"--cluster={name}" for name in settings.clusters]
    arguments += [f"--shard={name}" for name in settings.shards]
    arguments += [f"--ignore={name}" for name in settings.ignore]
    if not settings.dry_run and not deployment.kubeconfig_secret:
        arguments.append(f"--lease-namespace={deployment.namespace}")
    arguments += [
        f"--resync-period={settings.resync_period:g}s",
        f"--qps={settings.qps:g}",
        f"--workers={settings.workers}",
    ]
    # The kubelet would expand $(NAME) in an argument.
    return [argument.replace("$", "$$") for argument in arguments]
