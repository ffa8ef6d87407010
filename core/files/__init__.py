"""Reading, decoding, editing and safely writing files."""

from .decoding import NotTextError, SavedText, decode_saved, decode_text
from .editing import Edit, edited, unified_diff
from .reading import read_bounded, read_text, read_up_to
from .writing import is_occupied, write_atomically

__all__ = [
    "Edit",
    "NotTextError",
    "SavedText",
    "decode_saved",
    "decode_text",
    "edited",
    "is_occupied",
    "read_bounded",
    "read_text",
    "read_up_to",
    "unified_diff",
    "write_atomically",
]
