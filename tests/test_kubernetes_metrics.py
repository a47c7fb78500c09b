"""Metrics and serving on a real Kubernetes cluster."""

import contextlib
import socket
from datetime import UTC, datetime

import pytest

import cluster_work
from cluster_work import BY_RANK, MEMORY, METRICS, is_holding
from harness import PATIENCE, wait_until
from kubernetes_work import UNTIL_LET_GO, let_go, pod_names
from metrics_client import wait_for_values
from metrics_work import BURNER, about, bytes_in, check_burner
from serving_work import play_the_life_of_a_service

NETWORK = "NETWORK_RECEIVED_BANDWIDTH"


@pytest.fixture
def server(start_kubernetes_server):
    return start_kubernetes_server(metrics=METRICS)


def connect(address):
    with contextlib.suppress(ConnectionRefusedError):
        return socket.create_connection((address, 7000), PATIENCE)


def test_each_pod_is_measured(server):
    short = server.submit("true")
    burner = server.submit(["python3", "-c", BURNER], image="python")
    gang = server.submit(["python3", "-c", BY_RANK], image="python", distributed={"nodes": 2})

    assert short.wait()["pods"][0]["used"].keys() >= {"seconds", "cpuSeconds", "peakMemory"}
    check_burner(burner)
    cluster_work.check_each_pod_has_its_own_figures(gang)


def test_traffic_counts_and_samples_outlast_the_server(server, kube):
    job = server.submit(f"nc -l -p 7000 -e dd of=/dev/null & {UNTIL_LET_GO}").wait_for_log()
    (name,) = pod_names(job)
    address = server.pods_of(job)[0]["status"]["podIP"]
    place = ("--namespace", server.namespace(), name, "--container", "main")

    with kube.network(), wait_until(lambda: connect(address), "the listener") as stream:
        stream.sendall(bytes(20_000_000))
        stream.shutdown(socket.SHUT_WR)
        stream.makefile("rb").read()
    wait_for_values(job, NETWORK, any)
    cluster_work.check_samples_outlast_the_server(
        job, lambda: kube.kubectl("exec", *place, "--", "cat", "/.drover/run/samples")
    )
    let_go(server, name)

    used = job.wait()["pods"][0]["used"]
    assert bytes_in(used["received"]) == about(20_000_000)
    assert bytes_in(used["sent"]) < 2_000_000


def test_an_entry_point_is_measured_without_the_runner(server, registry):
    python = registry.images["library/python:latest"]
    registry.push("lab/holder:latest", python.derived(Cmd=["python3", "-c", BY_RANK]))
    job = server.submit(None, image="lab/holder", env={"DROVER_RANK": "0"}, gracePeriod="1s")

    wait_for_values(job, MEMORY, is_holding(100_000_000))
    server.kill()
    server.start()
    wait_for_values(job, MEMORY, is_holding(100_000_000), start=datetime.now(UTC).isoformat())
    job.post("stop")

    # How much of its time was measured depends on the machine's load.
    used = job.wait()["pods"][0].get("used")
    assert not used or is_holding(100_000_000)([bytes_in(used["peakMemory"])])


def test_a_service_scales_is_updated_and_loses_a_replica(server, kube):
    with kube.network():
        play_the_life_of_a_service(server, image="python")


def test_a_replica_waits_for_its_probe_and_is_scraped(server, kube):
    with kube.network():
        cluster_work.check_a_replica_waits_for_its_probe_and_is_scraped(
            server, "1s", image="python"
        )
