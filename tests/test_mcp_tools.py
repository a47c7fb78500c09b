"""What MCP's tools do, refuse and leave out."""

import pytest

from harness import FOREVER, Workload, wait_until
from manifests import furnished_pod, pod, text_of, thing
from mcp_peers import Http, Stdio

MANAGE = "manage_workload_operations"


@pytest.fixture
def tools(server):
    return Http(server)


@pytest.fixture(params=["stdio", "http"])
def connect(request, server, cleanup):
    """Gives a client with a token, over each transport."""
    if request.param == "http":
        return lambda token: Http(server, token)
    return lambda token: cleanup.enter_context(Stdio(server.cli, DROVER_TOKEN=token))


def test_each_operation_changes_the_workload(server, tools):
    job = server.submit(FOREVER, labels={"kept": "no"}).wait_for_log()
    tools(MANAGE, workload=job.id, operation="restart")
    job.wait_for("Running", attempt=2)
    tools(MANAGE, workload=job.id, operation="stop")
    job.wait_for("Stopped")
    tools(MANAGE, workload=job.id, operation="update", patch={"labels": None, "timeLimit": "4h"})
    spec = tools("get_workload_spec", workload=job.id)["spec"]
    assert (spec["timeLimit"], "labels" in spec) == ("4h", False)
    tools(MANAGE, workload=job.id, operation="resume")
    job.wait_for("Running", attempt=3)
    assert tools("get_workload_logs", workload=job.id, attempt=1)["attempt"] == 1
    assert tools("get_workload_logs", workload=job.id, previous=True)["attempt"] == 2
    assert tools(MANAGE, workload=job.id, operation="delete")["phase"] == "Deleting"
    job.wait_until_deleted()

    later = server.submit("true", begin="2100-01-01")
    assert tools(MANAGE, workload=later.id, operation="hold")["phase"] == "Stopped"
    tools(MANAGE, workload=later.id, operation="release")
    later.wait_for("Pending")


def test_a_read_only_token_changes_nothing(server, connect):
    job = server.submit(FOREVER).wait_for_log()
    before = job.wait_for("Running")
    reader = connect(server.token(readOnly=True))

    refusals = [
        reader.error("submit_workload", spec={"command": "true"}),
        reader.error("submit_workload", fileContent="#!/bin/sh\ntrue\n"),
        reader.error(MANAGE, workload=job.id, operation="update", patch={"retries": 1}),
        *(
            reader.error(MANAGE, workload=job.id, operation=operation)
            for operation in ("stop", "resume", "restart", "delete", "hold", "release")
        ),
    ]
    assert {(each["code"], each["message"]) for each in refusals} == {
        ("Forbidden", "this token is read-only")
    }
    (after,) = server.list()
    assert all(after[key] == before[key] for key in ("phase", "attempt", "revision"))
    assert reader("get_workload_logs", workload=job.id)["text"] == "ready\n"
    assert reader("dry_run_workload", fileContent="#!/bin/sh\ntrue\n")["startsNow"]
    assert reader("get_hardware_advice", gpus=8)["options"]


def test_a_tool_has_its_callers_rights(server, connect, accounts):
    for project in ("vision", "plasma"):
        server.cli("project", "create", project)
    server.cli("user", "create", "ada", "--unix-account", accounts[0])
    server.cli("project", "add-member", "vision", "ada")
    hidden = server.submit("true", project="plasma")
    seen = server.submit(FOREVER, project="vision", env={"KEY": "hush"}).wait_for_log()
    ada = connect(server.token(user="ada"))

    assert [row["id"] for row in ada("list_workloads")["workloads"]] == [seen.id]
    assert ada("get_workloads_summary")["workloads"] == 1
    assert ada.error("get_workload_status", workload=hidden.id)["code"] == "NotFound"
    assert ada.error("get_credit", project="plasma")["code"] == "NotFound"
    assert "hush" not in str(ada("get_workload_spec", workload=seen.id))
    assert ada.error("get_workload_logs", workload=seen.id)["code"] == "Forbidden"
    assert ada.error(MANAGE, workload=seen.id, operation="stop")["code"] == "Forbidden"
    own = ada("submit_workload", spec={"command": "id -un", "project": "vision"})
    assert (own["user"], Workload(server, own["id"]).output()) == ("ada", f"{accounts[0]}\n")


def test_the_audit_log_has_the_caller_and_their_address(server, accounts):
    server.cli("user", "create", "ada", "--unix-account", accounts[0])
    server.cli("project", "add-member", "default", "ada")
    token = server.api.post("tokens", {"user": "ada"})
    made = Http(server, token["token"])("submit_workload", spec={"command": "true"})

    (entry,) = server.api.get("audit", user="ada")["entries"]
    assert (entry["action"], entry["object"]) == ("submitWorkload", f"workloads/{made['id']}")
    assert (entry["token"], entry["source"]) == (token["id"], "127.0.0.1")


def test_a_submission_takes_no_file_or_variable_of_the_process(new_server, cleanup):
    server = new_server(env={"OF_THE_SERVER": "hush"}).configure().start()
    private = server.write("private.csv", "load\nhush\n")
    stdio = cleanup.enter_context(Stdio(server.cli, OF_THE_CLIENT="hush"))
    script = "#!/bin/sh\n#SBATCH --export=ALL\nenv; ls; pwd\n"

    for tools in (Http(server), stdio):
        for draft in ({"spec": {"command": "env; ls; pwd"}}, {"fileContent": script}):
            output = Workload(server, tools("submit_workload", **draft)["id"]).output()
            assert "DROVER_ID=" in output
            assert "hush" not in output
            assert private.name not in output
        for spec, field in (
            ({"inputs": [str(private)]}, "spec.inputs"),
            ({"sweep": {"method": "table", "table": str(private)}}, "spec.sweep.table"),
        ):
            for tool in ("dry_run_workload", "submit_workload"):
                assert tools.fault(tool, spec={"command": "true", **spec}).startswith(field)
        assert tools.fault("submit_workload", fileName=str(private)) == "spec"
        inputs = f"command: ls\ninputs: [{private}]\n"
        for tool in ("dry_run_workload", "submit_workload"):
            error = tools.error(tool, fileContent=inputs)
            assert error["message"].startswith("fileContent: line 2: inputs[0]: "), error
    assert len(server.list()) == 4


def test_a_job_script_is_read_as_the_command_line_reads_it(server, tools):
    script = "#!/bin/sh\n#SBATCH --time=90\necho $SLURM_JOB_NAME\n"
    made = tools("submit_workload", fileContent=script, fileName="fit.sbatch")
    job = Workload(server, made["id"])
    assert (job.output(), job.get()["spec"]["timeLimit"]) == (f"{made['name']}\n", "1h30m")
    assert made["name"].startswith("fit")

    for option in ("--time=soon", "--partition=none"):
        error = tools.error("dry_run_workload", fileContent=f"#!/bin/sh\n#SBATCH {option}\ntrue\n")
        assert error["message"].startswith("fileContent: line 2: "), error


def test_a_manifest_runs_with_its_config_maps_and_secrets(container_server):
    tools = Http(container_server)
    things, output = furnished_pod()
    made = tools("submit_workload", fileContent=text_of(*things))
    assert Workload(container_server, made["id"]).output() == output

    two = text_of(*(thing("v1", "Pod", name, **pod("true")) for name in ("one", "two")))
    assert "has 2 workloads" in tools.error("submit_workload", fileContent=two)["message"]


def test_a_repeated_key_submits_once(server, tools):
    first, again = (
        tools("submit_workload", spec={"command": "true"}, idempotencyKey="k") for _ in range(2)
    )
    assert first["id"] == again["id"]
    for key in ("k", "a\r\nAuthorization: none", "k" * 256):
        fault = tools.fault("submit_workload", spec={"command": "false"}, idempotencyKey=key)
        assert fault == "idempotencyKey"
    assert len(server.list()) == 1


def test_a_bad_argument_is_named(server, tools):
    job = server.submit("true")
    job.wait()
    one = {"workload": job.id}
    cases = [
        ("list_workloads", {"limit": 0}, "limit"),
        ("list_workloads", {"limit": 101}, "limit"),
        ("list_workloads", {"offset": -1}, "offset"),
        ("list_workloads", {"offset": 10**30}, "offset"),
        ("list_workloads", {"phase": "Runing"}, "phase"),
        ("list_workloads", {"project": ["a"]}, "project"),
        ("list_workloads", {"filterBy": "colour==red"}, "filterBy"),
        ("list_workloads", {"sortBy": "colour"}, "sortBy"),
        ("list_workloads", {"sortOrder": "up"}, "sortOrder"),
        ("get_workload_status", {"workload": ""}, "workload"),
        ("get_workload_status", {"workload": None}, "workload"),
        ("get_workload_status", {"workload": "../tokens"}, "workload"),
        ("get_workload_status", {"workload": "x" * 100_000}, "workload"),
        ("get_workload_pods", {"workload": 99}, "workload"),
        ("get_workload_history", {**one, "limit": 1.5}, "limit"),
        ("explain_workload_wait", {"workload": 99}, "workload"),
        ("get_workload_metrics", {**one, "since": 5}, "since"),
        ("get_workload_metrics", {**one, "start": "noon"}, "start"),
        ("get_workload_metrics", {**one, "view": "pretty"}, "view"),
        ("get_workload_metrics", {**one, "metricType": "LUCK"}, "metricType"),
        ("get_workload_metrics", {**one, "element": "nose"}, "element"),
        ("get_workload_metrics", {**one, "numberOfSamples": 201}, "numberOfSamples"),
        ("get_workloads_summary", {"groupBy": "colour"}, "groupBy"),
        ("get_workload_spec", {**one, "field": "comand"}, "field"),
        ("get_workload_spec", {**one, "offset": 1}, "offset"),
        ("get_workload_spec", {**one, "field": "command", "offset": 5}, "offset"),
        ("get_workload_logs", {**one, "attempt": 7}, "attempt"),
        ("get_workload_logs", {**one, "previous": True}, "previous"),
        ("get_workload_logs", {**one, "pod": "9"}, "pod"),
        ("get_workload_logs", {**one, "container": "db"}, "container"),
        ("get_workload_logs", {**one, "tail": 0}, "tail"),
        ("get_workload_logs", {**one, "tail": 1, "offset": 0}, "tail"),
        ("get_workload_logs", {**one, "search": "a\nb"}, "search"),
        ("dry_run_workload", {}, "spec"),
        ("dry_run_workload", {"spec": "command: ls"}, "spec"),
        ("dry_run_workload", {"spec": {"command": "ls"}, "fileContent": "command: ls"}, "spec"),
        ("dry_run_workload", {"spec": {"comand": "ls"}}, "spec.comand"),
        ("submit_workload", {"spec": {"command": "ls", "timeLimit": 5}}, "spec.timeLimit"),
        ("submit_workload", {"spec": {"command": "ls", "queue": "none"}}, "spec.queue"),
        ("submit_workload", {"fileContent": "[1"}, "fileContent"),
        (MANAGE, one, "operation"),
        (MANAGE, {**one, "operation": "pause"}, "operation"),
        (MANAGE, {**one, "operation": "update"}, "patch"),
        (MANAGE, {**one, "operation": "delete", "patch": {"retries": 1}}, "patch"),
        (MANAGE, {**one, "operation": "update", "patch": {"retries": "x"}}, "patch.retries"),
        (MANAGE, {"workload": 99, "operation": "stop"}, "workload"),
        ("get_credit", {"project": "none"}, "project"),
        ("get_hardware_advice", {"nodes": 0}, "nodes"),
        ("get_hardware_advice", {"gpuMemory": "1Gi"}, "gpuMemory"),
        ("get_hardware_advice", {"objective": "nicest"}, "objective"),
        ("get_hardware_advice", {"project": "none"}, "project"),
        ("get_hardware_advice", {"queue": "none"}, "queue"),
        ("get_hardware_advice", {"tiers": ["free"]}, "tiers[0]"),
    ]
    errors = [(tools.error(tool, **arguments), name) for tool, arguments, name in cases]
    assert [
        (name, error)
        for error, name in errors
        if error["field"] != name or not error["message"].startswith(f"{name}: ")
    ] == []
    assert [(each["phase"], each["revision"]) for each in server.list()] == [("Completed", 1)]


def test_every_argument_is_described_and_is_the_tools_own(tools):
    for tool in tools.post_stateless("tools/list").json["result"]["tools"]:
        schema = tool["inputSchema"]
        assert schema["additionalProperties"] is False
        for name, argument in schema["properties"].items():
            assert {"type", "description"} <= argument.keys(), (tool["name"], name)


def listed(pages, name):
    return [item for page in pages for item in page[name]]


def test_lists_come_in_pages_that_lose_nothing(server, tools):
    ids = [server.submit("true", hold=True, name=f"{'n' * 250}{i}").id for i in range(70)]
    assert len(tools("list_workloads")["workloads"]) == 20
    pages = tools.pages("list_workloads", limit=100, sortBy="id")
    assert len(pages) > 1, "the size of a reply ends a page too"
    assert [row["id"] for row in listed(pages, "workloads")] == ids
    assert tools("list_workloads", phase="Running") == {
        "workloads": [],
        "total": 0,
        "nextOffset": None,
    }

    job = server.submit("true", array="1-5")
    job.wait()
    for tool, name in (("get_workload_pods", "pods"), ("get_workload_history", "events")):
        assert listed(tools.pages(tool, workload=job.id, limit=2), name) == job.get(name)[name]
    assert tools("get_workload_status", workload=f"{job}_3")["index"] == 3
    assert tools.fault("get_workload_logs", workload=job.id) == "workload"

    server.cli("project", "create", "vision")
    projects = listed(tools.pages("get_credit", limit=1), "projects")
    assert [each["project"] for each in projects] == ["default", "vision"]

    rankings = server.api.post("advice", {"job": {"gpus": 1}, "limit": 0})["rankings"]
    options = listed(tools.pages("get_hardware_advice", gpus=1, limit=3), "options")
    assert len(options) > 3
    assert options == [
        {**option, "ranking": index}
        for index, ranking in enumerate(rankings)
        for option in ranking["options"]
    ]


def test_metrics_are_paged_and_say_what_is_not_measured(start_server):
    server = start_server(gpus=1, metrics={"interval": "1s"})
    job = server.submit(FOREVER, resources={"gpus": 1})
    query = {"metricType": "CPU_MEMORY_USAGE_BYTES"}
    wait_until(lambda: listed(job.get("metrics", **query)["measurements"], "values"), "a sample")
    job.post("stop")
    job.wait()

    pages = Http(server).pages("get_workload_metrics", workload=job.id, view="resources", limit=2)
    whole = job.get("metrics", view="resources")
    assert len(pages) > 1
    assert [line["type"] for line in listed(pages, "measurements")] == [
        line["type"] for line in whole["measurements"]
    ]
    missing = {chart["id"]: chart["reason"] for chart in whole["charts"] if chart["reason"]}
    assert missing
    assert {chart["id"]: chart["reason"] for chart in pages[0]["incompleteCharts"]} == missing


def test_a_log_is_read_by_its_tail_in_pages_or_by_a_search(server, connect):
    tools = connect(server.token())
    # Escapes make a log's JSON six times its size, and a page may end inside a character.
    lines = [f"{i} 熱い🔥" + "\x1b" * (i % 150) + "\n" for i in range(2000)]
    server.write("text", "".join(lines))
    job = server.submit("cat text")
    whole = job.output()

    assert tools("get_workload_logs", workload=job.id, tail=2)["text"] == "".join(lines[-2:])
    last = tools("get_workload_logs", workload=job.id, tail=2000)
    assert whole.encode()[last["offset"] :].decode() == last["text"]
    assert (last["size"], last["nextOffset"]) == (len(whole.encode()), None)
    pages = tools.pages("get_workload_logs", workload=job.id, offset=0)
    assert "".join(page["text"] for page in pages) == whole
    assert tools("get_workload_logs", workload=job.id, offset=last["size"])["text"] == ""

    found = listed(tools.pages("get_workload_logs", workload=job.id, search="7 熱"), "matches")
    assert [int(match["line"].split()[0]) for match in found] == list(range(7, 2000, 10))


def test_a_log_of_any_bytes_and_of_any_pod_is_read(server, tools):
    binary = server.submit(r"head -c 100000 /dev/zero | tr '\0' '\200'")
    binary.wait()
    pages = tools.pages("get_workload_logs", workload=binary.id, offset=0)
    assert "".join(page["text"] for page in pages) == chr(0x10FF80) * 100_000

    pair = server.submit("echo rank $RANK", distributed={"framework": "pytorch", "nodes": 2})
    pair.wait()
    assert tools("get_workload_logs", workload=pair.id)["text"] == "rank 0\n"
    assert tools("get_workload_logs", workload=pair.id, pod="1")["text"] == "rank 1\n"


def test_a_large_spec_is_given_a_field_at_a_time(tools):
    script = "#!/bin/sh\n" + "# é\n" * 30_000
    spec = {"script": script, "hold": True, "timeLimit": "1h", "env": {"A": "x" * 30_000}}
    workload = tools("submit_workload", spec=spec)["id"]

    reply = tools("get_workload_spec", workload=workload)
    assert (reply["omittedFields"], reply["spec"]["timeLimit"]) == (["script", "env"], "1h")
    pages = tools.pages("get_workload_spec", workload=workload, field="script")
    assert "".join(page["text"] for page in pages) == script


def test_a_reply_that_is_cut_says_where(server, tools):
    indexes = ",".join(str(i * i) for i in range(1, 9000))
    job = server.submit("true", array=indexes, hold=True)

    status = tools("get_workload_status", workload=job.id)
    assert (status["truncated"], status["runs"]["total"]) == (["array"], 8999)
    assert job.get()["array"].startswith(status["array"])
