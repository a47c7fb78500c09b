"""How Drover reaches a real cluster, and what it reads there: nodes, others' pods and logs."""

import base64
import json
import select
import socket
import socketserver
import threading

from harness import outcome, wait_until
from kubernetes_lab.network import ADDRESSES, HEAD
from kubernetes_pool import ACCOUNT
from kubernetes_work import UNTIL_LET_GO, let_go, pod_names

V1 = "client.authentication.k8s.io/v1"


def credential(**status):
    return json.dumps({"apiVersion": V1, "kind": "ExecCredential", "status": status})


def plugin(server, script):
    """A kubeconfig's user whose plugin is this script, which lies beside the file."""
    path = server.directory / "sign-in"
    path.write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\n{script}\n')
    path.chmod(0o755)
    return {"exec": {"apiVersion": V1, "command": "./sign-in", "interactiveMode": "Never"}}


def write_kubeconfig(server, user, /, **cluster):
    """A setting of None is left out. Underscores stand for dashes."""
    config = server.kube.kubeconfig(user)
    entry = config["clusters"][0]
    given = {**entry["cluster"], **{key.replace("_", "-"): cluster[key] for key in cluster}}
    entry["cluster"] = {key: value for key, value in given.items() if value is not None}
    server.kubeconfig.write_text(json.dumps(config, indent=1))


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


class Proxy(socketserver.ThreadingTCPServer):
    """Leads every tunnel to the API server, whatever its name, for ann with her password."""

    daemon_threads = True

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n"))
            if b"Basic " + base64.b64encode(b"ann:p@ss") not in head:
                self.wfile.write(b"HTTP/1.1 407 Who is it\r\n\r\n")
                return
            self.server.targets.add(head.split()[1].decode())
            with self.server.kube.network():
                api = socket.create_connection((ADDRESSES[HEAD], 6443))
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {api: self.connection, self.connection: api}
            with api:
                while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                    other[end].sendall(data)

    def __init__(self, kube, cleanup):
        with kube.network():
            super().__init__(("127.0.0.1", 0), self.Handler)
        self.kube, self.targets = kube, set()
        threading.Thread(target=self.serve_forever, daemon=True).start()
        cleanup.callback(self.server_close)
        cleanup.callback(self.shutdown)

    def handle_error(self, *_):
        """Drover cuts its watches when it stops."""

    def url(self, password):
        return f"http://ann:{password}@127.0.0.1:{self.server_address[1]}"


def test_each_kind_of_kubeconfig_signs_in_and_a_bad_one_says_why(
    new_kubernetes_server, kube, cleanup
):
    certificate, key = kube.authority.issue(ACCOUNT)
    stranger, wrong_key = kube.authority.make("stranger", "/CN=stranger")
    server = new_kubernetes_server(env={"DROVER_CA_FILE": str(stranger)}).configure()
    token = {"token": kube.token}

    def verdict(user, **cluster):
        write_kubeconfig(server, user, **cluster)
        report = server.cli.attempt("doctor", "--json").stdout
        assert kube.token not in report and key.read_text().split("\n")[1] not in report
        findings = [
            each for each in json.loads(report)["findings"] if each["check"] == "kubernetes"
        ]
        return " ".join(f"{each['message']} {each.get('hint')}" for each in findings)

    (server.directory / "own.key").write_bytes(key.read_bytes())
    (server.directory / "token").write_text(kube.token + "\n")
    signed_in = f"knows Drover as {ACCOUNT}"
    own = {"client-certificate-data": encoded(certificate), "client-key": "own.key"}
    assert signed_in in verdict(own)
    assert signed_in in verdict({"tokenFile": "token"})
    assert signed_in in verdict(
        token, certificate_authority_data=None, insecure_skip_tls_verify=True
    )
    pair = {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text()}
    assert signed_in in verdict(plugin(server, f"cat <<'END'\n{credential(**pair)}\nEND"))

    assert 'does not accept the credentials of user "lab"' in verdict({"token": kube.token[:-9]})
    assert "is not the key of the certificate" in verdict({**own, "client-key": str(wrong_key)})
    distrust = verdict(token, certificate_authority_data=encoded(stranger))
    assert 'not from an authority in the certificate-authority of cluster "lab"' in distrust
    assert "DROVER_CA_FILE" not in distrust
    assert "is not for other.example" in verdict(token, tls_server_name="other.example")
    failing = plugin(server, "echo Your session has expired >&2; exit 255")
    assert "exited with 255: Your session has expired" in verdict(failing)
    refusal = verdict(token, proxy_url=Proxy(kube, cleanup).url("mistyped"))
    assert "it answered 407" in refusal and "mistyped" not in refusal


def test_work_runs_through_a_proxy_with_a_plugin_whose_first_token_is_refused(
    new_kubernetes_server, kube, cleanup
):
    server, proxy = new_kubernetes_server().configure(), Proxy(kube, cleanup)
    script = f"""echo run >> runs
        [ "$(wc -l < runs)" = 1 ] && echo '{credential(token="stale")}' && exit
        echo '{credential(token=kube.token)}'"""
    write_kubeconfig(
        server,
        plugin(server, script),
        server="https://api.example:6443",
        tls_server_name=ADDRESSES[HEAD],
        proxy_url=proxy.url("p%40ss"),
    )
    job = server.start().submit(UNTIL_LET_GO).wait_for_log()

    assert server.cli("exec", job, "--", "wc", "-c", stdin="x" * 300_000).strip() == "300000"
    let_go(server, *pod_names(job))
    assert job.output() == "ready\n"
    assert proxy.targets == {"api.example:6443"}
    assert (server.directory / "runs").read_text() == "run\n" * 2


def test_others_pods_and_taints_hold_back_unlike_roles_until_all_fit(kubernetes_server, kube):
    server, namespace = kubernetes_server, kube.add_namespace()

    def container(name, command, **limits):
        resources = {"limits": {"nvidia.com/gpu": limits.pop("gpus", 0), **limits}}
        return {"name": name, "image": "busybox", "command": command, "resources": resources}

    def node(name):
        return next(each for each in server.nodes() if each["name"] == name)

    spec = {
        "nodeName": "node-1",
        "terminationGracePeriodSeconds": 1,
        "initContainers": [container("first", ["true"], cpu="3500m")],
        "containers": [container("main", ["sleep", "1000"], gpus=3, cpu=1, memory="1Gi")],
    }
    kube.api.create("pods", {"metadata": {"name": "theirs"}, "spec": spec}, namespace)
    taint = {"key": "repair", "effect": "NoSchedule"}
    kube.api.patch("nodes", "node-2", {"spec": {"taints": [taint]}})
    held = {"gpus": 3, "cpus": 3.5, "memory": "1Gi"}
    wait_until(lambda: node("node-1")["allocated"] == held, lambda: f"{held} in {server.nodes()}")
    assert "repair:NoSchedule" in wait_until(lambda: node("node-2").get("outage"), "the taint")

    def roles(workers):
        small, large = {"cpus": 1}, {"gpus": 8, "cpus": 4}
        listed = [{"name": "head", "resources": small}]
        return {"roles": [*listed, {"name": "worker", "replicas": workers, "resources": large}]}

    too_many = {"command": "true", "image": "busybox", "distributed": roles(3)}
    assert "can never fit" in server.api.request("POST", "workloads", too_many).error["message"]
    job = server.submit("echo $DROVER_ROLE", distributed=roles(2))
    assert "node-2 (tainted" in job.wait_for("Pending", reason="Drained")["message"]
    kube.api.patch("nodes", "node-2", {"spec": {"taints": None}})
    waiting = job.wait_for("Pending", reason="Resources")
    assert "Its 3 pods start together, and there is room for 2" in waiting["message"]
    assert not server.objects("pods")

    kube.api.delete("pods", "theirs", namespace)
    assert sorted(job.output().splitlines()) == ["[0] head", "[1] worker", "[2] worker"]
    head, *workers = job.get("pods")["pods"]
    assert (head["resources"]["gpus"], head["resources"]["cpus"]) == (0, 1)
    assert sorted((pod["node"], pod["resources"]["gpus"]) for pod in workers) == [
        ("node-1", 8),
        ("node-2", 8),
    ]


def test_a_log_is_whole_through_a_rotation_and_restarts_of_drover(kubernetes_server, kube):
    server = kubernetes_server
    # The kubelet rotates a log of 10 MiB within ten seconds, perhaps before it is first read.
    job = server.submit(
        rf"""printf 'odd \377\000\n\n'; head -c 11000000 /dev/zero | tr '\0' x; echo
        {UNTIL_LET_GO}; rm /.drover/run/go
        i=0; until [ -e /.drover/run/go ]; do echo line $((i+=1)); usleep 2000; done
        printf 'unfinished after %s' $i; exit 3"""
    )
    job.wait_for("Running")
    (pod,) = pod_names(job)
    path = kube.api.path("pods", server.namespace(), f"{pod}/log")

    def ending():
        return job.log_bytes(tail=1)

    wait_until(lambda: ending() == b"ready\n", lambda: f"the long line, not {ending()[-99:]}")
    wait_until(lambda: not kube.api.request("GET", path, limitBytes=1), "the rotation")
    let_go(server, pod)
    for _ in range(3):
        before = ending()
        wait_until(lambda before=before: ending() != before, "more output")
        server.kill()
        server.start()
    let_go(server, pod)

    assert outcome(job.wait())[2] == 3
    start, rest = job.log_bytes().split(b"\nready\n")
    assert start == b"odd \xff\0\n\n" + b"x" * 11_000_000
    count = int(rest.split()[-1])
    lines = "".join(f"line {number}\n" for number in range(1, count + 1))
    assert rest.decode() == f"{lines}unfinished after {count}"
    assert {file.stat().st_mode & 0o777 for file in server.home.glob("logs/*/*")} == {0o600}
