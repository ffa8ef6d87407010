"""What must hold before a CRD's objects are written. Nothing here changes anything."""

import base64
import hashlib
from collections import Counter
from typing import Any

from msgspec import Struct

from ...core.errors import Refusal
from ...kube.client import METADATA_LIST, Page
from ...kube.errors import ApiError
from ...kube.paths import api_path
from .definitions import Crd, NewCrd, crd_path
from .patience import OutageError, Patient
from .pruning import narrowed, pruned_fields
from .rewriter import Item, Rewriter


def require_storage_kept(live: Crd, new: Crd) -> None:
    if live.storage not in new.versions:
        raise Refusal(
            f"the new CRD drops {live.storage}, which is still the storage version",
            f"First apply a release whose CRD has both {live.storage} and {new.storage}, and stores {new.storage}. "
            f"Then run this again, and apply the new CRD.",
        )


async def rehearse_apply(server: Patient, new: NewCrd, *, is_migrated: bool) -> None:
    """Has the server judge the new CRD. Until the migration, it may object to the stored versions alone."""
    query = {"dryRun": "All", "fieldManager": "kfork", "force": "true"}
    path, content_type = crd_path(new.crd.metadata.name), "application/apply-patch+yaml"
    try:
        await server.ask("PATCH", path, Item, query=query, body=new.body, content_type=content_type)
    except ApiError as error:
        causes = error.details.causes or ()
        others = [f"{c.field}: {c.message}" for c in causes if not c.field.startswith("status.storedVersions")]
        if error.status == 422 and causes and not others and not is_migrated:
            return
        if error.status in (400, 422):
            cause = f"the server would refuse the CRD of {new.place}: {'; '.join(others) or error.cause}"
            raise Refusal(cause, "Correct the CRD, and run the command again.") from error
        raise


class _Resource(Struct, rename="camel"):
    name: str
    storage_version_hash: str = ""


class _Resources(Struct):
    resources: list[_Resource] | None = None


async def await_storage_version(server: Patient, live: Crd, version: str, cluster: str) -> None:
    """A server that has not yet seen the storage version move would store each object in the old one again."""
    group, names = live.spec.group, live.spec.names
    # kcp puts the logical cluster in front.
    old = [
        f"{at}{group}/{name}/{names.kind}" for name in live.stored if name != live.storage for at in ("", f"{cluster}/")
    ]
    hashes = {base64.b64encode(hashlib.sha256(text.encode()).digest()[:8]).decode() for text in old}

    async def attempt() -> None:
        answer = await server.client.send("GET", api_path(f"{group}/{version}"))
        rows = () if answer.status == 404 else answer.decode(_Resources).resources or ()
        found = [row.storage_version_hash for row in rows if row.name == names.plural]
        if not found or found[0] in hashes:
            raise OutageError(f"the server does not yet serve {version} and store {live.storage}", "")

    await server.retry(attempt)


async def probe_conversion(server: Patient, live: Crd, rewriter: Rewriter) -> None:
    """Reading an object in each version, and rehearsing a write, shows that the webhook answers."""
    for version in live.served:
        page = await server.ask("GET", live.path(version), Page[Item], query={"limit": "1"}, accept=METADATA_LIST)
        for item in (page.items or ()) if version == rewriter.version else ():
            await rewriter.rehearse(item.metadata)


async def fields_to_be_pruned(server: Patient, live: Crd, through: str, page_size: int) -> list[str]:
    """In words. A webhook's conversion can't be foreseen, so there this finds nothing."""
    targets = [live.schema(name) for name in dict.fromkeys((live.storage, through))]
    said: list[str] = []
    for version in () if live.has_webhook else (name for name in live.versions if name in (*live.stored, live.storage)):
        at_risk = list(dict.fromkeys(path for target in targets for path in narrowed(live.schema(version), target)))
        if at_risk and version not in live.served:
            said += (f"{path} (if any object has it: {version} is not served)" for path in at_risk)
        elif at_risk:
            counts = Counter[str]()
            async for page in server.pages(live.path(version), dict[str, Any], page_size):
                for item in page.items or ():
                    counts.update({path for target in targets for path in pruned_fields(item, target)})
            said += (f"{path} (in {number})" for path, number in counts.most_common())
    return said
