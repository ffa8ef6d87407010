"""Turning a request into the exact versions to move to. Go confirms each, before anything is changed."""

import re
import shutil
from collections.abc import Iterator

from msgspec.structs import replace

from ...core.config import FILE_NAME, Settings
from ...core.errors import KforkError
from ...core.findings import Finding
from ...core.go import modules
from ...core.go.command import ask_go
from ...core.go.kubernetes_version import version_of
from ...core.go.mod import GoMod
from ...core.versions import release_name, require_version
from .. import messages
from ..model import Fork, Request, Target
from . import family
from .followers import release_for
from .module_files import ModuleFiles
from .queries import look_up, pinned_commit, resolve, resolve_for


def require_go() -> None:
    """Raise an error unless Go can be run."""
    if shutil.which("go") is None:
        raise messages.NO_GO()


def split_revision(text: str, flag: str) -> tuple[str, str]:
    """Split the value of a flag into a module and a version."""
    module, _, version = text.partition("@")
    if not re.fullmatch(r"\w[^\s@]*@[^\s@]+", text):
        raise messages.NOT_A_REVISION(flag=flag, text=text)
    return module, version


def exact_release(text: str, files: ModuleFiles) -> str:
    """Return the release that the user named. For a minor release, that is its newest patch release."""
    version = require_version(text)
    if version.patch is not None:
        return version.tag
    required = (name for file in files.values() for name in family.members(file) if name in file.requires)
    module = next(required, "k8s.io/apimachinery")
    query = f"{module}@{family.module_version(module, version.tag)}"
    paths = [path for path, file in files.items() if module in file.requires]
    newest = (resolve_for({query: paths}) if paths else resolve([query]))[0]
    return version_of(newest.version) or version.tag


def resolve_target(request: Request, files: ModuleFiles, settings: Settings) -> tuple[Target, list[Finding]]:
    """Return the versions to move to, and a finding for each module that can't be moved."""
    target = Target(release=exact_release(request.kubernetes, files), others=_asked_for(request, files, settings))
    if request.fork:
        target = _with_fork(target, *split_revision(request.fork, "--fork"))
    else:
        target = _from_upstream(target, files)
    target = _confirmed(target, files)
    _require_recent_go(target)
    findings: list[Finding] = []
    for module, (path, current) in _followers(files, settings, target).items():
        try:
            version = release_for(module, target.release, current)
            note = messages.NO_FOLLOWER(module=module, release=target.release)
        except KforkError as error:
            version, note = None, messages.FOLLOWER_UNKNOWN(module=module, reason=error.cause)
        if version:
            target = replace(target, others=target.others | {module: version})
        else:
            findings.append(Finding("pin-not-moved", "warning", path, None, str(note)))
    return target, [*findings, *_left_behind(files, settings, target)]


def _asked_for(request: Request, files: ModuleFiles, settings: Settings) -> dict[str, str]:
    """Return the exact version of each module of --require."""
    used = {pin.module for pin in settings.bump.pin}
    for file in files.values():
        used.update(file.requires, (each.new.path for each in family.replacements(file)))
    for module, _ in (split_revision(text, "--require") for text in request.require):
        if family.is_known_member(module):
            raise messages.REQUIRES_KUBERNETES(module=module)
        if module not in used:
            raise messages.NOT_USED(module=module)
    return {each.module: each.version for each in resolve(request.require)}


def _from_upstream(target: Target, files: ModuleFiles) -> Target:
    """Complete a target whose modules come from Kubernetes itself."""
    for path, file in files.items():
        if fork := family.fork_of(file):
            raise messages.FORK_NOT_GIVEN(path=path, module=fork)
    paths = [
        path for path, file in files.items() if family.ROOT in file.requires and file.effective(family.ROOT).version
    ]
    if not paths:
        return target
    root = resolve_for({f"{family.ROOT}@{target.release}": paths})[0]
    return replace(target, staging=family.staging_modules(root.read()))


def _confirmed(target: Target, files: ModuleFiles) -> Target:
    """Have Go confirm each module of Kubernetes that will be required, and return the target with their `go` line."""
    taker = family.fork_taker(files)
    wanted_by: dict[str, list[str]] = {}
    for path, file in files.items():
        for each in () if is_ahead(file, target) else family.new_sources(file, target, takes_fork=path == taker):
            wanted_by.setdefault(family.revision(each), []).append(path)
    versions = (target.go, *(each.go for each in resolve_for(wanted_by)))
    return replace(target, go=max(versions, key=family.sort_key))


def _with_fork(target: Target, module: str, query: str) -> Target:
    """Complete a target whose modules come from a fork."""
    root = resolve([f"{module}@{query}"])[0]
    revision, file = f"{module}@{root.version}", root.read()
    staging = family.staging_modules(file)
    if file.module != family.ROOT or not staging:
        raise messages.NOT_KUBERNETES(revision=revision)
    tagged = None if pinned_commit(root.version) else version_of(root.version)
    if tagged and tagged != target.release:
        raise messages.FORK_OF_OTHER_RELEASE(revision=revision, found=tagged, release=target.release)
    # A fork's version need not say which release it is, but its changelogs do.
    names = (path.name for path in (modules.download(revision) / "CHANGELOG").glob("CHANGELOG-1.*.md"))
    minors = [int(number) for name in names if (number := name.split(".")[1]).isdigit()]
    if minors and max(minors) != target.minor:
        raise messages.FORK_OF_OTHER_RELEASE(revision=revision, found=release_name(max(minors)), release=target.release)
    # Some forks tag each staging module too. Otherwise those have no tags, whatever the root module has.
    versions = [] if pinned_commit(root.version) else [root.version]
    versions += [f"v0.0.0-{root.stamp}"] if root.stamp else []
    forks = [Fork(module, root.version, version) for version in versions]
    works = (fork for fork in forks if not look_up([family.revision(family.from_fork(staging[0], fork))])[0].error)
    fork = next(works, forks[0]) if forks[1:] else forks[0]
    return replace(target, go=root.go, staging=staging, fork=fork)


def _require_recent_go(target: Target) -> None:
    installed, toolchain, *_ = [*ask_go(["env", "GOVERSION", "GOTOOLCHAIN"]).stdout.decode().split("\n"), "", ""]
    version = installed.partition(" ")[0].removeprefix("go")
    can_switch = toolchain.endswith(("auto", "path"))
    if () < family.sort_key(version) < family.sort_key(target.go) and not can_switch:
        raise messages.GO_TOO_OLD(release=target.release, needed=target.go, installed=version)


def _followers(files: ModuleFiles, settings: Settings, target: Target) -> dict[str, tuple[str, str | None]]:
    """Return the modules whose version is to be chosen, each with a file that names it and its version there."""
    found: dict[str, tuple[str, str | None]] = {}
    pinned = [pin.module for pin in settings.bump.pin if pin.module]
    for path, file in files.items():
        replaced = {each.old.path for each in family.replacements(file) if each.new.path != each.old.path}
        for module in {*settings.bump.follow, *pinned} & file.requires.keys() - replaced:
            version = file.effective(module).version
            if module not in found or family.sort_key(version or "") > family.sort_key(found[module][1] or ""):
                found[module] = path, version
    found = dict.fromkeys(pinned, (FILE_NAME, None)) | found
    chosen = (module for module in sorted(found) if module not in target.others)
    return {module: found[module] for module in chosen if not family.is_known_member(module, target)}


def _left_behind(files: ModuleFiles, settings: Settings, target: Target) -> Iterator[Finding]:
    for path, file in files.items():
        if is_ahead(file, target):
            note = messages.AHEAD(found=family.release_of(file), release=target.release)
            yield Finding("pin-not-moved", "warning", path, None, str(note))
            continue
        for old, new in family.foreign_replacements(file, target):
            note = messages.REPLACED_ELSEWHERE(module=old.path, replacement=family.revision(new))
            yield Finding("pin-not-moved", "error", path, None, str(note))
        for old, new in family.replacements(file):
            is_to_move = old.path in settings.bump.follow or old.path in target.others
            if is_to_move and new.version and new.path not in target.others:
                note = messages.REPLACED_ELSEWHERE(module=old.path, replacement=family.revision(new))
                yield Finding("pin-not-moved", "warning", path, None, str(note))


def is_ahead(file: GoMod, target: Target) -> bool:
    """Return whether a module is built on a later release than the target, as one for tools may be."""
    return family.sort_key(family.release_of(file) or "") > family.sort_key(target.release)
