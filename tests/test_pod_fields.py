"""The fields that let a manifest run off Kubernetes: volumes, probes, $(VAR), roles and secrets."""

import json
import socket

import pytest

from container_lab import require_podman
from harness import FOREVER, UNTIL_RELEASED, Workload, outcome, require, wait_until
from test_secrets import VALUE, files_with

QUICK = {"period": "100ms", "timeout": "30s"}
PATIENT = {**QUICK, "failures": 100_000}
STORED = "stored-51c07e"

# Answers /ok as the file of that name says, on $PORT or at the address that it is given.
WEB = """
import http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if os.path.exists(self.path[1:]) else 503)
        self.end_headers()
    def log_message(self, *_): pass
address = (sys.argv[1] if sys.argv[1:] else "127.0.0.1", int(os.environ["PORT"]))
http.server.HTTPServer(address, Handler).serve_forever()
"""

WITH_VOLUMES = {
    "image": "lab/user",
    "startIn": "image",
    "origin": {"secrets": {"db/password": VALUE}},
    "volumes": [
        {"name": "scratch"},
        {"name": "conf", "files": {"app.ini": "a=1\n", "deep/b": "b\n"}},
        {"name": "tools", "files": {"hello": "#!/bin/sh\necho hello\n"}, "executable": True},
        {"name": "keys", "secretFiles": {"password": "db/password"}},
    ],
    "mounts": [
        {"volume": "scratch", "path": "/scratch/"},
        {"volume": "conf", "path": "/etc/app", "readOnly": True},
        {"volume": "keys", "path": "/etc/app/keys", "readOnly": True},
        {"volume": "tools", "path": "/bin/hello", "subPath": "hello"},
    ],
    "containers": [
        {
            "name": "fill",
            "init": True,
            "command": 'echo "$KEY $PWD" > made; test ! -e /etc/app',
            "secrets": {"KEY": "db/password"},
            "mounts": [{"volume": "scratch", "path": "/out", "subPath": "part"}],
            "startIn": "/out/new",
        }
    ],
}
SHOW_VOLUMES = """pwd; echo "[$KEY]"; hello; cd /etc/app
cat /scratch/part/new/made app.ini deep/b keys/password; touch app.ini 2> /dev/null || echo ' fixed'
"""
VOLUMES_SHOWN = f"/tmp\n[]\nhello\n{VALUE} /out/new\na=1\nb\n{VALUE} fixed\n"

WITH_ROLES = {
    "expandVariables": True,
    "origin": {"secrets": {"db/password": "$(RANK)"}},
    "env": {"WHO": "all", "AT": "$(WHO)@$(RANK)"},
    "distributed": {
        "framework": "pytorch",
        "roles": [
            {"name": "master", "image": "lab/greeter", "args": ["$(AT)", "$$(AT)", "$(NONE)"]},
            {
                "name": "worker",
                "image": "busybox",
                "command": ["echo", "$(AT)", "$(DROVER_POD_NAME)", "$(DROVER_NAMESPACE)"],
                "secrets": {"WHO": "db/password"},
                "containers": [{"name": "first", "init": True, "command": ["echo", "$(AT)"]}],
            },
        ],
    },
}


def assert_roles_were_their_own(job):
    job.output()
    assert job.log(pod=0).endswith(" all@0 $(AT) $(NONE)\n")
    assert job.log(pod=1) == f"$(RANK)@1 {job}-1-1 default\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_unready(job, words):
    def says_so():
        report = job.get()
        return outcome(report)[:2] == ("Degraded", "Unready") and words in report["message"]

    wait_until(says_so, lambda: f"{words!r} in {job.get()}")


@pytest.mark.parametrize(
    ("runtime", "account"), [("podman", "root"), ("podman", "nobody"), ("apptainer", "root")]
)
def test_containers_share_volumes_and_start_where_they_are_told(
    start_container_server, accounts, runtime, account
):
    server = start_container_server(podman=runtime == "podman", apptainer=runtime != "podman")
    user = server if account == "root" else server.used_by(account)
    job = user.submit(SHOW_VOLUMES, **WITH_VOLUMES)
    over_tmp = user.submit(
        "pwd; cat a",
        image="busybox",
        startIn="/tmp",
        volumes=[{"name": "tmp", "files": {"a": "a\n"}}],
        mounts=[{"volume": "tmp", "path": "/tmp", "readOnly": runtime == "podman"}],
    )
    at_home = user.submit(
        "cat ~/.aws/a /share/a",
        image="busybox",
        startIn="image",
        env={"A": "a", "PYTHONUNBUFFERED": "0"},
        volumes=[{"name": "aws", "files": {"a": "a\n"}}, {"name": "share"}],
        mounts=[{"volume": "aws", "path": "/home/ann/.aws"}, {"volume": "share", "path": "/share"}],
        containers=[
            {
                "name": "own",
                "init": True,
                "ownEnv": True,
                "command": "echo ${A-unset} $PYTHONUNBUFFERED ${HOME##*/} > a",
                "mounts": [{"volume": "share", "path": "/share"}],
                "startIn": "/share",
            }
        ],
    )

    assert at_home.output() == f"a\nunset 1 {'root' if runtime == 'podman' else '.home'}\n"
    assert job.output() == VOLUMES_SHOWN
    assert over_tmp.output() == "/tmp\na\n"


def test_mpi_ranks_in_an_image_have_its_volumes(start_container_server):
    server = start_container_server(podman=False, apptainer=True)
    job = server.submit(
        ["cat", "$(FILE)"],
        image="busybox",
        expandVariables=True,
        env={"FILE": "a"},
        startIn="/conf",
        volumes=[{"name": "conf", "files": {"a": "a\n"}}],
        mounts=[{"volume": "conf", "path": "/conf"}],
        distributed={"framework": "mpi", "nodes": 2},
    )

    assert job.output() == "a\na\n"


def test_each_role_has_its_own_image_variables_and_containers(container_server):
    server = container_server
    job = server.submit("", **WITH_ROLES)

    assert_roles_were_their_own(job)
    assert [(pod["image"], pod["containers"]) for pod in job.get("pods")["pods"]] == [
        ("lab/greeter", ["main"]),
        ("busybox", ["main", "first"]),
    ]
    assert job.log(container="first", merge="false") == "$(RANK)@1\n"
    assert "pod 1 has" in server.cli.refused("logs", job, "--pod", 0, "--container", "first")


def test_variables_are_expanded_only_when_that_is_asked_for(server):
    command = ["echo", "$(A)", "$$", "$(DROVER_POD_IP)"]
    env = {"A": "<$(B)>", "B": "$(DROVER_ID)"}
    plain = server.submit(command, env=env)
    expanded = server.submit(command, env=env, expandVariables=True)
    held = server.submit(FOREVER, env=env, expandVariables=True).wait_for_log()
    doubling = {f"V{i}": f"$(V{i + 1})$(V{i + 1})" for i in range(40)}
    vast = server.submit("true", env=doubling, expandVariables=True)

    assert plain.output() == "$(A) $$ $(DROVER_POD_IP)\n"
    assert expanded.output() == f"<{expanded}> $ 127.0.0.1\n"
    assert server.cli("exec", held, "--", "printenv", "A") == f"<{held}>\n"
    assert outcome(vast.wait())[:2] == ("Failed", "LaunchFailure")
    assert "longer than a program can be given" in vast.get()["message"]


@pytest.mark.parametrize("image", ["", "python"])
def test_probes_say_when_a_pod_is_ready_and_stop_it_when_it_is_not_alive(request, image):
    server = request.getfixturevalue("container_server" if image else "server")
    port = free_port()
    in_image = "test -e /etc/image && " if image else ""
    probes = {
        "startup": {"command": f"{in_image}test -e started", **PATIENT},
        "readiness": {"path": "/ok", "port": port, **QUICK, "failures": 2},
        "liveness": {"command": ["sh", "-c", "echo gone >&2; ! rm dead 2> /dev/null"], **QUICK},
    }
    probes["liveness"]["failures"] = 1
    server.write("dead", "")
    job = server.submit(["python3", "-c", WEB], image=image, env={"PORT": port}, probes=probes)
    hung = server.submit(
        FOREVER,
        image=image,
        probes={"liveness": {"command": "sleep 999", **QUICK, "timeout": "100ms"}},
    )
    closed = server.submit(FOREVER, image=image, probes={"startup": {"port": free_port(), **QUICK}})
    brief = server.submit(
        UNTIL_RELEASED, image=image, probes={"readiness": {"command": "sleep 999", "timeout": "1h"}}
    )

    wait_until_unready(job, "startup probe has not passed yet")
    assert "3 times in a row: it took longer than 100ms" in hung.wait()["message"]
    assert "startup probe failed 3 times in a row: nothing listens" in closed.wait()["message"]
    (server.work / "dead").unlink()  # So no liveness check has been made yet.
    server.write("started", "")
    wait_until_unready(job, "readiness probe failed 2 times in a row")
    ok = server.write("ok", "")
    job.wait_for("Running")
    server.kill()
    ok.unlink()
    server.start()
    wait_until_unready(job, 'GET "/ok" gave status 503')
    server.write("dead", "")
    brief.release()

    assert outcome(job.wait()) == ("Failed", "Unhealthy", 143)
    assert "liveness probe failed: it exited with code 1" in job.get()["message"]
    assert job.log().endswith("It wrote: gone\n")
    assert brief.output() == "ready\n"


def test_a_replicas_probe_tries_its_own_port(server):
    probes = {"readiness": {"path": "/ok", **QUICK}}
    job = server.submit(["python3", "-c", WEB], type="inference", probes=probes)

    job.wait_for("Degraded", reason="Unready")
    server.write("ok", "")
    job.wait_for("Running")


def test_a_pod_is_held_to_its_limit_and_counted_by_its_request(server):
    require(server.enforces("memory"), "a memory cgroup")
    command = ["python3", "-c", "b'x' * (96 << 20)"]
    free, roomy, tight = (
        server.submit_by_cli("--memory=32Mi", flag, "--", *command)
        for flag in ("--burstable", "--memory-limit=256Mi", "--memory-limit=64Mi")
    )

    assert free.output() == roomy.output() == ""
    assert roomy.get()["resources"]["memory"] == "32Mi"
    assert outcome(tight.wait())[:2] == ("Failed", "OutOfMemory")


def test_flags_give_a_limit_and_a_directory(server):
    server.write("spec.yaml", "image: busybox\n")
    shown = server.cli("check", "spec.yaml", "--cpu-limit=2", "--start-in=image")

    assert "cpuLimit: 2" in shown and "startIn: image" in shown


def test_a_manifests_secrets_are_sealed_and_stay_their_owners(server, cli, accounts):
    owner = server.used_by(accounts[0])
    server.work.chmod(0o777)
    spec = {
        "command": 'printf "%s\\n" "$A" "$B" | rev',
        "secrets": {"A": "db/password", "B": "db/user"},
        "origin": {"secrets": {"db/password": VALUE}},
    }
    server.write("spec.json", json.dumps(spec))
    shown = f"{VALUE[::-1]}\n{STORED[::-1]}\n"

    assert "`drover secret set db.user`" in owner.cli.refused("submit", "-f", "spec.json")
    owner.cli("secret", "set", "db.user", stdin=STORED)
    owner.cli("secret", "set", "db.password", stdin="not this one")
    told = [owner.cli("submit", "-f", "spec.json", "--dry-run", "--json")]
    job = owner.submit_by_cli("-f", "spec.json")
    assert job.output() == shown
    cli("update", job, "--retries", 1)
    owner.cli("restart", job)
    job.wait_for("Completed", attempt=2)
    assert job.log() == shown
    assert Workload(owner, int(owner.cli("copy", job))).output() == shown

    for patch in (
        {"origin": {"secrets": {"db/password": None}}},
        {"distributed": {"roles": [{"name": "a", "secrets": {"C": "db.password"}}]}},
    ):
        reply = server.api.request("PATCH", job.route, patch)
        assert (reply.status, "owner" in reply.error["message"]) == (403, True)
    assert "db.password" in cli.refused("copy", job)
    saved = owner.cli.attempt("template", "save", job, "t", "--json")
    assert "`drover secret set` for db.password" in saved.stderr
    told += [
        saved.stdout,
        owner.cli("get", job, "--yaml"),
        owner.cli("check", "spec.json"),
        cli("audit"),
    ]
    assert not any(VALUE in text for text in told)
    assert files_with(server.home, VALUE) == []


def test_a_viewer_sees_no_variables_or_files_of_any_container(container_server, accounts):
    server = container_server
    server.cli("project", "create", "vision")
    server.cli("project", "add-member", "vision", "root")
    server.cli("project", "add-member", "vision", accounts[0], "--role", "viewer")
    own = {"env": {"A": "private"}, "secrets": {"B": "private/key"}}
    job = server.submit(
        "true",
        project="vision",
        hold=True,
        image="busybox",
        origin={"secrets": {"private/key": VALUE}},
        volumes=[{"name": "v", "files": {"a": "private"}, "secretFiles": {"b": "private/key"}}],
        distributed={"roles": [{"name": "r", "containers": [{"name": "c", **own}], **own}]},
    )

    assert json.dumps(job.get()["spec"]).count("private") == 6
    assert "private" not in json.dumps(server.used_by(accounts[0]).api.get(job.route)["spec"])


def test_the_same_fields_hold_on_slurm(new_lab, equip_lab, start_slurm_server):
    require_podman()
    lab = new_lab(accounting=False)
    server = start_slurm_server(lab, pool={"containerRuntime": "podman"}, containers=equip_lab(lab))
    roles = server.submit("", **WITH_ROLES)
    assert_roles_were_their_own(roles)
    volumes = server.submit(SHOW_VOLUMES, **WITH_VOLUMES)
    probed = server.submit(
        ["python3", "-c", WEB, "$(DROVER_POD_IP)"],
        expandVariables=True,
        env={"PORT": 8080},
        resources={"cpus": 1, "burstable": True},
        probes={
            "readiness": {"path": "/ok", "port": 8080, **QUICK},
            "liveness": {"command": "test ! -e dead", **QUICK},
        },
    )

    assert volumes.output() == VOLUMES_SHOWN
    assert "cannot burst" in str(server.api.post("workloads/dry-run", probed.get()["spec"]))
    wait_until_unready(probed, "readiness probe")
    server.write("ok", "")
    probed.wait_for("Running")
    server.write("dead", "")
    assert outcome(probed.wait()) == ("Failed", "Unhealthy", 143)
