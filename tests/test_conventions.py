"""Rules about the source as a whole, which no linter checks: message templates and docstrings."""

import ast
import importlib
import re
from collections import defaultdict
from pathlib import Path
from string import Formatter

import pytest

from kfork.core.errors import ErrorTemplate
from kfork.core.notes import NoteTemplate

ROOT = Path(__file__).parent.parent
PACKAGES = sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))
SOURCES = {path: ast.parse(path.read_bytes()) for name in PACKAGES for path in sorted((ROOT / name).rglob("*.py"))}

for_each_package = pytest.mark.parametrize("package", PACKAGES)


def holds_templates(path):
    """A conflict rule is one file, so it keeps its own wording. All other wording is in a `messages.py`."""
    return path.name == "messages.py" or path.parent == ROOT / "rebase/conflicts/rules"


def module_name(path):
    return ".".join(("kfork", *path.relative_to(ROOT).with_suffix("").parts))


def sources_of(package):
    return {path: tree for path, tree in SOURCES.items() if path.is_relative_to(ROOT / package)}


def place(path, node):
    return f"{path.relative_to(ROOT)}:{getattr(node, 'lineno', 1)}"


def templates_in(module):
    found = vars(importlib.import_module(module))
    return {name: value for name, value in found.items() if isinstance(value, ErrorTemplate | NoteTemplate)}


def placeholders(template):
    texts = (template.cause, template.hint) if isinstance(template, ErrorTemplate) else (template.text,)
    return {re.match(r"\w*", name)[0] for text in texts for _, name, _, _ in Formatter().parse(text) if name}


def template_uses(path, tree):
    """Yield the module, the template's name and the node of each use of a template in a file."""
    package = module_name(path).rpartition(".")[0]
    imported = {
        alias.asname or alias.name: importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.name == "messages"
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in imported:
            yield f"{imported[node.value.id]}.messages", node.attr, node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and holds_templates(path):
            yield module_name(path), node.id, node


@for_each_package
def test_each_call_of_a_template_gives_all_its_fields(package):
    wrong = []
    for path, tree in sources_of(package).items():
        calls = {node.func: node for node in ast.walk(tree) if isinstance(node, ast.Call)}
        for module, name, node in template_uses(path, tree):
            if node in calls and name in templates_in(module):
                given = {keyword.arg for keyword in calls[node].keywords}
                if None not in given and not placeholders(templates_in(module)[name]) <= given:
                    wrong.append(place(path, node))
    assert wrong == []


def test_each_template_is_used():
    used = {(module, name) for path, tree in SOURCES.items() for module, name, _ in template_uses(path, tree)}
    modules = [module_name(path) for path in SOURCES if holds_templates(path)]
    assert [(module, name) for module in modules for name in templates_in(module) if (module, name) not in used] == []


def test_each_code_has_one_template():
    by_code = defaultdict(list)
    for module in (module_name(path) for path in SOURCES if holds_templates(path)):
        for name, template in templates_in(module).items():
            assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", template.code)
            by_code[type(template), template.code].append(f"{module}.{name}")
    assert by_code
    assert [names for names in by_code.values() if len(names) > 1] == []


@for_each_package
def test_errors_and_notes_are_made_only_from_templates(package):
    made_by_hand = [
        place(path, node)
        for path, tree in sources_of(package).items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) in ("KforkError", "Refusal", "ErrorTemplate", "NoteTemplate")
        and not holds_templates(path)
    ]
    assert made_by_hand == []


def undocumented(path, node):
    """Yield the classes and public functions below a node that lack a docstring. Nested functions need none."""
    for child in node.body:
        is_class = isinstance(child, ast.ClassDef)
        is_public = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef) and not child.name.startswith("_")
        if (is_class or is_public) and not ast.get_docstring(child):
            decorators = [ast.unparse(decorator) for decorator in child.decorator_list]
            if not any(name == "overload" or name.endswith(".setter") for name in decorators):
                yield f"{place(path, child)} {child.name}"
        if is_class:
            yield from undocumented(path, child)


@for_each_package
def test_every_module_class_and_public_function_has_a_docstring(package):
    sources = sources_of(package)
    assert [place(path, tree) for path, tree in sources.items() if not ast.get_docstring(tree)] == []
    assert [name for path, tree in sources.items() for name in undocumented(path, tree)] == []
