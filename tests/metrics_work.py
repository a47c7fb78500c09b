"""A job that burns one core and holds 500 MB, and the check that it reads so, on any engine.

    check_burner(server.submit(["python3", "-c", BURNER]))

A loaded machine gives it less than a core, so it says how much CPU time it has had. An argument
gives how many seconds of that it is to burn.
"""

import time

import pytest

from harness import seconds, wait_until
from metrics_client import lines, values, wait_for_values

HELD = 500_000_000

BURNER = f"""
import os, sys, time
def spent():
    return sum(os.times()[:4])
held = bytearray(b"x") * {HELD}
while spent() < float((sys.argv + [3])[1]):
    sum(range(100_000))
print("burnt", spent(), flush=True)
time.sleep(1000)
"""


def about(expected):
    return pytest.approx(expected, rel=0.1)


def bytes_in(size):
    """Of "16Gi", "500M", "20k" or "100B"."""
    digits = size.rstrip("BkKMGTi")
    unit = size[len(digits) :] or "B"
    return int(digits) * (1024 if unit.endswith("i") else 1000) ** "BKMGT".index(unit[0].upper())


def wait_for_sample(job):
    """For one that is taken from now on. The first step after now may hold only earlier ones."""
    moment = time.time()

    def later_steps():
        found = lines(job, "CPU_USAGE_CORES")
        return sum(seconds(each["timestamp"]) > moment for line in found for each in line["values"])

    wait_until(lambda: later_steps() > 1, "a sample")


def check_burner(workload):
    """Stops it once its charts show the memory. Gives what its first pod used."""
    burnt = float(workload.wait_for_log("burnt").log().split("burnt")[1].split()[0])
    wait_for_values(workload, "CPU_MEMORY_USAGE_BYTES", lambda sizes: sizes[-1] == about(HELD))
    wait_for_sample(workload)
    workload.post("stop")
    used = workload.wait()["pods"][0]["used"]

    assert used["cpuSeconds"] == about(burnt)
    assert bytes_in(used["peakMemory"]) == about(HELD)
    (mean,) = values(workload, "CPU_USAGE_CORES", numberOfSamples=1)
    assert mean * used["seconds"] == about(burnt)
    return used
