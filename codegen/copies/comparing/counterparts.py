"""Following a declaration into a later release, which may have renamed it or moved it to another file."""

from collections.abc import Iterator

from ....core.config import Copy
from ..packages import is_visible
from .base import Trial, transformed_outline
from .fit import Fit, likeness
from .outline import Declaration


class Counterparts:
    """Pairs the declarations of a copied file's releases. `copy` is the file's declaration, if it has one."""

    def __init__(self, copy: Copy | None) -> None:
        self._copy = copy
        self._pairs: dict[tuple[Trial, Trial], dict[Declaration, Declaration]] = {}

    def of(self, declaration: Declaration, old: Trial, new: Trial) -> Declaration | None:
        """Return what a declaration of `old` has become in `new`, or None if it is gone."""
        if (old, new) not in self._pairs:
            self._pairs[old, new] = Fit(new.fit.upstream, old.fit.upstream).pairs
        in_file = self._pairs[old, new].get(declaration)
        if in_file and not (declaration.identity and declaration.identity.isdisjoint(in_file.names)):
            return in_file
        # Its own name in another file is better evidence than a likeness under another name.
        return max(self._beside(declaration, new), key=lambda other: likeness(declaration, other), default=in_file)

    def _beside(self, declaration: Declaration, trial: Trial) -> Iterator[Declaration]:
        """Yield the declarations of the same name in the other files of a release's package."""
        words = [name.rpartition(".")[2].encode() for name in declaration.identity]
        for transform in self._copy.transforms if self._copy else ():
            if transform.rename and (transform.to or "").encode() in words:
                words.append(transform.rename.encode())
        origin = trial.release.origin
        for file in origin.beside(trial.source):
            is_sibling = file != trial.source and is_visible(file, trial.source)
            if is_sibling and any(word in origin.read(file) for word in words):
                outline = transformed_outline(origin.read(file), file, self._copy)
                yield from (other for other in outline if other.identity & declaration.identity)
