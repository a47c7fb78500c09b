"""A small client of the API server. The provisioner uses it too, so it needs nothing of pytest."""

import contextlib
import copy
import http.client
import json
import ssl
from urllib.parse import urlencode, urlsplit

GROUPS = {
    "batch/v1": ["jobs"],
    "apps/v1": ["deployments", "replicasets", "statefulsets"],
    "storage.k8s.io/v1": ["storageclasses"],
    "scheduling.k8s.io/v1": ["priorityclasses"],
    "discovery.k8s.io/v1": ["endpointslices"],
    "networking.k8s.io/v1": ["networkpolicies"],
    "rbac.authorization.k8s.io/v1": [
        "roles",
        "rolebindings",
        "clusterroles",
        "clusterrolebindings",
    ],
    "admissionregistration.k8s.io/v1": [
        "validatingadmissionpolicies",
        "validatingadmissionpolicybindings",
    ],
}


class KubeApi:
    """`kind` is a plural, such as "pods". `network` gives the context in which to make sockets."""

    def __init__(self, url, authority, token, network=contextlib.nullcontext):
        self.address, self.token, self.network = urlsplit(url).netloc, token, network
        self.trust = ssl.create_default_context(cafile=authority)

    def with_token(self, token):
        other = copy.copy(self)
        other.token = token
        return other

    @staticmethod
    def path(kind, namespace=None, name=None):
        root = next((f"/apis/{group}" for group in GROUPS if kind in GROUPS[group]), "/api/v1")
        return "/".join(filter(None, [root, namespace and f"namespaces/{namespace}", kind, name]))

    @contextlib.contextmanager
    def stream(self, method, path, body=None, **query):
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": f"application/{kind}"}
        connection = http.client.HTTPSConnection(self.address, context=self.trust, timeout=60)
        with contextlib.closing(connection):
            with self.network():
                connection.connect()
            content = None if body is None else json.dumps(body)
            connection.request(method, f"{path}?{urlencode(query)}", content, headers)
            yield connection.getresponse()

    def attempt(self, method, path, body=None, **query):
        """The status, and the answer: parsed if it is JSON, and else as text."""
        with self.stream(method, path, body, **query) as response:
            text = response.read().decode(errors="replace")
            is_json = response.headers.get_content_type() == "application/json"
            return response.status, json.loads(text) if is_json else text

    def request(self, method, path, body=None, **query):
        status, answer = self.attempt(method, path, body, **query)
        assert status < 300, f"{method} {path}: {status} {answer}"
        return answer

    def get(self, kind, name, namespace=None):
        return self.request("GET", self.path(kind, namespace, name))

    def list(self, kind, namespace=None, **query):
        listing = self.request("GET", self.path(kind, namespace), **query)
        return [{"kind": listing["kind"].removesuffix("List"), **each} for each in listing["items"]]

    def create(self, kind, thing, namespace=None):
        return self.request("POST", self.path(kind, namespace), thing)

    def patch(self, kind, name, changes, namespace=None):
        """A merge patch. `name` may end in a subresource."""
        return self.request("PATCH", self.path(kind, namespace, name), changes)

    def delete(self, kind, name, namespace=None, **query):
        """What has gone already, or is going, is no error."""
        status, answer = self.attempt("DELETE", self.path(kind, namespace, name), **query)
        assert status < 300 or status in (404, 409), f"deleting {name}: {answer}"
