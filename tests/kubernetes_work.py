"""What the tests of the Kubernetes engine ask of their workloads, and check afterwards."""

from harness import run_time, wait_until

UNTIL_LET_GO = "echo ready; until [ -e /.drover/run/go ]; do sleep 0.1; done"
SAYS_GOODBYE = "trap 'echo goodbye; exit 7' TERM; echo ready; while :; do sleep 0.1; done"


def gang(gpus=1):
    return {"distributed": {"nodes": 2}, "resources": {"gpus": gpus}}


def pod_names(job):
    """Kubernetes' names for the pods of its current attempt, by rank."""
    return [pod["engineName"] for pod in job.get()["pods"]]


def let_go(server, *pods, project="default"):
    """Ends UNTIL_LET_GO, whether or not the server runs."""
    for pod in pods:
        place = ("--namespace", server.namespace(project), pod, "--container", "main")
        server.kube.kubectl("exec", *place, "--", "touch", "/.drover/run/go")


def evict(server, job):
    (pod,) = pod_names(job)
    api = server.kube.api
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    api.request("POST", api.path("pods", server.namespace(), f"{pod}/eviction"), eviction)


def events_of(job, reason):
    return [event for event in job.get("events")["events"] if event["reason"] == reason]


def assert_charged_for(job, *attempts):
    """Once for each of these and for no other, at one credit for a second of a GPU."""
    expected = {}
    for pod in job.get("pods")["pods"]:
        if pod["attempt"] in attempts:
            cost = run_time(pod) * int(pod["resources"]["gpus"])
            expected[pod["attempt"]] = expected.get(pod["attempt"], 0) + cost
    assert sorted(expected) == list(attempts)
    charged = sorted((attempt, abs(amount)) for attempt, amount in job.charges() if amount)
    assert charged == [(attempt, cost) for attempt, cost in sorted(expected.items()) if cost]


def assert_nothing_is_left(server):
    def left():
        objects = [(each["kind"], each["metadata"]["name"]) for each in server.objects()]
        held = [node["allocated"] for node in server.nodes() if node["allocated"]["cpus"]]
        return [*objects, *held, *server.home.glob("kubernetes/*")]

    wait_until(lambda: not left(), lambda: f"the removal of {left()}")
