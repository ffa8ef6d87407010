"""The wording of the problems in a go.mod."""

from ..notes import NoteTemplate

INVALID_DIRECTIVE = NoteTemplate("go-mod-invalid-directive", "line {line} is not a valid `{verb}`")
UNCLOSED_BLOCK = NoteTemplate("go-mod-unclosed-block", "the block of line {line} is not closed")
UNCLOSED_QUOTE = NoteTemplate("go-mod-unclosed-quote", "line {line} has an open quote")
