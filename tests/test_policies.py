"""Policies bind a project's and a software entry's work to pools, in an order."""

import json
from decimal import Decimal

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, wait_until
from slurm_pool import ONE_GPU, PRICE, funded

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


def set_policy(server, *flags):
    server.cli("project", "update", "default", *flags)


def events(job, reason):
    return [event["message"] for event in job.get("events")["events"] if event["reason"] == reason]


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


def test_work_that_slurm_keeps_waiting_falls_to_a_local_pool(start_slurm_server, lab):
    server = funded(start_slurm_server(pool=PRICE, local={"gpus": 1}))
    set_policy(server, "--policy-pools", "cluster,local", "--policy-patience", "1h")
    assert server.submit("true", **ONE_GPU).wait()["pool"] == "cluster"

    blocker = lab.sbatch("--nodes=2", "--gres=gpu:8", "--wrap", "sleep 1000")
    lab.wait_for_state(blocker, "RUNNING")
    set_policy(server, "--policy-patience", "1s")
    job = server.submit('echo "$DROVER_ATTEMPT" >> attempts', **ONE_GPU)

    report = job.wait()
    assert (report["phase"], report["pool"]) == ("Completed", "local")
    assert server.lines_of("attempts") == ["2"]
    assert Decimal(report["cost"]) == 0
    assert "cluster has not started it within 1s" in events(job, "PoolPassedOver")[0]
    assert "PENDING" not in server.slurm_jobs().values()


def test_the_best_pool_decides_between_kubernetes_and_the_rest(start_kubernetes_server):
    server = start_kubernetes_server(
        pool={"hardware": {"carbonIntensity": 20}}, local={"hardware": {"carbonIntensity": 700}}
    )
    set_policy(server, "--policy", "greenest")
    pod = {"containers": [{"name": "main", "image": "busybox", "command": ["true"]}]}
    template = {"spec": {**pod, "restartPolicy": "Never"}}
    manifest = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "green"}}
    job = server.api.post("workloads", {**manifest, "spec": {"template": template}})

    assert "Pool local is left out" in job["policy"]
    assert Workload(server, job["id"]).wait()["pool"] == "cluster"
    on_host = server.submit("true", image=None).wait()
    assert on_host["pool"] == "local"
    assert "Pool cluster is left out" in on_host["policy"]
