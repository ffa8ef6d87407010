"""Finding the upstream changes that a multi-tenant fork must decide about.

Each new controller, admission plugin or staging module must be wired in, or left out on purpose.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from ...core.errors import KforkError
from ...core.git import Changes, Entry, Repository
from ...core.go.derived import is_derived
from ...core.go.kubernetes_version import kubernetes_of
from ..model import Plan
from . import messages
from .go_declarations import string_constants
from .model import UpstreamChanges

_CONTROLLER_NAMES_FILE = re.compile(r"(?:^|/)names/controller_names\.go$")
_CONTROLLER_FILE = re.compile(r"^(?P<folder>pkg/controllers?/[^/]+)/.*\.go$")
_ADMISSION_FILE = re.compile(r"(?:^|/)admission/.*(?<!_test)\.go$")
# A go.mod that lies deeper than three folders belongs to an example or a tool inside a staging module.
_STAGING_GO_MOD = re.compile(r"^staging/src/(?P<module>[^/]+(?:/[^/]+){0,2})/go\.mod$")


class ReleaseCatalog(Protocol):
    """What is known of the releases of Kubernetes. The caller supplies it: `rebase` may not import `lifecycle`."""

    def removed_apis(self, old: str, new: str) -> Sequence[str]:
        """Return the APIs that `old` serves and `new` does not, or raise `KforkError` if that is not known."""
        ...

    def changed_settings(self, old: str, new: str) -> tuple[dict[str, list[str]], tuple[str, ...]]:
        """Return the names of the settings that change, by heading, and a sentence on each thing that is not known."""
        ...


def find_upstream_changes(repo: Repository, plan: Plan, catalog: ReleaseCatalog) -> UpstreamChanges:
    """Compare the two bases of a plan, in the places where Kubernetes keeps each kind of component."""
    old_base = plan.fork_point
    new_base = plan.onto.commit
    changes = {path: change for path, change in repo.diffs.between(old_base, new_base).items() if not is_derived(path)}
    old_release = kubernetes_of(repo, old_base)
    new_release = kubernetes_of(repo, new_base)
    removed_apis = None
    apis_unknown = None
    settings: dict[str, list[str]] = {}
    settings_unknown: tuple[str, ...] = ()
    if old_release and new_release:
        settings, settings_unknown = catalog.changed_settings(old_release, new_release)
        try:
            removed_apis = tuple(catalog.removed_apis(old_release, new_release))
        except KforkError as error:
            apis_unknown = error.cause
    else:
        apis_unknown = str(messages.RELEASES_UNKNOWN())
    return UpstreamChanges(
        commits=repo.history.count(new_base, f"^{old_base}"),
        controllers=_new_controllers(repo, old_base, changes),
        admission_plugins=_new_constants(repo, changes, _ADMISSION_FILE, "PluginName"),
        staging_modules=tuple(match["module"] for match in _match_new_files(changes, _STAGING_GO_MOD)),
        old_release=old_release,
        new_release=new_release,
        removed_apis=removed_apis,
        apis_unknown=apis_unknown,
        settings=settings,
        settings_unknown=settings_unknown,
    )


def _new_controllers(repo: Repository, old_base: str, changes: Changes) -> tuple[str, ...]:
    """Return the names added to Kubernetes' list of controllers or, if no such list changed, the new folders."""
    if any(_CONTROLLER_NAMES_FILE.search(path) for path in changes):
        return _new_constants(repo, changes, _CONTROLLER_NAMES_FILE, "Controller")
    folders = {match["folder"] for match in _match_new_files(changes, _CONTROLLER_FILE)}
    return tuple(sorted(folder for folder in folders if not repo.objects.entry(old_base, folder)))


def _new_constants(repo: Repository, changes: Changes, paths: re.Pattern[str], name_suffix: str) -> tuple[str, ...]:
    """Return the values that the files matching `paths` gained, among constants whose names end in `name_suffix`."""

    def values_in(entries: Iterable[Entry | None]) -> set[str]:
        sources = (repo.objects.read(entry.id) for entry in entries if entry and entry.is_file)
        return {value for source in sources for value in string_constants(source, name_suffix)}

    matching = [change for path, change in changes.items() if paths.search(path)]
    before = values_in(change.old for change in matching)
    after = values_in(change.new for change in matching)
    return tuple(sorted(after - before))


def _match_new_files(changes: Changes, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """Return the matches of a pattern among the paths of the files that were added."""
    matches = (pattern.search(path) for path, change in changes.items() if change.old is None)
    return [match for match in matches if match]
