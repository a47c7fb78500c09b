"""What a sweep of a million runs costs to submit and to look at, and how fast a sweep's runs go."""

import time
from typing import Any

from processes import resident_megabytes
from server import Server

PARAMETERS = {
    "load": {"distribution": "normal", "mean": 100, "stddev": 5},
    "gap": {"distribution": "uniform", "min": 0.1, "max": 0.3},
}


def spec_of(command: list[str], samples: int) -> dict[str, object]:
    return {"command": command, "sweep": {"samples": samples, "parameters": PARAMETERS}}


def report_sweeps(server: Server, runs: int) -> None:
    pid = server.request("GET", "status")["pid"]
    before = resident_megabytes(pid)

    def timed(name: str, method: str, route: str, body: object = None) -> Any:
        began = time.monotonic()
        reply = server.request(method, route, body)
        took, added = time.monotonic() - began, resident_megabytes(pid) - before
        print(f"  {name:24}{took * 1000:7.1f} ms{added:13.1f} MB", flush=True)
        return reply

    print("\nA sweep of 1,000,000 runs; submitting it should take under 1 s and add under 50 MB")
    print(f"  {'':24}{'time':>10}{'memory added':>16}")
    made = timed("submit", "POST", "workloads", spec_of(["sleep", "1000"], 1_000_000))
    route = f"workloads/{made['id']}"
    timed("get", "GET", route)
    timed("list", "GET", "workloads")
    timed("results", "GET", f"{route}/results")
    timed("stop", "POST", f"{route}/stop")
    server.request("GET", f"{route}/wait")

    began = time.monotonic()
    made = server.request("POST", "workloads", spec_of(["printf", r"y\t1\n"], runs))
    completed = server.wait(made["id"])["runs"]["completed"]
    rate = completed / (time.monotonic() - began)
    print(f"{runs} runs, each with its directory, values and a result: {rate:.0f} a second")
