"""Adding a member as a learner, and promoting it once it is safe to.

Each round reads the cluster anew and takes the one step that is due, so a run can go on from wherever another ended.
"""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from ...core.errors import KforkError, Refusal
from .gateway import EtcdAccess, EtcdError, Gateway, Member, open_gateways, plain_url
from .health import View, look, own_status, version_of
from .starter import Starter

_PAUSE = 0.5


@dataclass(frozen=True, kw_only=True)
class Join:
    name: str
    peer_url: str
    # Where to reach the member. Default: the URL that it advertises.
    client_url: str | None = None
    start_command: str | None = None
    # The name or id of another learner, to be removed.
    remove_learner: str | None = None
    dry_run: bool = False
    timeout: float = 120


@dataclass
class Joined:
    name: str
    outcome: Literal["joined", "member", "planned"] = "member"
    id: str | None = None
    # The variables that the new member starts with.
    settings: dict[str, str] = field(default_factory=dict[str, str])
    # What was done, or would be.
    steps: list[str] = field(default_factory=list[str])
    members: list[Member] = field(default_factory=list[Member])


def join_etcd(
    access: EtcdAccess,
    join: Join,
    *,
    on_settings: Callable[[dict[str, str]], None] = lambda _: None,
    progress: Callable[[str], None] = lambda _: None,
) -> Joined:
    """`on_settings` is called once the member can be started. A wait that runs out is a Refusal."""

    async def run() -> Joined:
        async with open_gateways(access) as gateways:
            return await _Joiner(gateways, join, on_settings, progress).run()

    return asyncio.run(run())


class _Joiner:
    def __init__(
        self,
        gateways: Sequence[Gateway],
        join: Join,
        on_settings: Callable[[dict[str, str]], None],
        progress: Callable[[str], None],
    ) -> None:
        if not re.fullmatch(r"[^\s,=]+", join.name):
            raise KforkError(f"--name: `{join.name}` can't name a member", "Leave out spaces, commas and `=`.")
        self._gateways, self._join, self._on_settings, self._progress = gateways, join, on_settings, progress
        self._peer_url = plain_url("--peer-url", join.peer_url)
        self._client_urls = [plain_url("--client-url", join.client_url)] if join.client_url else []
        self._result = Joined(join.name)
        self._starter: Starter | None = None

    async def run(self) -> Joined:
        await self._require_a_voter()
        clock = asyncio.get_running_loop().time
        deadline, last, first_error = clock() + self._join.timeout, "", ""
        try:
            while True:
                try:
                    awaited = await self._round(await look(self._gateways))
                except EtcdError as error:
                    if not error.may_pass:
                        raise
                    first_error = first_error or error.cause
                    awaited = f"a healthy cluster: {error.cause}"
                if awaited is None:
                    return self._result
                if clock() >= deadline or self._join.dry_run:
                    earlier = f"\nThe first error was: {first_error}" if first_error not in awaited else ""
                    hint = "See the members' logs. Running this again goes on from here."
                    verb = "it would wait" if self._join.dry_run else "gave up waiting"
                    raise Refusal(f"{verb} for {awaited}{earlier}{await self._who_is_silent()}", hint)
                if awaited.partition(":")[0] != last:
                    last = awaited.partition(":")[0]
                    self._progress(f"Waiting for {awaited}")
                await asyncio.sleep(_PAUSE)
        finally:
            if self._starter:
                self._starter.leave_running()

    async def _require_a_voter(self) -> None:
        """Wrong settings are not waited out. A cluster without a leader still lists its members."""
        errors: list[EtcdError] = []
        for gateway in self._gateways:
            try:
                await gateway.status()
                return
            except EtcdError as error:
                errors.append(error)
        raise errors[0]

    def _did(self, step: str) -> None:
        self._result.steps.append(step)
        self._progress(f"Would {step}" if self._join.dry_run else f"Done: {step}")

    async def _round(self, view: View) -> str | None:
        """What it waits for, or None at the end."""
        self._result.members = view.members
        if view.alarms:
            raise Refusal(f"etcd has the alarm {', '.join(view.alarms)}", "Settle that before changing its members.")
        member = self._find(view.members)
        if member is None:
            return await self._add(view)
        self._result.id = member.id
        try:
            own = await own_status(view.voter, member, self._client_urls)
        except EtcdError as error:
            return self._await_start(view, member, error)
        if member.is_learner and self._join.dry_run:
            return self._plan("promote it once it has caught up")
        # etcd itself promotes a learner that was nearly in step before it died, and may lose its quorum by that.
        if int(own.raft_applied_index) < int(view.status.raft_applied_index) or not member.name:
            return f"{self._join.name} to catch up: at {own.raft_applied_index} of {view.status.raft_applied_index}"
        return await self._promote(view, member) if member.is_learner else None

    def _find(self, members: list[Member]) -> Member | None:
        name = self._join.name
        member = next((member for member in members if self._peer_url in member.peer_urls), None)
        if member and member.name not in ("", name):
            raise Refusal(f"{self._peer_url} is the peer URL of {member}", "Check --name and --peer-url.")
        namesake = next((other for other in members if other.name == name and other is not member), None)
        if namesake and not (namesake.is_learner and self._join.remove_learner in (name, namesake.id)):
            raise Refusal(f"the name is taken by {namesake}", "Check --name and --peer-url.")
        if member is None and self._result.id:
            raise Refusal(f"somebody removed the member {self._result.id} meanwhile", "Run this again to add it anew.")
        return member

    async def _add(self, view: View) -> str | None:
        join, learners = self._join, [member for member in view.members if member.is_learner]
        if version_of(view.status) < (3, 4):
            raise Refusal(f"etcd {view.status.version} has no learners, and would add a voter", "Upgrade to 3.4.")
        unwanted = next(
            (m for m in view.members if join.remove_learner and join.remove_learner in (m.id, m.name)), None
        )
        if join.remove_learner and not unwanted and not self._result.steps:
            self._progress(f"--remove-learner: no member is called {join.remove_learner}")
        if unwanted and not unwanted.is_learner:
            raise Refusal(f"--remove-learner: {unwanted} is a voter", "kfork removes only learners.")
        if unwanted:
            if not join.dry_run:
                await view.voter.remove(unwanted)
            self._did(f"remove the learner {unwanted}")
            learners.remove(unwanted)
        # Only 3.6 can be set to take several.
        if learners and version_of(view.status) < (3, 6):
            raise _blocked_by(learners)
        if join.dry_run:
            self._result.settings = self._settings([member for member in view.members if member is not unwanted], None)
            return self._plan(f"add {join.name} as a learner", "promote it once it has started and caught up")
        try:
            added = await view.voter.add_learner(self._peer_url)
        except EtcdError as error:
            if error.message.startswith("too many learner") and learners:
                raise _blocked_by(learners) from error
            if error.message.startswith(("too many learner", "member ID already exist", "Peer URLs already exist")):
                return "the list of members to settle"
            if error.code and error.may_pass:
                return f"etcd to take a new member: {error.message}"
            raise
        self._did(f"add {join.name} as a {'learner' if added.is_learner else 'voter'}, {added.id}")
        if not added.is_learner:
            settings = " ".join(f"{name}={value}" for name, value in self._settings(view.members, None).items())
            hint = f"It counts towards the quorum already, so start it now, with {settings}"
            raise Refusal("etcd added a voter, though it was asked for a learner", hint)
        self._result.id = added.id
        return "the new member to be listed"

    async def _who_is_silent(self) -> str:
        """Of the other voters. A member lists them even without a quorum."""
        silent: list[str] = []
        with suppress(EtcdError):
            voters = [member for member in await self._gateways[0].members() if not member.is_learner]
            for member in (member for member in voters if self._peer_url not in member.peer_urls):
                try:
                    await own_status(self._gateways[0], member)
                except EtcdError:
                    silent.append(str(member))
        return f"\nNo answer comes from {', '.join(silent)}" if silent else ""

    def _plan(self, *steps: str) -> None:
        self._result.outcome = "planned"
        for step in steps:
            self._did(step)

    def _settings(self, members: list[Member], own: Member | None) -> dict[str, str]:
        others = [
            f"{member.name or member.id}={url}" for member in members if member is not own for url in member.peer_urls
        ]
        peer_urls = own.peer_urls if own else (self._peer_url,)
        return {
            "ETCD_NAME": self._join.name,
            "ETCD_INITIAL_CLUSTER": ",".join((*others, *(f"{self._join.name}={url}" for url in peer_urls))),
            "ETCD_INITIAL_CLUSTER_STATE": "existing",
            "ETCD_INITIAL_ADVERTISE_PEER_URLS": ",".join(peer_urls),
        }

    def _await_start(self, view: View, member: Member, silence: EtcdError) -> str | None:
        join, result = self._join, self._result
        # A voter that has run before is not this command's to start.
        if not result.settings and (member.is_learner or not member.name):
            result.settings = self._settings(view.members, member)
            if join.dry_run:
                return self._plan("promote it once it has started and caught up")
            self._on_settings(result.settings)
            if join.start_command:
                self._starter = Starter(join.start_command, result.settings)
                self._did(f"run the start command, with its output in {self._starter.log}")
        if self._starter:
            self._starter.require_no_failure()
        if not member.name:
            return f"{join.name} to start: it has never joined"
        kind = "learner" if member.is_learner else "voter"
        return f"the {kind} {join.name} to answer: it has started before, but {silence.cause}"

    async def _promote(self, view: View, member: Member) -> str:
        self._result.outcome = "joined"
        try:
            await view.voter.promote(member)
            self._did(f"promote {self._join.name}")
        except EtcdError as error:
            # The first text is the start of the second.
            if error.message == "can only promote a learner member":
                return "the promotion to show"
            if not error.message.startswith("can only promote a learner member which is in sync"):
                raise
            return f"{self._join.name} to catch up: the leader finds it behind"
        return "the promotion to show"


def _blocked_by(learners: Sequence[Member]) -> Refusal:
    return Refusal(
        f"etcd takes no more learners while it has {', '.join(map(str, learners))}",
        f"Finish that join. If it was abandoned, add --remove-learner {learners[0].id}.",
    )
