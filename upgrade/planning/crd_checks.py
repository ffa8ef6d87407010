"""Checking whether a cluster is ready for the new release's CRDs."""

from collections.abc import Sequence
from pathlib import Path

from ...core.findings import Finding
from ...kube.client import Client
from ..crds.definitions import Crd, NewCrd, crd_path
from ..crds.migrator import Migrator
from ..crds.results import CrdResult, MigrationResult
from ..crds.settings import Migration
from . import messages

# A plan should report an outage rather than wait for its end.
_RETRY_TIMEOUT_SECONDS = 10
# CRDs are large.
_CRDS_PER_PAGE = 50


async def check_crds(
    client: Client, new_crds: Sequence[NewCrd], *, backup: Path | None, allow_pruning: bool
) -> tuple[list[CrdResult], list[Finding]]:
    """Migrate to the new CRDs in a dry run, and return the results and the findings.

    Without new CRDs, only note the live ones whose objects may be stored in several versions.
    """
    if not new_crds:
        return [], await _find_old_stored_versions(client)
    settings = Migration(dry_run=True, timeout=_RETRY_TIMEOUT_SECONDS, backup=backup, allow_pruning=allow_pruning)
    result = MigrationResult()
    await Migrator(new_crds, settings, result).run(client)
    return result.crds, result.findings


async def _find_old_stored_versions(client: Client) -> list[Finding]:
    findings: list[Finding] = []
    async for page in client.pages(crd_path(), Crd, size=_CRDS_PER_PAGE):
        for crd in page.items or ():
            if len(crd.stored_versions) > 1:
                note = messages.OLD_STORED_VERSIONS(versions=" and ".join(crd.stored_versions))
                findings.append(Finding("old-stored-versions", "note", crd.metadata.name, None, str(note)))
    return findings
