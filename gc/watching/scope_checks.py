"""Checking that one cluster has what the settings name and grants what they need, so that a typo is not "clean"."""

import asyncio
import math
from contextlib import suppress

from ...core.errors import KforkError
from ...core.findings import Severity
from ...core.notes import Note
from ...kube.client import Client
from ..model.objects import ResourceCollection
from ..model.resource_names import NAMESPACE_RESOURCE, NAMESPACES
from ..reconcile.cluster_state import ClusterState
from ..server.api import ClusterApi
from ..server.rights import may_collect_any
from . import messages
from .watch_set import WatchSet

_RIGHTS = "rights"


class ScopeChecks:
    """Reports and withdraws the problems of one cluster that no watch would show."""

    def __init__(self, cluster: ClusterState, watches: WatchSet, *, is_named: bool) -> None:
        """Only a cluster that `is_named` must have the namespace and the kinds. One below it need not."""
        self._cluster = cluster
        self._watches = watches
        self._is_named = is_named
        self._asked_at = -math.inf

    async def run(self, client: Client) -> None:
        """Check the cluster. The checks that take requests are made at most once in a resync period."""
        cluster = self._cluster
        settings = cluster.services.settings
        is_narrowed = bool(settings.namespace or settings.only)
        # To an administrator, kcp shows any name as an empty cluster.
        is_empty = cluster.graph.is_empty() and not is_narrowed and not self._watches.failing()
        self._set(client.server, "cluster-empty", is_empty and messages.CLUSTER_EMPTY())
        if self._is_named:
            self._check_scope()
        now = asyncio.get_running_loop().time()
        if now >= self._asked_at + settings.resync_period:
            self._asked_at = now
            # A failed request leaves its problem as it is. The heartbeat reports a server that fails.
            with suppress(KforkError):
                await self._check_namespace(client)
            with suppress(KforkError):
                await self._check_rights(client)

    def _check_scope(self) -> None:
        """Say what a narrow scope leaves unprotected, and which of its names match nothing."""
        settings, kinds = self._cluster.services.settings, self._cluster.apis.kinds
        if settings.namespace:
            self._set(f"--namespace {settings.namespace}", "scope-limited", messages.ONLY_NAMESPACE(), "warning")
        if settings.only:
            self._set("--only", "scope-limited", messages.ONLY_KINDS(names=settings.only), "warning")
        for name in settings.only:
            self._set(name, "only-unmatched", not (kinds and kinds.collects(name)) and messages.ONLY_UNMATCHED())

    async def _check_namespace(self, client: Client) -> None:
        namespace = self._cluster.services.settings.namespace
        if namespace and self._is_named:
            collection = ResourceCollection.of(NAMESPACE_RESOURCE)
            exists = not self._cluster.graph.is_empty() or await ClusterApi(client).read(
                NAMESPACE_RESOURCE, "", namespace, collection
            )
            self._set(f"{NAMESPACES}/{namespace}", "namespace-missing", not exists and messages.NAMESPACE_MISSING())

    async def _check_rights(self, client: Client) -> None:
        """Find out whether the user may delete at all, which would otherwise show only once there is garbage."""
        services = self._cluster.services
        resources = [watch.resource for watch in self._watches.by_name.values() if not watch.error]
        if self._is_named and resources and not services.settings.dry_run and not services.is_sweep:
            may_delete = await may_collect_any(client, resources, services.settings.scope.namespace)
            self._set(_RIGHTS, "may-not-delete", not may_delete and messages.MAY_NOT_DELETE())

    def _set(self, subject: str, rule: str, note: Note | bool, severity: Severity = "error") -> None:
        """Report a problem if there is a `note`, and withdraw it otherwise."""
        if isinstance(note, Note):
            self._cluster.report_problem(subject, rule, severity, note)
        else:
            self._cluster.withdraw_problem(subject)
