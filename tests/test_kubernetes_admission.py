"""What is settled before a workload reaches Kubernetes, and who may send it there."""

import json
import os

from harness import FOREVER, Workload, wait_until

PRIVILEGED = {
    "pod": {"spec": {"containers": [{"name": "main", "securityContext": {"privileged": True}}]}}
}


def user(server, name, *flags):
    """The CLI of a new user, who has no Unix account."""
    server.cli("user", "create", name, *flags)
    return server.remote_cli(server.token(user=name))


def refused_field(server, **spec):
    return server.api.request("POST", "workloads", {"command": "true", **spec}).error["field"]


def test_only_the_servers_administrators_give_a_project_its_namespace(server):
    server.cli("department", "create", "ai")
    server.cli("project", "create", "vision", "--department", "ai", "--namespace", "team-a")
    head = user(server, "head")
    server.cli("department", "add-member", "ai", "head", "--role", "administrator")

    for flag in ("--namespace=team-b", "--namespace=none", "--pod-security=privileged"):
        assert "only the server's" in head.refused("project", "update", "vision", flag)
    creation = ("project", "create", "nlp", "--department=ai")
    assert "only the server's" in head.refused(*creation, "--pod-security=privileged")
    assert "another project's" in server.cli.refused(*creation, "--namespace=team-a")

    server.cli("project", "update", "vision", "--pod-security", "restricted")
    project = head.json("project", "get", "vision")
    assert (project["namespace"], project["podSecurity"]) == ("team-a", "restricted")
    assert "team-a" in head("project", "get", "vision")


def test_a_claim_is_refused_on_other_engines_and_drovers_own_everywhere(server):
    server.cli("data-source", "create", "scans", "--pvc", "scans-2030")

    assert server.cli.json("data-source", "get", "scans")["kind"] == "pvc"
    assert refused_field(server, dataSources=["scans"]) == "dataSources[0]"
    assert "--pvc" in server.cli.refused("data-source", "create", "theirs", "--pvc", "drover-1")


def test_each_workload_goes_to_the_sort_of_pool_that_can_take_it(new_kubernetes_server, kube):
    server = new_kubernetes_server().configure(local={"cpus": 64})
    config = json.loads(server.config.read_text())
    config["pools"][0]["kubeconfig"] = os.path.relpath(server.kubeconfig, server.home)
    server.write_config(json.dumps(config))
    server.start()
    given = kube.add_namespace(bound=True)
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"metadata": {"name": "scans"}, "spec": {"storageClassName": "lab", **size}}
    kube.api.create("persistentvolumeclaims", claim, given)
    server.cli("project", "create", "team", "--namespace", given)
    server.cli("project", "create", "Big_Lab.")
    server.cli("data-source", "create", "scans", "-p", "team", "--pvc", "scans")

    here = server.cli.attempt("submit", "--image=busybox", "--work-dir=.", "--", "pwd")
    on_host = server.submit_by_cli("--pool=cluster,local", "--", "pwd")
    odd = server.submit("true", project="Big_Lab.")
    claimed = server.submit(
        "grep -c ' /data/scans ' /proc/mounts",
        kubernetes={"namespace": given},
        dataSources=["scans"],
        pools=["local", "cluster"],
    )

    assert "--input" in here.stderr and "even with `--work-dir .`" in here.stderr
    assert "will not last" in here.stderr
    assert Workload(server, int(here.stdout)).output() == "/drover/work\n"
    assert on_host.output() == f"{server.work}\n"
    assert odd.output() == ""
    assert odd.get()["namespace"].startswith(server.namespace("big-lab"))
    assert claimed.output() == "1\n"
    assert (claimed.get()["project"], claimed.get()["namespace"]) == ("team", given)
    assert "cannot move" in server.cli.refused("update", odd, "--pool", "local")
    pools = server.cli("pool", "list")
    assert "kubernetes" in pools and "PARTITION" not in pools

    there = {"image": "busybox", "pools": ["cluster"]}
    for field, change in {
        "image": {"image": ""},
        "workDir": {"workDir": "/tmp"},
        "resources.gpus": {"resources": {"gpus": 0.5}},
        "resources.cpus": {"resources": {"cpus": 33}},
        "kubernetes.namespace": {"kubernetes": {"namespace": "kube-system"}},
        "kubernetes.pod.spec.containers[0].securityContext.privileged": {"kubernetes": PRIVILEGED},
    }.items():
        assert refused_field(server, **there | change) == field
    assert "--image" in server.cli.refused("submit", "--pool=cluster", "--software=jupyterlab")


def test_a_user_with_no_unix_account_has_kubernetes_and_nothing_else(start_kubernetes_server):
    server = start_kubernetes_server(local={})
    ann = user(server, "ann")
    ann("secret", "set", "key", stdin="hush")
    server.write("data.txt", "brought\n")
    flags = ("--image=busybox", "--input=data.txt", "--secret=KEY=key", "--grace-period=1s")
    job = server.submit_by_cli(*flags, "--", "sh", "-c", f"cat data.txt; {FOREVER}", cli=ann)
    staged = server.home / "work" / job.get()["uuid"]

    assert 0 not in {path.stat().st_uid for path in (staged, staged / "data.txt")}
    assert "no Unix account" in ann.refused("submit", "--no-upload", "--pool=local", "--", "true")
    assert "image" in ann.refused("submit", "--no-upload", "--", "true")
    job.wait_for_log()
    assert ann("logs", job) == "brought\nready\n"
    assert ann("exec", job, "--", "sh", "-c", "echo $KEY") == "hush\n"

    ann("stop", job)
    job.wait()
    ann("resume", job)
    job.wait_for("Running", attempt=2)
    server.cli("user", "deactivate", "ann")
    assert "deactivated" in server.cli.refused("restart", job)


def test_a_personal_server_of_kubernetes_pools_serves_a_team(start_kubernetes_server, accounts):
    empty = {"nodeSelector": {"size": "none-yet"}, "name": "elastic", "mode": "shared"}
    server = start_kubernetes_server(account=accounts[0])
    boss, ann = user(server, "boss", "--admin"), user(server, "ann")
    boss("project", "create", "vision")
    boss("project", "add-member", "vision", "ann")
    server.write("data.txt", "brought\n")

    assert ann("run", "-p", "vision", "--image=busybox", "--", "cat", "data.txt") == "brought\n"

    server.configure(pool=empty, local={})
    server.cli("reload")
    assert "administrator" in boss.refused("project", "create", "nlp")
    assert "personal" in ann.refused("submit", "--pool=local", "--", "true")
    vast = server.submit("true", resources={"gpus": 64, "cpus": 500})
    assert (vast.get()["phase"], vast.get()["engine"]) == ("Pending", "kubernetes")


def test_replicas_are_deployments_that_follow_their_number(kubernetes_server):
    server = kubernetes_server
    command = 'echo "ready $DROVER_REPLICA $PORT"; until rm end 2>&-; do sleep 0.1; done; exit 3'
    settings = {"type": "inference", "gracePeriod": "1s"}
    service = server.submit(command, serving={"minReplicas": 2, "port": 8000}, **settings)
    unknown = server.submit(["no-such-server"], **settings)
    service.wait_for("Running")
    assert unknown.wait()["phase"] == "Failed"

    server.cli.attempt("exec", service.run(1), "--", "touch", "end")
    service.run(1).wait_for("Running", attempt=2)
    assert server.cli("logs", service.run(1), "--previous") == "ready 1 8000\n"
    assert "Degraded" in service.phases()

    server.cli("update", service, "--replicas", "1")
    wait_until(lambda: len(server.objects("deployments")) == 1, "one Deployment")
    service.wait_for("Running", message="1 of 1 replica running; none answers HTTP on $PORT yet")
    server.cli("delete", service)
    service.wait_until_deleted()
    wait_until(lambda: not server.objects("deployments", "pods"), "the last replica to go")


def test_a_deletion_outlasts_the_clusters_absence_and_a_restart(start_kubernetes_server, kube):
    server = start_kubernetes_server(pool={"storageClass": "lab"})
    job = server.submit("true")
    job.output()
    assert server.objects("persistentvolumeclaims")

    kube.stop_api_server()
    server.api.succeed("DELETE", job.route)
    server.kill()
    server.start(wait=False)
    held = server.api.post("workloads", {"command": "true", "image": "busybox", "hold": True})
    assert held["namespace"] == server.namespace()
    assert job.get()["phase"] == "Deleting"
    kube.start_api_server()

    job.wait_until_deleted()
    assert job.get("events")["events"][-1]["type"] == "Normal"
    # The rest is up to the cluster's controllers, which are slow to come back.
    claims = server.objects("persistentvolumeclaims")
    assert all("deletionTimestamp" in claim["metadata"] for claim in claims)
