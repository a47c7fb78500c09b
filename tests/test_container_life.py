"""How a pod's containers start, take signals and end, whatever their runtime."""

import contextlib
import os
import signal

import pytest

from container_images import BUILD, Image, Layer
from daemon_runtime import DaemonRuntime
from harness import FOREVER, is_alive, outcome, process_status, wait_until

# A parent and its child, which survive every signal and say which they get.
LISTENER = """
import os, signal
wanted = {signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
name = "parent" if os.fork() else "child"
os.write(1, f"{name} ready\\n".encode())
while True:
    os.write(1, f"{name} {signal.Signals(signal.sigwait(wanted)).name}\\n".encode())
"""

# A worker that has left its session and ignores TERM, as torchrun's may.
WORKER = """setsid sh -c 'trap "" TERM; echo $$ >> workers; exec sleep 1000' & wait"""


@pytest.fixture
def runtime(sandbox, machine, cleanup):
    return cleanup.enter_context(contextlib.closing(DaemonRuntime(sandbox / "runtime", machine)))


@pytest.fixture
def daemon_server(runtime, start_container_server):
    return start_container_server()


def start_listener(server, **spec):
    job = server.submit(["python3", "-c", LISTENER], image="python", gracePeriod="3s", **spec)
    return job.wait_for_log("parent ready").wait_for_log("child ready")


def heard(job):
    return sorted(line for line in job.log().splitlines() if " SIG" in line)


def processes_with(machine, words):
    return [pid for pid, line in machine.processes().items() if words in line]


def test_the_true_exit_code_and_signal_are_reported(container_server):
    exits = container_server.submit("echo out; echo error >&2; exit 125", image="busybox")
    dies = container_server.submit("kill -SEGV $$", image="busybox")
    pretends = container_server.submit("exit 139", image="busybox")

    assert outcome(exits.wait()) == ("Failed", "NonZeroExit", 125)
    assert exits.log() == "out\nerror\n"
    assert (dies.wait()["exitCode"], dies.get()["signal"]) == (139, signal.SIGSEGV)
    assert (pretends.wait()["exitCode"], pretends.get()["signal"]) == (139, None)


def test_text_runs_in_the_best_shell_of_the_image_with_the_pods_variables(container_server):
    line = 'echo "$0 $GREETING $GIVEN" > /dev/stdout'
    plain = container_server.submit(line, image="lab/greeter", env={"GIVEN": "a 'b'"})
    rich = container_server.submit(line, image="python", env={"GREETING": "hi", "GIVEN": "c"})

    assert plain.output() == "/bin/sh hello a 'b'\n"
    assert rich.output() == "/bin/bash hi c\n"


def test_a_script_has_its_arguments_its_umask_and_its_streams(container_server):
    container_server.write("in.txt", "from a file\n")
    job = container_server.submit(
        "",
        script='#!/bin/sh\ncat; umask; echo "$1"; echo apart >&2\n',
        args=["an argument"],
        image="busybox",
        origin={"umask": 0o027},
        streams={"input": "in.txt", "output": "out.txt", "error": "error.txt"},
    )

    assert "an argument" in job.output()
    assert container_server.lines_of("out.txt") == ["from a file", "0027", "an argument"]
    assert container_server.lines_of("error.txt") == ["apart"]


def test_an_image_needs_no_shell_and_a_missing_command_is_127(container_server, registry):
    program = {"/sleep": (BUILD / "containers/busybox").read_bytes()}
    registry.push("life/bare:1", Image([Layer(program)]))
    works = container_server.submit(["/sleep", "0"], image="life/bare:1")
    missing = container_server.submit(["absent"], image="life/bare:1")
    text = container_server.submit("true", image="life/bare:1")

    assert works.output() == ""
    assert outcome(missing.wait()) == outcome(text.wait()) == ("Failed", "LaunchFailure", 127)
    assert 'cannot run "absent"' in missing.get()["message"]
    assert "the image has no shell" in text.get()["message"]


def test_init_containers_come_first_and_side_containers_end_with_the_main_one(container_server):
    helper = "trap 'echo stopped; exit' TERM; echo $ROLE >> order; sleep 1000 & wait"
    job = container_server.submit(
        "until grep -q helper order && [ -e go ]; do sleep 0.05; done; cat order",
        image="busybox",
        containers=[
            {"name": "helper", "command": helper, "env": {"ROLE": "helper"}},
            {"name": "first", "command": "echo first >> order; echo prepared", "init": True},
            {"name": "broken", "command": "echo why; exit 4"},
            {"name": "second", "command": "echo second >> order", "init": True},
        ],
    )
    job.wait_for_log('the container "broken" exited with code 4')
    container_server.write("go", "")
    cli = container_server.cli

    assert job.output().endswith("first\nsecond\nhelper\n")
    assert cli("logs", job, "--container", "main") == job.log()
    assert cli("logs", job, "--container", "helper") == "stopped\n"
    assert cli("logs", job, "-c", "first", "--follow") == "prepared\n"
    assert "main, helper, first, broken, second" in cli.refused("logs", job, "-c", "../x")
    (pod,) = job.get("pods")["pods"]
    assert pod["image"] == "busybox"
    assert pod["containers"] == ["main", "helper", "first", "broken", "second"]
    assert "main,helper,first,broken,second  busybox" in cli("pods", job)


def test_an_init_container_that_fails_is_the_end(container_server):
    init = {"name": "fetch", "command": "exit 7", "init": True}
    job = container_server.submit("touch ran", image="busybox", containers=[init])

    assert outcome(job.wait()) == ("Failed", "LaunchFailure", 7)
    assert 'the init container "fetch" exited with code 7' in job.get()["message"]
    assert not (container_server.work / "ran").exists()


def test_what_a_command_leaves_behind_is_stopped_and_does_not_change_its_status(container_server):
    left = "trap 'echo stopped' TERM; touch up; while :; do sleep 1; done"
    command = f"({left}) & until [ -e up ]; do sleep 0.05; done"
    job = container_server.submit(command, image="busybox", gracePeriod="2s")

    assert "stopped" in job.output()


def test_each_signal_comes_once_and_kill_follows_the_grace_period(container_server):
    job = start_listener(container_server)
    container_server.cli("signal", job, "USR1")
    container_server.cli("signal", job, "USR2", "--to", "all")
    job.wait_for_log("parent SIGUSR2").wait_for_log("child SIGUSR2")
    container_server.cli("stop", job)

    assert outcome(job.wait()) == ("Stopped", "Cancelled", 137)
    assert heard(job) == [
        *("child SIGTERM", "child SIGUSR2"),
        *("parent SIGTERM", "parent SIGUSR1", "parent SIGUSR2"),
    ]


def test_the_warning_comes_before_the_time_limit(container_server):
    job = container_server.submit(
        "trap 'echo warned; exit 0' USR1; sleep 1000 & wait",
        image="busybox",
        timeLimit="30s",
        timeLimitSignal={"signal": "USR1", "before": "29s"},
    )

    assert job.output() == "warned\n"


def test_slurms_own_term_leaves_podman_its_grace_period(new_lab, equip_lab, start_slurm_server):
    lab = new_lab(accounting=False, KillWait=30)
    server = start_slurm_server(lab, containers=equip_lab(lab))
    job = start_listener(server.used_by("nobody"))
    job.wait_for("Running")
    assert server.cli("exec", job, "--", "cat", "/etc/image") == "python\n"
    lab.run("scancel", job.get()["engineId"])

    assert job.wait()["exitCode"] == 137
    assert heard(job) == ["child SIGTERM", "parent SIGTERM"]


@pytest.mark.parametrize("stopper", ["drover", "scancel"])
def test_term_comes_once_under_apptainer_on_slurm(lab_image, slurm_server, lab, stopper):
    command = "trap 'cat /etc/image' TERM; echo ready; while :; do sleep 1 & wait; done"
    job = slurm_server.used_by("nobody").submit(command, image=lab_image, gracePeriod="2s")
    job.wait_for_log().wait_for("Running")
    if stopper == "drover":
        slurm_server.cli("stop", job)
    else:
        lab.run("scancel", job.get()["engineId"])

    assert job.wait()["exitCode"] == 137
    assert job.log().count("busybox") == 1


@pytest.mark.parametrize("victim", ["pod-supervisor", "pod-runner", "client"])
@pytest.mark.parametrize("kind", ["container_server", "daemon_server"])
def test_a_container_ends_when_what_watches_it_is_killed(request, machine, kind, victim):
    server = request.getfixturevalue(kind)
    job = server.submit("echo ready $$; exec sleep 1000", image="busybox").wait_for_log()
    job.wait_for("Running")
    names = {pid: process_status(pid).get("Name") for pid in machine.processes()}
    (supervisor,) = [pid for pid, name in names.items() if name == "pod-supervisor"]
    (client,) = [pid for pid in names if process_status(pid).get("PPid") == str(supervisor)]
    runner = int(process_status(supervisor)["PPid"])
    if kind == "daemon_server":
        worker = int(job.log().split()[1])
    else:
        (worker,) = [pid for pid, name in names.items() if name == "sleep"]

    os.kill(
        {"pod-supervisor": supervisor, "pod-runner": runner}.get(victim, client), signal.SIGKILL
    )

    assert job.wait()["phase"] == "Failed"
    wait_until(lambda: not is_alive(worker), "the end of the container's command")


def test_a_stop_ends_the_workers_of_a_daemon_on_every_rank(daemon_server, machine):
    gang = {"framework": "pytorch", "nodes": 3}
    job = daemon_server.submit(WORKER, image="busybox", distributed=gang, gracePeriod="1s")
    wait_until(lambda: len(daemon_server.lines_of("workers")) == 3, job.log)
    workers = set(map(int, daemon_server.lines_of("workers")))
    assert all(map(is_alive, workers)) and not workers & machine.processes().keys()

    daemon_server.cli("stop", job)

    assert job.wait()["phase"] == "Stopped"
    wait_until(lambda: not any(map(is_alive, workers)), "the end of every worker")


def test_a_stop_ends_the_workers_of_podman_on_every_rank(container_server, machine):
    gang = {"framework": "pytorch", "nodes": 2}
    job = container_server.submit(WORKER, image="busybox", distributed=gang, gracePeriod="1s")
    wait_until(lambda: len(container_server.lines_of("workers")) == 2, job.log)
    workers = processes_with(machine, "sleep 1000")
    assert len(workers) >= 2

    container_server.cli("stop", job)

    assert job.wait()["phase"] == "Stopped"
    assert not any(map(is_alive, workers))
    assert machine.run("podman", "ps", "--all", "--quiet") == ""


def test_a_term_that_misses_a_daemons_container_is_passed_on(daemon_server, machine):
    job = start_listener(daemon_server)
    (supervisor,) = [
        pid for pid in machine.processes() if process_status(pid).get("Name") == "pod-supervisor"
    ]
    runner = int(process_status(supervisor)["PPid"])
    for pid in [*processes_with(machine, "--inside"), supervisor, runner]:
        os.kill(pid, signal.SIGTERM)

    assert job.wait()["exitCode"] == 137
    assert heard(job) == ["child SIGTERM", "parent SIGTERM"]


def test_a_runtime_that_fails_is_told_from_a_command_that_fails(daemon_server, runtime):
    failed = daemon_server.submit("exit 3", image="busybox")
    assert outcome(failed.wait()) == ("Failed", "NonZeroExit", 3)
    assert len(runtime.containers) == 1

    runtime.refusal.write_text("Error: the daemon has run out of locks\n")
    refused = daemon_server.submit(FOREVER, image="busybox", debugOnFailure="10m")

    assert outcome(refused.wait())[:2] == ("Failed", "LaunchFailure")
    assert "the daemon has run out of locks" in refused.get()["message"]


def test_a_failed_pod_keeps_its_containers_for_debugging(container_server):
    job = container_server.submit(
        "echo ran >> /tmp/inside; wc -l < /tmp/inside; exit 6",
        image="busybox",
        containers=[{"name": "helper", "command": FOREVER}],
        debugOnFailure="10m",
    )
    job.wait_for("Debugging", exitCode=6)
    cli = container_server.cli

    again = cli.attempt("exec", job, "--", "sh", "-c", 'eval "$DROVER_COMMAND"')
    assert (again.stdout, again.returncode) == ("2\n", 6)
    assert "sleep 1000" in cli("exec", job, "-c", "helper", "--", "ps")
    cli("stop", job)
    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 6)


def test_exec_waits_for_a_container_that_has_not_started_yet(container_server):
    first = {"name": "first", "init": True, "command": "sleep 2"}
    job = container_server.submit(FOREVER, image="busybox", containers=[first])
    job.wait_for("Running")

    assert container_server.cli("exec", job, "--", "echo", "inside") == "inside\n"
