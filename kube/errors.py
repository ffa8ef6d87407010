"""How a request can fail."""

from msgspec import Struct, field

from ..core.errors import KforkError

_HINTS = {
    401: "Log in again, or check the credentials of this context.",
    403: "Ask for the permission that the message names, or use another context.",
    404: "Check the server's URL, and the name of the logical cluster.",
}


class Cause(Struct):
    field: str = ""
    message: str = ""


class Details(Struct):
    name: str = ""
    # A resource's plural, as in `namespaces`.
    kind: str = ""
    causes: list[Cause] | None = None


class _Resume(Struct):
    token: str = field(default="", name="continue")


class Status(Struct):
    code: int = 0
    reason: str = ""
    message: str = ""
    details: Details | None = None
    metadata: _Resume | None = None


class UnreachableError(KforkError):
    """No answer came. Nothing is known about what the server holds."""


class ApiError(KforkError):
    """The server answered with an error. `reason` is that of its Status, if it sent one."""

    def __init__(self, request: str, status: int, said: Status) -> None:
        super().__init__(
            f"{request}: {status} {said.message.removeprefix(f'{status} ')}",
            _HINTS.get(status, "Check the server, and try again."),
        )
        self.status = status
        self.reason = said.reason
        self.details = said.details or Details()
        # After a list expired: where to go on, though no longer from the same snapshot.
        self.next_page = said.metadata.token if said.metadata else ""

    def proves_absent(self, name: str) -> bool:
        """A 404 also answers for a version that is not served, or from a proxy. Only an object's own names it."""
        return self.status == 404 and self.details.name == name
