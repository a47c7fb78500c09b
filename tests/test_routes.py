"""Every route of the OpenAPI document, tried by people who should get little or nothing from it."""

import re
from dataclasses import dataclass

import pytest

from harness import FOREVER, Api, Workload

# Every name that an outsider must not learn begins with this. Nothing's name begins with ABSENT.
HIDDEN, ABSENT = "hushed", "absent"
PRIVATE = "confidential"  # In what only a workload's owner may read.
ADMITTED = None

CALLERS = ("stranger", "outsider", "viewer", "colleague", "steward", "head")
EXPECTED = {
    "anyone": (ADMITTED,) * 6,
    "newcomer": (401, *(ADMITTED,) * 5),
    "signed-in": (401, *(ADMITTED,) * 5),
    "member": (401, ADMITTED, 403, ADMITTED, ADMITTED, ADMITTED),
    "workload-viewer": (401, 404, *(ADMITTED,) * 4),
    "workload-steward": (401, 404, 403, 403, ADMITTED, ADMITTED),
    "owner": (401, 404, 403, 403, 403, 403),
    "project-viewer": (401, 404, *(ADMITTED,) * 4),
    "project-administrator": (401, 404, 403, 403, ADMITTED, ADMITTED),
    "department-viewer": (401, 404, *(ADMITTED,) * 4),
    "department-administrator": (401, 404, 403, 403, 403, ADMITTED),
    "department-steward": (401, 404, 403, 403, 403, ADMITTED),
    "administrator": (401, 403, 403, 403, 403, 403),
}

# What would do harm if it were let through. Any other route is sent an empty object.
SPEC = {"command": "true", "project": f"{HIDDEN}-project"}
SOURCE = {"name": "new", "configFiles": {"a": "b"}}
BODIES = {
    "createProjectDataSource": SOURCE,
    "createDepartmentDataSource": SOURCE,
    "updateProjectDataSource": {"mountPath": "/new"},
    "updateDepartmentDataSource": {"mountPath": "/new"},
    "submitWorkload": SPEC,
    "tryWorkload": SPEC,
    "updateWorkload": {"retries": 3},
    "createProject": {"name": "new", "department": f"{HIDDEN}-department"},
    "updateProject": {"weight": 9},
    "addMember": {"role": "administrator"},
    "createDepartment": {"name": "new"},
    "updateDepartment": {"weight": 9},
    "addDepartmentMember": {"role": "administrator"},
    "updateCredit": {"memberBudgets": {f"{HIDDEN}-user": 1}},
    "grantCredit": {"amount": 1},
    "withdrawCredit": {"amount": 1},
    "transferCredit": {"amount": 1, "from": f"{HIDDEN}-user"},
    "updateWorkloadType": {"priority": "low"},
    "addSoftware": {"command": "true"},
    "createUser": {"name": "new"},
    "updateUser": {"administrator": True},
    "invite": {"name": "new"},
    "createToken": {"user": f"{HIDDEN}-user"},
}
# What only reads, and is refused for what this test gives it.
UNFIT = (
    "tryWorkload",
    "tryProfile",
    "readSpecs",
    "readTable",
    "getProfile",
    "exportProfile",
    "readOutputs",
    "listRuns",
)


@dataclass
class Operation:
    method: str
    path: str
    name: str
    permission: str

    @property
    def changes(self):
        reading = ("/dry-run", "/read", "/advice", "/advice.html")
        return self.method != "GET" and not self.path.endswith(reading)

    def try_as(self, api, parts):
        """`parts` says what to put after each collection in the path."""
        path = re.sub(r"([\w-]+)/{\w+}", lambda m: f"{m[1]}/{parts.get(m[1], 1)}", self.path)
        body = None if self.method in ("GET", "DELETE") else BODIES.get(self.name, {})
        query = {"timeout": "1ms"} if self.name == "waitForWorkload" else {}
        if self.name in ("searchLog", "searchFile"):
            query["search"] = "a"
        return api.request(self.method, path, body, **query), f"{path} {body}"


def names(prefix):
    return {
        "workloads": f"{prefix}-job",
        "projects": f"{prefix}-project",
        "departments": f"{prefix}-department",
        "secrets": f"{prefix}-secret",
        "data-sources": f"{prefix}-source",
        **dict.fromkeys(("users", "members", "sub-wallets"), f"{prefix}-user"),
    }


class Centre:
    """A project with something of everything, a user in each of its roles, and an outsider."""

    def __init__(self, start_server, accounts):
        project, department, user = (f"{HIDDEN}-{n}" for n in ("project", "department", "user"))
        queues = [
            {"name": "open"},
            {"name": f"{HIDDEN}-queue", "projects": [project]},
            {"name": "shared", "projects": [project, "other"], "users": [user]},
        ]
        self.server = server = start_server(gpus=1, queues=queues, licenses={"solver": 2})
        api = server.api
        api.post("users", {"name": user, "unixAccount": accounts[0]})
        for name in CALLERS[1:]:
            api.post("users", {"name": name, "unixAccount": accounts[1]})
        api.post("departments", {"name": department, "administrators": ["head"]})
        roles = {"members": [user, "colleague", "steward"], "administrators": ["steward"]}
        roles["viewers"] = ["viewer"]
        api.post("projects", {"name": project, "department": department, **roles})
        api.post("projects", {"name": "other", "members": ["outsider"]})
        api.post(f"projects/{project}/credit/grant", {"amount": 10})
        api.post(f"projects/{project}/credit/transfer", {"amount": 5, "to": user})
        api.succeed("PUT", f"projects/{project}/secrets/{HIDDEN}-secret", PRIVATE.encode())
        for unit in (f"projects/{project}", f"departments/{department}"):
            api.post(f"{unit}/data-sources", {**SOURCE, "name": f"{HIDDEN}-source"})

        token = api.post("tokens", {"user": user, "name": f"{HIDDEN}-token"})
        owner = Api(server.url, token["token"])

        def submit(name, command, **spec):
            spec |= {"name": f"{HIDDEN}-{name}", "command": command, "env": {"KEY": PRIVATE}}
            return Workload(server, owner.post("workloads", {"project": project, **spec})["id"])

        plain = server.submit("true", hold=True)
        for place, words in (("default", "common"), (project, f"{HIDDEN}-template")):
            body = {"workload": str(plain), "description": words}
            api.succeed("PUT", f"projects/{place}/templates/common", body)

        held = {"gpus": 1, "licenses": {"solver": 1}}
        submit("done", "echo $KEY").wait()
        submit("in-default", "true", project="default").wait()
        spec = {**SPEC, "name": f"{HIDDEN}-profile", "env": {"KEY": PRIVATE}}
        profile = owner.post("profiles", {"spec": spec})
        Workload(server, profile["points"][0]["runs"][0]["workload"]).wait()
        self.job = submit("job", f"echo $KEY; {FOREVER}", resources=held).wait_for_log()
        submit("waiting", "true", resources=held)
        self.parts = {
            **names(HIDDEN),
            "tokens": token["id"],
            "nodes": server.node()["name"],
            "workload-types": "batch",
            "software": "shell",
            "templates": "common",
        }
        self.operations = [
            Operation(method.upper(), path, each["operationId"], each["x-permission"])
            for path, item in api.get("openapi.json")["paths"].items()
            for method, each in item.items()
        ]

    def api_of(self, caller):
        return Api(self.server.url, caller != "stranger" and self.server.token(user=caller))

    def state(self):
        api, project = self.server.api, self.parts["projects"]
        routes = ["projects", "departments", "users", "nodes", "workload-types", "tokens", "credit"]
        routes += [f"projects/{project}/credit/statement", f"{self.job.route}/events"]
        routes += ["hardware", "software", "templates"]
        fields = ("id", "phase", "attempt", "revision", "spec")
        return {
            **{route: api.get(route) for route in routes},
            "data-sources": api.get("data-sources"),
            "secrets": api.get("secrets", project=project),
            "files": [file["name"] for file in self.job.get("files")["files"]],
            "workloads": [[report[field] for field in fields] for report in self.server.list()],
        }


@pytest.fixture
def centre(start_server, accounts):
    return Centre(start_server, accounts)


def expectation(operation, caller):
    assert operation.permission in EXPECTED, f"say what to expect of {operation}"
    expected = EXPECTED[operation.permission][CALLERS.index(caller)]
    names_nothing = "{" not in operation.path
    return 403 if expected == 404 and names_nothing else expected


@pytest.mark.parametrize("caller", CALLERS)
def test_every_route_keeps_to_its_declared_permission(centre, caller):
    api = centre.api_of(caller)
    is_inside = caller in ("colleague", "steward", "head")
    before = centre.state()
    assert len(centre.operations) > 70

    for operation in centre.operations:
        expected = expectation(operation, caller)
        if expected is ADMITTED and operation.changes and is_inside:
            continue  # test_roles.py has what they may change.
        reply, sent = operation.try_as(api, centre.parts)
        text = f"{reply.headers} {reply.body.decode()}"
        what = f"{operation}: {reply.status} {text}"

        if expected is not ADMITTED:
            assert reply.status == expected, what
        elif operation.permission == "anyone" or operation.changes or operation.name in UNFIT:
            assert reply.status != 500, what
            assert "needs a token" not in text, what
        else:
            assert reply.status == 200, what
        assert PRIVATE not in text, what
        if caller in ("stranger", "outsider"):
            assert all(name in sent for name in re.findall(rf"{HIDDEN}[\w-]*", text)), what

    assert centre.state() == before


def test_to_an_outsider_what_is_hidden_is_like_what_is_absent(centre):
    api = centre.api_of("outsider")
    refused = [each for each in centre.operations if expectation(each, "outsider")]
    twins = [
        (names(HIDDEN), names(ABSENT), HIDDEN, ABSENT),
        ({"workloads": centre.job.id}, {"workloads": 9999}, str(centre.job.id), "9999"),
        ({"workloads": f"{centre.job}_0"}, {"workloads": "9999_0"}, str(centre.job.id), "9999"),
    ]

    for operation in refused:
        for hidden, absent, real, other in twins:
            one, _ = operation.try_as(api, hidden)
            two, _ = operation.try_as(api, absent)
            assert one.status == two.status, operation
            assert one.body.decode() == two.body.decode().replace(other, real), operation


def test_all_that_is_open_to_a_viewer_only_reads_or_is_their_own_sign_in(centre):
    own = ("/api/v1/me", "/api/v1/tokens", "/api/v1/sessions")
    for operation in centre.operations:
        if operation.changes and expectation(operation, "viewer") is ADMITTED:
            assert operation.permission == "anyone" or operation.path.startswith(own), operation


def test_the_lists_that_show_an_outsider_nothing_do_have_something_to_hide(centre):
    lists = "workloads workloads.csv projects departments credit usage usage.csv secrets queues"
    for route in [*lists.split(), "profiles", "templates", "tokens", "/metrics"]:
        assert HIDDEN in centre.server.api.succeed("GET", route).body.decode(), route
