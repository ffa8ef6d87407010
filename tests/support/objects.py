"""Making and reading objects on a real server, as a user would with kubectl."""

import http.client
import json
import secrets
import ssl
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

from kfork.kube.paths import resource_path

HOLD = "example.com/hold"
CRD = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
ROLE = "rbac.authorization.k8s.io/v1", "ClusterRole"
SECRET = "v1", "Secret"
CONFIG_MAP = "v1", "ConfigMap"


def eventually(check, seconds=30):
    """Call `check` until it returns something true, and return that. Fail after `seconds`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return result


def unique(prefix):
    """Return a name that no other test uses."""
    return f"{prefix}-{secrets.token_hex(4)}"


def ref(owner, block=None, **changes):
    """Return an owner reference to an object. `block` sets blockOwnerDeletion, and `changes` override fields."""
    named = {"apiVersion": owner["apiVersion"], "kind": owner["kind"]}
    named |= {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return named | ({} if block is None else {"blockOwnerDeletion": block}) | changes


def nobody(**changes):
    """Return an owner reference to a ConfigMap that never existed."""
    return {"apiVersion": "v1", "kind": "ConfigMap", "name": "nobody", "uid": unique("uid")} | changes


class Kube:
    """A small blocking client for one cluster, with a default namespace. A `kind` is an (apiVersion, kind) pair."""

    def __init__(self, server, token, authority, namespace="default"):
        self.server, self.token, self.authority, self.namespace = server, token, authority, namespace
        self._tls = ssl.create_default_context(cafile=authority) if authority else None
        if self._tls:
            self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._plurals = {}
        self._local = threading.local()

    @classmethod
    def of(cls, plane):
        """Return a client for the administrator of a local control plane."""
        return cls(plane.server, plane.token, plane.certificate_authority)

    def in_new_namespace(self):
        """Create a namespace, and return a client that uses it by default."""
        name = self.make(kind=("v1", "Namespace"), namespace="")["metadata"]["name"]
        return Kube(self.server, self.token, self.authority, name)

    def connection(self):
        """Return a new connection to the server."""
        host = urlsplit(self.server).netloc
        return http.client.HTTPSConnection(host, context=self._tls) if self._tls else http.client.HTTPConnection(host)

    def keep_connection(self, connection):
        """Make this thread use one connection for all its requests. The caller closes it."""
        self._local.connection = connection

    def request(self, method, path, body=None, accept="application/json"):
        """Send a request, and return the status and the body. A PATCH is a merge patch."""
        headers = {"Authorization": f"Bearer {self.token}", "Accept": accept}
        headers["Content-Type"] = "application/merge-patch+json" if method == "PATCH" else "application/json"
        with closing(self.connection()) as new:
            connection = getattr(self._local, "connection", new)
            connection.request(method, urlsplit(self.server).path + path, body and json.dumps(body), headers)
            answer = connection.getresponse()
            text = answer.read().decode()
        return answer.status, json.loads(text) if text.startswith("{") else text

    def call(self, method, path, body=None, **options):
        """Send a request that must succeed, and return the body."""
        status, answer = self.request(method, path, body, **options)
        assert status < 300, answer
        return answer

    def collection(self, kind, namespace):
        """Return the URL path of a kind's collection."""
        return resource_path(kind[0], self._plurals.get(kind[1], f"{kind[1].lower()}s"), namespace)

    def path(self, item):
        """Return the URL path of an object."""
        meta = item["metadata"]
        return f"{self.collection((item['apiVersion'], item['kind']), meta.get('namespace'))}/{meta['name']}"

    def make(self, *owners, kind=CONFIG_MAP, name=None, namespace=None, finalizers=(), **fields):
        """Create an object and return it. An owner is an object or a reference. Use `namespace=""` at cluster scope."""
        references = [ref(owner) if "metadata" in owner else owner for owner in owners]
        metadata = {"name": name or unique(kind[1].lower()), "ownerReferences": references, "finalizers": finalizers}
        body = {"apiVersion": kind[0], "kind": kind[1], "metadata": metadata, **fields}
        collection = self.collection(kind, self.namespace if namespace is None else namespace)
        if not kind[0].partition("/")[0].endswith(".test"):
            return self.call("POST", collection, body)
        # The server delays a POST to a new CRD by two seconds, but not an apply.
        return self.apply(collection, body)

    def apply(self, collection, body):
        """Create or update an object by server-side apply, and return it."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/apply-patch+yaml"}
        path = f"{urlsplit(self.server).path}{collection}/{body['metadata']['name']}?fieldManager=test"
        with closing(self.connection()) as connection:
            connection.request("PATCH", path, json.dumps(body), headers)
            answer = connection.getresponse()
            text = answer.read()
        assert answer.status < 300, text
        return json.loads(text)

    def get(self, item):
        """Read an object again. Return None once it is gone, even if another has taken its name."""
        status, answer = self.request("GET", self.path(item))
        assert status in (200, 404), answer
        return answer if status == 200 and answer["metadata"]["uid"] == item["metadata"]["uid"] else None

    def owners(self, item):
        """Return the names of an object's current owners."""
        return [reference["name"] for reference in self.get(item)["metadata"].get("ownerReferences", ())]

    def patch(self, item, **metadata):
        """Patch fields of an object's metadata."""
        return self.call("PATCH", self.path(item), {"metadata": metadata})

    def delete(self, item, policy="Background"):
        """Delete an object with a propagation policy."""
        self.call("DELETE", self.path(item), {"propagationPolicy": policy})

    def wait_gone(self, *items):
        """Wait until all these objects are gone."""
        eventually(lambda: not any(map(self.get, items)))

    def wait_terminating(self, item):
        """Wait until an object has a deletionTimestamp."""
        return eventually(lambda: "deletionTimestamp" in self.get(item)["metadata"])

    def settle(self):
        """Wait until a collector has caught up, by making garbage and waiting for it to be deleted."""
        for _ in range(2):
            self.wait_gone(self.make(nobody()), self.make(nobody(), kind=SECRET))

    def define(self, kind="Widget", *, group=None, plural=None, scope="Namespaced", versions=("v1",), **spec):
        """Create a CRD whose first version is the storage version. Return it, and its kind in that version."""
        group, plural = group or f"{unique('group')}.test", plural or f"{kind.lower()}s"
        self._plurals[kind] = plural
        spec |= {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}}
        spec["versions"] = [version_of(name, storage=name == versions[0]) for name in versions]
        crd = self.make(kind=CRD, name=f"{plural}.{group}", namespace="", spec=spec)
        made = f"{group}/{versions[0]}", kind
        eventually(lambda: self.request("GET", f"{self.collection(made, None)}?limit=1")[0] == 200)
        return crd, made


def version_of(name, storage=True, served=True):
    """Return an entry of a CRD's `spec.versions` that accepts any fields."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"name": name, "served": served, "storage": storage, "schema": schema}
