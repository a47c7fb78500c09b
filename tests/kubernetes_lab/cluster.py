"""Starts and ends the cluster."""

import base64
import contextlib
import http.client
import os
import secrets
import signal
import sys
import tempfile
from pathlib import Path

from container_images import Image, Layer, with_libraries
from harness import wait_until
from lab_cgroups import Cgroups
from lab_host import Host, entering

from . import node
from .api import KubeApi
from .authority import Authority
from .network import ADDRESSES, API_SERVER, API_SERVICE, HEAD, NODES, PODS_OF, SERVICES
from .programs import KUBERNETES, installed, require_kubernetes

NAMES = """
.:53 {{
  bind {address}
  kubernetes cluster.local in-addr.arpa {{
    kubeconfig {kubeconfig}
    ttl 1
  }}
}}
"""


class Cluster:
    """A context manager. `head` has the control plane, the name server and the registries.

    `registry` is a container_lab.Registry. `directory` has the daemons' logs. Clusters do not see
    each other. `kubelet` changes the kubelets' settings, and `api_server` adds to its flags.
    """

    def __init__(self, registry, kubelet=None, api_server=()):
        require_kubernetes()
        self.registry, self.kubelet_changes, self.api_server_flags = registry, kubelet, api_server

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="kubernetes-lab-", dir="/tmp")
            self.directory = Path(stack.enter_context(scratch))
            self.write_files()
            self.hosts, self.cgroups = {}, {}
            stack.callback(self.close_hosts)
            self.boot_head()
            self.serve_images(stack)
            for name in NODES:
                self.boot_node(name)
            self.wait_for_api_server()
            self.start_controllers()
            self.serve_names_and_volumes()
            for name in NODES:
                self.start_node(name)
            self.ready_nodes()
            self.wait_for(lambda: self.api.list("serviceaccounts", "default"), "the controllers")
            self.undo = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.undo.close()

    def close_hosts(self):
        with contextlib.ExitStack() as stack:
            for each in [*self.cgroups.values(), *self.hosts.values()]:
                stack.callback(each.close)

    @property
    def head(self):
        return self.hosts[HEAD]

    def network(self):
        return self.head.network()

    def run(self, *command, stdin=""):
        """The output of a command on the head that must succeed."""
        return self.head.run(*map(str, command), stdin=stdin)

    def kubectl(self, *arguments, stdin=""):
        return self.run(*self.kubectl_words, *arguments, stdin=stdin)

    def kubeconfig(self, user):
        """As a dict. `user` has the credentials: a token, a certificate or a plugin."""
        trusted = base64.b64encode(self.authority.certificate.read_bytes()).decode()
        cluster = {"server": API_SERVER, "certificate-authority-data": trusted}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": user}],
        }

    def kubeconfig_file(self, name, group):
        certificate, key = self.authority.issue(name, group)
        user = {"client-certificate": str(certificate), "client-key": str(key)}
        return node.write(certificate.with_suffix(".kubeconfig"), self.kubeconfig(user))

    def write_files(self):
        self.directory.chmod(0o755)
        names = {"localhost": "127.0.0.1", **ADDRESSES}
        lines = [f"{address} {name}\n" for name, address in names.items()]
        (self.directory / "hosts").write_text("".join(lines))
        (self.directory / "resolv.conf").write_text(f"nameserver {ADDRESSES[HEAD]}\n")
        self.volumes = self.directory / "volumes"
        self.volumes.mkdir()
        self.authority = Authority(self.directory / "certificates")
        self.serving = self.authority.issue("api", addresses=[ADDRESSES[HEAD], API_SERVICE])
        self.to_kubelets = self.authority.issue("to-kubelets", "system:masters")
        self.administrator = self.kubeconfig_file("administrator", "system:masters")
        self.kubectl_words = [KUBERNETES / "kubectl", f"--kubeconfig={self.administrator}"]
        self.kubectl_words.append("--cache-dir=/run/kubectl")
        self.api = KubeApi(
            API_SERVER, self.authority.certificate, secrets.token_hex(), self.network
        )
        (self.directory / "tokens").touch(mode=0o600)
        (self.directory / "tokens").write_text(f"{self.api.token},tests,tests,system:masters\n")

    def boot(self, name):
        self.cgroups[name] = Cgroups(self.directory / f"join-{name}")
        host = self.hosts[name] = Host(name, self.directory, cgroups=self.cgroups[name])
        host.join_network(self.head, ADDRESSES[name])
        if os.path.exists("/etc/resolv.conf"):
            host.attempt("mount", "--bind", self.directory / "resolv.conf", "/etc/resolv.conf")
        return host

    def boot_head(self):
        head = self.boot(HEAD)
        routes = {SERVICES: NODES[0], **{pods: name for name, pods in PODS_OF.items()}}
        for addresses, name in routes.items():
            head.run("ip", "route", "add", addresses, "via", ADDRESSES[name])
        head.start(KUBERNETES / "etcd", "--data-dir=/run/etcd", "--unsafe-no-fsync")
        self.launch_api_server()

    def launch_api_server(self):
        certificate, key = self.serving
        self.head.start(
            KUBERNETES / "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            f"--advertise-address={ADDRESSES[HEAD]}",
            f"--service-cluster-ip-range={SERVICES}",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            f"--client-ca-file={self.authority.certificate}",
            f"--token-auth-file={self.directory}/tokens",
            "--authorization-mode=Node,RBAC",
            # As on OpenShift, an owner reference takes rights of its own.
            "--enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement",
            "--allow-privileged",
            "--service-account-issuer=https://lab.test",
            f"--service-account-key-file={certificate}",
            f"--service-account-signing-key-file={key}",
            f"--kubelet-certificate-authority={self.authority.certificate}",
            f"--kubelet-client-certificate={self.to_kubelets[0]}",
            f"--kubelet-client-key={self.to_kubelets[1]}",
            "--kubelet-preferred-address-types=InternalIP",
            "--default-not-ready-toleration-seconds=5",
            "--default-unreachable-toleration-seconds=5",
            *self.api_server_flags,
        )

    def wait_for_api_server(self):
        def is_ready():
            with contextlib.suppress(OSError, http.client.HTTPException):
                return self.api.attempt("GET", "/readyz")[0] == 200

        self.wait_for(is_ready, "the API server")

    def start_api_server(self):
        self.launch_api_server()
        self.wait_for_api_server()

    def stop_api_server(self):
        """As a crash. What it has stored is kept, and pods run on."""
        self.head.stop("kube-apiserver", signal.SIGKILL)
        self.has_had_outage = True

    def refresh_controllers(self):
        """After an outage they can take a minute to look again. New ones do not."""
        if self.has_had_outage:
            for name in ("kube-controller-manager", "kube-scheduler"):
                self.head.stop(name, signal.SIGKILL)
            self.start_controllers()

    def start_controllers(self):
        self.has_had_outage = False
        alone = (f"--kubeconfig={self.administrator}", "--leader-elect=false", "--secure-port=0")
        self.head.start(
            KUBERNETES / "kube-controller-manager",
            *alone,
            f"--root-ca-file={self.authority.certificate}",
            f"--service-account-private-key-file={self.serving[1]}",
            "--flex-volume-plugin-dir=/run/volume-plugins",
            "--node-monitor-period=1s",
            "--node-monitor-grace-period=15s",
            "--node-eviction-rate=10",
            "--pvclaimbinder-sync-period=2s",
            "--kube-api-qps=200",
            "--kube-api-burst=200",
        )
        # If it misses the binding of a pod's claim, it would try that pod again in five minutes.
        retry = "--pod-max-in-unschedulable-pods-duration=2s"
        self.head.start(KUBERNETES / "kube-scheduler", *alone, retry)

    def serve_names_and_volumes(self):
        names = NAMES.format(address=ADDRESSES[HEAD], kubeconfig=self.administrator)
        self.head.start(
            KUBERNETES / "coredns", "-conf", node.write(self.directory / "Corefile", names)
        )
        storage = {"metadata": {"name": "lab"}, "provisioner": "lab.test/directories"}
        self.api.create("storageclasses", storage)
        provisioner = Path(__file__).with_name("provisioner.py")
        access = (API_SERVER, self.authority.certificate, self.api.token)
        self.head.start(sys.executable, "-B", provisioner, *access, self.volumes)

    def serve_images(self, stack):
        """`registries` has the two addresses, which nodes also know as docker.io and nvcr.io."""
        if node.PAUSE not in self.registry.images:
            program = installed("catatonit")
            pause = Image([Layer(with_libraries(program))], {"Entrypoint": [program, "-P"]})
            self.registry.push(node.PAUSE, pause)
        prefix = entering(self.head.holder)
        self.registries = [
            stack.enter_context(self.registry.serving(ADDRESSES[HEAD], locked, prefix))
            for locked in (False, True)
        ]

    def boot_node(self, name):
        host, state = self.boot(name), self.directory / name
        node.prepare(host, state)
        public, private = self.registries
        names = {"docker.io": public, "nvcr.io": private, public: public, private: private}
        node.start_containerd(host, state, names)

    def start_node(self, name):
        host, state = self.hosts[name], self.directory / name
        self.wait_for(
            lambda: "successfully booted" in host.log_of("containerd").read_text(), "containerd"
        )
        kubeconfig = self.kubeconfig_file(f"system:node:{name}", "system:nodes")
        node.start_kubelet(host, state, self.authority, kubeconfig, self.kubelet_changes or {})
        node.start_proxy(host, self.administrator)

    def kill_node(self, name):
        """As a power cut: its processes end at once, it tells nobody, and only its disk is kept."""
        self.head.run("ip", "link", "delete", name)
        host = self.hosts.pop(name)
        host.close()
        self.cgroups.pop(name).close()
        host.log_of("containerd").replace(host.log_of("earlier-containerd"))

    def revive_node(self, name):
        def last_heard():
            return self.api.get("nodes", name)["status"]["conditions"][-1]["lastHeartbeatTime"]

        before = last_heard()
        self.boot_node(name)
        self.start_node(name)
        self.wait_for(lambda: last_heard() != before, f"word from {name}")
        self.ready_node(name)

    def ready_nodes(self):
        for name in NODES:
            self.ready_node(name)

    def ready_node(self, name):
        """Returns when it takes pods, with its own labels and GPUs and no taint."""
        labels = {"speed": "fast"} if name == NODES[0] else {}
        gpus = {"nvidia.com/gpu": str(node.GPUS)}

        def is_ready():
            status, found = self.api.attempt("GET", self.api.path("nodes", name=name))
            if status != 200:
                return False
            has = {
                k: v for k, v in found["metadata"]["labels"].items() if "kubernetes.io/" not in k
            }
            taints = found["spec"].get("taints", [])
            own = [each for each in taints if each["key"].startswith("node.kubernetes.io/")]
            if has != labels or own != taints or found["spec"].get("unschedulable"):
                changes = {
                    "metadata": {"labels": {**dict.fromkeys(has), **labels}},
                    "spec": {"unschedulable": None, **({"taints": own} if own != taints else {})},
                }
                self.api.patch("nodes", name, changes)
            if not gpus.items() <= found["status"]["allocatable"].items():
                changes = {"status": {"capacity": gpus, "allocatable": gpus}}
                self.api.patch("nodes", f"{name}/status", changes)
                return False
            conditions = {each["type"]: each["status"] for each in found["status"]["conditions"]}
            return conditions["Ready"] == "True" and not taints

        self.wait_for(is_ready, lambda: f"a ready node, not {self.api.list('nodes')}")

    def wait_for(self, condition, what):
        def holds():
            for host in self.hosts.values():
                host.check_daemons()
            return condition()

        wait_until(holds, what)
