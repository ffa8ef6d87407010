"""Taking each repository in turn. Where each stands is read from that repository, so a run can always be repeated."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ... import rebase
from ...core.errors import KforkError
from ...core.files import write_atomically
from ...core.progress import Progress
from ...rebase import RebaseResult
from ...rebase.engine import Session, result_of
from ...rebase.internal import rebase_session
from .. import messages
from ..model import RECORD_VERSION, Request
from ..operation import FOLDER, Bump
from ..pins import family
from ..pins.module_files import read_module_files
from ..pins.target import exact_release, require_go, split_revision
from ..results import BumpResult, JointResult, RepositoryRun
from .members import Member, require_pins_on_branch, unpublished_pins
from .unpublished import offer

# What `continue`, `skip` or `abort` does to an operation.
Action = Callable[[Session], RebaseResult]


class _Stored(Struct, kw_only=True):
    """The content of `repositories.json`: the request, with its release made exact."""

    version: int = RECORD_VERSION
    request: Request
    signoff: bool | None = None
    # The record outlives an abort, so that the same request can take up the branches that were finished.
    is_aborted: bool = False


class JointBump:
    """The commands on the move of all `members`, whose request is kept in the git folder of one of them."""

    def __init__(self, members: Sequence[Member], caller: Path, progress: Progress) -> None:
        self._members = members
        self._caller = caller
        self._progress = progress
        self._file = (
            min(members, key=lambda member: member.path).repo.common_dir / "kfork" / FOLDER / "repositories.json"
        )

    def start(self, request: Request, *, signoff: bool | None, dry_run: bool) -> JointResult:
        """Check every repository, and then take them up to the first that needs a person."""
        require_go()
        files = {
            f"{member.name}/{path}": file
            for member in self._members
            if not member.is_fork
            for path, file in member.scope.moved.items()
        }
        request = replace(request, kubernetes=exact_release(request.kubernetes, files))
        for module, _ in (split_revision(text, "--require") for text in request.require):
            if not any(module in member.uses for member in self._members):
                raise messages.NOT_USED(module=module)
        if request.fork and not any(member.wants_fork or member.is_fork for member in self._members):
            raise messages.FORK_UNUSED()
        earlier = self._load()
        is_repeat = earlier is not None and earlier.request == request
        for member in self._members:
            with _naming(member):
                self._check(member, request, is_repeat=is_repeat)
        if dry_run:
            return JointResult(
                request.kubernetes, request.to or None, tuple(self._plan(each, request) for each in self._members)
            )
        stored = _Stored(request=request, signoff=signoff)
        self._save(stored)
        return self._advance(stored)

    def status(self) -> JointResult | None:
        """Describe the last move that was started, if there is one."""
        stored = self._load()
        return self._describe(stored.request) if stored and not stored.is_aborted else None

    def act(self, action: Action, *, goes_on: bool) -> JointResult | None:
        """Apply an action to the repository in progress. With `goes_on`, take the rest once that one is finished."""
        stored = self._load()
        if stored is None or stored.is_aborted:
            return None
        request = stored.request
        results: dict[Member, BumpResult | RebaseResult] = {}
        for member in self._members:
            bump, rebasing = self._bump(member), self._rebasing(member)
            with _naming(member):
                if bump.session.current():
                    results[member] = bump.run(lambda bump=bump: action(bump.session))
                elif (state := rebasing.current()) and state.options.to == self._rebased_name(member, request):
                    results[member] = action(rebasing)
        if not goes_on:
            self._save(replace(stored, is_aborted=True))
        elif all(result.status == "finished" for result in results.values()):
            return self._advance(stored)
        return self._describe(request, results)

    def _save(self, stored: _Stored) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._file, msgspec.json.encode(stored))

    def _load(self) -> _Stored | None:
        try:
            stored = msgspec.json.decode(self._file.read_bytes(), type=_Stored)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            raise messages.JOINT_RECORD_DAMAGED(path=self._file, reason=error) from error
        if stored.version > RECORD_VERSION:
            raise messages.RECORD_TOO_NEW()
        return stored

    def _bump(self, member: Member) -> Bump:
        return Bump(member.repo, self._caller, self._progress)

    def _rebasing(self, member: Member) -> Session:
        return rebase_session(member.repo, self._caller, self._progress)

    def _earlier(self, member: Member) -> Sequence[Member]:
        return self._members[: self._members.index(member)]

    def _is_bumped(self, member: Member) -> bool:
        """Return whether a repository gets a bump. The fork gets one after its rebase if it pins any of the others."""
        return not member.is_fork or any(member.takes_from(other) for other in self._earlier(member))

    def _rebased_name(self, member: Member, request: Request) -> str:
        return f"{request.to}-rebased" if self._is_bumped(member) else request.to

    def _own_request(self, member: Member, request: Request) -> Request:
        """Return the part of the request that concerns one repository, before any of the others is pinned."""
        require = tuple(text for text in request.require if text.partition("@")[0] in member.uses)
        return replace(request, require=require, fork=request.fork if member.wants_fork else None)

    def _has_fork_before(self, member: Member) -> bool:
        return member.fork is not None and any(other.is_fork for other in self._earlier(member))

    def _check(self, member: Member, request: Request, *, is_repeat: bool) -> None:
        """Raise the errors that would otherwise come after other repositories have been changed."""
        if is_repeat and self._result_of(member, request):
            return
        if current := self._bump(member).status():
            raise messages.ALREADY_IN_PROGRESS(release=current.release)
        if request.to:
            member.repo.require_free_branch(request.to, "--to")
        if member.is_fork and request.fork:
            raise messages.FORK_GIVEN_TWICE(name=member.name)
        if member.is_fork and not member.repo.find(f"refs/tags/{request.kubernetes}"):
            raise messages.TAG_MISSING(name=member.name, tag=request.kubernetes, path=member.path)
        if not member.is_fork and not self._has_fork_before(member):
            self._bump(member).prepare(self._own_request(member, request), member.branch)

    def _plan(self, member: Member, request: Request) -> RepositoryRun:
        """Plan one repository by itself. One that takes the fork can't be planned before that is rebased."""
        with _naming(member):
            if member.is_fork:
                planned = rebase.plan(member.path, onto=request.kubernetes, branch=member.branch, build=False)
                return RepositoryRun(member.name, member.path, "rebase", planned)
            if self._has_fork_before(member):
                return RepositoryRun(member.name, member.path, "bump")
            bumped = self._bump(member).dry_run(self._own_request(member, request), member.branch)
            return RepositoryRun(member.name, member.path, "bump", bumped)

    def _advance(self, stored: _Stored) -> JointResult:
        results: dict[Member, BumpResult | RebaseResult] = {}
        for member in self._members:
            found = self._result_of(member, stored.request)
            if found is None or found.status == "interrupted":
                self._progress(f"Taking {member.name} to {stored.request.kubernetes}")
                with _naming(member):
                    found = results[member] = self._take(member, stored)
            if found.status != "finished":
                break
            if isinstance(found, BumpResult):
                require_pins_on_branch(member, found, self._earlier(member))
        return self._describe(stored.request, results)

    def _take(self, member: Member, stored: _Stored) -> BumpResult | RebaseResult:
        request, branch = stored.request, member.branch
        bump = self._bump(member)
        if bump.session.current():
            return bump.run(bump.session.resume)
        if member.is_fork:
            branch = self._rebased_name(member, request)
            rebased = self._rebase_of(member, request)
            if rebased is None or rebased.status != "finished":
                rebased = rebase.apply(
                    member.path,
                    onto=request.kubernetes,
                    to=branch,
                    branch=member.branch,
                    regenerate=request.regenerate,
                    signoff=stored.signoff,
                    build=request.build and not self._is_bumped(member),
                    progress=self._progress,
                )
            if rebased.status != "finished" or not self._is_bumped(member):
                return rebased
        return bump.start(self._with_others(member, request), branch, signoff=stored.signoff, is_fork=member.is_fork)

    def _with_others(self, member: Member, request: Request) -> Request:
        """Return a repository's request, with the new branches of the earlier repositories that it takes from."""
        own = self._own_request(member, request)
        versions: dict[str, str] = {}
        fork, unpublished = own.fork, list[str]()
        for other in self._earlier(member):
            tip = other.repo.resolve(f"refs/heads/{request.to}", f"repository {other.name}")
            if other.is_fork and member.fork:
                fork = _offer_fork(other, tip, member.fork)
                unpublished.append(member.fork)
            versions |= offer(other.repo, tip, member.takes_from(other))
            # One of these may come in through another, which pins it.
            unpublished += () if other.is_fork else {**other.modules, **member.takes_from(other)}
        asked = {text.partition("@")[0] for text in own.require}
        require = (*own.require, *(f"{name}@{version}" for name, version in versions.items() if name not in asked))
        return replace(own, require=require, fork=fork, unpublished=tuple(unpublished))

    def _rebase_of(self, member: Member, request: Request) -> RebaseResult | None:
        session, name = self._rebasing(member), self._rebased_name(member, request)
        last = session.last_finished()
        found = session.status() or (result_of(last, "finished", member.repo.root) if last else None)
        return (
            found
            if found and self._is_for(member, found, name) and found.plan.onto.name == request.kubernetes
            else None
        )

    def _result_of(self, member: Member, request: Request) -> BumpResult | RebaseResult | None:
        """Return a repository's operation for this request, or None if that is still to be started."""
        bump = self._bump(member)
        found = bump.status() or bump.last()
        if found and found.release == request.kubernetes and self._is_for(member, found.run, request.to):
            return found
        rebased = self._rebase_of(member, request) if member.is_fork else None
        return None if rebased and rebased.status == "finished" and self._is_bumped(member) else rebased

    def _is_for(self, member: Member, run: RebaseResult, branch: str) -> bool:
        """Return whether an operation is making a branch, or has made it and it is still there."""
        return run.to == branch and (run.status != "finished" or member.repo.find(f"refs/heads/{branch}") is not None)

    def _describe(self, request: Request, known: dict[Member, BumpResult | RebaseResult] | None = None) -> JointResult:
        runs: list[RepositoryRun] = []
        for member in self._members:
            result = (known or {}).get(member) or self._result_of(member, request)
            pins = tuple(unpublished_pins(result, self._earlier(member))) if isinstance(result, BumpResult) else ()
            runs.append(RepositoryRun(member.name, member.path, "rebase" if member.is_fork else "bump", result, pins))
        return JointResult(request.kubernetes, request.to, tuple(runs))


def _offer_fork(fork: Member, tip: str, module: str) -> str:
    """Offer Go the fork's root and staging modules under the path `module`, and return that as MODULE@VERSION."""
    staging = family.staging_modules(read_module_files(fork.repo, tip)["go.mod"])
    folders = {f"{module}/{folder}": folder for folder in (f"{family.STAGING_FOLDER}/{name}" for name in staging)}
    return f"{module}@{offer(fork.repo, tip, {module: '', **folders}, ignore_tags=True)[module]}"


@contextmanager
def _naming(member: Member) -> Generator[None]:
    """Put the repository's name in front of an error, which keeps its kind and its code."""
    try:
        yield
    except KforkError as error:
        error.cause = str(messages.IN_REPOSITORY(name=member.name, cause=error.cause))
        raise
