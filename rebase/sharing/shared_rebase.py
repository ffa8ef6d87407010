"""The format of a shared rebase: a commit whose tree holds `rebase.json`, and whose parents are all that it names.

It may come from anyone who can push, so it is data. It has no field for a path to write or a command to run, and the
clone that reads it plans, replays and proves the rebase itself.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ...core.config import FILE_NAME, RebaseSettings, parse_settings
from ...core.errors import KforkError
from ...core.git import Draft, Entry, Repository, person
from ...core.text import short
from ..conflicts.recorded_resolutions import RecordedResolutions
from ..conflicts.rules.recorded import records_used
from ..engine import Finishing, Journal, ObjectId, State, Stop, UnfinishedWork, journal_of, result_of
from ..model import Ref
from . import messages

FORMAT_VERSION = 1
_FILE_NAME = "rebase.json"
# Steps get these names in variables, so a name may hold nothing that means anything to a shell.
_PLAIN_NAME = r"\A\w[\w./+@=,-]*\Z"


class End(Struct, frozen=True):
    """One of the three commits that define a rebase."""

    name: Annotated[str, Meta(pattern=_PLAIN_NAME)]
    commit: ObjectId

    @property
    def ref(self) -> Ref:
        """The same, as a plan has it."""
        return Ref(self.name, self.commit)


class SharedRebase(Struct, frozen=True, kw_only=True):
    """The content of `rebase.json`. A new field needs a default."""

    version: int
    # The new branch, which is also the name under which the rebase is shared.
    to: str
    old_base: End
    branch: End
    onto: End
    # "finished", "interrupted" or the status of its stop.
    status: str
    tip: ObjectId
    merge: bool
    regenerate: bool
    build: bool
    # None if the commits were not signed off, which leaves that to each clone.
    signoff: bool | None
    # How many commands the result had to pass. The commands themselves stay in the clone that named them.
    commands: int
    journal: Journal
    # The commits of the resolutions of earlier rebases that it uses.
    records: tuple[ObjectId, ...] = ()
    work: UnfinishedWork | None = None
    # Set by `kfork sync` alone: a digest of the settings that it used.
    sync_settings: str | None = None

    def committed_settings(self, repo: Repository) -> RebaseSettings | None:
        """Return the settings of its old branch, or None if that has no kfork.toml which can be read."""
        entry = repo.objects.file(self.branch.commit, FILE_NAME)
        try:
            return parse_settings(repo.objects.read(entry.id), FILE_NAME).rebase if entry else None
        except KforkError:
            return None

    def commits(self) -> Iterator[str]:
        """Yield the commits that it needs."""
        yield from (self.tip, self.branch.commit, self.onto.commit, self.old_base.commit, *self.records)
        yield from self.journal.commits()
        if self.work:
            yield from (self.work.tip, self.work.head, self.work.files)


def describe(repo: Repository, state: State, work: UnfinishedWork | None = None) -> SharedRebase:
    """Return a rebase of this clone as it is shared."""
    plan, options, journal = state.plan, state.options, journal_of(repo, state)
    recorded = RecordedResolutions(repo)
    used = (name for patch in result_of(state, "running", None).patches for name in records_used(patch))
    own = {recorded.name_of(answer.record) for answer in journal.answers if answer.record}
    status = "finished" if isinstance(state.phase, Finishing) else "interrupted"
    return SharedRebase(
        version=FORMAT_VERSION,
        to=options.to,
        old_base=_end(plan.old_base),
        branch=_end(plan.branch),
        onto=_end(plan.onto),
        status=state.phase.status if isinstance(state.phase, Stop) else status,
        tip=journal.earlier_tips[0],
        merge=options.merge,
        regenerate=state.regenerates,
        build=options.build,
        signoff=options.signoff or None,
        commands=len(options.commands),
        journal=journal,
        records=tuple(sorted({commit for name in used if name not in own and (commit := recorded.commit_of(name))})),
        work=work,
    )


def _end(ref: Ref) -> End:
    try:
        return msgspec.convert({"name": ref.name, "commit": ref.commit}, End)
    except msgspec.ValidationError:
        return End(short(ref.commit), ref.commit)


def write(repo: Repository, shared: SharedRebase, *, files: Mapping[str, str] = {}, replaced: str | None = None) -> str:
    """Store a shared rebase, with some more files if need be, and return its commit. That keeps `replaced` too."""
    objects, user = repo.objects, repo.identity()
    # Unlike msgspec's encoder, the standard one can write file names that are not UTF-8.
    texts = {_FILE_NAME: json.dumps(msgspec.to_builtins(shared), indent=1) + "\n", **files}
    entries = {name: Entry("100644", objects.write("blob", text.encode())) for name, text in texts.items()}
    message = f"Rebase of {shared.branch.name} onto {shared.onto.name}: {shared.status}\n".encode()
    parents = tuple(dict.fromkeys((*shared.commits(), *filter(None, [replaced]))))
    tree = objects.edit_tree(objects.empty_tree, entries)
    return objects.write_commit(Draft(tree=tree, parents=parents, author=user, committer=user, message=message))


def read(repo: Repository, commit: str, name: str) -> SharedRebase:
    """Read the rebase that is shared under a name, or raise an error if it is damaged or of a newer format."""
    try:
        document: Any = json.loads(repo.objects.read_file(commit, _FILE_NAME))
        if document["version"] > FORMAT_VERSION:
            raise messages.TOO_NEW(name=name)
        shared = msgspec.convert(document, SharedRebase)
        parents = repo.objects.commit(commit).parents
    except KforkError as error:
        if messages.TOO_NEW.matches(error):
            raise
        raise messages.DAMAGED(name=name, reason=error.cause) from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise messages.DAMAGED(name=name, reason=error) from error
    if shared.to != name or not set(shared.commits()) <= set(parents) or not _is_consistent(shared.journal):
        raise messages.DAMAGED(name=name, reason=messages.INCONSISTENT())
    return shared


def _is_consistent(journal: Journal) -> bool:
    is_held_answer_known = journal.hold is None or journal.hold.answer in (None, *journal.pending)
    have_content = all(answer.content for answer in journal.pending if answer.kind in ("staged", "committed"))
    return is_held_answer_known and have_content and not (journal.given or journal.misfits)


def author_of(repo: Repository, commit: str) -> str:
    """Return who shared a rebase."""
    own = repo.objects.commit(commit)
    return own.decode(person(own.author))
