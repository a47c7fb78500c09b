"""Who the caller is, and what they may do. A workload has its owner's rights and no more."""

import json
import os
import pwd
import subprocess
from pathlib import Path

import pytest

from harness import FOREVER, Api, Cli, is_alive, wait_until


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


# Says what it managed to do to a workload's processes, and to the files and sockets of the home.
PROBE = """
import json, os, socket, sys

def connect(path):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)

def create_in(path):
    open(path + "/planted", "x").close()
    os.unlink(path + "/planted")

actions = {
    "signal": lambda pid: os.kill(int(pid), 0),
    "read": lambda path: os.close(os.open(path, os.O_RDONLY)),
    "write": lambda path: os.close(os.open(path, os.O_WRONLY)),
    "create": create_in,
    "connect": connect,
}
for action, target in json.load(open(sys.argv[1])):
    try:
        actions[action](target)
        print(action, target)
    except OSError:
        pass
"""


class Victim:
    """A running job of two pods, with a script, an input, an environment and a secret file."""

    def __init__(self, server, account):
        owner = server.cli_as(account)
        owner("secret", "set", "key", stdin="hush")
        server.write("input", "hush")
        script = f"#!/bin/sh\n#SBATCH -N 2\necho $$ $PPID $DROVER_JOB_DIR $KEY_FILE; {FOREVER}\n"
        server.write("job.sh", script)
        flags = ["--input", "input", "-e", "KEY=hush", "--secret-file", "KEY_FILE=key"]
        self.job = server.submit_by_cli("-f", "job.sh", *flags, cli=owner)
        self.directory = Path(self.job.get()["workDir"])
        output = self.directory / f"slurm-{self.job}.out"
        wait_until(lambda: output.exists() and "ready" in output.read_text(), "the job's output")
        self.pid, self.runner, job_dir, self.secret = output.read_text().split()[:4]
        self.job_dir = Path(job_dir)
        wait_until(lambda: len(list(self.job_dir.glob("*.sock"))) == 2, "both pods' sockets")
        self.job.wait_for("Running")
        self.server = server

    def attempts(self):
        home = self.server.home
        tried = [("signal", pid) for pid in (self.pid, self.runner, self.server.process.pid)]
        for pid in (self.pid, self.runner):
            parts = ("environ", "mem", "cwd", "root", "fd", "ns/mnt")
            tried += [("read", f"/proc/{pid}/{part}") for part in parts]
        for path in [home, *home.rglob("*")]:
            if path.is_socket():
                tried.append(("connect", path))
            else:
                tried += [("read", path), ("create" if path.is_dir() else "write", path)]
        return [(action, str(target)) for action, target in tried]

    def reached_by(self, account, from_a_job):
        server = self.server
        command = ["python3", "-c", PROBE, server.write("tried", json.dumps(self.attempts()))]
        if from_a_job:
            output = server.cli_as(account)("run", "--", *command)
        else:
            options = server.cli_as(account).popen_options([]) | {"args": command}
            output = subprocess.check_output(**options, text=True)
        return {tuple(line.split(" ", 1)) for line in output.splitlines()}

    def open_to_all(self):
        home = self.server.home
        readable = [self.server.config, home / "server.lock", self.job_dir / "hosts"]
        readable += (home / "bin").iterdir()
        return {("connect", str(home / "drover.sock")), *(("read", str(p)) for p in readable)}


@pytest.mark.parametrize("from_a_job", [False, True])
def test_another_account_reaches_nothing_of_a_workload_or_the_home(server, accounts, from_a_job):
    owner, other = accounts
    victim = Victim(server, owner)
    server.home.chmod(0o711)  # As the server makes it.
    own = {
        ("signal", victim.pid),
        ("read", f"/proc/{victim.pid}/environ"),
        ("read", victim.secret),
        ("read", str(victim.directory / "input")),
        ("write", str(victim.job_dir / "steps")),
        *(("connect", str(path)) for path in victim.job_dir.glob("*.sock")),
    }

    assert victim.reached_by(other, from_a_job) - victim.open_to_all() == set()

    reached = victim.reached_by(owner, from_a_job)
    assert own <= reached
    assert not {("signal", victim.runner), ("create", str(victim.job_dir))} & reached
    for folder in ("store", "runners", "logs", "vault.key"):
        assert not [each for each in reached if each[1].startswith(str(server.home / folder))]
    assert not [each for each in reached if each[0] != "read" and "/bin" in each[1]]


def test_no_command_in_a_job_reads_signals_or_enters_another_accounts(server, accounts):
    owner, other = accounts
    victim = Victim(server, owner)
    job, events = victim.job, victim.job.get("events")
    commands = [f"drover {verb} {job}" for verb in ("logs", "files", "stop", "restart", "delete")]
    commands += [
        f"drover exec {job} -- true",
        f"drover cp {job}:input stolen",
        f"drover tail {job} input",
        f"drover backup {server.work}/stolen",
        f"scancel {job}",
        f"scancel --signal=USR1 --full {job}",
        f"scontrol requeue {job}",
        f"srun --jobid={job} --overlap true",
    ]
    lines = [f"{command} >/dev/null; echo $? >>statuses" for command in commands]
    script = server.write("nosy.sh", "\n".join(["#!/bin/sh", *lines, f"drover get {job} --json"]))

    nosy = server.submit_by_cli("-f", script, cli=server.cli_as(other))
    assert nosy.wait()["phase"] == "Completed"

    statuses = dict(zip(commands, server.lines_of("statuses"), strict=True))
    assert not {command for command, status in statuses.items() if status in ("0", "2", "127")}
    assert "hush" not in (server.work / f"slurm-{nosy}.out").read_text()
    assert not (server.work / "stolen").exists()
    assert job.get("events") == events
    assert is_alive(int(victim.pid))
