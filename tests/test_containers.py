"""Images under real podman, as root and rootless, from real registries on loopback."""

import contextlib
import json
import os
import pwd
import signal
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from container_images import Layer
from container_lab import USER
from harness import FOREVER, UNTIL_RELEASED, Workload, outcome, require, seconds, wait_until

PRIVATE = "nvcr.io/lab/private:1"
LOGIN = [{"registry": "nvcr.io", "username": USER, "secret": "ngc"}]


@pytest.fixture(params=["root", "nobody"])
def owner(request, accounts):
    return request.param


def used_by(server, account):
    return server if account == "root" else server.used_by(account)


@pytest.fixture
def user(container_server, owner):
    return used_by(container_server, owner)


def podman(machine, account, *words):
    script = f"/var/tmp/drover-podman-{pwd.getpwnam(account).pw_uid}/podman"
    return machine.run(script, *words, account=account)


def containers_left(machine, account):
    listing = podman(machine, account, "ps", "--all", "--noheading")
    podman(machine, account, "system", "migrate")  # Ends the pause process of that listing.
    return listing


def submit(server, **spec):
    return Workload(server, server.api.post("workloads", spec)["id"])


def failure_of(job):
    report = job.wait()
    assert outcome(report) == ("Failed", "LaunchFailure", None), report
    return report["message"]


def test_a_command_runs_in_its_image_and_its_files_are_the_owners(user, owner):
    directory = user.work / 'a,b:c "d"'
    directory.mkdir()
    directory.chmod(0o777)
    user.cli("secret", "set", "word", stdin="hush")
    command = 'cat /etc/image "$WORD"; touch made "$DROVER_CHECKPOINT_FILE"; exit 3'

    job = user.submit(
        command, image="lab/user", workDir=str(directory), secretFiles={"WORD": "word"}
    )

    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 3), job.get()["message"]
    assert job.log() == "busybox\nhush"
    assert (directory / "made").owner() == owner
    assert containers_left(user.machine, owner) == ""


def test_the_entry_point_runs_with_args_and_names_the_workload(container_server):
    plain = submit(container_server, image="lab/greeter")
    given = submit(container_server, image="lab/greeter", args=["--you"], env={"GREETING": "hi"})

    assert (plain.output(), given.output()) == ("hello world\n", "hi --you\n")
    assert plain.get()["name"] == "greeter"


def test_the_images_variables_survive_and_the_callers_stay_out(container_server, registry):
    own = ["PATH=/opt/bin:/bin", "LD_LIBRARY_PATH=/opt/lib", "LANG=de_DE.UTF-8"]
    registry.push("lab/paths:1", registry.images["library/busybox:latest"].derived(Env=own))
    show = 'echo "$PATH $LD_LIBRARY_PATH $LANG [$LEAK$SHELL] $PWD"'
    container_server.write("job.sh", f"#!/bin/sh\n#SBATCH --output=out\n{show}\n")
    run = ["run", "--image", "lab/paths:1"]
    env = {"LEAK": "1", "LD_LIBRARY_PATH": "/host/lib", "SHELL": "/host/sh"}

    shown = container_server.cli(*run, "--", "sh", "-c", show, env=env)
    container_server.cli(*run, "-f", "job.sh", env=env)

    assert shown == f"/opt/bin:/bin /opt/lib de_DE.UTF-8 [] {container_server.work}\n"
    assert (container_server.work / "out").read_text() == shown
    assert container_server.cli(*run, "-e", "PATH=/bin", "--", "sh", "-c", show).startswith("/bin ")


def test_home_survives_stop_and_resume(container_server, accounts):
    user = container_server.used_by("nobody")
    job = user.submit(f"cat ~/kept && exit; echo again > ~/kept; {FOREVER}", image="busybox")
    user.cli("restart", job.wait_for_log())

    assert job.wait_for("Completed")["attempt"] == 2
    assert job.log() == "again\n"


def test_a_container_is_held_to_its_pods_limits(user):
    require(user.enforces("memory") and user.enforces("cpus"), "the memory and cpu controllers")
    limits = {"cpus": 0.5, "memory": "200Mi"}
    command = f"df -k /dev/shm | awk 'END {{print $2}}'; {UNTIL_RELEASED}; tail /dev/zero"
    job = user.submit(command, image="busybox", resources=limits).wait_for_log()

    def cgroups(pid):
        lines = Path(f"/proc/{pid}/cgroup").read_text().split()
        return dict(line.split(":", 2)[1:] for line in lines)

    processes = user.machine.processes().items()
    inside = [pid for pid, words in processes if command in words]
    pods = cgroups(min(pid for pid, words in processes if " run --rm " in words))
    assert pods != cgroups(user.process.pid)
    for controllers, path in cgroups(min(inside)).items():
        assert Path(path).is_relative_to(pods[controllers])
    assert job.log().split()[0] == str(200 * 1024)
    job.release()
    assert outcome(job.wait()) == ("Failed", "OutOfMemory", 137)


def test_a_key_opens_a_private_image_and_shows_nowhere(user, owner, registry):
    user.cli("secret", "set", "ngc", stdin=registry.key + "\n")
    command = f"env; cat /tmp/drover-pod-*/docker/*; stat -c mode=%a /tmp/drover-pod-*; {FOREVER}"
    login = ["--registry-login", f"{USER}@nvcr.io=ngc"]
    job = user.submit_by_cli("--image", PRIVATE, *login, "--", "sh", "-c", command)
    seen = set()

    def is_running():
        for pid, words in user.machine.processes().items():
            seen.add(words)
            with contextlib.suppress(OSError):
                seen.add(Path(f"/proc/{pid}/environ").read_text(errors="replace"))
        return job.get()["phase"] not in ("Pending", "Initializing")

    wait_until(is_running, job.get)
    job.wait_for_log()
    (container,) = podman(user.machine, owner, "ps", "--quiet").split()
    seen |= {podman(user.machine, owner, "inspect", container), job.log(), user.output.read_text()}
    seen |= {json.dumps(job.get(part)) for part in ("", "events", "history", "pods")}

    assert "mode=700" in job.log()
    assert not [text for text in seen for form in registry.forms_of_key() if form in text]


def test_only_the_owner_may_send_a_key_to_a_registry(container_server, accounts):
    user = container_server.used_by("nobody")
    user.cli("secret", "set", "ngc", stdin="key")
    job = user.submit("true", image=PRIVATE, registryLogins=LOGIN, hold=True)

    refusal = container_server.cli.refused("update", job, "--registry-login", "a@localhost:1=ngc")

    assert "only a workload's owner" in refusal


def test_failed_pulls_are_told_apart(start_container_server, registry):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        server = start_container_server()
        server.cli("secret", "set", "ngc", stdin="nvapi-wrong")
        server.cli("secret", "set", "good", stdin=registry.key)
        good = [{**LOGIN[0], "secret": "good"}]
        cases = {
            "refused the key": {"image": PRIVATE, "registryLogins": LOGIN},
            "wants a key": {"image": PRIVATE},
            "has no such image or tag": {"image": "nvcr.io/lab/denied:1", "registryLogins": good},
            "give a tag": {"image": "lab/private"},
            "is out of reach": {"image": f"{nowhere}/a"},
            "imagePull is never": {"image": "busybox", "imagePull": "never"},
        }
        jobs = {words: server.submit("true", **spec) for words, spec in cases.items()}

        for words, job in jobs.items():
            assert words in failure_of(job)
    server.cli("secret", "set", "ngc", stdin=registry.key)
    server.cli("resume", jobs["refused the key"])
    jobs["refused the key"].wait_for("Completed")


def test_a_full_disk_is_named(container_server):
    container_server.machine.run("mkdir", "-p", "/var/lib/containers")
    container_server.machine.run(
        "mount", "-t", "tmpfs", "-o", "size=1m", "x", "/var/lib/containers"
    )

    assert "the disk is full" in failure_of(container_server.submit("true", image="busybox"))


def test_a_moved_tag_is_pulled_again_only_if_asked(container_server, registry):
    def version(**spec):
        return container_server.submit("cat /version", image="lab/moving", **spec).output()

    base = registry.images["library/busybox:latest"]
    registry.push("lab/moving:latest", base.derived(Layer({"/version": "1"})))
    assert version() == "1"
    registry.push("lab/moving:latest", base.derived(Layer({"/version": "2"})))

    assert (version(), version(imagePull="always")) == ("1", "2")


def test_the_owners_own_login_and_own_images_work(container_server, registry, accounts):
    user, machine = container_server.used_by("nobody"), container_server.machine
    login = ["login", "--tls-verify=false", "-u", USER, "-p", registry.key, registry.private]
    machine.run("podman", *login, account="nobody")
    greeter = f"{registry.public}/lab/greeter"
    machine.run("podman", "pull", "--tls-verify=false", greeter, account="nobody")
    machine.run("podman", "tag", greeter, "mine", account="nobody")

    assert user.submit("cat /etc/image", image=PRIVATE).output() == "busybox\n"
    assert submit(user, image="localhost/mine").output() == "hello world\n"
    assert "build it there" in failure_of(submit(user, image="localhost/other"))
    assert machine.run("podman", "run", "--rm", "--net=host", "mine", account="nobody")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_dockers_file_of_logins_may_come_from_windows(container_server, registry, encoding):
    logins = {"auths": {registry.private: {"auth": registry.forms_of_key()[1]}}}
    directory = container_server.machine.home_of("root") / ".docker"
    directory.mkdir()
    (directory / "config.json").write_text(json.dumps(logins, indent=1), encoding, newline="\r\n")

    assert container_server.submit("cat /etc/image", image=PRIVATE).output() == "busybox\n"
    assert "no such image" in failure_of(container_server.submit("true", image="busybox:none"))


@pytest.fixture
def gate(registry, cleanup):
    """A registry in front of the open one. One layer of python waits for `opened`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if any(self.path.endswith(each) for each in front.held):
                front.opened.wait()
            with contextlib.suppress(OSError):
                self.send_response(307)
                self.send_header("Location", f"http://{registry.public}{self.path}")
                self.end_headers()

        def log_message(self, *_):
            pass

    front = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    manifest = json.loads(registry.images["library/python:latest"].manifest())
    front.held, front.opened = [manifest["layers"][-1]["digest"]], threading.Event()
    front.address = f"127.0.0.1:{front.server_port}"
    threading.Thread(target=front.serve_forever, daemon=True).start()
    cleanup.callback(front.shutdown)
    cleanup.callback(front.opened.set)
    return front


def test_a_pull_shows_progress_is_free_and_can_be_stopped(start_container_server, gate, accounts):
    settings = {"mirrors": {"docker.io": gate.address}, "insecureRegistries": [gate.address]}
    server = start_container_server(containers=settings, pool={"price": {"cpuHour": 3600}})
    server.cli("credit", "grant", "default", "1000")
    job = server.used_by("nobody").submit("cat /etc/image", image="python")

    def wait_for_layers():
        wait_until(lambda: "Pulling python: fetching layer" in job.get()["message"], job.get)
        assert job.get()["phase"] == "Initializing"

    wait_for_layers()
    server.cli("stop", job)
    report = job.wait()
    assert (report["phase"], report["startedAt"], float(report["cost"])) == ("Stopped", None, 0)
    assert not list(server.machine.outside("/var/tmp").glob("*/drover-pod-*"))

    server.cli("resume", job)
    wait_for_layers()
    opened_at = seconds(job.get("history")["history"][-1]["createdAt"])
    gate.opened.set()
    assert job.output() == "python\n"
    assert seconds(job.get()["startedAt"]) > opened_at


SHOW_GPUS = 'echo "$CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES" $(ls /dev | grep nvidia)'


@pytest.fixture
def eight_gpus(new_container_server, library_directory):
    env = {"LD_LIBRARY_PATH": library_directory, "STAND_IN_GPUS": "8"}
    return new_container_server(env=env).configure(gpus=8).start()


def test_a_container_has_only_its_gpus_and_counts_them_from_zero(eight_gpus, owner, registry):
    greedy = registry.images["library/busybox:latest"].derived(Env=["NVIDIA_VISIBLE_DEVICES=all"])
    registry.push("lab/greedy:latest", greedy)
    eight_gpus.machine.declare_gpus(8)
    user, four = used_by(eight_gpus, owner), {"gpus": 4}
    user.submit(FOREVER, resources=four).wait_for_log()

    on_host = user.submit("echo $CUDA_VISIBLE_DEVICES", resources=four)
    mask = on_host.output()
    inside = user.submit(SHOW_GPUS, image="lab/greedy", resources=four)

    assert inside.output() == "0,1,2,3 void nvidia4 nvidia5 nvidia6 nvidia7\n"
    assert inside.get()["pods"][0]["gpus"] == on_host.get()["pods"][0]["gpus"] == [4, 5, 6, 7]
    assert mask == ("0,1,2,3\n" if user.enforces("gpus") else "4,5,6,7\n")
    assert user.submit(SHOW_GPUS, image="lab/greedy").output() == " void\n"


def test_gpus_that_cannot_be_passed_in_fail_the_workload(eight_gpus):
    job = eight_gpus.submit("true", image="busybox", resources={"gpus": 1})

    assert "nvidia-ctk cdi generate" in failure_of(job)
    assert "podman cannot pass GPUs" in eight_gpus.cli.attempt("doctor").stdout


def test_placeholder_gpus_need_no_device(start_container_server):
    server = start_container_server(gpus=8)
    server.submit(FOREVER, resources={"gpus": 4}).wait_for_log()

    job = server.submit(SHOW_GPUS, image="busybox", resources={"gpus": 4})

    assert job.output() == "0,1,2,3 void\n"


def test_a_pod_outlives_the_one_that_held_podmans_namespace(container_server, accounts):
    user = container_server.used_by("nobody")
    first = user.submit(UNTIL_RELEASED, image="busybox").wait_for_log()
    second = user.submit(UNTIL_RELEASED, image="busybox").wait_for_log()
    first.release()
    first.output()

    assert user.submit("echo third", image="busybox").output() == "third\n"
    second.release()
    assert second.output() == "ready\n"
    assert user.machine.run("podman", "ps", "--all", "--quiet", account="nobody") == ""
    assert containers_left(user.machine, "nobody") == ""


def test_the_next_pod_clears_up_after_a_runner_that_was_killed(user, owner):
    job = user.submit(FOREVER, image="busybox").wait_for_log()
    victims = [
        pid
        for pid, words in user.machine.processes().items()
        if any(word in words for word in ("drover-runner", "podman", "conmon"))
    ]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
    assert job.wait()["reason"] == "NodeFailure"

    assert user.submit("echo next", image="busybox").output() == "next\n"
    assert containers_left(user.machine, owner) == ""
    assert not [
        path for top in user.machine.cgroups.groups.values() for path in top.rglob("libpod*")
    ]


def test_an_account_needs_no_home_subordinate_ids_or_session(container_server, accounts):
    machine = container_server.machine
    machine.outside("/etc/subuid").write_text("")
    machine.run("rm", "-r", machine.home_of("nobody"), "/run/user/65534")

    job = container_server.used_by("nobody").submit("touch made; echo done", image="lab/user")

    assert job.output() == "done\n"
    assert (container_server.work / "made").owner() == "nobody"


def test_the_pods_of_a_gang_reach_each_other_by_name(user):
    command = """[ $RANK = 0 ] && exec nc -l -p $MASTER_PORT -e /bin/hostname
        until nc $MASTER_ADDR $MASTER_PORT 2> /dev/null; do sleep 0.1; done"""

    job = user.submit(command, image="busybox", distributed={"framework": "pytorch", "nodes": 2})

    job.output()
    assert job.log(pod=1) == job.get()["pods"][0]["host"] + "\n"


def test_images_are_refused_until_a_runtime_is_installed(container_server):
    container_server.machine.hide("podman")
    refusal = container_server.cli.refused("submit", "--image", "busybox")
    assert "apt install podman" in refusal
    assert "images are refused" in container_server.cli.attempt("doctor").stdout

    container_server.machine.run("umount", "/usr/bin/podman")

    assert container_server.cli("run", "--image", "lab/greeter") == "hello world\n"


DOCKER = """#!/usr/bin/python3
import json, os, sys
config = open(os.environ["DOCKER_CONFIG"] + "/config.json").read()
with open("calls", "a") as calls:
    print(json.dumps([sys.argv[1:], config]), file=calls)
verb = sys.argv[1]
if verb == "info" and os.getuid() == 1:
    sys.exit("permission denied while trying to connect to the Docker daemon socket")
if verb == "info":
    print("27.0.0 []")
if verb == "pull":
    open("pulled", "w")
if verb == "image":
    print('[{"Id": "sha256:1"}]') if os.path.exists("pulled") else sys.exit(1)
if verb == "run":
    sys.exit("docker: it is only a stand-in")
"""


def test_docker_is_given_the_owner_the_limits_and_the_gpus(
    new_container_server,
    library_directory,
    sandbox,
    registry,
    accounts,
):
    for name, text in {"docker": DOCKER, "nvidia-container-runtime-hook": ""}.items():
        (sandbox / name).write_text(text)
        (sandbox / name).chmod(0o755)
    env = {"PATH": f"{sandbox}:/usr/bin:/bin", "LD_LIBRARY_PATH": library_directory}
    server = new_container_server(env={**env, "STAND_IN_GPUS": "2"})
    server.configure(gpus=2, pool={"containerRuntime": "docker"}).start()
    user = server.used_by("nobody")
    user.cli("secret", "set", "ngc", stdin=registry.key)
    resources = {"gpus": 2, "cpus": 1, "memory": "1Gi"}

    job = user.submit("true", image=PRIVATE, registryLogins=LOGIN, resources=resources)

    assert "only a stand-in" in job.wait()["message"]
    calls = {words[0]: (words, config) for words, config in map(json.loads, user.lines_of("calls"))}
    assert calls["pull"][0] == ["pull", f"{registry.private}/lab/private:1"]
    login = json.loads(calls["pull"][1])["auths"][registry.private]
    assert login == {"auth": registry.forms_of_key()[1]}
    uuids = ",".join(gpu["uuid"] for gpu in server.node()["gpus"])
    assert {
        "--user=65534:65534",
        "--cpus=1",
        f"--memory={2**30}",
        f"--shm-size={2**30}",
        f'--gpus="device={uuids}"',
        f"--mount=type=bind,source={server.work},target={server.work}",
    } <= set(calls["run"][0])
    (server.work / "calls").unlink()
    outsider = server.used_by("daemon").submit("true", image="busybox")
    assert "may not use Docker's daemon" in failure_of(outsider)


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"image": "--privileged"}, "image"),
        ({"image": "Ubuntu"}, "image"),
        ({"image": "https://nvcr.io/a"}, "image"),
        ({"image": "a", "containers": [{"name": "main"}]}, "containers[0].name"),
        ({"image": "a", "containers": [{"name": "b", "image": "a b"}]}, "containers[0].image"),
        ({"containers": [{"name": "b"}]}, "containers"),
        ({"image": "a", "shmSize": "1Ki"}, "shmSize"),
        (
            {"image": "a", "registryLogins": [{**LOGIN[0], "username": ""}]},
            "registryLogins[0].username",
        ),
    ],
)
def test_a_bad_spec_is_refused_by_its_field(offline, spec, field):
    offline.write("spec.yaml", json.dumps({"command": "true", **spec}))

    assert f"{field}: " in offline.cli.refused("check", "spec.yaml")
