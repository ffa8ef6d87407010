"""Letting Go use a commit that is not pushed yet, under the version that it will have once it is.

Go itself packs the module from the local repository, and the result goes into its module cache. So go.mod and go.sum
get the very lines that the published commit gives, and no local path is needed anywhere.
"""

import re
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.git import Repository
from ...core.go.command import ask_go, documents
from .. import messages
from ..pins.queries import pinned_commit

# With `.git` in a module's path, Go asks no server where its code is. Git is told that this one is the local folder.
_STAND_IN = "kfork.invalid/local"
_MAJOR_VERSION = re.compile(r"[/.](v(?:[2-9]|\d\d+))$")


def offer(repo: Repository, commit: str, folders: Mapping[str, str], *, ignore_tags: bool = False) -> dict[str, str]:
    """Put some modules of a commit into Go's module cache, and return their versions.

    `folders` gives each module's folder by its path. With `ignore_tags`, a version does not rest on a tag, which a
    fork's remote may not have.
    """
    versions: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        proxy = Path(scratch, "proxy")
        for module, folder in folders.items():
            query = _untagged_version(repo, commit) if ignore_tags else commit
            packed = _pack(repo, query, module, folder, Path(scratch, "modules"))
            versions[module] = packed["Version"]
            # A tag may still be moved, so its content must come from where it is published.
            if pinned_commit(packed["Version"]):
                _add_to_proxy(proxy, module, packed)
        revisions = [f"{module}@{version}" for module, version in versions.items() if pinned_commit(version)]
        variables = {"GOPROXY": proxy.as_uri(), "GONOPROXY": "none", "GOSUMDB": "off", "GOFLAGS": _cache_flags()}
        cached = ask_go(["mod", "download", "--", *revisions], variables=variables) if revisions else None
    if cached and cached.code:
        raise messages.NOT_PACKED(folder=repo.root, commit=commit, reason=cached.stderr)
    return versions


def _cache_flags() -> str:
    return "-modcacherw" if b"-modcacherw" in ask_go(["env", "GOFLAGS"]).stdout else ""


def _untagged_version(repo: Repository, commit: str) -> str:
    stamp = repo.git.elsewhere(repo.root or repo.common_dir, {"TZ": "UTC"}).text(
        "log", "-1", "--no-show-signature", "--date=format-local:%Y%m%d%H%M%S", "--format=%cd", commit
    )
    return f"v0.0.0-{stamp}-{commit[:12]}"


def _pack(repo: Repository, query: str, module: str, folder: str, cache: Path) -> dict[str, Any]:
    """Have Go download a folder of the repository under the stand-in's path, and return what it says of that."""
    major = _MAJOR_VERSION.search(module)
    suffix = major[1] if major and not f"/{folder}".endswith(f"/{major[1]}") else ""
    path = "/".join(filter(None, (f"{_STAND_IN}.git", folder, suffix)))
    key = f"url.{repo.common_dir.as_uri()}.insteadOf"
    settings = [(key, f"https://{_STAND_IN}"), (key, f"https://{_STAND_IN}.git")]
    variables = {
        "GOPROXY": "direct",
        "GOSUMDB": "off",
        "GOVCS": "*:git",
        "GOMODCACHE": str(cache),
        "GOFLAGS": "-modcacherw",
        "GIT_ALLOW_PROTOCOL": "https:file",
        "GIT_CONFIG_COUNT": str(len(settings)),
        **{f"GIT_CONFIG_KEY_{at}": name for at, (name, _) in enumerate(settings)},
        **{f"GIT_CONFIG_VALUE_{at}": value for at, (_, value) in enumerate(settings)},
    }
    output = ask_go(["mod", "download", "-json", "--", f"{path}@{query}"], variables=variables)
    packed = next(documents(output.stdout.decode()), {"Error": output.stderr})
    if not packed.get("Zip"):
        raise messages.NOT_PACKED(
            folder=Path(repo.root or repo.common_dir, folder), commit=query, reason=packed.get("Error")
        )
    return packed


def _add_to_proxy(proxy: Path, module: str, packed: Mapping[str, str]) -> None:
    """Store what Go has packed in a proxy's folder, under the module's own path."""
    version = packed["Version"]
    folder = proxy / _escaped(module) / "@v"
    folder.mkdir(parents=True)
    name = _escaped(version)
    (folder / f"{name}.info").write_text(f'{{"Version": "{version}"}}')
    (folder / f"{name}.mod").write_bytes(Path(packed["GoMod"]).read_bytes())
    with zipfile.ZipFile(packed["Zip"]) as source, zipfile.ZipFile(folder / f"{name}.zip", "w") as renamed:
        for member in source.namelist():
            renamed.writestr(module + member.removeprefix(packed["Path"]), source.read(member))


def _escaped(text: str) -> str:
    """Spell a module's path or version as a proxy does, for file systems that ignore case."""
    return re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", text)
