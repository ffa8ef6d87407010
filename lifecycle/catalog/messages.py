"""The wording of the errors of looking up, predicting and recording a release."""

from ...core.errors import ErrorTemplate

UNKNOWN_RELEASE = ErrorTemplate(
    "catalog-unknown-release",
    "kfork does not know Kubernetes {release}; it knows {oldest} to {newest}",
    "Check the number. A newer release is predicted once go.mod requires it, or from a checkout of k8s.io/api that "
    "you name with --source.",
)
NO_API_PACKAGES = ErrorTemplate(
    "api-source-no-packages",
    "--source: {checkout} has no API packages, such as apps/v1/register.go",
    "Name a checkout of k8s.io/api or of Kubernetes.",
)
NO_GROUP_NAME = ErrorTemplate(
    "api-source-no-group-name", "--source: {folder} declares no GroupName", "Add the constant to its register.go."
)
INVALID_GO = ErrorTemplate("api-source-invalid-go", "--source: {path}:{line}: not valid Go", "Correct the file.")
DISCOVERY_FAILED = ErrorTemplate(
    "catalog-discovery-failed", "discovery failed for {api_versions:all}", "Run the recording again."
)
INVALID_GO_MOD = ErrorTemplate(
    "api-source-invalid-go-mod",
    "{path} must tell which k8s.io/api to predict from, but {problem}",
    "Correct the file, or name a checkout of k8s.io/api with --source.",
)
