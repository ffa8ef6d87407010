"""What people did at a rebase's stops, as plain data.

A rebase is its ends, its settings and this journal. Replaying the plan with the journal gives the rebase again, which
is how it is undone, handed over, and moved to newer ends. `reuse.py` and `reuse_after_replay.py` do that.

The journal is part of two stored formats, the state file and a shared rebase. It holds commit ids and text, and never
a command or a place to write.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...core.git import Commit

ObjectId = Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{40}|[0-9a-f]{64})\Z")]

# "staged" and "committed": the patch's new content, which the person staged or committed.
# "emptied": a resolution that left nothing of the patch. "skipped": the patch, step or check was left out.
# "added": commits of the person's own. "edited": uncommitted edits, which joined a step's commit.
AnswerKind = Literal["staged", "committed", "emptied", "skipped", "added", "edited"]
# The `stop` of commits that belong at no stop, such as those added to the finished branch.
AT_THE_END = "finished"


class Answer(Struct, frozen=True, kw_only=True):
    """What a person did at one stop."""

    # Random, so that it is known again in every clone.
    id: str
    kind: AnswerKind
    # The status of the stop.
    stop: str
    # The person's name and address.
    by: str
    # The new branch's tip at the stop.
    before: ObjectId
    # The commit of the fork that was being rebased.
    fork: ObjectId
    # The old commit of the patch, for a stop at one.
    patch: ObjectId | None = None
    # Whether the answer has followed its patch to another commit, which need not make the same change.
    is_moved: bool = False
    # The name of the step, for a stop at one.
    step: str | None = None
    # The commits that the person made on top of `before`, oldest first.
    commits: tuple[ObjectId, ...] = ()
    # A commit with the files as the person left them for the patch or the step. It may be one of `commits`.
    content: ObjectId | None = None
    # The files of the patch that they resolved or edited.
    paths: tuple[str, ...] = ()
    # The commit of its recorded resolution, if it has one.
    record: ObjectId | None = None
    # For a skip: why, and after the replay a digest of what was accepted.
    reason: str | None = None
    accepted: str | None = None
    # Whether the commits were folded into the patches that needed them.
    fold: bool = False
    # The commits that did not apply at the time, and that these may stand in for.
    mends: tuple[ObjectId, ...] = ()

    @property
    def settles_patch(self) -> bool:
        """Whether it decides what becomes of its patch. Commits that were only added there do not."""
        return self.patch is not None and self.kind != "added"

    @property
    def work(self) -> str | None:
        """The commit that has all the files that the person wrote, if they wrote any."""
        return self.commits[-1] if self.commits else self.content


def key_of(commit: Commit) -> str:
    """Return what a commit has in common with its copies: its author, its date and its subject."""
    return f"{commit.decode(commit.author)} {commit.subject}"


def added_at_the_end(name: str, by: str, fork: str, before: str, commits: Iterable[str]) -> Answer:
    """Return the answer for commits that belong at no stop."""
    return Answer(id=name, kind="added", stop=AT_THE_END, by=by, fork=fork, before=before, commits=tuple(commits))


class StepOutput(Struct, frozen=True):
    """What a regeneration step made of a commit, so that it need not run again on the same files."""

    # A digest of the step's name, its command and the variables that it got.
    step: str
    before: ObjectId
    after: ObjectId


class Hold(Struct, frozen=True):
    """A place at which to stop for a person, even if an answer is known or none is needed."""

    # The old commit of a patch, or None for after the replay.
    patch: ObjectId | None = None
    # The answer that the person has taken back. It is replaced once they give another.
    answer: Answer | None = None
    # Whether the recorded resolutions of the patch's conflict are taken back too.
    is_undo: bool = False
    # One of that answer's commits, if it is that commit which the person takes back.
    commit: ObjectId | None = None


class Journal(Struct, kw_only=True):
    """The answers of one rebase, and what else it takes to make that rebase again."""

    # The answers that the commits so far rest on, in order.
    given: list[Answer] = []
    # Those from an earlier attempt whose stops have not come yet.
    pending: list[Answer] = []
    # The ids of those that were replaced or given up, so that another clone's journal does not bring them back.
    withdrawn: list[str] = []
    # The commits with what people wrote for those.
    kept: list[ObjectId] = []
    # For each commit that a person has taken out, the skip that applies if it lands and so becomes a patch.
    taken_out: list[Answer] = []
    outputs: list[StepOutput] = []
    hold: Hold | None = None
    # The tips of earlier attempts. Where one of their commits would be made again, the first such is used.
    earlier_tips: list[ObjectId] = []
    # A person's commits that no longer apply. The proof stops for them.
    misfits: list[ObjectId] = []

    @property
    def answers(self) -> list[Answer]:
        """All the answers, in order."""
        return [*self.given, *self.pending]

    @property
    def known_ids(self) -> set[str]:
        """The ids of the answers that it has, or has withdrawn."""
        return {*self.withdrawn, *(answer.id for answer in self.answers)}

    def restarted(self, tip: str) -> "Journal":
        """Return the journal for another attempt, in which all the answers are yet to be used."""
        return Journal(
            pending=self.answers,
            withdrawn=list(self.withdrawn),
            kept=list(self.kept),
            taken_out=list(self.taken_out),
            outputs=list(self.outputs),
            hold=self.hold,
            earlier_tips=[tip],
        )

    def use(self, answer: Answer) -> None:
        """Note that a pending answer has been used again."""
        self.pending.remove(answer)
        self.given.append(answer)

    def withdraw(self, answer: Answer) -> None:
        """Give up a pending answer for good."""
        self.pending.remove(answer)
        self.withdrawn.append(answer.id)
        self.kept += [answer.work] if answer.work else []

    def commits(self) -> Iterator[str]:
        """Yield the commits that it names."""
        for answer in (*self.answers, *self.taken_out):
            yield from filter(
                None,
                (
                    answer.fork,
                    answer.patch,
                    answer.before,
                    *answer.commits,
                    answer.content,
                    answer.record,
                    *answer.mends,
                ),
            )
        for output in self.outputs:
            yield from (output.before, output.after)
        yield from (*self.earlier_tips, *self.misfits, *self.kept)
