"""Telling a directive of go.mod that is lost from one that only has another version."""

from ...core.git import Repository
from ...core.go import mod as gomod
from ..proof import is_module_file


def read_module_files(repo: Repository, *versions: tuple[str, str]) -> list[gomod.GoMod] | None:
    """Parse the versions of a go.mod, each given as a commit and a path.

    Return None if the file is of another kind or invalid, or if any version but the first is missing.
    """
    if not all(is_module_file(path) for _, path in versions):
        return None
    texts = [repo.objects.read_file(commit, path) for commit, path in versions]
    try:
        return [gomod.parse(text) for text in texts] if all(texts[1:]) else None
    except gomod.GoModError:
        return None


def is_directive_lost(line: bytes, old_base: gomod.GoMod, old_tip: gomod.GoMod, new_tip: gomod.GoMod) -> bool:
    """Return whether a signed directive that the new go.mod does not match is lost, rather than at another version."""
    verb, *words = line[1:].decode(errors="surrogateescape").split()
    own = old_tip if line.startswith(b"+") else old_base
    directive = next((directive for directive in own.of(verb) if list(directive.words) == words), None)
    if directive is None:
        # It is a comment.
        return False
    before, forked, now = (
        next((other for other in file.directives if other.key == directive.key), None)
        for file in (old_base, old_tip, new_tip)
    )
    if directive.is_indirect and (now is None or line.startswith(b"-")):
        # Tidying adds and removes such a requirement on its own, but does not lower it.
        return False
    if line.startswith(b"-"):
        # If the fork gave it another value instead, that is the line to judge.
        return forked is None and now is not None
    if now is None:
        return True
    if verb == "replace":
        return _is_replace_lost(before, directive, now)
    return _is_version_lost(before.words[-1] if before else None, directive.words[-1], now.words[-1])


def _is_replace_lost(before: gomod.Directive | None, wanted: gomod.Directive, now: gomod.Directive) -> bool:
    """Return whether a `replace` is as it was before, leads to another module, or has lost its version."""
    (path, *version), (path_now, *version_now) = _target(wanted), _target(now)
    if path != path_now or (before is not None and now.words == before.words):
        return True
    if not (version and version_now):
        return False
    versions = version[0], version_now[0]
    # A fork's copy of a module gets a new version at every rebase. A branch's name tells nothing of its age, nor
    # does the number in a pseudo-version, which depends on the tags that the copy has.
    times = [found["time"] for found in map(gomod.PSEUDO_VERSION.search, versions) if found]
    is_copy = path != wanted.words[0]
    if is_copy and times:
        return len(times) == len(versions) and times[1] < times[0]
    if not all(map(gomod.order, versions)):
        return False
    original = before.words[-1] if before and _target(before)[0] == path else None
    return _is_version_lost(original, *versions)


def _target(replace: gomod.Directive) -> tuple[str, ...]:
    return replace.words[replace.words.index("=>") + 1 :]


def _is_version_lost(before: str | None, version: str, now: str) -> bool:
    """Return whether a version is now lower, or is now higher where it had been lowered."""
    wanted, found = gomod.order(version), gomod.order(now)
    original = gomod.order(before) if before else None
    if not (wanted and found):
        return True
    is_pinned_lower = original is not None and wanted < original
    return found > wanted if is_pinned_lower else found < wanted


def is_directive_back(line: bytes, old_base: gomod.GoMod, new_base: gomod.GoMod, new_tip: gomod.GoMod) -> bool:
    """Return whether a signed directive of the new tip is a `replace` or an `exclude` that upstream removed."""
    verb, *words = line[1:].decode(errors="surrogateescape").split()
    keys = {
        directive.key for file in (old_base, new_tip) for directive in file.of(verb) if list(directive.words) == words
    }
    return verb in ("replace", "exclude") and bool(keys - {directive.key for directive in new_base.directives})
