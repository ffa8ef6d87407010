"""The wording of what a rebase breaks."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

NO_GO = ErrorTemplate(
    "build-needs-go", "the result is to be built, but `go` is not on the PATH", "Install Go, or give --no-build."
)

UNDECLARED = NoteTemplate("break-undeclared", "`{symbol}` is no longer declared")
NO_SUCH_MEMBER = NoteTemplate("break-no-such-member", "`{owner}` no longer has `{symbol}`")
NOW_A_TYPE = NoteTemplate("break-now-a-type", "`{symbol}` is now the name of a type")
PACKAGE_GONE = NoteTemplate("break-package-gone", "the package `{symbol}` is gone")
OTHER_PACKAGE = NoteTemplate(
    "break-other-package", "it is in the package `{symbol}`, and its folder now holds `{other}`"
)
DECLARED_TWICE = NoteTemplate("break-declared-twice", "`{symbol}` is there twice")
ALSO_DECLARED = NoteTemplate("break-also-declared", "`{symbol}` is declared in {other} too")
OTHER_ARGUMENTS = NoteTemplate("break-other-arguments", "`{symbol}` now takes {wanted:count argument}, not {given}")
OTHER_RESULTS = NoteTemplate("break-other-results", "`{symbol}` now returns {wanted:count value}, not {given}")

RENAMED = NoteTemplate("break-renamed", "upstream renamed it to `{new_name}`")
MOVED = NoteTemplate("break-moved", "upstream moved it to {new_name}")

COMPILER_SAYS = NoteTemplate("break-compiler-says", "{text}")
GO_FAILED = NoteTemplate("break-go-failed", "`go list` {failure}: {output}")
NO_MODULE = NoteTemplate("break-no-module", "there is no go.mod, so Go can't build anything")
NOT_COMPILED = NoteTemplate(
    "break-not-compiled", "two changes to one line were merged here, and this build does not include the file"
)
NOT_COMMITTED = NoteTemplate("break-not-committed", "the build used this file, but it is not committed")
