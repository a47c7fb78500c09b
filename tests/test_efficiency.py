"""What a workload asked for against what it used, and the better request."""

import shlex

from harness import FOREVER, Workload, require
from metrics_work import about

MB = 1_000_000


def use_of(report, resource, role=""):
    (use,) = (
        use for use in report["resources"] if (use["resource"], use["role"]) == (resource, role)
    )
    return use


def test_a_roomy_request_is_cut_and_the_flags_can_be_pasted(start_server):
    server = start_server(gpus=1)
    # Ten seconds are the least from which it advises.
    work = f'import time; held = bytearray(b"x") * {300 * MB}; time.sleep(10)'
    asked = {"cpus": 8, "memory": "16Gi", "gpus": 1}
    job = server.submit(["python3", "-c", work], resources=asked, timeLimit="10h")
    assert job.get("efficiency")["notes"] == ["No attempt of it has run and ended."]
    job.output()

    report = server.cli.json("efficiency", job)
    memory = use_of(report, "memory")
    assert (memory["asked"], memory["peak"]) == (16 << 30, about(300 * MB))
    assert use_of(report, "time")["peak"] >= 10
    assert use_of(report, "gpus")["mean"] is None  # The card is a placeholder.
    assert use_of(report, "gpus")["unavailable"]
    assert report["gpuEnergy"]["joules"] is report["cpuEnergy"]["joules"] is None
    assert report["flags"] == "--cpus 1 --memory 448Mi --time-limit 10m"
    assert report["flags"] in server.cli("get", job)

    line = server.cli("efficiency", job).split("drover ")[1].splitlines()[0]
    again = Workload(server, int(server.cli(*shlex.split(line), "--hold"))).get()["spec"]
    assert again["resources"] == {"cpus": 1, "memory": "448Mi", "gpus": 1}
    assert again["timeLimit"] == "10m"


def test_what_ran_out_is_advised_larger_and_nothing_smaller(server):
    require(server.enforces("memory"), "a cgroup that limits memory")
    hungry = ["python3", "-c", f'bytearray(b"x") * {200 * MB}']
    starved = server.submit(hungry, resources={"cpus": 8, "memory": "128Mi"})
    late = server.submit(FOREVER, resources={"cpus": 8}, timeLimit="1s")

    assert (starved.wait()["reason"], late.wait()["reason"]) == ("OutOfMemory", "TimeLimit")
    assert starved.get("efficiency")["flags"] == "--memory 256Mi"
    assert late.get("efficiency")["flags"] == "--time-limit 1m"

    server.cli("update", starved, "--memory", "256Mi")
    assert "has been updated since" in server.cli("efficiency", starved)
    starved.post("resume")
    starved.output()
    report = starved.get("efficiency")
    assert (report["revision"], report["attempts"], report["advice"]) == (2, 1, [])


def test_each_pod_of_each_attempt_has_its_own_figures(server):
    def hold(megabytes):
        return ["python3", "-c", f'bytearray(b"x") * {megabytes * MB}']

    roles = [
        {"name": "small", "command": hold(150)},
        {"name": "large", "command": hold(300), "resources": {"memory": "1Gi"}},
    ]
    gang = server.submit("true", distributed={"roles": roles})
    array = server.submit("true", array="1-3")
    twice = server.submit(f'[ "$DROVER_ATTEMPT" = 2 ] || exit 1; {FOREVER}', retries=1)

    gang.wait()
    report = gang.get("efficiency")
    assert use_of(report, "memory")["peak"] == about(155 * MB)
    assert use_of(report, "memory", "large")["peak"] == about(305 * MB)

    array.wait()
    assert array.get("efficiency")["attempts"] == 3
    one = array.run(2).get("efficiency")
    assert (one["index"], one["attempts"]) == (2, 1)

    twice.wait_for("Running", attempt=2)
    assert [bool(pod["used"]) for pod in twice.get("pods")["pods"]] == [True, False]
