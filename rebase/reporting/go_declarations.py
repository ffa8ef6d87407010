"""Reading the functions and the string constants that a Go file declares."""

from collections.abc import Iterator


def function_sources(source: bytes) -> dict[str, str]:
    """Map the name of each function to its source. A method is named like `Store.Get`."""
    from ...core.go import syntax

    functions: dict[str, str] = {}
    for node in syntax.parse(source).named_children:
        if node.type not in ("function_declaration", "method_declaration"):
            continue
        name = syntax.text(syntax.field(node, "name"))
        for receiver in syntax.parts(syntax.field(node, "receiver")):
            # `*Store[T]` becomes `Store`.
            receiver_type = syntax.text(syntax.field(receiver, "type")).lstrip("*").partition("[")[0]
            name = f"{receiver_type}.{name}"
        # A file may have several `init` functions.
        functions[name] = functions.get(name, "") + syntax.text(node)
    return functions


def string_constants(source: bytes, name_suffix: str) -> Iterator[str]:
    """Yield the values of the string constants whose names end in `name_suffix`."""
    from ...core.go import syntax

    # Most files have no such name, and need not be parsed.
    if name_suffix.encode() not in source:
        return
    for spec in syntax.specs(syntax.parse(source), "const_declaration", "const_spec"):
        if syntax.text(syntax.field(spec, "name")).endswith(name_suffix):
            values = syntax.parts(syntax.field(spec, "value"))
            yield from (syntax.string_value(value) for value in values if value.type in syntax.STRINGS)
