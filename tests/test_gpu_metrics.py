"""GPUs' figures, from stand-ins for NVML and dcgm-exporter, and the memory limit of a part."""

import contextlib
import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from daemon_runtime import DaemonRuntime
from dcgm_exporter import Exporter
from gpu_cards import Cards
from harness import FOREVER, UNTIL_RELEASED, Workload, is_alive, outcome, wait_until
from kubernetes_pool import ServerWithSharedWork
from metrics_client import lines, wait_for_values, why_not

MIB, GIB = 2**20, 2**30
OFTEN = {"interval": "200ms"}

UTILIZATION = "GPU_UTILIZATION_PER_GPU"
MEMORY = "GPU_MEMORY_USAGE_BYTES_PER_GPU"
SM_ACTIVITY = "GPU_SM_ACTIVITY_PER_GPU"
PCIE_SENT = "GPU_PCIE_TRANSMITTED_BANDWIDTH_PER_GPU"
NVLINK_SENT = "GPU_NVLINK_TRANSMITTED_BANDWIDTH_PER_GPU"

# By type: the stand-in's setting, a value, the exporter's field, and that value in its unit.
FIGURES = {
    UTILIZATION: ("utilization", 81, "DEV_GPU_UTIL", 81),
    MEMORY: ("memory", 3 * GIB, "DEV_FB_USED", 3072),
    "GPU_POWER_WATTS_PER_GPU": ("watts", 250, "DEV_POWER_USAGE", 250),
    "GPU_GRAPHICS_ENGINE_ACTIVITY_PER_GPU": ("graphics", 79, "PROF_GR_ENGINE_ACTIVE", 0.79),
    SM_ACTIVITY: ("sm_activity", 61, "PROF_SM_ACTIVE", 0.61),
    "GPU_SM_OCCUPANCY_PER_GPU": ("sm_occupancy", 33, "PROF_SM_OCCUPANCY", 0.33),
    "GPU_TENSOR_ACTIVITY_PER_GPU": ("tensor", 47, "PROF_PIPE_TENSOR_ACTIVE", 0.47),
    "GPU_FP64_ENGINE_ACTIVITY_PER_GPU": ("fp64", 3, "PROF_PIPE_FP64_ACTIVE", 0.03),
    "GPU_FP32_ENGINE_ACTIVITY_PER_GPU": ("fp32", 13, "PROF_PIPE_FP32_ACTIVE", 0.13),
    "GPU_FP16_ENGINE_ACTIVITY_PER_GPU": ("fp16", 23, "PROF_PIPE_FP16_ACTIVE", 0.23),
    "GPU_MEMORY_BANDWIDTH_UTILIZATION_PER_GPU": ("memory_bandwidth", 55, "PROF_DRAM_ACTIVE", 0.55),
    PCIE_SENT: ("pcie_sent", 5 * MIB, "PROF_PCIE_TX_BYTES", 5 * MIB),
    "GPU_PCIE_RECEIVED_BANDWIDTH_PER_GPU": ("pcie_received", GIB, "PROF_PCIE_RX_BYTES", GIB),
    NVLINK_SENT: ("nvlink_sent", 20 * GIB, "PROF_NVLINK_TX_BYTES", 20 * GIB),
    "GPU_NVLINK_RECEIVED_BANDWIDTH_PER_GPU": (
        "nvlink_received",
        30 * GIB,
        "PROF_NVLINK_RX_BYTES",
        30 * GIB,
    ),
}
BUSY = {setting: value for setting, value, _, _ in FIGURES.values()}
EXPORTED = {field: value for _, _, field, value in FIGURES.values()} | {"DEV_FB_FREE": 13312}


@pytest.fixture
def cards(sandbox, library_directory):
    return Cards(sandbox, library_directory, count=3)


def start(server, metrics=OFTEN, **pool):
    pool = {"name": "default", "cpus": 16, "memory": "64Gi", **pool}
    server.write_config(json.dumps({"listen": "127.0.0.1:0", "pools": [pool], "metrics": metrics}))
    return server.start()


def reads(job, metric_type, value, gpu):
    wait_for_values(job, metric_type, lambda seen: seen[-1] == approx(value, rel=0.02), gpu=gpu)


def reads_busy(job, gpu):
    for metric_type, (_, value, _, _) in FIGURES.items():
        reads(job, metric_type, value, gpu)


def lacks(job, metric_type, why):
    wait_until(
        lambda: why in (why_not(job, metric_type) or ""),
        lambda: f"{why!r} in {why_not(job, metric_type)!r}",
    )


def gpus_in(job):
    return sorted(int(line["labels"]["gpu"]) for line in lines(job, UTILIZATION))


def holder(server, before="", **spec):
    """A workload, and the machine's pid of a process deep in it."""
    mark = str(random.randrange(10**8, 10**9))
    job = server.submit(f"{before}\nsh -c 'sleep {mark}; true' & wait", **spec)

    def find():
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "cmdline").read_bytes() == f"sleep\0{mark}\0".encode():
                    return int(process.name)
        return None

    return job, wait_until(find, lambda: f"the process of {job.get()}")


def test_each_of_a_pods_own_cards_has_every_figure_and_totals(new_server, cards):
    cards.set(0, utilization=7).set(1, **BUSY)
    server = start(new_server(env=cards.env))
    neighbour = server.submit(FOREVER, resources={"gpus": 1}).wait_for_log()
    job = server.submit(UNTIL_RELEASED, resources={"gpus": 2})

    reads_busy(job, gpu=1)
    reads(job, "GPU_MEMORY_UTILIZATION_PER_GPU", 100 * 3 / 16, gpu=1)
    reads(job, UTILIZATION, 0, gpu=2)
    reads(neighbour, UTILIZATION, 7, gpu=0)
    assert (gpus_in(neighbour), gpus_in(job)) == ([0], [1, 2])

    job.release()
    (pod,) = job.wait()["pods"]
    used = pod["used"]
    assert used["gpuUtilization"] == approx(81 / 2)
    assert (used["gpusUsed"], used["peakGpuMemory"], used["gpuMemory"]) == (1, "3Gi", "16Gi")
    assert used["gpuJoules"] > 0


def test_older_cards_and_placeholders_say_what_they_lack(new_server, cards):
    cards.set("all", count=2, gpm=0, **BUSY).set(1, links=0)
    server = start(new_server(env=cards.env), gpus=3)
    linked, unlinked, placeholder = (
        server.submit(FOREVER, resources={"gpus": 1}).wait_for_log() for _ in range(3)
    )

    reads(linked, NVLINK_SENT, 20 * GIB, gpu=0)
    reads(linked, PCIE_SENT, 5 * MIB, gpu=0)
    lacks(linked, SM_ACTIVITY, "dcgmExporter")
    lacks(unlinked, NVLINK_SENT, "GPU 1 has no NVLink")
    lacks(placeholder, UTILIZATION, "GPU 2 is a placeholder")
    assert lines(placeholder, UTILIZATION) == []


def test_trouble_with_nvml_costs_only_the_figures(new_server, cards):
    server = start(new_server(env=cards.env))

    def submit(**trouble):
        cards.set("all", **{"init_status": 0, "crash": 0, "hang": 0, "lost": 0, **trouble})
        return server.submit(UNTIL_RELEASED, resources={"gpus": 1})

    for trouble, why in (
        ({"hang": 1}, "NVML has not answered"),
        ({"init_status": 18}, "NVML does not start: Error in the stand-in"),
        ({"lost": 1}, "GPU is lost"),
    ):
        job = submit(**trouble)
        lacks(job, UTILIZATION, why)
        job.release()
        assert job.output() == "ready\n"
        assert "gpuUtilization" not in job.get()["pods"][0]["used"]

    job = submit(crash=1).wait_for_log()
    lacks(job, UTILIZATION, "crashed")
    cards.set("all", crash=0, utilization=40)
    reads(job, UTILIZATION, 40, gpu=0)
    assert (job.get()["phase"], job.log()) == ("Running", "ready\n")


def test_a_pod_over_its_part_is_stopped_and_its_neighbour_is_not(new_server, cards, cleanup):
    cards.set("all", count=1).set(0, utilization=90, memory=15 * GIB)
    server = start(new_server(env=cards.env))
    # It ends well when it is told to, which must not hide why it was.
    greedy, greedy_pid = holder(server, "trap 'exit 0' TERM", resources={"gpuMemory": "4Gi"})
    modest, modest_pid = holder(server, resources={"gpus": 0.5})
    others = {modest_pid: (8 * GIB, 60), 1: (3 * GIB, 10)}

    cards.set(0, processes={greedy_pid: (4 * GIB, 20), **others})
    for job, memory, utilization in ((greedy, 4 * GIB, 20), (modest, 8 * GIB, 60)):
        reads(job, MEMORY, memory, gpu=0)
        reads(job, UTILIZATION, utilization, gpu=0)
    cards.set(0, processes={greedy_pid: (5 * GIB, 20), **others})

    report = greedy.wait()
    assert outcome(report) == ("Failed", "OutOfGpuMemory", 0)
    assert "held 5Gi of GPU 0's memory, and its part is 4Gi" in report["message"]
    assert "held 5Gi" in greedy.log()
    state = server.cli("sacct", "-j", greedy, "-X", "-n", "-P", "-o", "State,ExitCode")
    assert state == "OUT_OF_MEMORY|0:125\n"
    assert report["pods"][0]["used"]["peakGpuMemory"] == "5Gi"
    cards.set(0, processes={modest_pid: (7 * GIB, 50)})
    reads(modest, MEMORY, 7 * GIB, gpu=0)
    reads(modest, UTILIZATION, 50, gpu=0)
    assert modest.get()["phase"] == "Running"

    # What the server of MPS does may be for any pod, so none looks idle.
    program = server.work / "nvidia-cuda-mps-server"
    program.symlink_to(shutil.which("cat"))
    mps = cleanup.enter_context(
        subprocess.Popen(["cat"], executable=program, stdin=subprocess.PIPE)
    )
    cards.set(0, processes={modest_pid: (7 * GIB, 0), mps.pid: (MIB, 90)})
    reads(modest, UTILIZATION, 90, gpu=0)


@pytest.mark.parametrize("runtime", ["podman", "daemon"])
def test_the_limit_holds_in_a_container_with_no_server_and_between_samples(
    new_container_server, machine, cards, sandbox, cleanup, runtime
):
    machine.declare_gpus(3)
    if runtime == "daemon":
        cleanup.enter_context(contextlib.closing(DaemonRuntime(sandbox / "runtime", machine)))
    server = new_container_server(env=cards.env)
    server.configure(gpus=3, metrics={"interval": "10m"}).start()
    # The process lacks the pod's variable, as one does that has set its title.
    job, pid = holder(server, "unset DROVER_POD_UID", image="busybox", resources={"gpus": 0.25})
    job.wait_for("Running")
    server.kill()

    cards.set(0, processes={pid: (4 * GIB + MIB, 0)})
    wait_until(lambda: not is_alive(pid), "the pod to be stopped")

    server.start()
    report = job.wait()
    assert outcome(report)[:2] == ("Failed", "OutOfGpuMemory")
    assert "held 4097Mi of GPU 0's memory, and its part is 4Gi" in report["message"]
    # With one sample at most, the totals still come.
    assert report["pods"][0]["used"]["gpuJoules"] > 0


def test_an_exporter_fills_in_what_nvml_lacks_and_its_failures_are_told(new_server, cards):
    cards.set("all", gpm=0, utilization=12, nvlink_sent=GIB)
    with Exporter() as exporter:
        exporter.status = 503
        server = start(new_server(env=cards.env), dcgmExporter=f"{exporter.url}/metrics")
        server.submit(FOREVER, resources={"gpus": 1}).wait_for_log()
        job = server.submit(FOREVER, resources={"gpus": 1})

        lacks(job, SM_ACTIVITY, "answers with the status 503")
        assert "answers with the status 503" in server.cli.attempt("doctor").stdout
        exporter.status, exporter.page = 200, "<html>\0{"
        lacks(job, SM_ACTIVITY, "has no figures of a whole GPU")
        exporter.page = "#" * 5 * MIB
        lacks(job, SM_ACTIVITY, "is larger than 4Mi")
        exporter.show({0: EXPORTED})
        lacks(job, SM_ACTIVITY, "does not list this pod's cards")
        exporter.show({1: {**EXPORTED, "PROF_SM_ACTIVE": "NaN"}})
        lacks(job, SM_ACTIVITY, "does not export DCGM_FI_PROF_SM_ACTIVE.")
        assert "1 GPU, without DCGM_FI_PROF_SM_ACTIVE" in server.cli.attempt("doctor").stdout

        exporter.show({0: {"PROF_SM_ACTIVE": 0.01}, 1: EXPORTED})
        reads(job, SM_ACTIVITY, 61, gpu=1)
        reads(job, UTILIZATION, 12, gpu=1)
        reads(job, NVLINK_SENT, GIB, gpu=1)

        exporter.page, asked = None, len(exporter.paths)
        wait_until(lambda: len(exporter.paths) > asked, "a request that gets no answer")
        cards.set(1, utilization=99)
        reads(job, UTILIZATION, 99, gpu=1)


@pytest.mark.parametrize(
    ("pool", "why"),
    [
        ({"dcgmExporter": "localhost:9400"}, "not an http or https URL"),
        ({"dcgmExporter": "http://{host}:9400/metrics"}, "only {node} and {address}"),
        ({"dcgmExporter": "http://a:9400/metrics", "engine": "slurm"}, "each node of a cluster"),
    ],
)
def test_a_bad_exporter_is_refused(offline, pool, why):
    offline.write_config(json.dumps({"pools": [{"name": "default", **pool}]}))

    error = offline.cli.refused("server")

    assert "dcgmExporter" in error
    assert why in error


def test_on_slurm_the_jobs_own_cards_are_read_by_nvml_or_by_the_exporter(
    start_slurm_server, lab, library_directory
):
    with lab.head.network():
        exporter = Exporter()
    with exporter:
        server = start_slurm_server(pool={"dcgmExporter": exporter.url + "/{node}"}, metrics=OFTEN)
        cards = Cards(server.work, library_directory, count=8).set("all", utilization=5)
        exporter.show({2: {"DEV_GPU_UTIL": 1}, 3: EXPORTED})

        def submit(count, env):
            options = {"resources": {"gpus": count}, "slurmOptions": ["--constraint=fast"]}
            return server.submit(f"echo $SLURM_JOB_GPUS; {FOREVER}", env=env, **options)

        submit(1, {}).wait_for_log()
        cards.set(2, **BUSY)
        with_nvml = submit(2, cards.env).wait_for_log()
        without = submit(1, {}).wait_for_log()

        assert [job.log().split()[0] for job in (with_nvml, without)] == ["1,2", "3"]
        reads_busy(with_nvml, gpu=2)
        reads(with_nvml, UTILIZATION, 5, gpu=1)
        reads_busy(without, gpu=3)
        assert (gpus_in(with_nvml), gpus_in(without)) == ([1, 2], [3])
        assert set(exporter.paths) == {"/lab-1"}
        assert "/lab-2 shows 2 GPUs" in server.cli.attempt("doctor").stdout


def test_on_kubernetes_the_containers_cards_are_read_by_nvml_or_by_the_exporter(
    new_server, kube, library_directory
):
    with kube.network():
        exporter = Exporter()
    with exporter:
        server = new_server(ServerWithSharedWork, kube=kube)
        server.configure(pool={"dcgmExporter": exporter.url + "/{address}"}, metrics=OFTEN).start()
        # As the device plugin has it: the container sees the node's sixth card alone.
        cards = Cards(server.work, library_directory, count=1).set("all", first=5).set(5, **BUSY)
        with_nvml = server.submit(FOREVER, env=cards.env, resources={"gpus": 1})
        spec = {"command": FOREVER, "image": "busybox", "resources": {"gpus": 1}}
        without = Workload(server, server.api.post("workloads", spec)["id"])

        reads_busy(with_nvml, gpu=0)
        lacks(without, UTILIZATION, "it needs glibc")

        (pod,) = without.get()["pods"]
        owner = {"container": "main", "namespace": server.given, "pod": pod["engineName"]}
        elsewhere = {**owner, "namespace": "another", "DEV_GPU_UTIL": 1}
        exporter.show({2: elsewhere, 6: EXPORTED | owner})
        reads_busy(without, gpu=0)
        assert gpus_in(without) == [0]
        addresses = kube.api.get("nodes", pod["node"])["status"]["addresses"]
        (address,) = (each["address"] for each in addresses if each["type"] == "InternalIP")
        assert f"/{address}" in exporter.paths
        assert f"/{address} shows 2 GPUs" in server.cli.attempt("doctor").stdout
