"""A bump's result as JSON. Scripts depend on these fields: add to them, never rename them."""

import os
from pathlib import Path

from msgspec.structs import asdict

from ...bump import BumpResult, JointResult, RepositoryRun
from ..paths import from_here
from . import rebase_json

_AS_FOR_A_REBASE = ("status", "branch", "to", "tip", "worktree", "steps", "failure", "notes", "proof", "built")


def document(result: BumpResult | JointResult, here: Path) -> dict[str, object]:
    """Return the JSON document of a result. docs/scripting.md describes its fields."""
    if isinstance(result, JointResult):
        repositories = [_repository(run, here) for run in result.repositories]
        return {"status": result.status, "kubernetes": result.release, "to": result.to, "repositories": repositories}

    def located(row: dict[str, object]) -> dict[str, object]:
        return row | {"path": from_here(str(row["path"]), result.run.root, here)}

    run = rebase_json.document(result.run, here)
    names = ("rule", "severity", "path", "line", "message")
    return {
        **{name: run[name] for name in _AS_FOR_A_REBASE},
        "from_kubernetes": result.old_release,
        "kubernetes": result.release,
        "pins": [located(asdict(pin)) for pin in result.pins],
        "broken": [asdict(api) | {"errors": [located(asdict(each)) for each in api.errors]} for api in result.broken],
        "findings": [
            located({name: getattr(each, name) for name in names}) | dict(each.details) for each in result.findings
        ],
        "news": result.news,
        "reports": [str(path) for path in result.reports],
    }


def _repository(run: RepositoryRun, here: Path) -> dict[str, object]:
    result = run.result
    # Its paths are from its own root.
    own = (
        document(result, run.path)
        if isinstance(result, BumpResult)
        else result and rebase_json.document(result, run.path)
    )
    return {
        "name": run.name,
        "path": os.path.relpath(run.path, here),
        "operation": run.operation,
        "status": run.status,
        "result": own,
        "unpublished": [pin._asdict() for pin in run.unpublished],
    }
