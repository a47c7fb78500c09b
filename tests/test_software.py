"""The catalogue: its entries, and what they put into a spec."""

import json

import pytest

from harness import Workload

SHIPPED = [
    *("jupyterlab", "llama.cpp", "ngc-catalog", "ngc-cuda-quantum", "ngc-interactive"),
    *("ngc-modulus", "ngc-pytorch", "ngc-tensorflow", "nim", "shell", "tensorboard"),
    *("vllm", "vscode"),
]
KEY = "nvapi-0123456789"

SOLVER = """\
name: solver
title: Solver
description: Solves.
command: echo "$RELEASE $LEVEL"
env: {LEVEL: low}
timeLimit: 1h
resources: {cpus: 2, memory: 1Gi}
versions:
  - {name: 2.10, env: {RELEASE: new}}
  - {name: 1.0, env: {RELEASE: old}}
"""


def add(server, text=SOLVER):
    return server.cli("software", "add", "-f", server.write("entry.yaml", text))


def held(server, *flags):
    return server.submit_by_cli("--hold", *flags)


def spec_of(job):
    return job.get()["spec"]


def log_in(secret):
    return [{"registry": "nvcr.io", "username": "$oauthtoken", "secret": secret}]


@pytest.fixture
def keyed(server):
    server.cli("secret", "set", "ngc-api-key", stdin=KEY)
    return server


def test_every_shipped_entry_can_be_submitted_and_expanding_it_again_changes_nothing(keyed):
    keyed.configure(gpus=1).api.post("reload")
    entries = keyed.cli.json("software", "list")["software"]
    assert [entry["name"] for entry in entries] == SHIPPED

    for entry in entries:
        assert entry["title"]
        assert entry["description"]
        assert entry["source"] == "shipped"
        spec = spec_of(held(keyed, "--software", entry["name"]))
        assert (spec["name"], spec["type"]) == (entry["name"], entry["type"])
        assert keyed.api.post("workloads", spec)["spec"] == spec


def test_flags_for_replicas_go_with_an_entry_that_brings_their_type(server):
    file = server.write("own.yaml", "software: llama.cpp:host\nprobes: {startup: {failures: 9}}")
    spec = spec_of(held(server, "-f", file, "--replicas", "2"))

    assert (spec["serving"]["minReplicas"], spec["serving"]["rolloutTimeout"]) == (2, "2h")
    assert (spec["probes"]["startup"]["path"], spec["probes"]["startup"]["failures"]) == (
        "/health",
        9,
    )
    refusal = server.cli.refused("submit", "--software", "shell", "--replicas", "2")
    assert "only an inference workload has replicas" in refusal


def test_what_get_prints_can_be_added_as_it_is(server):
    for name in SHIPPED:
        shipped = server.api.get(f"software/{name}")
        assert "over the shipped" in add(server, server.cli("software", "get", name))
        assert server.api.get(f"software/{name}") == {**shipped, "source": "overriding"}


def test_a_missing_key_is_refused_with_the_command_that_sets_it(server):
    for name in ("ngc-catalog", "ngc-interactive", "ngc-pytorch", "nim"):
        for flags in ([], ["--dry-run"]):
            error = server.cli.refused("submit", "--software", name, *flags)
            assert "`drover secret set ngc-api-key`" in error
    assert not server.list()

    spec = spec_of(held(server, "--software", "ngc-modulus"))
    assert spec["image"].startswith("nvcr.io/nvidia/modulus/")
    assert not {"secrets", "registryLogins"} & spec.keys()


def test_the_key_and_org_code_are_given_as_variables_and_log_in_to_ngc(keyed):
    assert spec_of(held(keyed, "--software", "ngc-pytorch"))["secrets"] == {
        "NGC_CLI_API_KEY": "ngc-api-key"
    }
    keyed.cli("secret", "set", "ngc-org", stdin="my-org")
    check = 'echo "${#NGC_CLI_API_KEY} $NGC_ORG_ID"'
    job = keyed.submit(check, software="ngc-catalog")

    assert job.output() == f"{len(KEY)} my-org\n"
    assert spec_of(job)["registryLogins"] == log_in("ngc-api-key")
    assert KEY not in json.dumps([job.get(), keyed.api.get("audit")])


def test_another_secret_can_stand_for_the_key_but_a_plain_variable_cannot(server):
    for name in ("work-key", "home-key"):
        server.cli("secret", "set", name, stdin=KEY)
    job = held(server, "--software", "ngc-pytorch", "--secret", "NGC_CLI_API_KEY=work-key")
    assert spec_of(job)["registryLogins"] == log_in("work-key")

    server.cli("update", job, "--secret", "NGC_CLI_API_KEY=home-key")
    assert spec_of(job)["registryLogins"] == log_in("home-key")
    server.cli("update", job, "--software", "ngc-tensorflow")
    assert spec_of(job)["registryLogins"] == log_in("home-key")

    error = server.cli.refused(
        "submit", "--software", "ngc-pytorch", "-e", f"NGC_CLI_API_KEY={KEY}"
    )
    assert "must be a secret" in error
    assert KEY not in error


def test_what_the_user_gives_wins(server):
    add(server)
    assert server.cli("run", "--software", "solver") == "new low\n"
    assert server.cli("run", "--software", "solver:1.0", "-e", "LEVEL=high") == "old high\n"
    assert server.cli("run", "--software", "solver", "--", "printenv", "RELEASE") == "new\n"

    spec = spec_of(held(server, "--software", "solver", "--cpus", "1", "--name", "mine"))
    assert (spec["name"], spec["software"], spec["timeLimit"]) == ("mine", "solver:2.10", "1h")
    assert spec["resources"] == {"cpus": 1, "memory": "1Gi"}


def test_the_type_is_the_entrys_unless_one_is_given(server):
    def type_by_api(**fields):
        return server.api.post("workloads", {"software": "shell", "hold": True, **fields})["type"]

    assert (type_by_api(), type_by_api(type="batch")) == ("workspace", "batch")
    assert held(server, "--software", "shell", "--type", "batch").get()["type"] == "batch"
    for text, expected in (("", "workspace"), ("type: batch", "batch")):
        path = server.write("job.yaml", f"software: shell\n{text}")
        assert held(server, "-f", path).get()["type"] == expected


def test_a_connection_of_the_entrys_name_adds_to_it(server):
    own = [{"name": "extra", "port": 8000}, {"name": "jupyterlab", "projects": ["default"]}]
    job = server.submit("", software="jupyterlab", connections=own, hold=True)
    merged = [{"name": "jupyterlab", "socket": True, "projects": ["default"]}, own[0]]
    assert spec_of(job)["connections"] == merged

    server.cli("update", job, "--software", "jupyterlab")
    assert spec_of(job)["connections"] == merged

    server.cli("update", job, "--software", "vscode")
    assert spec_of(job)["connections"] == [{"name": "vscode", "socket": True}, own[0]]
    assert "code-server" in spec_of(job)["script"]


def test_a_change_of_the_entry_changes_no_workload_and_no_copy(server):
    add(server)
    job = held(server, "--software", "solver")
    add(server, SOLVER.replace("low", "changed") + "retries: 3\n")
    server.cli("update", job, "--memory", "2Gi")
    assert "retries" not in spec_of(job)
    assert server.cli("software", "delete", "solver") == "solver is deleted.\n"

    server.cli("resume", job)
    assert job.output() == "new low\n"
    server.cli("copy", job, "--dry-run")
    assert Workload(server, int(server.cli("copy", job))).output() == "new low\n"


def test_another_version_replaces_what_the_entry_gave_and_keeps_the_rest(keyed):
    job = held(keyed, "--software", "ngc-pytorch", "--type", "training", "--", "python", "a.py")
    before = spec_of(job)

    keyed.cli("update", job, "--software", "ngc-pytorch:24.01")
    changed = {"software": "ngc-pytorch:24.01", "image": "nvcr.io/nvidia/pytorch:24.01-py3"}
    assert spec_of(job) == {**before, **changed}

    keyed.cli("update", job, "--software", "ngc-modulus")
    assert not {"secrets", "registryLogins"} & spec_of(job).keys()
    assert spec_of(job)["command"] == ["python", "a.py"]


def test_a_copy_can_run_other_software(server):
    add(server)
    first = held(server, "--software", "solver")
    older = Workload(server, int(server.cli("copy", first, "--software", "solver:1.0")))
    assert older.output() == "old low\n"

    notebook = held(server, "--software", "jupyterlab")
    assert "use `drover copy`" in server.cli.refused("update", notebook, "--software", "solver")
    copy = server.cli("copy", notebook, "--software", "solver", "--", "printenv", "LEVEL")
    copy = Workload(server, int(copy))
    assert copy.output() == "low\n"
    assert (copy.get()["type"], copy.get()["connections"]) == ("batch", [])


def test_an_update_cannot_leave_nothing_to_run(server):
    job = held(server, "--software", "shell")
    reply = server.api.request("PATCH", job.route, {"command": None})
    assert "nothing to run" in reply.error["message"]


def test_a_shell_workspace_has_the_callers_directory_and_environment(server):
    job = server.submit_by_cli("--software", "shell", env={"CAPTURED": "yes"})
    job.wait_for_log(f"drover shell {job}")

    assert (
        server.cli("exec", job, "--", "sh", "-c", "echo $CAPTURED $PWD") == f"yes {server.work}\n"
    )
    server.cli("stop", job)
    assert job.wait()["exitCode"] == 143


def test_an_entry_with_an_image_gets_no_captured_environment(container_server, registry):
    server = container_server
    server.cli("secret", "set", "ngc-api-key", stdin=registry.key)
    command = ["sh", "-c", 'echo "[$CAPTURED] $PWD"; cat /etc/image']

    output = server.cli(
        "run", "--software", "ngc-pytorch:24.01", "--", *command, env={"CAPTURED": "yes"}
    )

    assert output == f"[] {server.work}\npython\n"


def test_an_unknown_entry_or_version_is_refused_where_it_was_given(server):
    error = server.cli.refused("submit", "--software", "jupyterlb")
    assert '--software: the catalogue has no entry "jupyterlb"' in error
    assert "did you mean jupyterlab?" in error

    path = server.write("job.yaml", "name: a\nsoftware: ngc-modulus:1\n")
    error = server.cli.refused("submit", "-f", path)
    assert 'job.yaml:2: software: ngc-modulus has no version "1"' in error
    assert "22.03.1" in error
    for text in ("shell:", "shell:1", ":1", "a/b", ".."):
        assert server.api.request("POST", "workloads", {"software": text}).status == 400
        assert "--software" in server.cli.refused("submit", "--software", text)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("name: a\ncomand: x\n", "entry.yaml:2: comand"),
        ("name: a b\ncommand: x\n", 'entry.yaml:1: name: "a b" cannot be the name'),
        ("command: x\n", "entry.yaml: name: it is missing"),
        ("name: a\n", "an image or a command"),
        ("name: a\ncommand: x\ninputs: [b]\n", "entry.yaml:3: inputs: it belongs to one workload"),
        ("name: a\ncommand: x\nretries: -1\n", "entry.yaml:3: retries"),
        ("name: a\nversions:\n- {name: 1, image: a}\n- {name: 1}\n", "entry.yaml:4: versions[1]"),
        ("name: a\nversions:\n- {name: 1, image: a}\n- {name: 2, image: A B}\n", "entry.yaml:4: "),
        ("name: a\ncommand: x\ncredentials:\n- {variable: A}\n", "entry.yaml:4: credentials[0]"),
        ("name: a\ncommand: x\ncredentials:\n- {variable: 1, secret: a}\n", "entry.yaml:3: "),
        ("- name: a\n", "this is not one entry"),
        ("", "this is not one entry"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line_and_needs_no_server(offline, text, error):
    offline.write("entry.yaml", text)
    assert error in offline.cli.refused("software", "add", "-f", "entry.yaml")


def test_an_entry_is_the_same_however_its_file_was_saved_or_sent(server):
    add(server)
    expected = server.api.get("software/solver")
    windows = SOLVER.replace("\n", "\r\n")
    for content in (windows.encode("utf-8-sig"), windows.encode("utf-16")):
        add(server, content)
        assert server.api.get("software/solver") == expected

    def put(name, text):
        headers = {"Content-Type": "application/yaml"}
        return server.api.request("PUT", f"software/{name}", text.encode(), headers)

    assert put("solver", SOLVER).json == expected
    assert "the path has" in put("other", SOLVER).error["message"]
    assert put("solver", SOLVER + "retries: -1\n").status == 400


def test_an_override_lasts_until_it_is_deleted_and_a_shipped_entry_stays(server):
    add(server, "name: shell\ncommand: echo ours\n")
    server.stop()
    server.start()
    assert server.cli("run", "--software", "shell") == "ours\n"
    assert server.api.get("software")["total"] == len(SHIPPED)

    assert "as shipped again" in server.cli("software", "delete", "shell")
    assert "is shipped with Drover" in server.cli.refused("software", "delete", "shell")
    entries = server.api.get("audit", object="software/shell")["entries"]
    assert {"addSoftware", "deleteSoftware"} == {entry["action"] for entry in entries}


def test_check_needs_no_server_and_says_what_it_cannot_show(offline):
    offline.write("job.yaml", "software: ngc-pytorch\nshmSize: 1Gi\nresources: {gpus: 2}\n")
    report = offline.cli.json("check", "job.yaml")

    assert report["totals"]["gpus"] == 2
    assert ["job.yaml:1: software" in each for each in report["warnings"]] == [True]
