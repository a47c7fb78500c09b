"""MCP's messages and transports, also when a client breaks their rules."""

import base64
import contextlib
import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Api, require
from login_node import ACCOUNT, LoginNode
from mcp_peers import META, NEWEST, VERSION_KEY, Http, Stdio, request

OLDER = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
PING = request("ping")
PONG = {"jsonrpc": "2.0", "id": 1, "result": {}}
LIST = request("tools/call", name="list_workloads")
TOO_LARGE = json.dumps(request("ping", padding="x" * (16 << 20))).encode()

# Each with its error's code, and the id of its reply.
MALFORMED = [
    (b"{", -32700, None),
    (b'{"jsonrpc": "2.0", "id": 1, "method": "\xff"}', -32700, None),
    (b"[" * 10_000, -32700, None),
    (b"7", -32600, None),
    (json.dumps([PING]).encode(), -32600, None),
    ({**PING, "id": None}, -32600, None),
    ({**PING, "id": {}}, -32600, None),
    ({**PING, "jsonrpc": "1.0"}, -32600, 1),
    ({"jsonrpc": "2.0", "id": "a"}, -32600, "a"),
    ({**PING, "method": 5}, -32600, 1),
    ({**PING, "params": [1]}, -32600, 1),
    (request("resources/list"), -32601, 1),
    (request("initialize"), -32602, 1),
    (request("server/discover"), -32602, 1),
    (request("tools/list", cursor="2"), -32602, 1),
    (request("tools/call"), -32602, 1),
    (request("tools/call", name="list_workloads", arguments=[]), -32602, 1),
]


@pytest.fixture
def http(server):
    return Http(server)


@pytest.fixture
def stdio(offline):
    with Stdio(offline.cli) as process:
        yield process


def refusal(reply):
    return reply.status, reply.json["error"]["code"]


def test_malformed_messages_are_refused_and_end_nothing(http, stdio):
    for message, code, number in MALFORMED:
        for answer in (http.post(message).json, stdio.ask(message)):
            assert (answer["error"]["code"], answer.get("id")) == (code, number), message
    assert http.post(b"").status == 400
    assert http.post(PING).json == stdio.ask(PING) == PONG


def test_a_message_over_the_limit_is_refused(http, stdio):
    assert refusal(http.post(TOO_LARGE)) == (413, -32600)
    assert refusal(http.post(iter([TOO_LARGE]))) == (413, -32600), "in chunks"
    assert "limit of 16Mi" in stdio.ask(TOO_LARGE)["error"]["message"]
    assert http.post(PING).json == stdio.ask(PING) == PONG


def test_notifications_and_replies_get_no_answer_and_do_nothing(server, http):
    submission = {"name": "submit_workload", "arguments": {"spec": {"command": "true"}}}
    with Stdio(server.cli) as stdio:
        for message in (
            {"jsonrpc": "2.0", "method": "notifications/initialized"},
            {"jsonrpc": "2.0", "method": "tools/call", "params": submission},
            PONG,
        ):
            reply = http.post(message)
            assert (reply.status, reply.body) == (202, b"")
            stdio.send(message)
        stdio.send(b" \r")
        assert stdio.finish() == []
    assert server.list() == []


def test_the_handshake_agrees_on_a_version(stdio):
    for asked, agreed in [*zip(OLDER, OLDER, strict=True), ("1999-01-01", OLDER[0])]:
        result = stdio.ask(request("initialize", protocolVersion=asked, capabilities={}))["result"]
        assert (result["protocolVersion"], result["capabilities"]) == (agreed, {"tools": {}})


def test_stateless_results_have_what_their_version_requires(http):
    discovered = http.post_stateless("server/discover").json["result"]
    assert discovered["supportedVersions"] == [NEWEST, *OLDER]
    listed = http.post_stateless("tools/list").json["result"]
    for result in (discovered, listed):
        assert (result["ttlMs"] > 0, result["cacheScope"]) == (True, "public")
    for result in (discovered, listed, http.result("list_workloads", {})):
        assert result["resultType"] == "complete"
        assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "drover"

    assert refusal(http.post_stateless("ping")) == (404, -32601)
    assert refusal(http.post(request("prompts/list"))) == (200, -32601)
    for meta in ({VERSION_KEY: NEWEST}, {}):
        assert refusal(http.post_stateless("tools/list", _meta=meta)) == (400, -32602)


def test_an_unknown_version_is_told_the_known_ones(http, stdio):
    message = request("tools/list", _meta={**META, VERSION_KEY: "2099-01-01"})
    headers = {"MCP-Protocol-Version": "2099-01-01", "Mcp-Method": "tools/list"}
    replies = [http.post(message, headers), http.post(request("tools/list"), headers)]
    assert [reply.status for reply in replies] == [400, 400]
    for answer in (*(reply.json for reply in replies), stdio.ask(message)):
        assert answer["error"]["code"] == -32022
        assert answer["error"]["data"] == {"supported": [NEWEST, *OLDER], "requested": "2099-01-01"}


def test_headers_must_agree_with_the_body(server, http):
    call = {"name": "submit_workload", "arguments": {"spec": {"command": "true"}}}
    for header, values in {
        "MCP-Protocol-Version": [None, OLDER[0]],
        "Mcp-Method": [None, "tools/list", "TOOLS/CALL"],
        "Mcp-Name": [None, "list_workloads", "=?base64?!?=", "=?base64?="],
        "mcp-name": ["a second copy"],
    }.items():
        for value in values:
            reply = http.post_stateless("tools/call", {header: value}, **call)
            assert refusal(reply) == (400, -32020), (header, value)
            assert header.lower() in reply.json["error"]["message"].lower()
    older = http.post(request("tools/call", **call), {"Mcp-Name": "list_workloads"})
    assert refusal(older) == (400, -32020)
    assert server.list() == []

    encoded = f"=?base64?{base64.b64encode(b'submit_workload').decode()}?="
    assert http.post_stateless("tools/call", {"Mcp-Name": encoded}, **call).status == 200
    assert len(server.list()) == 1


def test_http_needs_a_token_and_json_by_post(server, http):
    token = server.api.post("tokens", {})
    server.api.succeed("DELETE", f"tokens/{token['id']}")
    for given in (None, "wrong", token["token"]):
        reply = Api(server.url, given).request("POST", "/mcp", PING)
        assert reply.refusal == (401, "Unauthenticated")
        assert reply.headers["WWW-Authenticate"] == "Bearer"
    for method in ("GET", "DELETE"):
        reply = http.api.request(method, "/mcp")
        assert (reply.status, reply.headers["Allow"]) == (405, "POST")
    assert http.post(PING, {"Content-Type": "text/plain"}).status == 415
    assert http.post(PING, {"Content-Type": "Application/JSON; charset=utf-8"}).json == PONG


def test_only_the_servers_own_origin_is_admitted(server, http):
    for origin in ("http://example.test", "null", "http://127.0.0.1:1", f"{server.url}.test"):
        assert http.post(PING, {"Origin": origin}).status == 403
    rebound = {"Origin": "http://example.test:7420", "Host": "example.test:7420"}
    assert http.post(PING, rebound).status == 403
    assert http.post(PING, {"Origin": server.url}).json == PONG
    tunnelled = {"Origin": "http://localhost:8000", "Host": "localhost:8000"}
    assert http.post(PING, tunnelled).json == PONG


def test_behind_a_proxy_the_public_url_is_the_origin(start_server):
    server = start_server(publicUrl="https://drover.example.test")
    for origin, status in (
        ("https://drover.example.test", 200),
        ("http://drover.example.test", 403),
    ):
        headers = {"Content-Type": "application/json", "Origin": origin}
        assert server.api.request("POST", "/mcp", PING, headers).status == status


def test_tools_need_no_connection_but_their_own(new_server):
    # With so few descriptors, the server takes eight connections at once.
    server = new_server().configure().start(wrapper=["prlimit", "--nofile=128"])
    http = Http(server)
    spec = {"command": "true", "hold": True}
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: http("submit_workload", spec=spec)["id"], range(40)))
    assert len(set(made)) == 40


def test_on_stdio_a_slow_call_holds_up_no_ping_and_can_be_cancelled(server):
    with Stdio(server.cli) as stdio:
        server.process.send_signal(signal.SIGSTOP)
        try:
            for number in range(10, 20):
                stdio.send({**LIST, "id": number})
            for number in (10, 19):
                cancellation = {
                    "method": "notifications/cancelled",
                    "params": {"requestId": number},
                }
                stdio.send({"jsonrpc": "2.0", **cancellation})
            assert stdio.ask(PING) == PONG
        finally:
            server.process.send_signal(signal.SIGCONT)
        answers = stdio.finish()
    assert sorted(answer["id"] for answer in answers) == list(range(11, 19))
    assert not any(answer["result"]["isError"] for answer in answers)


def test_stdio_outlasts_the_servers_absence(offline, stdio):
    assert stdio.ask(request("tools/list"))["result"]["tools"]
    assert "drover up" in stdio.error("list_workloads")["hint"]
    offline.configure().start()
    assert stdio("list_workloads")["total"] == 0
    offline.stop()
    assert stdio.error("list_workloads")["code"] == "Unavailable"
    offline.start()
    assert stdio("list_workloads")["total"] == 0


def test_stdio_reaches_a_server_through_ssh(binary, sandbox, accounts, mounts, cleanup, new_server):
    require(shutil.which("ssh"), "OpenSSH's client")
    node = cleanup.enter_context(contextlib.closing(LoginNode(binary, sandbox, mounts)))
    new_server(home=node.drover_home, account=ACCOUNT).configure().start()
    node.start().laptop("login", "ssh://hpc")
    with Stdio(node.laptop) as stdio:
        assert stdio("submit_workload", spec={"command": "true"})["user"] == ACCOUNT
        for number in range(4):
            stdio.send({**LIST, "id": number})
        totals = [answer["result"]["structuredContent"].get("total") for answer in stdio.finish()]
    assert totals == [1] * 4


def test_an_empty_token_does_not_fall_back_to_the_accounts_rights(server):
    with Stdio(server.cli, DROVER_TOKEN="") as stdio:
        assert stdio.error("list_workloads")["code"] == "Unauthenticated"
    with Stdio(server.remote_cli()) as stdio:
        assert stdio("list_workloads")["total"] == 0
