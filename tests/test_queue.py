"""Priority, then age, over CPUs, memory and GPUs; dependencies and start times."""

from datetime import UTC, datetime, timedelta

import pytest

from harness import FOREVER, UNTIL_RELEASED, outcome, seconds


def test_higher_priority_starts_first_and_then_the_older(start_server):
    server = start_server(cpus=1)
    blocker = server.submit(UNTIL_RELEASED).wait_for_log()
    for name in ("low", "medium 1", "very-high", "medium 2", "high"):
        server.submit(f"echo {name} >> order", priority=name.split()[0])
    blocker.release()
    server.wait_until_idle()

    assert server.lines_of("order") == ["very-high", "high", "medium 1", "medium 2", "low"]


@pytest.mark.parametrize(
    ("resources", "word"),
    [({"cpus": 3}, "CPU"), ({"memory": "3Gi"}, "memory"), ({"gpus": 3}, "GPU")],
)
def test_a_workload_waits_for_what_it_needs_and_says_so(start_server, resources, word):
    server = start_server(cpus=4, memory="4Gi", gpus=4)
    first = server.submit(UNTIL_RELEASED, resources=resources).wait_for_log()
    second = server.submit(FOREVER, resources=resources)
    assert word in second.wait_for("Pending", reason="Resources")["message"]

    first.release()

    assert word not in second.wait_for("Running", reason=None)["message"]


def test_small_workloads_cannot_starve_a_large_one_but_may_use_the_rest(start_server):
    server = start_server(gpus=2)
    first = server.submit(UNTIL_RELEASED, resources={"gpus": 1}).wait_for_log()
    server.submit("echo large >> order", resources={"gpus": 2})
    small = server.submit("echo small >> order", resources={"gpus": 1})

    assert server.submit("echo no GPU").output() == "no GPU\n"
    assert small.get()["phase"] == "Pending"
    first.release()
    server.wait_until_idle()
    assert server.lines_of("order") == ["large", "small"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--gpus", 3], ["3 GPUs", "2"]),
        (["--cpus", 17], ["17 CPUs", "16"]),
        (["--memory", "65Gi"], ["65Gi", "64Gi"]),
        (["--queue", "defualt"], ["defualt", "default"]),
        (["--pool", "defualt"], ["defualt", "default"]),
        (["--project", "defualt"], ["defualt", "default"]),
    ],
)
def test_what_can_never_fit_is_refused_at_once_with_the_reason(start_server, flags, words):
    server = start_server(gpus=2)
    error = server.cli.refused("submit", *flags, "--", "true")

    assert all(word in error for word in words), error
    assert server.list() == []


def test_pools_are_tried_in_order_of_preference(start_server):
    pools = [{"name": name, "engine": "local", "cpus": 1, "memory": "1Gi"} for name in "ab"]
    server = start_server(pools=pools)
    jobs = [server.submit(FOREVER, pools=["b", "a"]) for _ in range(2)]

    assert [job.wait_for("Running")["pool"] for job in jobs] == ["b", "a"]


@pytest.mark.parametrize(
    ("kind", "priority", "preemptible"),
    [("batch", "medium", False), ("training", "low", True), ("workspace", "high", False)],
)
def test_each_type_has_its_defaults(server, kind, priority, preemptible):
    report = server.submit("true", type=kind).get()

    assert (report["priority"], report["preemptible"]) == (priority, preemptible)


def test_a_workload_does_not_start_before_its_time(server):
    begin = (datetime.now(UTC) + timedelta(seconds=2)).strftime("%Y-%m-%dT%H:%M:%SZ")
    later = server.submit("true", begin="2099-01-01T00:00:00Z")

    assert seconds(server.submit("true", begin=begin).wait()["startedAt"]) >= seconds(begin)
    assert outcome(later.get()) == ("Pending", "BeginTime", None)


def after(server, other, wanted):
    return server.submit("true", dependsOn=[{"workload": str(other), "outcome": wanted}])


@pytest.mark.parametrize(
    ("status", "met", "unmet"), [(0, "success", "failure"), (1, "failure", "success")]
)
def test_dependencies_follow_the_outcome(server, status, met, unmet):
    first = server.submit(f"{UNTIL_RELEASED}; exit {status}")
    followers = {wanted: after(server, first, wanted) for wanted in (met, unmet, "any")}
    assert after(server, first, "start").wait()["phase"] == "Completed"
    assert {outcome(job.get()) for job in followers.values()} == {("Pending", "Dependency", None)}

    first.release()

    assert followers[met].wait()["phase"] == followers["any"].wait()["phase"] == "Completed"
    assert outcome(followers[unmet].wait()) == ("Stopped", "DependencyNeverSatisfied", None)


def test_a_follower_waits_through_a_stop_and_a_restart_of_the_server(server):
    first = server.submit(UNTIL_RELEASED, name="first").wait_for_log()
    follower = after(server, "first", "success")
    first.post("stop")
    first.wait()
    server.kill()
    server.start()
    assert outcome(follower.get()) == ("Pending", "Dependency", None)

    first.release()
    first.post("resume")

    assert follower.wait()["phase"] == "Completed"


def test_deleting_a_dependency_does_not_leave_its_follower_waiting(server):
    first = server.submit(FOREVER)
    follower = after(server, first, "success")
    server.cli("delete", first)

    assert outcome(follower.wait()) == ("Stopped", "DependencyNeverSatisfied", None)


def test_a_dependency_on_nothing_is_refused(api):
    reply = api.request("POST", "workloads", {"command": "true", "dependsOn": [{"workload": 99}]})

    assert "99" in reply.error["message"]


def test_a_singleton_waits_for_its_earlier_namesakes(server):
    first = server.submit(UNTIL_RELEASED, name="nightly").wait_for_log()
    second = server.submit("true", name="nightly", singleton=True)
    assert outcome(second.get()) == ("Pending", "Dependency", None)

    first.release()
    assert second.wait()["phase"] == "Completed"
