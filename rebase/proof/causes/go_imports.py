"""What merging a Go file's imports as a set may change: their layout, and whether an unused one is there."""

import re

from ....core.go.import_block import ImportSpec, SplitFile, split_imports
from ..ledger import Account
from ..lines import Lines, is_property

_FRAME = (b"", b"import (", b")", b"import ()")


def explain_imports(account: Account) -> None:
    """Strike out each import that the result has exactly if its code needs it, and the lines around the imports."""
    result = _split(account.result_lines)
    if result is None:
        return
    present = {spec.key for group in result.groups for spec in group}
    expected = _split(account.expected_lines)
    known = [spec for file in (result, expected) if file for group in file.groups for spec in group]
    comments = {line for spec in known for line in spec.lines}
    was_present = {spec.key for group in expected.groups for spec in group} if expected else set[object]()

    paths = {spec.path for group in result.groups for spec in group}
    old = [spec for clash in account.clashes for line in clash.base if (spec := _parse(line.removeprefix(b"import ")))]

    def replaces_present(spec: ImportSpec) -> bool:
        """Return whether an import took the name of another, whose package the result still uses."""
        return any(one.likely_name == spec.likely_name and one.path in paths - {spec.path} for one in old)

    def is_explained(line: bytes, count: int) -> bool:
        text = line.strip()
        spec = _parse(text.removeprefix(b"import "))
        if spec is None:
            return line in _FRAME or text in comments
        is_used = any(re.search(rb"\b%b\." % re.escape(name.encode()), result.rest) for name in spec.possible_names)
        if spec.key in present:
            return count < 0 or is_used or spec.key in was_present
        return count > 0 or not (is_used or spec.alias in ("_", ".") or replaces_present(spec))

    # The rule sorts the imports.
    account.explain(dict.fromkeys((line for line in account.result_lines if line.strip() in comments), 0))
    account.explain(dict.fromkeys(_FRAME, 0))
    account.explain_if(is_explained)


def _split(lines: Lines) -> SplitFile | None:
    # A declaration such as `var _ = f()` does not parse without the line feed that ends it.
    return split_imports(b"".join(line + b"\n" for line in lines if not is_property(line)))


def _parse(line: bytes) -> ImportSpec | None:
    """Return the import that a line would be in an import declaration, if it would be one."""
    file = split_imports(b"package p\nimport (\n" + line + b"\n)\n")
    specs = [spec for group in file.groups for spec in group if spec.path] if file else []
    return specs[0] if specs else None
