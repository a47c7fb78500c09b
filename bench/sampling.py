"""What it costs to sample many pods: the CPU time of the server and of their runners."""

import contextlib
import time
from collections.abc import Iterator

from processes import cpu_seconds
from server import Server, wait_until

# Longer than the store takes between writes, and a multiple of the default interval.
SECONDS = 60


@contextlib.contextmanager
def sleeping_pods(server: Server, pods: int) -> Iterator[tuple[str, set[int]]]:
    """Gives their workload's route, and their runners."""
    directory = server.directory / "runners"
    directory.mkdir()
    command = 'echo $PPID > "$DROVER_ARRAY_INDEX"; sleep 1000 & sleep 1000 & wait'
    spec = {
        "command": command,
        "array": f"1-{pods}",
        "resources": {"cpus": 0.01, "memory": "16Mi"},
        "workDir": str(directory),
    }
    workload = server.request("POST", "workloads", spec)["id"]

    def runners() -> set[int]:
        return {int(text) for file in directory.iterdir() if (text := file.read_text())}

    try:
        wait_until(lambda: len(runners()) == pods, f"{pods} pods")
        yield f"workloads/{workload}", runners()
    finally:
        server.cli("stop", str(workload))
        server.connect()
        server.request("GET", f"workloads/{workload}/wait")


def report_sampling(server: Server, pods: int) -> None:
    with sleeping_pods(server, pods) as (route, runners):
        groups = {"runners": runners, "server": {server.request("GET", "status")["pid"]}}
        time.sleep(10)
        before = {name: cpu_seconds(pids) for name, pids in groups.items()}
        time.sleep(SECONDS)
        used = {name: cpu_seconds(pids) - before[name] for name, pids in groups.items()}
        query = "metricType=CPU_MEMORY_USAGE_BYTES"
        if not server.request("GET", f"{route}/metrics?{query}")["measurements"]:
            raise SystemExit("the pods were not sampled")

    print(f"\n{pods} pods of three processes, for {SECONDS} s at the default interval")
    for name, seconds in {**used, "together": sum(used.values())}.items():
        print(f"  {name:24}{seconds / SECONDS:10.2%} of a core")
