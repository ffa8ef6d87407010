"""Making the new branch's commits."""

from dataclasses import replace

from ...core.git import Commit, Draft, Repository, person
from ..model import Patch
from ..planning.fixups import only_names
from ..series import commit_messages as messages
from ..series.subject_tags import TagReader


class Committer:
    def __init__(self, repo: Repository, reader: TagReader, *, signoff: bool, sign: bool) -> None:
        self._objects = repo.objects
        self._reader = reader
        self._identity = repo.identity()
        self._signoff = signoff
        self._sign = sign

    def commit_patch(self, patch: Patch, tree: str, tip: str) -> str:
        """Put `tree` on `tip` as the patch's commit or, for a squash, in place of `tip`."""
        original = self._objects.commit(patch.commit)
        if patch.action == "squash":
            return self._write(self._folded(self._objects.commit(tip), original), tree)
        return self._write(replace(original, parents=(tip,)), tree)

    def commit_generated(self, message: str, tree: str, tip: str) -> str:
        me = self._identity
        return self._write(Draft(tree=tree, parents=(tip,), author=me, committer=me, message=message.encode()), tree)

    def _folded(self, target: Commit, fixup: Commit) -> Draft:
        tag = self._reader.read(fixup.subject)
        text = messages.fold(
            target.text,
            fixup.text,
            tag,
            names_target=only_names(tag, target.subject, self._reader.read(target.subject)),
            co_author=None if person(fixup.author) == person(target.author) else fixup.decode(person(fixup.author)),
        )
        if text == target.text:
            return target
        # Two messages may be in two encodings, and UTF-8 holds both.
        return replace(target, author=target.decode(target.author).encode(), message=text.encode(), encoding=None)

    def _write(self, draft: Draft, tree: str) -> str:
        me = _recode(self._identity, draft.encoding)
        message = messages.sign_off(draft.message, person(me)) if self._signoff else draft.message
        return self._objects.write_commit(replace(draft, tree=tree, committer=me, message=message), sign=self._sign)


def _recode(identity: bytes, encoding: str | None) -> bytes:
    """A commit's declared encoding covers its committer too."""
    try:
        return identity.decode().encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        return identity
