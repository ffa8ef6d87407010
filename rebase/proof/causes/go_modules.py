"""The differences that follow from how Go modules work, once a dependency has moved on to a higher version."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname, join

from ....core.git import Changes, Entry
from ....core.go import mod as gomod
from ....core.go.derived import SUM_FILES, VENDOR_LIST, module_folder, vendoring_folder
from ...model import deferred_paths
from ..claim import Claim
from ..ledger import Account, Ledger
from ..lines import Delta, Lines, is_module_file

# These verbs state a minimum, so a higher version satisfies a lower one.
_MINIMUM_VERBS = (b"require", b"go", b"toolchain")
# So does this, which a module needs for each of Kubernetes' staging modules.
_KUBERNETES_PIN = re.compile(rb"replace (k8s\.io/\S+) => \1")


def explain(ledger: Ledger, claim: Claim) -> None:
    """Account for superseded versions in go.mod, their checksums, and their files in `vendor`."""
    vendor = _VendorHistory(ledger, claim)
    for account in ledger.unsettled(ledger.accounts):
        if vendoring_folder(account.path) is not None:
            account.is_settled = vendor.follows_its_module(account)
        elif is_module_file(account.path):
            _explain_versions(account)
            _explain_raised_pins(account)
        elif basename(account.path) in SUM_FILES:
            _explain_checksums(account, ledger.reader.at(claim.result, join(dirname(account.path), "go.mod")))


def minimums(directives: Lines) -> dict[bytes, gomod.Order]:
    """Return the minimum versions among directives, by what they are the version of."""
    found: dict[bytes, gomod.Order] = {}
    for directive in directives:
        subject, _, version = directive.rpartition(b" ")
        is_minimum = subject.partition(b" ")[0] in _MINIMUM_VERBS or _KUBERNETES_PIN.fullmatch(subject)
        if is_minimum and (order := gomod.order(version.decode(errors="replace"))):
            found[subject] = order
    return found


def directive_subject(directive: bytes) -> tuple[bytes, ...]:
    """Return the verb of a directive, with the module or the setting that it is about."""
    verb, *rest = directive.replace(b"=", b" ").split()
    return (verb,) if verb in (b"go", b"toolchain") else (verb, *rest[:1])


def overtaken(change: Delta, directives: Lines) -> set[bytes]:
    """Return the minimum versions that a change sets, and that `directives` have too, or further the same way."""
    return {line for line, holds in _follow_versions(change, directives) if holds}


def turned_back(change: Delta, directives: Lines) -> set[bytes]:
    """Return the minimums that a change raises and `directives` have lower, or that it lowers and they have higher."""
    return {line for line, holds in _follow_versions(change, directives) if not holds}


def _follow_versions(change: Delta, directives: Lines) -> Iterator[tuple[bytes, bool]]:
    old, now = minimums([line for line, count in change.items() if count < 0]), minimums(directives)
    for line in (line for line, count in change.items() if count > 0):
        for subject, version in minimums([line]).items():
            if subject in now:
                yield line, now[subject] <= version if version < old.get(subject, version) else now[subject] >= version


def _explain_versions(account: Account) -> None:
    """Where both sides changed a minimum version, accept the higher one, unless a side meant it as a pin."""
    result = minimums(account.result_lines)
    for clash in account.clashes:
        base, upstream, fork = map(minimums, clash)
        agreed: set[bytes] = set()
        for subject in upstream.keys() | fork.keys():
            versions = [side[subject] for side in (upstream, fork) if subject in side]
            both_changed = base.get(subject) not in (upstream.get(subject), fork.get(subject))
            is_lowered = subject in base and min(versions) < base[subject]
            if subject == b"go" and subject in base and upstream.get(subject, ()) > base[subject]:
                # Upstream's code may need the Go that it asks for.
                is_lowered = False
            if both_changed and not is_lowered and result.get(subject) == max(versions):
                agreed.add(subject)
        account.explain_if(lambda line, _, agreed=agreed: line.rpartition(b" ")[0] in agreed)


def _explain_raised_pins(account: Account) -> None:
    """Accept a pin of a Kubernetes module that was raised to the version which one side gives to the others."""
    result, expected = minimums(account.result_lines), minimums(account.expected_lines)
    wanted = expected | minimums([line for line, count in account.owed.items() if count > 0])
    families = {version for side in (expected, wanted) for pin, version in side.items() if _KUBERNETES_PIN.match(pin)}
    pins = (pin for pin in result.keys() & wanted.keys() if _KUBERNETES_PIN.match(pin))
    raised = {pin for pin in pins if result[pin] > wanted[pin] and result[pin] in families}
    lowered = minimums([line for line, count in account.owed.items() if count < 0])
    raised -= {pin for pin, old in lowered.items() if wanted.get(pin, old) < old}
    account.explain_if(lambda line, _: line.rpartition(b" ")[0] in raised)


def _explain_checksums(account: Account, go_mod: Lines) -> None:
    """Accept any checksum that is extra, and the lack of one for a version that go.mod does not name."""
    named = {tuple(directive.split()[-2:]) for directive in go_mod}
    present = set(account.result_lines)

    def is_harmless(line: bytes, count: int) -> bool:
        words = line.split()
        if len(words) != 3:
            return not words
        return count > 0 or line in present or (words[0], words[1].removesuffix(b"/go.mod")) not in named

    if go_mod:
        account.explain_if(is_harmless)
        account.may_be_reordered = True


class VendorLists:
    """Reads the versions of vendor/modules.txt."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._sections: dict[Entry | None, dict[bytes, list[bytes]]] = {}

    def section(self, tree: str, path: str) -> list[bytes]:
        """Return the lines of a tree's list about the module that holds a vendored file: its version and packages."""
        return self.section_in(self._ledger.repo.objects.file(tree, join(module_folder(path), VENDOR_LIST)), path)

    def section_in(self, entry: Entry | None, path: str) -> list[bytes]:
        """Return the same from one version of the list."""
        if entry not in self._sections:
            sections = self._sections[entry] = {}
            current: list[bytes] = []
            for line in self._ledger.reader.of(VENDOR_LIST, entry):
                if line.startswith(b"# ") and len(words := line.split()) > 1:
                    current = sections.setdefault(words[1], [])
                current.append(line)
        inside = path.removeprefix(join(module_folder(path), "vendor/")).encode(errors="surrogateescape")
        # Modules nest, and the innermost one has the longest path.
        while inside := inside.rpartition(b"/")[0]:
            if inside in self._sections[entry]:
                return self._sections[entry][inside]
        return []


class _VendorHistory:
    """Tells the vendored files that the patches changed only by vendoring another version or package."""

    def __init__(self, ledger: Ledger, claim: Claim) -> None:
        self._ledger = ledger
        self._claim = claim
        self._lists = VendorLists(ledger)

    @cached_property
    def _vendored_again(self) -> set[str | None]:
        """The folders whose `vendor` a step has written, or is still to write."""
        steps = (edit for edit in self._claim.edits if edit.maker == "step")
        written = (path for edit in steps for path in self._ledger.repo.diffs.between(edit.before, edit.after))
        return {*map(vendoring_folder, written), *map(module_folder, deferred_paths(self._claim.patches, "tidying"))}

    @cached_property
    def _beyond_new_base(self) -> Changes:
        return self._ledger.repo.diffs.between(self._claim.plan.onto.commit, self._claim.result)

    def follows_its_module(self, account: Account) -> bool:
        """Return whether a file is as Go vendors it, and no patch edited it by hand.

        It is so if the module was vendored again, or if the whole folder is upstream's own. Whether the module has the
        right version is a matter of go.mod, which is checked by itself.
        """
        folder = vendoring_folder(account.path) or ""
        vendor_list = join(folder, VENDOR_LIST)
        if not self._ledger.is_go_vendor(folder):
            return False
        if folder not in self._vendored_again and not self._is_upstreams(account.path, folder):
            return False
        for patch in self._claim.live_patches:
            changes = self._ledger.repo.diffs.of(patch.commit)
            if account.path not in changes or account.path == vendor_list:
                continue
            if vendor_list not in changes:
                return False
            old, new = (self._lists.section_in(side, account.path) for side in changes[vendor_list])
            if old == new:
                return False
        return True

    def _is_upstreams(self, path: str, folder: str) -> bool:
        """Return whether the result has a file as the new base has it, and its module too."""
        vendor_list = join(folder, VENDOR_LIST)
        if path in self._beyond_new_base:
            return False
        if vendor_list not in self._beyond_new_base:
            return True
        old, new = (self._lists.section(tree, path) for tree in (self._claim.plan.onto.commit, self._claim.result))
        return old == new
