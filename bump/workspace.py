"""What the steps and the check of a bump work with: one checkout, at one commit."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from posixpath import join

from ..core.config import Settings
from ..core.environment import with_variables
from ..core.git import Repository
from ..core.go import mod as gomod
from ..core.go.command import ask_go
from ..core.progress import Progress
from ..core.versions import require_version
from .go_api.dependencies import Change, Dependencies
from .model import Record, Request
from .pins import family
from .pins.go_modules import GoModules
from .pins.module_files import parse


class Workspace:
    """The checkout at `root`, which holds the commit `tip` of a bump that started from the commit `start`."""

    def __init__(
        self, repo: Repository, record: Record, settings: Settings, start: str, tip: str, root: Path, progress: Progress
    ) -> None:
        self.repo = repo
        self.record = record
        self.target = record.target
        self.settings = settings
        self.start = start
        self.tip = tip
        self.root = root
        self.progress = progress

    @cached_property
    def modules(self) -> GoModules:
        """The Go modules that the bump concerns."""
        return GoModules(self.repo, self.tip, self.root, self.target, self.progress)

    @property
    def is_new_minor(self) -> bool:
        """Whether the bump moves to another minor release, as far as is known."""
        old = self.record.old_release
        return old is None or require_version(old).minor != self.target.minor

    def change_in(self, folder: str) -> Change:
        """Return what the module in a folder required at the start, and what it requires now."""
        path = join(folder, "go.mod")
        old, now = parse(self.repo.objects.read_file(self.start, path), path), (self.root / path).read_bytes()
        # Tidying drops a module whose one imported package is gone, but that may have moved within it.
        dropped = set(family.members(old, self.target)) & old.requires.keys() - parse(now, path).requires.keys()
        kept = (name for name in sorted(dropped) if name in (self.target.staging or dropped))
        lines = "".join(f"\nrequire {name} {family.module_version(name, self.target.release)}" for name in kept)
        new = gomod.parse(now + lines.encode())
        sides = (Dependencies(file, self.root / folder) for file in (old, new))
        return Change(*sides, searched={*family.members(new, self.target), *self.target.others})


def unpublished_allowed(request: Request) -> AbstractContextManager[None]:
    """Tell every Go that is started meanwhile not to ask a checksum database about the unpublished modules."""
    if not request.unpublished:
        return nullcontext()
    configured = ask_go(["env", "GONOSUMDB"]).stdout.decode().strip()
    return with_variables({"GONOSUMDB": ",".join(filter(None, (configured, *request.unpublished)))})
