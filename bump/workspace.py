"""What the steps and the check of a bump work with: one checkout, at one commit."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from posixpath import join

from ..core.config import Settings
from ..core.environment import with_variables
from ..core.git import Repository
from ..core.go.command import ask_go
from ..core.go.mod import GoMod
from ..core.progress import Progress
from ..core.versions import require_version
from .go_api.dependencies import Change, Dependencies
from .model import Record, Request
from .pins import family
from .pins.go_modules import GoModules
from .pins.module_files import module_paths, parse
from .pins.scope import is_excluded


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
    def left_out(self) -> list[str]:
        """The go.mod and go.work files that stay as they are."""
        paths = module_paths(self.repo, self.tip)
        return [path for path in paths if path in self.record.unrelated or is_excluded(path, self.settings)]

    @cached_property
    def modules(self) -> GoModules:
        """The Go modules that the bump concerns."""
        return GoModules(self.repo, self.start, self.tip, self.root, self.target, self.left_out, self.progress)

    @property
    def is_new_minor(self) -> bool:
        """Whether the bump moves to another minor release, as far as is known."""
        old = self.record.old_release
        return old is None or require_version(old).minor != self.target.minor

    def change_in(self, folder: str) -> Change:
        """Return what the module in a folder required at the start, and what it requires now."""
        path = join(folder, "go.mod")
        old, new = self.repo.objects.read_file(self.start, path), (self.root / path).read_bytes()
        used = {name for data in (old, new) for name in family.members(parse(data, path), self.target)}
        sides = ((old, self.record.old_release), (new, self.target.release))
        before, after = (
            Dependencies(self._with_family(data, path, release), self.root / folder) for data, release in sides
        )
        return Change(before, after, used | self.target.others.keys(), family.is_known_member)

    def _with_family(self, data: bytes, path: str, release: str | None) -> GoMod:
        """Parse a go.mod as if it required all of Kubernetes' libraries, since code moves between them."""
        required = parse(data, path).requires
        others = sorted(name for name in self.target.staging or family.LIBRARIES if name not in required)
        lines = (f"\nrequire {name} {family.module_version(name, release)}" for name in others if release)
        return parse(data + "".join(lines).encode(), path)


def unpublished_allowed(request: Request) -> AbstractContextManager[None]:
    """Tell every Go that is started meanwhile not to ask a checksum database about the unpublished modules."""
    if not request.unpublished:
        return nullcontext()
    configured = ask_go(["env", "GONOSUMDB"]).stdout.decode().strip()
    return with_variables({"GONOSUMDB": ",".join(filter(None, (configured, *request.unpublished)))})
