"""Contention and failures on a real cluster. Nothing may be lost, doubled or left over."""

import base64
import contextlib
import http.server
import json
import queue
import shutil
import ssl
import threading
import time

import pytest

from harness import FOREVER, PATIENCE, outcome, seconds, wait_until
from kubernetes_pool import ACCOUNT
from kubernetes_work import (
    SAYS_GOODBYE,
    UNTIL_LET_GO,
    assert_charged_for,
    assert_nothing_is_left,
    events_of,
    gang,
    let_go,
    pod_names,
)
from slurm_pool import ONE_GPU, PRICE, funded


@pytest.fixture
def server(start_kubernetes_server):
    return funded(start_kubernetes_server(pool=PRICE))


class Tripwire(http.server.ThreadingHTTPServer):
    """An admission webhook that allows everything, but holds up one chosen request of Drover's."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            self.server.hear(request)
            answer = json.dumps({**review, "response": {"uid": request["uid"], "allowed": True}})
            # The API server drops a request whose client has been killed.
            with contextlib.suppress(OSError):
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(answer.encode())

        def log_message(self, *_):
            pass

    def __init__(self, kube, namespace, cleanup):
        with kube.network():
            super().__init__(("127.0.0.1", 0), self.Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*kube.authority.issue("tripwire", addresses=["127.0.0.1"]))
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.awaited, self.tripped, self.heard = None, queue.Queue(), []
        threading.Thread(target=self.serve_forever, daemon=True).start()
        cleanup.callback(self.server_close)
        cleanup.callback(self.shutdown)
        kinds = ["configmaps", "secrets", "jobs", "pods", "pods/exec"]
        hook = {
            "name": "tripwire.example.org",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [
                {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": kinds}
            ],
            "clientConfig": {
                "url": f"https://127.0.0.1:{self.server_port}/",
                "caBundle": base64.b64encode(kube.authority.certificate.read_bytes()).decode(),
            },
        }
        path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
        kube.api.request("POST", path, {"metadata": {"name": "tripwire"}, "webhooks": [hook]})
        cleanup.callback(lambda: kube.api.request("DELETE", f"{path}/tripwire"))

    def hear(self, request):
        what = f"{request['operation']} {request['resource']['resource']}"
        self.heard.append(what)
        if request["userInfo"]["username"] != ACCOUNT or request.get("dryRun"):
            return
        if self.awaited and self.awaited[0] == what:
            self.awaited.pop(0)
            if not self.awaited:
                self.tripped.put(released := threading.Event())
                released.wait(PATIENCE)


@pytest.mark.parametrize("mode", ["dedicated", "shared"])
def test_two_gangs_that_each_need_the_whole_cluster_run_in_turn(start_kubernetes_server, mode):
    server = funded(start_kubernetes_server(mode=mode, pool=PRICE))

    jobs = [server.submit("echo ran; sleep 1", **gang(8)) for _ in range(2)]

    first, second = sorted((job.wait() for job in jobs), key=lambda report: report["startedAt"])
    assert seconds(first["finishedAt"]) <= seconds(second["startedAt"])
    for job in jobs:
        assert (outcome(job.get()), job.get()["attempt"]) == (("Completed", None, 0), 1)
        assert [job.log(pod=rank) for rank in "01"] == ["ran\n"] * 2
        assert_charged_for(job, 1)
    assert_nothing_is_left(server)


def test_a_project_reclaims_the_gpus_that_it_lent(server):
    for project in "ab":
        server.cli("project", "create", project, "--gpu-quota", 8)
        server.cli("credit", "grant", project, 1_000_000)
    node = {"resources": {"gpus": 8}}
    borrowers = [server.submit(SAYS_GOODBYE, type="training", project="a", **node) for _ in "12"]
    for job in borrowers:
        job.wait_for_log()

    owner = server.submit("echo ran; sleep 1", project="b", **node)

    assert owner.output() == "ran\n"
    (victim,) = (job for job in borrowers if job.get()["attempt"] == 2)
    victim.wait_for("Running", attempt=2)
    gave_way = victim.get("pods")["pods"][0]
    assert outcome(gave_way) == ("Stopped", "Preempted", 7)
    assert seconds(gave_way["finishedAt"]) <= seconds(owner.get()["startedAt"])
    assert server.cli("logs", victim, "--previous").endswith("goodbye\n")
    assert not events_of(owner, "FailedScheduling")
    for job in borrowers:
        job.post("stop")
    for job in (*borrowers, owner):
        job.wait()
        assert_charged_for(job, *([1, 2] if job is victim else [1]))
    assert_nothing_is_left(server)


def test_a_killed_node_degrades_its_work_and_then_fails_it(server, kube):
    pair = server.submit(SAYS_GOODBYE, **gang(5))
    pair.wait_for_log().wait_for("Running")
    body = f"[ $DROVER_ATTEMPT = 2 ] || {{ {FOREVER}; }}"
    singles = [server.submit(body, retries=1, resources={"gpus": 3}) for _ in range(2)]
    by_node = {job.wait_for_log().get()["pods"][0]["node"]: job for job in singles}

    kube.kill_node("node-2")
    killed_at = time.time()

    report = pair.wait(patience=120)
    assert outcome(report) == ("Failed", "NodeFailure", None)
    assert "node-2" in report["message"]
    assert events_of(pair, "PodsMissing")[0]["phase"] == "Degraded"
    assert pair.phases()[-3:] == ["Running", "Degraded", "Failed"]
    assert pair.phases().count("Running") == 1
    assert seconds(report["finishedAt"]) <= killed_at
    assert sorted(pair.log(pod=rank).endswith("goodbye\n") for rank in "01") == [False, True]
    assert_charged_for(pair, 1)
    lost, spared = by_node["node-2"], by_node["node-1"]
    lost.wait_for("Completed", attempt=2)
    assert [(pod["node"], pod["reason"]) for pod in lost.get("pods")["pods"]] == [
        ("node-2", "NodeFailure"),
        ("node-1", None),
    ]
    assert server.cli("logs", lost, "--previous") == "ready\n"
    assert_charged_for(lost, 1, 2)
    assert spared.phases()[-1:] == ["Running"] and spared.get()["attempt"] == 1
    spared.post("stop")
    assert_nothing_is_left(server)


def test_work_goes_on_while_the_api_server_restarts(server, kube):
    counts = "i=0; until [ -e /.drover/run/go ]; do echo $((i += 1)); sleep 0.05; done; echo end"
    counter = server.submit(counts, **ONE_GPU).wait_for_log("1\n")
    unwanted = server.submit(SAYS_GOODBYE, **ONE_GPU).wait_for_log()

    kube.stop_api_server()
    counter.wait_for("Running", reason="Unreachable")
    assert "Kubernetes does not answer" in str(server.api.get("status")["warnings"])
    late = server.submit("echo ran", **ONE_GPU)
    unwanted.post("stop")
    kube.start_api_server()

    counter.wait_for("Running", reason=None)
    let_go(server, *pod_names(counter))
    *numbers, last = counter.output().split()
    assert (numbers, last) == ([str(n + 1) for n in range(len(numbers))], "end")
    assert late.output() == "ran\n"
    assert outcome(unwanted.wait()) == ("Stopped", "Cancelled", 7)
    for job in (counter, late, unwanted):
        assert job.get()["attempt"] == 1
        assert_charged_for(job, 1)
    assert "Kubernetes" not in str(server.api.get("status")["warnings"])
    assert_nothing_is_left(server)


def test_a_gang_runs_once_though_drover_is_killed_at_each_step(server, kube, cleanup):
    roles = [{"name": "chief"}, {"name": "worker", "replicas": 2}]
    job = server.submit("echo ran; sleep 1", distributed={"roles": roles}, hold=True, **ONE_GPU)
    server.submit("true", image="lab/none", imagePull="never").wait()  # It makes the namespace.
    wire = Tripwire(kube, server.namespace(), cleanup)
    trial = kube.api.path("configmaps", server.namespace()), {"metadata": {"name": "trial"}}
    wait_until(lambda: kube.api.request("POST", *trial, dryRun="All") and wire.heard, "the hook")
    steps = [
        ["CREATE configmaps"],
        ["CREATE secrets"],
        ["CREATE jobs", "CREATE jobs"],  # Between the roles.
        ["UPDATE pods", "UPDATE pods"],  # Between two gates.
        ["CONNECT pods", "CONNECT pods"],  # At the barrier.
        ["DELETE configmaps"],
    ]

    wire.awaited = steps.pop(0)
    job.post("resume")
    for step in [*steps, None]:
        released = wire.tripped.get(timeout=PATIENCE)
        server.kill()
        wire.awaited = step
        released.set()
        server.start()

    assert (outcome(job.wait()), job.get()["attempt"]) == (("Completed", None, 0), 1)
    assert [job.log(pod=rank) for rank in "012"] == ["ran\n"] * 3
    assert wire.heard.count("CREATE pods") == 3
    assert_charged_for(job, 1)
    assert_nothing_is_left(server)


def test_a_restored_backup_knows_its_own_objects_and_removes_those_it_lacks(
    server, new_kubernetes_server
):
    known = server.submit(UNTIL_LET_GO, **ONE_GPU).wait_for_log()
    known.wait_for("Running")
    server.cli("backup", server.directory / "backup")
    server.submit(FOREVER).wait_for_log()
    server.kill()

    heir = new_kubernetes_server()
    heir.namespace_prefix = server.namespace_prefix
    heir.cli("restore", server.directory / "backup")
    known.server = heir.start()

    wait_until(lambda: len(heir.objects("pods")) == 1, "the stray to go")
    let_go(heir, *pod_names(known))
    assert known.output() == "ready\n"
    assert_charged_for(known, 1)
    assert_nothing_is_left(heir)


def test_work_outlasts_a_change_to_another_kubeconfig_of_the_same_cluster(server):
    before = server.submit(UNTIL_LET_GO).wait_for_log()
    other = shutil.copy(server.kubeconfig, server.directory / "other-kubeconfig")
    server.configure(pool={**PRICE, "kubeconfig": str(other)}).cli("reload")

    assert server.submit("echo ran").output() == "ran\n"

    let_go(server, *pod_names(before))
    assert before.output() == "ready\n"
