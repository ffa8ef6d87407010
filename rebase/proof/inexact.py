"""Naming each change that did not apply exactly as it was written.

The checks for misplaced and revived lines stop a run if a merge is probably wrong, and some wrong merges get past them.
This one names all that are not certainly right. `surroundings.py` judges the hunks of a file.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache, partial
from typing import NamedTuple

from ...core.git import Change, Entry
from ..model import Patch
from .causes.generators import is_made_by_tool
from .claim import Claim, came_out_empty
from .decided import decided_lines, recorded_files, was_resolved
from .diffing import hunks
from .expected import clashes_of
from .ledger import Ledger
from .lines import Lines, display, excerpt, is_module_file, is_property, is_significant
from .model import Difference, InexactChange
from .sides import Sides, names_of
from .stranded import in_vacated_folders
from .surroundings import Landing, inexact_hunks, unseen_hunks

# These rules take a whole file from one side, which is listed with the rule.
_CHOOSING_RULES = ("owned", "deleted", "moved-folder")
# The evidence for a drop that rests on a patch's lines alone, and not on a commit that it cites.
_BY_CONTENT = ("upstream-has-same-change", "replay-changes-nothing", "replay-changed-nothing-earlier")


def inexact_changes(ledger: Ledger, claim: Claim, differences: Sequence[Difference]) -> list[InexactChange]:
    """Return such changes, unless a person has seen them or `differences` show their lines."""
    is_exact = cache(partial(_is_exact_as_a_whole, ledger, _whole_changes(ledger, claim)))
    found = list(_in_vacated_folders(ledger, claim, {one.path for one in differences}))
    for merge in _merges(ledger, claim):
        chosen = {file.path for file in merge.patch.automatic if file.deferred_to or file.rule in _CHOOSING_RULES}
        for path, change in ledger.repo.diffs.of(merge.patch.commit).items():
            if path not in chosen and _is_text_by_hand(ledger, path) and not is_exact(path):
                found += merge.of_file(path, change)
    shown = {(one.path, line[1:].strip()) for one in differences for line in one.lines}
    return [one for one in found if not one.lines or {(one.path, line[1:].strip()) for line in one.lines} - shown]


def _is_text_by_hand(ledger: Ledger, path: str) -> bool:
    return ledger.is_source(path) and not is_module_file(path)


def _whole_changes(ledger: Ledger, claim: Claim) -> dict[str, list[Entry | None]]:
    """Return each file that only carried patches change as it is in the base, the fork, upstream and the result."""
    if not claim.plan.fork:
        return {}
    diffs, ((before, after),) = ledger.repo.diffs, ledger.expected.merged
    rebased = diffs.between(claim.plan.onto.commit, claim.result)
    dropped = {path for patch in claim.live_patches if patch.action == "drop" for path in diffs.of(patch.commit)}
    changes = diffs.between(before, after)
    return {path: [*changes[path], *rebased[path]] for path in changes.keys() & rebased.keys() - dropped}


def _is_exact_as_a_whole(ledger: Ledger, versions: dict[str, list[Entry | None]], path: str) -> bool:
    """Return whether the fork's whole change to a file applied exactly, so that its patches need no look."""
    if path not in versions:
        return False
    base, fork, upstream, result = entries = versions[path]
    if (base, fork) == (upstream, result):
        return True
    return all(entries) and not any(inexact_hunks(path, *(ledger.reader.of(path, entry) for entry in entries)))


def _in_vacated_folders(ledger: Ledger, claim: Claim, shown: Set[str]) -> Iterator[InexactChange]:
    """Yield a change for each folder that one side has emptied of most files, and to which the other adds some."""
    file, onto = ledger.repo.objects.file, claim.plan.onto.commit
    carried = [(patch.commit, ledger.repo.diffs.of(patch.commit)) for patch in claim.patches if patch.action != "drop"]
    for found in in_vacated_folders(ledger, claim):
        is_upstreams = found.route.target != onto
        paths = [path for path in found.paths if path not in shown and not file(found.route.target, path)]
        # For upstream's files, it is the patch that emptied the folder.
        starts = (f"{found.folder}/",) if is_upstreams else tuple(paths)
        patches = [commit for commit, changes in carried if any(path.startswith(starts) for path in changes)]
        if paths and patches:
            lines = excerpt([path.encode(errors="replace") for path in paths], "+" * len(paths))
            yield InexactChange(found.folder, patches[-1], "folder", None, "", "", *lines, is_upstreams)


def _merges(ledger: Ledger, claim: Claim) -> "Iterator[_Merge]":
    """Yield the merge of each patch that is in the result, or that is dropped because it would change nothing."""
    edits = {patch.commit: edit for edit in claim.edits for patch in edit.patches}
    tree = ledger.repo.objects.tree_id(claim.plan.onto.commit)
    for patch in claim.patches:
        if edit := edits.get(patch.commit):
            at = [one.commit for one in edit.patches].index(patch.commit)
            before, after = edit.before, edit.after
            if len(edit.patches) > 1:
                # No tree lies between a patch and its fixups, so git's own picks stand in.
                parts = (edit._replace(patches=edit.patches[:size]) for size in (at, at + 1))
                before, after = (ledger.plain_picks(part, "theirs").tree for part in parts)
            yield _Merge(ledger, claim, patch, before, after)
            tree = edit.after
        elif came_out_empty(claim, patch) or _only_seems_taken(ledger, claim, patch):
            yield _Merge(ledger, claim, patch, tree, tree)


def _only_seems_taken(ledger: Ledger, claim: Claim, patch: Patch) -> bool:
    """Return whether a patch is dropped as upstream's by its lines, with no copy of its commit in the new base."""
    repo, plan = ledger.repo, claim.plan
    if not (patch.reason == "upstream" and patch.typed_evidence and patch.typed_evidence.code in _BY_CONTENT):
        return False
    origin = dict(zip((one.commit for one in plan.patches), plan.origins, strict=False)).get(patch.commit, patch.commit)
    own, paths = repo.objects.commit(origin), repo.diffs.of(patch.commit)
    if not paths or repo.history.is_ancestor(origin, plan.onto.commit):
        return False
    # A pick keeps the author and the date, and adds at most a tag or a number to the subject.
    others = repo.objects.commits(repo.history.commits_changing(min(paths), *plan.upstream_range))
    alike = (other.subject for other in others if other.author == own.author)
    return not any(subject in own.subject or own.subject in subject for subject in alike)


class _Merge(NamedTuple):
    """The merge of one patch into the tree `before`, which gave `after`."""

    ledger: Ledger
    claim: Claim
    patch: Patch
    before: str
    after: str

    def of_file(self, path: str, change: Change) -> Iterator[InexactChange]:
        """Yield what did not apply exactly of the patch's change to one file."""
        objects, read = self.ledger.repo.objects, self.ledger.reader.at
        if objects.file(self.before, path) == change.old:
            return
        name = path if objects.file(self.before, path) else self._name_in_target(path)
        if name != path and change.new and not was_resolved(self.patch, name):
            yield InexactChange(name, self.patch.commit, "file", written_in=path)
        own = path if change.new or not objects.file(self.before, name) else self._name_in_patch(path)
        # The deletion of a file that upstream has changed is a conflict, and so is no clean merge.
        if own and not self._is_made_again(name, change):
            merged = name if own == path else own
            places = ((self._base, path), (self.patch.commit, own), (self.before, name), (self.after, merged))
            versions = [read(*place) for place in places]
            found = self._undecided(merged, list(inexact_hunks(merged, *versions)))
            # A record has decided on those lines, but only where the person saw them.
            for _, record in (one for one in recorded_files(self.ledger, [self.patch]) if one[0] == merged):
                decided = self._decided(merged).difference(line for one in found for _, line in one.lines)
                unseen = unseen_hunks(merged, versions[2], versions[3], read(record, f"after/{merged}"))
                found += (
                    one for one in unseen if any(line in decided and is_significant(line) for _, line in one.lines)
                )
            yield from (self._described(merged, group) for group in _grouped(found))

    @property
    def _base(self) -> str:
        objects = self.ledger.repo.objects
        return objects.parent_tree(objects.commit(self.patch.commit))

    def _name_in_patch(self, path: str) -> str | None:
        """Return the new name of a file that the patch renames, or None if it deletes the file."""
        adds_files = any(not change.old for change in self.ledger.repo.diffs.of(self.patch.commit).values())
        return self.ledger.renames(self._base, self.patch.commit).get(path) if adds_files else None

    def _name_in_target(self, path: str) -> str:
        """Return the name that the tree `before` has for a file of the patch's, which it lacks under its own."""
        ledger, plan, repo = self.ledger, self.claim.plan, self.ledger.repo
        # Looking for renames takes long in a large tree, and upstream's are known already.
        name = ledger.later_name(self.claim.start, plan.onto.commit, path) if plan.fork else path
        if repo.objects.file(self.before, name):
            return name
        is_elsewhere = repo.diffs.between(self.before, self.after).keys() - repo.diffs.of(self.patch.commit).keys()
        return ledger.later_name(self._base, self.before, path) if is_elsewhere else path

    def _is_made_again(self, path: str, change: Change) -> bool:
        """Return whether a file is generated, and a step has written it or is still to run."""
        claim, between = self.claim, self.ledger.repo.diffs.between
        steps = (between(edit.before, edit.after) for edit in claim.edits if edit.maker == "step")
        is_due = (claim.is_forecast and claim.settings.regenerate) or any(path in made for made in steps)
        # A file that the settings call an output is one even if its step has left it as it was.
        return is_made_by_tool(self.ledger, claim, path, change if is_due else ())

    def _undecided(self, path: str, found: list[Landing]) -> list[Landing]:
        """Return the hunks that are in doubt, and of which no person has seen each line."""
        decided = self._decided(path) if found else set[bytes]()
        unseen = (one for one in found if any(is_significant(line) and line not in decided for _, line in one.lines))
        return [one for one in unseen if self._is_in_doubt(path, one)]

    def _decided(self, path: str) -> set[bytes]:
        """Return the lines that a person has seen at this patch's stop, or has changed in a commit of their own."""
        edits = [
            edit
            for edit in self.claim.edits
            if not edit.patches or self.patch.commit in (patch.commit for patch in edit.patches)
        ]
        lines = decided_lines(self.ledger, self.claim._replace(edits=edits, patches=[self.patch]), [path])
        # What both sides of a conflict replace is on neither.
        for edit in (edit for edit in edits if edit.patches and was_resolved(self.patch, path)):
            conflicts = (merge.conflicts.get(path) for merge in self.ledger.plain_picks(edit, "theirs").merges)
            clashes = (one for stages in conflicts if stages for one in clashes_of(self.ledger.repo, path, stages))
            lines.update(line for clash in clashes for line in clash.base)
        return lines

    def _is_in_doubt(self, path: str, landing: Landing) -> bool:
        if self.patch.reason == "upstream":
            # Upstream has what the patch writes. What it only deletes, upstream may have moved.
            return not landing.is_upstreams and all(sign == "-" for sign, line in landing.lines if is_significant(line))
        if not landing.is_upstreams:
            return True
        # The trees also differ by the patches that are dropped, and by those that a backport leaves out.
        made = Sides(self.ledger, self.claim, *names_of(self.ledger, self.claim, path)).upstream
        return any(line in made for _, line in landing.lines if is_significant(line))

    def _described(self, path: str, group: list[Landing]) -> InexactChange:
        _, written_in, block, position, is_upstreams = group[0]
        signed = [line for one in group for line in one.lines]
        lines, more_lines = excerpt([line for _, line in signed], [sign for sign, _ in signed])
        name = self.ledger.later_name(self.after, self.claim.result, path)
        then, now = self.ledger.reader.at(self.after, path), self.ledger.reader.at(self.claim.result, name)
        return InexactChange(
            path=name,
            commit=self.patch.commit,
            kind="no-effect" if position is None else "context" if block == written_in else "block",
            line=_later_number(then, now, position) if now and position is not None else None,
            written_in=display(written_in),
            block=display(block),
            lines=lines,
            more_lines=more_lines,
            is_upstreams=is_upstreams,
        )


def _grouped(found: list[Landing]) -> Iterable[list[Landing]]:
    """Group hunks by their block. Those that had no effect are one group."""
    groups: dict[tuple[bytes, bytes, bool] | None, list[Landing]] = {}
    for one in found:
        key = None if one.position is None else (one.written_in, one.block, one.is_upstreams)
        groups.setdefault(key, []).append(one)
    return groups.values()


def _later_number(old: Lines, new: Lines, position: int) -> int:
    """Return the number, counted from 1, that a line of one version of a file has in a later one."""
    shift = 0
    for hunk in (hunk for hunk in hunks(old, new) if hunk.old.start <= position):
        shift = hunk.new.stop - hunk.old.stop if hunk.old.stop <= position else hunk.new.start - position
    return max(position + shift + 1 - sum(map(is_property, new)), 1)
