"""Kubernetes manifests as input, by the CLI and the API, and on the local engine under podman."""

import base64
import json
import socket
import urllib.request

from container_lab import USER
from harness import Workload, wait_until
from manifests import deployment, furnished_pod, pod, run_each_kind, submit_all, text_of, thing

YAML = {"Content-Type": "application/yaml"}

JOB = """\
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels: {LABELS}
spec:
  suspend: true
  ttlSecondsAfterFinished: 60
  template:
    spec:
      tolerations: [{key: gpu, operator: Exists}]
      containers:
        - name: app
          image: busybox
          command: [sleep, "600"]
          resources:
            limits:
              cpu: 1
"""


def job_with(labels="", more=""):
    return JOB.replace("LABELS", labels) + more


def test_check_shows_each_workload_and_no_secret(offline):
    things, _ = furnished_pod()
    offline.write("all.yaml", job_with() + "---\n" + text_of(*things))

    shown = offline.cli.attempt("check", "all.yaml")
    first, second = map(json.loads, offline.cli("check", "all.yaml", "--json").splitlines())

    assert shown.returncode == 0
    assert shown.stdout.count("# Asks for 1 pod") == 2
    [warning] = shown.stderr.splitlines()
    assert "all.yaml:8: spec.ttlSecondsAfterFinished: it has no effect" in warning
    assert first["spec"]["hold"]
    assert second["spec"]["secrets"] == {"PIN": "keys/word"}
    assert "sesame" not in shown.stdout + shown.stderr + json.dumps(second)


def test_check_warns_of_what_the_default_level_refuses(offline):
    text = job_with(more="          securityContext: {privileged: true}\n")

    warnings = json.loads(offline.cli("check", "-", "--json", stdin=text))["warnings"]

    field = "stdin:19: spec.template.spec.containers[0].securityContext.privileged: "
    assert any(each.startswith(field) for each in warnings), warnings


def test_the_servers_words_name_the_manifests_fields(container_server):
    cli, api = container_server.cli, container_server.api
    greedy = job_with().replace("cpu: 1", "cpu: 500")
    limit = "spec.template.spec.containers[0].resources.limits.cpu"

    taken = cli.attempt("submit", "-f", "-", stdin=job_with())
    assert "stdin:11: spec.template.spec.tolerations: " in taken.stderr
    assert f"stdin:18: {limit}: " in cli.refused("submit", "-f", "-", stdin=greedy)

    for route in ("workloads", "workloads/dry-run"):
        warnings = api.request("POST", route, job_with(), YAML).json["warnings"]
        assert [(each.split(":")[0], each.rpartition(" (")[2]) for each in warnings] == [
            ("spec.ttlSecondsAfterFinished", "line 8)"),
            ("spec.template.spec.tolerations", "line 11)"),
        ]
        error = api.request("POST", route, greedy, YAML).error
        assert (error["field"], error["line"]) == (limit, 18)

    served = deployment("web", 8080)
    node = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    served[0]["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "A"}, node]
    said = str(api.request("POST", "workloads/dry-run", text_of(*served), YAML).json["warnings"])
    assert 'containers[0].env[1]: the variable "NODE" is ignored' in said
    assert "metadata.name: this Service is ignored" in said


def test_a_file_is_submitted_whole_or_not_at_all(container_server):
    cli, api = container_server.cli, container_server.api
    two = job_with() + "---\n" + job_with()
    role = thing("rbac.authorization.k8s.io/v1", "RoleBinding", "mine")

    assert "stdin:37: " in cli.refused("submit", "-f", "-", stdin=two[:-2] + "500\n")
    assert "stdin:22: kind: " in cli.refused(
        "submit", "-f", "-", stdin=f"{job_with()}---\n{text_of(role)}"
    )
    assert "has 2 workloads" in cli.refused("run", "-f", "-", stdin=two)
    assert api.request("POST", "workloads", two, YAML).error["line"] == 21
    assert api.get("workloads")["total"] == 0

    ids = cli("submit", "-f", "-", "--idempotency-key", "k", stdin=two).split()
    assert len(set(ids)) == 2
    assert cli("submit", "-f", "-", "--idempotency-key", "k", stdin=two).split() == ids


def test_another_schedulers_queue_is_a_queue_or_a_project(start_container_server):
    server = start_container_server(queues=[{"name": "default"}, {"name": "night"}])

    def tried(label):
        return server.api.request("POST", "workloads/dry-run", job_with(label), YAML)

    def place(label):
        report = tried(label).json
        is_warned = any("there is no" in each for each in report["warnings"])
        return report["project"], report["queue"], is_warned

    assert place("kai.scheduler/queue: lost") == ("default", "default", True)
    server.cli("project", "create", "vision")
    for label in ("kai.scheduler/queue", "kueue.x-k8s.io/queue-name"):
        assert place(f"{label}: vision") == ("vision", "default", False)
        assert place(f"{label}: night") == ("default", "night", False)
    assert place("kueue.x-k8s.io/queue-name: lost") == ("default", "default", True)
    assert (
        tried("kai.scheduler/queue: lost").error["field"] == "metadata.labels.kai.scheduler/queue"
    )


def test_an_update_replaces_what_a_manifest_says_and_keeps_the_rest(container_server):
    cli = container_server.cli
    first = job_with(more="          env: [{name: OLD, value: a}]\n")
    job = container_server.submit_by_cli("-f", "-", "--debug-on-failure", "1m", stdin=first)

    cli("update", job, "-f", "-", stdin=job_with().replace("command:", "args:"))

    spec = job.get()["spec"]
    assert (spec["args"], spec["debugOnFailure"]) == (["sleep", "600"], "1m")
    assert not {"env", "command"} & spec.keys()

    uses = job_with(
        more="          env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]\n"
    )
    secret = text_of(thing("v1", "Secret", "s", stringData={"k": "old"}))
    cli("update", job, "-f", "-", stdin=f"{uses}---\n{secret}")
    assert "s/k did not come with" in cli.refused("update", job, "-f", "-", stdin=uses)


def test_a_workloads_own_yaml_is_taken_again(server):
    first = server.submit("echo $A '<b>'", env={"A": "{{ .Values.a }}"}, timeLimit="1h")
    text = server.cli("yaml", first)

    by_cli = server.submit_by_cli("-f", "-", stdin=text)
    by_api = Workload(server, server.api.request("POST", "workloads", text, YAML).json["id"])

    assert first.output() == by_cli.output() == by_api.output() == "{{ .Values.a }} <b>\n"
    assert by_api.get()["spec"] == first.get()["spec"]


def test_each_kind_runs_under_podman(start_container_server):
    run_each_kind(start_container_server(cpus=32))


def test_a_manifest_takes_nothing_of_its_caller_and_brings_its_logins(container_server, registry):
    login = {"auths": {"nvcr.io": {"username": USER, "password": registry.key}}}
    data = {".dockerconfigjson": base64.b64encode(json.dumps(login).encode()).decode()}
    template = pod(
        "echo ${MINE:-unset}",
        {"image": "nvcr.io/lab/private:1"},
        imagePullSecrets=[{"name": "ngc"}],
    )
    things = [thing("v1", "Secret", "ngc", data=data), thing("v1", "Pod", "p", **template)]
    container_server.write("pod.yaml", text_of(*things))

    for cli in (container_server.cli, container_server.remote_cli()):
        assert cli("run", "-f", "pod.yaml", env={"MINE": "set"}) == "unset\n"
        assert not {"workDir", "inputs"} & cli.json("get", "p")["spec"].keys()
    listed = container_server.api.post("workloads", {"kind": "List", "items": things})
    assert Workload(container_server, listed["id"]).output() == "unset\n"


def test_a_deployment_serves_under_podman(container_server):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    web = submit_all(container_server, *deployment("web", port))["web"]

    def fetched():
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/image") as reply:
                return reply.read()
        except OSError:
            return None

    assert wait_until(fetched, lambda: f"an answer from {web.get()}") == b"busybox\n"
    assert web.wait_for("Running")["type"] == "inference"
