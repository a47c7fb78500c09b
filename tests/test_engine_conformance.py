"""What every engine must do, as its users see it. A new engine adds itself to ENGINES.

A cluster takes seconds over each job, so a test submits all that it can before it waits.
"""

import json
import sys
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest

from harness import FOREVER, UNTIL_RELEASED, outcome, run_time, wait_until
from kubernetes_pool import ServerWithSharedWork

OWNER, OTHER = "nobody", "daemon"

# So that a GPU costs one credit a second.
PRICE = {"gpuHour": 3600}
GPUS_PER_NODE = 8

# Slurm may signal the child first, and its end must not be the shell's.
WAITS = "echo waiting; while :; do sleep 0.1 & wait; done"
SAVES_ON_TERM = "trap 'echo saved; exit 0' TERM; echo ready; sleep 1000 & wait"


def start_local(fixture, account):
    pool = {"name": "default", "cpus": 32, "gpus": GPUS_PER_NODE, "price": PRICE}
    return fixture("new_server")(account=account).configure(pools=[pool]).start()


def starter_on_slurm(mode):
    def start(fixture, account):
        return fixture("start_slurm_server")(account=account, mode=mode, pool={"price": PRICE})

    return start


def starter_on_kubernetes(mode):
    def start(fixture, account):
        server = fixture("new_server")(ServerWithSharedWork, kube=fixture("kube"), account=account)
        pool = {"price": PRICE, "storageClass": "lab", "sharedStorage": True}
        return server.configure(mode=mode, pool=pool).start()

    return start


@dataclass
class Engine:
    name: str
    start: object  # Takes a function that gives fixtures, and the account to run the server as.
    nodes: int
    refusals: dict  # What it cannot do: by the field that the refusal names, a spec that asks.
    # Its pods are the nodes' own processes, with their accounts, files and numbers of GPUs.
    on_hosts: bool = True


LOCAL = {"slurmOptions": {"slurmOptions": ["--qos=long"]}}
UNLIKE_ROLES = [{"name": "a"}, {"name": "b", "resources": {"cpus": 2}}]
SLURM = {
    "resources.gpus": {"resources": {"gpus": 0.5}},
    "distributed.roles": {"distributed": {"roles": UNLIKE_ROLES}},
}
KUBERNETES = {
    **LOCAL,
    "resources.gpus": SLURM["resources.gpus"],
    "workDir": {"workDir": "/tmp"},
    "image": {"image": ""},
}
ENGINES = {
    "local": Engine("local", start_local, 1, LOCAL),
    "slurm-shared": Engine("slurm", starter_on_slurm("shared"), 2, SLURM),
    "slurm-dedicated": Engine("slurm", starter_on_slurm("dedicated"), 2, SLURM),
    **{
        f"kubernetes-{mode}": Engine(
            "kubernetes", starter_on_kubernetes(mode), 2, KUBERNETES, False
        )
        for mode in ("shared", "dedicated")
    },
}

# Who runs the server. A pool is dedicated to Drover only by its administrator.
# On Kubernetes the server's account has no bearing on pods, so each mode is tried with one.
AS_ROOT = [f"{name} as root" for name in ENGINES if name != "kubernetes-shared"]
SETUPS = [*AS_ROOT, *(f"{name} as {OWNER}" for name in ENGINES if "dedicated" not in name)]


def only(setups):
    names = list(setups)
    return pytest.mark.parametrize("setup", [each.split(" as ") for each in names], ids=names)


@pytest.fixture(params=SETUPS)
def setup(request):
    return request.param.split(" as ")


@pytest.fixture
def engine(setup):
    return ENGINES[setup[0]]


@pytest.fixture
def operator(request, setup, engine, accounts):
    """The server, as whoever runs it has it."""
    account = None if setup[1] == "root" else setup[1]
    server = engine.start(request.getfixturevalue, account)
    server.cli("credit", "grant", "default", 1_000_000)
    return server


@pytest.fixture
def server(operator):
    """The server, as the owner of the workloads has it."""
    return operator.used_by(OWNER)


def nodes_of(server):
    return server.api.get("pools")["pools"][0]["nodes"]


def inside(engine, job):
    """The account and the host name that its only pod has."""
    if engine.on_hosts:
        return OWNER, job.get()["pods"][0]["node"]
    return "root", job.server.pods_of(job)[0]["spec"]["hostname"]


def gpu_limits(job):
    """Kubernetes' device plugin picks the cards, so there only their number can be checked."""
    containers = [pod["spec"]["containers"][0] for pod in job.server.pods_of(job)]
    return [each["resources"]["limits"].get("nvidia.com/gpu") for each in containers]


def allocated_gpus(server):
    return sum(node["allocated"]["gpus"] for node in nodes_of(server))


def test_work_runs_on_the_pools_nodes_and_holds_its_gpus_until_it_ends(server, engine):
    nodes = nodes_of(server)
    assert [node["capacity"]["gpus"] for node in nodes] == [GPUS_PER_NODE] * engine.nodes
    command = f"echo $NODE_NAME $(hostname) $(id -un) $CUDA_VISIBLE_DEVICES; {UNTIL_RELEASED}"

    job = server.submit(command, resources={"gpus": 2}).wait_for_log()

    report = job.wait_for("Running", engine=engine.name, external=False)
    node, host, user, gpus = job.log().split()[:4]
    assert node == report["pods"][0]["node"]
    assert node in [each["name"] for each in nodes]
    assert (user, host) == inside(engine, job)
    assert report["user"] == OWNER
    assert len(set(gpus.split(","))) == 2 if engine.on_hosts else gpu_limits(job) == ["2"]
    wait_until(lambda: allocated_gpus(server) == 2, lambda: f"two GPUs in {nodes_of(server)}")
    job.release()
    assert outcome(job.wait()) == ("Completed", None, 0)
    assert job.phases()[-2:] == ["Running", "Completed"]
    wait_until(lambda: allocated_gpus(server) == 0, lambda: f"free GPUs in {nodes_of(server)}")


def test_each_end_is_told_as_it_was(server):
    good = server.submit(r"echo out; echo err >&2; printf '\377 unfinished'")
    bad, like_a_signal, killed = map(server.submit, ["exit 7", "exit 137", "kill -KILL $$"])
    missing = server.submit(["no-such-program"])
    unrunnable = server.submit([str(server.write("text", "not a program"))])
    timed = server.submit(SAVES_ON_TERM, timeLimit="2s")

    assert outcome(good.wait()) == ("Completed", None, 0)
    assert good.log_bytes() == b"out\nerr\n\xff unfinished"
    assert outcome(bad.wait()) == ("Failed", "NonZeroExit", 7)
    assert (like_a_signal.wait()["exitCode"], like_a_signal.get()["signal"]) == (137, None)
    assert (*outcome(killed.wait()), killed.get()["signal"]) == ("Failed", "NonZeroExit", 137, 9)
    assert outcome(missing.wait()) == ("Failed", "LaunchFailure", 127)
    assert "no-such-program" in missing.get()["message"]
    assert outcome(unrunnable.wait()) == ("Failed", "LaunchFailure", 126)
    assert outcome(timed.wait())[:2] == ("Failed", "TimeLimit")
    assert timed.log() == "ready\nsaved\n"


def test_variables_arguments_and_secrets_arrive_byte_for_byte(server, engine):
    odd = "a 'b' \"c\",d=$HOME `e`\n%j\\ é"
    secret = "hunter2-7f3a9c41d0"
    server.cli("secret", "set", "token", stdin=secret)
    program = (
        "import json, os, sys;"
        "print(json.dumps([sys.argv[1:], dict(os.environ), open(os.environ['KEY']).read()]))"
    )
    flags = ["--name", "odd, 'name'|%x", "-e", f"GIVEN={odd}"]
    flags += ["--secret", "TOKEN=token", "--secret-file", "KEY=token"]

    job = server.submit_by_cli(
        *flags, "--", sys.executable, "-c", program, odd, "", env={"CAPTURED": odd}
    )

    arguments, env, key = json.loads(job.output())
    assert arguments == [odd, ""]
    assert env["GIVEN"] == odd
    assert env.get("CAPTURED") == (odd if engine.on_hosts else None)  # An image has its own.
    assert env["TOKEN"] == key == secret
    assert (env["DROVER_ID"], env["DROVER_ATTEMPT"]) == (str(job), "1")
    assert (env["JOB_NAME"], env["DROVER_PROJECT"]) == ("odd, 'name'|%x", "default")
    name, no_gpu = ("CUDA", "") if engine.on_hosts else ("NVIDIA", "void")
    assert env[f"{name}_VISIBLE_DEVICES"] == no_gpu


def test_work_has_its_directory_its_inputs_and_its_files(server, engine):
    server.write("data/deep/a b.txt", "content\n")
    here = server.submit_by_cli("--", "pwd")
    apart = server.submit_by_cli(
        "--input", "data", "--", "sh", "-c", "pwd; cat data/deep/*; echo made > result"
    )

    assert here.output() == f"{server.work if engine.on_hosts else '/drover/work'}\n"
    assert apart.output() == f"{apart.get()['workDir']}\ncontent\n"
    assert apart.get()["workDir"] != str(server.work)
    listed = {entry["name"] for entry in apart.get("files")["files"]}
    assert listed == {"data", "result", "process_output.log"}
    server.cli("cp", f"{apart}:result", "fetched")
    assert server.lines_of("fetched") == ["made"]

    assert apart.log(tailBytes=8, length=4) == "cont"
    part = server.api.request("GET", f"{apart.route}/files/content", path="result", length=2)
    assert (part.body, part.headers["Drover-Size"]) == (b"ma", "5")
    assert apart.get("logs/matches", search="TENT")["matches"][0]["line"] == "content"
    found = apart.get("files/matches", path="result", search="de", before=5)
    assert found["matches"] == [{"offset": 2, "line": "made"}]


def test_stop_sends_term_and_kills_after_the_grace_period(server):
    polite = server.submit(f"trap 'echo term; {UNTIL_RELEASED}; echo saved; exit' TERM; {WAITS}")
    deaf = server.submit(f"trap '' TERM; {FOREVER}", gracePeriod="1s")
    polite.wait_for_log("waiting")
    deaf.wait_for_log()

    server.cli("stop", polite, deaf)

    assert outcome(deaf.wait()) == ("Stopped", "Cancelled", 137)
    polite.wait_for_log("term")
    assert polite.get()["phase"] == "Stopping"
    polite.release()
    assert outcome(polite.wait())[:2] == ("Stopped", "Cancelled")
    assert polite.log().endswith("saved\n")


def test_resume_restart_and_retries_are_new_attempts_in_the_same_directory(server):
    count = "echo $DROVER_ATTEMPT >> seen; cat seen; [ $DROVER_ATTEMPT = 2 ]"
    resumed, restarted = (server.submit(f"{count} || {{ {FOREVER}; }}", workDir="") for _ in "ab")
    retried = server.submit(count, workDir="", retries=3)
    server.cli("stop", resumed.wait_for_log())
    server.cli("restart", restarted.wait_for_log())
    resumed.wait_for("Stopped", reason="Cancelled")

    server.cli("resume", resumed)

    for job, first in ((resumed, "Stopped"), (restarted, "Stopped"), (retried, "Failed")):
        job.wait_for("Completed", attempt=2)
        assert job.log() == "1\n2\n"
        assert job.log(attempt=1).split()[0] == "1"
        assert [pod["phase"] for pod in job.get("pods")["pods"]] == [first, "Completed"]


def test_an_array_runs_each_index_once_and_what_depends_on_it_follows(server):
    command = "echo $DROVER_ARRAY_INDEX | tee -a ran; [ $DROVER_ARRAY_INDEX != 3 ]"
    array = server.submit(command, array="1-4")
    after = server.submit("sort ran", dependsOn=[{"workload": str(array), "outcome": "any"}])
    never = server.submit("true", dependsOn=[{"workload": f"{array}_3"}])

    assert after.output() == "1\n2\n3\n4\n"
    assert outcome(array.get()) == ("Failed", "NonZeroExit", 1)
    assert (array.get()["runs"]["completed"], array.get()["runs"]["failed"]) == (3, 1)
    assert array.run(2).log() == "2\n"
    assert outcome(never.wait())[:2] == ("Stopped", "DependencyNeverSatisfied")


def test_a_signal_and_exec_reach_a_running_pod(server, engine):
    command = "trap 'echo heard; exit 0' USR1; echo ready; sleep 1000 & wait"
    job = server.submit(command, env={"GIVEN": "to the pod"}, workDir="").wait_for_log()
    report = job.wait_for("Running")
    script = 'cat; pwd; echo "$GIVEN, $(id -un), $(hostname)"; echo apart >&2; exit 5'

    result = server.cli.attempt("exec", job, "--", "sh", "-c", script, stdin="typed\n")
    server.cli("signal", job, "USR1")

    user, host = inside(engine, job)
    place = f"{report['workDir']}\nto the pod, {user}, {host}\n"
    assert (result.stdout, result.stderr, result.returncode) == (f"typed\n{place}", "apart\n", 5)
    assert job.output() == "ready\nheard\n"


MEETS_ITS_PEER = """
import os, socket, time
env = os.environ
rank, master = env["DROVER_RANK"], (env["MASTER_ADDR"], int(env["MASTER_PORT"]))
gpus = env.get("CUDA_VISIBLE_DEVICES", "unset")
print(rank, env["RANK"], env["WORLD_SIZE"], env["DROVER_HOSTS"], gpus)
if rank == "0":
    print(socket.create_server(("", master[1])).accept()[0].recv(5).decode())
else:
    while (peer := socket.socket()).connect_ex(master):
        time.sleep(0.05)
    peer.send(b"hello")
"""

SECOND_POD_FAILS = """
    if [ "$DROVER_RANK" = 1 ]; then
      until [ -e up ]; do sleep 0.05; done
      echo 'bad batch' >&2; exit 7
    fi
    trap 'echo peer has gone; exit 1' TERM
    touch up; sleep 1000 & wait
"""


def test_pods_find_each_other_and_the_first_failure_ends_them_all(server, engine):
    pair = {"nodes": 2, "framework": "pytorch"}
    # Kubernetes puts pods on one node if they fit there.
    size = {"gpus": 1 if engine.on_hosts else GPUS_PER_NODE}
    job = server.submit([sys.executable, "-c", MEETS_ITS_PEER], resources=size, distributed=pair)
    failing = server.submit(SECOND_POD_FAILS, distributed={"nodes": 2})

    job.output()
    pods = job.get()["pods"]
    hosts = ",".join(pod["host"] for pod in pods)
    first, second = (job.log(pod=rank).split() for rank in range(2))
    assert (first[:4], first[5:]) == (["0", "0", "2", hosts], ["hello"])
    assert second[:4] == ["1", "1", "2", hosts]
    if engine.on_hosts:
        assert "unset" not in (first[4], second[4])
        assert (pods[0]["node"], first[4]) != (pods[1]["node"], second[4])
    assert len({pod["node"] for pod in pods}) == engine.nodes

    report = failing.wait()
    assert outcome(report) == ("Failed", "NonZeroExit", 7)
    assert [pod["failedFirst"] for pod in report["pods"]] == [False, True]
    assert report["lastLines"] == ["bad batch"]
    assert failing.log(pod=0) == "peer has gone\n"


SCRIPT = """#!/bin/bash
#SBATCH --job-name=script --nodes=2 --ntasks-per-node=2
#SBATCH --output=%x.out --error=%x.err
echo "$SLURM_JOB_NAME $SLURM_JOB_NUM_NODES $SLURM_NTASKS $1"
srun sh -c 'echo task $SLURM_PROCID on node $SLURM_NODEID' | sort
echo apart >&2
exit 3
"""


ONE_NODE_SCRIPT = """#!/bin/bash
#SBATCH --job-name=alone --gpus=1 --output=%x.out --error=%x.err
echo "$SLURM_JOB_NAME $SLURM_JOB_NUM_NODES $1"
echo apart >&2
exit 3
"""


def test_a_job_script_of_one_node_has_its_variables_and_its_output_files(server):
    script = server.write("job.sh", ONE_NODE_SCRIPT)
    job = server.submit_by_cli("-f", script, "--input", script.name, "--", "a b")

    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 3)
    for name, line in (("alone.out", "alone 1 a b"), ("alone.err", "apart")):
        server.cli("cp", f"{job}:{name}", f"fetched-{name}")
        assert server.lines_of(f"fetched-{name}") == [line]
    assert sorted(job.log().splitlines()) == ["alone 1 a b", "apart"]


@only(name for name in SETUPS if ENGINES[name.split()[0]].on_hosts)
def test_a_job_script_starts_its_steps_and_writes_its_output_files(server):
    job = server.submit_by_cli("-f", server.write("job.sh", SCRIPT), "--", "a b")

    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 3)
    lines = ["script 2 4 a b", *(f"task {task} on node {task // 2}" for task in range(4))]
    assert server.lines_of("script.out") == lines
    assert server.lines_of("script.err") == ["apart"]
    assert sorted(job.log().splitlines()) == sorted([*lines, "apart"])
    assert (server.work / "script.out").owner() == OWNER


def test_work_outlives_the_server_and_is_run_and_charged_once(operator, server):
    def submit(ending):
        command = f"echo $DROVER_ID >> ran; sleep 1; {UNTIL_RELEASED}; {ending}"
        return server.submit(command, resources={"gpus": 1})

    lasting, ending = submit("echo done"), submit("echo unheard; touch ended; exit 4")
    lasting.wait_for_log()
    ending.wait_for_log()
    starting = submit("echo done")

    operator.kill()
    ending.release()
    wait_until((server.work / "ended").exists, "the end of one")
    operator.start()

    assert outcome(ending.wait()) == ("Failed", "NonZeroExit", 4)
    assert ending.log() == "ready\nunheard\n"
    for job in (lasting, starting):
        job.wait_for("Running")
        job.release()
    jobs = (lasting, ending, starting)
    assert lasting.output() == starting.output() == "ready\ndone\n"
    assert sorted(server.lines_of("ran")) == sorted(map(str, jobs))
    for job in jobs:
        assert job.charges() == [(1, run_time(job.get()))]


def test_the_charge_is_the_rate_times_the_run_time(server):
    gpus = {"resources": {"gpus": 2}}
    alone = server.submit("sleep 1", **gpus)
    pair = server.submit("sleep 1; exit 1", distributed={"nodes": 2}, **gpus)
    unlaunched = server.submit(["no-such-program"], **gpus)

    for job, rate in ((alone, 2), (pair, 4)):
        report = job.wait()
        assert run_time(report) >= 1
        assert job.charges() == [(1, rate * run_time(report))]
        assert Decimal(report["cost"]) == rate * run_time(report)
    assert (unlaunched.wait()["cost"], unlaunched.charges()) == ("0.000000", [])


def test_deletion_leaves_nothing_behind(server, engine):
    mark = "written-by-the-workload"
    ended = server.submit(f"echo {mark} | tee file", workDir="")
    borrower = server.submit(f"echo {mark}; echo precious > result")
    running = server.submit(f"echo {mark} | tee file; {FOREVER}", workDir="").wait_for_log()
    jobs = [ended, borrower, running]
    ended.output()
    borrower.output()
    jobs.append(server.submit(FOREVER, workDir="", distributed={"nodes": 2}))
    uuids = [job.get()["uuid"] for job in jobs]

    server.cli("delete", *jobs)

    def left():
        paths = [path for path in server.directory.rglob("*") if "store" not in path.parts]
        objects = []
        if not engine.on_hosts:
            paths += server.kube.volumes.rglob("*")
            objects = [each["metadata"] for each in server.objects()]
        named = [*objects, *(path for path in paths if any(uuid in str(path) for uuid in uuids))]
        return named + [path for path in paths if holds(path, mark)]

    for job in jobs:
        job.wait_until_deleted()
    wait_until(lambda: not left(), lambda: f"the removal of {left()}")
    wait_until(lambda: all(node["allocated"]["cpus"] == 0 for node in nodes_of(server)), "room")
    assert server.lines_of("result") == ["precious"]
    assert server.list() == []


def holds(path, text):
    try:
        return path.is_file() and text.encode() in path.read_bytes()
    except FileNotFoundError:
        return False


def test_what_the_engine_cannot_do_is_refused_by_name(server, engine):
    for field, spec in engine.refusals.items():
        plain = {"command": "true", **({} if engine.on_hosts else {"image": server.IMAGE})}
        error = server.api.request("POST", "workloads", {**plain, **spec}).error

        assert error["code"] == "Unsupported", error
        assert error["field"].startswith(field), error
        assert error["hint"]
    assert server.list() == []


@only(AS_ROOT)
def test_two_users_work_as_themselves_and_cannot_touch_each_others(operator, server, engine):
    other = operator.used_by(OTHER)
    server.cli("secret", "set", "key", stdin="hush")
    command = f"id -un; id -G; echo $GIVEN > private; {UNTIL_RELEASED}"
    job = server.submit(
        command.replace("release-", f"{server.work}/release-"),
        workDir="",
        env={"GIVEN": "hush"},
        secretFiles={"KEY": "key"},
    ).wait_for_log()
    private = Path(job.get()["workDir"]) / "private"

    prying = other.submit(f"id -un; cat {private}; grep -rls hus[h] {server.directory}; true")

    user, refusal = prying.output().splitlines()
    # On Kubernetes both have the image's account, and each sees only their own volume.
    apart = (
        (OTHER, "Permission denied") if engine.on_hosts else ("root", "No such file or directory")
    )
    assert (user, refusal) == (apart[0], f"cat: {private}: {apart[1]}")
    for verb in ("logs", "files", "stop", "restart", "delete"):
        other.cli.refused(verb, job)
    other.cli.refused("signal", job, "KILL")
    other.cli.refused("exec", job, "--", "true")
    job.release()
    user, groups, _ = job.output().splitlines()
    if engine.on_hosts:
        assert user == OWNER
        assert "0" not in groups.split()
    assert job.get()["attempt"] == 1
