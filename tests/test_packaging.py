import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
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


def test_wheel_holds_every_file_and_runs_the_demo_away_from_the_checkout(wheel, tmp_path):
    path, files = wheel
    with zipfile.ZipFile(path) as archive:
        assert {name for name in archive.namelist() if name.startswith("kfork/")} == files
        archive.extractall(tmp_path / "site")
    # -S keeps the editable install's import hook out.
    env = os.environ | {"PYTHONPATH": f"{tmp_path / 'site'}:{sysconfig.get_path('purelib')}"}
    ran = subprocess.run(
        [sys.executable, "-S", "-m", "kfork.cli", "demo"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (ran.returncode, "Made fork-1.1" in ran.stdout) == (0, True), ran.stderr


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
