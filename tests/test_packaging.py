"""What is installed: the wheel's files, the declared dependencies, and what `--help` imports."""

import ast
import compileall
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """A wheel built from a copy of the source, and the files that it should hold."""
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = {f"kfork/{p.relative_to(source)}" for name in PACKAGES for p in (source / name).rglob("*") if p.is_file()}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    return next(source.glob("dist/*.whl")), files


def test_wheel_holds_every_file_and_runs_the_demo_away_from_the_checkout(wheel, tmp_path, go):
    path, files = wheel
    with zipfile.ZipFile(path) as archive:
        assert {name for name in archive.namelist() if name.startswith("kfork/")} == files
        archive.extractall(tmp_path / "site")
    # As pip does. Under PYTHONDONTWRITEBYTECODE each of the demo's commands would compile its modules again.
    compileall.compile_dir(tmp_path / "site", quiet=1)
    # -S keeps the editable install's import hook out.
    env = os.environ | {"PYTHONPATH": f"{tmp_path / 'site'}:{sysconfig.get_path('purelib')}"}
    ran = subprocess.run(
        [sys.executable, "-S", "-m", "kfork.cli", "demo"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (ran.returncode, "Made fork-1.1" in ran.stdout) == (0, True), ran.stderr


def imports_of(path):
    """Yield the top-level modules that a file imports absolutely, by a statement or by `import_module("name")`."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name.partition(".")[0] for alias in aliases)
            case ast.ImportFrom(level=0, module=name):
                yield name.partition(".")[0]
            case ast.Call(func=function, args=[ast.Constant(str(name)), *_]) if not name.startswith("."):
                if ast.unparse(function).endswith("import_module"):
                    yield name.partition(".")[0]


def normalized(requirement):
    """Return a requirement's project name, spelt as PEP 503 compares them."""
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def test_every_third_party_import_is_a_declared_dependency():
    declared = set(map(normalized, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]))
    available = {
        module for module, projects in packages_distributions().items() if declared & set(map(normalized, projects))
    }
    imported = {
        (module, str(path.relative_to(ROOT)))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        for module in imports_of(path)
        if module not in sys.stdlib_module_names
    }
    assert {"typer", "git"} <= {module for module, _ in imported}
    assert [(module, path) for module, path in sorted(imported) if module not in available] == []


def test_help_imports_nothing_heavy(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "kfork.cli", "--help"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {
        "aiohttp",
        "git",
        "jinja2",
        "kubernetes",
        "libcst",
        "msgspec",
        "networkx",
        "rich",
        "tree_sitter",
        "yaml",
    }
