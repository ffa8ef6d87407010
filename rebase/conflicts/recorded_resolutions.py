"""People's resolutions, stored as refs so that git can share them: reading, writing, publishing and forgetting them."""

import json
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property

import msgspec

from ...core.errors import KforkError
from ...core.git import Commit, Draft, Entry, Merge, RefUpdate, Repository, timestamp
from .record_format import Index, RecordedResolution, conflicts_of, digests_of, identity_of, is_safe_path, merges_more
from .record_losses import Losses, Omission

FORMAT_VERSION = 1
REFS = "refs/kfork/resolutions"
_INDEX = "resolution.json"
_ID_LENGTH = 12


class RecordedResolutions:
    """The records of a repository, as they were when first read."""

    def __init__(self, repo: Repository, only: Sequence[str] | None = None) -> None:
        """With `only`, these are the records in those commits, whether or not they are published."""
        self._repo = repo
        self._only = only

    @cached_property
    def _refs(self) -> dict[str, str]:
        if self._only is None:
            return self._repo.refs.below(REFS)
        return {self.name_of(commit): commit for commit in self._only}

    def with_unpublished(self, commits: Sequence[str]) -> "RecordedResolutions":
        """Return the records as they would be if those in these commits were published too."""
        if not commits:
            return self
        replaced = {update.old for update in self.updates_to_publish({self.name_of(one): one for one in commits})}
        return RecordedResolutions(self._repo, [*(one for one in self._refs.values() if one not in replaced), *commits])

    def name_of(self, commit: str) -> str:
        """Return the id of the record in a commit."""
        return self._repo.objects.commit(commit).tree[:_ID_LENGTH]

    def commit_of(self, name: str) -> str | None:
        """Return the commit of the record with this id, readable or not, or None if there is none."""
        return self._refs.get(name)

    @cached_property
    def all(self) -> list[RecordedResolution]:
        """The readable records, newest first."""
        records = (self._read(name, commit) for name, commit in self._refs.items())
        return sorted(filter(None, records), key=lambda record: -timestamp(record.commit.author))

    @property
    def unreadable(self) -> list[str]:
        """The ids of the records that are damaged, or of a newer format."""
        readable = {record.id for record in self.all}
        return [name for name in self._refs if name not in readable]

    def _read(self, name: str, commit: str) -> RecordedResolution | None:
        try:
            index = msgspec.convert(json.loads(self._repo.objects.read(f"{commit}:{_INDEX}")), Index)
        except (KforkError, ValueError):
            return None
        if index.version > FORMAT_VERSION or not all(map(is_safe_path, (*index.conflicts, *index.others))):
            return None
        return RecordedResolution(name, self._repo.objects.commit(commit), index)

    def write(
        self, patch: Commit, merge: Merge, ours: str, resolved: str | None, left_out: Set[str], reason: str | None
    ) -> RecordedResolution:
        """Write the objects of a record, which has no effect until it is published.

        `ours` is the tree that the patch was merged into. `resolved` is the person's tree, or None if they skipped
        the patch. `left_out` are the files in which their changes are not worth keeping. `reason` is theirs for a skip.
        """
        objects = self._repo.objects
        conflicts = conflicts_of(self._repo, merge)
        files: dict[str, Entry | None] = {}
        others: list[str] = []
        if resolved is not None:
            changes = self._repo.diffs.between(merge.tree, resolved)
            others = [path for path in changes if path not in conflicts and path not in left_out]
            for path in others:
                files[f"before/{path}"] = changes[path].old
                files[f"after/{path}"] = changes[path].new
            for path, conflict in conflicts.items():
                files[f"before/{path}"] = conflict.marked
                files[f"after/{path}"] = objects.file(resolved, path)
        losses = Losses(self._repo, patch, merge)
        omissions = losses.of_tree(resolved or ours)
        # A skip needs no list if it leaves out only what is in conflict, and the target has no copy of that.
        needs_list = resolved is None and (
            merges_more(self._repo, merge, ours) or any(one.is_added and one.copies for one in omissions)
        )
        index = Index(
            FORMAT_VERSION,
            identity_of(self._repo, patch),
            digests_of(conflicts),
            others,
            skipped=resolved is None,
            omitted=_by_path(omissions) if needs_list else None,
            elsewhere=losses.copies_elsewhere(omissions, resolved or ours) or None,
        )
        fields = {name: value for name, value in msgspec.to_builtins(index).items() if value is not None}
        files[_INDEX] = Entry("100644", objects.write("blob", json.dumps(fields).encode()))
        tree = objects.edit_tree(objects.empty_tree, files)
        author = self._repo.identity()
        message = f"{patch.subject}\n\n{reason}\n" if reason else f"{patch.subject}\n"
        draft = Draft(tree=tree, parents=(), author=author, committer=author, message=message.encode(errors="replace"))
        return RecordedResolution(tree[:_ID_LENGTH], objects.commit(objects.write_commit(draft)), index)

    def updates_to_publish(self, commits: Mapping[str, str]) -> list[RefUpdate]:
        """Return the ref updates that publish written records, given by id, in place of earlier answers."""
        targets: dict[str, str | None] = {}
        for new in filter(None, (self._read(name, commit) for name, commit in commits.items())):
            question = (new.content.patch, new.content.conflicts)
            others = [old for old in self.all if (old.content.patch, old.content.conflicts) == question]
            # A skip waits for its operation to finish, and meanwhile somebody may have resolved the same conflict.
            if new.skipped and any(timestamp(old.commit.author) > timestamp(new.commit.author) for old in others):
                continue
            targets |= {old.id: None for old in others}
            targets[new.id] = new.commit.id
        return [RefUpdate(f"{REFS}/{name}", self._refs.get(name), commit) for name, commit in targets.items()]

    def exists(self, name: str) -> bool:
        """Return whether there is a record with this id, readable or not."""
        return name in self._refs

    def skips_of(self, patch: Commit) -> list[RecordedResolution]:
        """Return the records that skip a patch, at whatever conflict."""
        identity = identity_of(self._repo, patch)
        return [record for record in self.all if record.skipped and record.content.patch == identity]

    def forget(self, names: Iterable[str]) -> None:
        """Delete the records with these ids, which must exist."""
        updates = [RefUpdate(f"{REFS}/{name}", self._refs[name], None) for name in dict.fromkeys(names)]
        self._repo.refs.update(updates, "kfork: forget a resolution")


def _by_path(omissions: Iterable[Omission]) -> dict[str, dict[str, int]]:
    copies: dict[str, dict[str, int]] = {}
    for omission in omissions:
        copies.setdefault(omission.path, {})[omission.line] = omission.copies
    return copies
