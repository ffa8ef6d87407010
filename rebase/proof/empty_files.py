"""The empty files that one side deletes and the other moves. Git's merge keeps them, but the expected tree may not."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ...core.git import Changes, Repository


def revived_empty_files(repo: Repository, changes: Changes, base: str, ours: str, theirs: str) -> Iterator[str]:
    """Yield the new path of each such file. `changes` lead from the tree `base` to `theirs`."""
    file, empty = repo.objects.file, repo.objects.empty_blob
    deleted = (path for path, (old, new) in changes.items() if old and old.id == empty and not new)
    gone = [PurePosixPath(path) for path in deleted if "vendor" not in path.split("/") and not file(ours, path)]
    if not gone:
        return
    moves = {side: _folder_moves(repo, base, side) for side in (ours, theirs)}
    for path in gone:
        found = [
            (new, other)
            for side, other in ((ours, theirs), (theirs, ours))
            if (new := next(_places(repo, path, moves[side], base, side), None))
        ]
        if len(found) == 1:
            yield from (new for new, deleting in found if not file(deleting, new))


def _places(
    repo: Repository, path: PurePosixPath, moves: dict[PurePosixPath, list[PurePosixPath]], base: str, side: str
) -> Iterator[str]:
    """Yield a side's new empty files that are where a file would be, had it gone with others of one of its folders."""
    objects = repo.objects
    for folder in path.parents:
        for new in (str(target / path.relative_to(folder)) for target in moves.get(folder, ())):
            if (file := objects.file(side, new)) and file.id == objects.empty_blob and not objects.file(base, new):
                yield new


def _folder_moves(repo: Repository, base: str, side: str) -> dict[PurePosixPath, list[PurePosixPath]]:
    """Return the folders to which a side has moved files with content, by the folder that they left."""
    moves: dict[PurePosixPath, list[PurePosixPath]] = {}
    changes = repo.diffs.between(base, side)
    for old, new in repo.diffs.renames(base, side, skipped_folder="vendor").items():
        if (file := changes[old].old) and file.id != repo.objects.empty_blob:
            for source, target in zip(PurePosixPath(old).parents, PurePosixPath(new).parents, strict=False):
                if target not in moves.setdefault(source, []):
                    moves[source].append(target)
                if source.name != target.name:
                    break
    return moves
