"""Following a file from one commit to another through the renames in each commit between them.

Git's merge sees only the two ends, and so may take a copy or a look-alike for the file.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

from ...core.file_kinds import ending
from ...core.git import Change, Changes, Repository
from ...core.go.derived import is_derived
from .lines import Delta, LineReader, Lines, delta, is_code, is_import, is_significant, is_source, overlap


class Route(NamedTuple):
    """Two commits, of which neither need contain the other."""

    source: str
    target: str


# Gives the path that a file has after a commit or, if the flag is set, had before it. None says that it is no other.
Step = Callable[[str, str, bool], str | None]


def follow(repo: Repository, paths: Iterable[str], route: Route, step: Step) -> dict[str, str]:
    """Return the last path of each file on its way back from the source to the shared history, and on to the target."""
    names = {path: path for path in paths}
    for excluded, tip, is_backwards in ((route.target, route.source, True), (route.source, route.target, False)):
        seen: set[str] = set()
        while unseen := {*names.values()} - seen:
            seen |= unseen
            commits = repo.history.commits_changing_any(sorted(unseen), tip, f"^{excluded}")
            repo.diffs.load(commits)
            for first, path in names.items():
                steps = (step(commit, path, is_backwards) for commit in reversed(commits) if path in unseen)
                names[first] = next(filter(None, steps), path)
    return names


def follow_renames(repo: Repository, paths: Iterable[str], route: Route) -> dict[str, str]:
    """Return what `follow` gives for the renames that git sees in each commit."""

    @cache
    def renames(commit: str, is_backwards: bool) -> dict[str, str]:
        parent = repo.objects.parent_tree(repo.objects.commit(commit))
        found = repo.diffs.renames(parent, commit, skipped_folder="vendor")
        return {later: first for first, later in found.items()} if is_backwards else found

    def step(commit: str, path: str, is_backwards: bool) -> str | None:
        old, new = repo.diffs.of(commit).get(path, (None, None))
        is_gone = (new and not old) if is_backwards else (old and not new)
        return renames(commit, is_backwards).get(path) if is_gone else None

    return follow(repo, paths, route, step)


def under_other_names(repo: Repository, changes: Changes, route: Route) -> dict[str, str]:
    """Return the name on a route's target of each file that some changes delete, where it has another."""
    # Git pairs empty files at random.
    deleted = (path for path, (old, new) in changes.items() if old and not new and old.id != repo.objects.empty_blob)
    gone = (path for path in deleted if not (is_derived(path) or repo.objects.file(route.target, path)))
    return {
        path: name for path, name in follow_renames(repo, gone, route).items() if repo.objects.file(route.target, name)
    }


def passed_over(
    repo: Repository, reader: LineReader, edits: Changes, base: str, route: Route, result: str
) -> Iterator[tuple[str, str, Delta]]:
    """Yield each edited file whose real successor lacks the edit in `result`, with that successor and those lines.

    `edits` are changes to files of the tree `base` that the route's target has under no such path.
    """
    for path, rivals in _rivals(repo, reader, edits, base, route.target):
        old, new = (reader.of(path, side) for side in edits[path])
        for successor in _successors(repo, path, edits[path], rivals, route):
            now = reader.at(result, successor)
            if now and (lacking := _part(old, new, now, is_made=False)):
                yield path, successor, lacking


def left_behind(
    repo: Repository, reader: LineReader, edits: Changes, base: str, target: str, result: str
) -> Iterator[tuple[str, str, Delta]]:
    """Yield what `passed_over` does, for files that `target` has under their old paths but without most of their code.

    Git sees no rename then, although what stays may be only a copy of a part.
    """
    olds = ((path, reader.of(path, old)) for path, (old, _) in edits.items())
    emptied = {path: {*filter(is_code, old)} for path, old in olds if has_lost_most_code(old, reader.at(target, path))}
    for path, rivals in _holders(repo, reader, emptied, base, target, taken=set()):
        old, new = (reader.of(path, side) for side in edits[path])
        for successor in _fitting(repo, edits[path], rivals, target):
            now = reader.at(result, successor)
            lacking = _part(old, new, now, is_made=False)
            # The parts of a file that was split all have its heading and its imports.
            if now and any(is_code(line) and not is_import(path, line) for line in lacking):
                yield path, successor, lacking


def has_lost_most_code(old: Lines, new: Lines) -> bool:
    """Return whether a version of a file lacks most of an earlier one's distinct lines of code."""
    before = {*old}
    lost = sum(map(is_code, before.difference(new)))
    return sum(1 for _ in islice(filter(is_code, before.intersection(new)), lost)) < lost


def made_in(old: Lines, new: Lines, other: Lines) -> Delta:
    """Return the part of a change that another version of the file has."""
    return _part(old, new, other, is_made=True)


def _part(old: Lines, new: Lines, other: Lines, *, is_made: bool) -> Delta:
    """Return the part of a change that another version has, or lacks. A new order counts by its pairs of lines."""
    versions = [[*filter(is_significant, lines)] for lines in (old, new, other)]
    if not delta(*versions[:2]):
        versions = [[b"%b (above %b)" % (first, second.strip()) for first, second in pairwise(one)] for one in versions]
    made, now = (delta(versions[0], version) for version in versions[1:])
    return {line: count for line, count in made.items() if bool(overlap(count, now.get(line, 0))) == is_made}


def _successors(repo: Repository, path: str, edit: Change, rivals: set[str], route: Route) -> list[str]:
    """Return the rival to which a file's history leads. If that is in doubt, return those that its edit fits too."""
    successor = follow_renames(repo, [path], route)[path]
    if successor in rivals:
        return [successor]
    if repo.objects.file(route.target, successor):
        # A commit that adds several files for one that it deletes does not show which of them is that one.
        commits = map(repo.diffs.of, repo.history.commits_changing_any([path], route.target, f"^{route.source}"))
        rivals = {name for made in commits if path in made and not made[path].new for name in rivals if name in made}
    return _fitting(repo, edit, rivals, route.target)


def _fitting(repo: Repository, edit: Change, paths: set[str], tree: str) -> list[str]:
    """Return those files of a tree into which git merges an edit that they do not have yet."""
    old, new = (repo.objects.read(side.id) if side and side.is_file else b"" for side in edit)
    texts = {name: repo.objects.read_file(tree, name) for name in sorted(paths)}
    return [name for name, text in texts.items() if repo.merges.merge_cleanly(old, text, new) not in (None, text)]


def _rivals(
    repo: Repository, reader: LineReader, edits: Changes, base: str, target: str
) -> Iterator[tuple[str, set[str]]]:
    """Yield each edited file that git takes to be renamed, with the other new files that have most of its code.

    That spares most files the search of the history.
    """
    renames = repo.diffs.renames(base, target, skipped_folder="vendor") if edits else {}
    code = {path: {*filter(is_code, reader.of(path, old))} for path, (old, _) in edits.items() if path in renames}
    return _holders(repo, reader, code, base, target, taken={*renames.values()})


def _holders(
    repo: Repository, reader: LineReader, code: dict[str, set[bytes]], base: str, target: str, *, taken: set[str]
) -> Iterator[tuple[str, set[str]]]:
    """Yield each path of `code` with the new files of `target` that have most of its lines and are not `taken`."""
    endings = {*map(ending, code)}
    wanted = {line for lines in code.values() for line in lines}
    holders: dict[bytes, list[str]] = {}
    for name, (old, new) in repo.diffs.between(base, target).items() if code else ():
        if not old and name not in taken and ending(name) in endings and is_source(name):
            for line in wanted.intersection(reader.of(name, new)):
                holders.setdefault(line, []).append(name)
    for path, lines in code.items():
        shared = Counter(name for line in lines for name in holders.get(line, ()))
        if rivals := {name for name, count in shared.items() if 2 * count > len(lines)}:
            yield path, rivals
