"""Having Go vendor some modules again, outside the project, to see what it writes for them."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from ..calls import log_command
from ..notes import Note
from . import messages
from .mod import Module, order
from .vendor_list import VendoredModule

# The `go` directives at which the choice of vendored files changed, newest first.
_VENDORING_VERSIONS = ("1.22", "1.17")
_OLDEST_VERSION = "1.16"
_SCRATCH_MODULE = "module kfork.invalid/scratch\n"


class _DownloadOutput(Struct, rename="pascal"):
    """The output of `go mod download -json`."""

    dir: str = ""
    error: str = ""


def download(module: Module, checksums: bytes, scratch: Path) -> Path | Note:
    """Return a module's folder in Go's module cache, or why it can't be had. `scratch` is an empty folder.

    With the project's `checksums`, Go verifies the module as the project would, and asks no checksum database.
    """
    (scratch / "go.mod").write_text(_SCRATCH_MODULE)
    (scratch / "go.sum").write_bytes(checksums)
    process = _go_mod(scratch, {}, "download", "-json", "--", f"{module.path}@{module.version}")
    if isinstance(process, Note):
        return process
    try:
        output = msgspec.json.decode(process.stdout, type=_DownloadOutput)
    except msgspec.DecodeError:
        return _failure(process.stderr.decode(errors="replace"))
    return Path(output.dir) if output.dir else _failure(output.error)


def vendor(modules: Mapping[VendoredModule, Path], go_version: str, scratch: Path) -> Path | Note:
    """Vendor the packages of these modules from their folders, and return the new `vendor`, or why that failed.

    `go_version` is the project's `go` directive, and `scratch` is an empty folder. Go decides which files belong,
    embedded ones included. It is shown each module without its requirements, so that it needs no other module.
    """
    directives = [_SCRATCH_MODULE, f"go {_same_vendoring_as(go_version)}\n"]
    overlay: dict[str, str] = {}
    scratch = scratch.resolve()
    for number, (module, folder) in enumerate(modules.items()):
        # Go takes no overlay for a path in its module cache. It looks for no package below a name with an underscore.
        link = scratch / f"_{number}"
        link.symlink_to(folder)
        name = json.dumps(module.path)
        stand_in = link.with_suffix(".mod")
        stand_in.write_text(f"module {name}\n")
        overlay[str(link / "go.mod")] = str(stand_in)
        directives.append(f"require {name} {json.dumps(module.version)}\nreplace {name} => ./{link.name}\n")
    imports = (f"import _ {json.dumps(package)}\n" for module in modules for package in module.packages)
    (scratch / "go.mod").write_text("".join(directives))
    (scratch / "imports.go").write_text("package scratch\n" + "".join(imports))
    (scratch / "overlay.json").write_text(json.dumps({"Replace": overlay}))
    # -e goes on past the imports of other modules, which must not be looked for.
    offline = {"GOPROXY": "off", "GONOPROXY": "none", "GOFLAGS": "-mod=mod", "PWD": str(scratch)}
    process = _go_mod(scratch, offline, "vendor", "-e", "-overlay=overlay.json")
    if isinstance(process, Note):
        return process
    return _failure(process.stderr.decode(errors="replace")) if process.returncode else scratch / "vendor"


def _same_vendoring_as(go_version: str) -> str:
    """Return the oldest `go` directive that vendors as this one does, so that no newer toolchain is needed."""
    wanted = order(go_version) or ()
    # The numbers alone count, since a release candidate vendors as its release does.
    return next((known for known in _VENDORING_VERSIONS if wanted[:2] >= (order(known) or ())[:2]), _OLDEST_VERSION)


def _go_mod(folder: Path, env: Mapping[str, str], *arguments: str) -> "subprocess.CompletedProcess[bytes] | Note":
    command = ("go", "mod", *arguments)
    log_command(command)
    variables = {**os.environ, "GOWORK": "off", "GO111MODULE": "on", **env}
    try:
        return subprocess.run(
            command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except OSError as error:
        return messages.GO_NOT_STARTED(reason=error.strerror)


def _failure(output: str) -> Note:
    return messages.GO_REFUSED(output=" ".join(output.split()))
