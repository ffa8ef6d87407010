"""The other commands that a repository seems to have a use for."""

from collections.abc import Iterator

from ...core.git import Repository
from ...core.go.derived import is_go_source
from ...core.go.kubernetes_version import release_depended_on
from ...core.notes import Note
from .. import messages
from .inventory import Inventory

_UPSTREAM_COPYRIGHT = "The Kubernetes Authors"
_COPY_FOLDERS = {"third_party", "thirdparty", "forked"}


def offers(repo: Repository, tip: str, inventory: Inventory, *, is_fork: bool) -> Iterator[Note]:
    """Yield advice to bump a repository that is no fork, and to look for copies in one that seems to have some."""
    if not is_fork and (release := release_depended_on(repo, tip)):
        yield messages.OFFER_BUMP(release=release)
    sources = {path for path in inventory.paths if is_go_source(path)} - inventory.producers.keys()
    # In a project of Kubernetes' own, every file has that copyright.
    upstreams = sources.intersection(inventory.containing(_UPSTREAM_COPYRIGHT))
    likely = {path for path in sources if _COPY_FOLDERS.intersection(path.split("/"))}
    likely |= upstreams if len(upstreams) * 2 < len(sources) else set[str]()
    if likely:
        yield messages.OFFER_COPIES(files=len(likely))
