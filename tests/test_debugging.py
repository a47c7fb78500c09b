"""debugOnFailure and idleTimeout, on both engines, on the host and in containers."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from harness import FOREVER, UNTIL_RELEASED, outcome, run_time, seconds, wait_until
from test_notices import mailbox, notices, webhook  # noqa: F401

# So that a GPU costs one credit a second.
PRICE = {"price": {"gpuHour": 3600}}
LONG = {"debugOnFailure": "1h"}
FAILS_ONCE = "echo tried >> evidence; test -e mended || exit 3"
WARNED = "will be stopped at"


@pytest.fixture(params=["local", "slurm"])
def anywhere(request):
    """A server of either engine, whose GPUs have a price."""
    if request.param == "slurm":
        server = request.getfixturevalue("start_slurm_server")(pool=PRICE)
    else:
        pool = {"name": "default", "cpus": 16, "gpus": 8, **PRICE}
        server = request.getfixturevalue("new_server")().configure(pools=[pool]).start()
    server.cli("credit", "grant", "default", 1_000_000)
    return server


def reasons_of(job):
    return [event["reason"] for event in job.get("events")["events"]]


def allocated_gpus(server):
    return sum(node["allocated"]["gpus"] for node in server.api.get("pools")["pools"][0]["nodes"])


def inspect_and_stop(server, job):
    report = job.wait_for("Debugging", reason="NonZeroExit", exitCode=3)
    assert f"drover shell {job}" in report["message"]
    assert seconds(report["debugUntil"]) - seconds(report["startedAt"]) >= 3600 - 1
    assert server.cli("exec", job, "--", "cat", "evidence") == "tried\n"

    again = ["exec", job, "--", "sh", "-c", 'eval "$DROVER_COMMAND"']
    assert server.cli.attempt(*again).returncode == 3
    server.cli("exec", job, "--", "touch", "mended")
    server.cli(*again)
    assert job.get()["phase"] == "Debugging"

    server.cli("stop", job)

    report = job.wait()
    assert outcome(report) == ("Failed", "NonZeroExit", 3)
    assert report["debugUntil"] is None
    assert "kept until" not in report["message"]


def test_a_failed_job_is_entered_and_stays_failed(anywhere):
    job = anywhere.submit(FAILS_ONCE, resources={"gpus": 2}, **LONG)
    job.wait_for("Debugging")
    wait_until(lambda: allocated_gpus(anywhere) == 2, "its GPUs to show")

    inspect_and_stop(anywhere, job)

    assert job.phases()[-4:] == ["Running", "Debugging", "Stopping", "Failed"]
    wait_until(lambda: allocated_gpus(anywhere) == 0, "the GPUs")


def test_a_failed_container_is_kept_with_its_files(container_server):
    job = container_server.submit(f"echo own > /tmp/note; {FAILS_ONCE}", image="busybox", **LONG)
    job.wait_for("Debugging")
    assert container_server.cli("exec", job, "--", "cat", "/tmp/note") == "own\n"

    inspect_and_stop(container_server, job)


def test_a_failed_container_is_kept_on_slurm(lab_image, slurm_server):
    job = slurm_server.submit(FAILS_ONCE, image=str(lab_image), **LONG)
    job.wait_for("Debugging")
    assert slurm_server.cli("exec", job, "--", "cat", "/etc/image").strip()

    inspect_and_stop(slurm_server, job)


def test_the_hold_ends_by_itself_and_is_charged(anywhere):
    # Nothing is left to be given a grace period, so the end must not wait for it.
    options = {"resources": {"gpus": 1}, "debugOnFailure": "3s", "gracePeriod": "5m"}
    job = anywhere.submit("exit 3", **options)
    missing = anywhere.submit(["no-such-program"], **options)

    report = job.wait()

    assert outcome(report) == ("Failed", "NonZeroExit", 3)
    assert run_time(report) >= 3
    assert job.charges() == [(1, Decimal(f"{run_time(report):.3f}"))]
    assert outcome(missing.wait()) == ("Failed", "LaunchFailure", 127)
    assert missing.charges()[0][1] >= 3


def test_a_success_and_a_stop_end_at_once(anywhere):
    good = anywhere.submit("true", **LONG)
    stopped = anywhere.submit(FOREVER, **LONG).wait_for_log()
    stopped.wait_for("Running")

    anywhere.cli("stop", stopped)

    assert outcome(good.wait()) == ("Completed", None, 0)
    assert outcome(stopped.wait())[:2] == ("Stopped", "Cancelled")
    assert "Debugging" not in good.phases() + stopped.phases()


def test_one_pod_of_several_fails_and_all_are_kept(anywhere):
    command = f'if [ "$DROVER_RANK" = 1 ]; then exit 7; fi; {FOREVER}'
    job = anywhere.submit(command, distributed={"nodes": 2}, **LONG)

    report = job.wait_for("Debugging", exitCode=7)

    assert [pod["failedFirst"] for pod in report["pods"]] == [False, True]
    for rank in ("0", "1"):
        assert (
            anywhere.cli("exec", job, "--pod", rank, "--", "printenv", "DROVER_RANK") == f"{rank}\n"
        )
    anywhere.cli("stop", job)
    report = job.wait()
    assert outcome(report) == ("Failed", "NonZeroExit", 7)
    assert [pod["failedFirst"] for pod in report["pods"]] == [False, True]


def test_a_hold_outlives_the_server_and_may_begin_without_it(anywhere):
    held = anywhere.submit("exit 3", **LONG)
    later = anywhere.submit(f"echo ready; {UNTIL_RELEASED}; touch failed; exit 4", **LONG)
    until = held.wait_for("Debugging")["debugUntil"]
    later.wait_for_log()

    anywhere.kill()
    later.release()
    wait_until((anywhere.work / "failed").exists, "the second failure")
    anywhere.start()

    later.wait_for("Debugging", exitCode=4)
    held.wait_for("Debugging", debugUntil=until)
    assert held.phases().count("Debugging") == 1
    anywhere.cli("stop", held, later)
    assert outcome(held.wait()) == ("Failed", "NonZeroExit", 3)
    assert outcome(later.wait()) == ("Failed", "NonZeroExit", 4)


def test_a_pod_with_a_set_up_reports_its_pid(server):
    job = server.submit(f"echo $$; {FOREVER}", idleTimeout="1h").wait_for_log()

    job.wait_for("Running", engineId=job.log().split()[0])


def test_only_the_last_try_is_kept(server):
    job = server.submit("exit 3", retries=1, **LONG)

    job.wait_for("Debugging", attempt=2)

    assert job.phases().count("Debugging") == 1


def test_the_time_limit_ends_a_hold(server):
    job = server.submit("exit 3", timeLimit="2s", **LONG)

    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 3)
    assert "Debugging" in job.phases()


def test_preemption_ends_a_hold_and_does_not_queue_it_again(start_server):
    server = start_server(gpus=1)
    gpu = {"resources": {"gpus": 1}}
    job = server.submit("exit 3", type="training", **gpu, **LONG)
    job.wait_for("Debugging")

    server.submit("true", priority="high", **gpu).output()

    assert (*outcome(job.wait()), job.get()["attempt"]) == ("Failed", "NonZeroExit", 3, 1)


def test_restart_runs_it_again(server):
    job = server.submit(FAILS_ONCE, **LONG)
    job.wait_for("Debugging")
    server.write("mended", "")

    server.cli("restart", job)

    job.wait_for("Completed", attempt=2, exitCode=0)


def test_run_and_wait_return_at_the_failure(server):
    ran = server.cli.attempt(
        "run", "--debug-on-failure", "1h", "--", "sh", "-c", "echo out; exit 3"
    )

    assert (ran.returncode, ran.stdout) == (3, "out\n")
    assert "drover shell 1" in ran.stderr
    assert server.cli.attempt("wait", "1").returncode == 1

    job = server.submit(f"{UNTIL_RELEASED}; exit 3", debugOnFailure="1h").wait_for_log()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(job.get, "wait", timeout="1h")
        job.release()
        assert waiting.result()["phase"] == "Debugging"


def test_an_administrator_caps_the_times(start_server):
    server = start_server(limits={"debugTime": "10m", "idleTime": "2h"})

    def accepted(**spec):
        report = server.api.post("workloads", {"command": "true", "hold": True, **spec})
        return report["spec"], report["warnings"]

    spec, warnings = accepted(**LONG)
    assert (spec["debugOnFailure"], "idleTimeout" in spec) == ("10m", False)
    assert warnings == ["debugOnFailure: this server allows at most 10m, so it has that"]
    assert accepted(type="workspace")[0]["idleTimeout"] == "2h"
    assert accepted(type="workspace", idleTimeout="9h")[0]["idleTimeout"] == "2h"
    assert accepted(type="workspace", idleTimeout="1h")[0]["idleTimeout"] == "1h"


def test_the_owner_is_told_without_asking(start_server, notices, mailbox):  # noqa: F811
    server = start_server(notices=notices)

    server.submit("exit 3", name="fit", **LONG)
    server.submit(FOREVER, name="desk", idleTimeout="2s")

    assert sorted(mail["Subject"] for mail in mailbox.wait_for(2)) == [
        "[Drover] Workload 1 (fit) has failed, and is kept for debugging",
        "[Drover] Workload 2 (desk) is idle, and will be stopped",
    ]


def test_an_idle_workspace_is_warned_then_stopped_and_keeps_its_files(anywhere):
    command = f"echo visit >> visits; wc -l < visits; {FOREVER}"
    job = anywhere.submit(command, type="workspace", idleTimeout="8s")

    assert outcome(job.wait())[:2] == ("Stopped", "Idle")

    warning = next(each for each in job.get("events")["events"] if WARNED in each["message"])
    assert (warning["type"], warning["reason"]) == ("Warning", "Idle")
    anywhere.cli("resume", job)
    job.wait_for_log("2")


def test_work_and_visits_keep_a_workspace_up(server):
    options = {"type": "workspace", "idleTimeout": "10s"}
    busy = server.submit("while :; do :; done", **options)
    visited = server.submit(FOREVER, **options)
    visited.wait_for("Running")
    talk = "while :; do echo here; sleep 0.2; done"

    with server.cli.following("exec", visited, "--", "sh", "-c", talk):
        unused = server.submit(FOREVER, type="workspace", idleTimeout="12s")
        assert outcome(unused.wait())[:2] == ("Stopped", "Idle")
        assert busy.get()["phase"] == visited.get()["phase"] == "Running"

    assert outcome(visited.wait())[:2] == ("Stopped", "Idle")


def test_use_takes_a_warning_back(server):
    job = server.submit(FOREVER, type="workspace", idleTimeout="10s")
    job.wait_for("Running", reason="Idle")

    server.cli("exec", job, "--", "echo", "here")

    wait_until(lambda: "Active" in reasons_of(job), "the warning's end")


def test_a_workspace_does_not_hand_down_its_directory_of_commands(server):
    path = "/tmp/drover-pod-0123/bin:/usr/bin:/bin"
    job = server.submit("echo $PATH", origin={"env": {"PATH": path}})

    assert job.output() == "/usr/bin:/bin\n"
