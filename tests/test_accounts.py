"""Who the caller is, and what they may do. A workload has its owner's rights and no more."""

import json
import os
import pwd
import subprocess
from pathlib import Path

import pytest

from harness import FOREVER, Api, Cli


def test_tcp_needs_a_token_for_all_but_the_health_check(server):
    anonymous, guessing = Api(server.url), Api(server.url, "not-a-token")

    assert anonymous.request("GET", "/healthz").status == 200
    for api in (anonymous, guessing):
        for route in ("status", "workloads", "openapi.json"):
            assert api.request("GET", route).refusal == (401, "Unauthenticated")
        assert api.request("POST", "workloads", {"command": "true"}).status == 401
    assert server.list() == []


def test_a_token_is_shown_once_stored_as_a_hash_and_can_be_revoked(server, cli, api):
    (token,) = cli("token", "create").splitlines()
    assert server.remote_cli(token)("run", "--", "echo", "remote") == "remote\n"

    (listed,) = api.get("tokens")["tokens"]
    assert token not in str(listed)
    stored = b"".join(file.read_bytes() for file in (server.home / "store").iterdir())
    assert token.encode() not in stored

    api.succeed("DELETE", f"tokens/{listed['id']}")
    assert "token" in server.remote_cli(token).refused("list")


def test_a_workload_runs_as_its_submitter_with_no_trace_of_root(server, accounts):
    user = pwd.getpwnam(accounts[0])
    command = ["--", "grep", "-E", "^(Uid|Gid|Groups|CapEff|CapPrm)", "/proc/self/status"]
    job = server.submit_by_cli(*command, cli=server.cli_as(user.pw_name))
    status = {name: values for name, *values in map(str.split, job.output().splitlines())}

    assert job.get()["user"] == user.pw_name
    assert status["Uid:"] == [str(user.pw_uid)] * 4
    assert status["Gid:"] == [str(user.pw_gid)] * 4
    assert set(map(int, status["Groups:"])) <= set(os.getgrouplist(user.pw_name, user.pw_gid))
    assert int(status["CapEff:"][0], 16) == int(status["CapPrm:"][0], 16) == 0


def test_accounts_that_take_turns_on_one_cpu_each_run_as_themselves(start_server, accounts):
    server = start_server(cpus=1)
    turns = [*accounts, "root"] * 2

    assert [server.cli_as(name)("run", "--", "id", "-un").strip() for name in turns] == turns


def test_a_token_for_an_account_runs_as_that_account(server, accounts):
    token = server.cli("token", "create", "--user", accounts[0]).strip()

    assert (
        server.remote_cli(token)("run", "--", "sh", "-c", "touch x; id -un") == f"{accounts[0]}\n"
    )


def test_others_see_the_row_but_nothing_private_and_can_change_nothing(server, accounts):
    owner, other = map(server.cli_as, accounts)
    job = server.submit_by_cli("-e", "KEY=hush", "--", "sh", "-c", FOREVER, cli=owner)
    job.wait_for_log()

    assert "hush" in owner("get", job, "--json")
    assert "hush" in server.cli("get", job, "--json")
    for command in (["get", job], ["list"], ["events", job]):
        assert "hush" not in other(*command, "--json")
    assert other.json("list")["total"] == 1
    for verb in ("logs", "files", "stop", "resume", "restart", "copy", "delete"):
        other.refused(verb, job)
    other.refused("exec", job, "--", "true")
    api = Api(server.url, other("token", "create").strip())
    assert b"hush" not in api.request("GET", f"{job.route}/yaml").body
    assert api.get("workloads", search="hush")["total"] == 0
    assert api.request("PATCH", job.route, {"retries": 1}).refusal == (403, "Forbidden")
    assert api.request("PUT", f"{job.route}/files/content", b"x", path="x").status == 403

    job.wait_for("Running", attempt=1, revision=1)
    server.cli("stop", job)


def test_only_administrators_manage_the_server_and_others_tokens(server, accounts):
    user = server.cli_as(accounts[0])
    roots_token = server.api.post("tokens", {})
    api = Api(server.url, user("token", "create").strip())

    for route in ("reload", "snapshot", "shutdown"):
        assert api.request("POST", route).refusal == (403, "Forbidden")
    user.refused("down")
    user.refused("token", "create", "--user", "root")
    assert [token["user"] for token in api.get("tokens")["tokens"]] == [accounts[0]]
    assert api.request("DELETE", f"tokens/{roots_token['id']}").status in (403, 404)


def test_the_home_shows_one_account_nothing_of_another(server, accounts):
    owner, other = accounts
    server.write("input", "hush")
    server.write("job.sh", f"#!/bin/sh\necho hush; {FOREVER}\n")
    arguments = ["-f", "job.sh", "--input", "input", "-e", "KEY=hush"]
    server.submit_by_cli(*arguments, cli=server.cli_as(owner)).wait_for_log()

    files = [path for path in server.home.rglob("*") if path.is_file()]
    entry = pwd.getpwnam(other)
    as_other = {"user": entry.pw_uid, "group": entry.pw_gid, "extra_groups": []}
    found = subprocess.run(["grep", "-ls", "hush", *files], capture_output=True, **as_other)

    assert found.stdout == b""


@pytest.mark.parametrize("field", ["workDir", "input", "output"])
def test_a_path_in_a_spec_is_opened_with_the_owners_rights(server, accounts, sandbox, field):
    private = sandbox / "private"
    private.mkdir(mode=0o700)
    (private / "file").write_text("hush")
    path = (
        {"workDir": str(private)} if field == "workDir" else {"streams": {field: f"{private}/file"}}
    )
    server.write("job.yaml", json.dumps({"command": "cat - file", **path}))

    result = server.cli_as(accounts[0]).attempt("run", "-f", "job.yaml")

    assert result.returncode != 0
    assert "hush" not in result.stdout
    assert (private / "file").read_text() == "hush"


def test_files_are_read_and_written_with_the_owners_rights(server, accounts):
    user = server.cli_as(accounts[0])
    server.write("roots", "hush").chmod(0o600)
    job = server.submit_by_cli("--", "true", cli=user)
    job.wait()
    api = Api(server.url, user("token", "create").strip())
    content = f"{job.route}/files/content"

    assert api.request("GET", content, path="roots").status == 403
    assert server.api.request("GET", content, path="roots").status == 403
    api.succeed("PUT", content, b"data", path="new/file")
    assert (server.work / "new").owner() == (server.work / "new/file").owner() == accounts[0]


def test_inputs_belong_to_their_owner_and_nobody_else_can_use_the_upload(server, accounts):
    owner, other = (Api(server.url, server.token(user=name)) for name in accounts)
    spec = {"command": "true", "inputs": [owner.post("uploads", b"data", name="data")["input"]]}

    assert other.request("POST", "workloads", spec).status in (400, 403, 404)
    report = owner.post("workloads", spec)
    assert Path(report["workDir"], "data").owner() == accounts[0]


def test_local_accounts_can_be_switched_off(start_server, accounts):
    server = start_server(localAccounts=False)

    server.cli_as(accounts[0]).refused("submit", "--", "true")
    assert server.list() == []


def test_a_personal_server_serves_its_account_and_refuses_others(new_server, accounts):
    owner, other = accounts
    server = new_server(account=owner).configure().start()

    assert server.cli("run", "--", "id", "-un") == f"{owner}\n"
    assert server.cli.json("status")["administrator"]
    server.cli_as(other).refused("submit", "--", "true")
    server.cli.refused("token", "create", "--user", other)
    assert len(server.list()) == 1


def test_a_personal_servers_home_is_under_xdg_state_home(new_server, binary, accounts):
    server = new_server(account=accounts[0])
    state = server.home
    server.cli = Cli(binary, server.work, {"XDG_STATE_HOME": state}, accounts[0])
    server.see_home_at(state / "drover")
    server.start("--listen", "127.0.0.1:0")

    assert server.cli.json("status")["home"] == str(state / "drover")


def test_output_may_go_to_an_own_file_in_a_directory_that_is_not(server, accounts, sandbox):
    user = pwd.getpwnam(accounts[0])
    (sandbox / "logs").mkdir(mode=0o755)
    log = sandbox / "logs/mine.log"
    log.touch()
    os.chown(log, user.pw_uid, user.pw_gid)
    script = server.write("job.sbatch", f"#!/bin/sh\n#SBATCH -o {log}\necho hello\n")

    server.cli_as(user.pw_name)("run", "-f", script)
    assert log.read_text() == "hello\n"
