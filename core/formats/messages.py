"""The wording of the errors and notes of reading YAML."""

from ..errors import ErrorTemplate
from ..notes import NoteTemplate

INVALID_MANIFEST = ErrorTemplate("manifest-invalid-yaml", "{name}:{line}: {problem}", "Correct the file.")

INVALID_YAML = NoteTemplate("yaml-invalid", "invalid YAML")
PARSER_PROBLEM = NoteTemplate("yaml-parser-problem", "{problem}")
TAB_NEARBY = NoteTemplate("yaml-tab-nearby", "{problem} (look for the tab)")
NO_BREAK_SPACE_NEARBY = NoteTemplate("yaml-no-break-space-nearby", "{problem} (look for the no-break space)")
TOO_DEEP = NoteTemplate("yaml-too-deep", "it nests more than {max_levels} levels deep")
TOO_MANY_VALUES = NoteTemplate(
    "yaml-too-many-values", "it has more than {max_values} values or {max_levels} levels (look for aliases that repeat)"
)
