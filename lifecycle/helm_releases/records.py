"""Decoding a release record, which is JSON, compressed with gzip and then written in base64."""

import base64
import gzip
import io
import zlib

import msgspec

from ...core.formats.yaml_nodes import BadYamlError, documents, entries, items, scalar
from ...core.limits import MAX_SOURCE_BYTES
from ..catalog.model import ApiKind

_GZIP_START = b"\x1f\x8b"


class _Release(msgspec.Struct):
    """The part of a release that is decoded. Helm leaves out an empty manifest, but never the name."""

    name: str
    manifest: str = ""


def stored_kinds(record: str, *, in_secret: bool) -> set[ApiKind] | None:
    """Return the kinds of the objects in a record's manifest, or None if the record is damaged or too large."""
    try:
        # The API writes a Secret's data in base64 once more.
        data = base64.b64decode(base64.b64decode(record) if in_secret else record)
        # Early releases of Helm did not compress.
        if data.startswith(_GZIP_START):
            with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
                data = stream.read(MAX_SOURCE_BYTES + 1)
        if len(data) > MAX_SOURCE_BYTES:
            return None
        roots = documents(msgspec.json.decode(data, type=_Release).manifest)
    except (ValueError, OSError, EOFError, RecursionError, zlib.error, msgspec.DecodeError, BadYamlError):
        # The error is dropped, since it may quote the record.
        return None
    objects = [entries(node) for root in roots for node in (root, *items(entries(root).get("items")))]
    types = ((scalar(fields.get("apiVersion")), scalar(fields.get("kind"))) for fields in objects)
    return {ApiKind(api_version, kind) for api_version, kind in types if api_version and kind}
