"""Whatever fails on a Slurm pool, no job is lost, run twice or charged twice."""

import time

import pytest

from harness import FOREVER, UNTIL_RELEASED, outcome, run_time, seconds, wait_until
from slurm_pool import ONE_GPU, PRICE, QUICK_REQUEUE, assert_charged_as_slurm_ran, funded
from slurm_shims import Slurm

# Slurm counts whole seconds, and less than one would be free.
NOTES_ITS_START = 'echo "$DROVER_ID $DROVER_ATTEMPT" >> starts; sleep 1'

UNANSWERED = "echo 'error: Socket timed out on send/recv operation' >&2; exit 1"


@pytest.fixture
def server(start_slurm_server):
    return funded(start_slurm_server(pool=PRICE, wrapped=True, slurm={"commandTimeout": "3s"}))


def submit(server, command="true"):
    return server.submit(f"{NOTES_ITS_START}; {command}", **ONE_GPU)


def attempts_started(job):
    starts = map(str.split, job.server.lines_of("starts"))
    return [int(attempt) for workload, attempt in starts if workload == str(job)]


def assert_ran_once(job):
    assert outcome(job.wait()) == ("Completed", None, 0)
    assert attempts_started(job) == [1]
    assert_charged_as_slurm_ran(job, "COMPLETED")


def intercept_next_submission(server, script):
    """Trials, and the submissions after this one, go to the real sbatch."""
    is_first = f"mkdir {server.work}/intercepted 2> /dev/null"
    server.commands.intercept(
        "sbatch", f'case "$*" in *--test-only*) ;; *) if {is_first}; then {script}; fi;; esac'
    )


def until_exists(path):
    return f"until [ -e {path} ]; do sleep 0.05; done"


def test_a_killed_node_fails_plain_work_and_requeues_a_script_that_allows_it(
    new_lab, start_slurm_server
):
    lab = new_lab(SlurmdTimeout=10, TCPTimeout=2, MessageTimeout=10, **QUICK_REQUEUE)
    server = funded(start_slurm_server(lab, pool=PRICE))
    lab.run("scontrol", "update", "NodeName=lab-1", "State=DRAIN", "Reason=for now")
    body = f"{NOTES_ITS_START}; [ $DROVER_ATTEMPT = 2 ] || {{ {FOREVER}; }}"
    plain = submit(server, FOREVER)
    script = Slurm(server).submit("--requeue", "--gres=gpu:1", "--wrap", body)
    for job in (plain, script):
        job.wait_for_log()
    lab.run("scontrol", "update", "NodeName=lab-1", "State=RESUME")

    lab.kill_node("lab-2")

    assert outcome(plain.wait(patience=120)) == ("Failed", "NodeFailure", None)
    assert plain.log() == "ready\n"
    wait_until(lambda: server.nodes()[1]["outage"], lambda: f"an outage in {server.nodes()}")
    script.wait_for("Completed", attempt=2)
    pods = script.get("pods")["pods"]
    assert [(pod["node"], pod["reason"]) for pod in pods] == [
        ("lab-2", "NodeFailure"),
        ("lab-1", None),
    ]

    lab.revive_node("lab-2")
    wait_until(lambda: not server.nodes()[1]["outage"], lambda: f"health in {server.nodes()}")
    assert server.submit("true", distributed={"nodes": 2}).wait()["phase"] == "Completed"
    assert (attempts_started(plain), attempts_started(script)) == ([1], [1, 2])
    assert_charged_as_slurm_ran(plain, "NODE_FAIL")
    assert_charged_as_slurm_ran(script, "NODE_FAIL", "COMPLETED")


def test_a_requeue_that_the_server_missed_is_two_attempts_without_slurmdbd(
    new_lab, start_slurm_server
):
    lab = new_lab(accounting=False, **QUICK_REQUEUE)
    server = funded(start_slurm_server(lab, pool=PRICE))
    body = f"{NOTES_ITS_START}; [ $DROVER_ATTEMPT = 2 ] || {{ {FOREVER}; }}"
    job = Slurm(server).submit("--requeue", "--gres=gpu:1", "--wrap", body).wait_for_log()
    slurm_id = job.wait_for("Running")["engineId"]

    server.kill()
    lab.run("scontrol", "requeue", slurm_id)
    lab.wait_for_state(slurm_id, "COMPLETED")
    server.start()

    job.wait_for("Completed", attempt=2)
    first, second = job.get("pods")["pods"]
    assert (first["reason"], attempts_started(job)) == ("Requeued", [1, 2])
    assert seconds(first["finishedAt"]) < seconds(second["startedAt"])
    assert job.charges() == [(1, run_time(first)), (2, run_time(second))]


def test_work_goes_on_while_the_controller_is_stopped(server, lab):
    lasting, ending, stopped = (submit(server, UNTIL_RELEASED) for _ in range(3))
    for job in (lasting, ending, stopped):
        job.wait_for_log().wait_for("Running")

    lab.stop_controller()
    lasting.wait_for("Running", reason="Unreachable")
    ending.release()
    meanwhile = submit(server)
    stopped.post("stop")
    assert lasting.log() == "ready\n"
    assert any("Slurm" in warning for warning in server.api.get("status")["warnings"])
    server.kill()
    server.start(wait=False)
    assert outcome(lasting.get()) == ("Running", "Unreachable", None)
    assert stopped.get()["phase"] == "Stopping"
    lab.start_controller()

    lasting.wait_for("Running", reason=None, attempt=1)
    lasting.release()
    for job in (lasting, ending, meanwhile):
        assert_ran_once(job)
    assert outcome(stopped.wait())[:2] == ("Stopped", "Cancelled")
    assert_charged_as_slurm_ran(stopped, "CANCELLED")
    assert len(server.list()) == 4


@pytest.mark.parametrize("fault", [UNANSWERED, "exec sleep 1000"], ids=["fail", "hang"])
def test_polls_that_get_no_answer_mean_unknown_and_never_gone(server, fault):
    job = submit(server, UNTIL_RELEASED).wait_for_log()
    slurm_id = job.wait_for("Running")["engineId"]

    for command in ("squeue", "sacct", "sinfo"):
        server.commands.intercept(command, fault)
    polls = len(server.commands.calls("squeue"))
    job.wait_for("Running", reason="Unreachable")
    wait_until(lambda: len(server.commands.calls("squeue")) > polls + 2, "three failed polls")
    assert outcome(job.get()) == ("Running", "Unreachable", None)
    assert len(server.nodes()) == 2
    for command in ("squeue", "sacct", "sinfo"):
        server.commands.restore(command)

    job.wait_for("Running", reason=None, attempt=1)
    job.release()
    assert_ran_once(job)
    assert list(server.slurm_jobs()) == [slurm_id]


@pytest.mark.parametrize("fault", [UNANSWERED, "exec sleep 1000"], ids=["fail", "hang"])
def test_a_job_that_sbatch_made_without_saying_so_is_adopted_once(server, fault):
    intercept_next_submission(server, f'"$real" "$@" > {server.work}/id; {fault}')

    job = submit(server)

    assert_ran_once(job)
    assert list(server.slurm_jobs()) == server.lines_of("id") == [job.get()["engineId"]]
    assert len(server.list()) == 1


def test_a_submission_that_reaches_slurm_late_is_not_a_second_run(server):
    late = f'{until_exists(server.work / "late")}; "$0" "$@" > {server.work}/id'
    intercept_next_submission(
        server, f"""setsid --fork sh -c '{late}' "$real" "$@" > /dev/null 2>&1; {UNANSWERED}"""
    )
    job = submit(server, UNTIL_RELEASED).wait_for_log()

    server.write("late", "")

    (twin,) = wait_until(lambda: server.lines_of("id"), "the late job")
    server.lab.wait_for_state(twin, "CANCELLED")
    job.release()
    assert_ran_once(job)
    assert len(server.list()) == 1


def test_a_server_killed_between_sbatch_and_recording_its_id_adopts_the_job(start_slurm_server):
    server = funded(start_slurm_server(pool=PRICE, wrapped=True))
    hangs = f"{until_exists(server.work / 'killed')}; exit 1"
    intercept_next_submission(server, f'"$real" "$@" > {server.work}/id; {hangs}')
    job = submit(server)
    (slurm_id,) = wait_until(lambda: server.lines_of("id"), "sbatch")
    assert job.get()["engineId"] is None

    server.kill()
    server.write("killed", "")
    server.start()

    assert_ran_once(job)
    assert list(server.slurm_jobs()) == [job.get()["engineId"]] == [slurm_id]
    assert len(server.list()) == 1


def test_a_server_killed_before_it_has_released_its_job_releases_it_later(start_slurm_server):
    server = funded(start_slurm_server(pool=PRICE, wrapped=True))
    hangs = f"touch {server.work}/releasing; {until_exists(server.work / 'killed')}; exit 1"
    server.commands.intercept("scontrol", f'case "$*" in *release*) {hangs};; esac')
    job = submit(server)
    wait_until((server.work / "releasing").exists, "the release")

    server.kill()
    server.commands.restore("scontrol")
    server.write("killed", "")
    server.start()

    assert_ran_once(job)
    assert len(server.slurm_jobs()) == 1


def test_each_job_runs_and_is_charged_once_however_often_the_server_is_killed(server, lab):
    jobs = []
    for calls in range(8):
        jobs += [submit(server), submit(server)]
        wanted = dealings(server) + calls % 4
        wait_until(lambda wanted=wanted: dealings(server) >= wanted, "calls of Slurm")
        server.kill()
        server.start()

    for job in jobs:
        assert_ran_once(job)
    lab.wait_until_idle()
    assert len(server.list()) == len(jobs)


def dealings(server):
    return sum(len(server.commands.calls(name)) for name in ("sbatch", "scontrol", "squeue"))


@pytest.mark.parametrize("accounting", [True, False], ids=["with slurmdbd", "without slurmdbd"])
def test_jobs_that_end_and_are_purged_while_the_server_is_down(
    new_lab, start_slurm_server, accounting
):
    lab = new_lab(accounting=accounting, MinJobAge=2)
    server = funded(start_slurm_server(lab, pool=PRICE))
    all_gpus = {"resources": {"gpus": 8}, "distributed": {"nodes": 2}}
    seen = server.submit(f"sleep 1; {UNTIL_RELEASED}; exit 3", **all_gpus).wait_for_log()
    unseen, cancelled = submit(server, "echo unheard"), submit(server)
    wait_until(lambda: len(lab.squeue("%r")) == 3, "Slurm to have them all")
    wait_until(lambda: ["JobHeldUser"] not in lab.squeue("%r"), "their release")
    seen.wait_for("Running")
    cancelled_id = cancelled.get()["engineId"]

    server.kill()
    lab.run("scancel", cancelled_id)
    released = time.time()
    seen.release()
    lab.wait_until_idle()
    idle = time.time()
    wait_until(lambda: not server.slurm_jobs(), "Slurm to forget them")
    server.start()

    assert outcome(seen.wait()) == ("Failed", "NonZeroExit", 3)
    assert unseen.output() == "unheard\n"
    assert outcome(cancelled.wait())[:2] == ("Stopped", "Cancelled" if accounting else "Lost")
    assert (attempts_started(unseen), attempts_started(cancelled)) == ([1], [])
    assert (server.slurm_jobs(), cancelled.charges()) == ({}, [])
    for job, state, gpus in ((seen, "FAILED", 16), (unseen, "COMPLETED", 1)):
        report = job.get()
        assert int(released) <= seconds(report["finishedAt"]) <= idle
        assert report["runSeconds"] >= 1
        assert job.charges() == [(1, gpus * run_time(report))]
        if accounting:
            assert_charged_as_slurm_ran(job, state, gpus=gpus)


def fill(lab):
    """A job that takes the whole cluster."""
    job = lab.sbatch("--nodes=2", "--exclusive", "--wrap", "sleep 1000")
    lab.wait_for_state(job, "RUNNING")
    return job


def wait_in_slurm(*jobs):
    for job in jobs:
        wait_until(lambda job=job: "waits in Slurm" in job.get()["message"], "a place in Slurm")


def test_a_job_cancelled_on_its_way_back_into_the_queue_is_charged_once(server, lab):
    lingers = f"trap '{until_exists('gone')}; exit 1' TERM; sleep 1; echo ready; sleep 1000 & wait"
    job = Slurm(server).submit("--requeue", "--gres=gpu:1", "--wrap", lingers).wait_for_log()
    slurm_id = job.wait_for("Running")["engineId"]
    lab.run("scontrol", "requeue", slurm_id)
    lab.wait_for_state(slurm_id, "COMPLETING")
    lab.run("scancel", slurm_id)
    server.write("gone", "")

    assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
    assert [attempt for attempt, _ in job.charges()] == [1]


def test_a_hold_takes_back_what_waits_and_spares_what_started_unseen(server, lab):
    blocker = fill(lab)
    started = submit(server, UNTIL_RELEASED)
    waiting = server.submit("true", resources={"exclusive": True}, distributed={"nodes": 2})
    wait_in_slurm(started, waiting)
    server.commands.intercept("squeue", UNANSWERED)
    started.wait_for("Pending", reason="Unreachable")
    lab.run("scancel", blocker)
    started.wait_for_log()

    for job in (started, waiting):
        job.post("hold")
    server.commands.restore("squeue")

    waiting.wait_for("Stopped", reason="Held")
    started.release()
    assert_ran_once(started)
    waiting.post("release")
    waiting.wait_for("Completed")


def test_what_has_yet_to_be_submitted_keeps_its_order_over_a_restart(start_slurm_server, lab):
    server = start_slurm_server(slurm={"maxPendingPerUser": 1})
    blocker = fill(lab)
    jobs = [server.submit("true") for _ in range(5)]
    wait_in_slurm(jobs[0])
    server.kill()
    server.start()
    lab.run("scancel", blocker)

    ids = [job.wait()["engineId"] for job in jobs]
    assert ids == sorted(ids)


def test_a_job_read_late_from_accounting_that_counts_no_gpus_pays_for_its_own(
    new_lab, start_slurm_server
):
    lab = new_lab(MinJobAge=2, AccountingStorageTRES="cpu")
    server = funded(start_slurm_server(lab, pool=PRICE, wrapped=True))
    blocker = fill(lab)
    job = submit(server)
    wait_in_slurm(job)
    server.kill()
    lab.run("scancel", blocker)
    wait_until(lambda: not server.slurm_jobs(), "Slurm to forget it")
    server.commands.intercept("sacct", UNANSWERED)
    server.start()

    assert "accounting does not answer" in job.wait_for("Pending", reason="Unreachable")["message"]
    server.commands.restore("sacct")
    assert_ran_once(job)


def test_a_gang_that_gives_way_in_its_time_of_grace_is_queued_again(new_lab, start_slurm_server):
    lab = new_lab(
        accounting=False,
        PreemptType="preempt/partition_prio",
        PreemptMode="REQUEUE",
        PartitionName=[
            "main Nodes=ALL Default=YES GraceTime=600",
            "urgent Nodes=ALL PriorityTier=9",
        ],
    )
    server = start_slurm_server(lab)
    command = f"[ $DROVER_ATTEMPT = 2 ] || {{ {FOREVER}; }}"
    job = server.submit(command, distributed={"nodes": 2}, preemptible=True, **ONE_GPU)
    job.wait_for_log()
    lab.sbatch("--partition=urgent", "--nodes=2", "--gres=gpu:8", "--wrap", "true")

    job.wait_for("Completed", attempt=2)
    assert "Preempted" in [event["reason"] for event in job.get("events")["events"]]
