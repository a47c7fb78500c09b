"""MCP's official clients call every tool, over both transports."""

from decimal import Decimal

import pytest

from harness import FOREVER, Workload, wait_until
from mcp_peers import NEWEST, Official

CHANGING = {"submit_workload", "manage_workload_operations"}


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(
    ("library", "mode", "version"),
    [
        ("sdk", None, None),  # It does not tell its version.
        ("client", "legacy", "2025-11-25"),
        ("client", "auto", NEWEST),
        ("python", None, "2025-11-25"),
    ],
)
def test_an_official_client_calls_every_tool(start_server, library, mode, version, transport):
    server = start_server(gpus=2, metrics={"interval": "1s"})
    server.cli("credit", "grant", "default", 250)
    with Official(server, library, transport, mode) as client:
        greeting = client.receive()
        assert (greeting["server"], greeting.get("version")) == ("drover", version)
        tools = {tool["name"]: tool for tool in greeting["tools"]}
        for name, tool in tools.items():
            hints = tool["annotations"]
            assert hints["destructiveHint"] == (name in CHANGING) != hints["readOnlyHint"]

        called = set()

        def call(tool, **arguments):
            called.add(tool)
            assert arguments.keys() <= tools[tool]["inputSchema"]["properties"].keys()
            return client(tool, **arguments)

        use_every_tool(server, call)
        assert called == tools.keys()

        for name in tools:
            required = dict.fromkeys(tools[name]["inputSchema"].get("required", []), "stop")
            assert client.fault(name, **required, colour="red") == "colour"
        assert client.fault("get_workload_status") == "workload"
        assert client.fault("list_workloads", limit="many") == "limit"
        assert client.result("no_such_tool", {}) == {"code": -32602}
        assert client.finish() == []


def use_every_tool(server, call):
    spec = {"name": "first", "command": FOREVER, "resources": {"gpus": 1}, "timeLimit": "1h"}
    assert call("dry_run_workload", spec=spec)["startsNow"]
    assert server.list() == []
    first = Workload(server, call("submit_workload", spec=spec)["id"]).wait_for_log()
    first.wait_for("Running")
    call("submit_workload", spec={**spec, "name": "second", "resources": {"gpus": 2}})

    rows = call("list_workloads")["workloads"]
    assert [(row["name"], row["phase"]) for row in rows] == [
        ("second", "Pending"),
        ("first", "Running"),
    ]
    assert (rows[1]["project"], rows[1]["engine"], rows[1]["pool"]) == (
        "default",
        "local",
        "default",
    )
    phases = call("get_workloads_summary")["phases"]
    assert (phases["Running"], phases["Pending"], phases["Failed"]) == (1, 1, 0)

    status = call("get_workload_status", workload="second")
    wait = call("explain_workload_wait", workload="second")
    assert (status["phase"], status["reason"]) == ("Pending", wait["reason"])
    assert [holder["name"] for holder in wait["holders"]] == ["first"]

    (pod,) = call("get_workload_pods", workload="first")["pods"]
    assert (pod["node"], pod["gpus"]) == (server.node()["name"], [0])
    placed = call("get_workload_spec", workload=str(first))
    assert (placed["spec"]["command"], placed["nodes"]) == (FOREVER, [pod["node"]])
    assert call("get_workload_logs", workload="first")["text"] == "ready\n"

    def memory_used():
        reply = call("get_workload_metrics", workload="first", metricType="CPU_MEMORY_USAGE_BYTES")
        return [each["value"] for line in reply["measurements"] for each in line["values"]]

    assert max(wait_until(memory_used, "a sample")) > 0

    (credit,) = call("get_credit", project="default")["projects"]
    assert Decimal(credit["balance"]) == 250
    options = call("get_hardware_advice", gpus=1, poolsOnly=True)["options"]
    assert [option["pool"] for option in options] == ["default"]

    patch = {"resources": {"gpus": 1}}
    call("manage_workload_operations", workload="second", operation="update", patch=patch)
    Workload(server, "second").wait_for("Running", revision=2)
    events = call("get_workload_history", workload="second")["events"]
    assert {"Pending", "Running"} <= {event["phase"] for event in events}
    assert any("Revision 2" in event["message"] for event in events)

    call("manage_workload_operations", workload="first", operation="stop")
    first.wait_for("Stopped")
