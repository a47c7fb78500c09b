"""Measures submit-to-start latency and array throughput, beside what the bare machine does, and
how long the scheduler takes to decide on a large cluster."""

import argparse
import contextlib
import http.client
import json
import math
import os
import platform
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PRINT_THE_TIME = ["date", "+%s%N"]
WARM_UP = 5


class Server:
    """A running server, reached by its CLI and by one kept-alive connection to its socket."""

    def __init__(self, binary: Path, directory: Path) -> None:
        self.binary = binary
        self.directory = directory
        self.env = {**os.environ, "DROVER_HOME": str(directory / "home")}
        self.env.pop("DROVER_URL", None)
        self.connection = http.client.HTTPConnection("drover")

    def cli(self, *arguments: str) -> str:
        command = [str(self.binary), *arguments]
        return subprocess.check_output(command, cwd=self.directory, env=self.env, text=True)

    def request(self, method: str, route: str, body: object = None) -> Any:
        self.connection.request(
            method, f"/api/v1/{route}", None if body is None else json.dumps(body).encode()
        )
        response = self.connection.getresponse()
        reply = response.read()
        if response.status >= 300:
            raise SystemExit(f"{method} {route}: {reply.decode()}")
        return json.loads(reply)

    def wait(self, workload: int) -> Any:
        report = self.request("GET", f"workloads/{workload}/wait?timeout=10m")
        if report["phase"] != "Completed":
            raise SystemExit(f"workload {workload} is {report['phase']}: {report['message']}")
        return report


@contextlib.contextmanager
def running_server(binary: Path, directory: Path, cpus: int) -> Iterator[Server]:
    home = directory / "home"
    home.mkdir()
    pool = {"name": "default", "engine": "local", "cpus": cpus}
    (home / "config.yaml").write_text(json.dumps({"listen": "127.0.0.1:0", "pools": [pool]}))
    server = Server(binary, directory)
    server.cli("up")
    try:
        server.connection.sock = socket.socket(socket.AF_UNIX)
        # A socket's address is short, and the home's path may not be.
        with contextlib.chdir(home):
            server.connection.sock.connect("drover.sock")
        yield server
    finally:
        server.connection.close()
        server.cli("down")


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
    parser.add_argument("--repeats", type=int, default=3, help="arrays to take the median of")
    parser.add_argument("--events", type=int, default=2000, help="decisions to time in each mix")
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
        report_latency(server, options.samples)
        report_throughput(server, options.runs, options.parallel, options.repeats)
    sys.stdout.flush()
    subprocess.run([ROOT / "build/bench-decisions", str(options.events)], check=True)


if __name__ == "__main__":
    main()
