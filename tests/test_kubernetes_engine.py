"""The life cycle on a real cluster: reasons, events, logs and replicas."""

import pytest

from harness import FOREVER, outcome, run_time, seconds, wait_until
from kubernetes_work import (
    SAYS_GOODBYE,
    UNTIL_LET_GO,
    assert_charged_for,
    assert_nothing_is_left,
    events_of,
    evict,
    gang,
    let_go,
    pod_names,
)
from slurm_pool import ONE_GPU, PRICE, funded

PRIVATE = "nvcr.io/lab/private:1"


@pytest.fixture
def server(start_kubernetes_server):
    return funded(start_kubernetes_server(pool=PRICE))


def test_each_way_of_ending_has_its_reason_and_its_log_outlasts_the_pod(server):
    never_well = {"liveness": {"command": "false", "period": "1s", "failures": 2}}
    bad_init = [{"name": "first", "init": True, "command": "echo wrong; exit 4"}]
    hungry = "echo ready; tail /dev/zero"
    cases = {
        ("Completed", None, 0): server.submit("echo ready; sleep 1", **ONE_GPU),
        ("Failed", "NonZeroExit", 3): server.submit("echo ready; exit 3"),
        ("Failed", "OutOfMemory", 137): server.submit(hungry, resources={"memory": "64Mi"}),
        ("Failed", "Unhealthy", 7): server.submit(SAYS_GOODBYE, probes=never_well),
        # The image's own entry point runs, so the engine keeps the limit.
        ("Failed", "TimeLimit", 7): server.submit(
            None, args=["sh", "-c", SAYS_GOODBYE], timeLimit="2s"
        ),
    }
    init = server.submit("true", containers=bad_init, **ONE_GPU)
    pair = server.submit(
        f"[ $DROVER_RANK = 0 ] || {{ sleep 2; exit 5; }}; {SAYS_GOODBYE}", **gang()
    )
    ready = {"readiness": {"command": "test -e well", "period": "1s", "failures": 1}}
    ailing = server.submit(FOREVER, probes=ready)

    ailing.wait_for("Degraded", reason="Unready")
    server.cli("exec", ailing, "--", "touch", "well")
    ailing.wait_for("Running", reason=None)
    ailing.post("stop")
    assert [outcome(job.wait()) for job in cases.values()] == list(cases)
    assert outcome(init.wait()) == ("Failed", "LaunchFailure", 4)
    assert outcome(pair.wait()) == ("Failed", "NonZeroExit", 5)
    assert_nothing_is_left(server)

    assert all(job.log().startswith("ready\n") for job in cases.values())
    assert init.log(container="first") == "wrong\n"
    assert pair.log(pod="0").endswith("goodbye\n")
    assert [(pod["exitCode"], pod["failedFirst"]) for pod in pair.get()["pods"]] == [
        (7, False),
        (5, True),
    ]
    assert events_of(cases["Failed", "Unhealthy", 7], "Unhealthy")[0]["type"] == "Warning"
    assert_charged_for(cases["Completed", None, 0], 1)
    assert_charged_for(pair, 1)
    assert init.charges() == []


def test_what_cannot_start_fails_with_its_cause_and_costs_nothing(server, kube):
    server.cli("secret", "set", "ngc", stdin="nvapi-wrong")
    login = [{"registry": "nvcr.io", "username": "$oauthtoken", "secret": "ngc"}]
    cases = {
        "refused the key": {"image": PRIVATE, "registryLogins": login},
        "wants a key": {"image": PRIVATE},
        "has no such image or tag": {"image": "lab/none:1", **gang()},
        "imagePull is never": {"image": "lab/none:2", "imagePull": "never"},
        'secret "absent" not found': {"secrets": {"TOKEN": "absent/token"}},
    }
    jobs = {words: server.submit("true", **ONE_GPU | spec) for words, spec in cases.items()}

    for words, job in jobs.items():
        report = job.wait()
        assert outcome(report) == ("Failed", "LaunchFailure", None), report["message"]
        assert words in report["message"]
        assert job.charges() == []

    quota = {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    late = server.submit("true", hold=True, **ONE_GPU)
    kube.api.create("resourcequotas", quota, server.namespace())
    late.post("resume")
    assert outcome(late.wait()) == ("Failed", "LaunchFailure", None)
    assert "exceeded quota" in late.get()["message"]
    assert events_of(late, "FailedCreate")


def test_a_stop_an_eviction_and_a_deletion_keep_the_exit_code_and_the_last_words(server, kube):
    stopped, evicted, deleted, orphaned = (server.submit(SAYS_GOODBYE, **ONE_GPU) for _ in range(4))
    borrower = server.submit(SAYS_GOODBYE, preemptible=True, **ONE_GPU)
    stubborn = server.submit(f"trap '' TERM; {FOREVER}", gracePeriod="2s")
    for job in (stopped, evicted, deleted, orphaned, borrower, stubborn):
        job.wait_for_log().wait_for("Running")

    stopped.post("stop")
    stubborn.post("stop")
    evict(server, evicted)
    evict(server, borrower)
    kube.api.delete("pods", *pod_names(deleted), server.namespace())
    owner = server.pods_of(orphaned)[0]["metadata"]["ownerReferences"][0]["name"]
    kube.api.delete("jobs", owner, server.namespace(), propagationPolicy="Background")

    assert outcome(stopped.wait()) == ("Stopped", "Cancelled", 7)
    assert outcome(stubborn.wait()) == ("Stopped", "Cancelled", 137)
    assert outcome(evicted.wait()) == ("Failed", "Evicted", 7)
    assert outcome(deleted.wait()) == ("Failed", "Evicted", 7)
    assert outcome(orphaned.wait()) == ("Stopped", "Cancelled", 7)
    assert "Kubernetes evicted" in evicted.get()["message"]
    assert all("Somebody deleted" in job.get()["message"] for job in (deleted, orphaned))
    for job in (stopped, evicted, deleted, orphaned):
        assert job.log().endswith("goodbye\n")
        assert_charged_for(job, 1)
    borrower.wait_for("Running", attempt=2)
    assert borrower.get("pods")["pods"][0]["reason"] == "Preempted"


def test_a_shared_pool_waits_for_nodes_and_half_a_gang_is_queued_again(
    start_kubernetes_server, kube
):
    server = funded(start_kubernetes_server(mode="shared", pool={**PRICE, "startTimeout": "5s"}))
    kube.api.patch("nodes", "node-2", {"spec": {"unschedulable": True}})
    huge = server.submit("echo ran", resources={"gpus": 16})

    wait_until(lambda: "Insufficient nvidia.com/gpu" in huge.get()["message"], huge.get)
    waiting = huge.get()
    assert outcome(waiting) == ("Pending", "EngineQueue", None)
    pair = server.submit("echo ran", **gang(8))

    def half_placed():
        return [pod for pod in pair.get("pods")["pods"] if "not all up within 5s" in pod["message"]]

    first = wait_until(half_placed, pair.get)[0]
    assert (first["reason"], first["startedAt"]) == ("Requeued", None)
    assert "unschedulable" in first["message"]

    huge.post("hold")
    assert outcome(huge.wait()) == ("Stopped", "Held", None)
    assert huge.get("pods")["pods"][waiting["attempt"] - 1]["reason"] == "Held"
    server.configure(mode="shared", pool=PRICE).cli("reload")
    kube.api.patch("nodes", "node-2", {"spec": {"unschedulable": False}})
    assert outcome(pair.wait()) == ("Completed", None, 0)
    assert sorted(pod["node"] for pod in pair.get()["pods"]) == ["node-1", "node-2"]
    assert_charged_for(pair, pair.get()["attempt"])


def test_a_replica_is_a_deployment_whose_restarts_are_attempts(server, kube):
    counts = "echo x >> count; echo instance $(wc -l < count); rm -f /.drover/run/go"
    service = server.submit(f"{counts}; {UNTIL_LET_GO}; exit 9", type="inference", **ONE_GPU)
    replica = service.run(0).wait_for_log()
    replica.wait_for("Running")
    (pod,) = pod_names(replica)
    assert len(server.objects("deployments")) == 1

    let_go(server, pod)
    replica.wait_for("Running", attempt=2)
    assert replica.wait_for_log().log() == "instance 2\nready\n"
    assert server.cli("logs", replica, "--previous") == "instance 1\nready\n"
    assert pod_names(replica) == [pod]

    kube.api.delete("pods", pod, server.namespace())
    replica.wait_for("Running", attempt=3)
    assert pod_names(replica) != [pod]
    server.kill()
    server.start()
    assert replica.wait_for_log().log() == "instance 1\nready\n"

    service.post("stop")
    assert outcome(service.wait())[:2] == ("Stopped", "Cancelled")
    assert [pod["exitCode"] for pod in service.get("pods")["pods"]] == [9, 143, 143]
    assert_charged_for(service, 1, 2, 3)
    assert_nothing_is_left(server)


def test_a_replica_is_unready_while_its_pod_is_being_deleted(server, kube):
    service = server.submit(f"trap '' TERM; {UNTIL_LET_GO}", type="inference", gracePeriod="5m")
    replica = service.run(0).wait_for_log()
    replica.wait_for("Running")
    (pod,) = pod_names(replica)

    kube.api.delete("pods", pod, server.namespace())
    try:
        replica.wait_for("Degraded", reason="Unready")
    finally:
        service.post("stop")
        let_go(server, pod)
    service.wait()


def test_work_runs_on_without_drover_and_is_charged_to_its_true_end(server, kube):
    ending, lasting, collected = (
        server.submit(f"{UNTIL_LET_GO}; echo done", **ONE_GPU) for _ in range(3)
    )
    for job in (ending, lasting, collected):
        job.wait_for_log().wait_for("Running")
        wait_until(lambda job=job: events_of(job, "Scheduled"), "an event")
    names = {job: pod_names(job)[0] for job in (ending, lasting, collected)}

    def pod_of(job):
        return kube.api.get("pods", names[job], server.namespace())

    server.kill()
    let_go(server, names[ending], names[collected])
    wait_until(
        lambda: (
            sum(bool(job["status"].get("completionTime")) for job in server.objects("jobs")) == 2
        ),
        "two Jobs to complete",
    )
    end = pod_of(ending)["status"]["containerStatuses"][0]["state"]["terminated"]
    kube.api.delete("pods", names[collected], server.namespace())
    wait_until(lambda: len(server.objects("pods")) == 2, "the pod to go")
    server.start()

    assert ending.output() == "ready\ndone\n"
    assert run_time(ending.get()) == seconds(end["finishedAt"]) - seconds(end["startedAt"])
    assert outcome(collected.wait()) == ("Completed", None, 0)
    assert outcome(lasting.get()) == ("Running", None, None)
    let_go(server, names[lasting])
    assert lasting.output() == "ready\ndone\n"
    for job in (ending, lasting, collected):
        assert len(events_of(job, "Scheduled")) == 1
        assert_charged_for(job, 1)
