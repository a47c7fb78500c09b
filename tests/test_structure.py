"""A workload's tree and its live resources. test_kubernetes_structure.py has a cluster's."""

import json

from harness import FOREVER

ROLES = [{"name": "chief"}, {"name": "worker", "replicas": 2, "resources": {"gpus": 1}}]


def outline(element):
    """Each element's id, its running and requested pods, and its allocated GPUs."""
    counts = (element["runningPods"], element["requestedPods"], element["allocated"]["gpus"])
    below = [row for child in element["children"] for row in outline(child)]
    return [(element["id"], *counts), *below]


def start(start_server):
    return start_server(pools=[{"name": "default", "cpus": 16, "gpus": 4}])


def test_the_tree_has_roles_pods_and_endpoints(start_server):
    server = start(start_server)
    spec = {"distributed": {"roles": ROLES}, "connections": [{"name": "board"}]}
    job, held = server.submit(FOREVER, **spec), server.submit("true", hold=True, **spec)
    report = job.wait_for("Running")

    structure = json.loads(server.cli("structure", job, "--json"))

    assert outline(structure["workload"]) == [
        ("workload", 3, 3, 2),
        ("role/chief", 1, 1, 0),
        (f"pod/{job}-1-0", 1, 1, 0),
        ("role/worker", 2, 2, 2),
        (f"pod/{job}-1-1", 1, 1, 1),
        (f"pod/{job}-1-2", 1, 1, 1),
    ]
    assert structure["endpoints"] == [{"name": "board", "url": report["connections"][0]["url"]}]
    assert structure["objects"] == []
    assert f"\n    pod/{job}-1-2 " in server.cli("structure", job)
    waiting = held.get("structure")["workload"]
    assert outline(waiting) == [
        ("workload", 0, 3, 0),
        ("role/chief", 0, 1, 0),
        ("role/worker", 0, 2, 0),
    ]
    assert waiting["requested"]["gpus"] == 2
    server.cli("stop", job)
    job.wait()
    assert outline(job.get("structure")["workload"])[0] == ("workload", 0, 3, 0)


def test_an_array_has_its_live_runs(start_server):
    server = start(start_server)
    array = server.submit(FOREVER, array="5-9%2", resources={"gpus": 1})
    for index in (5, 6):
        array.run(index).wait_for("Running")

    assert outline(array.get("structure")["workload"]) == [
        ("workload", 2, 5, 2),
        ("run/5", 1, 1, 1),
        (f"pod/{array}_5-1-0", 1, 1, 1),
        ("run/6", 1, 1, 1),
        (f"pod/{array}_6-1-0", 1, 1, 1),
    ]
    assert "kind: Run\n" in server.cli("yaml", array, "run/6")


def test_yaml_has_spec_and_status_and_can_be_submitted_again(start_server):
    server = start(start_server)
    odd = 'yes: "010"\n# é\r'
    job = server.submit("exit 3", name='a "b"/c', env={"ODD": odd}, distributed={"roles": ROLES})
    job.wait()

    reply = server.api.succeed("GET", f"{job.route}/yaml")
    text = server.cli("yaml", job)
    again = server.submit_by_cli("-f", server.write("again.yaml", text))

    assert text.startswith("apiVersion: drover/v1\nkind: Workload\n")
    assert "\nstatus:\n  phase: Failed\n  reason: NonZeroExit\n" in text
    assert reply.headers["Content-Disposition"] == 'attachment; filename="a__b__c.yaml"'
    first, second = ({**each.get()["spec"], "origin": None} for each in (job, again))
    assert second == first
    assert "  replicas: 2\n" in server.cli("yaml", job, "role/worker")
    assert "  rank: 1\n" in server.cli("yaml", job, f"pod/{job}-1-1")
    assert "`drover structure" in server.cli.refused("yaml", job, "role/ps")
    assert "not on Kubernetes" in server.cli.refused("yaml", job, "--objects")
