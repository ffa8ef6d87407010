"""The wording of why a file can't be read, and of why a use can't be rewritten as it is written."""

from ...core.notes import NoteTemplate

# Each of these follows "Could not be read: ".
OS_ERROR = NoteTemplate("scan-os-error", "{reason}")
TOO_LARGE = NoteTemplate("scan-too-large", "it is larger than {mebibytes} MiB")
TOO_DEEP = NoteTemplate("scan-too-deep", "it nests too deep")
NOT_TEXT = NoteTemplate("scan-not-text", "{problem}; save it as UTF-8")
NUL_IN_GO = NoteTemplate("scan-nul-in-go", "it holds NUL bytes, and Go source is UTF-8")
INVALID_GO = NoteTemplate("scan-invalid-go", "not valid Go")
INVALID_PYTHON = NoteTemplate("scan-invalid-python", "not valid Python")
INVALID_YAML = NoteTemplate("scan-invalid-yaml", "not valid YAML or JSON: {problem}")
INVALID_TEMPLATED_YAML = NoteTemplate("scan-invalid-templated-yaml", "not valid YAML, even as a template: {problem}")
INVALID_JINJA = NoteTemplate("scan-invalid-jinja", "not a valid Jinja2 template: {problem}")
UNBALANCED_TEMPLATE = NoteTemplate("scan-unbalanced-template", "its template blocks do not balance, or nest too deep")
UNCLOSED_TEMPLATE_BLOCK = NoteTemplate("scan-unclosed-template-block", "its template lacks the end of `{block}`")
INVALID_TEMPLATE_ACTION = NoteTemplate("scan-invalid-template-action", "it has an action that Helm can't parse")
TEMPLATE_TOO_COMPLEX = NoteTemplate("scan-template-too-complex", "its template takes too many steps to work out")
DAMAGED_ARCHIVE = NoteTemplate("scan-damaged-archive", "the archive is damaged")
ARCHIVE_WITHOUT_CHART = NoteTemplate("scan-archive-without-chart", "the archive holds no chart")
ARCHIVE_TOO_LARGE = NoteTemplate("scan-archive-too-large", "it unpacks to more than {mebibytes} MiB")

MISSING_DEPENDENCY = NoteTemplate(
    "scan-missing-dependency",
    "This depends on the helper {helper}, and the chart needs {dependencies:all} to be downloaded. "
    "Run `helm dependency build`, and scan again.",
)

# Each of these follows "Not fixed: ". First for manifests, then for Python.
ANCHOR_OR_ESCAPE = NoteTemplate("unfixable-anchor-or-escape", "its apiVersion is written with an anchor or an escape")
KUSTOMIZE_TARGET = NoteTemplate(
    "unfixable-kustomize-target", "it must change with what it selects, and the scan may not hold all of that"
)
IN_STRING = NoteTemplate("unfixable-in-string", "it is inside a string")
IN_SCHEMA = NoteTemplate("unfixable-in-schema", "a schema must be generated again from the new version")
IN_ARCHIVE = NoteTemplate("unfixable-in-archive", "it is in a packed chart")
IN_OTHER_TEXT = NoteTemplate("unfixable-in-other-text", "it is not in a manifest of its own")
IN_TEMPLATE = NoteTemplate("unfixable-in-template", "it is in a template")

UNTRACED_CLIENT = NoteTemplate("unfixable-untraced-client", "its client can't be traced")
CLIENT_PASSED_ON = NoteTemplate(
    "unfixable-client-passed-on", "the client is passed on, and may be used for other kinds"
)
VERSIONED_MODULE = NoteTemplate("unfixable-versioned-module", "it comes from a module that is named after the version")
AMBIGUOUS_MODEL = NoteTemplate("unfixable-ambiguous-model", "its model's name matches several groups")
RELATED_MODELS = NoteTemplate(
    "unfixable-related-models", "other models of its version, such as {model}, must change with it"
)
SHARED_CONSTANT = NoteTemplate("unfixable-shared-constant", "its version is a constant that is also used elsewhere")
