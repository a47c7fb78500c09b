"""A sweep as a whole: its seed, its limits, reruns, added samples, early stopping and progress."""

import contextlib
import json
import math
import sqlite3
import statistics

from harness import FOREVER, Workload, outcome, wait_until
from terminal import Terminal

UNIFORM = {"x": {"distribution": "uniform", "min": 0, "max": 1}}


def submit(server, command, **sweep):
    """Its runs have the directory that the test sees as $WORK."""
    sweep = {"parameters": UNIFORM, **sweep}
    return server.submit(command, env={"WORK": str(server.work)}, sweep=sweep)


def counts(job):
    return {phase: count for phase, count in job.get()["runs"].items() if count}


def values_in(server, name):
    """Of lines that begin with a run's index, each of which must be there once."""
    lines = [line.split() for line in server.lines_of(name)]
    values = {int(index): rest for index, *rest in lines}
    assert len(values) == len(lines)
    return values


def test_added_samples_change_no_earlier_run_and_share_no_id(server, cli, slurm):
    command = 'echo $DROVER_ARRAY_INDEX $x >> "$WORK/seen-$DROVER_ID"'
    job = submit(server, command, method="latin-hypercube", samples=4)
    cli("wait", job)
    first = values_in(server, f"seen-{job}")
    between = server.submit("true")
    assert "6 runs" in cli("update", job, "--samples", 6)
    later = server.submit("true")
    cli("wait", job, between, later)

    grown = values_in(server, f"seen-{job}")
    assert sorted(grown) == [1, 2, 3, 4, 5, 6]
    copy = Workload(server, int(cli("copy", job)))
    cli("wait", copy)
    assert copy.get()["spec"]["sweep"]["seed"] == job.get()["spec"]["sweep"]["seed"]
    assert values_in(server, f"seen-{copy}") == grown
    assert first.items() <= grown.items()

    lines = slurm.sacct("-nPX", "-o", "JobIDRaw,JobID").split()
    names = dict(line.split("|") for line in lines)
    assert len(names) == len(lines) == 6 + 2 + 6
    added = job.get("runs")["runs"][5]["id"]
    assert between.id < added < later.id
    assert names[str(added)] == f"{job}_6"
    assert slurm.sacct("-nPX", "-o", "JobID", "-j", added) == f"{job}_6\n"
    assert "ArrayTaskId=6" in slurm.scontrol("show", "job", added)
    assert Workload(server, added).get()["index"] == 6

    assert "such as 9" in cli.refused("update", job, "--samples", 3)
    assert "seed" in cli.refused("update", job, "--seed", 2**31 + 1)
    assert "not a sweep" in cli.refused("update", later, "--samples", 3)
    grid = submit(server, "true", parameters={"x": {"values": [1, 2]}})
    assert "grid" in cli.refused("update", grid, "--samples", 5)
    grid.wait()


def test_failures_stop_a_sweep_and_only_they_can_be_run_again(server, cli):
    command = 'cd "$WORK"; i=$DROVER_ARRAY_INDEX; echo $i >> seen; [ -e mended ] || [ $i = 2 ]'
    job = submit(server, command, samples=6, parallel=1, maxFailures=1)
    assert outcome(job.wait())[:2] == ("Stopped", "TooManyFailures")
    assert counts(job) == {"total": 6, "completed": 1, "failed": 2, "stopped": 3}
    assert "maxFailures allows 1" in cli("events", job)

    server.write("mended", "")
    cli("resume", job, "--failed")
    mended = job.wait()
    assert outcome(mended)[:2] == ("Stopped", "Cancelled")
    assert f"`drover resume {job}` runs the rest" in mended["message"]
    assert counts(job) == {"total": 6, "completed": 3, "stopped": 3}
    assert "no run that has failed" in cli.refused("resume", job, "--failed")

    cli("resume", job)
    assert job.wait()["phase"] == "Completed"
    assert server.lines_of("seen") == list("12313456")


def test_a_stop_rule_that_comes_later_counts_the_runs_so_far(server, cli):
    command = r'printf "y\t%s\n" $x; echo $DROVER_ARRAY_INDEX $x >> "$WORK/seen"'
    job = submit(server, command, samples=20, seed=1, parallel=1)
    job.wait()
    rule = {"result": "y", "within": 0.08}
    cli("update", job, "-f", "-", stdin=json.dumps({"sweep": {"samples": 5000, "stopWhen": rule}}))
    progress = cli.attempt("wait", job)

    report = job.get()
    values = [float(x) for (x,) in values_in(server, "seen").values()]
    precision = report["sweep"]["precision"]
    assert (progress.returncode, report["phase"]) == (0, "Completed")
    assert 30 <= len(values) == precision["runs"] < 100
    assert math.isclose(precision["mean"], statistics.mean(values))
    standard_error = statistics.stdev(values) / math.sqrt(len(values))
    assert 1.96 * standard_error < precision["halfWidth"] < min(2.05 * standard_error, 0.08)
    assert report["sweep"]["notNeeded"] == 5000 - len(values)
    assert f"{5000 - len(values)} not needed" in progress.stderr
    assert "\r" not in progress.stderr and "\x1b" not in progress.stderr
    assert "that is within +/- 0.08" in cli("get", job)


def test_run_shows_a_bar_with_time_left_and_the_limit_changes_at_once(server, cli, slurm):
    command = f"[ $DROVER_ARRAY_INDEX -le 5 ] || {{ {FOREVER}; }}"
    sweep = {"samples": 10, "parallel": 1, "parameters": UNIFORM}
    server.write("sweep.yaml", json.dumps({"name": "bar", "command": command, "sweep": sweep}))
    with Terminal(cli, "run", "-f", "sweep.yaml", columns=101) as terminal:
        terminal.expect("[##########..........] 5/10 runs (50%), 1 running, about ")
        job = Workload(server, cli.json("get", "bar")["id"])
        assert "Expected end" in cli("get", job)
        assert slurm.squeue("-h", "-t", "PD", "-o", "%i") == f"{job}_[7-10%1]\n"

        assert cli.attempt("update", job, "--parallel", 2).stderr == ""
        wait_until(lambda: counts(job)["running"] == 2, "a second run")
        slurm.scontrol("update", f"JobId={job}", "ArrayTaskThrottle=3")
        terminal.expect("3 running")

        terminal.type("\x03")
        assert terminal.wait() == 1
    assert counts(job) == {"total": 10, "completed": 5, "stopped": 5}


def test_a_million_runs_have_no_rows(server, cli):
    job = submit(server, FOREVER, samples=1_000_000, parallel=1)
    job.run(1).wait_for_log()
    assert counts(job) == {"total": 1_000_000, "running": 1, "pending": 999_999}
    page = job.get("runs", phase="Pending", limit=2, offset=5)
    assert (page["total"], [run["index"] for run in page["runs"]]) == (999_999, [7, 8])
    cli("stop", job)
    job.wait()

    assert [each["runs"]["stopped"] for each in server.list()] == [1_000_000]
    results = job.get("results", limit=3)
    assert (results["total"], len(results["runs"])) == (1_000_000, 3)
    server.stop()
    with contextlib.closing(sqlite3.connect(server.home / "store/drover.db")) as database:
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (1,)
        assert database.execute("SELECT count(*) FROM events").fetchone()[0] < 20
    server.start()


def test_ten_thousand_runs_are_each_done_once_across_kills_of_the_server(server):
    command = r'echo $DROVER_ARRAY_INDEX $x >> "$WORK/seen"; printf "y\t%s\n" $x'
    never = {"result": "y", "within": 1e-9}
    job = submit(server, command, samples=10_000, parallel=8, stopWhen=never)
    for least in (500, 3000, 6000, 9000):
        wait_until(lambda n=least: job.get()["runs"]["completed"] >= n, "more runs", patience=600)
        server.kill()
        server.start()
    report = job.wait(patience=600)

    values = values_in(server, "seen")
    assert sorted(values) == list(range(1, 10_001))
    assert counts(job) == {"total": 10_000, "completed": 10_000}
    precision = report["sweep"]["precision"]
    assert precision["runs"] == 10_000, "no result was lost, or counted twice"
    assert math.isclose(precision["mean"], statistics.fmean(float(x) for (x,) in values.values()))
