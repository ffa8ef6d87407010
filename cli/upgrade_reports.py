"""Writing the results of `kfork upgrade`."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import typer

from ..core.text import count
from ..upgrade.crds.settings import Migrated, Outcomes
from ..upgrade.etcd.join import Joined
from ..upgrade.planning import Plan
from ..upgrade.waiting import Waited
from . import findings, output
from .findings import CheckFormat
from .output import Format, Line, Styled

_STYLES = {"migrated": "green", "planned": "cyan", "refused": "bold red", "failed": "bold red", "held-back": "yellow"}


def migration(done: Outcomes, style: Format, *, dry_run: bool) -> None:
    if style is Format.JSON:
        findings.report(done.findings, CheckFormat.JSON, "", {"dry_run": dry_run, "crds": [*map(asdict, done.crds)]})
        return
    output.result(_crd_lines(done.crds))
    if errors := sum(finding.severity == "error" for finding in done.findings):
        output.result([f"{count(errors, 'error')}: do not apply the new CRDs yet."])
        raise typer.Exit(output.PERSON_MUST_ACT)
    if not done.crds:
        output.result(["No logical cluster has any of these CRDs."])
    output.result(["Nothing was changed." if dry_run else "The new CRDs can be applied."])


def _crd_lines(crds: Sequence[Migrated]) -> Iterator[Line]:
    for crd in crds:
        facts = (
            crd.dropped_versions and f"drops {', '.join(crd.dropped_versions)}",
            crd.stored_versions and f"was stored as {', '.join(crd.stored_versions)}",
            crd.objects and count(crd.objects, "object"),
            crd.rewritten and f"{crd.rewritten} rewritten as {crd.storage_version}",
            crd.repaired and f"{crd.repaired} with stale managedFields",
        )
        name = f"[{crd.cluster}] {crd.name}" if crd.cluster else crd.name
        said = "; ".join(str(fact) for fact in facts if fact)
        yield [Styled(f"  {crd.outcome:<10}", _STYLES.get(crd.outcome, "dim")), name, f": {said}" if said else ""]
        yield from (f"{'':12}saved in {file}" for file in crd.backups)


def start_settings(settings: Mapping[str, str], style: Format) -> None:
    """At once, since somebody must start the member before the command can end."""
    write = output.messages if style is Format.JSON else output.result
    write(f"{name}={shlex.quote(value)}" for name, value in settings.items())


def joined(done: Joined, style: Format) -> None:
    if style is Format.JSON:
        members = [
            {"name": m.name, "id": m.id, "learner": m.is_learner, "peer_urls": m.peer_urls} for m in done.members
        ]
        fields = {"name": done.name, "id": done.id, "outcome": done.outcome, "settings": done.settings}
        output.result_json({**fields, "steps": done.steps, "members": members})
    elif done.outcome == "planned":
        start_settings(done.settings, style)
    else:
        voters = sum(not member.is_learner for member in done.members)
        verb = "is now" if done.outcome == "joined" else "is already"
        # A comment, so that the output as a whole is a file of variables.
        output.result([f"# {done.name} ({done.id}) {verb} one of {count(voters, 'voter')}."])


def waited(done: Waited, style: Format) -> None:
    if style is Format.JSON:
        rows = [asdict(target) | {"ready": target.reason is None} for target in done.targets]
        output.result_json({"ready": done.ready, "tries": done.tries, "targets": rows})
    for target in done.targets if style is Format.TEXT else ():
        first = f" (at first: {target.first_reason})" if target.first_reason != target.reason else ""
        state = Styled(f"not ready: {target.reason}{first}", "bold red") if target.reason else Styled("ready", "green")
        output.result([[f"{target.kind} {target.name} is ", state]])
    if not done.ready:
        raise typer.Exit(output.PERSON_MUST_ACT)


def plan(made: Plan, style: Format) -> None:
    if style is Format.JSON:
        fields = {"current": made.current, "target": made.target, "crds": [*map(asdict, made.crds)]}
        lists = {"etcd": [member._asdict() for member in made.etcd], "steps": [step._asdict() for step in made.steps]}
        findings.report(made.findings, CheckFormat.JSON, "", fields | lists)
        return
    output.result([[Styled(f"From {made.current} to {made.target}", "bold")], *_crd_lines(made.crds)])
    output.result(f"  etcd      {m.name or m.id}: {m.version}{', a learner' * m.learner}" for m in made.etcd)
    try:
        findings.report(made.findings, CheckFormat.TEXT, "Checks", {})
    finally:
        output.result(_step_lines(made))


def _step_lines(made: Plan) -> Iterator[Line]:
    is_blocked = any(finding.severity == "error" for finding in made.findings)
    if made.steps:
        yield ""
        yield [Styled("Once the errors are settled:" if is_blocked else "Steps:", "bold")]
    for number, step in enumerate(made.steps, 1):
        yield f"{number:>3}. {step.title}"
        if step.command:
            yield ["       ", Styled(f"on {step.node}: " if step.node else "", "dim"), Styled(step.command, "cyan")]
