"""Proposing a `[[codegen.generator]]`: its command, the files that it writes, and whether it needs the old ones."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from posixpath import basename, dirname, join, splitext
from typing import NamedTuple

from ...core.globs import matches_glob
from ...core.go import syntax
from ...core.go.derived import CLIENT_PRODUCERS
from .crds import own_crds
from .glob_cover import cover
from .importers import program_that_imports, tidies_outputs
from .inventory import Inventory, folders_above
from .recipes import Recipes

# kubebuilder's Makefile keeps the CRDs apart, under `manifests`.
_CODE_TARGETS = ("codegen", "generate")
_MANIFEST_TARGET = "manifests"
_SCRIPT_GLOB = "hack/update-codegen*.sh"
# Recipes seldom name these, because scripts of k8s.io/code-generator run them.
_STANDARD_PRODUCERS = (
    *CLIENT_PRODUCERS,
    *("deepcopy-gen", "defaulter-gen", "conversion-gen", "openapi-gen", "register-gen", "validation-gen"),
    "prerelease-lifecycle-gen",
)
_GENERATED_PREFIX = "zz_generated"
_MARKER_PARTS = ("Code generated", "DO NOT EDIT")


class ProposedGenerator(NamedTuple):
    """A guess at the project's generator."""

    run: str
    outputs: list[str]
    # The folder of a program that it builds, and that imports its outputs.
    importer: str | None
    # Whether it runs `go mod tidy`, and some packages have only its outputs.
    tidies: bool


def propose_generator(inventory: Inventory) -> ProposedGenerator | None:
    """Guess the generator, or return None if there is no conventional command or no generated file."""
    recipes = Recipes(inventory)
    command = _follow_command(inventory, recipes)
    if command is None:
        return None
    outputs = _outputs(inventory, recipes)
    globs = cover(outputs, _removable(inventory) - outputs, partial(_output_globs, inventory))
    if not globs:
        return None
    importer = program_that_imports(inventory, recipes, outputs)
    return ProposedGenerator(command, globs, importer, tidies_outputs(inventory, recipes, outputs))


def _follow_command(inventory: Inventory, recipes: Recipes) -> str | None:
    """Return the command that regenerates code, and add what it leads to to `recipes`.

    That is `make` with its conventional targets, or else the scripts in `hack/`.
    """
    targets: list[str] = []
    code_targets = [target for target in _CODE_TARGETS if recipes.is_new_target(target)]
    for target in (*code_targets[:1], _MANIFEST_TARGET):
        if recipes.is_new_target(target):
            recipes.follow_target(target)
            targets.append(target)
    if targets:
        return " ".join(("make", *targets))
    scripts = [path for path in inventory.paths if matches_glob(path, _SCRIPT_GLOB, whole=True)]
    # The shortest name is that of the script that runs the others, if there is one.
    script = min(scripts, key=len, default=None)
    if script:
        recipes.follow_script(script)
    return script


def _outputs(inventory: Inventory, recipes: Recipes) -> set[str]:
    """Return the generated files whose producer the recipes run."""
    marked = {path: producer for path, producer in inventory.producers.items() if "testdata" not in path.split("/")}
    run = {name for name in set(marked.values()) if name.endswith(_STANDARD_PRODUCERS) or recipes.mentions(name)}
    outputs = {path for path, producer in marked.items() if producer in run}
    if recipes.mentions("controller-gen"):
        outputs.update(path for path in own_crds(inventory) if "testdata" not in path.split("/"))
    # A recipe may reach its generators in a way that can't be read, as through `go generate`.
    return outputs or {path for path in marked if path.endswith(".go")}


def _removable(inventory: Inventory) -> set[str]:
    """Return the files that `verify` would take for old outputs if a glob matched them.

    It leaves alone what is vendored, and Go files whose header has no part of a marker.
    """
    removable = {path for path in inventory.present if not path.endswith(".go") and "vendor" not in path.split("/")}
    for path in set(inventory.containing(*_MARKER_PARTS)) - inventory.producers.keys() - removable:
        header = takewhile(lambda node: node.type == "comment", syntax.parse(inventory.read(path)).children)
        if any(part in syntax.text(comment) for comment in header for part in _MARKER_PARTS):
            removable.add(path)
    return removable | inventory.producers.keys()


def _output_globs(inventory: Inventory, path: str) -> Iterator[str]:
    """Yield globs for an output. Only Go files prove to `verify` that they are generated, so only theirs reach far."""
    folder, name = dirname(path), basename(path)
    extension = splitext(name)[1]
    if name.startswith(_GENERATED_PREFIX):
        yield f"**/{_GENERATED_PREFIX}*"
        yield from (f"{above}/**/{_GENERATED_PREFIX}*" for above in folders_above(path))
    elif extension == ".go":
        yield from (f"{above}/**/*.go" for above in inventory.generated_folders_above(path))
        yield from (path, join(folder, "*.go"), f"**/{name}")
    elif extension and folder:
        yield f"{folder}/*{extension}"
        if "_" in name:
            # controller-gen names a file after its group and its resource.
            yield join(folder, f"{name.partition('_')[0]}_*{extension}")
    yield path
