"""The version by which Go knows a commit: its tag, or else a pseudo-version."""

import re
from datetime import UTC, datetime

from ...core.git import Repository
from ..pins.family import sort_key

_MAJOR_VERSION = re.compile(r"[/.](v(?:[2-9]|\d\d+))$")
_TAG = re.compile(r"(?P<major>v\d+)\.(?P<minor>\d+)\.(?P<patch>\d+)(?P<prerelease>-[\w.-]+)?")


def major_suffix(module: str) -> str:
    """Return the major version at the end of a module's path, such as v2, or nothing for v0 and v1."""
    found = _MAJOR_VERSION.search(module)
    return found[1] if found else ""


def version_at(repo: Repository, commit: str, module: str, folder: str, *, ignore_tags: bool = False) -> str:
    """Return the version of the module in a folder of a commit. With `ignore_tags`, it rests on no tag."""
    major = major_suffix(module)
    # A module in the folder `sdk`, or `sdk/v2`, has tags such as sdk/v2.0.1.
    prefix = f"{f'/{folder}'.removesuffix(f'/{major}')}/".lstrip("/")
    names = (name for name in (() if ignore_tags else repo.history.tags(merged_into=commit)) if name.startswith(prefix))
    found = (_TAG.fullmatch(name.removeprefix(prefix)) for name in names)
    tags = [tag for tag in found if tag and tag["major"] in ((major,) if major else ("v0", "v1"))]
    seconds = int(repo.objects.commit(commit).committer.split()[-2])
    stamp = f"{datetime.fromtimestamp(seconds, UTC):%Y%m%d%H%M%S}-{commit[:12]}"
    if not tags:
        return f"{major or 'v0'}.0.0-{stamp}"
    tag = max(tags, key=lambda tag: sort_key(tag[0]))
    if repo.find(f"refs/tags/{prefix}{tag[0]}") == commit:
        return tag[0]
    return (
        f"{tag[0]}.0.{stamp}"
        if tag["prerelease"]
        else f"{tag['major']}.{tag['minor']}.{int(tag['patch']) + 1}-0.{stamp}"
    )
