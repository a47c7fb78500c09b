"""Holds a server's replies to its OpenAPI document, more strictly than a client would."""

import copy
import re
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator, FormatChecker

from harness import Api

FORMATS = FormatChecker([])


@FORMATS.checks("date-time")
def is_time(value):
    pattern = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"
    return not isinstance(value, str) or re.fullmatch(pattern, value)


class Contract:
    """Gathers what replies did wrong, and the statuses that each operation has answered with."""

    def __init__(self, document):
        # The document leaves records open, since a later version may add to them.
        self.components = copy.deepcopy(document["components"])
        for record in self.components["schemas"].values():
            record["additionalProperties"] = False
        self.operations = {
            (method.upper(), path): operation
            for path, item in document["paths"].items()
            for method, operation in item.items()
        }
        self.statuses = {each["operationId"]: set() for each in self.operations.values()}
        self.faults = set()

    def operation_at(self, method, path):
        paths = [
            pattern
            for its_method, pattern in self.operations
            if its_method == method
            and re.fullmatch(re.sub(r"\\{\w+\\}", "[^/]+", re.escape(pattern)), path)
        ]
        assert paths, f"the document has no {method} {path}"
        return self.operations[method, min(paths, key=lambda pattern: pattern.count("{"))]

    def check(self, method, path, reply):
        operation = self.operation_at(method, path)
        name = operation["operationId"]
        self.statuses[name].add(reply.status)
        self.faults |= {f"{name} {reply.status}: {each}" for each in self.judge(operation, reply)}

    def judge(self, operation, reply):
        response = operation["responses"].get(str(reply.status))
        if response is None:
            return ["the status is not declared"]
        code = response.get("$ref", "").rpartition("/")[2]
        content = (self.components["responses"][code] if code else response).get("content")
        if not content:
            return ["a body is not declared"] if reply.body else []
        kind = reply.headers.get("Content-Type", "").partition(";")[0]
        if kind not in content:
            return [] if "*/*" in content else [f"the type {kind} is not declared"]
        if kind != "application/json":
            return []
        schema = {**content[kind]["schema"], "components": self.components}
        errors = Draft202012Validator(schema, format_checker=FORMATS).iter_errors(reply.json)
        faults = [f"{'.'.join(map(str, each.path))}: {each.message[:200]}" for each in errors]
        if code and not faults and reply.error["code"] != code:
            faults.append(f"the code {reply.error['code']} is not that status's")
        return faults


class CheckedApi(Api):
    """Shows every reply to a contract."""

    def __init__(self, contract, address, token=None):
        super().__init__(address, token)
        self.contract = contract

    def request(self, method, route, body=None, headers=None, **query):
        reply = super().request(method, route, body, headers, **query)
        path = urlsplit(route if route.startswith("/") else f"/api/v1/{route}").path
        self.contract.check(method, path, reply)
        return reply

    def put(self, route, body=None, **query):
        return self.succeed("PUT", route, body, **query).json

    def patch(self, route, body):
        return self.succeed("PATCH", route, body).json

    def delete(self, route):
        return self.succeed("DELETE", route).json

    def read(self, route, **query):
        return self.succeed("GET", route, **query).body
