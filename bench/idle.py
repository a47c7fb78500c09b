"""What a server costs while it does nothing, and a runner while its pod sleeps."""

import time

from figures import Figure, Goal
from peers import Lab
from processes import (
    anonymous_megabytes,
    cpu_seconds,
    descendants,
    private_megabytes,
    resident_megabytes,
    wake_ups,
)
from sampling import sleeping_pods

SECONDS = 10


def idle(lab: Lab, pods: int) -> list[Figure]:
    with lab.drover() as (server, shell):
        shell.run("drover run -- true")
        pid = server.request("GET", "status")["pid"]
        time.sleep(2)
        helpers = descendants(pid)
        pids = {pid, *helpers}
        cpu, woken = cpu_seconds(pids), wake_ups(pids)
        time.sleep(SECONDS)
        cpu, woken = cpu_seconds(pids) - cpu, wake_ups(pids) - woken
        memory = resident_megabytes(pid) + sum(map(private_megabytes, helpers))
        anonymous = sum(map(anonymous_megabytes, pids))
        server.connect()
        with sleeping_pods(server, pods) as (_, runners):
            # So that each has taken a sample.
            time.sleep(6)
            runner = max(map(private_megabytes, runners))

    size = f"{SECONDS} s after one job, with its {len(helpers)} other processes"
    return [
        Figure("An idle server's memory", size, "MB", memory, Goal(30)),
        Figure("Of that, what is not mapped from files", size, "MB", anonymous),
        Figure("An idle server's CPU", size, "% of a core", cpu / SECONDS * 100, Goal(0.1)),
        Figure("An idle server's wake-ups", size, "a second", woken / SECONDS),
        Figure("A runner's private memory", f"the largest of {pods}", "MB", runner, Goal(2)),
    ]
