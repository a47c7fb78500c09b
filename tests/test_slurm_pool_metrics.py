"""Metrics and serving on a real Slurm cluster."""

import pytest

import cluster_work
from cluster_work import BY_RANK, MEMORY, METRICS, is_holding, pod
from gpu_cards import Cards
from harness import FOREVER, Workload, wait_until
from metrics_client import wait_for_values, why_not
from metrics_work import BURNER, check_burner
from serving_work import play_the_life_of_a_service


@pytest.fixture
def server(start_slurm_server, accounts):
    return start_slurm_server(metrics=METRICS).used_by("nobody")


def test_each_pod_is_measured(server, sandbox, library_directory):
    cards = Cards(sandbox, library_directory, count=8).set("all", utilization=80)
    short = server.submit("true")
    burner = server.submit(["python3", "-c", BURNER], resources={"gpus": 1}, env=cards.env)
    gang = server.submit(["python3", "-c", BY_RANK], distributed={"nodes": 2})

    assert short.wait()["pods"][0]["used"].keys() >= {"seconds", "cpuSeconds", "peakMemory"}
    wait_for_values(burner, "GPU_UTILIZATION", lambda shares: shares[-1] == 80)
    check_burner(burner)
    cluster_work.check_each_pod_has_its_own_figures(gang)


def test_steps_count_and_what_is_out_of_sight_is_said(server, lab):
    def sbatch(name, *lines):
        return server.submit_by_cli("-f", server.write(name, "\n".join(["#!/bin/sh", *lines, ""])))

    server.write("hold.py", BY_RANK)
    server.write("burn.py", "import time\nwhile time.process_time() < 0.15: pass")
    wide = sbatch("wide.sh", "#SBATCH -N 2", "DROVER_RANK=0 srun python3 hold.py")
    brief = sbatch("brief.sh", *["srun python3 burn.py"] * 10)
    lab.sbatch("--job-name=theirs", "--wrap=sleep 1000", account="nobody")

    wait_for_values(wide, MEMORY, is_holding(100_000_000), element=pod(wide, 0))
    wait_until(
        lambda: "Only the first node" in (why_not(wide, MEMORY, element=pod(wide, 1)) or ""),
        "the reason",
    )
    wide.post("stop")
    assert [bool(each.get("used")) for each in wide.wait()["pods"]] == [True, False]
    assert wide.get("efficiency")["advice"] == []

    used = brief.wait()["pods"][0]["used"]
    assert "cpuSeconds" not in used or used["cpuSeconds"] > 1.2

    (theirs,) = wait_until(lambda: server.list(filterBy="name==theirs"), "Slurm's own job")
    assert "straight to Slurm" in why_not(Workload(server, theirs["id"]), MEMORY)


def test_samples_outlast_the_server_and_a_spoilt_file(start_slurm_server):
    server = start_slurm_server(metrics=METRICS)
    job = server.submit(FOREVER)
    (path,) = wait_until(lambda: list(server.shared.glob("*/attempts/*/0.0.samples")), "the file")
    with path.open("a") as file:
        file.write("{" * 1_000_000 + '\n{"at": "never"}\n{"cpus": 1e999}\n')

    cluster_work.check_samples_outlast_the_server(job, path.read_text)


def test_a_service_scales_is_updated_and_loses_a_replica(server, lab):
    with lab.head.network():
        play_the_life_of_a_service(server)


def test_a_replica_waits_for_its_probe_and_is_scraped(start_slurm_server, lab):
    server = start_slurm_server(metrics=METRICS, slurm={"pollInterval": "10s"})
    with lab.head.network():
        cluster_work.check_a_replica_waits_for_its_probe_and_is_scraped(server, "100ms")
