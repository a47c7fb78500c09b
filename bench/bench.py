"""Measures Drover beside Slurm, task-spooler and a bare spawn loop, and says which goals it meets.
Then, whatever the scale: the latency of jobs that follow each other closely, sweeps, the gateway
beside nginx, the cost of sampling, the console, and the scheduler on a large cluster."""

import argparse
import math
import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from backlog import backlog
from console import report_console
from figures import SLURM, SPOOLER, Figure, show_growth
from gateway import report_gateway
from history import history
from idle import idle
from peers import Lab, check_peers
from sampling import report_sampling
from server import ROOT, Server
from starts import arrays, first_start, separate_jobs
from sweeps import report_sweeps

GOALS = ["arrays", "jobs", "start", "backlog", "history", "idle"]
OTHERS = ["latency", "sweeps", "gateway", "sampling", "console", "scheduler"]
PEERS = {"slurm": SLURM, "task-spooler": SPOOLER}
PRINT_THE_TIME = ["date", "+%s%N"]
WARM_UP = 5


def latencies(start: Callable[[], int], samples: int) -> list[float]:
    """Milliseconds from just before each call to the time, in nanoseconds, that it returns."""
    result = []
    for _ in range(WARM_UP + samples):
        before = time.time_ns()
        result.append((start() - before) / 1e6)
    return sorted(result[WARM_UP:])


def report_latency(server: Server, samples: int) -> None:
    def printed_by(workload: int) -> int:
        server.wait(workload)
        return int(server.request("GET", f"workloads/{workload}/logs"))

    def bare() -> int:
        return int(subprocess.check_output(PRINT_THE_TIME))

    def by_cli() -> int:
        return printed_by(int(server.cli("submit", "--", *PRINT_THE_TIME)))

    def by_api() -> int:
        spec = {"command": PRINT_THE_TIME, "workDir": str(server.directory)}
        return printed_by(server.request("POST", "workloads", spec)["id"])

    print(f"\nSubmit to the time that the job prints, {samples} jobs in turn")
    print(f"  {'':24}{'median':>10}{'p99':>12}{'median / bare':>16}")
    ways = {"bare spawn": bare, "drover submit": by_cli, "POST /workloads": by_api}
    results = {name: latencies(start, samples) for name, start in ways.items()}
    for name, times in results.items():
        median, p99 = statistics.median(times), times[math.ceil(0.99 * len(times)) - 1]
        ratio = median / statistics.median(results["bare spawn"])
        print(f"  {name:24}{median:7.2f} ms{p99:9.2f} ms{ratio:16.1f}", flush=True)


def measure_goals(lab: Lab, options: argparse.Namespace, scale: float) -> list[Figure]:
    def size(usual: int) -> int:
        return max(2, round(usual * scale))

    repeats = options.repeats
    parts: dict[str, Callable[[], list[Figure]]] = {
        "arrays": lambda: arrays(lab, size(5000), repeats),
        "jobs": lambda: separate_jobs(lab, size(2000), repeats),
        # More samples would be no more work for a server.
        "start": lambda: first_start(lab, min(size(40), 40)),
        "backlog": lambda: backlog(lab, size(50_000), repeats),
        "history": lambda: history(lab, size(1_000_000), size(100_000), repeats),
        "idle": lambda: idle(lab, size(10)),
    }
    figures = []
    for part in (part for part in GOALS if part in options.only):
        for figure in parts[part]():
            figure.show(with_goal=scale == 1)
            figures.append(figure)
        sys.stdout.flush()
    return figures


def report_goals(lab: Lab, options: argparse.Namespace) -> None:
    rounds = []
    for scale in options.scale:
        print(f"\n== At {scale:g} times the size for which the goals are set", flush=True)
        rounds.append(measure_goals(lab, options, scale))
        lab.peers = []
    if len(rounds) > 1:
        show_growth(options.scale, rounds)


def report_machine(server: Server, load: float) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    disk = subprocess.check_output(["df", "--output=fstype", server.directory], text=True)
    limits = server.request("GET", "pools")["pools"][0]["nodes"][0]["limits"]
    enforced = ", ".join(each["limit"] for each in limits if each["enforced"]) or "none"
    cpus = len(os.sched_getaffinity(0))
    print(f"\nDrover {server.request('GET', 'status')['version']} on Linux {platform.release()}")
    print(f"{cpus} CPUs ({model[1] if model else platform.machine()}), {memory:.0f} GiB of memory")
    print(f"Home on {disk.split()[-1]}; limits enforced: {enforced}; load before: {load:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    cpus = len(os.sched_getaffinity(0))
    parser.add_argument("--samples", type=int, default=300, help="jobs for each latency")
    parser.add_argument("--runs", type=int, default=5000, help="of the sweep that runs")
    parser.add_argument("--parallel", type=int, default=cpus, help="runs at once")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--events", type=int, default=2000, help="decisions to time in each mix")
    parser.add_argument("--seconds", type=int, default=5, help="of each load on a proxy")
    parser.add_argument("--pods", type=int, default=200, help="to sample at once")
    parser.add_argument("--workloads", type=int, default=100_000, help="in the console's table")
    parser.add_argument("--log-mb", type=int, default=1000, help="of the log that it opens")
    parser.add_argument(
        "--only",
        choices=["goals", *GOALS, *OTHERS],
        nargs="+",
        default=["goals", *OTHERS],
        help=f"what to measure; goals stands for {', '.join(GOALS)}",
    )
    parser.add_argument(
        "--scale",
        type=float,
        nargs="+",
        default=[1],
        help="of the goals' sizes; with several, such as 1 10, peers run only at the first",
    )
    parser.add_argument(
        "--peers", choices=list(PEERS), nargs="*", default=list(PEERS), help="Slurm needs root"
    )
    # Not /tmp, which may be in memory, where a durable commit costs nothing.
    parser.add_argument("--under", type=Path, default=ROOT / "build", help="where the home goes")
    options = parser.parse_args()
    binary = Path(os.environ.get("DROVER_BINARY", ROOT / "build/drover")).resolve()

    if min(*options.scale, options.repeats) <= 0:
        parser.error("--scale and --repeats must be above 0")
    options.only += GOALS if "goals" in options.only else []
    peers = [PEERS[name] for name in options.peers]
    if set(options.only) & {"arrays", "jobs", "start", "backlog"}:
        check_peers(peers)
    lab = Lab(binary, options.under.resolve(), options.parallel, peers)

    load = os.getloadavg()[0]
    with lab.drover() as (server, _):
        report_machine(server, load)
    if set(options.only) & set(GOALS):
        report_goals(lab, options)
    with lab.drover() as (server, _):
        if "latency" in options.only:
            report_latency(server, options.samples)
        if "sweeps" in options.only:
            report_sweeps(server, options.runs)
        if "gateway" in options.only:
            report_gateway(server, options.seconds, options.repeats)
        if "sampling" in options.only:
            report_sampling(server, options.pods)
        if "console" in options.only:
            log_size = options.log_mb * 10**6
            report_console(binary, server.directory, options.workloads, log_size, options.repeats)
    sys.stdout.flush()
    if "scheduler" in options.only:
        subprocess.run([ROOT / "build/bench-decisions", str(options.events)], check=True)


if __name__ == "__main__":
    main()
