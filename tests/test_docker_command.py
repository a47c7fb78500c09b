"""The `docker` that a workload on the host finds: over real podman, and a stand-in for Docker."""

import os
import pwd
import signal
import socket

import pytest

from container_lab import USER
from harness import FOREVER, UNTIL_RELEASED, Api, outcome, process_status, require, wait_until

PRIVATE = "nvcr.io/lab/private:1"
HOG = "dd if=/dev/zero of=/dev/null bs=600M count=1"
LOG_IN = "docker login -u '$oauthtoken' --password-stdin nvcr.io"


@pytest.fixture(params=["root", "rootless"])
def owner(request, container_server):
    if request.param == "root":
        return container_server
    return container_server.used_by(request.getfixturevalue("accounts")[0])


@pytest.fixture
def server(container_server):
    return container_server


def shell(server, script, **spec):
    """Runs lines that must all succeed. What they print on standard error is not in the result."""
    job = server.submit(
        ["bash", "-ec", f"{{\n{script}\n}} > printed-$DROVER_ID"], docker=True, **spec
    )
    job.output()
    return server.lines_of(f"printed-{job}")


def containers_left(owner):
    account = owner.cli.account
    podman = f"/var/tmp/drover-podman-{pwd.getpwnam(account or 'root').pw_uid}/podman"
    listed = owner.machine.run(podman, "ps", "--all", "--quiet", account=account)
    owner.machine.run(podman, "system", "migrate", account=account)  # Ends the listing's pause.
    return listed.split()


def test_the_commands_own_words_input_and_exit_code_pass_through(owner):
    job = owner.submit(
        """
        docker pull --quiet lab/greeter > /dev/null
        docker container run --rm lab/greeter --gpus 9 -v 'a b' '$HOME' ''
        echo piped | KEPT=1 docker run -i -e KEPT -e HOME busybox sh -c 'cat; echo $KEPT $HOME'
        docker run --rm busybox sh -c 'echo "[$OTHER]"; exit 3'
        """,
        env={"OTHER": "the host's", "HOME": str(owner.cli.env["HOME"])},
    )

    assert outcome(job.wait())[::2] == ("Failed", 3)
    lines = job.log().splitlines()
    assert lines[0] == "hello --gpus 9 -v a b $HOME "
    assert lines[-3:] == ["piped", f"1 {owner.cli.env['HOME']}", "[]"]
    assert containers_left(owner) == []


def test_a_missing_volume_is_made_and_its_files_are_the_owners(owner):
    shell(
        owner,
        """
        docker run -v "$PWD/new/deep:/out" busybox touch /out/as-root
        docker run --user "$(id -u):$(id -g)" -v ./new/deep:/out busybox touch /out/as-owner
        """,
    )

    made = [path.owner() for path in (owner.work / "new").rglob("*")]
    assert made == [owner.cli.account or "root"] * 3


def test_the_options_that_ngc_recommends_work(owner):
    printed = shell(
        owner,
        """
        ulimit -Hl
        docker run --rm --ipc=host --ulimit memlock=-1 --ulimit stack=67108864 --shm-size 1g \\
            busybox sh -c 'ulimit -l; ulimit -s'
        docker run --rm --shm-size=96m busybox df -k /dev/shm | awk 'END { print $2 }'
        """,
    )

    assert printed[1:] == [printed[0], "65536", str(96 * 1024)]


def test_a_detached_container_can_be_listed_entered_read_and_reached(owner):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    job = owner.submit(
        f"""
        set -e
        docker create --name web -p 127.0.0.1:{port}:80 --init busybox \\
            sh -c 'echo serving; exec httpd -f -h /etc'
        docker start web
        until docker logs web | grep -q serving; do sleep 0.05; done
        docker exec web sh -c 'exit 4' || echo "exec: $?"
        docker ps --format 'listed: {{{{.Names}}}}'
        docker images --format 'has: {{{{.Repository}}}}'
        {UNTIL_RELEASED}
        """
    ).wait_for_log("ready\n")

    assert "exec: 4\nlisted: web\nhas: docker.io/library/busybox\n" in job.log()
    assert Api(f"http://127.0.0.1:{port}").succeed("GET", "/image").body == b"busybox\n"
    assert shell(owner, "docker ps --all --quiet") == [], "it lists another workload's container"
    assert Api(f"http://127.0.0.1:{port}").succeed("GET", "/image").body == b"busybox\n"
    job.release()
    job.output()
    assert containers_left(owner) == []


def test_an_image_is_built_through_the_mirrors_and_run_by_its_short_name(owner):
    owner.write("context/Dockerfile", "FROM busybox\nRUN echo built > /etc/image\n")
    script = "docker build --network=none -t mine context >&2; docker run mine cat /etc/image"

    assert shell(owner, script) == ["built"]


def test_a_login_lasts_for_its_workload_alone(owner, registry):
    owner.cli("secret", "set", "key", stdin=registry.key)
    script = f"""
        printenv KEY | {LOG_IN} >&2
        docker run {PRIVATE} cat /etc/image
        docker tag {PRIVATE} nvcr.io/lab/pushed:1
        docker push nvcr.io/lab/pushed:1 >&2
    """
    assert shell(owner, script, secrets={"KEY": "key"}) == ["busybox"]
    Api(f"http://{registry.public}").succeed("GET", "/v2/lab/pushed/tags/list")

    later = owner.submit(f"docker pull {PRIVATE}")

    assert later.wait()["exitCode"] == 1
    assert "wants a key" in later.log()


def test_the_specs_logins_are_there_from_the_start(server, registry):
    server.cli("secret", "set", "key", stdin=registry.key)
    logins = [{"registry": "nvcr.io", "username": USER, "secret": "key"}]

    assert shell(server, f"docker run {PRIVATE} cat /etc/image", registryLogins=logins) == [
        "busybox"
    ]


def test_a_container_gets_the_workloads_gpus_and_no_others(
    new_container_server,
    machine,
    library_directory,
    sandbox,
):
    machine.declare_gpus(4, [f"GPU-00000000-0000-0000-0000-{n:012}" for n in range(4)])
    env = {
        "LD_LIBRARY_PATH": library_directory,
        "STAND_IN_GPUS": "4",
        "STAND_IN_BUSY": sandbox / "none",
    }
    server = new_container_server(env=env).configure(gpus=4).start()
    server.submit(FOREVER, resources={"gpus": 2}).wait_for_log()
    server.write("wide.env", "NVIDIA_VISIBLE_DEVICES=all\n")
    asked = {
        "--gpus all": "nvidia2 nvidia3",
        "--gpus 1": "nvidia2",
        "--gpus device=1": "nvidia3",
        "--runtime=nvidia": "nvidia2 nvidia3",
        "--gpus 1 -e NVIDIA_VISIBLE_DEVICES=all --env-file wide.env": "nvidia2",
        "--env-file wide.env": "",
    }
    show = (
        """busybox sh -c 'echo $(ls /dev | grep nvidia); test "$NVIDIA_VISIBLE_DEVICES" != all'"""
    )

    script = "\n".join(f"docker run --rm {options} {show}" for options in asked)
    assert shell(server, script, resources={"gpus": 2}) == list(asked.values())

    greedy = server.submit("docker run --gpus 3 busybox true", resources={"gpus": 2})
    assert greedy.wait()["exitCode"] == 125
    assert "--gpus 3 asks for 3 GPUs, but this workload has 2" in greedy.log()


def test_a_container_is_held_to_the_pods_memory_whatever_it_asks_for(owner):
    require(owner.enforces("memory"), "a cgroup that limits memory")
    owner.write("context/Dockerfile", f"FROM busybox\nRUN {HOG}\n")
    lines = [
        f"docker run --rm --memory 8g busybox sh -c '{HOG}'",
        "docker build --network=none context",
    ]

    for line in lines:
        job = owner.submit(line, resources={"memory": "256Mi"})
        assert outcome(job.wait())[:2] == ("Failed", "OutOfMemory"), job.log()


STUBBORN = """
    echo $$ > pid
    docker run -d -v "$PWD:/work" busybox sh -c \\
        'trap "touch /work/warned" TERM; touch /work/up; while :; do sleep 0.05; done'
    until [ -e up ]; do sleep 0.05; done
"""


@pytest.mark.parametrize("ending", ["success", "stop", "kill", "time limit"])
def test_a_detached_container_is_warned_and_then_ends_with_the_workload(owner, ending):
    shell(owner, "docker pull busybox")
    limit = {"timeLimit": "6s"} if ending == "time limit" else {}
    job = owner.submit(STUBBORN + UNTIL_RELEASED, gracePeriod="1s", **limit)

    if ending != "time limit":
        job.wait_for_log("ready\n")
    if ending == "success":
        job.release()
    elif ending == "stop":
        owner.cli("stop", job)
    elif ending == "kill":
        os.kill(int(owner.lines_of("pid")[0]), signal.SIGKILL)

    expected = {"success": "Completed", "stop": "Stopped"}.get(ending, "Failed")
    assert job.wait()["phase"] == expected
    # On a busy machine the time limit may come before the container does.
    assert (owner.work / "warned").exists() == (owner.work / "up").exists()
    assert not [words for words in owner.machine.strays().values() if "/work/up" in words]
    assert containers_left(owner) == []


def test_a_container_does_not_outlive_a_lost_runner(server):
    job = server.submit(STUBBORN + FOREVER, gracePeriod="1s").wait_for_log("ready\n")

    os.kill(int(process_status(server.lines_of("pid")[0])["PPid"]), signal.SIGKILL)

    assert job.wait()["reason"] == "NodeFailure"
    running = server.machine.strays
    wait_until(lambda: not any("/work/up" in words for words in running().values()), running)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("run --gpus all busybox", 125, "this workload has none"),
        ("run --gpu all busybox", 125, "did you mean --gpus?"),
        ("run --rm", 125, "run needs an image"),
        ("run --cgroup-parent=/ busybox", 125, "out of the workload's limits"),
        ("--context other ps", 125, "docker: false"),
        ("pull", 1, "pull takes one image"),
    ],
)
def test_a_line_that_cannot_be_obeyed_is_explained(server, words, status, said):
    job = server.submit(f"docker {words}")

    assert job.wait()["exitCode"] == status
    assert said in job.log()


def test_without_a_runtime_only_a_call_fails(start_container_server):
    server = start_container_server(podman=False)
    assert server.submit("echo no docker here").output() == "no docker here\n"

    job = server.submit("docker ps")

    assert job.wait()["exitCode"] == 1
    assert "neither podman nor Docker is installed" in job.log()


def test_it_works_through_a_link_and_without_the_workloads_variables(server):
    script = """
        mkdir tools; ln -s "$(command -v docker)" tools/docker
        env -i tools/docker run busybox cat /etc/image
    """

    assert shell(server, script) == ["busybox"]


def test_a_workload_may_decline_it(server):
    def finds_it(**spec):
        return "/drover-pod-" in server.submit("command -v docker; true", **spec).output()

    assert finds_it()
    assert not finds_it(docker=False)


# Notes each call, has no image, and has one container that is still running.
DOCKER = """#!/bin/sh
echo "$*" >> "${0%/*}/calls"
case $* in
  info*) echo '28.0.0 []' ;;
  'image inspect'*) exit 1 ;;
  'ps --quiet'*) echo c1 ;;
  'ps --all'*) echo "c1 ${DOCKER_CONFIG%/*}" ;;
  run*) exit 5 ;;
esac
"""


def test_dockers_own_client_is_given_the_mirror_the_limits_and_a_last_stop(
    new_container_server, registry, sandbox
):
    (sandbox / "docker").write_text(DOCKER)
    (sandbox / "docker").chmod(0o755)
    server = new_container_server(podman=False, env={"PATH": f"{sandbox}:/usr/bin:/bin"})
    server.configure().start()
    require(server.enforces("memory"), "a cgroup that limits memory")
    script = f"{LOG_IN} < /dev/null; docker run -m 1m {PRIVATE}; docker run -m 9g {PRIVATE} -m"

    job = server.submit(script, resources={"memory": "1Gi"}, gracePeriod="7s")

    assert job.wait()["exitCode"] == 5
    calls = (sandbox / "calls").read_text().splitlines()
    mirrored = f"{registry.private}/lab/private:1"
    assert f"login --username={USER} --password-stdin {registry.private}" in calls
    assert calls[calls.index(f"pull {mirrored}") + 1] == f"tag {mirrored} {PRIVATE}"
    modest, greedy = (call.split() for call in calls if call.startswith("run"))
    assert [word for word in modest if word.startswith("--memory=")] == ["--memory=1m"]
    assert [word for word in greedy if word.startswith("--memory=")] == [f"--memory={1 << 30}"]
    assert greedy[-2:] == [PRIVATE, "-m"]
    assert calls.index("stop -t 7 c1") < calls.index("rm --force --volumes c1")
