"""What must hold before a CRD's objects are written. Nothing here changes anything."""

import base64
import hashlib
from collections import Counter
from collections.abc import Awaitable, Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from ...core.errors import Refusal
from ...kube.client import METADATA_LIST, Page
from ...kube.errors import ApiError
from ...kube.paths import api_path
from .definitions import Crd, NewCrd, Schema, crd_path
from .patience import OutageError, Patient
from .pruning import Misfit, misfits, narrowed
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
    applying = server.ask("PATCH", path, Item, query=query, body=new.body, content_type=content_type)
    objection = await _objection(applying, is_migrated)
    # An apply by kfork keeps the fields that their owner's apply would remove. A replacement does not.
    if objection and (live := await server.client.send("GET", path)).status == 200:
        meta = new.body["metadata"] | {"resourceVersion": live.decode(Item).metadata.resource_version}
        replacing = server.ask("PUT", path, Item, query={"dryRun": "All"}, body=new.body | {"metadata": meta})
        objection = await _objection(replacing, is_migrated)
    if objection:
        raise Refusal(f"the server would refuse the CRD of {new.place}: {objection}", "Correct the CRD.")


async def _objection(request: Awaitable[Item], is_migrated: bool) -> str | None:
    try:
        await request
    except ApiError as error:
        if error.status not in (400, 422):
            raise
        causes = error.details.causes or ()
        others = [f"{c.field}: {c.message}" for c in causes if not c.field.startswith("status.storedVersions")]
        return None if causes and not others and not is_migrated else "; ".join(others) or error.cause
    return None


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


class Harm(NamedTuple):
    """Fields, in words."""

    pruned: list[str]
    mistyped: list[str]


async def harm_to(server: Patient, live: Crd, versions: Iterable[str], targets: list[Schema], page_size: int) -> Harm:
    """What the schemas would do to objects of these versions. Objects are read only where a schema is narrower."""
    harm = Harm([], [])
    for version in versions:
        at_risk = list(dict.fromkeys(path for target in targets for path in narrowed(live.schema(version), target)))
        if at_risk and version not in live.served:
            harm.pruned.extend(f"{path} (if any object has it: {version} is not served)" for path in at_risk)
        elif at_risk:
            counts = Counter[Misfit]()
            async for page in server.pages(live.path(version), dict[str, Any], page_size):
                for item in page.items or ():
                    counts.update({misfit for target in targets for misfit in misfits(item, target)})
            for (path, is_mistyped), number in counts.most_common():
                (harm.mistyped if is_mistyped else harm.pruned).append(f"{path} (in {number})")
    return harm
