"""This version opens the homes of all formats so far, and keeps the recorded interface."""

import json
import subprocess

import pytest

from compatibility.home import CAPTURED, PASSWORD, SECRET, ask, format_of, formats, losses, unpack
from compatibility.interface import RECORDED, api_of, breaks, commands_of, interface_of, keys_of
from harness import PATIENCE, Api, Workload


def named(server, name):
    (report,) = server.list(filterBy=f"name=={name}")
    return Workload(server, report["id"])


@pytest.fixture(params=formats())
def kept(request, new_server):
    """A server on a kept home, and the record of that home."""
    server = new_server()
    record = unpack(request.param, server.home)
    return server.start(), record


def losses_at(server, record, routes):
    recorded = {route: record["replies"][route] for route in routes}
    return list(losses(recorded, {route: ask(server.api, route) for route in routes}))


def test_a_kept_home_tells_what_it_told(kept):
    server, record = kept
    routes = [route for route in record["replies"] if "/files/" not in route]

    assert losses_at(server, record, routes) == []
    assert Api(server.url, record["token"]).get("me")["name"] == "ann"
    assert Api(server.url).post("sessions", {"user": "ann", "password": PASSWORD})["token"]
    assert named(server, "running").wait()["reason"] == "NodeFailure"
    newest = max(report["id"] for report in [*server.list(), *server.list(deleted="true")])
    assert server.submit("true", hold=True).id == newest + 1


def test_a_kept_home_has_its_owners_files_secrets_and_environment(root, kept):
    server, record = kept
    routes = [route for route in record["replies"] if "/files/" in route]
    held = named(server, "held")
    held.post("resume")

    assert held.output() == f"{SECRET}, {CAPTURED}\n"
    assert routes
    assert losses_at(server, record, routes) == []


def test_the_current_format_has_a_kept_home(server):
    server.stop()

    assert formats() == list(range(1, format_of(server.home) + 1)), "run ./dev fixtures"


@pytest.mark.parametrize(
    ("told", "lost"),
    [
        ({"runs": [{"id": 0}, {"id": 1, "new": 1}, {"id": 2}], "log": "a", "more": 1}, []),
        ({"runs": [{"id": 1}, {"id": 2}]}, [".log is missing"]),
        ({"runs": [{"id": 1}, {"id": 2}], "log": ""}, [".log was 'a', and is ''"]),
        ({"runs": [{"id": 1}], "log": "a"}, [".runs[1] is missing"]),
        ({"runs": [{"id": 2}, {"id": 1}], "log": "a"}, [".runs[1] is missing"]),
        ({"runs": [{"id": 1}, {"id": 3}], "log": "a"}, [".runs[1].id was 2, and is 3"]),
    ],
)
def test_a_reply_may_gain_but_not_lose(told, lost):
    assert list(losses({"runs": [{"id": 1}, {"id": 2}], "log": "a"}, told)) == lost


def test_nothing_in_the_recorded_interface_is_broken(binary):
    assert breaks(json.loads(RECORDED.read_text()), interface_of(binary)) == []


@pytest.fixture(scope="module")
def sources(binary):
    """What the program prints of itself, each with its reader."""

    def printed(*arguments):
        return subprocess.check_output([binary, *arguments], text=True, timeout=PATIENCE)

    return {
        "api": (printed("openapi"), lambda text: api_of(json.loads(text))),
        "cli": (printed("reference", "cli"), commands_of),
        "keys": (printed("reference", "configuration"), lambda text: {"keys": keys_of(text)}),
    }


def assert_finds(found, fault):
    assert [each for each in found if fault in each] if fault else found == [], found


LIST = "paths /api/v1/workloads get"
SPEC = "components schemas WorkloadSpec"
REPORT = "components schemas WorkloadReport"
TEXT = {"type": "string"}
GONE = object()


@pytest.mark.parametrize(
    ("place", "change", "fault"),
    [
        ("paths /api/v1/new", lambda _: {"get": {"operationId": "a", "responses": {}}}, None),
        (
            f"{LIST} parameters",
            lambda old: [*old, {"in": "query", "name": "a", "schema": TEXT}],
            None,
        ),
        (f"{SPEC} properties colour", lambda _: TEXT, None),
        (f"{REPORT} properties phase enum", lambda old: [*old, "Asleep"], None),
        (
            REPORT,
            lambda old: {
                "properties": {**old["properties"], "a": TEXT},
                "required": [*old["required"], "a"],
            },
            None,
        ),
        (LIST, lambda _: GONE, "GET /api/v1/workloads is gone"),
        (f"{LIST} parameters", lambda old: old[1:], "query search is gone"),
        (
            f"{LIST} parameters",
            lambda old: [old[0] | {"required": True}, *old[1:]],
            "search is newly required",
        ),
        (f"{SPEC} properties retries", lambda _: GONE, "retries is gone"),
        (
            f"{SPEC} properties labels additionalProperties",
            lambda _: {"type": "integer"},
            "labels has changed its type",
        ),
        (f"{SPEC} required", lambda _: ["name"], "name is newly required"),
        (f"{REPORT} properties id", lambda _: TEXT, "id has changed its type"),
        (f"{REPORT} properties id", lambda old: {"anyOf": [old, {"type": "null"}]}, "may be null"),
        (f"{REPORT} properties phase enum", lambda old: old[:-1], "phase has lost =Failed"),
        (f"{REPORT} required", lambda old: old[1:], "id is no longer in every reply"),
    ],
)
def test_the_api_may_gain_but_not_break(sources, place, change, fault):
    text, read = sources["api"]
    holder = document = json.loads(text)
    *path, last = place.split()
    for key in path:
        holder = holder[key]
    holder[last] = change(holder.get(last))
    if holder[last] is GONE:
        del holder[last]

    assert api_of(document) != read(text)
    assert_finds(breaks(read(text), api_of(document)), fault)


@pytest.mark.parametrize(
    ("source", "old", "new", "fault"),
    [
        ("cli", "| `--no-upload` |", "| `--new` | New |\n| `--no-upload` |", None),
        ("cli", "drover check FILE", "drover check [FILE]", None),
        ("cli", "drover why", "drover wherefore", "drover why is gone"),
        ("cli", "`-g`, `--gpus N`", "`--gpus N`", "-g is gone"),
        ("cli", "`--no-upload`", "`--no-upload WHEN`", "--no-upload has changed its type"),
        ("cli", "drover check FILE", "drover check FILE MORE", "operand 2 is newly required"),
        ("cli", "USER [--role R]", "USER --role R", "--role is newly required"),
        ("keys", "`fair` or `easy`", "`fair`, `new` or `easy`", None),
        ("keys", "`fair` or `easy`", "`fair`", "scheduling.policy has lost =easy"),
        ("keys", "| `listen` |", "| `address` |", "listen is gone"),
        ("keys", "| `listen` | text", "| `listen` | integer", "listen has changed its type"),
    ],
)
def test_commands_and_keys_may_gain_but_not_break(sources, source, old, new, fault):
    text, read = sources[source]
    changed = read(text.replace(old, new))

    assert changed != read(text)
    assert_finds(breaks(read(text), changed), fault)
