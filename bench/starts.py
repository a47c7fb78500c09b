"""How soon and how fast jobs start, beside the peers. Every job's output is kept in a file."""

import random
import shutil
import statistics
import time
from collections.abc import Callable

from figures import BARE, SLURM, SPOOLER, Figure, Goal
from peers import Lab, Shell, compiled
from server import Server, wait_until

TRUE = shutil.which("true") or "/bin/true"
PRINT_THE_TIME = "date +%s%N"

# Asking more often would slow Slurm down. It adds at most this to a run of many seconds.
SLURM_IS_EMPTY = 'while [ -n "$(squeue --noheader --format=%A)" ]; do sleep 0.25; done'


def median_of(repeats: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(repeats))


def bare_rate(lab: Lab, runs: int, repeats: int) -> float:
    with lab.directory() as directory:
        command = f"{compiled('spawn.c', directory)} {TRUE} {runs} {lab.parallel}"
        return median_of(repeats, lambda: runs / float(Shell(directory).run(command)))


def slurm_rate(lab: Lab, script: str, jobs: int) -> float:
    """Once, since it takes minutes."""
    with lab.slurm() as slurm:
        (slurm.shell.directory / "job").write_text(f"#!/bin/sh\nexec {TRUE}\n")
        seconds = slurm.shell.seconds(f"{script}\n{SLURM_IS_EMPTY}")
        sizes = [file.stat().st_size for file in slurm.shell.directory.glob("slurm-*.out")]
        if sizes != [0] * jobs:
            raise SystemExit(f"Slurm ran {sizes.count(0)} of {jobs} jobs without an error")
        return jobs / seconds


def arrays(lab: Lab, runs: int, repeats: int) -> list[Figure]:
    def rate() -> float:
        with lab.drover() as (server, shell):
            seconds = shell.seconds(f"drover wait $(drover submit --array 1-{runs} -- {TRUE})")
            server.connect()
            completed: int = server.wait(1)["runs"]["completed"]
            return completed / seconds

    drover = median_of(repeats, rate)
    peers = {BARE: bare_rate(lab, runs, repeats)}
    if SLURM in lab.peers:
        peers[SLURM] = slurm_rate(lab, f"sbatch --array=1-{runs} job", runs)
    goal = Goal(15, at_least=True, of=SLURM)
    return [
        Figure("An array of true, end to end", f"{runs:,} runs", "a second", drover, goal, peers)
    ]


def count(server: Server, condition: str) -> int:
    total: int = server.request("GET", f"workloads?limit=1&filterBy={condition}")["total"]
    return total


def separate_jobs(lab: Lab, jobs: int, repeats: int) -> list[Figure]:
    def loop(command: str) -> str:
        return f"for ((job = 0; job < {jobs}; ++job)); do {command}; done"

    def drover_rate() -> float:
        with lab.drover() as (server, shell):
            seconds = shell.seconds(f"{loop(f'drover submit -- {TRUE}')}\ndrover wait {jobs}")
            # An earlier one may end after the last.
            began = time.monotonic()
            server.connect()
            wait_until(lambda: count(server, "phase==Completed") == jobs, "every job to complete")
            return jobs / (seconds + time.monotonic() - began)

    def spooler_rate() -> float:
        with lab.spooler() as shell:
            seconds = shell.seconds(f"{loop(f'tsp {TRUE}')}\ntsp -w")
            if len(list(shell.directory.glob("ts-out.*"))) != jobs:
                raise SystemExit("task-spooler did not run every job")
            return jobs / seconds

    drover = median_of(repeats, drover_rate)
    peers = {BARE: bare_rate(lab, jobs, repeats)}
    if SPOOLER in lab.peers:
        peers[SPOOLER] = median_of(repeats, spooler_rate)
    if SLURM in lab.peers:
        peers[SLURM] = slurm_rate(lab, loop("sbatch job"), jobs)
    name, goal = "Separate jobs from one CLI loop, end to end", Goal(6, at_least=True, of=SLURM)
    return [Figure(name, f"{jobs:,} jobs", "a second", drover, goal, peers)]


def delay(shell: Shell, samples: int, printed_by_a_job: str) -> float:
    """The median, in milliseconds.

    Slurm starts batch jobs about once a second, and a loop would fall into step with that. So for
    every peer, each job follows a random part of a second.
    """
    dice = random.Random(0)
    pauses = " ".join(f"{dice.random():.3f}" for _ in range(1 + samples))
    script = (
        f"for pause in {pauses}; do sleep $pause; echo $EPOCHREALTIME; {printed_by_a_job}; done"
    )
    times = shell.run(script).split()
    pairs = list(zip(times[::2], times[1::2], strict=True))[1:]
    return statistics.median(int(started) / 1e6 - float(sent) * 1e3 for sent, started in pairs)


def first_start(lab: Lab, samples: int) -> list[Figure]:
    with lab.drover() as (_, shell):
        job = f"drover submit -- {PRINT_THE_TIME} >id; drover wait $(<id) >end; drover logs $(<id)"
        drover = delay(shell, samples, job)
        peers = {BARE: delay(shell, samples, PRINT_THE_TIME)}
    if SPOOLER in lab.peers:
        with lab.spooler() as shell:
            job = f"tsp {PRINT_THE_TIME} >id; tsp -w $(<id); cat $(tsp -o $(<id))"
            peers[SPOOLER] = delay(shell, samples, job)
    if SLURM in lab.peers:
        with lab.slurm() as slurm:
            job = f"sbatch --quiet --output=out --wrap='exec {PRINT_THE_TIME}'"
            peers[SLURM] = delay(slurm.shell, samples, f"{job}; {SLURM_IS_EMPTY}; cat out; rm out")
    name, goal = "Submit to process start, median", Goal(1 / 50, of=SLURM)
    return [Figure(name, f"{samples} jobs in turn", "ms", drover, goal, peers)]
