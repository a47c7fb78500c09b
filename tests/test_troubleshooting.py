"""Each symptom of docs/troubleshooting.md is provoked, and the product names cause and next step.

Other tests have the rest: wrong keys and unknown images in test_containers.py, each reason for
waiting in test_why.py, and a cluster that does not answer in the engines' tests of faults.
"""

import socket

import pytest

from container_images import BUILD, Image, Layer
from data_servers import WebServer
from harness import FOREVER, UNTIL_RELEASED, Api, require, wait_until
from manual import REPOSITORY, commands_in, follow, sections_of

PAGE = "docs/troubleshooting.md"


def assert_says(text, symptom, *advice):
    """`symptom` is also what a reader will look for in the page."""
    assert symptom in (REPOSITORY / PAGE).read_text()
    for words in (symptom, *advice):
        assert words in " ".join(text.split()), text


def test_a_server_out_of_reach(server):
    remote = server.remote_cli()
    server.stop()

    assert_says(server.cli.refused("list"), "no server answers at", "`drover up`")
    assert_says(
        remote.refused("list"), "no server answers at DROVER_URL", "network", "administrator"
    )


def test_pending_over_its_quota(start_server):
    server = start_server(gpus=2)
    server.cli("project", "create", "vision", "--gpu-quota", 1)
    job = server.submit("true", project="vision", resources={"gpus": 2})

    cause = ("NonPreemptibleOverQuota", "the quota of project vision: 1 GPU")
    assert_says(server.cli("get", job), *cause, f"`drover why {job}`")
    assert_says(server.cli("why", job), *cause, f"drover update {job} --preemptible")
    assert_says(server.cli.refused("shell", job), "not Running", f"`drover why {job}`")
    server.cli("update", job, "--preemptible")
    job.output()
    assert "drover why" not in server.cli("get", job)


def test_initializing_behind_a_silent_registry(start_container_server):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        settings = {"containers": {"insecureRegistries": [address]}}
        server = start_container_server(**settings)
        job = server.submit("true", image=f"{address}/slow:1")
        wait_until(lambda: "slow:1" in job.get()["message"], job.get)

        assert_says(server.cli("get", job), "Pulling", address, f"`drover why {job}`")
        assert_says(server.cli("why", job), "Pulling", "can reach the registry", "drover events")

        server.configure(**settings, limits={"setupTime": "1s"})
        server.cli("reload")
        hasty = server.submit("true", image=f"{address}/slow:2")
        assert_says(hasty.wait()["message"], "limits.setupTime", "check that its node can reach")


def test_a_claim_that_is_unregistered_missing_or_unbound(kubernetes_server, kube):
    server, namespace = kubernetes_server, kube.add_namespace(bound=True)
    server.cli("project", "create", "vision", "--namespace", namespace)
    register, use = commands_in(sections_of(PAGE)["A claim is missing"])

    def make_claim(name, storage_class):
        size = {"resources": {"requests": {"storage": "1Gi"}}}
        spec = {"storageClassName": storage_class, "accessModes": ["ReadWriteMany"], **size}
        claim = {"metadata": {"name": name}, "spec": spec}
        kube.api.create("persistentvolumeclaims", claim, namespace)

    refusal = server.cli.refused(*use.text.split()[1:])
    assert_says(refusal, "has none of that name", "data-source create NAME -p vision --pvc")

    follow([register], server.cli)
    accepted = server.cli.attempt(*use.text.split()[1:])
    assert_says(accepted.stderr, "has no PersistentVolumeClaim", namespace)
    job = accepted.stdout.strip()
    server.cli.refused("wait", job)
    assert_says(server.cli("get", job), "not found", "Make that claim", namespace)

    make_claim("scans", "lab")
    server.cli("resume", job)
    server.cli("wait", job)

    make_claim("stuck", "")
    server.cli("data-source", "create", "stuck", "-p", "vision", "--pvc", "stuck")
    stuck = server.submit("true", project="vision", dataSources=["stuck"])
    wait_until(lambda: "unbound" in stuck.get()["message"], stuck.get)
    symptom = "unbound immediate PersistentVolumeClaims"
    assert_says(server.cli("why", stuck), symptom, "`kubectl describe pvc`")


def test_a_deleted_workload_is_not_listed(server, cli):
    job = server.submit("true", name="resnet")
    cli("delete", job)

    assert_says(cli.refused("get", "resnet"), "drover list --deleted")
    assert_says(cli.attempt("list", "--search", "resnet").stderr, "--deleted", "you may see")
    assert "resnet" in cli("list", "--deleted")

    server.submit("true", name="resnet2")
    assert_says(cli.refused("get", "resnet"), "drover list --deleted", "did you mean resnet2?")
    assert cli.attempt("list", "--search", "resnet").stderr == ""


@pytest.mark.parametrize(
    ("command", "verb", "advice"),
    [("true", "restart", "drover files"), ("false", "resume", "--debug-on-failure")],
)
def test_no_terminal_in_one_that_has_ended(server, cli, command, verb, advice):
    job = server.submit(command)
    job.wait()

    assert_says(cli.refused("shell", job), "not Running", f"`drover {verb} {job}`", advice)
    cli(verb, job)
    assert job.wait()["attempt"] == 2


def test_no_terminal_with_no_shell_or_in_the_wrong_container(container_server, registry):
    server = container_server
    program = {"/sleep": (BUILD / "containers/busybox").read_bytes()}
    registry.push("trouble/bare:1", Image([Layer(program)]))
    side = {"name": "side", "image": "busybox", "command": FOREVER}
    job = server.submit(["/sleep", "1000"], image="trouble/bare:1", containers=[side])
    job.wait_for("Running")

    assert_says(server.cli.attempt("shell", job).stderr, "the image has no shell", "name a program")
    wrong = server.cli.refused("shell", job, "--container", "web", status=126)
    assert_says(wrong, "has no container", "it has main, side")
    assert server.cli("shell", job, "--container", "side", stdin="echo no bash") == "no bash\n"


def test_no_terminal_in_somebody_elses_workload(server):
    job = server.submit(FOREVER).wait_for_log()
    server.cli("user", "create", "bo")
    server.cli("project", "add-member", "default", "bo")

    refusal = server.remote_cli(server.token(user="bo")).refused("shell", job)

    assert_says(refusal, "belongs to", "ask its owner or an administrator")


@pytest.mark.parametrize("command", [["shell"], ["port-forward", "0:80"]], ids=lambda each: each[0])
@pytest.mark.parametrize(
    ("forbids", "advice"), [(False, "Upgrade and Connection"), (True, "let them through")]
)
def test_no_terminal_through_a_proxy_without_websockets(server, command, forbids, advice):
    job = server.submit(FOREVER).wait_for_log()
    upstream, remote = Api(server.url, server.token()), server.remote_cli()

    def pass_on(request):
        if forbids and "Upgrade" in request.headers:
            return 403, {}, b"Forbidden by policy"
        reply = upstream.request("GET", request.path)
        return reply.status, {"Content-Type": "application/json"}, reply.body

    with WebServer(pass_on) as proxy:
        remote.env["DROVER_URL"] = proxy.url
        assert remote.json("get", job)["phase"] == "Running"

        refusal = remote.refused(command[0], job, *command[1:])

    assert_says(refusal, "WebSocket", "a proxy on the way", advice)


def test_a_session_that_exhausts_the_pods_memory(server, cli):
    require(server.enforces("memory"), "a memory cgroup")
    job = server.submit(UNTIL_RELEASED, resources={"memory": "64Mi"}).wait_for_log()
    hog = ["dd", "if=/dev/zero", "of=/dev/null", "bs=600M", "count=1"]

    refusal = cli.refused("exec", job, "--", *hog, status=137)

    assert_says(refusal, "it was killed", "out of memory", "raise its --memory")
    job.release()
    job.wait()
    assert_says(cli("get", job), "OutOfMemory", "ask for more with --memory")


def test_a_terminal_opens_though_the_pods_cpus_are_used_up(start_server):
    server = start_server(metrics={"interval": "200ms"})
    job = server.submit("echo ready; while :; do :; done", name="spin", resources={"cpus": 0.2})
    job.wait_for_log()

    assert server.cli("shell", job, stdin="echo in") == "in\n"
    wait_until(lambda: "spin" in server.cli("top", "--once"), "a row in drover top")
