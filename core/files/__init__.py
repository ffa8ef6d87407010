"""Reading, decoding, editing and safely writing files."""

from .decoding import NotTextError, SavedText, decode_saved, decode_text
from .editing import Edit, apply_edits, unified_diff
from .reading import read_bounded, read_text, read_up_to
from .writing import is_occupied, write_atomically

__all__ = [
    "Edit",
    "NotTextError",
    "SavedText",
    "apply_edits",
    "decode_saved",
    "decode_text",
    "is_occupied",
    "read_bounded",
    "read_text",
    "read_up_to",
    "unified_diff",
    "write_atomically",
]
