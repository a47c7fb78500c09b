"""Inference workloads: their replicas, scaling to zero, and rollouts."""

import socket
import urllib.request

import pytest

from gateway_client import Visitor, url_of
from harness import FOREVER, PATIENCE, outcome, wait_until
from pod_ports import forwarding

SERVE = """
mkdir -p "site-$DROVER_REPLICA" && cd "site-$DROVER_REPLICA"
echo "replica $DROVER_REPLICA attempt $DROVER_ATTEMPT" | tee index.html
exec python3 -m http.server --bind 127.0.0.1 "$PORT"
"""
UNTIL_TOLD = (
    'echo "ready $DROVER_ATTEMPT"; until rm "end-$DROVER_REPLICA" 2>&-; do sleep 0.05; done'
)
# Listens at once, as llama-server does, and is ready once the file that $MODEL names is there.
LOADING = {
    "command": 'exec python3 -m http.server --bind 127.0.0.1 "$PORT"',
    "probes": {"readiness": {"command": 'test -e "$MODEL"', "period": "100ms", "timeout": "1m"}},
    "env": {"MODEL": "a"},
}


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def serve(server, command=FOREVER, replicas=1, **spec):
    return server.submit(command, type="inference", serving={"minReplicas": replicas}, **spec)


def attempts(service):
    """Of each replica that has a pod."""
    return {pod["index"]: pod["attempt"] for pod in service.get()["pods"]}


def wait_for_serving(service, **wanted):
    def reached():
        report = service.get()
        return wanted.items() <= report["serving"].items() and report

    return wait_until(reached, lambda: f"{wanted} in {service.get()}")


def answering(server, replicas=1, **spec):
    """A service whose replicas have all taken a connection."""
    server.write("a", "")
    service = serve(server, replicas=replicas, **{**LOADING, **spec})
    wait_until(lambda: service.get("events", search="Answering")["total"] == replicas, "answers")
    return service


def test_each_replica_serves_on_a_port_of_its_own(server):
    flags = ("--type=inference", "--replicas=2", "--name=model")
    service = server.submit_by_cli(*flags, "--", "sh", "-c", SERVE)
    report = service.wait_for("Running")

    for index in (0, 1):
        replica = service.run(index).wait_for_log("Serving HTTP")
        with (
            forwarding(server.cli, replica, "0:serving") as (_, [port]),
            urllib.request.urlopen(f"http://127.0.0.1:{port}", timeout=PATIENCE) as reply,
        ):
            assert reply.read().decode() == f"replica {index} attempt 1\n"
    assert report["message"].startswith("2 of 2 replicas running")
    assert service.phases() == ["Creating", "Pending", "Initializing", "Running"]
    logs = server.cli("logs", "model")
    assert 0 <= logs.index("replica 0") < logs.index("replica 1")
    assert server.cli("logs", "model", "--pod", "1").startswith("replica 1")
    assert server.cli("exec", "model", "--", "printenv", "DROVER_REPLICA") == "0\n"
    assert "2/2" in server.cli("list")
    assert f"{service}_1-1-0" in server.cli("pods", "model")
    assert server.cli("squeue", "-h", "-o", "%i %T").split() == [str(service), "RUNNING"] * 2
    assert server.submit("true").id == service.id + 1


def test_a_replica_that_ends_is_started_again_and_charged_by_itself(start_server):
    server = start_server(pools=[{"name": "default", "cpus": 2, "price": {"cpuHour": 3600}}])
    server.cli("credit", "grant", "default", "100000")
    service = serve(server, UNTIL_TOLD, replicas=2)
    service.wait_for("Running")

    server.kill()
    server.write("end-1", "")
    server.start()
    service.run(1).wait_for_log("ready 2")
    service.wait_for("Running")

    assert attempts(service) == {0: 1, 1: 2}
    assert service.phases()[-3:] == ["Running", "Degraded", "Running"]
    assert server.cli("logs", service.run(1), "--previous") == "ready 1\n"
    assert "Replica 1: The command exited with code 0" in server.cli("events", service)
    assert [attempt for attempt, _ in service.charges()] == [1]

    server.cli("stop", service)
    assert outcome(service.wait()) == ("Stopped", "Cancelled", None)
    assert sorted(attempt for attempt, _ in service.charges()) == [1, 1, 2]
    assert server.holds_nothing()


def test_replicas_that_find_no_room_leave_it_degraded_until_it_is_scaled_down(start_server):
    server = start_server(cpus=2)
    service = serve(server, replicas=3)
    for index in (0, 1):
        service.run(index).wait_for("Running")
    service.wait_for("Degraded", reason="PodsMissing")
    assert server.cli.json("why", service)["reason"] == "Resources"

    assert "in force at once" in server.cli("update", service, "--replicas", "1")
    service.run(1).wait_for("Stopped")
    report = service.wait_for("Running")
    assert {name: count for name, count in report["runs"].items() if count} == {
        "total": 1,
        "running": 1,
    }

    server.cli("update", service, "--replicas", "2")
    service.wait_for("Running", message="2 of 2 replicas running; none answers HTTP on $PORT yet")
    assert service.get()["serving"]["readyReplicas"] == 0
    assert attempts(service) == {0: 1, 1: 2}


def test_stop_resume_restart_and_delete_act_on_all_replicas_or_one(server, closed_port):
    command = 'echo "ready $PORT"; exec sleep 1000'
    service = server.submit(command, type="inference", serving={"port": closed_port})
    service.wait_for_log(f"ready {closed_port}")
    assert "only one can listen" in server.cli.attempt("update", service, "--replicas=2").stderr
    service.run(1).wait_for("Running")

    server.cli("stop", service.run(0))
    service.run(0).wait_for("Stopped")
    assert service.get()["phase"] == "Degraded"
    assert server.cli("exec", service, "--", "printenv", "DROVER_REPLICA") == "1\n"
    server.cli("resume", service)
    service.wait_for("Running")

    server.cli("restart", service)
    wait_until(lambda: attempts(service) == {0: 3, 1: 2}, "both to start again")

    server.cli("delete", service)
    service.wait_until_deleted()
    assert server.holds_nothing()


def test_a_program_that_is_not_there_fails_for_good(server):
    direct = serve(server, ["no-such-server"], replicas=2)
    by_shell = serve(server, "no-such-server --port $PORT")

    assert outcome(direct.wait())[:2] == ("Failed", "LaunchFailure")
    assert outcome(by_shell.wait()) == ("Failed", "NonZeroExit", 127)
    assert "not found" in by_shell.log()
    server.cli.refused("run", "--type=inference", "--", "sh", "-c", "no-such-server", status=127)

    server.cli("update", by_shell, "--", "sleep", "1000")
    server.cli("resume", by_shell)
    by_shell.wait_for("Running")


def test_an_update_rolls_out_across_a_server_kill_and_a_setting_replaces_nothing(server):
    service = answering(server, replicas=2)

    assert "at once" in server.cli("update", service, "--label", "a=b", "--max-waiting", "5")
    assert "rolls out" in server.cli("update", service, "-e", "MODEL=b")
    service.run(2).wait_for("Degraded", reason="Unready")
    assert attempts(service) == {0: 1, 1: 1, 2: 1}
    assert "Revision 3 is taking the place of revision 1" in server.cli("get", service)
    server.kill()
    server.write("b", "")
    server.start()

    assert (
        server.cli.json("update", service, "--max-waiting=6", "--wait")["serving"]["revision"] == 3
    )
    wait_until(lambda: attempts(service) == {1: 2, 2: 1}, "only new replicas")
    assert service.get()["serving"]["readyReplicas"] == 2
    assert "Degraded" not in service.phases()[service.phases().index("Running") :]
    assert server.cli("exec", service, "--", "printenv", "MODEL") == "b\n"


def test_a_revision_that_is_not_ready_is_dropped_but_for_its_settings(start_server):
    server = start_server(cpus=2)
    flags = ("--type=inference", "--public", "-e", "MODEL=a")
    service = server.submit_by_cli(*flags, "--", "sh", "-c", LOADING["command"], env={"OWN": "x"})
    wait_until(lambda: service.get("events", search="Answering")["total"], "an answer")

    def dropped(*change):
        return server.cli.refused("update", service, "--wait", *change)

    assert "could not be launched" in dropped("--public=false", "--", "no-such-server")
    assert "rolloutTimeout" in dropped("--rollout-timeout=200ms", "--", "sleep", "1000")
    assert "`drover restart`" in dropped("--cpus=2")

    report = service.wait_for("Running", revision=7)
    assert (report["serving"]["revision"], report["serving"]["dropped"]) == (1, 6)
    assert report["spec"]["command"][-1] == LOADING["command"]
    assert report["spec"]["serving"] == {"rolloutTimeout": "200ms"}
    assert attempts(service)[0] == 1
    assert service.get("events", search="Warning RolloutDropped")["total"] == 3
    server.cli("restart", service)
    service.run(0).wait_for("Running", attempt=2)
    assert server.cli("exec", service, "--", "printenv", "OWN") == "x\n"

    server.cli("update", service, "--rollout-timeout=10m", "--cpus=2")
    server.cli("restart", service)
    wait_for_serving(service, revision=8, rollingOut=None, dropped=None, readyReplicas=1)


def test_at_zero_it_is_live_and_free_and_an_update_is_tried_on_one_replica(start_server):
    server = start_server(pools=[{"name": "default", "cpus": 2, "price": {"cpuHour": 1}}])
    server.cli("credit", "grant", "default", "1000")
    flags = ["--type=inference", "--min-replicas=0", "--initial-replicas=0", "--max-replicas=2"]
    flags += ["--metric=concurrency", "--target=2.5", "--scale-to-zero-after=1h", "--name=idle"]
    command = ("--", "sh", "-c", LOADING["command"])
    tried = " ".join(server.cli("submit", "--dry-run", *flags, *command).split())
    assert "begins with no replica" in tried and "that of one replica" in tried
    service = server.submit_by_cli(*flags, *command)
    waiter = server.submit("true", dependsOn=[{"workload": "idle", "outcome": "any"}])

    server.kill()
    server.start()
    assert outcome(service.get())[:2] == ("Running", "ScaledToZero")
    assert server.cli.json("why", "idle")["reason"] == "ScaledToZero"
    assert "From 0 to 2 replicas, on a concurrency of 2.5" in server.cli("get", "idle")
    assert "0/0" in server.cli("list")
    assert "has no replica just now" in server.cli.attempt("exec", "idle", "--", "true").stderr
    assert service.charges() == [] and waiter.get()["reason"] == "Dependency"

    server.cli.refused("update", service, "--wait", "--", "no-such-server")
    assert server.cli.json("update", service, "--wait", "-e", "A=b")["serving"]["revision"] == 4
    service.wait_for("Running", reason="ScaledToZero")

    server.cli("stop", service)
    assert outcome(service.wait())[:2] == ("Stopped", "Cancelled")
    assert waiter.wait()["phase"] == "Completed"
    server.cli("resume", service)
    service.wait_for("Running", reason="ScaledToZero")
    server.cli("delete", service)
    service.wait_until_deleted()
    assert server.holds_nothing()


def test_scancel_stops_one_at_zero_and_leaves_running_replicas_serving(start_server):
    server = start_server(cpus=1)
    asleep = {"type": "inference", "serving": {"minReplicas": 0, "initialReplicas": 0}}
    by_id, by_name, other = (server.submit(FOREVER, name=name, **asleep) for name in "abc")
    server.write("a", "")
    partial = serve(server, replicas=2, **LOADING)
    partial.run(0).wait_for("Running")

    server.cli("scancel", by_id)
    server.cli("scancel", "--name=b")
    server.cli("scancel", "--state=PENDING", "--me")

    assert by_id.get()["phase"] == by_name.get()["phase"] == "Stopped"
    assert other.get()["reason"] == "ScaledToZero"
    assert partial.run(1).get()["phase"] == "Stopped"
    assert Visitor(url_of(partial), server.token()).status() == 200


def test_likely_mistakes_are_named_at_submission(server):
    def submit(*words):
        return server.cli.attempt("submit", "--dry-run", "--type=inference", *words).stderr

    assert "$PORT stays as it is" in submit("--", "serve", "--port", "$PORT")
    assert "$PORT" not in submit("--", "sh", "-c", "serve --port=$PORT")
    assert "no effect until maxReplicas" in submit("--metric=latency", "--target=1", "--", "true")
    assert "no effect until minReplicas" in submit("--scale-to-zero-after=1m", "--", "true")
    assert "with --min-replicas 0" in submit("--replicas=0", "--", "true")
    assert "--serving-port" in submit("--port=80", "--", "true")


def test_a_replica_that_fails_its_liveness_probe_is_started_again(server):
    server.write("a", "")
    probe = {"path": "/a", "period": "100ms", "timeout": "1m", "failures": 1}
    probes = {"startup": {**probe, "failures": 100_000}, "liveness": probe}
    service = answering(server, probes=probes)

    (server.work / "a").unlink()
    service.run(0).wait_for("Degraded", reason="Unready", attempt=2)
    assert service.get()["serving"]["readyReplicas"] == 0
    server.write("a", "")

    wait_for_serving(service, readyReplicas=1)
    assert "liveness probe failed" in server.cli("events", service)


def test_what_makes_no_sense_in_serving_is_refused_by_field(server):
    scales = {"maxReplicas": 4, "metric": "concurrency", "target": 2}
    cases = [
        ("minReplicas", {"minReplicas": -1}),
        ("maxReplicas", {"minReplicas": 3, "maxReplicas": 2}),
        ("maxReplicas", {"minReplicas": 0, "maxReplicas": 0}),
        ("metric", {"maxReplicas": 4}),
        ("metric", {"target": 4}),
        ("metric", {**scales, "metric": "latency", "minReplicas": 0}),
        ("target", {"metric": "throughput"}),
        ("target", {**scales, "target": 0}),
        ("target", {**scales, "target": "nan"}),
        ("targetPercentage", {**scales, "targetPercentage": 101}),
        ("targetPercentage", {**scales, "metric": "latency", "targetPercentage": 50}),
        ("initialReplicas", {**scales, "initialReplicas": 0}),
        ("activationReplicas", {**scales, "activationReplicas": 5}),
        ("concurrencyLimit", {"concurrencyLimit": -1}),
        ("maxWaiting", {"maxWaiting": -1}),
        ("rolloutTimeout", {"rolloutTimeout": "0s"}),
        ("drainTimeout", {"drainTimeout": "25h"}),
        ("metricsPath", {"metricsPath": "/a b"}),
        ("port", {"port": 70_000}),
        ("users", {"users": ["nobody-known"]}),
    ]
    for key, serving in cases:
        spec = {"command": "true", "type": "inference", "serving": serving}
        assert server.api.request("POST", "workloads", spec).error["field"] == f"serving.{key}"

    service = serve(server)
    assert "--target" in server.cli.attempt("update", service, "--target=inf").stderr
    server.cli.refused("update", service, "--replicas=2", "--max-replicas=3", status=2)
    assert service.get()["revision"] == 1


def test_what_a_replica_cannot_have_is_refused_by_field(api):
    cases = {
        "serving": {"type": "batch", "serving": {"minReplicas": 2}},
        "array": {"array": "1-2"},
        "distributed": {"distributed": {"nodes": 2}},
        "retries": {"retries": 3},
        "debugOnFailure": {"debugOnFailure": "1m"},
        "connections": {"connections": [{"name": "web"}]},
    }
    for field, change in cases.items():
        reply = api.request("POST", "workloads", {"command": "true", "type": "inference", **change})
        assert reply.error["field"] == field


def test_a_replica_in_a_container_is_given_its_port(container_server):
    command = 'echo hello >index.html; httpd -p "127.0.0.1:$PORT" && echo ready; exec sleep 1000'
    service = serve(container_server, command, image="busybox").wait_for_log()
    fetch = 'wget -qO- "http://127.0.0.1:$PORT"'

    assert container_server.cli("exec", service, "--", "sh", "-c", fetch) == "hello\n"


def test_on_slurm_each_replica_is_a_job_that_is_submitted_again(slurm_server):
    service = serve(slurm_server, f'test "$PORT" -gt 0 || exit 127; {UNTIL_TOLD}', replicas=2)
    service.wait_for("Running")
    first = service.run(1).get()["engineId"]

    slurm_server.write("end-1", "")
    service.run(1).wait_for_log("ready 2")
    service.wait_for("Running")

    assert attempts(service) == {0: 1, 1: 2}
    assert service.run(1).get()["engineId"] != first


def test_on_slurm_a_replica_is_not_ready_until_its_own_port_passes_its_probe(slurm_server):
    probes = {"readiness": {"path": "/a", "period": "100ms", "timeout": "1m"}}
    service = serve(slurm_server, LOADING["command"], probes=probes)

    service.wait_for_log('"GET /a HTTP/1.1" 404').wait_for("Degraded", reason="Unready")
    slurm_server.kill()
    [plan] = slurm_server.shared.rglob(f"{service}.0.1.*/plan")
    hidden = plan.parent.rename(plan.parent.with_name("hidden"))
    slurm_server.start()
    slurm_server.submit("true").wait()
    hidden.rename(plan.parent)

    assert service.get()["reason"] == "Unready"
    assert service.get("events", search="Answering")["total"] == 0
    slurm_server.write("a", "")

    wait_until(lambda: service.get("events", search="Answering")["total"], "an answer")
