"""Reading mail with the two programs that `git am` uses, `git mailsplit` and `git mailinfo`."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from .process import Git

# These keep the subject's prefix and every carriage return, and override the user's `mailinfo` settings.
_MAILINFO = ("mailinfo", "-k", "--encoding=UTF-8", "--no-scissors", "--quoted-cr=nowarn")


class MailError(Exception):
    """Git cannot read a mail. The message is git's."""


class MailParts(NamedTuple):
    """A mail with its transfer encoding undone. All but `patch` is in UTF-8, if the mail declares a charset."""

    # Each of these four is empty if the mail does not give it.
    name: bytes
    address: bytes
    date: bytes
    subject: bytes
    # The body up to the first line that may start a diff, such as `---`, and the body from that line on.
    message: bytes
    patch: bytes


class Mailbox:
    """Splits mailboxes into mails, and mails into their parts."""

    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        self._scratch = scratch

    def split(self, data: bytes) -> list[bytes]:
        """Return the mails of a mailbox, or raise MailError. What does not start as a mailbox is one mail."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            self._run("mailsplit", "-b", "--keep-cr", "-d9", f"-o{folder}", stdin=data)
            return [file.read_bytes() for file in sorted(Path(folder).iterdir())]

    def parts(self, mail: bytes) -> MailParts:
        """Return the parts of one mail, or raise MailError."""
        message, patch = self._scratch / "mail-message", self._scratch / "mail-patch"
        output = self._run(*_MAILINFO, str(message), str(patch), stdin=mail)
        rows = [line.partition(b": ") for line in output.split(b"\n")]

        def field(name: bytes) -> bytes:
            # A subject of several lines is printed as several fields.
            return b"\n".join(value for key, _, value in rows if key == name)

        return MailParts(
            field(b"Author"),
            field(b"Email"),
            field(b"Date"),
            field(b"Subject"),
            message.read_bytes(),
            patch.read_bytes(),
        )

    def _run(self, *args: str, stdin: bytes) -> bytes:
        result = self._git.attempt(*args, stdin=stdin)
        if result.code:
            raise MailError(result.stderr.decode(errors="replace").strip().removeprefix("error: "))
        return result.stdout
