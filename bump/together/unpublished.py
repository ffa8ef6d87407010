"""Letting Go use a commit that is not pushed yet, under the version that it will have once it is.

Go itself packs the module from the local repository, and the result goes into its module cache. So go.mod and go.sum
get the very lines that the published commit gives, and no local path is needed anywhere.
"""

import os
import re
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.git import Git, Repository
from ...core.go.command import ask_go, documents
from .. import messages
from ..pins.queries import pinned_commit
from .versions import major_suffix, version_at

# With `.git` in a module's path, Go asks no server where its code is. Git is told that this one is the local folder.
_STAND_IN = "kfork.invalid/local"


def offer(repo: Repository, commit: str, folders: Mapping[str, str], *, ignore_tags: bool = False) -> dict[str, str]:
    """Put some modules of a commit into Go's module cache, and return their versions.

    `folders` gives each module's folder by its path. With `ignore_tags`, a version does not rest on a tag, which a
    fork's remote may not have.
    """
    versions = {
        name: version_at(repo, commit, name, folder, ignore_tags=ignore_tags) for name, folder in folders.items()
    }
    # A tag may still be moved, so its content must come from where it is published.
    unpublished = {name: version for name, version in versions.items() if pinned_commit(version)}
    if not unpublished:
        return versions
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        snapshot = _snapshot(repo, commit, scratch / "git")
        for module, version in unpublished.items():
            packed = _pack(scratch, snapshot, module, folders[module])
            if not packed.get("Zip"):
                raise messages.NOT_PACKED(module=module, commit=commit, reason=packed.get("Error"))
            _add_to_proxy(scratch / "proxy", module, version, packed)
        variables = {"GOPROXY": (scratch / "proxy").as_uri(), "GONOPROXY": "none", "GOSUMDB": "off"}
        revisions = [f"{module}@{version}" for module, version in unpublished.items()]
        cached = ask_go(["mod", "download", "--", *revisions], variables=variables)
    if cached.code:
        raise messages.NOT_PACKED(module=min(unpublished), commit=commit, reason=cached.stderr)
    return versions


def _snapshot(repo: Repository, commit: str, folder: Path) -> str:
    """Make a repository whose one commit has a commit's files, and return that one's id.

    Go fetches all the history that it is shown, which may be huge, or incomplete in a partial clone.
    """
    snapshot = repo.objects.scaffold(repo.objects.tree_id(commit))
    folder.mkdir()
    git = Git(folder, {"GIT_DIR": str(folder)})
    git.run("init", "--quiet", "--bare", "--template=")
    (folder / "objects/info/alternates").write_bytes(os.fsencode(repo.common_dir / "objects") + b"\n")
    git.run("update-ref", "HEAD", snapshot)
    return snapshot


def _pack(scratch: Path, snapshot: str, module: str, folder: str) -> dict[str, Any]:
    """Have Go download a folder of the snapshot under the stand-in's path, and return what it says of that."""
    major = major_suffix(module)
    path = "/".join(filter(None, (f"{_STAND_IN}.git", folder, "" if f"/{folder}".endswith(f"/{major}") else major)))
    addresses = (f"https://{_STAND_IN}", f"https://{_STAND_IN}.git")
    variables = {
        "GOPROXY": "direct",
        "GOSUMDB": "off",
        "GOVCS": "*:git",
        "GOFLAGS": "-modcacherw",
        "GOMODCACHE": str(scratch / "modules"),
        "GIT_ALLOW_PROTOCOL": "https:file",
        "GIT_CONFIG_COUNT": str(len(addresses)),
        **{f"GIT_CONFIG_KEY_{at}": f"url.{(scratch / 'git').as_uri()}.insteadOf" for at in range(len(addresses))},
        **{f"GIT_CONFIG_VALUE_{at}": address for at, address in enumerate(addresses)},
    }
    output = ask_go(["mod", "download", "-json", "--", f"{path}@{snapshot}"], variables=variables)
    return next(documents(output.stdout.decode()), {"Error": output.stderr})


def _add_to_proxy(proxy: Path, module: str, version: str, packed: Mapping[str, str]) -> None:
    """Store what Go has packed in a proxy's folder, under the module's own path and version."""
    folder = proxy / _escaped(module) / "@v"
    folder.mkdir(parents=True)
    name = _escaped(version)
    (folder / f"{name}.info").write_text(f'{{"Version": "{version}"}}')
    (folder / f"{name}.mod").write_bytes(Path(packed["GoMod"]).read_bytes())
    top = f"{packed['Path']}@{packed['Version']}"
    with zipfile.ZipFile(packed["Zip"]) as source, zipfile.ZipFile(folder / f"{name}.zip", "w") as renamed:
        for member in source.namelist():
            renamed.writestr(f"{module}@{version}{member.removeprefix(top)}", source.read(member))


def _escaped(text: str) -> str:
    """Spell a module's path or version as a proxy does, for file systems that ignore case."""
    return re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", text)
