"""What the kernel knows of a process."""

import re
import time
from pathlib import Path


def megabytes(pid: int, file: str, fields: str) -> float:
    found = re.findall(rf"^(?:{fields}):\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)
    if not found:
        raise SystemExit(f"process {pid} has gone")
    return sum(map(int, found)) * 1024 / 1e6


def resident_megabytes(pid: int) -> float:
    return megabytes(pid, "status", "VmRSS")


def anonymous_megabytes(pid: int) -> float:
    return megabytes(pid, "status", "RssAnon")


def private_megabytes(pid: int) -> float:
    return megabytes(pid, "smaps_rollup", "Private_Clean|Private_Dirty")


def cpu_seconds(pids: set[int]) -> float:
    # Linux's id for a process's CPU clock, which counts its ended threads too.
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def children(pid: int) -> set[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(word) for file in lists for word in file.read_text().split()}


def descendants(pid: int) -> set[int]:
    return {each for child in children(pid) for each in (child, *descendants(child))}


def wake_ups(pids: set[int]) -> int:
    files = [file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/status")]
    counts = [re.findall(r"^voluntary_ctxt_switches:\s*(\d+)", f.read_text(), re.M) for f in files]
    return sum(int(count) for (count,) in counts)
