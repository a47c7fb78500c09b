"""What holds for every route: errors, idempotency, and the OpenAPI document."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import FOREVER, Api

SPEC = {"command": "true"}


def submit_with_key(api, key, spec=SPEC):
    return api.request("POST", "workloads", spec, {"Idempotency-Key": key})


def test_a_repeated_key_changes_nothing_even_at_once_or_after_a_crash(server, api):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: submit_with_key(api, "key"), range(8)))
    server.kill()
    server.start()
    replies.append(submit_with_key(api, "key"))

    assert len({reply.json["id"] for reply in replies}) == 1
    assert len(server.list()) == 1


def test_a_key_cannot_be_used_for_another_request(api):
    submit_with_key(api, "key")

    assert submit_with_key(api, "key", {"command": "false"}).refusal == (409, "Conflict")


def test_the_cli_takes_a_key_so_that_a_script_may_repeat_it(server, cli):
    printed = {cli("submit", "--idempotency-key", "key", "--", "true") for _ in range(2)}

    assert len(printed) == len(server.list()) == 1


def test_keys_are_each_users_own(server, accounts):
    apis = [Api(server.url, server.token(user=name)) for name in accounts]

    assert [submit_with_key(api, "key").json["user"] for api in apis] == list(accounts)


def test_a_repeated_restart_begins_one_attempt(server, api):
    job = server.submit("true")
    for _ in range(2):
        job.wait()
        api.succeed("POST", f"{job.route}/restart", headers={"Idempotency-Key": "again"})

    assert job.wait()["attempt"] == 2


@pytest.mark.parametrize(
    ("route", "query", "refusal"),
    [
        ("workloads/999", {}, (404, "NotFound")),
        ("workloads/" + "9" * 30, {}, (404, "NotFound")),
        ("nothing", {}, (404, "NotFound")),
        ("workloads", {"limt": 1}, (400, "Invalid")),
        ("workloads", {"limit": -1}, (400, "Invalid")),
        ("workloads", {"limit": 10_001}, (400, "Invalid")),
        ("workloads", {"sortBy": "id; DROP TABLE workloads"}, (400, "Invalid")),
        ("workloads", {"filterBy": "phase==Runing"}, (400, "Invalid")),
        ("workloads", {"filterBy": "no operator"}, (400, "Invalid")),
    ],
)
def test_an_error_has_a_fitting_status_and_one_shape(api, route, query, refusal):
    reply = api.request("GET", route, **query)

    assert reply.refusal == refusal
    assert reply.error["message"]
    assert "hint" in reply.error
    assert reply.headers["Content-Type"].startswith("application/json")


def test_wait_answers_with_the_workload_as_it_is_when_the_time_is_up(server):
    assert server.submit(FOREVER).wait_for_log().get("wait", timeout="1s")["phase"] == "Running"


def test_one_connection_serves_many_requests(api):
    with contextlib.closing(api.connect()) as connection:
        for route, status in [("status", 200), ("nothing", 404), ("workloads", 200)]:
            connection.request("GET", f"/api/v1/{route}")
            response = connection.getresponse()
            response.read()
            assert (response.status, response.will_close) == (status, False)


def test_a_client_that_sends_nonsense_or_half_a_request_harms_nothing(server, api):
    half = b'POST /api/v1/workloads HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"command": "true"}'
    for sent in (b"\x16\x03\x01 not HTTP\r\n\r\n", half):
        with contextlib.closing(api.connect()) as connection:
            connection.sock.sendall(sent)

    server.submit("true").wait()
    assert len(server.list()) == 1


@pytest.fixture
def document(api):
    return api.get("openapi.json")


def operations_of(document):
    return {
        (method.upper(), path.removeprefix("/api/v1")): operation
        for path, item in document["paths"].items()
        for method, operation in item.items()
        if method != "parameters"
    }


def test_every_route_that_the_manual_names_exists(document, examples):
    manual = "".join(page.read_text() for page in (examples.parent / "docs").glob("*.md"))
    named = set(re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (?:/api/v1)?(/[^`? ]+)", manual))

    assert len(named) > 5
    assert named - operations_of(document).keys() <= {("GET", "/health")}  # A model server's.


def test_every_route_needs_a_token_unless_it_is_described_as_needing_none(server, document):
    anonymous = Api(server.url)
    for (method, path), operation in operations_of(document).items():
        is_public = operation["x-permission"] == "anyone"
        assert is_public == (operation.get("security") == [])
        if not is_public:
            assert anonymous.request(method, re.sub(r"{\w+}", "1", path).lstrip("/")).status == 401


def test_every_part_of_a_path_in_braces_is_described(document):
    for (_, path), operation in operations_of(document).items():
        described = [each["name"] for each in operation["parameters"] if each["in"] == "path"]
        assert described == re.findall(r"{(\w+)}", path)


def test_a_wrong_method_is_told_the_right_ones(api):
    reply = api.request("PUT", "workloads")

    assert reply.refusal == (405, "WrongMethod")
    assert reply.error["hint"] == "use POST or GET"
    assert api.request("HEAD", "workloads").status == 200
