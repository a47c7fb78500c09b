"""TERM, the grace period, then KILL, for the whole process tree and nothing else."""

import fcntl

import pytest

from harness import FOREVER, UNTIL_RELEASED, is_alive, outcome, wait_until

THREE_DEEP = """
    echo $$ >> pids
    bash -c '
        echo $$ >> pids
        setsid env -i bash -c "trap \\"\\" TERM; echo \\$\\$ >> pids; echo ready; exec sleep 1000" &
        wait' &
    wait
"""

SURVIVORS = "for pid in $(cat pids); do grep -hs '^State:.[^ZX]' /proc/$pid/status; done; true"


@pytest.fixture(params=["own account", "without cgroups"])
def gpu_server(request, new_server):
    """One placeholder GPU. An ordinary account may not make cgroups, so it must do without."""
    personal = request.param == "without cgroups"
    account = request.getfixturevalue("accounts")[0] if personal else None
    return new_server(account=account).configure(gpus=1).start()


def test_stop_ends_a_detached_grandchild_before_its_gpu_is_given_away(gpu_server):
    server = gpu_server
    server.write("tree.sh", THREE_DEEP)
    first = server.submit_by_cli("-g", 1, "--grace-period", "1s", "--", "bash", "tree.sh")
    first.wait_for_log()
    second = server.submit_by_cli("-g", 1, "--", "bash", "-c", SURVIVORS)
    second.wait_for("Pending", reason="Resources")
    assert [is_alive(pid) for pid in server.lines_of("pids")] == [True] * 3

    server.cli("stop", first)

    assert second.output() == ""
    assert first.get()["phase"] == "Stopped"


def test_stopping_the_odd_jobs_of_fifty_leaves_the_even_ones_unharmed(start_server):
    server = start_server(cpus=50)
    with (server.work / "gate").open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        jobs = [server.submit("echo ready; flock --shared gate true") for _ in range(50)]
        for job in jobs:
            job.wait_for_log()

        server.cli("stop", *jobs[1::2])
        assert {job.wait()["phase"] for job in jobs[1::2]} == {"Stopped"}

    assert {outcome(job.wait()) for job in jobs[::2]} == {("Completed", None, 0)}


def test_a_job_that_signals_its_own_group_hurts_nobody_else(server):
    neighbour = server.submit(UNTIL_RELEASED).wait_for_log()

    assert outcome(server.submit("kill -KILL 0").wait()) == ("Failed", "NonZeroExit", 137)
    neighbour.release()
    assert neighbour.output() == "ready\n"


def test_term_reaches_every_process_and_each_may_finish_its_work(server):
    server.write(
        "child.sh",
        f"trap 'echo term; {UNTIL_RELEASED}; echo saved; exit' TERM\n"
        "echo waiting; while :; do sleep 0.05; done 2> /dev/null",
    )
    job = server.submit("bash child.sh & wait").wait_for_log("waiting")

    job.post("stop")
    job.wait_for_log("term")
    assert job.get()["phase"] == "Stopping"
    assert not server.holds_nothing()
    job.release()

    assert job.wait()["phase"] == "Stopped"
    assert job.log().endswith("saved\n")


def test_kill_follows_the_grace_period(server):
    job = server.submit(f"trap '' TERM; {FOREVER}", gracePeriod="1s").wait_for_log()
    server.cli("stop", job)

    assert outcome(job.wait()) == ("Stopped", "Cancelled", 137)


def test_the_last_lines_before_a_stop_are_kept(server):
    job = server.submit(
        """
        sleep 1000 &
        trap 'stopping=yes' TERM
        echo ready
        until [ "$stopping" ]; do echo $((++count)); done
        echo $count > written
        """
    ).wait_for_log("\n1000\n")
    server.cli("stop", job)
    job.wait()

    written = int(server.lines_of("written")[0])
    assert job.log().splitlines() == ["ready", *map(str, range(1, written + 1))]


def test_what_a_finished_command_left_in_the_background_is_ended(server):
    job = server.submit("setsid sleep 1000 & echo $!")

    assert not is_alive(int(job.output()))


def test_a_job_that_was_paused_by_a_signal_can_still_be_stopped(server):
    job = server.submit("echo $$ > pid; kill -STOP $$", gracePeriod="1s")
    wait_until(lambda: server.lines_of("pid"), "the job")
    server.cli("stop", job)

    assert job.wait()["phase"] == "Stopped"
    assert not is_alive(server.lines_of("pid")[0])


def test_the_time_limit_sends_term_and_is_named(server):
    job = server.submit("trap 'echo saved; exit 0' TERM; sleep 1000 & wait", timeLimit="1s")

    assert outcome(job.wait())[:2] == ("Failed", "TimeLimit")
    assert job.log() == "saved\n"
