"""How a request can fail."""

from ..core.errors import KforkError

_HINTS = {
    401: "Log in again, or check the credentials of this context.",
    403: "Ask for the permission that the message names, or use another context.",
    404: "Check the server's URL, and the name of the logical cluster.",
}


class UnreachableError(KforkError):
    """No answer came. Nothing is known about what the server holds."""


class ApiError(KforkError):
    """The server answered with an error. `reason` is that of its Status, if it sent one."""

    def __init__(self, request: str, status: int, reason: str, message: str) -> None:
        super().__init__(
            f"{request}: {status} {message.removeprefix(f'{status} ')}",
            _HINTS.get(status, "Check the server, and try again."),
        )
        self.status = status
        self.reason = reason
