"""The wording of the reasons for which a change is inexact."""

from ...core.notes import NoteTemplate

NO_EFFECT = NoteTemplate(
    "inexact-no-effect", "it had no effect, since the other side has removed or written these lines too"
)
IN_VACATED_FOLDER = NoteTemplate(
    "inexact-folder", "it has new files, although the other side has moved or deleted most of its old ones"
)
IN_OTHER_ORDER = NoteTemplate("inexact-order", "upstream has these lines, but in another order")
IN_OTHER_BLOCK = NoteTemplate("inexact-block", "it was written for `{written_in}`, and is now in `{block}`")
IN_OTHER_FILE = NoteTemplate("inexact-file", "it was written for {written_in}")
IN_OTHER_CONTEXT = NoteTemplate("inexact-context", "the lines around it have changed")
TOP_LEVEL = NoteTemplate("inexact-top-level", "the top level")
