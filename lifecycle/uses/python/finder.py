"""Finding uses in a Python file: those through the `kubernetes` client's names, and those through strings."""

from ..model import Use
from ..names import ApiNames
from .client_names import ClientNameFinder
from .literals import LiteralFinder
from .values import ParsedPythonFile


def find_python_uses(text: str, names: ApiNames) -> list[Use]:
    """Return the uses in a module's text. Raises `UnreadableSourceError` if it is not valid Python."""
    file = ParsedPythonFile(text)
    client_names = ClientNameFinder(file, names)
    uses = [*client_names.class_uses(), *client_names.model_uses(), *LiteralFinder(file, names).uses()]
    return [client_names.with_model_obstacle(use) for use in uses]
