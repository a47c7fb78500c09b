"""Reclaim and backfill, through a real server with real processes."""

import time

import pytest

from harness import FOREVER, UNTIL_RELEASED, is_alive, outcome, seconds, wait_until

# On TERM it saves its state, and exits only when the test lets it.
SLOW_TO_LEAVE = (
    "trap 'echo saved >> saved-$DROVER_ID; "
    "until [ -e leave-$DROVER_ID ]; do sleep 0.02; done; exit 0' TERM; "
    "echo ready; while :; do sleep 0.02; done"
)


@pytest.fixture
def halves(start_server):
    server = start_server(gpus=8)
    for project in "ab":
        server.cli("project", "create", project, "--gpu-quota", 4)
    return server


def train(server, project, gpus, command=FOREVER, **spec):
    return server.submit(
        command, type="training", project=project, resources={"gpus": gpus}, **spec
    )


def batch(server, project, gpus, command=FOREVER, **spec):
    return server.submit(command, project=project, resources={"gpus": gpus}, **spec)


def preemptions(job):
    return [
        event
        for event in job.get("events")["events"]
        if (event["phase"], event["reason"]) == ("Stopping", "Preempted")
    ]


def test_idle_quota_is_lent_and_taken_back_and_the_victim_goes_on_later(halves):
    borrowers = [train(halves, "a", 2).wait_for_log() for _ in range(4)]
    pids = [int(job.wait_for("Running")["engineId"]) for job in borrowers]

    owner = batch(halves, "b", 2, UNTIL_RELEASED).wait_for_log()

    victim = borrowers[-1]
    assert [is_alive(pid) for pid in pids] == [True, True, True, False]
    assert [len(preemptions(job)) for job in borrowers] == [0, 0, 0, 1]
    assert "preempted" in victim.wait_for("Pending", attempt=2)["message"]
    (first_pod,) = victim.get("pods")["pods"]
    assert (first_pod["phase"], first_pod["reason"]) == ("Stopped", "Preempted")
    assert "Stopped" not in victim.phases()
    assert owner.get()["pods"][0]["gpus"] == first_pod["gpus"]

    owner.release()
    victim.wait_for("Running", attempt=2, reason=None)


@pytest.mark.parametrize("restart", [False, True])
def test_room_is_held_while_the_second_victim_is_still_exiting(halves, restart):
    borrowers = [
        train(halves, "a", 2, SLOW_TO_LEAVE, gracePeriod="10m").wait_for_log() for _ in range(4)
    ]
    owner = batch(halves, "b", 4)
    first, second = borrowers[2:]
    for victim in (first, second):
        wait_until(lambda victim=victim: halves.lines_of(f"saved-{victim}"), "a saved state")
    assert outcome(owner.get()) == ("Pending", "Preempting", None)
    halves.write(f"leave-{first}", "")
    first.wait_for("Pending")
    if restart:
        halves.kill()
        halves.start()
    assert outcome(owner.get()) == ("Pending", "Preempting", None)
    assert seconds(owner.get("why")["reservedStart"]) > time.time() + 500
    latecomer = train(halves, "a", 1)
    assert [job.get()["phase"] for job in (first, second, latecomer, owner)] == [
        "Pending",
        "Stopping",
        "Pending",
        "Pending",
    ]

    halves.write(f"leave-{second}", "")

    owner.wait_for("Running")
    assert [len(preemptions(job)) for job in borrowers] == [0, 0, 1, 1]
    for job in borrowers:
        halves.write(f"leave-{job}", "")


def test_a_victim_that_ignores_term_is_killed_after_its_grace_period(halves):
    victim = train(halves, "a", 8, f"trap '' TERM; {FOREVER}", gracePeriod="1s").wait_for_log()

    started = batch(halves, "b", 1).wait_for("Running")["startedAt"]

    assert seconds(started) - seconds(preemptions(victim)[0]["createdAt"]) >= 1
    assert victim.get("pods")["pods"][0]["exitCode"] == 137


def test_a_stop_during_a_preemption_is_final(halves):
    victim = train(halves, "a", 8, SLOW_TO_LEAVE, gracePeriod="10m").wait_for_log()
    batch(halves, "b", 1)
    victim.wait_for("Stopping")
    victim.post("stop")
    halves.write(f"leave-{victim}", "")

    assert outcome(victim.wait())[:2] == ("Stopped", "Cancelled")


def test_only_as_many_runs_of_an_array_as_are_needed_make_way(halves):
    array = train(halves, "a", 1, UNTIL_RELEASED, array="1-8")
    for index in range(1, 9):
        array.run(index).wait_for_log()

    batch(halves, "b", 3).wait_for("Running")

    runs = array.get()["runs"]
    assert (runs["running"], runs["pending"], runs["failed"], runs["stopped"]) == (5, 3, 0, 0)


def test_an_update_does_not_make_the_running_attempt_preemptible(start_server):
    server = start_server(gpus=1)
    job = batch(server, "default", 1, priority="low").wait_for_log()
    server.cli("update", job, "--preemptible")
    server.kill()
    server.start()

    assert outcome(batch(server, "default", 1).get()) == ("Pending", "Resources", None)
    assert job.get()["phase"] == "Running"


def test_nothing_is_preempted_before_the_minimum_run_time(start_server):
    pool = {"name": "default", "cpus": 4, "memory": "4Gi", "gpus": 1, "minRunTime": "2s"}
    server = start_server(pools=[pool])
    victim = train(server, "default", 1).wait_for_log()

    batch(server, "default", 1).wait_for("Running")

    placed = next(e for e in victim.get("events")["events"] if e["phase"] == "Initializing")
    assert (
        round(seconds(preemptions(victim)[0]["createdAt"]) - seconds(placed["createdAt"]), 3) >= 2
    )


def test_projects_with_odd_weights_stop_evicting_each_other(start_server):
    server = start_server(gpus=4)
    weights = {"a": 0, "b": 0, "c": 1000, "d": 0.001}
    for project, weight in weights.items():
        server.cli("project", "create", project, "--weight", weight)
    jobs = [train(server, project, gpus) for gpus in (3, 1, 2) for project in weights]

    def is_settled():
        phases = {(report["phase"], report["reason"]) for report in server.list()}
        return not {phase for phase in phases if phase[0] == "Stopping" or "Preempting" in phase}

    wait_until(is_settled, "the end of preemption")

    assert sum(len(preemptions(job)) for job in jobs) <= len(jobs)
    assert {report["project"] for report in server.list() if report["pods"]} == {"c"}


@pytest.mark.parametrize("limit", [None, "10m"])
def test_a_large_workload_starts_by_its_reserved_time_among_a_stream_of_small(start_server, limit):
    server = start_server(gpus=8)
    small = [batch(server, "default", 1, UNTIL_RELEASED, timeLimit=limit) for _ in range(8)]
    large = batch(server, "default", 8)
    reserved = large.get("why")["reservedStart"]
    assert (reserved is None) == (limit is None)

    for job in small:
        batch(server, "default", 1, timeLimit=limit)
        job.release()
        job.wait()

    started = large.wait_for("Running")["startedAt"]
    assert limit is None or seconds(started) <= seconds(reserved)


def test_short_work_is_backfilled_and_long_work_is_not(start_server):
    server = start_server(gpus=4)
    first = batch(server, "default", 2, timeLimit="1h").wait_for_log()
    large = batch(server, "default", 4, timeLimit="1h")
    long = batch(server, "default", 1, timeLimit="2h")

    batch(server, "default", 1, timeLimit="30m").wait_for("Running")

    assert outcome(long.get()) == ("Pending", "Priority", None)
    wait = seconds(large.get()["expectedStart"]) - seconds(first.get()["createdAt"])
    assert wait == pytest.approx(3600, abs=60)


def test_recent_use_orders_projects_also_after_a_restart(start_server):
    server = start_server(gpus=1)
    for project in "ab":
        server.cli("project", "create", project)
    batch(server, "a", 1, "true").wait()
    server.kill()
    server.start()
    blocker = batch(server, "default", 1, UNTIL_RELEASED).wait_for_log()
    for project in "ab":
        batch(server, project, 1, f"echo {project} >> order")
    blocker.release()
    server.wait_until_idle()

    assert server.lines_of("order") == ["b", "a"]
