"""The schema of [bump]."""

import re
from string import Formatter

from . import messages
from .tables import InvalidTableError, Table, Text, require_inside

PLACEHOLDERS = ("kubernetes", "minor", "patch", "go", "go_minor")


class DeclaredPin(Table, frozen=True):
    """[[bump.pin]]: a version in a file other than go.mod. With neither `to` nor `module`, a person is reminded."""

    # A glob.
    path: Text
    # A regular expression, whose one group is the version.
    pattern: Text
    # A text with placeholders, or else the module whose version it is.
    to: Text | None = None
    module: Text | None = None

    def __post_init__(self) -> None:
        require_inside("path", self.path)
        if self.to and self.module:
            raise InvalidTableError(messages.PIN_HAS_TWO_SOURCES())
        try:
            groups = re.compile(self.pattern).groups
            fields = [(name, spec or how) for _, name, spec, how in Formatter().parse(self.to or "")]
        except (re.error, ValueError) as error:
            raise InvalidTableError(messages.PIN_MALFORMED(reason=error)) from error
        if groups != 1:
            raise InvalidTableError(messages.PIN_NEEDS_ONE_GROUP())
        if any(name not in (None, *PLACEHOLDERS) or extra for name, extra in fields):
            raise InvalidTableError(messages.PIN_PLACEHOLDER_UNKNOWN(known=[f"{{{name}}}" for name in PLACEHOLDERS]))


class BumpSettings(Table, frozen=True):
    """[bump]: what else moves together with Kubernetes, and what does not."""

    # The modules that have a release for each release of Kubernetes.
    follow: tuple[Text, ...] = ("sigs.k8s.io/controller-runtime", "sigs.k8s.io/controller-tools")
    pin: tuple[DeclaredPin, ...] = ()
    # Globs of the go.mod and go.work files to leave as they are, or of folders above them.
    exclude: tuple[Text, ...] = ()
