"""The errors of a request to a Kubernetes API, and the Status object in which a server describes one."""

from msgspec import Struct, field

from ..core.errors import KforkError
from . import messages

_TEMPLATES_BY_STATUS = {401: messages.API_UNAUTHORIZED, 403: messages.API_FORBIDDEN, 404: messages.API_NOT_FOUND}


class StatusCause(Struct):
    """One of the reasons why the server rejected an object."""

    field: str = ""
    message: str = ""


class StatusDetails(Struct):
    """The object that an error is about, and what is wrong with it."""

    name: str = ""
    # Despite its name, this is a resource's plural, such as `namespaces`.
    kind: str = ""
    causes: list[StatusCause] | None = None
    # The value of Retry-After, which is all that an error in a watch's stream can give.
    retry_after_seconds: int | None = field(default=None, name="retryAfterSeconds")


class _StatusMeta(Struct):
    """The metadata of a Status. It holds a continue token when a list has expired."""

    next_page: str = field(default="", name="continue")


class Status(Struct):
    """The body of an error response: Kubernetes' `metav1.Status`."""

    code: int = 0
    reason: str = ""
    message: str = ""
    details: StatusDetails | None = None
    metadata: _StatusMeta | None = None


class RequestError(KforkError):
    """A request failed. The code and the wording are those of `error`, which comes from a template."""

    def __init__(self, error: KforkError) -> None:
        super().__init__(error.cause, error.hint, code=error.code, fields=error.fields)


class UnreachableError(RequestError):
    """No response came, so nothing is known about what the server holds."""


class ApiError(RequestError):
    """The server responded with an error.

    `status` is the HTTP status code. `reason`, `message` and `details` come from the Status body, if there was one.
    `retry_after` is how many seconds the server asked to wait, at most a minute, or None if it did not ask.
    """

    def __init__(self, request: str, status: int, body: Status, retry_after: float | None = None) -> None:
        # A plain-text body, such as "404 page not found", may repeat the status code.
        message = body.message.removeprefix(f"{status} ")
        template = _TEMPLATES_BY_STATUS.get(status, messages.API_REQUEST_FAILED)
        super().__init__(template(request=request, status=status, message=message))
        self.status = status
        self.retry_after = retry_after
        self.reason = body.reason
        self.message = message
        self.details = body.details or StatusDetails()
        # After a list has expired, the token that continues it from a newer snapshot.
        self.next_page = body.metadata.next_page if body.metadata else ""

    def proves_absent(self, name: str) -> bool:
        """Return whether this error shows that the named object does not exist.

        A 404 can also come from a proxy, or mean that the API version is not served. Only a 404 for the object itself
        has the object's name in its details.
        """
        return self.status == 404 and self.details.name == name
