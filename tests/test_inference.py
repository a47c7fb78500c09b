"""Inference workloads: replicas that are started again whenever they end."""

import urllib.request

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


def serve(server, command=FOREVER, replicas=1, **spec):
    return server.submit(command, type="inference", serving={"minReplicas": replicas}, **spec)


def attempts(service):
    """Of each replica that has a pod."""
    return {pod["index"]: pod["attempt"] for pod in service.get()["pods"]}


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
    assert report["message"] == "2 of 2 replicas running"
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
    service.wait_for("Degraded", reason="PodsMissing")
    assert server.cli.json("why", service)["reason"] == "Resources"

    assert server.cli.attempt("update", service, "--replicas", "1").stderr.count("old spec") == 0
    service.run(1).wait_for("Stopped")
    report = service.wait_for("Running")
    assert {name: count for name, count in report["runs"].items() if count} == {
        "total": 1,
        "running": 1,
    }

    server.cli("update", service, "--replicas", "2")
    service.wait_for("Running", message="2 of 2 replicas running")
    assert attempts(service) == {0: 1, 1: 2}


def test_stop_resume_restart_and_delete_act_on_all_replicas_or_one(server):
    command = 'echo "ready $MODEL $PORT"; exec sleep 1000'
    service = server.submit(command, type="inference", serving={"port": 8000}, env={"MODEL": "a"})
    service.wait_for_log("ready a 8000")
    assert "only one can listen" in server.cli.attempt("update", service, "--replicas=2").stderr
    service.run(1).wait_for("Running")

    server.cli("stop", service.run(0))
    service.run(0).wait_for("Stopped")
    assert service.get()["phase"] == "Degraded"
    assert server.cli("exec", service, "--", "printenv", "DROVER_REPLICA") == "1\n"
    server.cli("resume", service)
    service.wait_for("Running")

    server.cli("update", service, "--env", "MODEL=b")
    server.cli("restart", service)
    wait_until(lambda: attempts(service) == {0: 3, 1: 2}, "both to start again")
    service.run(1).wait_for_log("ready b 8000")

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


def test_what_a_replica_cannot_have_is_refused_by_field(api):
    cases = {
        "serving.minReplicas": {"serving": {"minReplicas": 0}},
        "serving.maxReplicas": {"serving": {"minReplicas": 1, "maxReplicas": 4}},
        "serving.port": {"serving": {"port": 70_000}},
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
