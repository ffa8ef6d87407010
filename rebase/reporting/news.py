"""What upstream added that a multi-tenant fork must decide about: each needs wiring in, or leaving out on purpose."""

import re
from collections.abc import Callable, Iterator, Sequence

from ...core.errors import KforkError
from ...core.git import Repository
from ...core.go import syntax as gosyntax
from ...core.go.derived import is_derived
from ...core.go.kubernetes_version import kubernetes_of
from ..model import Plan
from .model import News

# The APIs that one release serves and a later one does not.
RemovedApis = Callable[[str, str], Sequence[str]]

_CONTROLLER_NAMES = re.compile(r"(?:^|/)names/controller_names\.go$")
_CONTROLLER_FOLDER = re.compile(r"^pkg/controllers?/([^/]+)/.*\.go$")
_ADMISSION = re.compile(r"(?:^|/)admission/.*(?<!_test)\.go$")
_STAGING = re.compile(r"^staging/src/(.+)/go\.mod$")


def find_news(repo: Repository, plan: Plan, removed_apis: RemovedApis | None) -> News:
    old, new = plan.fork_point, plan.onto.commit
    changes = {path: change for path, change in repo.diffs.between(old, new).items() if not is_derived(path)}

    def added(files: re.Pattern[str], constant: str) -> list[str]:
        before, after = (
            {
                value
                for path, change in changes.items()
                if files.search(path) and (entry := change[side]) and entry.is_file
                for value in _constants(repo.objects.read(entry.id), constant)
            }
            for side in (0, 1)
        )
        return sorted(after - before)

    new_files = [path for path, change in changes.items() if change.old is None]
    controllers = added(_CONTROLLER_NAMES, "Controller")
    if not any(map(_CONTROLLER_NAMES.search, changes)):
        folders = {found[0][: found.end(1)] for found in map(_CONTROLLER_FOLDER.search, new_files) if found}
        controllers = sorted(folder for folder in folders if not repo.objects.entry(old, folder))
    staging = [found[1] for found in map(_STAGING.search, new_files) if found and found[1].count("/") <= 2]
    releases = kubernetes_of(repo, old), kubernetes_of(repo, new)
    removed, unknown = None, "the bases name no release of Kubernetes, in their tags or go.mod"
    if releases[0] and releases[1] and removed_apis:
        try:
            removed, unknown = tuple(removed_apis(releases[0], releases[1])), None
        except KforkError as error:
            unknown = error.cause
    plugins = tuple(added(_ADMISSION, "PluginName"))
    return News(
        repo.history.count(new, f"^{old}"), tuple(controllers), plugins, tuple(staging), *releases, removed, unknown
    )


def _constants(source: bytes, name_ending: str) -> Iterator[str]:
    if name_ending.encode() in source:
        for spec in gosyntax.specs(gosyntax.parse(source), "const_declaration", "const_spec"):
            if gosyntax.text(gosyntax.field(spec, "name")).endswith(name_ending):
                values = gosyntax.parts(gosyntax.field(spec, "value"))
                yield from (gosyntax.string_value(value) for value in values if value.type in gosyntax.STRINGS)
