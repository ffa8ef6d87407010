"""Which modules are released with Kubernetes, and the edits that move a go.mod to a release. This does no I/O."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ...core.go import mod as gomod
from ...core.go.kubernetes_version import version_of
from ...core.go.mod import GoMod, Module
from ...core.versions import require_version
from ..model import Fork, Target

ROOT = "k8s.io/kubernetes"
STAGING_FOLDER = "staging/src"
# The staging modules that have been published. A later one is known by its version, or from Kubernetes' own go.mod.
_KNOWN = frozenset(
    f"k8s.io/{name}"
    for name in (
        *("api", "apiextensions-apiserver", "apimachinery", "apiserver", "cli-runtime", "client-go", "cloud-provider"),
        *("cluster-bootstrap", "code-generator", "component-base", "component-helpers", "controller-manager"),
        *("cri-api", "cri-client", "csi-translation-lib", "dynamic-resource-allocation", "endpointslice"),
        *("externaljwt", "kms", "kube-aggregator", "kube-controller-manager", "kube-proxy", "kube-scheduler"),
        *("kubectl", "kubelet", "kubernetes", "legacy-cloud-providers", "metrics", "mount-utils"),
        *("pod-security-admission", "sample-apiserver", "sample-cli-plugin", "sample-controller"),
    )
)
LIBRARIES = _KNOWN - {ROOT}


class Replacement(NamedTuple):
    """A `replace` directive."""

    old: Module
    new: Module

    @property
    def selector(self) -> str:
        """Its left side, as `go mod edit` takes it."""
        return revision(self.old)


def revision(module: Module) -> str:
    """Return MODULE@VERSION, or just the path if there is no version."""
    return f"{module.path}@{module.version}" if module.version else module.path


def replacements(file: GoMod) -> Iterator[Replacement]:
    """Yield the `replace` directives of a file."""
    for directive in file.of("replace"):
        at = directive.words.index("=>")
        old, new = (
            Module(side[0], side[1] if side[1:] else None) for side in (directive.words[:at], directive.words[at + 1 :])
        )
        yield Replacement(old, new)


def is_known_member(module: str, target: Target | None = None) -> bool:
    """Return whether a module's name alone shows that it is released with Kubernetes."""
    return module in _KNOWN or module in ((target.staging or ()) if target else ())


def members(file: GoMod, target: Target | None = None) -> list[str]:
    """Return the modules of Kubernetes that a file requires or replaces."""
    versions = {each.old.path: each.new.version or "" for each in replacements(file)} | file.requires
    minors = {version.split(".")[1] for name, version in versions.items() if name in _KNOWN and version_of(version)}

    def is_numbered_alike(name: str, version: str) -> bool:
        is_library = name.startswith("k8s.io/") and name.count("/") == 1 and version.startswith("v0.")
        return is_library and version.split(".")[1] in minors

    named = (
        name for name, version in versions.items() if is_known_member(name, target) or is_numbered_alike(name, version)
    )
    return sorted({*named, *(each.old.path for each in replacements(file) if _fork_behind(each))})


def release_of(file: GoMod) -> str | None:
    """Return the newest release of Kubernetes that a file takes a module from, if its versions tell."""
    pinned = {each.old.path: each.new.version for each in replacements(file) if each.old.path == each.new.path}
    releases = (version_of(pinned.get(name) or file.requires.get(name, "")) for name in members(file))
    return max(filter(None, releases), key=sort_key, default=None)


def sort_key(version: str) -> gomod.Order:
    """Return the key by which versions are ordered."""
    return gomod.order(version) or ()


def module_version(module: str, release: str) -> str:
    """Return the version that a module has in a release: v0.32.3 for v1.32.3, except for Kubernetes itself."""
    tag = require_version(release).tag
    return tag if module == ROOT else f"v0{tag.removeprefix('v1')}"


def from_fork(module: str, fork: Fork) -> Module:
    """Return a fork's replacement for one of Kubernetes' modules."""
    if module == ROOT:
        return Module(fork.module, fork.version)
    return Module(f"{fork.module}/{STAGING_FOLDER}/{module}", fork.staging_version)


def staging_modules(root: GoMod) -> tuple[str, ...]:
    """Return the modules that Kubernetes' own go.mod takes from its staging folder."""
    lines = replacements(root)
    return tuple(old.path for old, new in lines if new.path == f"./{STAGING_FOLDER}/{old.path}")


def fork_of(file: GoMod) -> str | None:
    """Return the root module of the fork from which a file takes Kubernetes, if it does."""
    return next(filter(None, map(_fork_behind, replacements(file))), None)


def _fork_behind(each: Replacement) -> str | None:
    old, new = each.old.path, each.new.path
    if each.new.version is None or new == old or not old.startswith("k8s.io/"):
        return None
    root, is_staged, _ = new.partition(f"/{STAGING_FOLDER}/")
    return root if is_staged or old == ROOT else None


def foreign_replacements(file: GoMod, target: Target) -> Iterator[Replacement]:
    """Yield the replacements of Kubernetes' modules that a bump can't move: by a fork of just that module."""
    family = members(file, target)
    for each in replacements(file):
        is_own = each.new.version is None or each.new.path in (each.old.path, *target.others) or _fork_behind(each)
        if each.old.path in family and not is_own:
            yield each


def wants_fork(file: GoMod) -> bool:
    """Return whether a file is one to get a fork's replacements: it uses Kubernetes itself, or pins its modules."""
    family = members(file)
    pins = any(
        old.path in family and (new.path == old.path or _fork_behind(Replacement(old, new)))
        for old, new in replacements(file)
    )
    return pins or (ROOT in file.requires and file.effective(ROOT).version is not None)


def fork_taker(files: Mapping[str, GoMod]) -> str | None:
    """Return the file that gets a fork's replacements if none has any of that kind: the first that uses Kubernetes."""
    if any(map(wants_fork, files.values())):
        return None
    return next((path for path, file in files.items() if members(file)), None)


def new_sources(file: GoMod, target: Target, *, takes_fork: bool) -> Iterator[Module]:
    """Yield where each module of Kubernetes that a file requires will come from, unless that stays as it is."""
    forked = target if takes_fork or wants_fork(file) else replace(target, fork=None)
    kept = {each.old.path for each in replacements(file) if each.new.path != each.old.path and not _fork_behind(each)}
    for module in (file.requires.keys() - kept) & set(members(file, target)):
        if not _is_gone(module, target):
            yield _replacement(module, forked)


def _is_gone(module: str, target: Target) -> bool:
    return target.staging is not None and module not in (*target.staging, ROOT)


def edits(file: GoMod, target: Target, *, takes_fork: bool) -> list[str]:
    """Return the flags of `go mod edit` or `go work edit` that move a file to the target.

    `takes_fork` gives the file the fork's replacements even if it has had none of that kind.
    """
    family = members(file, target)
    old_lines = list(replacements(file))
    # A module that comes from a folder has no version to move.
    local = {each.old.path for each in old_lines if each.new.version is None}
    kept = local | {each.old.path for each in foreign_replacements(file, target)}
    flags: list[str] = []

    for module, version in file.requires.items():
        if module in family and module not in local and _is_gone(module, target):
            flags.append(f"-droprequire={module}")
        # Kubernetes requires its staging modules at v0.0.0, and a `replace` says what that means.
        elif module in family and module not in local and version != "v0.0.0":
            flags.append(f"-require={module}@{module_version(module, target.release)}")
        elif module in target.others and module not in local:
            flags.append(f"-require={module}@{target.others[module]}")

    pinned: set[str] = set()
    for each in old_lines:
        module = each.old.path
        if each.new.path in target.others and each.new.version:
            flags.append(f"-replace={each.selector}={each.new.path}@{target.others[each.new.path]}")
            kept.add(module)
        elif module in family and module not in kept:
            pinned.add(module)
            if _is_gone(module, target):
                flags.append(f"-dropreplace={each.selector}")
            else:
                flags.append(f"-replace={each.selector}={revision(_replacement(module, target))}")

    uses_root = (ROOT in file.requires or ROOT in pinned) and ROOT not in local
    if (uses_root and pinned) or (target.fork and (takes_fork or wants_fork(file))):
        whole = {*(target.staging or ()), *([ROOT] if target.fork else [])}
        flags += (f"-replace={name}={revision(_replacement(name, target))}" for name in sorted(whole - pinned - kept))
    elif uses_root:
        # With no `replace`, a requirement must outbid each v0.0.0. Tidying drops those that are not needed.
        missing = sorted(set(target.staging or ()) - file.requires.keys())
        flags += (f"-require={name}@{module_version(name, target.release)}" for name in missing)

    go = next((directive.words[0] for directive in file.of("go")), "1.0")
    if family and target.go and sort_key(go) < sort_key(target.go):
        flags.append(f"-go={target.go}")
    return flags


def _replacement(module: str, target: Target) -> Module:
    return from_fork(module, target.fork) if target.fork else Module(module, module_version(module, target.release))
