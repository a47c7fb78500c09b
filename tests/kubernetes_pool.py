"""A Drover server beside a real Kubernetes cluster. The fixtures are in conftest.py.

    def test_something(kubernetes_server, kube):  # Root's server; one pool, named `cluster`.
        job = kubernetes_server.submit("hostname")  # A harness.Server; the image is busybox.
        kubernetes_server.namespace("vision")  # A project's. Each server has its own prefix.
        kubernetes_server.objects("pods", "jobs")  # In its namespaces; by default, of all kinds.
        kubernetes_server.pods_of(job)

    start_kubernetes_server(account="nobody", mode="shared", local={"gpus": 2}, queues=[...])
    start_kubernetes_server(pool={"storageClass": "lab", "sharedStorage": True})
    new_kubernetes_server(env={...}).configure(...).start()
    start_kubernetes_server(new_kube())  # A cluster for this test alone, which takes 10 seconds.

    kube.api.list("pods", namespace, labelSelector="a=b")  # As the cluster's administrator; also
    kube.api.get("nodes", "node-1")                        # create, patch, delete and request.
    kube.kubectl("apply", "-f", "-", stdin=text)  # The same, but slower.
    kube.run("curl", ...)  # On the head, which reaches pods and Services by their addresses.
    with kube.network(): ...  # Sockets made meanwhile are the head's, and reach `server.url`.
    kube.add_namespace(bound=True)  # The name of a new one, in which Drover has been given rights.
    kube.allow_privileged()  # Lets Drover make namespaces at that level.
    kube.kill_node("node-2"), kube.revive_node("node-2")  # It shows as lost in about 15 seconds.
    kube.stop_api_server(), kube.start_api_server()
    kube.token, kube.kubeconfig(user), kube.authority.issue(name), kube.volumes

Drover always has the token of the ServiceAccount in deploy/kubernetes, and so only its rights.

`kube` is one cluster for each pytest process: node-1 (label speed=fast) and node-2, each of 32
CPUs, 64 GiB and 8 of nvidia.com/gpu; and the StorageClass `lab`, in any access mode. `Kube.reset`
says what is undone after each test: change nothing else there.

docker.io is the open registry of container_lab.py, which lists the images, and nvcr.io the locked
one. `lab/debian` has all of this machine's programs: git, curl, Open MPI and PyTorch among them.
"""

import contextlib
import itertools
import json
import os
import shutil
from pathlib import Path

from harness import Api, ClusterServer, Workload, wait_until
from kubernetes_lab import NODES, Cluster
from lab_host import Login

DEPLOY = Path(__file__).resolve().parent.parent / "deploy/kubernetes"
ACCOUNT = "system:serviceaccount:drover:drover"
POLICY = ("validatingadmissionpolicies", "drover")

# What Drover makes in a namespace, or has Kubernetes make.
KINDS = (
    "jobs",
    "deployments",
    "replicasets",
    "pods",
    "services",
    "configmaps",
    "secrets",
    "persistentvolumeclaims",
)


def name_of(thing):
    return thing["metadata"]["name"]


class Kube(Cluster):
    """A cluster in which Drover's rights are installed."""

    def __enter__(self):
        super().__enter__()
        with self.undo as stack:
            self.login = stack.enter_context(contextlib.closing(Login(self.head)))
            self.kubectl("apply", "--kustomize", DEPLOY / "rights")
            asked = {"spec": {"expirationSeconds": 86_400}}
            path = self.api.path("serviceaccounts", "drover", "drover/token")
            self.token = self.api.request("POST", path, asked)["status"]["token"]
            self.policy = self.api.get(*POLICY)["spec"]
            wait_until(lambda: not self.admits_privileged(), "the policy to take effect")
            self.lasting = set(map(name_of, self.api.list("namespaces")))
            self.numbers, self.unique = itertools.count(1), []
            self.undo = stack.pop_all()
        return self

    def unique_name(self, pattern):
        """For namespaces that no later test will want, so that none waits for them to go."""
        self.unique.append(pattern.format(next(self.numbers)))
        return self.unique[-1]

    def add_namespace(self, bound=False, **labels):
        name = self.unique_name("given-{}")
        self.api.create("namespaces", {"metadata": {"name": name, "labels": labels}})
        if bound:
            self.kubectl("apply", "--namespace", name, "-f", DEPLOY / "existing-namespace.yaml")
        wait_until(lambda: self.api.list("serviceaccounts", name), f"the account of {name}")
        return name

    def admits_privileged(self):
        level = {"pod-security.kubernetes.io/enforce": "privileged"}
        trial = {"metadata": {"name": "drover-trial", "labels": level}}
        api = self.api.with_token(self.token)
        return api.attempt("POST", api.path("namespaces"), trial, dryRun="All")[0] == 201

    def allow_privileged(self):
        levels = {"name": "levels", "expression": "['restricted', 'baseline', 'privileged']"}
        variables = [levels if v["name"] == "levels" else v for v in self.policy["variables"]]
        self.api.patch(*POLICY, {"spec": {"variables": variables}})
        wait_until(self.admits_privileged, "the policy to change")

    def reset(self):
        """Undoes namespaces, pods, `allow_privileged`, killed nodes and a stopped API server.

        It also undoes nodes' labels, taints and cordons, and their count of GPUs.
        """
        if not self.head.runs("kube-apiserver"):
            self.start_api_server()
        self.refresh_controllers()
        for name in set(NODES) - set(self.hosts):
            self.revive_node(name)
        if self.api.get(*POLICY)["spec"] != self.policy:
            self.api.patch(*POLICY, {"spec": self.policy})
            wait_until(lambda: not self.admits_privileged(), "the policy to change back")
        for name in set(map(name_of, self.api.list("namespaces"))) - self.lasting:
            self.api.delete("namespaces", name)

        def left():
            pods = self.api.list("pods")
            for pod in pods:
                place = pod["metadata"]["namespace"]
                if pod["metadata"].get("finalizers"):
                    path = self.api.path("pods", place, name_of(pod))
                    self.api.attempt("PATCH", path, {"metadata": {"finalizers": None}})
                self.api.delete("pods", name_of(pod), place, gracePeriodSeconds=1)
            spaces = set(map(name_of, self.api.list("namespaces"))) - self.lasting
            awaited = [name for name in spaces if not name.startswith(tuple(self.unique))]
            return [*map(name_of, pods), *awaited]

        wait_until(lambda: not left(), lambda: f"the removal of {left()}")
        self.ready_nodes()


class KubernetesServer(ClusterServer):
    """With `account`, the server runs as that one, and `cli` and `api` act as it."""

    def __init__(self, binary, directory, *, kube, account=None, **options):
        super().__init__(binary, directory, account=account, prefix=kube.login.prefix, **options)
        self.kube = kube
        self.api = Api(self.api.address, account=account)
        self.namespace_prefix = kube.unique_name("drover-t{}-")
        self.kubeconfig = directory / "kubeconfig"
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(json.dumps(kube.kubeconfig({"token": kube.token})))
        if account:
            shutil.chown(self.kubeconfig, account)

    def configure(self, *, mode=None, pool=None, local=None, **settings):
        """`pool` adds to that part. `local`, even if empty, adds the pool `local`."""
        cluster = {
            "name": "cluster",
            "engine": "kubernetes",
            "kubeconfig": os.fspath(self.kubeconfig),
            "namespacePrefix": self.namespace_prefix,
        }
        pools = [{**cluster, **({"mode": mode} if mode else {}), **(pool or {})}]
        if local is not None:
            size = {"cpus": 16, "gpus": 0, "memory": "64Gi"}
            pools.append({"name": "local", "engine": "local", **size, **local})
        self.write_config(json.dumps({"listen": "127.0.0.1:0", "pools": pools, **settings}))
        return self

    def submit(self, command, **spec):
        """Submits over the API. A command or an image of None is left out."""
        spec = {"command": command, "image": "busybox", **spec}
        given = {name: value for name, value in spec.items() if value is not None}
        return Workload(self, self.api.post("workloads", given)["id"])

    def namespace(self, project="default"):
        return self.namespace_prefix + project

    def objects(self, *kinds):
        """Without the ConfigMap that Kubernetes puts in every namespace."""
        return [
            each
            for kind in kinds or KINDS
            for each in self.kube.api.list(kind)
            if each["metadata"]["namespace"].startswith(self.namespace_prefix)
            and name_of(each) != "kube-root-ca.crt"
        ]

    def pods_of(self, workload):
        uuid = workload.get()["uuid"]
        return [pod for pod in self.kube.api.list("pods") if uuid in json.dumps(pod["metadata"])]

    def close(self):
        if not self.kube.head.runs("kube-apiserver"):
            self.kube.start_api_server()
        for name in set(NODES) - set(self.kube.hosts):
            self.kube.revive_node(name)
        super().close()


class ServerWithSharedWork(KubernetesServer):
    """For tests that were written for hosts. Pods have this machine's programs, and see `work`.

    They start there too, unless they are submitted with `workDir=""` or by the CLI.
    """

    IMAGE = "lab/debian"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        level = {"pod-security.kubernetes.io/enforce": "baseline"}
        self.given = self.kube.add_namespace(bound=True, **level)
        size, use = {"storage": "1Gi"}, {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        volume = {**use, "capacity": size, "hostPath": {"path": str(self.work)}}
        claim = {**use, "resources": {"requests": size}, "volumeName": self.given}
        self.kube.api.create(
            "persistentvolumes", {"metadata": {"name": self.given}, "spec": volume}
        )
        self.kube.api.create(
            "persistentvolumeclaims", {"metadata": {"name": "work"}, "spec": claim}, self.given
        )

    def configure(self, *, pool=None, **settings):
        pod = {
            "volumes": [{"name": "shared", "persistentVolumeClaim": {"claimName": "work"}}],
            "containers": [
                {"name": "main", "volumeMounts": [{"name": "shared", "mountPath": str(self.work)}]}
            ],
        }
        return super().configure(pool={"podTemplate": {"spec": pod}, **(pool or {})}, **settings)

    def start(self, *arguments, **options):
        super().start(*arguments, **options)
        self.cli("project", "update", "default", "--namespace", self.given)
        return self

    def submit(self, command, **spec):
        start = {} if spec.pop("workDir", None) == "" else {"startIn": str(self.work)}
        return super().submit(command, image=self.IMAGE, **start, **spec)

    def submit_by_cli(self, *arguments, **options):
        return super().submit_by_cli("--image", self.IMAGE, *arguments, **options)

    def objects(self, *kinds):
        found = [each for kind in kinds or KINDS for each in self.kube.api.list(kind, self.given)]
        return [each for each in found if name_of(each) not in ("kube-root-ca.crt", "work")]

    def close(self):
        try:
            super().close()
        finally:
            self.kube.api.delete("persistentvolumes", self.given)
