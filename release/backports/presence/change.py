"""Judging one change against a branch: by git's replay on its tip, and by its history where that is not enough."""

from collections.abc import Callable
from functools import cached_property
from posixpath import basename

from ....core.git import Commit, Hunk, Repository, Stages
from ....core.go.derived import MODULE_FILES
from .claims import Copies
from .file_history import FileHistory
from .go_modules import lacks_checksums, satisfies, sum_file_of
from .renames import is_same_file
from .verdicts import Verdict


class ChangeOnBranch:
    """The difference between a commit's tree and its first parent's, replayed on a branch's tip."""

    def __init__(
        self,
        repo: Repository,
        diff: Callable[[str, str], list[Hunk]],
        change: Commit,
        tip: str,
        copies: Callable[[], Copies],
    ) -> None:
        """`diff` compares two blobs. `copies` gives the commits that look like the change, and is called lazily."""
        self._repo = repo
        self._diff = diff
        self._change = change
        self._tip = repo.objects.commit(tip)
        self._find_copies = copies
        self._merge = repo.merges.pick(change, self._tip.tree)

    def judge(self) -> Verdict:
        """Return the verdict. The history is read only until one file is found to lack the change."""
        merge, tree = self._merge, self._tip.tree
        satisfied = tuple(path for path, stages in merge.conflicts.items() if self._is_satisfied(path, stages))
        # The branch needs no checksums of the versions that it has gone beyond.
        summed = (path for path in satisfied if not lacks_checksums(self._repo, self._change, path, tree))
        settled = {*satisfied, *map(sum_file_of, summed)}
        changed = self._repo.diffs.between(tree, merge.tree) if merge.tree != tree else {}
        unapplied = [path for path in changed if path not in merge.conflicts and path not in settled]
        conflicted = [path for path in merge.conflicts if path not in settled]

        parts = [Verdict(satisfied=satisfied)]
        pending = [*unapplied, *conflicted]
        for at, path in enumerate(pending):
            if path in merge.conflicts:
                part = self._judge_conflict(path)
            else:
                part = self._judge_edited(path) if changed[path].old else self._judge_added(path)
            if not part.is_present:
                left = set(pending[at:])
                return part._replace(
                    unapplied=tuple(path for path in unapplied if path in left),
                    conflicts=tuple(path for path in conflicted if path in left),
                    lacking=(path,),
                )
            parts.append(part)
        return Verdict.of_parts(parts)

    def _is_satisfied(self, path: str, stages: Stages) -> bool:
        if basename(path) not in MODULE_FILES or not all(side and side.is_file for side in stages):
            return False
        texts = (self._repo.objects.read(side.id) for side in stages if side)
        return self._is_about_content(path, stages) and satisfies(*texts)

    def _is_about_content(self, path: str, stages: Stages) -> bool:
        """Return whether the branch lacks no move, mode or deletion of the change's, but at most some content."""
        base, ours, theirs = stages
        if theirs is None or ours != self._repo.objects.file(self._tip.tree, path):
            return False
        return ours is None or theirs.mode in (ours.mode, base.mode if base else None)

    def _judge_conflict(self, path: str) -> Verdict:
        stages = self._merge.conflicts[path]
        if path not in self._merge.paths:
            return Verdict(lacking=(path,))
        # The branch may have renamed the file, so the change's own name for it is found by its content.
        own_names = [name for name, sides in self._repo.diffs.of(self._change.id).items() if sides.new == stages.theirs]
        return self._by_history([path] if path in own_names else [path, *own_names[:1]], stages)

    def _judge_edited(self, path: str) -> Verdict:
        """Judge a file that the replay would edit. It lacks the change, and its history can only say why."""
        sides = self._repo.diffs.of(self._change.id).get(path)
        if sides is None:
            return Verdict(lacking=(path,))
        found = self._by_history([path], Stages(sides.old, self._repo.objects.file(self._tip.tree, path), sides.new))
        return Verdict(lacking=(path,)) if found.is_present else found

    def _judge_added(self, path: str) -> Verdict:
        """Judge a file that the replay would add. The branch may have taken it, and then renamed it."""
        repo = self._repo
        sides = repo.diffs.of(self._change.id).get(path)
        last = repo.history.first_parents_changing([path], self._tip.id, 1)
        if sides is None or sides.old or not last or last[0] not in self._unshared:
            return Verdict(lacking=(path,))
        removal = repo.objects.commit(last[0])
        before = repo.objects.parent_tree(removal)
        moved_to = repo.diffs.renames(before, removal.tree).get(path)
        if moved_to and is_same_file(repo, before, path, removal.tree, moved_to):
            return self._by_history(
                [moved_to, path], Stages(None, repo.objects.file(self._tip.tree, moved_to), sides.new)
            )
        had_it = repo.objects.file(before, path) == sides.new
        return Verdict(lacking=(path,), undone_by=(removal.id,) if had_it else ())

    def _by_history(self, names: list[str], stages: Stages) -> Verdict:
        if not self._is_about_content(names[0], stages):
            return Verdict(lacking=(names[0],))
        return FileHistory(self._repo, self._diff, self._tip.id, names, stages).judge(self._unshared, self._copies)

    @cached_property
    def _unshared(self) -> frozenset[str]:
        """The commits of the branch's first-parent line on which the change does not rest."""
        return frozenset(self._repo.history.first_parents(self._tip.id, *(f"^{p}" for p in self._change.parents)))

    @cached_property
    def _copies(self) -> Copies:
        return self._find_copies()
