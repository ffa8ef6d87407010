"""Turning the two ranges that `rebase audit` and `rebase report` take into a plan and a new tip."""

from ...core.config import RebaseSettings, load_settings
from ...core.git import Repository
from ..ends import named, resolve_ends, split_range
from ..model import Plan, Ref
from ..planning.planner import make_plan
from . import messages


def plan_between(repo: Repository, old: str, new: str) -> tuple[Plan, RebaseSettings, Ref]:
    """Return the plan of the `old` series onto the base of the `new` one, its settings, and the new tip.

    Both series are BASE..TIP.
    """
    old_base, old_tip = split_range(old, "the old series")
    new_base, new_tip = split_range(new, "the new series")
    ends = resolve_ends(repo, new_base, old_base, old_tip)
    tip = named(repo, new_tip, "the new series")
    if not repo.history.is_ancestor(ends.onto.commit, tip.commit):
        raise messages.NEW_BASE_NOT_CONTAINED(tip=new_tip, base=new_base)
    settings = load_settings(repo, ends.branch.commit).rebase
    plan = make_plan(repo, ends, settings, [])
    if not plan.patches:
        raise messages.OLD_SERIES_EMPTY(series=old)
    return plan, settings, tip
