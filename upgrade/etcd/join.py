"""Adding a member as a learner, and promoting it once that is safe.

Each round reads the cluster again and takes the one step that is due, so a run can continue wherever another ended.
"""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...core.errors import KforkError
from ...core.notes import Note
from ...core.progress import Progress
from . import messages
from .gateway import EtcdError, EtcdGateway, EtcdMember, EtcdReason
from .health import EtcdState, find_unresponsive_voters, read_member_status, read_state, require_reachable
from .settings import Join, normalize_url
from .start_command import StartCommand

_POLL_SECONDS = 0.5
# A name must not break the syntax of ETCD_INITIAL_CLUSTER.
_MEMBER_NAME = re.compile(r"[^\s,=]+")


@dataclass
class EtcdJoinResult:
    """The result of `join_etcd`."""

    name: str
    # "member" if it was a voter already, and "planned" if a dry run found steps to take.
    outcome: Literal["joined", "member", "planned"] = "member"
    # The member's id in hexadecimal, or None if it has not been added.
    id: str | None = None
    # The ETCD_ variables with which to start the member. Empty if it was running already.
    settings: dict[str, str] = field(default_factory=dict[str, str])
    # What was done, or in a dry run what would be.
    steps: list[str] = field(default_factory=list[str])
    # All members of the cluster, as they were last read.
    members: list[EtcdMember] = field(default_factory=list[EtcdMember])


class Joiner:
    """Runs one join.

    The methods that take a step return a note about the condition to wait for before the next round, or None if the
    join is finished.
    """

    def __init__(
        self,
        gateways: Sequence[EtcdGateway],
        join: Join,
        on_settings: Callable[[dict[str, str]], None],
        progress: Progress,
    ) -> None:
        if not _MEMBER_NAME.fullmatch(join.name):
            raise messages.MEMBER_NAME_INVALID(name=join.name)
        self._gateways = gateways
        self._join = join
        self._on_settings = on_settings
        self._progress = progress
        self._peer_url = normalize_url("--peer-url", join.peer_url)
        self._client_urls = [normalize_url("--client-url", join.client_url)] if join.client_url else []
        self._result = EtcdJoinResult(join.name)
        self._start_command: StartCommand | None = None
        self._first_error: EtcdError | None = None

    async def run(self) -> EtcdJoinResult:
        """Run rounds until the member is a voter that has caught up. Raise a Refusal at the timeout."""
        # An endpoint that never responded suggests wrong settings, so that is not waited out.
        await require_reachable(self._gateways)
        now = asyncio.get_running_loop().time
        deadline = now() + self._join.timeout
        announced_code = None
        try:
            while condition := await self._run_round():
                if now() >= deadline or self._join.dry_run:
                    raise await self._gave_up_error(condition)
                if condition.code != announced_code:
                    announced_code = condition.code
                    self._progress(f"Waiting for {condition}")
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            if self._start_command:
                self._start_command.detach()
        return self._result

    async def _run_round(self) -> Note | None:
        """Read the cluster and take the next step. A transient error becomes a condition to wait for."""
        try:
            return await self._take_next_step(await read_state(self._gateways))
        except EtcdError as error:
            if not error.is_transient:
                raise
            self._first_error = self._first_error or error
            return messages.AWAIT_HEALTHY_CLUSTER(cause=error.cause)

    async def _take_next_step(self, state: EtcdState) -> Note | None:
        self._result.members = state.members
        if state.alarms:
            raise messages.ALARM_ACTIVE(alarms=state.alarms)
        member = self._find_member(state.members)
        if member is None:
            return await self._add_member(state)
        self._result.id = member.id
        try:
            status = await read_member_status(state.voter, member, self._client_urls)
        except EtcdError as error:
            return self._start_member(state, member, error)
        if member.is_learner and self._join.dry_run:
            self._plan(messages.STEP_PROMOTE_ONCE_CAUGHT_UP())
            return None
        # etcd's own check is not enough. It promotes a learner that had nearly caught up before it died, and can lose
        # its quorum by that.
        if int(status.raft_applied_index) < int(state.status.raft_applied_index) or not member.name:
            lag = messages.LAG_BY_INDEX(applied=status.raft_applied_index, needed=state.status.raft_applied_index)
            return messages.AWAIT_CATCH_UP(name=self._join.name, lag=lag)
        if member.is_learner:
            return await self._promote(state, member)
        return None

    def _find_member(self, members: list[EtcdMember]) -> EtcdMember | None:
        """Return the member with the join's peer URL, if any. Raise a Refusal if the URL or the name is another's."""
        name = self._join.name
        member = next((member for member in members if self._peer_url in member.peer_urls), None)
        if member and member.name not in ("", name):
            raise messages.PEER_URL_TAKEN(url=self._peer_url, member=member)
        namesake = next((other for other in members if other.name == name and other is not member), None)
        if namesake:
            will_be_removed = namesake.is_learner and self._join.remove_learner in (name, namesake.id)
            if not will_be_removed:
                raise messages.NAME_TAKEN(member=namesake)
        if member is None and self._result.id:
            raise messages.MEMBER_REMOVED(id=self._result.id)
        return member

    async def _add_member(self, state: EtcdState) -> Note | None:
        version = state.status.version_numbers
        if version < (3, 4):
            raise messages.LEARNERS_UNSUPPORTED(version=state.status.version)
        removed = await self._remove_requested_learner(state)
        members = [member for member in state.members if member is not removed]
        learners = [member for member in members if member.is_learner]
        # Only from 3.6 on can etcd be configured to take several learners.
        if learners and version < (3, 6):
            raise _too_many_learners(learners)
        if self._join.dry_run:
            self._result.settings = self._start_variables(members, [self._peer_url])
            self._plan(messages.STEP_PLANNED_ADD(name=self._join.name), messages.STEP_PROMOTE_ONCE_STARTED())
            return None
        try:
            added = await state.voter.add_learner(self._peer_url)
        except EtcdError as error:
            if error.reason is EtcdReason.TOO_MANY_LEARNERS and learners:
                raise _too_many_learners(learners) from error
            # The member list that was read is out of date, for example after a lost response.
            if error.reason in (EtcdReason.TOO_MANY_LEARNERS, EtcdReason.MEMBER_EXISTS):
                return messages.AWAIT_STABLE_MEMBERS()
            if error.grpc_code is not None and error.is_transient:
                return messages.AWAIT_ADD_ACCEPTED(cause=error.cause)
            raise
        self._record_step(messages.STEP_ADD(name=self._join.name, role=added.role, id=added.id))
        if not added.is_learner:
            variables = self._start_variables(members, [self._peer_url])
            raise messages.ADDED_AS_VOTER(variables=" ".join(f"{name}={value}" for name, value in variables.items()))
        self._result.id = added.id
        return messages.AWAIT_LISTED()

    async def _remove_requested_learner(self, state: EtcdState) -> EtcdMember | None:
        """Remove the learner that `remove_learner` names, and return it. A dry run only records the step."""
        name_or_id = self._join.remove_learner
        if not name_or_id:
            return None
        member = next((member for member in state.members if name_or_id in (member.id, member.name)), None)
        if member is None:
            # After a step, it is missing because an earlier round removed it.
            if not self._result.steps:
                self._progress(f"--remove-learner: no member is called {name_or_id}")
            return None
        if not member.is_learner:
            raise messages.NOT_A_LEARNER(member=member)
        if not self._join.dry_run:
            await state.voter.remove(member)
        self._record_step(messages.STEP_REMOVE_LEARNER(member=member))
        return member

    def _start_member(self, state: EtcdState, member: EtcdMember, status_error: EtcdError) -> Note | None:
        """Handle a member that is listed but does not respond: give out its settings, and start it, at most once."""
        join = self._join
        # A voter that has run before is not for this command to start.
        is_new = member.is_learner or not member.name
        if is_new and not self._result.settings:
            others = [other for other in state.members if other is not member]
            self._result.settings = self._start_variables(others, member.peer_urls)
            if join.dry_run:
                self._plan(messages.STEP_PROMOTE_ONCE_STARTED())
                return None
            self._on_settings(self._result.settings)
            if join.start_command:
                self._start_command = StartCommand(join.start_command, self._result.settings)
                self._record_step(messages.STEP_START(log=self._start_command.log))
        if self._start_command:
            self._start_command.raise_if_failed()
        if not member.name:
            return messages.AWAIT_FIRST_START(name=join.name)
        return messages.AWAIT_RESPONSE(role=member.role, name=join.name, cause=status_error.cause)

    async def _promote(self, state: EtcdState, member: EtcdMember) -> Note:
        # Set first, since the promotion may take effect even if its response is lost.
        self._result.outcome = "joined"
        try:
            await state.voter.promote(member)
        except EtcdError as error:
            if error.reason is EtcdReason.LEARNER_BEHIND:
                return messages.AWAIT_CATCH_UP(name=self._join.name, lag=messages.LAG_SEEN_BY_LEADER())
            if error.reason is not EtcdReason.ALREADY_A_VOTER:
                raise
        else:
            self._record_step(messages.STEP_PROMOTE(name=self._join.name))
        return messages.AWAIT_PROMOTED()

    def _start_variables(self, other_members: Sequence[EtcdMember], peer_urls: Sequence[str]) -> dict[str, str]:
        """Return the ETCD_ variables with which the new member starts."""
        cluster = [f"{member.name or member.id}={url}" for member in other_members for url in member.peer_urls]
        cluster += [f"{self._join.name}={url}" for url in peer_urls]
        return {
            "ETCD_NAME": self._join.name,
            "ETCD_INITIAL_CLUSTER": ",".join(cluster),
            "ETCD_INITIAL_CLUSTER_STATE": "existing",
            "ETCD_INITIAL_ADVERTISE_PEER_URLS": ",".join(peer_urls),
        }

    def _record_step(self, step: Note) -> None:
        self._result.steps.append(str(step))
        self._progress(f"Would {step}" if self._join.dry_run else f"Done: {step}")

    def _plan(self, *steps: Note) -> None:
        """End a dry run with the steps that a real run would still take."""
        self._result.outcome = "planned"
        for step in steps:
            self._record_step(step)

    async def _gave_up_error(self, condition: Note) -> KforkError:
        """Make the Refusal for a condition that was not met, with the first error and the voters that are down."""
        details: list[Note] = []
        if self._first_error and self._first_error.cause != condition.fields.get("cause"):
            details.append(messages.FIRST_ERROR(cause=self._first_error.cause))
        if voters := await find_unresponsive_voters(self._gateways[0], except_peer_url=self._peer_url):
            details.append(messages.UNRESPONSIVE_VOTERS(members=voters))
        template = messages.JOIN_WOULD_WAIT if self._join.dry_run else messages.JOIN_TIMED_OUT
        return template(condition=condition, details="".join(f"\n{note}" for note in details))


def _too_many_learners(learners: list[EtcdMember]) -> KforkError:
    return messages.TOO_MANY_LEARNERS(learners=learners, id=learners[0].id)
