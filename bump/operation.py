"""The bump of one repository as an operation of the engine: how it starts, and what its result is."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..core.checkout import checked_out
from ..core.config import FILE_NAME, RebaseSettings, Settings
from ..core.findings import Finding
from ..core.git import Repository
from ..core.notes import Note
from ..core.progress import Progress, quiet
from ..rebase import Plan, RebaseResult, Ref
from ..rebase.engine import Operation, Options, Session, Slot, State, result_of
from ..rebase.internal import Tagger
from . import messages
from .job import BumpJob, read_record, settings_of
from .model import Record, Request
from .pins import family
from .pins.declared import move_declared
from .pins.module_files import changed_pins, read_module_files
from .pins.scope import find_scope, require_matches
from .pins.target import require_go, resolve_target
from .reporting.render import write_reports
from .results import BumpResult
from .review import news, review
from .steps import PIN_MODULES, PIN_OTHERS, plan_steps
from .workspace import Workspace, unpublished_allowed

FOLDER = "bump"
_SLOT = Slot("bump", "kfork bump --kubernetes VERSION --to NEW_BRANCH", FOLDER, "refs/kfork/bump")
_RESOLVING = "resolve"
_LOCK = "kfork-copies.lock"


def bump_session(repo: Repository, caller: Path, progress: Progress = quiet) -> Session:
    """Return the engine's commands on the repository's bump."""
    return Session(repo, _SLOT, caller, progress, partial(BumpJob, repo, progress))


class Bump:
    """The commands on the bump of one repository. `caller` is the folder in which the user ran the command."""

    def __init__(self, repo: Repository, caller: Path, progress: Progress = quiet) -> None:
        self._repo = repo
        self._progress = progress
        self.session = bump_session(repo, caller, progress)

    def prepare(self, request: Request, branch: str, *, is_fork: bool = False) -> tuple[Plan, Record, Settings]:
        """Check a request and resolve its versions, with nothing changed. With `is_fork`, Kubernetes itself is fine."""
        repo = self._repo
        name = (repo.current_branch() or branch) if branch == "HEAD" else branch
        start = Ref(name, repo.resolve(branch, "--branch"))
        checkout = str(repo.root) if repo.root and repo.find("HEAD") == start.commit else None
        settings = settings_of(repo, checkout, start.commit)
        files = read_module_files(repo, start.commit)
        own = files["go.mod"].module if "go.mod" in files else None
        if family.is_known_member(own or "") and not is_fork:
            raise messages.IS_A_FORK(module=own)
        require_matches(repo, start.commit, settings.bump.exclude)
        required = [text.partition("@")[0] for text in request.require]
        scope = find_scope(
            repo, start.commit, settings, required=required, release=request.kubernetes if is_fork else None
        )
        if not any(map(family.members, scope.moved.values())):
            raise messages.NOT_A_DEPENDENT(branch=name)
        if request.to:
            repo.require_free_branch(request.to, "--to")
        notes = self._uncommitted(start)
        require_go()
        self._progress("Resolving versions")
        with unpublished_allowed(request):
            target, findings = resolve_target(request, scope.moved, settings)
        old = None if is_fork else scope.release
        if old and family.sort_key(old) > family.sort_key(target.release):
            raise messages.DOWNGRADE(branch=name, old=old, release=target.release)
        read = partial(repo.objects.read_file, start.commit)
        move_declared(settings, target, repo.objects.paths(start.commit), read, is_new_minor=False)
        record = Record(
            request=request,
            old_release=target.release if is_fork else old,
            target=target,
            unrelated=tuple(scope.unrelated),
            checkout=checkout,
            findings={_RESOLVING: findings},
        )
        return (
            Plan(
                branch=start,
                onto=start,
                fork=None,
                upstream_range=(start.commit, f"^{start.commit}"),
                patches=(),
                typed_notes=notes,
            ),
            record,
            settings,
        )

    def start(
        self,
        request: Request,
        branch: str,
        *,
        signoff: bool | None = None,
        worktree: Path | None = None,
        is_fork: bool = False,
    ) -> BumpResult:
        """Run a bump until it finishes or stops. The same request finishes a killed run, or reports on a past one."""

        def is_same(state: State) -> bool:
            return read_record(state).request == request and state.plan.branch.commit == self._repo.find(branch)

        if state := self.session.current():
            if not (is_same(state) and state.is_under_way):
                raise messages.ALREADY_IN_PROGRESS(release=read_record(state).target.release)
            return self.run(lambda: self.session.finish_killed_run(is_same))
        last = self.session.last_finished()
        if last and is_same(last) and self._repo.find(f"refs/heads/{request.to}") == last.tip:
            return self._describe(last, self._finished(last, messages.MADE_EARLIER()))
        plan, record, settings = self.prepare(request, branch, is_fork=is_fork)
        options = Options.resolve(
            self._repo, settings.rebase, to=request.to, signoff=signoff, build=request.build, worktree=worktree
        )
        self.session.require_startable(options, "--to")
        if is_fork:
            # The tag makes the fork's next rebase drop the commit.
            prefix = f"{settings.rebase.tag_prefix}: <drop>:"
        else:
            tag = Tagger(self._repo, settings, plan.branch.commit).tag("<carry>")
            prefix = f"{tag}Kubernetes {record.target.release}:"
        operation = Operation(
            name="bump", command="kfork bump ", worktree_suffix="bump", generated_prefix=prefix, makes_empty_branch=True
        )
        details = msgspec.to_builtins(record)
        return self.run(lambda: self.session.start(operation, plan, options, RebaseSettings(), details=details))

    def dry_run(self, request: Request, branch: str) -> BumpResult:
        """Move the pins in a temporary folder, and review the result. The repository does not change."""
        repo = self._repo
        plan, record, settings = self.prepare(request, branch)
        start = plan.branch.commit
        steps = plan_steps(record, settings)
        with checked_out(repo, start, with_siblings=True) as root:
            space = Workspace(repo, record, settings, start, start, root, self._progress)
            for step in (step for step in steps if step.name in (PIN_MODULES, PIN_OTHERS)):
                record.findings[step.name] = step.run(space).findings
            space.tip = _with_files(repo, start, root, {*space.modules.paths, *(pin.path for pin in record.text_pins)})
            record.findings["review"] = review(space)
        run = RebaseResult(
            status="planned",
            plan=plan,
            root=repo.root,
            patches=(),
            to=request.to or None,
            pending_steps=tuple(step.name for step in steps),
            notes=plan.notes,
            typed_notes=plan.typed_notes,
        )
        return self._result(record, run, space.tip)

    def run(self, command: Callable[[], RebaseResult]) -> BumpResult:
        """Run one of the session's commands, write the report, and return the result."""
        before = self.session.current()
        run = command()
        state = before if run.status == "aborted" else self.session.current() or self.session.last_finished()
        assert state is not None
        result = self._describe(state, run)
        if run.status == "aborted":
            return result
        return result._replace(reports=write_reports(result, self._repo.common_dir / "kfork" / FOLDER))

    def status(self) -> BumpResult | None:
        """Describe the bump in progress, if there is one."""
        run, state = self.session.status(), self.session.current()
        return self._describe(state, run) if run and state else None

    def last(self) -> BumpResult | None:
        """Describe the last bump that finished, if there is one."""
        state = self.session.last_finished()
        return self._describe(state, self._finished(state)) if state else None

    def _finished(self, state: State, *notes: Note) -> RebaseResult:
        # Its stops are over, but what was left out at them still matters.
        state.notes = [*state.shown_notes, *state.notes, *notes]
        return result_of(state, "finished", self._repo.root)

    def _describe(self, state: State, run: RebaseResult) -> BumpResult:
        return self._result(read_record(state), run, state.tip)

    def _result(self, record: Record, run: RebaseResult, tree: str) -> BumpResult:
        old, new = (read_module_files(self._repo, each) for each in (run.plan.branch.commit, tree))
        pins = (*changed_pins(old, new, record.target), *record.text_pins)
        skipped = {
            step.name: [Finding("step-skipped", "warning", ".", None, str(messages.STEP_SKIPPED(name=step.name)))]
            for step in run.steps
            if step.outcome == "skipped"
        }
        findings = [finding for found in (record.findings | skipped).values() for finding in found]
        # A module may have been excluded at a stop, after its versions were resolved.
        left = {each.path for each in findings if each.rule == "module-left"}
        findings = [each for each in findings if each.rule != "pin-not-moved" or each.path not in left]
        # A line that a person is reminded of needs no second finding.
        named = {(each.path, each.line) for each in findings if each.rule == "pin-to-review"}
        kept = (each for each in findings if each.rule != "old-version" or (each.path, each.line) not in named)
        changes = news(record.old_release, record.target.release, run.worktree or self._repo.root or Path())
        steps = (replace(step, outcome="failed") if step.name in record.failed_steps else step for step in run.steps)
        run = replace(run, steps=tuple(steps))
        return BumpResult(run, record.old_release, record.target.release, pins, record.broken, tuple(kept), changes)

    def _uncommitted(self, start: Ref) -> tuple[Note, ...]:
        """Return a note on the changes in the checkout that the bump will not see."""
        repo = self._repo
        if repo.root is None or repo.find("HEAD") != start.commit:
            return ()
        if (repo.root / _LOCK).exists() and repo.git.text("status", "--porcelain", "--", _LOCK):
            raise messages.LOCK_NOT_COMMITTED()
        changed = repo.git.records("--no-optional-locks", "diff", "--name-only", "-z", "HEAD", "--")
        paths = [path for path in changed if path != FILE_NAME]
        return (messages.UNCOMMITTED_LEFT_OUT(paths=paths),) if paths else ()


def _with_files(repo: Repository, commit: str, root: Path, paths: set[str]) -> str:
    """Return a commit's tree with some of its files as they are in a folder."""
    objects = repo.objects
    entries = ((path, objects.entry(commit, path)) for path in paths)
    edits = {
        path: entry._replace(id=objects.write("blob", (root / path).read_bytes())) for path, entry in entries if entry
    }
    return objects.edit_tree(objects.tree_id(commit), edits)
