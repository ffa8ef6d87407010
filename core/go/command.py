"""Running the go command to ask it something."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from ..calls import log_command
from . import messages


class GoOutput(NamedTuple):
    """How the go command ended, and what it wrote."""

    code: int
    stdout: bytes
    stderr: str


def ask_go(
    arguments: Sequence[str], folder: Path | None = None, variables: Mapping[str, str] | None = None
) -> GoOutput:
    """Run `go` in a folder. With none, it runs outside any module, so that no go.mod or go.sum can change."""
    command = ["go", *arguments]
    outside = {} if folder else {"GOWORK": "off"}
    env = os.environ | {"GO111MODULE": "on"} | outside | dict(variables or {})
    log_command(command)
    with nullcontext(folder) if folder else tempfile.TemporaryDirectory() as place:
        try:
            process = subprocess.run(command, cwd=place, env=env, capture_output=True, check=False)
        except FileNotFoundError as error:
            raise messages.GO_NOT_INSTALLED() from error
    return GoOutput(process.returncode, process.stdout, process.stderr.decode(errors="replace").strip())


def documents(text: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects that follow each other in go's output."""
    decoder, at = json.JSONDecoder(), 0
    while (at := text.find("{", at)) >= 0:
        document, at = decoder.raw_decode(text, at)
        yield document
