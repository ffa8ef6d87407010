"""Finding what vendored files would hold without hand edits, from the modules that vendor/modules.txt names."""

import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from posixpath import dirname, join, normpath

from ..git import Entry, Repository
from ..notes import Note
from . import derived, messages, vendor_again
from . import mod as gomod
from .vendor_list import VendoredModule, VendorList
from .vendored import PLAIN_MODE

_PARALLEL_DOWNLOADS = 8


class VendorOriginals:
    """Reads vendored files and their originals at any commit or tree, and remembers what it has read."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._listings: dict[tuple[str, str], dict[str, Entry]] = {}
        self._lists: dict[tuple[str, str], VendorList] = {}
        self._originals: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        self._downloads: dict[gomod.Module, Path | Note] = {}
        # Why each module that was needed could not be had, by its name.
        self.unavailable: dict[str, Note] = {}

    def vendored(self, treeish: str, path: str) -> Entry | None:
        """Return a file of a `vendor` folder as it is committed."""
        vendor = join(derived.module_folder(path), "vendor")
        return self._listing(treeish, vendor).get(path.removeprefix(f"{vendor}/"))

    def provenance(self, treeish: str, path: str) -> tuple[list[gomod.Module], bool]:
        """Return what decides what Go vendors at a path: its possible modules, and whether it is in a package."""
        folder = derived.module_folder(path)
        listed, inside = self._list(treeish, folder), path.removeprefix(join(folder, "vendor/"))
        return [module.source for module in listed.modules_of(inside)], dirname(inside) in listed.packages

    def in_local_module(self, treeish: str, path: str) -> Entry | None:
        """Return the file of which a vendored one is a copy, if its module is a folder of the same tree."""
        own = self._own_path(treeish, path)
        return self._repo.objects.file(treeish, own) if own else None

    def _own_path(self, treeish: str, path: str) -> str | None:
        folder = derived.module_folder(path)
        inside = path.removeprefix(join(folder, "vendor/"))
        for module in self._list(treeish, folder).modules_of(inside)[:1]:
            if module.source.version is None:
                return normpath(join(folder, module.source.path, inside[len(module.path) + 1 :]))
        return None

    def is_orphaned(self, treeish: str, path: str, earlier: Iterable[str]) -> bool:
        """Return whether a tree no longer vendors the package or module that held a file in an `earlier` commit."""
        folder = derived.module_folder(path)
        inside = path.removeprefix(join(folder, "vendor/"))
        now = self._list(treeish, folder)
        return any(self._list(one, folder).is_orphaned_in(now, inside) and self.vendored(one, path) for one in earlier)

    def packages(self, treeish: str, folder: str) -> Set[str]:
        """Return the packages that the modules.txt of a folder's `vendor` lists."""
        return self._list(treeish, folder).packages

    def originals(self, treeish: str, paths: Collection[str]) -> dict[str, Entry | None]:
        """Return what Go would vendor at each path, which is None for no file.

        A path is left out if its module can't be had. In a folder that Go did not vendor, a file is its own original.
        """
        known = self._originals[treeish]
        by_folder: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            if path not in known:
                by_folder[derived.module_folder(path)].append(path)
        for folder, wanted in by_folder.items():
            if derived.is_go_vendor(self._repo, treeish, folder):
                with tempfile.TemporaryDirectory(dir=self._repo.scratch) as scratch:
                    known |= self._read_originals(treeish, folder, wanted, Path(scratch))
            else:
                known |= {path: self.vendored(treeish, path) for path in wanted}
        return {path: known[path] for path in paths if path in known}

    def _read_originals(self, treeish: str, folder: str, paths: list[str], scratch: Path) -> dict[str, Entry | None]:
        vendor = join(folder, "vendor")
        listed = self._list(treeish, folder)
        committed = self._listing(treeish, vendor)
        inside = {path: path.removeprefix(f"{vendor}/") for path in paths}
        # Kubernetes has had symlinks in place of whole modules. Such a link is the edit, not each file that it hides.
        owners = {path: [m for m in listed.modules_of(inside[path]) if m.path not in committed] for path in paths}
        originals: dict[str, Entry | None] = {path: None for path in paths if not owners[path]}
        sources = self._fetch(treeish, folder, {m for modules in owners.values() for m in modules}, scratch)
        if not sources:
            return originals
        fresh = vendor_again.vendor(sources, self._go_version(treeish, folder), _new_folder(scratch))
        if isinstance(fresh, Note):
            self.unavailable |= {_name(module): fresh for module in sources}
            return originals
        for path, modules in owners.items():
            if modules and all(module in sources for module in modules):
                file = committed.get(inside[path])
                originals[path] = self._entry_of(fresh / inside[path], file)
                if originals[path] != file and (own := self._own_path(treeish, path)):
                    originals[path] = self._as_last_vendored(treeish, path, own, originals[path])
        return originals

    def _fetch(
        self, treeish: str, folder: str, modules: Iterable[VendoredModule], scratch: Path
    ) -> dict[VendoredModule, Path]:
        """Return a folder with the files of each of the modules that can be had."""
        modules = sorted(modules, key=lambda module: module.path)
        checksums = b"\n".join(self._repo.objects.read_file(treeish, join(folder, name)) for name in derived.SUM_FILES)
        missing = {module.source for module in modules if module.source.version} - self._downloads.keys()
        with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
            jobs = {
                source: pool.submit(vendor_again.download, source, checksums, _new_folder(scratch))
                for source in missing
            }
        self._downloads |= {source: job.result() for source, job in jobs.items()}
        sources: dict[VendoredModule, Path] = {}
        for module in modules:
            found = self._downloads.get(module.source) or self._export(treeish, folder, module.source.path, scratch)
            if isinstance(found, Note):
                self.unavailable[_name(module)] = found
            else:
                sources[module] = found
        return sources

    def _export(self, treeish: str, folder: str, replacement: str, scratch: Path) -> Path | Note:
        """Write out a module that is replaced by a folder of the same tree."""
        place = normpath(join(folder, replacement))
        files = self._listing(treeish, place)
        if "go.mod" not in files:
            return messages.MODULE_OUTSIDE(folder=replacement)
        target = _new_folder(scratch)
        for path, entry in files.items():
            if entry.is_file and {"", ".."}.isdisjoint(path.split("/")) and not path.startswith("vendor/"):
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                (target / path).write_bytes(self._repo.objects.read(entry.id))
        return target

    def _entry_of(self, fresh: Path, committed: Entry | None) -> Entry | None:
        """Return a freshly vendored file as git would hold it. It is stored only if it differs from the committed."""
        if not fresh.is_file():
            return None
        content = fresh.read_bytes()
        if committed and committed.is_file:
            held = self._repo.objects.read(committed.id)
            if b"\r\n" not in held:
                # Git converts line endings as it adds a file, by an attribute or by somebody's own setting.
                content = content.replace(b"\r\n", b"\n")
            if content == held:
                return Entry(PLAIN_MODE, committed.id)
        return Entry(PLAIN_MODE, self._repo.objects.write("blob", content))

    def _as_last_vendored(self, treeish: str, path: str, own: str, original: Entry | None) -> Entry | None:
        """Return the original of a file whose module's `own` file may have changed since it was vendored.

        A module in a folder has no version, and a copy that is merely out of date is no hand edit.
        """
        objects = self._repo.objects
        if self._repo.find(treeish) is None:
            return original
        written = self._repo.git.text("rev-list", "--max-count=1", treeish, "--", path)
        then = objects.file(written, own) if written else None
        if then == objects.file(treeish, own):
            return original
        return then and Entry(PLAIN_MODE, then.id)

    def _go_version(self, treeish: str, folder: str) -> str:
        """Return the `go` directive of the folder's go.mod, or else of its go.work. It is empty if there is none."""
        for name in derived.MODULE_FILES:
            try:
                file = gomod.parse(self._repo.objects.read_file(treeish, join(folder, name)))
            except gomod.GoModError:
                continue
            for directive in file.of("go"):
                return directive.words[0]
        return ""

    def _list(self, treeish: str, folder: str) -> VendorList:
        if (treeish, folder) not in self._lists:
            content = self._repo.objects.read_file(treeish, join(folder, derived.VENDOR_LIST))
            self._lists[treeish, folder] = VendorList(content)
        return self._lists[treeish, folder]

    def _listing(self, treeish: str, folder: str) -> dict[str, Entry]:
        """Return the files below a folder, by their paths from there. One listing is far faster than many look-ups."""
        if (treeish, folder) not in self._listings:
            objects = self._repo.objects
            if folder == ".":
                tree = treeish
            else:
                entry = objects.entry(treeish, folder)
                tree = entry.id if entry and not objects.file(treeish, folder) else None
            changes = self._repo.diffs.between(objects.empty_tree, tree) if tree else {}
            self._listings[treeish, folder] = {path: new for path, (_, new) in changes.items() if new}
        return self._listings[treeish, folder]


def _new_folder(parent: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=parent))


def _name(module: VendoredModule) -> str:
    source = module.source
    return f"{source.path}@{source.version}" if source.version else module.path
