"""The rules for the constraints of one Go file or template: what to fix, and what only to report."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.files import Edit
from ...core.findings import Severity
from ...core.notes import Note
from . import messages
from .expression import BadConstraintError, are_equivalent, format_modern
from .fixes import Replacements, edits_for, known_expression, remove_hiding_term, split_by_syntax
from .go_sources import GoSource
from .header import Header
from .lines import Line
from .producers import TAG, ProducerPolicies


class ConstraintProblem(NamedTuple):
    """A problem that `--fix` does not solve, at a byte offset of its file."""

    rule: str
    severity: Severity
    offset: int
    note: Note


def check_source(
    source: GoSource, data: bytes, policies: ProducerPolicies
) -> tuple[list[ConstraintProblem], list[Edit]]:
    """Check one source in the file `data`. Return the problems to report, and the edits that `--fix` would make."""
    if source.header and (invalid := _check_validity(source.header)):
        return [invalid], []
    should_remove = policies.policy(source.producers) == "remove"
    replacements: Replacements = {}
    problems: list[ConstraintProblem] = []
    for group in source.constraint_groups:
        if should_remove and (fix := remove_hiding_term(group, source.header)):
            replacements |= fix
        else:
            problems += _check_group(group, source.header)
    problems += _check_tag(source, data, policies, replacements)
    return problems, list(edits_for(source, data, replacements))


def _check_validity(header: Header) -> ConstraintProblem | None:
    """Return the problem for which Go would refuse the file, if there is one."""
    try:
        _ = header.expression
    except BadConstraintError as error:
        rule = "constraint-doubled" if len(header.obeyed) > 1 else "constraint-invalid"
        return ConstraintProblem(rule, "error", header.obeyed[-1].start, messages.REFUSED_BY_GO(problem=error.problem))
    return None


def _check_group(group: Sequence[Line], header: Header | None) -> Iterator[ConstraintProblem]:
    """Yield warnings about constraint lines that are misplaced, are doubled, or disagree with each other."""
    modern, legacy = split_by_syntax(group)
    if header and (ignored := [line for line in group if line not in header.obeyed]):
        offset = ignored[0].start
        if offset >= header.end:
            yield _warning("constraint-misplaced", offset, messages.AFTER_PACKAGE_CLAUSE())
            return
        if not modern:
            yield _warning("constraint-misplaced", offset, messages.LEGACY_LINE_IGNORED())
    if len(modern) > 1:
        yield _warning("constraint-doubled", modern[1].start, messages.DOUBLED())
    elif modern and legacy:
        obeyed = known_expression(modern)
        overridden = known_expression(legacy)
        if obeyed and overridden and not are_equivalent(obeyed, overridden):
            note = messages.SYNTAXES_DISAGREE(legacy=format_modern(overridden), modern=format_modern(obeyed))
            yield _warning("constraints-disagree", legacy[0].start, note)


def _check_tag(
    source: GoSource, data: bytes, policies: ProducerPolicies, replacements: Replacements
) -> Iterator[ConstraintProblem]:
    """Yield a warning if the tag is missing where it is needed, or stays after the fix where it may not belong."""
    producers = " and ".join(sorted(source.producers))
    mentions = _constraints_with_tag(source)
    if not mentions:
        if source.header and policies.needs_constraint(source.producers, data):
            yield _warning("constraint-missing", 0, messages.MISSING(producers=producers))
        return
    remaining = [line for line in mentions if any(TAG in text for text in replacements.get(line, [line.text]))]
    if not remaining:
        return
    policy = policies.policy(source.producers)
    may_be_negated = any(f"!{TAG}" in line.text or "!(" in line.text for line in remaining)
    if policy is None and may_be_negated:
        note = messages.PRODUCER_UNKNOWN(producers=producers) if producers else messages.PRODUCER_UNNAMED()
        yield _warning("producer-unknown", remaining[0].start, note)
    elif policy == "remove":
        yield _warning("constraint-tangled", remaining[0].start, messages.TANGLED(producers=producers))


def _constraints_with_tag(source: GoSource) -> list[Line]:
    lines = [line for group in source.constraint_groups for line in group]
    if source.header is None:
        # In a template, a constraint can share its line with an action, and is then in no group.
        lines += [line for line in source.lines if "go:build" in line.text or "+build" in line.text]
    return [line for line in lines if TAG in line.text]


def _warning(rule: str, offset: int, note: Note) -> ConstraintProblem:
    return ConstraintProblem(rule, "warning", offset, note)
