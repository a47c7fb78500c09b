"""The OpenAPI document is valid, and every route's real replies are as it says."""

import contextlib
import json
import re
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import websocket

from harness import FOREVER, PATIENCE, Reply, Workload, is_alive, require, wait_until
from oidc_providers import CLIENT, StandIn
from openapi_contract import CheckedApi, Contract
from pod_ssh import ssh_settings
from test_advice import ACME, GRIDS
from test_people import OTHER_PASSWORD, PASSWORD, code_of

VALIDATOR = Path(__file__).parent.parent / "build/openapi-validator/bin/openapi-spec-validator"
CONTAINERS = """
image: busybox
registryLogins: [{registry: registry.example.org, username: ann, secret: key}]
containers: [{name: side, command: [sleep, 1]}]
volumes: [{name: scratch, files: {a: b}}]
mounts: [{volume: scratch, path: /scratch}]
timeLimit: 1h
timeLimitSignal: {signal: USR1}
notify: {on: [failed]}
kubernetes: {pod: {spec: {priorityClassName: low}}}
"""


def validate(document):
    require(VALIDATOR.exists(), "openapi-spec-validator")
    options = {"capture_output": True, "text": True, "timeout": PATIENCE}
    return subprocess.run([VALIDATOR, "-"], input=json.dumps(document), **options)


def test_the_document_passes_a_validator_that_refuses_a_broken_one(cli, api):
    document = json.loads(cli("openapi"))
    result = validate(document)

    assert result.returncode == 0, result.stdout + result.stderr
    assert document == api.get("openapi.json")
    document["paths"]["/api/v1/workloads/{id}"]["get"]["parameters"] = []
    assert "'id'" in validate(document).stdout


class Tour:
    """Uses every route, so that each gives as full a reply as one machine can."""

    def __init__(self, server, contract, account):
        self.server, self.contract, self.account = server, contract, account
        self.api = server.api = CheckedApi(contract, server.api.address)
        self.url = server.url
        self.stranger = self.api_with(None)

    def api_with(self, token):
        return CheckedApi(self.contract, self.url, token)

    def organization(self):
        api = self.api
        api.post("users", {"name": "ann", "unixAccount": self.account})
        api.post("departments", {"name": "ai", "quota": {"gpus": 2}})
        rules = {"idleGpus": {"after": "1h"}, "policy": {"objective": "cheapest"}}
        pools = {"default": {"limit": {"gpus": 2, "memory": "8Gi"}}}
        api.post("projects", {"name": "vision", "department": "ai", "pools": pools, **rules})
        for kind, name in (("projects", "vision"), ("departments", "ai")):
            api.put(f"{kind}/{name}/members/ann", {"role": "administrator"})
            api.patch(f"{kind}/{name}", {"weight": 3})
            api.get(f"{kind}/{name}")
            api.get(kind)
            api.post(kind, {"name": "spare"})
            api.put(f"{kind}/spare/members/ann", {"role": "viewer"})
            api.delete(f"{kind}/spare/members/ann")
            api.delete(f"{kind}/spare")
        assert api.request("POST", "projects", {"name": "vision"}).status == 409
        api.patch("workload-types/training", {"priority": "medium"})

    def assets(self):
        api = self.api
        for place in ("", "projects/vision/"):
            api.put(f"{place}secrets/key", b"value")
            api.get("secrets")
            api.delete(f"{place}secrets/key")
        assert api.request("PUT", "secrets/large", bytes(70_000)).status == 413
        kinds = {
            "projects/vision": {"git": {"url": f"{self.url}/unused.git", "revision": "main"}},
            "departments/ai": {"s3": {"endpoint": self.url, "bucket": "unused"}},
        }
        for owner, kind in kinds.items():
            api.post(f"{owner}/data-sources", {"name": "data", **kind})
            api.patch(f"{owner}/data-sources/data", {"description": "Some data"})
            api.get(f"{owner}/data-sources/data")
            api.get("data-sources")
            api.delete(f"{owner}/data-sources/data")
        api.put("software/tool", {"command": "true", "policy": {"tiers": ["spot"]}})
        api.get("software/tool")
        api.get("software")
        api.delete("software/tool")
        held = self.server.submit("true", hold=True)
        for place in ("", "projects/vision/"):
            api.put(f"{place}templates/mine", {"workload": str(held)})
            api.get(f"{place}templates/mine")
            api.get("templates")
            api.delete(f"{place}templates/mine")

    def running_work(self):
        server, api = self.server, self.api
        api.post("projects/default/credit/grant", {"amount": 1000})
        job = server.submit(
            FOREVER,
            resources={"gpus": 1, "memory": "1Gi", "licenses": {"solver": 1}},
            timeLimit="1h",
            connections=[{"name": "web"}],
            workDir="",
            inputs=[api.post("uploads", b"some text\n", name="a.txt")["input"]],
        ).wait_for_log()
        waiting = server.submit("true", resources={"gpus": 2}, timeLimit="1m")
        assert waiting.get("why")["suggestions"]
        wait_until(lambda: job.get("metrics")["measurements"], "a sample")
        for part in ("pods", "events", "history", "structure", "files", "copy", "efficiency"):
            job.get(part)
        job.get("logs/matches", search="ready")
        job.get("files/matches", path="a.txt", search="text")
        api.put(f"{job.route}/files/content", b"more", path="b.txt")
        api.read(f"{job.route}/files/content", path="b.txt")
        api.read(f"{job.route}/yaml")
        api.get("connections", workload=job.id)
        api.post("me/tickets", {"workload": str(job)})
        for part in ("exec", "ports", "ssh"):
            self.open_websocket(f"/api/v1/{job.route}/{part}")
        self.open_websocket(self.pass_for(f"{job.route}/exec"))
        api.read(self.pass_for("workloads.csv"))

        node = server.node()["name"]
        api.post(f"nodes/{node}/drain", {"reason": "repairs"})
        lists = "workloads summary top top/gpus attempts nodes queues licenses ssh credit"
        for route in [*lists.split(), "workload-types", "workload-priorities"]:
            api.get(route)
        api.post(f"nodes/{node}/undrain")

        api.post("workloads/dry-run", {"command": "true", "resources": {"gpus": 2}})
        waiting.post("copy/dry-run", {"retries": 1})
        waiting.post("copy", {"hold": True})
        api.patch(waiting.route, {"labels": {"a": "b"}})
        for verb in ("hold", "release"):
            waiting.post(verb)
        job.post("signal", {"signal": "CONT"})
        job.post("stop")
        job.wait()
        assert job.get("efficiency")["resources"]
        waiting.wait()
        job.post("resume")
        job.post("restart")
        api.delete(job.route)
        job.wait_until_deleted()
        api.get("workloads", deleted=True)

    def pass_for(self, route):
        return self.api.post("me/passes", {"target": f"/api/v1/{route}"})["url"]

    def open_websocket(self, path):
        header = {"Authorization": f"Bearer {self.server.token()}"}
        url = self.url.replace("http", "ws") + path
        with contextlib.closing(websocket.create_connection(url, PATIENCE, header=header)) as link:
            self.contract.check("GET", path, Reply(link.getstatus(), link.getheaders(), b""))

    def other_kinds_of_work(self):
        server, api = self.server, self.api
        script = b"#!/bin/sh\n#SBATCH --ntasks=2 --time=5\nsrun true\n"
        (reading,) = api.post("specs/read", script, name="job.sbatch")["specs"]
        job = Workload(server, api.post("workloads", reading["spec"])["id"])
        job.wait()
        assert job.get("steps")["steps"]

        api.post("specs/read", CONTAINERS.encode(), name="containers.yaml")
        roles = [{"name": "chief"}, {"name": "worker", "command": "echo broken; exit 3"}]
        gang = server.submit(FOREVER, distributed={"roles": roles})
        assert gang.wait()["lastLines"]
        gang.get("structure")
        server.submit("true", array="1-3", dependsOn=[{"workload": str(gang)}], hold=True)
        service = server.submit(FOREVER, type="inference", serving={"minReplicas": 0})
        assert service.get()["serving"]
        service.get("metrics")
        api.get("attempts", earlier=True, steps=True)
        api.get("workloads")

        table = api.post("tables/read", b"load\n1\n2\n", name="runs.csv")["table"]
        api.post("workloads/dry-run", {"command": "true", "sweep": {"table": table}})
        parameters = {
            "x": {"distribution": "uniform", "min": 0, "max": 1},
            "kind": {"distribution": "choice", "values": ["a", "b"]},
        }
        for design in (
            {"method": "saltelli", "samples": 4},
            {"samples": 12, "nominal": True, "stopWhen": {"result": "y", "within": 1e-9}},
        ):
            templates = [{"path": "deck.in", "content": "${x}"}]
            design |= {"seed": 7, "parameters": parameters, "templates": templates}
            spec = {"command": r'printf "y\t$x\n"', "sweep": design}
            api.post("workloads/dry-run", spec)
            sweep = Workload(server, api.post("workloads", spec)["id"])
            sweep.wait()
            assert sweep.get("results", convergence=True)["statistics"][0]["influences"]
        sweep.get("results", statistics=False, allNames=False, limit=1)
        sweep.get("results", phase="Failed")
        server.submit("true", hold=True)
        assert api.patch(sweep.route, {"sweep": {"samples": 14}})["addedIds"]
        sweep.wait()
        sweep.get("runs")
        sweep.run(1).get()
        api.read(f"{sweep.route}/results.csv")
        api.read(f"{sweep.route}/outputs")

    def hardware(self):
        api = self.api
        for table in (ACME, GRIDS):
            imported = api.post("hardware", table.encode(), source="a test", provider="acme")
        request = {"job": {"gpus": 1, "time": "1h"}}
        assert api.post("advice", request)["rankings"]
        api.succeed("POST", "advice.html", request)
        api.get("hardware")
        api.delete(f"hardware/{imported['name']}")

        request = {"spec": {"command": "true", "timeLimit": "1m"}, "cpus": [1, 2, 999]}
        api.post("profiles/dry-run", request)
        route = f"profiles/{api.post('profiles', request)['id']}"
        wait_until(lambda: api.get(route)["runs"]["completed"] == 2, "the profile")
        api.read(f"{route}/points.csv")
        api.get("profiles")
        endless = api.post("profiles", {"spec": {"command": FOREVER}})
        route = f"profiles/{endless['id']}"
        api.post(f"{route}/stop")
        wait_until(lambda: api.get(route)["runs"]["stopped"], "the profile to stop")
        api.post(f"{route}/resume")

    def credit(self):
        api, route = self.api, "projects/vision/credit"
        api.post(f"{route}/grant", {"amount": 100, "note": "To begin with"})
        api.post(f"{route}/withdraw", {"amount": 1})
        api.post(f"{route}/transfer", {"amount": 5, "to": "ann"})
        api.patch(route, {"memberBudgets": {"ann": 3}, "endsAt": "2099-01-01T00:00:00Z"})
        api.get(route)
        api.delete(f"{route}/sub-wallets/ann")
        job = self.server.submit("sleep 0.05", resources={"gpus": 1})
        job.wait()
        job.post("refund")
        assert job.charges()
        api.get("usage", groupBy="user")
        for each in (f"{route}/statement.csv", "usage.csv", "audit.csv", "/metrics", "/healthz"):
            api.read(each)
        api.get("audit")

    def people(self):
        api, stranger = self.api, self.stranger
        for name in ("bob", "eve"):
            stranger.post(
                "sign-ups", {"name": name, "email": f"{name}@example.org", "password": PASSWORD}
            )
        for verb in ("eve/reject", "bob/approve", "bob/deactivate", "bob/activate"):
            api.post(f"users/{verb}")
        api.patch("users/bob", {"email": "robert@example.org"})
        api.post("users/bob/reset-password")
        secret = api.post("invitations", {"name": "cy"})["link"].partition("#")[2]
        stranger.post("links/redeem", {"secret": secret, "password": PASSWORD})

        cy = self.api_with(stranger.post("sessions", {"user": "cy", "password": PASSWORD})["token"])
        cy.put("me/password", {"currentPassword": PASSWORD, "password": OTHER_PASSWORD})
        secret = cy.post("me/sign-in-links")["link"].partition("#link=")[2]
        stranger.post("links/sessions", {"secret": secret})
        secret = cy.post("me/totp")["secret"]
        codes = cy.post("me/totp/confirm", {"code": code_of(secret)})["recoveryCodes"]
        cy.get("me")
        cy.post("me/totp/disable", {"code": codes[0]})
        cy.post("me/totp/confirm", {"code": code_of(cy.post("me/totp")["secret"], 1)})
        cy.delete("sessions/current")
        api.post("users/cy/reset-totp")

        api.put("users/bob/oidc", {"subject": "s-bob"})
        api.get("users/bob")
        api.get("users")
        api.delete("users/bob/oidc")
        token = api.post("tokens", {"expiresIn": "1h", "readOnly": True})
        api.get("tokens")
        api.delete(f"tokens/{token['id']}")

    def company_sign_in(self, provider):
        stranger = self.stranger

        def come_back(**request):
            flow = stranger.post("oidc/flows", request)
            asked = dict(parse_qsl(urlsplit(flow["url"]).query))
            query = {"state": asked["state"], "code": asked["nonce"]}
            return flow["flow"], stranger.request("GET", "oidc/callback", **query)

        provider.claims = {"sub": "s-dee", "preferred_username": "dee"}
        stranger.get("sign-in-methods")
        assert come_back()[1].status == 200
        flow, redirect = come_back(returnPath="/sign-in")
        confirmation = redirect.headers["Location"].partition("#confirmation=")[2]
        stranger.post("oidc/sessions", {"flow": flow, "confirmation": confirmation})
        device = stranger.post("oidc/flows", {"preferDevice": True})
        stranger.post("oidc/poll", {"flow": device["flow"]})

    def refusals(self):
        """Each route, with a parameter that it lacks, with no token, and with too few rights."""
        outsider = self.api_with(self.server.token(user="bob", readOnly=True))
        for method, path in self.contract.operations:
            route = re.sub(r"{\w+}", "999", path)
            assert self.api.request(method, route, noSuchParameter=1).status >= 400
            self.stranger.request(method, route)
            outsider.request(method, route)

        def is_throttled():
            guess = {"user": "bob", "password": "not the password"}
            return self.stranger.request("POST", "sessions", guess).status == 429

        wait_until(is_throttled, "too many tries")

    def the_server(self):
        for route in ("openapi.json", "schema.json"):
            self.api.get(route)
        self.api.post("reload")
        self.api.post("snapshot")
        self.server.stop_everything()
        pid = self.api.get("status")["pid"]
        self.api.post("shutdown")
        wait_until(lambda: not is_alive(pid), "the server to exit")


def test_every_route_answers_and_refuses_as_the_document_says(
    start_server, sandbox, cleanup, accounts
):
    provider = cleanup.enter_context(contextlib.closing(StandIn()))
    provider.metadata = {"device_authorization_endpoint": f"{provider.issuer}/device"}
    pool = {"name": "default", "cpus": 16, "memory": "64Gi", "gpus": 2, "gpuModel": "H100"}
    server = start_server(
        pools=[{**pool, "gpuMemory": "80Gi", "price": {"gpuHour": 36}}],
        queues=[{"name": "day"}, {"name": "night", "window": "22:00-06:00", "maxTime": "8h"}],
        licenses={"solver": 2},
        metrics={"interval": "100ms"},
        ssh=ssh_settings(sandbox),
        signIn={"signUp": True, "oidc": {"issuer": provider.issuer, "clientId": CLIENT}},
    )
    contract = Contract(server.api.get("openapi.json"))
    tour = Tour(server, contract, accounts[0])

    tour.organization()
    tour.assets()
    tour.running_work()
    tour.other_kinds_of_work()
    tour.hardware()
    tour.credit()
    tour.people()
    tour.company_sign_in(provider)
    tour.refusals()
    tour.the_server()

    assert sorted(contract.faults) == []
    # A new route needs a call in the tour.
    assert [name for name, seen in contract.statuses.items() if min(seen) >= 400] == []
    assert [name for name, seen in contract.statuses.items() if max(seen) < 400] == []


@pytest.mark.parametrize(
    ("status", "change", "fault"),
    [
        (200, {"colour": "red"}, "'colour' was unexpected"),
        (200, {"footprint": {"runningPods": 0}}, "'requested' is a required property"),
        (200, {"name": None}, "name: None is not of type 'string'"),
        (200, {"phase": "Sleeping"}, "'Sleeping' is not one of"),
        (200, {"createdAt": "yesterday"}, "is not a 'date-time'"),
        (201, {}, "the status is not declared"),
        (418, {}, "the status is not declared"),
    ],
)
def test_the_contract_finds_a_reply_that_strays(server, status, change, fault):
    job = server.submit("true", hold=True)
    contract = Contract(server.api.get("openapi.json"))
    reply = server.api.request("GET", job.route)
    strayed = Reply(status, reply.headers, json.dumps(reply.json | change).encode())

    contract.check("GET", f"/api/v1/{job.route}", reply)
    assert not contract.faults
    contract.check("GET", f"/api/v1/{job.route}", strayed)
    assert any(fault in each for each in contract.faults), contract.faults
