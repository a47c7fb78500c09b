"""Policies on real clusters, which keep work waiting or take it back."""

import json
from decimal import Decimal

from harness import FOREVER, Workload, wait_until
from kubernetes_work import assert_charged_for, evict, gang
from policy_work import events, set_policy
from slurm_pool import ONE_GPU, PRICE, funded

ONLY_FIRST_LASTS = f"[ $DROVER_ATTEMPT != 1 ] || {{ {FOREVER}; }}"


def attempts_of(job):
    """The pool of each attempt's first pod, and why it ended."""
    pods = {pod["attempt"]: pod for pod in reversed(job.get("pods")["pods"])}
    return [(pod["pool"], pod["reason"]) for _, pod in sorted(pods.items())]


def test_work_that_slurm_preempts_goes_on_in_the_next_pool(new_lab, start_slurm_server):
    lab = new_lab(
        PreemptType="preempt/partition_prio",
        PreemptMode="REQUEUE",
        PartitionName=["main Nodes=ALL Default=YES", "urgent Nodes=ALL PriorityTier=10"],
    )
    server = funded(start_slurm_server(lab, pool=PRICE, local={"gpus": 2}))
    set_policy(server, "--policy-pools", "cluster,local", "--policy-patience", "1h")
    body = f"echo $DROVER_ATTEMPT >> $DROVER_ID; {ONLY_FIRST_LASTS}"
    # Slurm requeues the first, and ends the others.
    specs = ({"preemptible": True}, {}, {"retries": 0})
    requeued, ended, once = (server.submit(body, **ONE_GPU, **spec) for spec in specs)
    for job in (requeued, ended, once):
        job.wait_for_log().wait_for("Running")

    urgent = lab.sbatch("--partition=urgent", "--nodes=2", "--gres=gpu:8", "--wrap", "sleep 1000")

    for job in (requeued, ended):
        attempt = job.wait_for("Completed", pool="local")["attempt"]
        assert server.lines_of(str(job)) == ["1", str(attempt)]
        assert attempts_of(job)[0] == ("cluster", "Preempted")
        assert ["cluster preempted it" in each for each in events(job, "PoolPassedOver")] == [True]
        assert "cluster was passed over" in events(job, "FellBack")[0]
        assert {paid for paid, amount in job.charges() if amount} <= {1}
    assert (once.wait()["reason"], attempts_of(once)) == ("Preempted", [("cluster", "Preempted")])
    wait_until(lambda: lab.squeue("%A") == [[urgent]], lambda: f"one job in {lab.squeue('%A %T')}")


def test_work_that_kubernetes_evicts_or_cannot_place_goes_on_in_the_next_pool(
    start_kubernetes_server,
):
    server = funded(start_kubernetes_server())

    def configure(**of_spot):
        config = json.loads(server.config.read_text())
        like = {key: config["pools"][0][key] for key in ("engine", "kubeconfig", "namespacePrefix")}
        spot = {"name": "spot", "mode": "shared", "nodeSelector": {"speed": "fast"}, **of_spot}
        pools = [like | PRICE | spot, like | PRICE | {"name": "steady"}]
        server.write_config(json.dumps(config | {"pools": pools}))
        server.cli("reload")

    def nodes():
        return [len(pool["nodes"]) for pool in server.api.get("pools")["pools"]]

    configure()
    wait_until(lambda: nodes() == [1, 1], lambda: f"a node in each pool, not {nodes()}")
    set_policy(server, "--policy-pools", "spot,steady", "--policy-patience", "1h")
    evicted = server.submit(ONLY_FIRST_LASTS, **ONE_GPU)
    server.submit(FOREVER, resources={"gpus": 5}, gracePeriod="1s").wait_for("Running", pool="spot")
    evicted.wait_for_log().wait_for("Running")
    evict(server, evicted)
    evicted.wait_for("Completed")
    assert attempts_of(evicted) == [("spot", "Evicted"), ("steady", None)]
    assert "spot evicted it" in events(evicted, "PoolPassedOver")[0]
    assert_charged_for(evicted, 1, 2)

    # Three GPUs are left there: enough for half of this gang, and for none of the next job.
    configure(startTimeout="2s")
    half = server.submit("true", **gang(2))
    half.wait_for("Completed")
    assert attempts_of(half) == [("spot", "Requeued"), ("steady", None)]
    assert "spot gave it back" in events(half, "PoolPassedOver")[0]

    set_policy(server, "--policy-patience", "1s")
    queued = server.submit("true", resources={"gpus": 4})
    queued.wait_for("Completed")
    assert attempts_of(queued) == [("spot", "NextPool"), ("steady", None)]
    assert "spot has not started it within 1s" in events(queued, "PoolPassedOver")[0]
    assert_charged_for(queued, 2)
    wait_until(lambda: not server.pods_of(queued), "its pods to go")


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
