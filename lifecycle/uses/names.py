"""Looking up the catalog's APIs by what manifests, Go code and Python code call them."""

from functools import cached_property

from ...kube.paths import group_of
from ..api_versions import version_of
from ..assessment import TargetRelease
from ..catalog.model import ApiKind

# The groups whose folder is not named after the first label of the group.
_IRREGULAR_FOLDERS = {"": "core", "internal.apiserver.k8s.io": "apiserverinternal"}


def group_folder(api_version: str) -> str:
    """Return the folder of k8s.io/api and client-go that holds a group: `rbac` for `rbac.authorization.k8s.io/v1`."""
    group = group_of(api_version)
    return _IRREGULAR_FOLDERS.get(group) or group.partition(".")[0]


def python_class(api_version: str) -> str:
    """Return the name of the Python client's class for an API version: `BatchV1Api` for `batch/v1`."""
    group = group_of(api_version).removesuffix(".k8s.io") or "core"
    return "".join(part.capitalize() for part in (*group.split("."), version_of(api_version))) + "Api"


class ApiNames:
    """The APIs of a target's catalog, indexed by the names that code gives them."""

    def __init__(self, target: TargetRelease) -> None:
        self.target = target
        self._kinds_by_name = target.catalog.kinds_by_name
        # Every built-in API version of any release.
        self.api_versions = self._kinds_by_name.keys()

    def kind(self, api_version: str, name: str | None) -> str | None:
        """Return the kind that a name stands for, as `CronJob`, `CronJobList`, `cronjobs` and `cronjobs/status` do."""
        if not name:
            return None
        kinds = self._kinds_by_name.get(api_version, {})
        return kinds.get(name) or kinds.get(name.removesuffix("List")) or kinds.get(name.partition("/")[0])

    def kinds_of(self, api_version: str) -> list[str]:
        """Return the kinds of the resources that a built-in API version has in any release."""
        return list(dict.fromkeys(self._kinds_by_name[api_version].values()))

    def is_built_in(self, name: str) -> bool:
        """Return whether any built-in API version has a resource with this kind or plural."""
        return any(name in kinds for kinds in self._kinds_by_name.values())

    def is_non_resource(self, api_version: str, name: str) -> bool:
        """Return whether a name is that of a type without an endpoint, such as Scale."""
        return ApiKind(api_version, name) in self.target.catalog.non_resources

    @cached_property
    def by_go_folder(self) -> dict[tuple[str, str], str]:
        """The API versions by group folder and version. In lower case, client-go's accessors have the same names."""
        found = {(group_folder(name), version_of(name)): name for name in self.api_versions}
        for (folder, version), api_version in list(found.items()):
            # The one accessor that is not named after its folder, as in `InternalV1alpha1()`.
            if folder == "apiserverinternal":
                found["internal", version] = api_version
        return found

    @cached_property
    def by_python_class(self) -> dict[str, str]:
        """The API versions by the name of their class in the Python client."""
        return {python_class(api_version): api_version for api_version in self.api_versions}
