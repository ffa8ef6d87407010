"""The wording of the errors and notes of reading and comparing files."""

from ..errors import ErrorTemplate
from ..notes import NoteTemplate

FILE_TOO_LARGE = ErrorTemplate(
    "file-too-large", "{name} is larger than {mib} MiB", "Check that it is the right file, or split it."
)
FILE_NOT_TEXT = ErrorTemplate("file-not-text", "{name}:{line}: {problem}", "Save the file as UTF-8.")

INVALID_TEXT = NoteTemplate("text-invalid", "the text is not valid {encoding}")
NUL_IN_TEXT = NoteTemplate("text-holds-nul", "the text holds NUL bytes, as UTF-16 without a byte order mark does")
NOT_A_TEXT_ENCODING = NoteTemplate("text-encoding-unusable", "its declared encoding, `{encoding}`, is not one for text")

BINARY_FILE_DIFFERS = NoteTemplate("diff-binary-file", "Binary file {name} differs")
ONLY_LINE_ENDS_DIFFER = NoteTemplate("diff-only-line-ends", "{name} differs only in line ends or mode")
