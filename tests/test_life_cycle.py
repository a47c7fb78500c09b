"""From submission to deletion."""

import re
from pathlib import Path

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, is_alive, outcome, seconds, wait_until
from terminal import Terminal


def test_submit_prints_the_id_alone_and_the_job_goes_through_its_phases(server, cli):
    printed = cli("submit", "--name", "first", "--", "echo", "hello")
    assert re.fullmatch(r"\d+\n", printed)
    job = Workload(server, int(printed))
    cli("wait", job)

    report = cli.json("get", "first")
    assert outcome(report) == ("Completed", None, 0)
    assert (report["type"], report["attempt"], report["cost"]) == ("batch", 1, "0.000000")
    assert report["project"] == report["queue"] == report["pool"] == "default"
    times = [report[name] for name in ("createdAt", "startedAt", "finishedAt")]
    assert all(re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", time) for time in times)
    assert times == sorted(times)
    assert job.phases()[-4:] == ["Pending", "Initializing", "Running", "Completed"]
    assert "Completed" in cli("events", job)
    assert cli("logs", job) == "hello\n"


@pytest.mark.parametrize(("ending", "status"), [("true", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_run_streams_the_output_and_exits_as_the_workload_did(cli, ending, status):
    result = cli.attempt("run", "--", "sh", "-c", f"echo out; echo err >&2; {ending}")

    assert (result.stdout, result.returncode) == ("out\nerr\n", status)


def test_run_exits_with_1_if_the_workload_is_stopped(server, cli):
    with cli.following("run", "--name", "long", "--", "sh", "-c", FOREVER) as (run, seen):
        wait_until(seen, "output")
        cli("stop", "long")
        assert wait_until(run.poll, "run to exit") == 1


def test_ctrl_c_during_run_stops_the_workload(server, cli):
    with Terminal(cli, "run", "--", "sh", "-c", FOREVER) as terminal:
        terminal.expect("ready")
        terminal.type("\x03")
        assert terminal.wait() != 0

    assert outcome(Workload(server, server.list()[0]["id"]).wait())[:2] == ("Stopped", "Cancelled")


@pytest.mark.parametrize(("program", "code"), [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_program_that_cannot_start_is_a_launch_failure_that_names_it(server, program, code):
    report = server.submit([program]).wait()

    assert outcome(report) == ("Failed", "LaunchFailure", code)
    assert program in report["message"]


def test_wait_succeeds_only_if_all_completed_and_gives_124_on_the_time_out(server, cli):
    good, bad, endless = map(server.submit, ["true", "false", FOREVER])

    assert cli.attempt("wait", good).returncode == 0
    assert cli.attempt("wait", good, bad).returncode == 1
    assert cli.attempt("wait", good, endless, "--timeout", "1s").returncode == 124


def test_resume_is_the_next_attempt_in_the_same_directory(server, cli):
    command = f"echo $DROVER_ATTEMPT >> seen; cat seen; [ $DROVER_ATTEMPT = 2 ] || {{ {FOREVER}; }}"
    job = server.submit(command, workDir="").wait_for_log()
    cli("stop", job)
    job.wait_for("Stopped", reason="Cancelled")
    assert server.holds_nothing()

    cli("resume", job)

    assert job.output() == "1\n2\n"
    assert job.phases()[-7:] == (
        ["Stopping", "Stopped", "Resuming", "Pending", "Initializing", "Running", "Completed"]
    )
    assert [pod["phase"] for pod in cli.json("pods", job)["pods"]] == ["Stopped", "Completed"]


def test_a_completed_workload_can_be_restarted_but_not_resumed(server, cli):
    job = server.submit("echo $DROVER_ATTEMPT")
    job.wait()

    assert "restart" in cli.refused("resume", job)
    cli("restart", job)
    assert job.output() == "2\n"


def test_restart_ends_the_old_attempt_before_the_next_begins(server, cli):
    job = server.submit(f"exec 9> lock; flock --nonblock 9 || exit; {FOREVER}").wait_for_log()
    cli("restart", job)

    job.wait_for("Running", attempt=2)
    job.wait_for_log()


def test_a_held_workload_waits_to_be_resumed(server, cli):
    job = server.submit("echo ran", hold=True)
    assert outcome(job.get()) == ("Stopped", "Held", None)

    cli("resume", job)
    assert job.output() == "ran\n"
    assert job.get()["attempt"] == 1


def test_an_update_is_in_force_from_the_next_attempt(server, cli):
    job = server.submit(f"echo $RATE; {FOREVER}", env={"RATE": "old"}).wait_for_log()
    cli("update", job, "-e", "RATE=new")
    report = job.get()
    assert (report["revision"], report["attempt"], report["phase"]) == (2, 1, "Running")

    cli("restart", job)

    job.wait_for_log("new\n")
    assert [pod["revision"] for pod in job.get("pods")["pods"]] == [1, 2]


@pytest.mark.parametrize("patch", [{"type": "training"}, {"resources": {"gpus": 99}}, {"no": 1}])
def test_a_refused_update_changes_nothing(server, api, patch):
    job = server.submit("true", hold=True)
    before = job.get()

    assert api.request("PATCH", job.route, patch).status in (400, 409, 422)
    assert (job.get()["revision"], job.get()["spec"]) == (1, before["spec"])


def test_copy_runs_the_same_spec_under_a_fresh_name(server, cli):
    original = server.submit_by_cli("--name", "one", "--", "printenv", "KEPT", env={"KEPT": "yes"})
    copy = Workload(server, int(cli("copy", original)))

    assert copy.output() == "yes\n"
    assert copy.get()["name"] != "one"
    assert copy.get()["uuid"] != original.get()["uuid"]


def test_the_yaml_of_a_workload_can_be_submitted_again(server, api):
    first = server.submit('echo "$ODD"', env={"ODD": "no: 'yes' #1\n010"}, timeLimit="90s")
    server.write("again.yaml", api.succeed("GET", f"{first.route}/yaml").body)
    second = server.submit_by_cli("-f", "again.yaml")

    assert second.output() == first.output()
    assert second.get()["spec"]["timeLimit"] == first.get()["spec"]["timeLimit"]


def test_a_name_means_the_live_workload_else_the_latest_and_never_several(server, cli):
    live = server.submit(UNTIL_RELEASED, name="twin")
    latest = server.submit("true", name="twin")
    latest.wait()
    assert cli.json("get", "twin")["id"] == live.id

    live.release()
    live.wait()
    assert cli.json("get", "twin")["id"] == latest.id

    both = [server.submit(FOREVER, name="twin") for _ in range(2)]
    error = cli.refused("stop", "twin")
    assert all(str(job) in error for job in both)


def test_retries_back_off_and_end_with_the_first_success(server):
    job = server.submit("[ $DROVER_ATTEMPT = 3 ]", retries=5)
    job.wait_for("Pending", reason="BackOff")

    assert outcome(job.wait()) == ("Completed", None, 0)
    first, second, third = job.get("pods")["pods"]
    assert seconds(second["startedAt"]) - seconds(first["finishedAt"]) > 0.99
    assert seconds(third["startedAt"]) - seconds(second["finishedAt"]) > 1.99


def test_retries_run_out(server, cli):
    result = cli.attempt("run", "--retries", 1, "--", "sh", "-c", "echo $DROVER_ATTEMPT; exit 4")

    assert (result.stdout, result.returncode) == ("1\n2\n", 4)
    assert server.list()[0]["attempt"] == 2


def test_a_stopped_workload_is_not_retried(server):
    job = server.submit(FOREVER, retries=3).wait_for_log()
    job.post("stop")

    report = job.wait()
    assert (report["phase"], report["attempt"]) == ("Stopped", 1)


def test_delete_removes_only_what_drover_made_and_lists_the_row_apart(server, cli, api):
    own = server.submit("mkdir locked; touch locked/file; chmod 0 locked", workDir="")
    borrowed = server.submit("echo precious > result")
    own_directory = Path(own.wait()["workDir"])
    (own_directory / "link").symlink_to(server.work)
    borrowed.wait()

    cli("delete", own, borrowed)
    own.wait_until_deleted()
    borrowed.wait_until_deleted()

    assert not own_directory.exists()
    assert server.lines_of("result") == ["precious"]
    assert not list((server.home / "logs").iterdir())
    assert server.list() == []
    assert cli.json("list", "--deleted")["total"] == 2
    assert own.get("events")["total"] > 0
    assert api.request("POST", f"{own.route}/restart").status in (404, 409)


def test_delete_spares_a_directory_that_drover_made_for_another_workload(server, cli):
    owner = server.submit("echo kept > result", workDir="")
    directory = Path(owner.wait()["workDir"])
    guest = server.submit("true", workDir=str(directory))
    guest.wait()

    cli("delete", guest)
    guest.wait_until_deleted()

    assert (directory / "result").exists()


@pytest.mark.parametrize("queue_is_gone", [False, True])
def test_delete_ends_in_every_phase_and_frees_everything(start_server, queue_is_gone):
    server = start_server(gpus=2, queues=[{"name": "default"}, {"name": "extra"}])

    def submit(command, **spec):
        return server.submit(command, queue="extra", gracePeriod="2s", **spec)

    one_gpu = {"resources": {"gpus": 1}}
    stubborn = f"echo $$ >> pids; trap '' TERM; {FOREVER}"
    jobs = [submit("true"), submit("false"), submit("true", hold=True)]
    server.wait_until_idle()
    running, stopping = (submit(stubborn, **one_gpu).wait_for_log() for _ in range(2))
    backing_off = submit("false", retries=100)
    backing_off.wait_for("Pending", reason="BackOff")
    jobs += [
        running,
        stopping,
        backing_off,
        submit(FOREVER, array="1-100%2"),
        submit("true", dependsOn=[{"workload": str(running)}]),
        submit("true", begin="2099-01-01T00:00:00Z"),
        submit(FOREVER, **one_gpu),
    ]
    if queue_is_gone:
        server.configure(gpus=2).cli("reload")
    stopping.post("stop")

    server.cli("delete", *jobs)
    just_submitted = server.submit(FOREVER)
    server.api.succeed("DELETE", just_submitted.route)

    for job in [*jobs, just_submitted]:
        job.wait_until_deleted()
    assert server.holds_nothing()
    assert not any(map(is_alive, server.lines_of("pids")))
    assert server.submit("echo free", resources={"gpus": 2}).output() == "free\n"


def test_a_deletion_is_finished_after_a_crash(server):
    job = server.submit(f"trap '' TERM; {FOREVER}", gracePeriod="1s", workDir="").wait_for_log()
    reply = server.api.request("DELETE", job.route)
    assert (reply.status, reply.json["phase"]) == (202, "Deleting")
    server.kill()
    server.start()

    job.wait_until_deleted()
    assert not list((server.home / "work").iterdir())


def test_an_update_does_not_change_what_a_running_pod_is_said_to_hold(server):
    job = server.submit(FOREVER, resources={"cpus": 2}).wait_for_log()
    server.cli("update", job, "--cpus", "1")

    assert job.get()["resources"]["cpus"] == 2
