"""What Drover decides on Slurm pools, and how it shows them."""

import json
import time

from harness import FOREVER, seconds, wait_until
from slurm_shims import Slurm


def gang(server, command, gpus, **spec):
    return server.submit(command, resources={"gpus": gpus}, distributed={"nodes": 2}, **spec)


def gpus_allocated(server):
    return sum(node["allocated"]["gpus"] for node in server.nodes())


def test_a_gang_gets_a_node_for_each_pod_and_preempts_within_its_quota(start_slurm_server, lab):
    server = start_slurm_server(mode="dedicated")
    server.cli("project", "create", "vision", "--gpu-quota", "4")

    borrower = server.submit(FOREVER, type="training", resources={"gpus": 8}, gracePeriod="1s")
    borrower.wait_for_log()
    owner = gang(server, FOREVER, 2, project="vision", gracePeriod="1s")
    pods = owner.wait_for("Running")["pods"]
    assert sorted(pod["node"] for pod in pods) == ["lab-1", "lab-2"]
    borrower.wait_for("Pending", reason="Resources")
    assert lab.squeue("%N", "--states=RUNNING") == [["lab-[1-2]"]]
    assert [node["allocated"]["gpus"] for node in server.nodes()] == [2, 2]
    assert not any(gpu["workloads"] for node in server.nodes() for gpu in node["gpus"])

    gang(server, "true", 1, project="vision").wait_for("Pending", reason="NonPreemptibleOverQuota")


def test_a_node_that_is_drained_in_slurm_takes_nothing(start_slurm_server, lab):
    server = start_slurm_server(mode="dedicated")
    lab.run("scontrol", "update", "NodeName=lab-1", "State=DRAIN", "Reason=bad fan")
    wait_until(lambda: server.nodes()[0]["outage"], "the outage")

    job = gang(server, "true", 1)
    message = job.wait_for("Pending", reason="Drained")["message"]
    assert "lab-1" in message
    assert "bad fan" in message
    sinfo = Slurm(server).sinfo
    for text in server.cli("pool", "list"), server.cli("node", "list"), sinfo("-R"):
        assert "bad fan" in text
    assert sinfo("-h", "-o", "%t %N").splitlines() == ["drain lab-1", "idle lab-2"]
    assert sinfo("-h", "-t", "drain", "-o", "%N") == "lab-1\n"

    lab.run("scontrol", "update", "NodeName=lab-1", "State=RESUME")
    assert job.wait()["phase"] == "Completed"


def test_an_external_job_counts_against_capacity(start_slurm_server, lab):
    server = start_slurm_server(mode="dedicated")
    external = lab.sbatch("--nodes=2", "--gres=gpu:6", "--wrap", "sleep 1000")
    wait_until(lambda: gpus_allocated(server) == 12, "the external job's GPUs")

    job = server.submit("true", resources={"gpus": 4})
    why = job.get("why")
    assert why["message"].startswith("It needs 4 GPUs (2 free)")
    assert [holder["resources"]["gpus"] for holder in why["holders"]] == [12]
    assert not server.slurm_jobs()

    lab.run("scancel", external)
    assert job.wait()["phase"] == "Completed"


def test_on_a_shared_pool_reasons_and_estimates_are_slurms(slurm_server, lab):
    server = slurm_server
    dry_run = ["submit", "--dry-run", "--json", "--gpus", "8", "--time-limit", "5m", "--", "true"]
    assert json.loads(server.cli(*dry_run))["startsNow"]
    assert "node configuration" in server.cli.refused("submit", "--dry-run", "-g", "9", "--", "id")

    lab.sbatch("--nodes=2", "--gres=gpu:8", "--time=60", "--wrap", "sleep 1000")
    wait_until(lambda: gpus_allocated(server) == 16, "the external job's GPUs")

    def estimate_of_a_wait():
        report = json.loads(server.cli(*dry_run))
        return None if report["startsNow"] else report

    report = wait_until(estimate_of_a_wait, "Slurm to foresee a wait")
    assert report["reason"] == "EngineQueue"
    assert seconds(report["expectedStart"]) > time.time() + 1800

    job = server.submit("true", resources={"gpus": 8}, timeLimit="5m")
    wait_until(lambda: job.get("why")["expectedStart"], "Slurm's estimate")
    why = job.get("why")
    assert seconds(why["expectedStart"]) > time.time() + 1800
    assert (why["startsNow"], why["suggestions"], why["holders"]) == (False, [], [])


def test_the_views_of_a_shared_pool(slurm_server):
    server = slurm_server
    pool = server.api.get("pools")["pools"][0]
    assert (pool["mode"], pool["partition"]) == ("shared", "main")
    assert pool["workDir"] == str(server.shared)

    rows = [line.split() for line in server.cli("pool", "list").splitlines()]
    assert ["cluster", "slurm", "lab-[1-2]"] in [row[:3] for row in rows]
    assert ["cluster", "shared", "main", str(server.shared)] in [row[:4] for row in rows]
    assert "was discovered as Slurm's partition short" in server.cli("queue", "list")
    assert "Slurm picks the nodes" in server.cli.refused("node", "drain", "lab-1")
