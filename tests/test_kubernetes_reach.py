"""The runner in the pods of a real Kubernetes cluster, and reaching into them."""

import hashlib
import io
import json
import random
import shutil
import socket
import tarfile
from pathlib import Path

import pytest

from container_images import Image, Layer, with_libraries
from data_servers import GitServer
from gateway_client import Visitor, url_of
from harness import FOREVER, PATIENCE, UNTIL_RELEASED, outcome, require, wait_until
from kubernetes_lab.network import ADDRESSES, HEAD
from login_node import UNPACKED
from pod_ports import forwarding, start_echo
from pod_ssh import OpenSsh, copy_both_ways
from terminal import Terminal
from test_mpi import program  # noqa: F401

HERE = Path(__file__).parent
LISTENER = "trap 'echo signalled' USR1; echo ready; while :; do sleep 1000 & wait; done"
VOLUME = {"storageClass": "lab"}


@pytest.fixture(scope="session")
def images(registry):
    """lab/bare has one program and nothing else, and lab/sshd has OpenSSH's server."""
    base = registry.images["library/busybox:latest"]
    only = Layer({"/echo": (UNPACKED.parent / "containers/busybox").read_bytes()})
    registry.push("lab/bare:latest", Image([only], {"User": "4321"}))
    registry.push("lab/sleeper:latest", base.derived(Cmd=["sh", "-c", LISTENER]))
    sshd = UNPACKED / "usr/sbin/sshd"
    require(sshd.exists() and shutil.which("ssh"), "OpenSSH")
    files = {**with_libraries(sshd), "/usr/sbin/sshd": sshd.read_bytes()}
    registry.push("lab/sshd:latest", base.derived(Layer(files), User="app"))


def running(job):
    job.wait_for("Running")
    return job.wait_for_log()


def run(job, script, *flags):
    return job.server.cli("exec", job, *flags, "--", "sh", "-c", script)


def release(job):
    job.server.cli.attempt("exec", job, "--", "touch", f"release-{job}")


def content(job, path):
    return job.server.api.request("GET", f"{job.route}/files/content", path=path)


def names(job):
    return [entry["name"] for entry in job.get("files")["files"]]


def test_the_runner_is_the_first_process_of_any_image(kubernetes_server, images):
    submit = kubernetes_server.submit
    locked = {"name": "main", "securityContext": {"readOnlyRootFilesystem": True}}
    bare = submit(
        ["/echo", "it's", "$HOME"],
        image="lab/bare",
        kubernetes={"pod": {"spec": {"containers": [locked]}}},
    )
    shell_less = submit("echo hello", image="lab/bare")
    missing, forbidden = submit(["absent"]), submit(["/etc"])
    script = submit(None, script='#!/bin/sh\necho "$1"; seq 200000; kill -USR2 $$\n', args=["a b"])
    greedy = submit("tail /dev/zero; exit 3", resources={"memory": "64Mi"})
    timed = submit(
        "trap 'echo warned' USR1; (trap 'echo child; exit' TERM; while :; do sleep 1; done) & "
        "trap '' TERM; while :; do wait; usleep 50000; done",
        timeLimit="4s",
        gracePeriod="2s",
        timeLimitSignal={"signal": "USR1", "before": "2s"},
    )
    idle = submit(FOREVER, idleTimeout="2s")
    streams = submit(
        "echo out; until grep -q out o.txt && grep -q out process_output.log; do sleep 0.1; done; "
        "kill 1; sleep 1000",
        streams={"output": "o.txt"},
    )

    assert bare.output() == "it's $HOME\n"
    assert outcome(shell_less.wait())[:2] == ("Failed", "LaunchFailure")
    assert "no shell" in shell_less.get()["message"]
    assert outcome(missing.wait()) == ("Failed", "LaunchFailure", 127)
    assert outcome(forbidden.wait()) == ("Failed", "LaunchFailure", 126)
    assert outcome(script.wait()) == ("Failed", "NonZeroExit", 140)
    assert script.log().splitlines() == ["a b", *map(str, range(1, 200_001))]
    assert outcome(greedy.wait()) == ("Failed", "OutOfMemory", 3)
    assert outcome(timed.wait())[1:] == ("TimeLimit", 137)
    assert [word for word in timed.log().split() if word != "Terminated"] == ["warned", "child"]
    assert outcome(idle.wait())[:2] == ("Stopped", "Idle")
    # A signal from within is for the command, and is no stop by the cluster.
    assert outcome(streams.wait()) == ("Failed", "NonZeroExit", 143)
    assert streams.log().startswith("out\n")


def test_sessions_enter_any_container_and_end_with_their_client(kubernetes_server, images):
    server, cli = kubernetes_server, kubernetes_server.cli
    side = {"name": "side", "image": "python", "command": "sleep 1000"}
    job = server.submit(
        LISTENER,
        env={"COLOUR": "deep blue"},
        containers=[side],
        preemptible=True,
    )
    native = server.submit(None, image="lab/sleeper", gracePeriod="1s", env={"COLOUR": "red"})
    held = server.submit("echo clue > evidence; exit 3", debugOnFailure="10m")

    for each, colour in (running(job), "deep blue"), (running(native), "red"):
        script = 'echo "$COLOUR"; cat; echo no >&2; exit 5'
        result = cli.attempt("exec", each, "--", "sh", "-c", script, stdin="x" * 3_000_000)
        assert (result.returncode, result.stderr) == (5, "no\n")
        assert result.stdout == f"{colour}\n" + "x" * 3_000_000
        assert "absent" in cli.refused("exec", each, "--", "absent", status=127)
        each.post("signal", {"signal": "USR1"})
        each.wait_for_log("signalled")

        # Its input is never read, so the end of the connection cannot come through behind it.
        command = ("--", "sh", "-c", "setsid sleep 777 & echo begun; sleep 777")
        with (
            open("/dev/zero") as endless,
            cli.spawn("exec", each, *command, stdin=endless) as client,
        ):
            assert client.stdout.readline() == b"begun\n"
            assert "sleep 777" in run(each, "ps")
            client.kill()
        wait_until(lambda each=each: "sleep 777" not in run(each, "ps"), "the session's end")

    assert run(job, "pwd; cat /etc/image") == "/drover/work\nbusybox\n"
    assert run(job, "cat /etc/image", "--container=side") == "python\n"
    assert "side" in cli.attempt("exec", job, "--container=other", "--", "true").stderr
    run(job, 'touch "$DROVER_CHECKPOINT_FILE"')
    wait_until(lambda: job.get()["pods"][0].get("checkpointAt"), "the checkpoint")

    with Terminal(cli, "shell", job) as terminal:
        terminal.type("echo $TERM-$((6 * 7))\n")
        terminal.expect("xterm-42")
        terminal.resize(31, 99)
        terminal.type("until [ \"$(stty size)\" = '31 99' ]; do :; done; echo resized-$?\n")
        terminal.expect("resized-0")
        terminal.type("exit 7\n")
        assert terminal.wait() == 7

    held.wait_for("Debugging", exitCode=3)
    assert content(held, "evidence").body == b"clue\n"
    assert run(held, 'rm evidence; sh -c "$DROVER_COMMAND"; echo $?; cat evidence') == "3\nclue\n"
    cli("stop", held)
    assert outcome(held.wait()) == ("Failed", "NonZeroExit", 3)


def test_ports_the_gateway_and_ssh_lead_into_a_pod(start_kubernetes_server, kube, images):
    server = start_kubernetes_server(ssh={"enabled": True})
    application = ["python3", "-c", (HERE / "web_application.py").read_text()]
    web = server.submit(application, image="python", connections=[{"name": "web"}])
    with_sshd = server.submit(FOREVER, image="lab/sshd", env={"COLOUR": "deep blue"})
    echo, _ = start_echo(server, image="python", connections=[{"name": "app"}])

    sent = random.Random(0).randbytes(3_000_000)
    with (
        forwarding(server.cli, running(echo), "app") as (_, [local]),
        kube.network(),
        socket.create_connection(("127.0.0.1", local), PATIENCE) as connection,
    ):
        connection.sendall(sent)
        connection.shutdown(socket.SHUT_WR)
        assert connection.makefile("rb").read() == sent

    visitor = Visitor(url_of(running(web)), server.token())
    with kube.network(), visitor.upgraded() as (stream, reader):
        assert visitor.request("GET", "/a?b").json["path"] == "/a?b"
        stream.sendall(b"later\n")
        assert reader.readline() == b"later\n"

    ssh = OpenSsh(server.cli, running(with_sshd))
    assert ssh('id -un; pwd; echo "$COLOUR"') == "app\n/drover/work\ndeep blue\n"
    copy_both_ways(ssh, "copied")
    assert "sshd in the image" in server.cli.refused("ssh", echo, "--", "true", status=255)


def pack_inputs(server, big):
    with tarfile.open(server.work / "tree.tar", "w") as archive:
        for name, mode, data in (
            ("a b/run.sh", 0o755, b"#!/bin/sh\necho ran\n"),
            ("a b/empty", 0o644, b""),
            ("big", 0o644, big),
        ):
            entry = tarfile.TarInfo(name)
            entry.mode, entry.size = mode, len(data)
            archive.addfile(entry, io.BytesIO(data))
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, "a b/run.sh"
        archive.addfile(link)
    return "--input=tree.tar"


def test_a_volume_gets_its_inputs_once_and_outlasts_its_pods(start_kubernetes_server):
    server = start_kubernetes_server(pool=VOLUME)
    cli, big = server.cli, random.Random(0).randbytes(9_000_000)
    script = (
        'echo "attempt $DROVER_ATTEMPT" >> history; ./link; readlink link; cat late; md5sum big; '
        f"echo changed > late; ln -sf /etc/passwd out; {UNTIL_RELEASED}; echo last >> history"
    )
    flags = ("--image=lab/user", "--hold", pack_inputs(server, big))
    job = server.submit_by_cli(*flags, "--", "sh", "-c", script)
    server.write("late", "copied\n")
    cli("cp", "late", f"{job}:late")
    assert names(job) == ["a b", "big", "late", "link"]

    cli("resume", job)
    with cli.following("tail", job, "history") as (follower, seen):
        digest = hashlib.md5(big).hexdigest()
        assert running(job).log() == f"ran\na b/run.sh\ncopied\n{digest}  big\nready\n"
        wait_until(lambda: seen() == "attempt 1\n", "the first line")
        cli("cp", f"{job}:big", "back")
        cli("cp", "back", f"{job}:new/again")
        assert run(job, "cmp big new/again && echo same") == "same\n"
        for path in ("out", "../.inputs", "/etc/passwd"):
            assert content(job, path).status == 403
        assert (
            server.api.request("PUT", f"{job.route}/files/content", b"", path="../x").status == 403
        )
        release(job)
        assert follower.wait(PATIENCE) == 0
        assert seen() == "attempt 1\nlast\n"

    assert job.get()["workDir"] == "/drover/work"
    assert {"history", "new", "process_output.log"} < set(names(job))
    assert content(job, "new/again").body == big
    server.write("more", "more\n")
    cli("cp", "more", f"{job}:new/more")
    assert (
        len([each for each in server.objects("jobs") if not each["status"].get("succeeded")]) == 1
    )

    cli("restart", job)
    job.wait_for("Completed", attempt=2)
    assert "changed\n" in job.log()
    assert content(job, "history").body == b"attempt 1\nlast\nattempt 2\nlast\n"
    assert content(job, "new/more").body == b"more\n"
    wait_until(lambda: not server.objects("jobs", "pods"), "the visitor to go by itself")


def send_inputs(job, files, done):
    """What the server sends to a set-up container, which it may not live to finish."""
    frames = []
    for name, text in files.items():
        frames += ["E" + json.dumps({"path": name, "mode": 0o100644}), "D" + text, "D"]
    frames = [*frames, "F"] if done else frames[:-1]
    stream = "".join(f"\0\0\0{chr(len(frame))}{frame}" for frame in frames)
    command = ("--", "/.drover/bin/drover-runner", "--kubernetes", "inputs")
    job.server.cli.attempt("exec", job, *command, stdin=stream, text=False)


def test_without_a_volume_the_directory_ends_with_its_pod(kubernetes_server):
    server, cli = kubernetes_server, kubernetes_server.cli
    job = server.submit(f"echo one > loss.csv; {UNTIL_RELEASED}; echo two >> loss.csv")
    server.write("data", "shared\n")
    flags = ("--image=busybox", "--nodes=2", "--input=data")
    gang = server.submit_by_cli(*flags, "--", "cat", "data")

    with cli.following("tail", job, "loss.csv") as (follower, seen):
        wait_until(lambda: seen() == "one\n", "the first line")
        assert names(running(job)) == ["loss.csv", "process_output.log"]
        send_inputs(job, {"a": "old", "b": "cut sh"}, done=False)
        send_inputs(job, {"a": "1", "b": "2"}, done=True)
        send_inputs(job, {"a": "again"}, done=True)
        assert run(job, "cat a b") == "12"
        release(job)
        assert follower.wait(PATIENCE) == 0
        assert seen() == "one\ntwo\n"

    for command in ("files", job), ("cp", f"{job}:loss.csv", "."):
        assert "ended with its pod" in cli.refused(*command)
    assert content(job, "process_output.log").body == b"ready\n"
    assert sorted(gang.output().splitlines()) == ["[0] shared", "[1] shared"]


def test_a_repository_is_fetched_once_by_an_image_that_has_git(
    start_kubernetes_server, kube, sandbox, cleanup
):
    server = start_kubernetes_server(pool={**VOLUME, "sharedStorage": True})
    with kube.network():
        git = cleanup.enter_context(GitServer(sandbox / "git", ADDRESSES[HEAD]))
    source = {"name": "code", "git": {"url": f"{git.url}/open/code.git"}}
    server.api.post("projects/default/data-sources", source)
    command = "cat $DROVER_DATA_CODE/version"

    gang = server.submit(
        command, image="lab/debian", dataSources=["code"], distributed={"nodes": 2}
    )
    lacking = server.submit(command, dataSources=["code"])

    assert sorted(gang.output().splitlines()) == ["[0] two", "[1] two"]
    assert git.clones == 1
    assert outcome(lacking.wait())[:2] == ("Failed", "LaunchFailure")
    assert "data source code: the image that fetches it has no git" in lacking.get()["message"]


STRANGER = """
import socket, sys
with socket.create_connection((sys.argv[1], 29000), 60) as door:
    reader = door.makefile("rb")
    challenge = reader.read(32)
    door.sendall(challenge)
    print(len(challenge), reader.read())
"""


def test_open_mpi_spans_both_nodes_with_no_sshd(kubernetes_server, kube, program):  # noqa: F811
    server = kubernetes_server
    shutil.copy(program, server.work)

    def submit(*command, gpus=0):
        flags = ("--image=lab/debian", "--framework=mpi", "--nodes=2", "--processes-per-node=2")
        wanted = [f"--gpus={gpus}"] if gpus else []
        return server.submit_by_cli(*flags, *wanted, "--input=all_reduce", "--", *command)

    plain = submit("./all_reduce", gpus=5)
    line = f"cat /etc/mpi/hostfile; mpirun ./all_reduce && {UNTIL_RELEASED}"
    launched, aborted = submit("sh", "-c", line), submit("./all_reduce", "abort")

    for log in plain.output(), running(launched).log():
        ranks = sorted(line.split() for line in log.splitlines() if line.startswith("rank="))
        assert [words[:3] for words in ranks] == [
            [f"rank={rank}", "size=4", "sum=10"] for rank in range(4)
        ]
        assert len({words[-1] for words in ranks}) == 2
    assert {pod["node"] for pod in plain.get()["pods"]} == {"node-1", "node-2"}
    assert launched.log().count(" slots=2\n") == 2
    assert outcome(aborted.wait()) == ("Failed", "NonZeroExit", 7)

    address = run(launched, "hostname -i").strip()
    assert kube.run("python3", "-c", STRANGER, address) == "32 b''\n"
    assert run(launched, 'ssh -p 22 "${DROVER_HOSTS#*,}" echo \\$DROVER_RANK') == "1\n"
    release(launched)
    assert outcome(launched.wait())[0] == "Completed"
