"""The wording of a scan's findings, and of the reasons why `--fix` leaves a use alone."""

from ...core.notes import NoteTemplate

EXCLUDED = NoteTemplate("scan-file-excluded", "kfork.toml excludes this file.")
UNREADABLE = NoteTemplate(
    "scan-file-unreadable", "Could not be read: {problem}. Correct it, or exclude it in kfork.toml."
)
UNREADABLE_WAIVED = NoteTemplate("scan-file-unreadable-waived", "Could not be read: {problem}. Waived: {reason}")
UNRESOLVED = NoteTemplate(
    "scan-api-version-unresolved",
    "The apiVersion of this {kind} is filled in later. "
    "Scan the rendered file, as from `helm template`, and waive this.",
)
UNKNOWN_KIND = NoteTemplate("scan-kind-unresolved", "object")
NOT_UNDERSTOOD = NoteTemplate("scan-not-understood", "kfork can't tell whether this is a use of the API.")
SOME_KINDS_REMOVED = NoteTemplate("scan-some-kinds-removed", "{api_version} no longer has {kinds:all}.")
FIXED = NoteTemplate("scan-use-fixed", "Rewrote {api_version} {kind} to {replacement}.")

# Remarks that follow the assessment of an API.
CONDITIONAL = NoteTemplate("scan-use-conditional", "This is in a conditional branch of the template.")
TEST_CODE = NoteTemplate("scan-use-in-test-code", "This is test code.")
DOCUMENT = NoteTemplate("scan-use-in-document", "This is a document.")
WAIVED = NoteTemplate("scan-use-waived", "Waived: {reason}")
WAIVER_WITHOUT_REASON = NoteTemplate(
    "scan-waiver-without-reason", "Its `{marker}` comment gives no reason, so it does not count."
)
WOULD_FIX = NoteTemplate("scan-use-fixable", "--fix would rewrite this.")
NOT_FIXED = NoteTemplate("scan-use-not-fixed", "Not fixed: {obstacle}.")

# Obstacles to a fix. Those that depend on how a use is written are in `lifecycle/uses/messages.py`.
NO_KIND = NoteTemplate("unfixable-no-kind", "it names no kind")
UNSUPPORTED_FORM = NoteTemplate(
    "unfixable-form", "kfork rewrites only manifests, and plain names and versions in Python"
)
REPLACEMENT_OFF = NoteTemplate("unfixable-replacement-off", "the replacement is off by default")
INCOMPATIBLE_FIELDS = NoteTemplate(
    "unfixable-incompatible-fields", "{api_version} does not take the same fields, so the object must be converted"
)
UNTRACED_CALLS = NoteTemplate(
    "unfixable-untraced-calls", "this file calls methods of that version on a client that can't be traced"
)
SHARED_WITH_OTHER_USE = NoteTemplate(
    "unfixable-shared", "it shares a client, a name or a value with a use that can't change the same way"
)
LINKED_USE_STAYS = NoteTemplate(
    "unfixable-linked-use", "{path}:{line} may name the same object, and can't change with it"
)
LINKED_USE_NOT_SCANNED = NoteTemplate(
    "unfixable-linked-use-not-scanned", "{path}:{line} may name the same object, and is not part of this scan"
)
BUILT_WITH_UNREADABLE = NoteTemplate(
    "unfixable-built-with-unreadable", "kustomize builds it with {path}, which can't be read"
)

# Obstacles for kinds whose fields keep their names and change their meaning.
EMPTY_SELECTOR_CHANGES = NoteTemplate(
    "unfixable-empty-selector", "an empty selector selects every pod in v1, and none before"
)
WEBHOOK_DEFAULTS_CHANGE = NoteTemplate("unfixable-webhook-defaults", "v1 has other defaults and requires sideEffects")
SIGNER_REQUIRED = NoteTemplate("unfixable-signer-required", "v1 requires signerName and usages")
EVENT_FIELDS_REQUIRED = NoteTemplate(
    "unfixable-event-fields", "v1 requires eventTime, action, reason and the reporting fields"
)
STATEFUL_SET_DEFAULTS_CHANGE = NoteTemplate(
    "unfixable-stateful-set-defaults", "v1 requires a selector and has another default updateStrategy"
)
ZERO_SHARES_CHANGE = NoteTemplate("unfixable-zero-shares", "nominalConcurrencyShares: 0 means 0 in v1, and 30 before")
