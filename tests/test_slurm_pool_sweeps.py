"""A sweep's limits, and a profile, on a real Slurm cluster."""

import json
from decimal import Decimal

from harness import Workload, outcome
from slurm_pool import PRICE, funded


def test_a_sweep_stops_after_too_many_failures_and_goes_on_when_resumed(slurm_server):
    server = slurm_server
    command = f"cd {server.work}; echo $x >> seen; [ -e mended ] || [ $x = 1 ]"
    sweep = {"parameters": {"x": [1, 2, 3, 4]}, "parallel": 1, "maxFailures": 1}
    job = server.submit(command, sweep=sweep)

    assert outcome(job.wait())[:2] == ("Stopped", "TooManyFailures")
    assert (server.lines_of("seen"), len(server.slurm_jobs())) == (["1", "2", "3"], 3)

    server.write("mended", "")
    server.cli("update", job, "--parallel", 3)
    server.cli("resume", job)
    job.wait_for("Completed")
    assert sorted(server.lines_of("seen")) == list("122334")


def test_a_profile_compares_slurm_with_a_local_pool(start_slurm_server, lab):
    server = funded(start_slurm_server(pool=PRICE, local={"gpus": 1}))
    flags = ["--json", "--together", "--gpus", "1,2"]
    found = json.loads(server.cli("profile", *flags, "--", "sleep", 2))

    states = [(point["pool"], point["state"]) for point in found["points"]]
    assert states == [*[("cluster", "Measured")] * 2, ("local", "Measured"), ("local", "Refused")]
    for point in found["points"][:2]:
        job = Workload(server, point["runs"][0]["workload"]).get()
        [[held]] = lab.sacct(job["engineId"], "AllocTRES")
        assert f"gres/gpu={point['size']}" in held
        assert point["seconds"] >= 2
        assert Decimal(point["cost"]) == Decimal(point["seconds"]) * point["size"]
