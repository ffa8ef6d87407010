"""Reading, decoding, editing and safely writing files."""

from .io import (
    Edit,
    NotTextError,
    SavedText,
    decode_saved,
    decode_text,
    edited,
    is_occupied,
    read_bounded,
    read_text,
    read_up_to,
    unified_diff,
    write_atomically,
)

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
