"""Nothing that was acknowledged is lost or run twice, whichever process dies."""

import http.client
import os
import random
import re
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (
    FOREVER,
    PATIENCE,
    UNTIL_RELEASED,
    Workload,
    is_alive,
    outcome,
    process_status,
    processes_using,
    seconds,
    wait_until,
)

JOBS = 500
KILLS = 50
LINES = 200


def numbered_job(number, pause, directory):
    command = f"""
        echo {number} >> starts
        seq 1 {LINES // 2}; sleep {pause:.3f}; seq {LINES // 2 + 1} {LINES} >&2
        echo "$EPOCHREALTIME"; exit {number % 7}
    """
    return {"name": f"job-{number}", "command": command, "workDir": str(directory)}


def submit_until_acknowledged(api, spec):
    def attempt():
        try:
            reply = api.request("POST", "workloads", spec, {"Idempotency-Key": spec["name"]})
        except (OSError, http.client.HTTPException):
            return None
        assert reply.status in (200, 201), reply.body
        return reply.json["id"]

    return wait_until(attempt, f"an answer for {spec['name']}")


def test_every_job_runs_once_and_is_reported_truly_across_50_sigkills(server):
    seed = int(os.environ.get("DROVER_TEST_SEED") or random.randrange(2**32))
    print(f"DROVER_TEST_SEED={seed}")
    chance = random.Random(seed)
    specs = [numbered_job(number, chance.uniform(0, 0.25), server.work) for number in range(JOBS)]
    delays = [chance.uniform(0, 0.05) for _ in specs]
    long_outages = []

    def submit(number):
        time.sleep(delays[number])
        return submit_until_acknowledged(server.api, specs[number])

    # The sleeps here choose the moments; nothing waits on them.
    with ThreadPoolExecutor(4) as clients:
        submissions = []
        for kill in range(KILLS):
            batch = range(kill * JOBS // KILLS, (kill + 1) * JOBS // KILLS)
            submissions += [clients.submit(submit, number) for number in batch]
            during_start_up = kill % 5 == 1
            if not during_start_up:
                wait_until(server.answers, "the server")
            time.sleep(chance.uniform(0, 0.03 if during_start_up else 0.3))
            server.kill()
            if kill % 10 == 9:
                began = time.time()
                time.sleep(1.5)
                long_outages.append((began, time.time()))
            server.launch()
        ids = [submission.result(PATIENCE) for submission in submissions]
    wait_until(server.answers, "the server")
    server.wait_until_idle()

    assert Counter(server.lines_of("starts")) == Counter(map(str, range(JOBS)))
    reports = {report["id"]: report for report in server.list()}
    assert sorted(reports) == sorted(ids)
    ended_unwatched = 0
    for number, identifier in enumerate(ids):
        report, code = reports[identifier], number % 7
        assert (report["name"], report["attempt"]) == (f"job-{number}", 1)
        assert outcome(report) == (
            ("Failed", "NonZeroExit", code) if code else ("Completed", None, 0)
        )
        *lines, last_moment = Workload(server, identifier).log().splitlines()
        assert lines == [str(line) for line in range(1, LINES + 1)]
        last_moment, finished = float(last_moment), seconds(report["finishedAt"])
        assert seconds(report["startedAt"]) <= last_moment <= finished + 0.001
        for began, ended in long_outages:
            if last_moment < (began + ended) / 2:
                assert finished < ended, f"{identifier} is dated by the server's return"
                ended_unwatched += last_moment > began
    assert ended_unwatched > 0
    assert server.holds_nothing()
    assert not [each for each in server.api.get("status")["warnings"] if "lost" in each]


def test_a_running_job_outlives_the_server_and_can_still_be_reached(server):
    job = server.submit(FOREVER).wait_for_log()
    job.wait_for("Running")
    server.kill()
    server.start()

    job.wait_for("Running", attempt=1, reason=None)
    assert server.node()["allocated"]["cpus"] == 1
    assert server.cli("exec", job, "--", "echo", "inside") == "inside\n"
    server.cli("stop", job)
    assert outcome(job.wait()) == ("Stopped", "Cancelled", 143)


def test_the_time_limit_holds_while_the_server_is_down(server):
    job = server.submit("echo $$; echo ready; exec sleep 1000", timeLimit="2s").wait_for_log()
    pid = int(job.log().split()[0])
    server.kill()
    wait_until(lambda: not is_alive(pid), "the time limit")
    server.start()

    assert outcome(job.wait()) == ("Failed", "TimeLimit", 143)


def test_an_acknowledged_stop_is_carried_out_after_a_crash(server):
    job = server.submit(f"trap '' TERM; {FOREVER}", gracePeriod="1s").wait_for_log()
    job.post("stop")
    server.kill()
    server.start()

    assert outcome(job.wait()) == ("Stopped", "Cancelled", 137)


def test_the_queue_keeps_its_order_and_its_arrays_across_a_crash(start_server):
    server = start_server(cpus=1)
    blocker = server.submit(UNTIL_RELEASED).wait_for_log()
    server.submit("echo low >> order", priority="low")
    server.submit("echo $DROVER_ARRAY_INDEX >> order", array="1-3")
    server.submit("echo high >> order", priority="high")
    server.kill()
    blocker.release()
    server.start().wait_until_idle()

    assert server.lines_of("order") == ["high", "1", "2", "3", "low"]


def test_a_followed_log_goes_on_across_a_restart_with_no_gap_or_repeat(server):
    job = server.submit(f"{UNTIL_RELEASED}; echo after")
    with server.cli.following("logs", "-f", job) as (follower, seen):
        wait_until(seen, "the first line")
        server.kill()
        job.release()
        server.start()
        assert follower.wait(PATIENCE) == 0
        assert seen() == "ready\nafter\n"


@pytest.mark.parametrize("server_is_down", [False, True])
def test_a_killed_runner_is_a_node_failure_and_leaves_no_process(server, server_is_down):
    job = server.submit("setsid sleep 1000 & echo $$ $!; echo ready; wait").wait_for_log()
    pids = [int(word) for word in job.log().split()[:2]]
    runner = int(process_status(pids[0])["PPid"])
    assert runner not in (1, server.process.pid)
    if server_is_down:
        server.kill()
    os.kill(runner, signal.SIGKILL)
    if server_is_down:
        server.start()

    assert outcome(job.wait()) == ("Failed", "NodeFailure", None)
    assert not [pid for pid in pids if is_alive(pid)]
    assert server.holds_nothing()
    assert server.submit("echo next").output() == "next\n"


def cut(path, keep):
    os.truncate(path, keep)


def zero(path, keep):
    with path.open("r+b") as file:
        file.seek(keep)
        file.write(bytes(path.stat().st_size - keep))


def numbers_in(text):
    """Every number in the text, with ranges such as `3 to 9` filled in."""
    ranges = re.findall(r"(\d+)(?:(?: to |-)(\d{1,4})\b)?", text)
    return {n for first, last in ranges for n in range(int(first), int(last or first) + 1)}


@pytest.mark.parametrize("damage", [cut, zero])
@pytest.mark.parametrize("share_kept", [0.999, 0.6])
def test_a_damaged_journal_tail_is_recovered_or_the_loss_is_named(server, damage, share_kept):
    finished = [server.submit("echo $DROVER_ID >> starts") for _ in range(10)]
    server.wait_until_idle()
    held = [server.submit("true", hold=True) for _ in range(20)]
    acknowledged = {job.id for job in finished + held}
    server.kill()
    journal = server.home / "store/drover.db-wal"
    damage(journal, int(journal.stat().st_size * share_kept))
    server.start()

    lost = acknowledged - {report["id"] for report in server.list()}
    warnings = " ".join(server.api.get("status")["warnings"])
    assert lost <= numbers_in(warnings)
    if lost:
        status = server.cli.attempt("status")
        assert str(max(lost)) in status.stdout + status.stderr
        assert "lost" in server.output.read_text()
    newer = server.submit("echo works")
    assert newer.id > max(acknowledged)
    assert newer.output() == "works\n"
    server.wait_until_idle()
    assert sorted(server.lines_of("starts")) == sorted(map(str, finished))


@pytest.mark.parametrize("damage", [cut, zero])
@pytest.mark.parametrize("bytes_kept", [0, 5000])
def test_a_damaged_database_is_refused_with_the_way_back(server, damage, bytes_kept):
    server.submit("true").wait()
    server.stop()
    database = server.home / "store/drover.db"
    damage(database, bytes_kept)

    assert "restore" in server.cli.refused("server")


def test_concurrent_starts_after_a_crash_leave_one_server(server):
    server.kill()
    barrier = threading.Barrier(4)

    def up(_):
        barrier.wait()
        return server.cli.attempt("up")

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(up, range(4)))

    assert any(result.returncode == 0 for result in results)
    assert server.submit("echo once").output() == "once\n"
    server.cli("down")
    wait_until(lambda: not processes_using(server.home), "every server to be gone", patience=15)


def test_a_runner_whose_socket_has_gone_is_not_taken_for_dead(server):
    job = server.submit(f"{UNTIL_RELEASED}; exit 4").wait_for_log()
    endless = server.submit(FOREVER).wait_for_log()
    server.kill()
    for socket in (server.home / "runners").glob("*.sock"):
        socket.unlink(missing_ok=True)
    server.start()

    job.wait_for("Running", reason="Unreachable")
    job.release()
    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 4)
    endless.post("stop")
    assert outcome(endless.wait()) == ("Stopped", "Cancelled", 143)
