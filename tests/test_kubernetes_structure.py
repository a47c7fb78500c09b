"""A workload's tree and its live resources on a cluster."""

import re

from harness import FOREVER
from manifests import deployment, submit_all

HIDDEN = "not-for-show"


def kinds_in(text):
    """Each document must begin with its apiVersion and kind."""
    return [re.match(r"apiVersion: \S+\nkind: (\w+)\n", each)[1] for each in text.split("---\n")]


def test_elements_are_live_objects_and_services_are_endpoints(start_kubernetes_server):
    # Only a gang's first pod gets the claim, so it has a Job of its own.
    server = start_kubernetes_server(pool={"storageClass": "lab"})
    cli = server.cli
    roles = [{"name": "worker", "replicas": 3}]
    job = server.submit(
        FOREVER, env={"WORD": HIDDEN}, distributed={"roles": roles}, gracePeriod="1s"
    )
    web = submit_all(server, *deployment("web", 8080))["web"]
    once = server.submit("echo $WORD", env={"WORD": "010"})
    again = server.submit_by_cli("-f", server.write("again.yaml", cli("yaml", once)))
    claim = {"name": "data", "persistentVolumeClaim": {"claimName": "nope"}}
    unmet = server.submit("true", kubernetes={"pod": {"spec": {"volumes": [claim]}}})
    cli("user", "create", "vera")
    cli("project", "add-member", "default", "vera", "--role", "viewer")
    viewer = server.remote_cli(server.token(user="vera"))
    pods = job.wait_for("Running")["pods"]

    structure = job.get("structure")
    (role,) = structure["workload"]["children"]
    assert [pod["object"] for pod in role["children"]] == [f"Pod/{p['engineName']}" for p in pods]
    assert "Service" in {each["kind"] for each in structure["objects"]}
    assert structure["endpoints"] == []

    jobs, pod = cli("yaml", job, "role/worker"), cli("yaml", job, role["children"][1]["id"])
    everything = cli("yaml", job, "--objects")
    assert (kinds_in(jobs), kinds_in(pod)) == (["Job", "Job"], ["Pod"])
    assert f"\n  name: {pods[1]['engineName']}\n" in pod and "\n  phase: Running\n" in pod
    assert kinds_in(everything) == [each["kind"] for each in structure["objects"]]
    for text in (jobs, pod, everything):
        assert "\nspec:\n" in text and "\nstatus:\n" in text and "name: WORD\n" in text
        assert "managedFields" not in text and HIDDEN not in text and "\ndata:" not in text
    for part in ("role/worker", role["children"][1]["id"], "--objects"):
        seen = viewer("yaml", job, part)
        assert "\nstatus:\n" in seen and "\nspec:" not in seen and "WORD" not in seen

    table = cli("pods", job)
    assert " NODE " in table and f" {pods[0]['node']} (worker) " in table
    assert "here that is `main`" in cli.refused("logs", job, "--container", "pytorch")

    web.wait_for("Running")
    address = {"name": "web:80", "url": f"tcp://web.{server.namespace()}.svc:80"}
    assert address in web.get("structure")["endpoints"]
    assert kinds_in(cli("yaml", web, "Service/web")) == ["Service"]
    updated = cli.attempt("update", web, "--replicas", "2")
    assert updated.returncode == 0 and "in use" not in updated.stderr, updated.stderr

    assert once.output() == again.output() == "010\n"
    assert unmet.wait()["message"].count("not found") == 1
