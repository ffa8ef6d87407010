"""The manifests of a Deployment that runs the collector, with no more permissions than it uses."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from . import messages
from .server.brake_lease import brake_namespace
from .settings import DEFAULT_HEALTH_PORT, DNS_LABEL, Settings

_SECRET_FOLDER = "/etc/kfork"
_SECRET_KEY = re.compile(r"[-\w][-.\w]*", re.ASCII)
# The volume is larger than the trash's limit by this factor, for the file system's own needs.
_VOLUME_MARGIN = 1.25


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
    # The storage class of the trash's volume. None is the cluster's default.
    storage_class: str | None = None
    # Whether to add a ServiceMonitor and alert rules, which need the Prometheus Operator's CRDs.
    prometheus: bool = False


def render_manifests(deployment: DeploymentOptions, settings: Settings) -> str:
    """Return the manifests as YAML documents."""
    # Imported here, so that a running collector does not hold Jinja2 in memory.
    from importlib.metadata import version

    from ..core.formats.templates import environment

    if not DNS_LABEL.fullmatch(deployment.name):
        raise messages.INVALID_DEPLOYMENT_NAME(name=deployment.name)
    if not DNS_LABEL.fullmatch(deployment.namespace):
        raise messages.INVALID_DEPLOYMENT_NAMESPACE(namespace=deployment.namespace)
    if (settings.clusters or settings.all_clusters or settings.recursive) and not deployment.kubeconfig_secret:
        raise messages.KUBECONFIG_SECRET_NEEDED()
    storage_class = deployment.storage_class
    if storage_class is not None and not all(map(DNS_LABEL.fullmatch, storage_class.split("."))):
        raise messages.INVALID_STORAGE_CLASS(name=storage_class)
    for access in settings.shard_access:
        if not deployment.kubeconfig_secret or (
            access.kubeconfig and not _SECRET_KEY.fullmatch(str(access.kubeconfig))
        ):
            raise messages.SHARD_KUBECONFIG_NOT_A_KEY(shard=access.shard)
    trash = None if settings.dry_run else settings.trash
    if trash and (not trash.folder.is_absolute() or str(trash.folder) in ("/", "/tmp", _SECRET_FOLDER)):
        raise messages.TRASH_NOT_A_MOUNT(folder=trash.folder)
    template = environment(Path(__file__).parent).get_template("manifests.yaml.j2")
    return template.render(
        deployment=deployment,
        image=deployment.image or f"kfork:{version('kfork')}",
        arguments=_container_arguments(deployment, settings),
        writes=not settings.dry_run,
        replicas=1 if settings.dry_run else deployment.replicas,
        # Unlike the other names, a Service's must begin with a letter.
        service_name=deployment.name if deployment.name[0].isalpha() else f"gc-{deployment.name}"[:63].rstrip("-"),
        port=DEFAULT_HEALTH_PORT,
        secret_folder=_SECRET_FOLDER,
        only_namespace=settings.namespace,
        brake_namespace=settings.max_deletions and brake_namespace(settings.namespace),
        trash_folder=trash and str(trash.folder),
        volume_size=trash and f"{math.ceil(trash.max_bytes * _VOLUME_MARGIN / 2**20)}Mi",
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
        arguments.append(f"--kubeconfig={_SECRET_FOLDER}/kubeconfig")
    if settings.context:
        arguments.append(f"--context={settings.context}")
    if settings.all_clusters:
        arguments.append("--all-clusters")
    arguments += [f"--cluster={name}" for name in settings.clusters]
    arguments += [f"--shard={name}" for name in settings.shards]
    for access in settings.shard_access:
        if access.kubeconfig:
            arguments.append(f"--shard-kubeconfig={access.shard}={_SECRET_FOLDER}/{access.kubeconfig}")
        if access.context:
            arguments.append(f"--shard-context={access.shard}={access.context}")
    arguments += _scope_arguments(settings) + _safeguard_arguments(settings)
    if not settings.dry_run and not deployment.kubeconfig_secret:
        arguments.append(f"--lease-namespace={deployment.namespace}")
    arguments += [
        f"--resync-period={settings.resync_period:g}s",
        f"--qps={settings.qps:g}",
        f"--workers={settings.workers}",
    ]
    # The kubelet would expand $(NAME) in an argument.
    return [argument.replace("$", "$$") for argument in arguments]


def _scope_arguments(settings: Settings) -> list[str]:
    arguments = [f"--ignore={name}" for name in settings.ignore] + [f"--only={name}" for name in settings.only]
    if settings.namespace:
        arguments.append(f"--namespace={settings.namespace}")
    if settings.recursive:
        arguments.append("--recursive")
    return arguments


def _safeguard_arguments(settings: Settings) -> list[str]:
    arguments = ["--record-events"] if settings.record_events else []
    if settings.max_deletions:
        arguments.append(f"--max-deletions={settings.max_deletions}")
    if trash := settings.trash:
        arguments += [
            f"--trash={trash.folder}",
            f"--trash-max-age={math.ceil(trash.max_age)}s",
            f"--trash-max-size={trash.max_bytes}",
        ]
    return arguments
