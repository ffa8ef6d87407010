"""Finding the source of k8s.io/api for a release that is newer than the catalog, through the project's go.mod."""

from pathlib import Path
from typing import NamedTuple

from ...core.config import project_root
from ...core.go import mod as gomod
from ...core.go.kubernetes_version import required_release
from ...core.go.modules import download
from ...core.versions import require_version
from . import messages

_API_MODULE = "k8s.io/api"


class ApiSource(NamedTuple):
    """A folder with the source of k8s.io/api, and what to call it in the output."""

    folder: Path
    origin: str


def required_api_source(folder: Path, minor: int) -> ApiSource | None:
    """Return the source of release 1.`minor`, or None unless the nearest go.mod requires it or a later release.

    For the required release this is the module that the project really uses, which may be a fork or a local folder.
    """
    root = project_root(folder)
    candidates = (parent / "go.mod" for parent in (folder, *folder.parents) if parent.is_relative_to(root))
    go_mod = next((path for path in candidates if path.is_file()), None)
    if go_mod is None:
        return None
    try:
        file = gomod.parse(go_mod.read_bytes())
    except gomod.GoModError as error:
        raise messages.INVALID_GO_MOD(path=go_mod, problem=error) from error
    release = required_release(file)
    if release is None or require_version(release).minor < minor:
        return None
    path, version = _API_MODULE, f"v0.{minor}.0"
    if require_version(release).minor == minor and _API_MODULE in file.requires:
        path, version = file.effective(_API_MODULE)
    if version is None:
        return ApiSource(go_mod.parent / path, path)
    return ApiSource(download(f"{path}@{version}"), f"{path} {version}")
