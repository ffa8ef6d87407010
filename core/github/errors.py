"""The exception for a request to GitHub that failed."""

from ..errors import KforkError


class GitHubError(KforkError):
    """GitHub refused a request, or could not be reached."""

    @property
    def status(self) -> int:
        """The HTTP status code, or 0 if there was no response."""
        return self.fields.get("status", 0)
