"""Running generators in the temporary copy, and recording which files each one touches."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.config import Generator
from ...core.globs import matches_glob
from ...core.notes import Note
from ...core.steps import run_step
from ..constraints.header import read_header
from . import messages
from .temporary_copy import TemporaryCopy, matches_any


class GeneratorFailure(NamedTuple):
    """Why a generator's result can't be used, as the rule and the message of a finding."""

    rule: str
    note: Note


class GeneratorRunner:
    """Runs generators one after another in a copy. `skipped_outputs` are the globs of those that will not run."""

    def __init__(self, copy: TemporaryCopy, skipped_outputs: Sequence[str]) -> None:
        self._copy = copy
        self._skipped_outputs = skipped_outputs
        # For each file, the name of the last generator that wrote it or stopped writing it.
        self.touched: dict[str, str] = {}

    def run(self, generator: Generator) -> GeneratorFailure | None:
        """Run a generator, and return its failure if it fails or one of its `outputs` matches nothing that it wrote.

        Old outputs that it does not write again are deleted from the copy, so that they show up as orphans.
        """
        before = self._copy.stamps()
        old_outputs = [name for name in before if self._is_old_output(generator, name)]
        deleted_first = [] if generator.reads_outputs else old_outputs
        for name in deleted_first:
            (self._copy.root / name).unlink()
            before[name] = None

        if failure := run_step(generator, self._copy.root, self._environment()).failure:
            template = messages.GENERATOR_FAILED_WITHOUT_OUTPUTS if deleted_first else messages.GENERATOR_FAILED
            return GeneratorFailure("generator-failed", template(name=generator.name, failure=failure))

        after = self._copy.stamps()
        changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
        for name in old_outputs:
            if name in after and name not in changed:
                (self._copy.root / name).unlink()
        self.touched |= dict.fromkeys((*old_outputs, *changed), generator.name)

        written = changed & after.keys()
        unmatched = [glob for glob in generator.outputs if not any(matches_glob(name, glob) for name in written)]
        if unmatched:
            return GeneratorFailure("generator-silent", messages.GENERATOR_SILENT(name=generator.name, globs=unmatched))
        return None

    def _environment(self) -> dict[str, str]:
        """Return the variables to set for a generator: a GOWORK inside the original is moved to the copy."""
        go_work = Path(os.environ.get("GOWORK", ""))
        if go_work.is_relative_to(self._copy.original):
            return {"GOWORK": str(self._copy.root / go_work.relative_to(self._copy.original))}
        return {}

    def _is_old_output(self, generator: Generator, name: str) -> bool:
        """Return whether an existing file is one that this generator must write again."""
        if name in self.touched or matches_any(name, self._skipped_outputs):
            return False
        globs = generator.outputs
        if "vendor" in name.split("/"):
            globs = [glob for glob in globs if "vendor" in glob.split("/")]
        if not matches_any(name, globs) or matches_any(name, generator.hand_written):
            return False
        # client-gen and lister-gen write expansion files once, for people to fill in.
        if name.endswith("_expansion.go"):
            return False
        path = self._copy.root / name
        if not name.endswith(".go") or path.is_symlink():
            return True
        return any("DO NOT EDIT" in line.text or line.producer for line in read_header(path.read_bytes()).lines)
