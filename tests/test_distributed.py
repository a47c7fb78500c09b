"""Several pods that start and end together, and what each framework is told."""

import json
import os
import platform
import re
import shutil
import signal
import sys
import time

import pytest

from harness import (
    FOREVER,
    PATIENCE,
    UNTIL_RELEASED,
    is_alive,
    outcome,
    process_status,
    wait_until,
)
from slurm_shims import Slurm

SHOW_VARIABLES = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]


def spread(nodes, framework=None):
    return {"nodes": nodes, "framework": framework}


def variables_of(job):
    pods = job.wait()["pods"]
    assert job.get()["phase"] == "Completed", job.get()["message"]
    return [json.loads(job.log(pod=pod["rank"])) for pod in pods]


def wait_for_pods(job, count):
    for rank in range(count):
        job.wait_for_log(f"[{rank}] ready")
    return job.wait_for("Running")


def test_each_pod_has_its_own_gpus_and_all_are_counted_and_charged(start_server):
    pool = {"name": "default", "cpus": 8, "gpus": 4, "price": {"gpuHour": 3600}}
    server = start_server(pools=[pool])
    server.cli("credit", "grant", "default", 1000)
    command = f"echo gpus $CUDA_VISIBLE_DEVICES; {UNTIL_RELEASED}"

    job = server.submit_by_cli("--nodes", 2, "-g", 2, "--", "bash", "-c", command)

    report = wait_for_pods(job, 2)
    assert [pod["gpus"] for pod in report["pods"]] == [[0, 1], [2, 3]]
    assert [pod["name"] for pod in report["pods"]] == [f"{job}-1-0", f"{job}-1-1"]
    assert report["resources"]["gpus"] == server.node()["allocated"]["gpus"] == 4
    assert job.log(pod=1) == "gpus 2,3\nready\n"
    job.release()
    report = job.wait()
    assert float(report["cost"]) == pytest.approx(4 * report["runSeconds"])
    assert server.holds_nothing()
    wait_until(lambda: not list((server.home / "attempts").iterdir()), "its directory to go")


def test_work_is_charged_though_another_pod_could_not_be_launched(start_server):
    server = start_server(pools=[{"name": "default", "cpus": 2, "price": {"cpuHour": 3600}}])
    server.cli("credit", "grant", "default", 1000)
    roles = [
        {"name": "broken", "command": ["no-such-program"]},
        {"name": "worker", "command": "echo working; sleep 1000"},
    ]
    # The first pod cannot get as far as its command until its input has a writer.
    os.mkfifo(server.work / "input-0")
    server.write("input-1", "")
    job = server.submit("", streams={"input": "input-%n"}, distributed={"roles": roles})
    wait_until(lambda: "working" in job.log(pod=1), "the second pod")
    time.sleep(0.5)  # The work that is to be paid for.

    (server.work / "input-0").write_text("")

    report = job.wait()
    assert report["reason"] == "LaunchFailure"
    assert float(report["cost"]) == pytest.approx(2 * report["runSeconds"])
    assert report["runSeconds"] >= 0.5


def test_a_helper_that_ignores_term_is_charged_through_its_grace_period(start_server):
    server = start_server(pools=[{"name": "default", "cpus": 2, "price": {"cpuHour": 3600}}])
    server.cli("credit", "grant", "default", 1000)
    roles = [
        {"name": "chief", "command": "until [ -e deaf ]; do sleep 0.05; done"},
        {"name": "ps", "command": "trap '' TERM; touch deaf; sleep 1000"},
    ]

    job = server.submit(
        "", gracePeriod="2s", distributed={"framework": "tensorflow", "roles": roles}
    )

    assert float(job.wait_for("Completed")["cost"]) >= 4


def test_no_pod_starts_until_there_is_room_for_all(start_server):
    server = start_server(gpus=2)
    blocker = server.submit(UNTIL_RELEASED, resources={"gpus": 1}).wait_for_log()

    job = server.submit("true", resources={"gpus": 1}, distributed=spread(2))

    report = job.wait_for("Pending", reason="Resources")
    assert "2 pods start together" in report["message"]
    assert server.node()["allocated"]["gpus"] == 1
    blocker.release()
    assert job.wait()["phase"] == "Completed"


def test_pods_whose_total_does_not_fit_are_refused(start_server):
    cli = start_server(gpus=4).cli

    error = cli.refused("submit", "--nodes", 3, "-g", 2, "--", "true")

    assert "3 pods can never fit together" in error
    assert "6 GPUs and 3 CPUs, and the largest node has 4 GPUs and" in error
    assert "memory" not in error


def test_pods_that_are_placed_together_are_refused_as_pods(start_server):
    sbatch = Slurm(start_server(gpus=4)).sbatch

    def refusal(*options):
        return sbatch.refused("-N2", *options, "--wrap=true")

    together = "2 pods can never fit together: in all they ask for {} GPUs"
    assert together.format(8) in refusal("--exclusive", "--gres=gpu:4")
    assert together.format(5) in refusal("--gpus=5")
    assert "5 GPUs can never fit" in refusal("--exclusive", "--gres=gpu:5")


def test_a_step_finds_the_gpus_of_nodes_of_different_sizes(start_server):
    server = start_server(gpus=3)
    step = "srun -l --gpus-per-task=1 printenv CUDA_VISIBLE_DEVICES"
    script = f"#!/bin/sh\n#SBATCH -N2 -n3 -G3\n{step}; srun true"

    job = server.submit_by_cli("-f", server.write("job.sh", script))

    assert sorted(job.output().splitlines()) == ["0: 0", "1: 1", "2: 2"]
    assert [step["gpus"] for step in job.get("steps")["steps"]] == [3, 3]


@pytest.mark.parametrize("shell", ["/bin/bash -l", "/bin/sh -l", "/usr/bin/env -S bash --login"])
def test_a_login_shell_still_has_the_commands_first_on_its_path(server, shell):
    script = f'#!{shell}\n#SBATCH -N2\nenv sh -c "command -v srun"; echo "$#: $1"; (exit 3)'

    job = server.submit_by_cli("-f", server.write("job.sh", script), "--", "a b")

    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 3)
    assert job.log().splitlines()[-2:] == [f"{server.home}/bin/srun", "1: a b"]


def test_exclusive_pods_divide_the_machine(start_server):
    server = start_server(gpus=4, cpus=8)

    job = server.submit(FOREVER, resources={"exclusive": True}, distributed=spread(2))

    pods = wait_for_pods(job, 2)["pods"]
    assert [(pod["gpus"], pod["resources"]["cpus"]) for pod in pods] == [([0, 1], 4), ([2, 3], 4)]


@pytest.mark.parametrize("as_root", [True, False])
def test_host_names_differ_and_resolve_to_loopback(new_server, request, as_root):
    account = None
    if as_root:
        request.getfixturevalue("mounts")
    elif os.geteuid() == 0:
        account = request.getfixturevalue("accounts")[0]
    server = new_server(account=account).configure().start()
    program = (
        "import os, socket; hosts = os.environ['DROVER_HOSTS'].split(',');"
        "print(socket.gethostname(), *map(socket.gethostbyname, hosts))"
    )

    job = server.submit_by_cli("--nodes", 2, "--", sys.executable, "-c", program)

    hosts = [pod["host"] for pod in job.wait()["pods"]]
    seen = [job.log(pod=host).split() for host in hosts]
    assert [words[1:] for words in seen] == [["127.0.0.1", "127.0.0.2"]] * 2
    assert [words[0] for words in seen] == (hosts if as_root else [platform.node()] * 2)
    assert len(set(hosts)) == 2


def test_pytorch_pods_get_what_env_and_torchrun_read(start_server):
    server = start_server(gpus=4)

    job = server.submit(SHOW_VARIABLES, resources={"gpus": 2}, distributed=spread(2, "pytorch"))

    first, second = variables_of(job)
    assert [first[name] for name in ("RANK", "PET_NODE_RANK", "LOCAL_RANK")] == ["0", "0", "0"]
    assert [second[name] for name in ("RANK", "PET_NODE_RANK", "LOCAL_RANK")] == ["1", "1", "0"]
    for env in (first, second):
        assert env["WORLD_SIZE"] == env["PET_NNODES"] == env["PET_NPROC_PER_NODE"] == "2"
        assert env["MASTER_ADDR"] == env["PET_MASTER_ADDR"] == job.get()["pods"][0]["host"]
        assert env["MASTER_PORT"] == env["PET_MASTER_PORT"] == first["DROVER_PORT"]


def test_jax_and_xgboost_pods_name_their_coordinator(server):
    jax = variables_of(server.submit(SHOW_VARIABLES, distributed=spread(2, "jax")))
    xgboost = variables_of(server.submit(SHOW_VARIABLES, distributed=spread(3, "xgboost")))

    host, port = jax[0]["DROVER_HOSTS"].split(",")[0], jax[0]["DROVER_PORT"]
    assert [(env["PROCESS_ID"], env["NUM_PROCESSES"]) for env in jax] == [("0", "2"), ("1", "2")]
    assert (jax[1]["COORDINATOR_ADDRESS"], jax[1]["COORDINATOR_PORT"]) == (host, port)
    assert jax[1]["JAX_COORDINATOR_ADDRESS"] == f"{host}:{port}"
    first, *others = xgboost[2]["DROVER_HOSTS"].split(",")
    assert xgboost[2]["MASTER_ADDR"] == xgboost[2]["DMLC_TRACKER_URI"] == first
    assert xgboost[2]["MASTER_PORT"] == xgboost[2]["DMLC_TRACKER_PORT"] == xgboost[0]["DROVER_PORT"]
    assert xgboost[2]["WORKER_ADDRS"].split(",") == others
    assert (xgboost[2]["RANK"], xgboost[2]["DMLC_NUM_WORKER"]) == ("2", "3")


def test_roles_have_their_own_commands_and_sizes_and_servers_end_with_the_work(start_server):
    server = start_server(gpus=2, cpus=5)
    show = 'echo "$TF_CONFIG"'
    roles = [
        {"name": "chief", "command": f"until [ -e served ]; do sleep 0.05; done; {show}"},
        {"name": "worker", "replicas": 2, "resources": {"gpus": 1}},
        {"name": "ps", "command": f"{show}; touch served; sleep 1000", "resources": {"cpus": 2}},
    ]

    job = server.submit(show, distributed={"framework": "tensorflow", "roles": roles})

    configs = variables_of(job)
    pods = job.get()["pods"]
    assert [(pod["role"], pod["gpus"], pod["resources"]["cpus"]) for pod in pods] == [
        ("chief", [], 1),
        ("worker", [0], 1),
        ("worker", [1], 1),
        ("ps", [], 2),
    ]
    assert [tuple(config["task"].values()) for config in configs] == [
        ("chief", 0),
        ("worker", 0),
        ("worker", 1),
        ("ps", 0),
    ]
    cluster = configs[0]["cluster"]
    assert all(config["cluster"] == cluster for config in configs)
    addresses = [*cluster["chief"], *cluster["worker"], *cluster["ps"]]
    assert [address.split(":")[0] for address in addresses] == [pod["host"] for pod in pods]
    assert len({address.split(":")[1] for address in addresses}) == 4


@pytest.mark.parametrize(
    ("distributed", "line", "words"),
    [
        ("roles:\n    - name: Worker", 4, "cannot be a role's name"),
        ("roles:\n    - name: a\n    - name: a", 5, "an earlier role has that name"),
        ("roles:\n    - name: a\n      replicas: 0", 5, "must be from 1"),
        ("roles:\n    - name: a\n      resources: {cpus: 0}", 5, "at least 0.01 CPUs"),
        ("nodes: 3\n  roles: [{name: a}]", 3, "the roles have 1 pod"),
        ("framework: tensorflow\n  roles: [{name: workers}]", 4, "did you mean worker?"),
        ("framework: mpi\n  roles: [{name: a}, {name: b, command: x}]", 4, "first role's command"),
        ("roles: [{name: a}, {name: b, resources: {gpus: 0.5}}]", 3, "parts of GPUs"),
    ],
)
def test_a_bad_role_is_refused_at_its_line(offline, distributed, line, words):
    offline.write("spec.yaml", f"command: 'true'\ndistributed:\n  {distributed}\n")

    error = offline.cli.refused("check", "spec.yaml")

    assert f"spec.yaml:{line}: distributed." in error
    assert words in error


def test_concurrent_jobs_can_each_bind_the_port_that_they_were_given(start_server):
    """Eight pods are on the halves of four cards, and four more on one card."""
    server = start_server(gpus=5)
    bind = (
        "import os, socket, time; listener = socket.socket();"
        "listener.bind(('', int(os.environ['DROVER_PORT']))); listener.listen();"
        "print('ready ' + os.environ['MASTER_PORT'], flush=True); time.sleep(1000)"
    )

    jobs = [
        server.submit(
            [sys.executable, "-c", bind],
            resources={"gpus": share},
            distributed=spread(2, "pytorch"),
        )
        for share in (0.5, 0.5, 0.5, 0.5, 0.25, 0.25)
    ]

    for job in jobs:
        wait_for_pods(job, 2)
    assert len({job.log(pod=0) for job in jobs}) == len(jobs)
    assert all(job.log(pod=0) == job.log(pod=1) for job in jobs)


def test_the_first_failure_stops_all_and_is_reported_with_its_last_lines(server):
    command = """
        if [ "$DROVER_RANK" = 1 ]; then
          until [ -e up-0 ] && [ -e up-2 ]; do sleep 0.05; done
          seq 20; echo 'ValueError: bad batch' >&2; exit 7
        fi
        trap 'echo peer has gone; exit 1' TERM
        touch "up-$DROVER_RANK"; sleep 1000 & wait"""

    result = server.cli.attempt("run", "--name", "train", "--nodes", 3, "--", "bash", "-c", command)

    assert result.returncode == 7
    assert "[1] ValueError: bad batch\n" in result.stdout
    assert "Pod 1 failed first" in result.stderr
    report = server.cli.json("get", "train")
    assert outcome(report) == ("Failed", "NonZeroExit", 7)
    assert 'Its last line: "ValueError: bad batch"' in report["message"]
    assert report["lastLines"] == [*map(str, range(12, 21)), "ValueError: bad batch"]
    assert [(pod["exitCode"], pod["failedFirst"]) for pod in report["pods"]] == [
        (1, False),
        (7, True),
        (1, False),
    ]
    assert "  20\n  ValueError: bad batch\n" in server.cli("get", "train")
    assert server.holds_nothing()


def test_a_pod_that_lingers_after_failing_is_still_the_first(server):
    command = """
        if [ "$DROVER_RANK" = 0 ]; then echo $$ > first; sleep 1000 & exit 3; fi
        until [ -s first ] && ! kill -0 "$(cat first)"; do sleep 0.05; done; sleep 0.05; exit 4"""

    assert outcome(server.submit(command, distributed=spread(2)).wait())[2] == 3


def test_last_lines_are_for_the_owner_alone(server, accounts):
    owner, other = (server.cli_as(account) for account in accounts)
    command = "cat private; exit 1"
    server.write("private", "the-private-line\n")
    owner.attempt("run", "--name", "mine", "--nodes", 2, "--", "sh", "-c", command)

    assert "the-private-line" in owner("get", "mine", "--json")
    for words in (["get", "mine"], ["events", "mine"], ["list"]):
        assert "the-private-line" not in other.attempt(*words, "--json").stdout


def test_a_retry_restarts_all_pods_together(server):
    command = """
        echo "$DROVER_ATTEMPT $DROVER_RANK" >> starts
        [ "$DROVER_ATTEMPT" = 2 ] && exit
        [ "$DROVER_RANK" = 0 ] && exec sleep 1000
        until grep -q '1 0' starts; do sleep 0.05; done; exit 1"""

    job = server.submit(command, retries=1, distributed=spread(2))

    assert job.wait_for("Completed")["attempt"] == 2
    assert sorted(server.lines_of("starts")) == ["1 0", "1 1", "2 0", "2 1"]
    page = job.get("pods", offset=1, limit=2)
    assert [pod["name"] for pod in page["pods"]] == [f"{job}-1-1", f"{job}-2-0"]
    assert page["total"] == 4


def test_a_pod_that_succeeds_does_not_end_the_others(server):
    job = server.submit(
        f'[ "$DROVER_RANK" = 0 ] && {{ echo $$ > first; exit; }}; {UNTIL_RELEASED}; echo finished',
        distributed=spread(2),
    )
    wait_until(lambda: (pid := server.lines_of("first")) and not is_alive(pid[0]), "pod 0 to end")

    job.release()

    assert job.output() == "[1] ready\n[1] finished\n"


def test_stop_and_the_time_limit_end_every_pod(server):
    stopped = server.submit(FOREVER, distributed=spread(2))
    timed = server.submit(FOREVER, timeLimit="1s", distributed=spread(2))
    wait_for_pods(stopped, 2)

    stopped.post("stop")

    assert outcome(stopped.wait()) == ("Stopped", "Cancelled", 143)
    assert outcome(timed.wait()) == ("Failed", "TimeLimit", 143)
    assert server.holds_nothing()


def test_a_lost_runner_fails_the_attempt_and_stops_the_rest(server):
    job = server.submit(f"echo $$ > pid-$DROVER_RANK; {FOREVER}", distributed=spread(2))
    wait_for_pods(job, 2)
    pids = [int(server.lines_of(f"pid-{rank}")[0]) for rank in range(2)]

    os.kill(int(process_status(pids[1])["PPid"]), signal.SIGKILL)

    assert outcome(job.wait())[:2] == ("Failed", "NodeFailure")
    assert not any(map(is_alive, pids))


def test_a_failure_while_the_server_is_away_is_acted_on_when_it_is_back(start_server):
    server = start_server(gpus=3)
    roles = [
        {"name": "a", "command": FOREVER, "resources": {"gpus": 2}},
        {"name": "b", "command": f"echo $$ > b; {UNTIL_RELEASED}; exit 5"},
    ]
    failing = server.submit("", distributed={"roles": roles})
    steady = server.submit(UNTIL_RELEASED, resources={"gpus": 0.5}, distributed=spread(2))
    wait_for_pods(failing, 2)
    wait_for_pods(steady, 2)
    assert server.node()["allocated"]["gpus"] == 3

    server.kill()
    failing.release()
    wait_until(lambda: not is_alive(server.lines_of("b")[0]), "pod 1 to fail")
    server.start()

    assert outcome(failing.wait()) == ("Failed", "NonZeroExit", 5)
    assert server.node()["allocated"]["gpus"] == 1
    steady.release()
    assert steady.output() == "[0] ready\n[1] ready\n"


def test_each_pod_starts_once_and_agrees_with_its_peers_across_sigkills(server):
    command = 'echo "$DROVER_RANK $MASTER_PORT" >> "starts-$DROVER_ID"'
    jobs = []
    for _ in range(8):
        jobs += [server.submit(command, distributed=spread(8, "pytorch")) for _ in range(2)]
        server.kill()
        server.start()

    for job in jobs:
        assert outcome(job.wait()) == ("Completed", None, 0)
        ranks, ports = zip(*map(str.split, server.lines_of(f"starts-{job}")), strict=True)
        assert sorted(ranks) == list("01234567")
        assert len(set(ports)) == 1


def test_logs_are_merged_by_whole_lines_or_read_by_pod(server):
    command = r"printf 'a%s\r\n10%%\r20%%\nunfinished' $DROVER_RANK"
    job = server.submit(command, distributed=spread(2))
    job.wait()

    merged = server.cli("logs", job, text=False)

    assert merged == b"".join(
        f"[{rank}] a{rank}\r\n[{rank}] 10%\r[{rank}] 20%\n[{rank}] unfinished\n".encode()
        for rank in range(2)
    )
    assert server.cli("logs", job, "--tail", 1) == "[0] unfinished\n[1] unfinished\n"
    assert server.cli("logs", job, "--pod", 1, text=False) == b"a1\r\n10%\r20%\nunfinished"
    assert job.log(pod=f"{job}-1-1") == job.log(pod=1)
    assert job.log(merge="false") == job.log(pod=0)
    assert 'no pod "2"' in server.cli.refused("logs", job, "--pod", 2)


def test_a_merged_log_is_followed_across_a_restart_with_nothing_lost_or_repeated(server):
    job = server.submit(
        f"seq $((DROVER_RANK + 1)); {UNTIL_RELEASED}; echo last", distributed=spread(2)
    )
    with server.cli.following("logs", "-f", job) as (follower, seen):
        wait_until(lambda: seen().count("ready") == 2, "both pods' lines")
        server.kill()
        server.start()
        job.release()
        assert follower.wait(PATIENCE) == 0
        assert sorted(seen().splitlines()) == sorted(job.log().splitlines())
        assert len(seen().splitlines()) == 7


def test_exec_enters_the_chosen_pod(server):
    job = server.submit(FOREVER, distributed=spread(2))
    wait_for_pods(job, 2)

    assert server.cli("exec", job, "--", "printenv", "DROVER_RANK") == "0\n"
    assert server.cli("exec", job, "--pod", 1, "--", "printenv", "DROVER_RANK") == "1\n"


def test_the_time_limit_is_announced_by_a_signal(server):
    job = server.submit(
        "trap 'echo saving; exit 0' USR1; sleep 1000 & wait",
        timeLimit="30s",
        timeLimitSignal={"signal": "USR1", "before": "20s"},
    )

    assert job.output() == "saving\n"
    assert job.get()["runSeconds"] >= 10


@pytest.fixture
def ddp(server, examples, torch):
    for name in ("ddp.py", "ddp.sbatch"):
        shutil.copy(examples / name, server.work)


def assert_one_model(log, size):
    found = re.findall(rf"rank (\d) of {size} on \S+: y = (\S+) x \+ (\S+)", log)
    assert sorted(int(rank) for rank, _, _ in found) == list(range(size)), log
    assert len({(weight, bias) for _, weight, bias in found}) == 1
    assert float(found[0][2]) == pytest.approx(1, abs=0.01)


@pytest.mark.usefixtures("ddp")
@pytest.mark.parametrize(
    "launcher", [[sys.executable], ["torchrun", "--redirects", "1", "--tee", "1"]]
)
def test_pytorch_ddp_by_framework(server, launcher):
    job = server.submit_by_cli("--nodes", 2, "--framework", "pytorch", "--", *launcher, "ddp.py")

    job.wait(patience=300)

    assert_one_model(job.output(), 2)


@pytest.mark.usefixtures("ddp")
def test_pytorch_ddp_by_script(server):
    job = server.submit_by_cli("-f", "ddp.sbatch")

    job.wait(patience=300)

    assert_one_model(job.output(), 2)
    assert len(job.get()["pods"]) == 2
