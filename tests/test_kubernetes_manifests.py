"""Manifests on a real cluster that has no operator and no custom resource."""

import pytest

from harness import wait_until
from manifests import (
    TORCH_IMAGE,
    deployment,
    kubeflow,
    lines_of,
    pod,
    run_each_kind,
    runai,
    submit_all,
    text_of,
    thing,
)


@pytest.mark.usefixtures("torch")
def test_one_pytorch_job_runs_on_both_nodes_and_unchanged_under_podman(
    kubernetes_server, kube, start_container_server, machine, registry, examples
):
    registry.push(TORCH_IMAGE, registry.images["lab/debian:latest"])
    machine.lend_programs()
    local = start_container_server(cpus=40)
    # No node has room for two such pods.
    manifest = (examples / "pytorchjob.yaml").read_text().replace("cpu: 1,", "cpu: 20,")

    jobs = [each.submit_by_cli("-f", "-", stdin=manifest) for each in (kubernetes_server, local)]

    for job in jobs:
        job.wait(180)
        assert [line for line in lines_of(job) if "the sum" in line] == [
            "[0] rank 0 of 2: the sum is 3",
            "[1] rank 1 of 2: the sum is 3",
        ]
    assert {each["node"] for each in jobs[0].get()["pods"]} == {"node-1", "node-2"}
    assert kube.kubectl("get", "customresourcedefinitions", "--output=name") == ""


def test_a_member_is_refused_what_would_reach_beyond_the_project(kubernetes_server):
    kubernetes_server.cli("user", "create", "alice")
    kubernetes_server.cli("project", "add-member", "default", "alice")
    alice = kubernetes_server.remote_cli(kubernetes_server.token(user="alice"))
    plain = thing("v1", "Pod", "p", **pod("echo ran"))
    host = [{"name": "host", "hostPath": {"path": "/"}}]
    privileged = pod("true", {"securityContext": {"privileged": True}})
    cases = {
        "spec.containers[0].securityContext.privileged": thing("v1", "Pod", "p", **privileged),
        "spec.pytorchReplicaSpecs.Worker.template.spec.volumes[0].hostPath": kubeflow(
            "PyTorchJob",
            "pytorch",
            "p",
            {"Master": (1, pod("true")), "Worker": (1, pod("true", volumes=host))},
        ),
        "metadata.namespace": {**plain, "metadata": {"name": "p", "namespace": "kube-system"}},
        "kind": thing("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "mine"),
    }

    for field, refused in cases.items():
        text = text_of(plain, refused)
        key = f'"{field.rpartition(".")[2]}"'
        line = max(n for n, each in enumerate(text.splitlines(), 1) if key in each)
        assert f"stdin:{line}: {field}: " in alice.refused("submit", "-f", "-", stdin=text)

    assert kubernetes_server.api.get("workloads")["total"] == 0
    assert alice("run", "-f", "-", stdin=text_of(plain)) == "ran\n"


def test_each_kind_runs_on_the_cluster(kubernetes_server):
    run_each_kind(kubernetes_server)


def test_an_mpi_job_needs_no_sshd(kubernetes_server):
    image = {"image": "lab/debian"}
    launcher = pod(
        "mpirun --allow-run-as-root sh -c 'echo $OMPI_COMM_WORLD_RANK $DROVER_RANK'", image
    )
    roles = {"Launcher": (1, launcher), "Worker": (2, pod("/usr/sbin/sshd -De", image))}

    job = submit_all(kubernetes_server, kubeflow("MPIJob", "mpi", "mpi", roles, slotsPerWorker=2))

    assert lines_of(job["mpi"]) == ["0 1", "1 1", "2 2", "3 2"]


def test_deployments_serve_and_a_pods_other_fields_pass_through(kubernetes_server, kube):
    node = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    placed = pod(
        "echo $NODE $(id -u)",
        {"env": [node], "securityContext": {"runAsUser": 1234}},
        nodeSelector={"speed": "fast"},
    )
    jobs = submit_all(
        kubernetes_server,
        *deployment("web", 8080),
        runai("Inference", "model", "echo ready; sleep 600"),
        thing("v1", "Pod", "placed", **placed),
    )

    assert jobs["placed"].output() == "node-1 1234\n"
    jobs["model"].wait_for("Running")
    jobs["web"].wait_for("Running")
    namespace = kubernetes_server.namespace()

    def served():
        path = kube.api.path("services", namespace, "web:80/proxy/image")
        return kube.api.attempt("GET", path)[0] == 200

    wait_until(served, "an answer through the manifest's Service")
