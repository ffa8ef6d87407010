"""Having Go write the target's versions into a checkout's modules, and tidy and vendor them."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from posixpath import basename, dirname

from ...core.config import Step
from ...core.files import write_atomically
from ...core.findings import Finding
from ...core.git import Repository
from ...core.go import derived, layout
from ...core.go.mod import GoMod
from ...core.progress import Progress
from ...core.steps import run_step
from .. import messages
from ..go_api.sources import imports_by_file
from ..model import Target
from . import family
from .module_files import parse, read_module_files, workspace_members
from .replace_lines import for_any_version, with_new_lines_in_block
from .target import is_ahead


class GoModules:
    """The modules and workspaces that a bump concerns, in a checkout at `root` of the commit `tip`."""

    def __init__(
        self,
        repo: Repository,
        start: str,
        tip: str,
        root: Path,
        target: Target,
        left_out: Collection[str],
        progress: Progress,
    ) -> None:
        self._repo = repo
        self._tip = tip
        self._at_start = read_module_files(repo, start)
        self._root = root
        self._target = target
        self._progress = progress
        self._left_out = left_out
        files = read_module_files(repo, tip).items()
        self._files = {path: file for path, file in files if path not in left_out and not is_ahead(file, target)}

    @property
    def paths(self) -> list[str]:
        """Each go.mod and go.work that a bump changes, or that takes a module from the folder of such a one."""
        # Tidying drops a requirement whose packages are gone, and that module is still concerned.
        versions = (
            (path, each) for path, file in self._files.items() for each in (file, self._at_start.get(path, file))
        )
        changed = (path for path, file in versions if family.edits(file, self._target, takes_fork=False))
        paths = layout.tidying_order(self._repo, self._tip, map(dirname, changed))
        return [path for path in paths if path not in self._left_out]

    @property
    def folders(self) -> list[str]:
        """The folders of the modules among `paths`, and of those that share a workspace with one."""
        paths = self.paths
        used = (
            member for path, file in self._files.items() if path in paths for member in workspace_members(path, file)
        )
        modules = dict.fromkeys((*paths, *(path for path in used if path in self._files)))
        return [dirname(path) for path in modules if basename(path) == "go.mod"]

    def pin(self) -> None:
        """Write the target's versions, and let Go settle the others. Packages that are missing do not stop it."""
        taker = family.fork_taker(self._files)
        for path in (path for path in self.paths if path in self._files):
            self._edit(path, ["-fmt"])
            write_atomically(self._root / path, for_any_version(self._read(path), self._target))
            before = self._read(path)
            self._edit(path, family.edits(before, self._target, takes_fork=path == taker))
            write_atomically(self._root / path, with_new_lines_in_block(before, self._read(path)))
            self._edit(path, ["-fmt"])
        self.tidy(strict=False)
        for path in self.paths:
            self._require_versions(path, self._target.others)

    def tidy(self, *, strict: bool) -> list[Finding]:
        """Tidy and vendor each module, as far as its imports allow. With `strict`, return where they do not."""
        findings: list[Finding] = []
        for path in self.paths:
            self._progress(f"Tidying {path}")
            had_toolchain = any(self._read(path).of("toolchain"))
            if basename(path) == "go.work":
                self._go(path, "work", "use")
            else:
                self._require_imported(path)
                if (output := self._try_tidy(path) if strict else "") is not None:
                    # With -e, tidying would drop the requirement of a module that merely can't be downloaded.
                    self._go(path, "mod", "download")
                    self._go(path, "mod", "tidy", "-e")
                if output:
                    findings.append(
                        Finding(
                            "not-tidy", "error", path, None, str(messages.NOT_TIDY(output=" ".join(output.split())))
                        )
                    )
            # Before 1.25, Go names itself whenever it raises the `go` line.
            if not had_toolchain and any(self._read(path).of("toolchain")):
                self._edit(path, ["-toolchain=none"])
            self._require_target(path)
            self._vendor(path)
        return findings

    def _read(self, path: str) -> GoMod:
        return parse((self._root / path).read_bytes(), path)

    def _edit(self, path: str, flags: Sequence[str]) -> None:
        if flags:
            self._go(path, "work" if basename(path) == "go.work" else "mod", "edit", *flags)

    def _require_imported(self, path: str) -> None:
        """Require each module of Kubernetes that the code has come to import. Go would take its newest release."""
        file = self._read(path)
        if path in self._files:
            imported = (each for paths in imports_by_file(self._root / dirname(path)).values() for each in paths)
            new = {"/".join(each.split("/")[:2]) for each in imported if file.provider_of(each) is None}
            wanted = (name for name in sorted(new) if family.is_known_member(name, self._target))
            self._edit(
                path, [f"-require={name}@{family.module_version(name, self._target.release)}" for name in wanted]
            )

    def _require_target(self, path: str) -> None:
        """Raise an error unless Go has kept the target's version of each of Kubernetes' modules."""
        members = family.members(self._read(path), self._target)
        self._require_versions(path, {name: family.module_version(name, self._target.release) for name in members})

    def _require_versions(self, path: str, versions: Mapping[str, str]) -> None:
        file = self._read(path)
        for module, wanted in versions.items() if path in self._files else ():
            used = file.effective(module) if module in file.requires else None
            if used and used.path == module and used.version != wanted:
                raise messages.PIN_OVERRULED(path=path, module=module, found=used.version, wanted=wanted)

    def _vendor(self, path: str) -> None:
        folder, is_workspace = dirname(path), basename(path) == "go.work"
        has_vendor = derived.is_go_vendor(self._repo, self._tip, folder)
        if has_vendor and is_workspace == layout.is_workspace_vendor(self._repo, self._tip, folder):
            self._go(path, "work" if is_workspace else "mod", "vendor", "-e")

    def _try_tidy(self, path: str) -> str | None:
        """Tidy a module. If that fails, return the end of what Go wrote."""
        result = run_step(
            Step("go", ("go", "mod", "tidy"), dirname(path) or "."), self._root, {"GOWORK": "off"}, capture=True
        )
        return (_last_lines(result.output, 3) or str(result.failure)) if result.failure else None

    def _go(self, path: str, *arguments: str) -> None:
        """Run Go on one go.mod or go.work, or raise an error with its output."""
        folder = dirname(path) or "."
        variables = {"GOWORK": str(self._root / path) if basename(path) == "go.work" else "off"}
        result = run_step(Step("go", ("go", *arguments), folder), self._root, variables, capture=True)
        if result.failure:
            command, output = " ".join(("go", *arguments[:2])), _last_lines(result.output, 20)
            raise messages.GO_FAILED(command=command, failure=result.failure, path=path, output=output)


def _last_lines(output: bytes, number: int) -> str:
    return "\n".join(output.decode(errors="replace").strip().split("\n")[-number:])
