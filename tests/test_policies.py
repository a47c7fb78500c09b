"""Policies bind a project's and a software entry's work to pools, in an order."""

import json

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, wait_until
from policy_work import events, set_policy
from slurm_pool import funded

POOLS = {
    "coal": ({"carbonIntensity": 700, "tier": "spot"}, 1),
    "unknown": ({}, 2),
    "hydro": ({"carbonIntensity": 20}, 3),
}


@pytest.fixture
def site(new_server):
    pools = [
        {"name": name, "engine": "local", "cpus": 1, "gpus": 0}
        | {"hardware": hardware, "price": {"cpuHour": price}}
        for name, (hardware, price) in POOLS.items()
    ]
    server = new_server()
    server.write_config(json.dumps({"listen": "127.0.0.1:0", "pools": pools}))
    return funded(server.start())


def test_greenest_places_work_in_the_cleanest_pool_that_has_room(site):
    set_policy(site, "--policy", "greenest")
    assert "greenest" in site.cli("project", "get", "default")
    assert "hydro" in site.cli("submit", "--dry-run", "--", "true")

    jobs = [site.submit(UNTIL_RELEASED).wait_for_log() for _ in range(3)]
    assert [job.get()["pool"] for job in jobs] == ["hydro", "coal", "unknown"]
    why = jobs[0].get()["policy"]
    assert why.index("hydro") < why.index("coal") < why.index("unknown (no data)")
    assert (events(jobs[0], "Policy"), events(jobs[0], "FellBack")) == ([why], [])
    assert "pool hydro has no room" in events(jobs[1], "FellBack")[0]
    assert why in site.cli("get", jobs[1])

    # The order in which a user names pools does not count.
    waiting = site.submit("true", pools=["coal", "hydro"])
    assert "unknown" not in waiting.get("why")["policy"]
    assert "policy of project default" in site.cli("why", waiting)
    site.cli("stop", waiting)
    for job in jobs:
        job.release()
        job.output()
    site.cli("resume", waiting)
    assert waiting.wait()["pool"] == "hydro"


def test_constraints_bind_every_way_in(site):
    earlier = site.submit("true", pools=["coal"], hold=True)
    set_policy(site, "--policy", "cheapest", "--policy-max-carbon-intensity", "100")
    site.write("job.sbatch", "#!/bin/sh\n#SBATCH --time=1\ntrue\n")

    ways = [
        site.submit_by_cli("-f", "job.sbatch"),
        site.submit("true", sweep={"method": "grid", "parameters": {"x": {"values": [1, 2]}}}),
    ]
    assert [job.wait()["pool"] for job in ways] == ["hydro"] * 2
    service = site.submit(FOREVER, type="inference")
    wait_until(lambda: service.get()["pool"] == "hydro", lambda: f"hydro in {service.get()}")
    site.cli("stop", service)

    for command in (["copy", earlier], ["update", earlier, "--retries", 1]):
        assert "leaves no pool: coal" in site.cli.refused(*command)
    narrowed = site.cli.attempt("copy", earlier, "--pool", "coal,hydro")
    assert "coal is left out" in narrowed.stderr
    assert Workload(site, int(narrowed.stdout)).wait()["pool"] == "hydro"

    set_policy(site, "--policy-max-price", "2.5")
    refusal = site.cli.refused("submit", "--", "true")
    for part in ("coal (", "unknown (", "hydro (", "policy of project default"):
        assert part in refusal
    set_policy(site, "--policy", "none")
    assert site.api.get("projects/default")["policy"] is None
    assert site.submit("true").wait()["policy"] is None


def test_a_slow_pool_does_not_pass_for_fast_by_being_named_alone(start_server):
    pools = [
        {"name": name, "cpus": 1, "gpus": 1, "hardware": {"architecture": architecture}}
        for name, architecture in (("slow", "H200"), ("fast", "B200"))
    ]
    server = start_server(pools=pools)
    set_policy(server, "--policy=fastest", "--policy-min-performance=90")

    refusal = server.cli.refused("submit", "-g1", "--pool=slow", "--", "true")
    assert "slow (its performance of" in refusal
    assert server.submit("true", resources={"gpus": 1}, pools=["fast"]).wait()["pool"] == "fast"


def test_a_software_entry_has_a_policy_and_a_projects_holds_beside_it(site):
    entry = {"command": "true", "policy": {"pools": ["unknown", "hydro"]}}
    site.api.succeed("PUT", "software/solver", entry)

    def pool():
        return site.submit_by_cli("--software", "solver").wait()["pool"]

    assert pool() == "unknown"
    tried = site.cli.json("copy", site.list()[0]["id"], "--dry-run")
    assert "software solver" in tried["policy"]
    set_policy(site, "--policy-max-price", "5")
    assert pool() == "unknown"
    set_policy(site, "--policy", "greenest")
    assert pool() == "hydro"
    set_policy(site, "--policy", "ordered", "--policy-pools", "coal")
    refusal = site.cli.refused("submit", "--software", "solver")
    assert "software solver" in refusal
    assert "project default" in refusal


def test_a_policy_that_makes_no_sense_is_refused(site):
    update = ["project", "update", "default"]
    assert "did you mean hydro" in site.cli.refused(*update, "--policy-pools", "hydra")
    assert "--policy-min-maturity" in site.cli.refused(*update, "--policy-min-maturity", "101")
    assert "no objective" in site.cli.refused(*update, "--policy-patience", "1h")
    assert "greenest" in site.cli.refused(*update, "--policy", "green", status=2)
    entry = {"command": "true", "policy": {"pools": ["hydra"]}}
    assert site.api.request("PUT", "software/solver", entry).error["field"] == "policy.pools"

    flags = ["--policy=fastest", "--policy-benchmark=berd", "--policy-regions=nort"]
    doubted = site.cli.attempt(*update, *flags)
    assert doubted.returncode == 0
    for words in ("did you mean bert", 'no pool is in "nort"'):
        assert words in doubted.stderr
    flags = ["--policy-benchmark=bert", "--policy-regions=none"]
    assert "policy." not in site.cli.attempt(*update, *flags).stderr

    entry = {"name": "solver", "command": "true", "policy": {"regions": ["nort"]}}
    added = site.cli.attempt("software", "add", "-f", "-", stdin=json.dumps(entry))
    assert (added.returncode, 'no pool is in "nort"' in added.stderr) == (0, True)


def test_preempted_work_goes_on_in_the_next_pool(site):
    set_policy(site, "--policy-pools", "hydro,coal")
    count = 'echo "$DROVER_ATTEMPT" >> attempts'
    job = site.submit(f"{count}; {UNTIL_RELEASED}", type="training").wait_for_log()
    site.submit("true", pools=["hydro"], priority="high").output()

    job.wait_for("Running", attempt=2, pool="coal")
    job.release()
    job.output()
    assert site.lines_of("attempts") == ["1", "2"]
    assert "hydro preempted it" in events(job, "PoolPassedOver")[0]
