"""Having go/types find all type errors of a module at once, by way of a small Go program."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from ...core.calls import log_command
from ...core.go.command import GoOutput, ask_go, documents
from ...core.go.typecheck import is_in_workspace
from .. import messages

_SOURCE = Path(__file__).with_name("typeerrors.go.txt")
_FIELDS = "ImportPath,Dir,ForTest,DepOnly,Standard,GoFiles,CgoFiles,ImportMap"


class TypeProblem(NamedTuple):
    """A type error, with the symbols of other modules that may be behind it: a package and a name, nearest first."""

    path: str
    line: int
    message: str
    symbols: tuple[tuple[str, str], ...]


def find_type_errors(root: Path, module: str, scratch: Path) -> list[TypeProblem]:
    """Return the errors of the module in the folder `module` of a checkout, tests included.

    The list is empty if Go can't even list its packages. The compiler, which has the last word, then says why.
    """
    variables = {} if is_in_workspace(root, module) else {"GOWORK": "off"}
    listing = ask_go(["list", "-e", "-deps", "-test", f"-json={_FIELDS}", "./..."], root / module, variables)
    if listing.code:
        return []
    program = _build(ask_go(["env", "GOVERSION"], root / module, variables), scratch)
    log_command([str(program)])
    ran = subprocess.run([program], input=listing.stdout, capture_output=True, check=False)
    if ran.returncode:
        output = ran.stderr.decode(errors="replace")[:2000]
        raise messages.GO_FAILED(command="go/types", failure="failed", path=Path(module, "go.mod"), output=output)
    problems = (
        TypeProblem(
            os.path.relpath(os.path.realpath(each["File"]), root.resolve()),
            each["Line"],
            each["Message"],
            tuple(dict.fromkeys((symbol["Package"], symbol["Name"]) for symbol in each["Symbols"] or ())),
        )
        for each in documents(ran.stdout.decode())
    )
    # A package is checked again with its tests.
    return sorted({problem[:3]: problem for problem in problems}.values())


def _build(version: GoOutput, scratch: Path) -> Path:
    """Build the program with the toolchain that the module uses, since that must understand its standard library."""
    toolchain = version.stdout.decode().split()[0]
    program = scratch / f"typeerrors-{toolchain}"
    if not program.exists():
        source = scratch / "typeerrors.go"
        source.write_bytes(_SOURCE.read_bytes())
        is_default = ask_go(["env", "GOVERSION"]).stdout == version.stdout
        variables = dict.fromkeys(("GOFLAGS", "GOOS", "GOARCH"), "") | (
            {} if is_default else {"GOTOOLCHAIN": toolchain}
        )
        built = ask_go(["build", "-o", str(program), str(source)], variables=variables)
        if built.code:
            raise messages.GO_FAILED(command="go build", failure="failed", path=source, output=built.stderr)
    return program
