"""Measures starting jobs beside what the bare machine does, the gateway beside nginx, the cost of
sampling, the console, and how long the scheduler takes to decide on a large cluster."""

import argparse
import math
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from console import report_console
from gateway import report_gateway
from sampling import report_sampling
from server import ROOT, Server, running_server
from sweeps import report_sweeps

PARTS = ["latency", "arrays", "sweeps", "gateway", "sampling", "console", "scheduler"]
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


def report_throughput(server: Server, runs: int, parallel: int, repeats: int) -> None:
    program = shutil.which("true") or "/bin/true"
    spawn = server.directory / "spawn"
    subprocess.run(["cc", "-O2", ROOT / "bench/spawn.c", "-o", spawn], check=True)

    def bare() -> float:
        command = [str(spawn), program, str(runs), str(parallel)]
        return runs / float(subprocess.check_output(command, env=server.env))

    def array() -> float:
        began = time.monotonic()
        workload = int(server.cli("submit", "--array", f"1-{runs}", "--", program))
        completed: int = server.wait(workload)["runs"]["completed"]
        return completed / (time.monotonic() - began)

    # Alternated, so that both see the same noise.
    pairs = [(bare(), array()) for _ in range(repeats)]
    results = {"bare spawn": [pair[0] for pair in pairs], "array": [pair[1] for pair in pairs]}
    print(f"\n{runs} runs of true, {parallel} at a time, from submission to the last result")
    print(f"  {'runs a second':24}{'median':>10}{f'range of {repeats}':>16}{'of bare':>12}")
    for name, rates in results.items():
        median, spread = statistics.median(rates), f"{min(rates):.0f}-{max(rates):.0f}"
        share = median / statistics.median(results["bare spawn"])
        print(f"  {name:24}{median:10.0f}{spread:>16}{share:12.2f}")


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
    parser.add_argument("--runs", type=int, default=5000, help="the array's length")
    parser.add_argument("--parallel", type=int, default=cpus, help="runs at once")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--events", type=int, default=2000, help="decisions to time in each mix")
    parser.add_argument("--seconds", type=int, default=5, help="of each load on a proxy")
    parser.add_argument("--pods", type=int, default=200, help="to sample at once")
    parser.add_argument("--workloads", type=int, default=100_000, help="in the console's table")
    parser.add_argument("--log-mb", type=int, default=1000, help="of the log that it opens")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS, help="what to measure")
    # Not /tmp, which may be in memory, where a durable commit costs nothing.
    parser.add_argument("--under", type=Path, default=ROOT / "build", help="where the home goes")
    options = parser.parse_args()
    binary = Path(os.environ.get("DROVER_BINARY", ROOT / "build/drover")).resolve()

    load = os.getloadavg()[0]
    with (
        tempfile.TemporaryDirectory(prefix="bench-", dir=options.under.resolve()) as directory,
        running_server(binary, Path(directory), options.parallel) as server,
    ):
        report_machine(server, load)
        if "latency" in options.only:
            report_latency(server, options.samples)
        if "arrays" in options.only:
            report_throughput(server, options.runs, options.parallel, options.repeats)
        if "sweeps" in options.only:
            report_sweeps(server, options.runs)
        if "gateway" in options.only:
            report_gateway(server, options.seconds, options.repeats)
        if "sampling" in options.only:
            report_sampling(server, options.pods)
        if "console" in options.only:
            log_size = options.log_mb * 10**6
            report_console(binary, Path(directory), options.workloads, log_size, options.repeats)
    sys.stdout.flush()
    if "scheduler" in options.only:
        subprocess.run([ROOT / "build/bench-decisions", str(options.events)], check=True)


if __name__ == "__main__":
    main()
