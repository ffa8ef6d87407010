"""The text output of `lifecycle served`, `diff` and `scan`."""

from collections.abc import Iterator, Sequence

from ...core.text import count
from ...core.versions import release_name
from ...lifecycle import ApiDiff, ApiResource, CatalogEntry, ScanResult, ServedApis
from ..components import changes_lines
from ..output import Line, Styled


def served_lines(apis: ServedApis) -> Iterator[Line]:
    """Yield a table of the resources that a release serves, and a line that counts them."""
    yield from _table(apis.served, apis)
    by_default = [resource for resource in apis.served if resource.is_default]
    yield f"{_title(apis)}: {len(by_default)} kinds by default, and {len(apis.served) - len(by_default)} with flags."


def diff_lines(difference: ApiDiff) -> Iterator[Line]:
    """Yield the two releases, and a table for each way in which their APIs and their programs differ."""
    yield f"From {_title(difference.old)}"
    yield f"to {_title(difference.new)}"
    tables = {
        "Removed": _table(difference.removed, difference.new, are_removed=True),
        "Deprecated": _table(difference.deprecated, difference.new),
        "Switched on or off by default": _table(difference.switched, difference.new),
        "Added": _table(difference.added, difference.new),
    }
    for heading, rows in tables.items():
        if rows:
            yield ""
            yield [Styled(f"{heading} ({len(rows)})", "bold")]
            yield from (f"  {row}" for row in rows)
    if not any(tables.values()):
        yield "No API differs."
    yield from changes_lines(difference.components)


def scan_scope(result: ScanResult) -> str:
    """Say how many files a scan read, against which release, and how many it did not read or understand."""
    coverage = result.coverage
    numbers = {
        "{} not understood": len(coverage.not_understood),
        "{} unreadable": len(coverage.unreadable),
        "skipped {} binary": len(coverage.binary),
        "skipped {} excluded": coverage.excluded,
    }
    rest = ", ".join(phrase.format(number) for phrase, number in numbers.items() if number)
    return f"{count(result.files, 'file')} against {result.version}" + (f" ({rest})" if rest else "")


def _title(entry: CatalogEntry) -> str:
    return f"{entry.name}, {entry.source} from {entry.origin}"


def _table(resources: Sequence[ApiResource], apis: ServedApis, *, are_removed: bool = False) -> list[str]:
    """Return an aligned row for each resource, with the replacement that the release `apis` has for it."""
    version_width = max((len(resource.api_version) for resource in resources), default=0)
    kind_width = max((len(resource.kind) for resource in resources), default=0)
    rows: list[str] = []
    for resource in resources:
        remarks = ", ".join(_remarks(resource, apis.replacement_for(resource.key), is_removed=are_removed))
        rows.append(f"{resource.api_version:<{version_width}}  {resource.kind:<{kind_width}}  {remarks}".rstrip())
    return rows


def _remarks(resource: ApiResource, replacement: ApiResource | None, *, is_removed: bool) -> Iterator[str]:
    """Yield the phrases of a row's last column. The announcements of a removed resource are left out."""
    if not resource.is_default:
        yield f"needed {resource.serving}" if is_removed else f"needs {resource.serving}"
    if resource.deprecated and not is_removed:
        yield f"deprecated from {release_name(resource.deprecated)}"
    if resource.removed and not is_removed:
        yield f"due to go in {release_name(resource.removed)}"
    if replacement:
        yield f"use {replacement.api_version if replacement.kind == resource.kind else replacement.key}"
