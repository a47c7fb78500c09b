"""How quick the console is in a real browser, with very many workloads and with a hundred."""

import contextlib
import json
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

from server import ROOT, Server, running_server

FEW = 100
SUBMITTERS = 16
GPUS = 8
PROJECTS = ["vision", "speech", "robotics", "genomics"]
MODELS = ["resnet", "bert", "llama", "whisper", "unet"]
FIELDS = """name phase type category priority preemptible project department user pool queue engine
    connections dataSources images architecture runningPods requestedPods requestedRuns
    requestedGpus allocatedGpus requestedGpuMemory allocatedGpuMemory idleGpus requestedCpus
    allocatedCpus requestedMemory allocatedMemory pendingSeconds runSeconds guaranteedUntil cost
    exitCode createdAt startedAt finishedAt uuid engineId labels.seed"""
FILTERS = """phase==Pending name=@bert department==research images!@cuda requestedPods>1
    allocatedGpus>=1 labels.seed==7 cost>0"""


def spec_of(number: int) -> dict[str, object]:
    """One in ten is held. The rest wait for GPUs, which is what costs a reply the most."""
    dice = random.Random(number)
    return {
        "name": f"{dice.choice(MODELS)}-{dice.randrange(10**6):06}",
        "project": dice.choice(PROJECTS),
        "command": f"python train.py --seed {number}",
        "labels": {"seed": str(number % 100)},
        "resources": {"gpus": dice.choice([1, 1, 2, 4]), "cpus": dice.choice([1, 2, 4])},
        "timeLimit": f"{dice.randrange(1, 24)}h",
        "hold": number % 10 == 0,
    }


def submit_all(server: Server, numbers: range) -> None:
    client = Server(server.binary, server.directory)
    client.connect()
    with contextlib.closing(client.connection):
        for number in numbers:
            client.request("POST", "workloads", spec_of(number))


@contextlib.contextmanager
def crowded_server(binary: Path, directory: Path, count: int) -> Iterator[Server]:
    directory.mkdir()
    with running_server(binary, directory, cpus=64, gpus=GPUS) as server:
        server.cli("department", "create", "research")
        for project in PROJECTS:
            server.cli("project", "create", project, "--department", "research")
        holding = {"command": "exec sleep 7200", "resources": {"gpus": 1}, "timeLimit": "2h"}
        holders = [str(server.request("POST", "workloads", holding)["id"]) for _ in range(GPUS)]
        try:
            with ThreadPoolExecutor(SUBMITTERS) as pool:
                parts = [range(first, count - GPUS, SUBMITTERS) for first in range(SUBMITTERS)]
                list(pool.map(lambda numbers: submit_all(server, numbers), parts))
            server.connect()
            yield server
        finally:
            # Or the others would start in their place.
            (node,) = json.loads(server.cli("node", "list", "--json"))["nodes"]
            server.cli("node", "drain", node["name"])
            server.cli("stop", *holders)


def write_log(server: Server, size: int) -> int:
    line = "step 1024 loss 0.4821 lr 3.0e-4 tokens/s 181234 grad_norm 0.91"
    command = f"yes '{line}' | head -c {size}; echo; echo the last line"
    spec = {"command": command, "priority": "very-high"}
    workload: int = server.request("POST", "workloads", spec)["id"]
    server.wait(workload)
    return workload


def in_browser(server: Server, repeats: int, log_size: int) -> dict[str, float]:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        raise SystemExit("the console's benchmark needs chromium, or its path in CHROMIUM")
    env = {
        **os.environ,
        "CHROMIUM": chromium,
        "DROVER_URL": server.request("GET", "status")["url"],
        "DROVER_TOKEN": server.cli("token", "create").strip(),
        "REPEATS": str(repeats),
        "LOG_WORKLOAD": str(write_log(server, log_size)),
    }
    script = ["node", str(ROOT / "web/bench/console.js")]
    printed = subprocess.check_output(script, env=env, timeout=120 * repeats)
    return {name: statistics.median(times) for name, times in json.loads(printed).items()}


def report_api(server: Server, count: int, repeats: int) -> None:
    def times(route: str) -> list[float]:
        result = []
        for _ in range(repeats):
            began = time.monotonic()
            server.request("GET", route)
            result.append((time.monotonic() - began) * 1000)
        return result

    def pages(queries: list[dict[str, str]]) -> dict[str, list[float]]:
        texts = [urlencode(query, safe="=@!>") for query in queries]
        return {text: times(f"workloads?limit=100&{text}") for text in texts}

    kinds = {
        "sorts": pages([{"sortBy": name} for name in FIELDS.split()]),
        "sorts, half-way down": pages(
            [{"sortBy": name, "offset": str(count // 2)} for name in FIELDS.split()]
        ),
        "filters": pages([{"filterBy": text} for text in FILTERS.split()] + [{"search": "unet"}]),
        "summary": {"": times("summary")},
    }
    print(f"\nThe API alone, for 100 of {count:,} workloads")
    print(f"  {'':24}{'median':>10}{'longest':>12}  slowest by its median")
    for kind, results in kinds.items():
        medians = {text: statistics.median(each) for text, each in results.items()}
        slowest = max(medians, key=lambda text: medians[text])
        median = statistics.median(medians.values())
        longest = max(took for each in results.values() for took in each)
        print(f"  {kind:24}{median:7.0f} ms{longest:9.0f} ms  {medians[slowest]:.0f} ms {slowest}")


def report_console(binary: Path, directory: Path, count: int, log_size: int, repeats: int) -> None:
    with crowded_server(binary, directory / "few", FEW) as server:
        few = in_browser(server, repeats, 1000)
    with crowded_server(binary, directory / "many", count) as server:
        report_api(server, count, repeats)
        many = in_browser(server, repeats, log_size)

    print(f"\nIn Chromium, until it is painted; medians of {repeats}")
    print(f"  {'workloads':24}{count:>10,}{FEW:>12}{'its request alone':>20}")
    for name in many:
        if name in ("bytes", "log") or name.endswith(": bare"):
            continue
        bare = f"{many[f'{name}: bare']:17.0f} ms" if f"{name}: bare" in many else ""
        print(f"  {name:24}{many[name]:7.0f} ms{few[name]:9.0f} ms{bare}")
    print(
        f"From a cold start to a log's end: {many['log']:.0f} ms for {log_size / 1e6:,.0f} MB, "
        f"and {few['log']:.0f} ms for 1 kB"
    )
    print(f"The first load, compressed and with its fonts: {many['bytes'] / 1000:.0f} kB")
