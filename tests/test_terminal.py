"""Sessions in a pod, on the host and in containers. test_exec.py has more of those on the host."""

import contextlib
import json
import socket

import pytest
import websocket

from harness import FOREVER, PATIENCE, is_alive, wait_until
from terminal import Terminal


def running(server, command=FOREVER, **spec):
    job = server.submit(command, **spec).wait_for_log()
    job.wait_for("Running")
    return job


@pytest.mark.parametrize("account", [None, "nobody"])
def test_exec_in_a_container_is_like_its_command(container_server, accounts, account):
    server = container_server.used_by(account) if account else container_server
    facts = 'id -u; pwd; umask; echo "$GREETING $GIVEN"; cat /proc/self/cgroup; ulimit -n'
    given = {"env": {"GIVEN": "to the pod"}, "origin": {"umask": 0o027}}
    job = running(server, f"{facts}; {FOREVER}", image="lab/greeter", **given)

    result = server.cli.attempt("exec", job, "--", "sh", "-c", f"{facts}; echo apart >&2; exit 5")

    assert (result.stderr, result.returncode) == ("apart\n", 5)
    assert "hello to the pod" in result.stdout
    assert job.log() == result.stdout + "ready\n"


def test_exec_in_a_container_carries_its_streams_and_names_what_is_missing(container_server):
    job, cli = running(container_server, image="busybox"), container_server.cli
    text = "".join(f"{number}\n" for number in range(300_000))

    assert cli("exec", job, "--", "cat", stdin=text) == text
    assert '"absent"' in cli.refused("exec", job, "--", "absent", status=127)
    cli.refused("exec", job, "--", "sh", "-c", "kill -KILL $$", status=137)


def test_a_container_is_chosen_by_name(container_server):
    containers = [
        {"name": "db", "image": "lab/greeter", "command": FOREVER, "env": {"ROLE": "db"}},
        {"name": "prepare", "command": "true", "init": True},
    ]
    job = running(container_server, image="busybox", containers=containers, env={"ROLE": "main"})
    cli, who = container_server.cli, ["--", "sh", "-c", 'echo "$ROLE $GREETING"']

    assert cli("exec", job, *who) == cli("exec", job, "-c", "main", *who) == "main \n"
    assert cli("exec", job, "--container", "db", *who) == "db hello\n"
    assert cli("shell", job, "--container", "db", stdin="echo $ROLE") == "db\n"
    assert "main, db, prepare" in cli.refused("exec", job, "-c", "web", *who, status=126)
    assert "is not running" in cli.refused("exec", job, "-c", "prepare", *who, status=126)
    assert "container=db" in cli("audit")


def test_exec_does_not_sit_through_a_pull(start_container_server):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        server = start_container_server(containers={"insecureRegistries": [address]})
        job = server.submit("true", image=f"{address}/slow:1")
        wait_until(lambda: "slow:1" in job.get()["message"], job.get)

        refusal = server.cli.refused("exec", job, "--", "true")

    assert "Initializing" in refusal and "slow:1" in refusal


def test_a_pod_on_the_host_has_no_container(server, cli):
    job = running(server)

    assert "on the host" in cli.refused("exec", job, "-c", "db", "--", "true", status=126)
    assert "on the host" in cli.refused("logs", job, "-c", "db")
    assert [(pod["image"], pod["containers"]) for pod in job.get()["pods"]] == [(None, [])]


@pytest.mark.parametrize("image", ["busybox", "python"])
def test_shell_in_a_container_is_a_real_terminal(container_server, image):
    job = running(container_server, image=image, env={"HOME": str(container_server.work)})

    with Terminal(container_server.cli, "shell", job, columns=97) as terminal:
        terminal.type('echo "[$(stty size) $TERM $(tty)]"\n')
        terminal.expect("[24 97 xterm /dev/pts/0]")

        terminal.type('until [ "$(stty size)" = "40 120" ]; do sleep 0.05; done; echo re""sized\n')
        terminal.resize(40, 120)
        terminal.expect("resized")

        terminal.type("sh -c 'echo as\"\"leep; exec sleep 1000'\n")
        terminal.expect("asleep")
        terminal.type("\x03")
        terminal.expect("^C")
        terminal.type("exit 9\n")

        assert terminal.wait() == 9
        assert terminal.is_as_it_was()
    assert job.get()["phase"] == "Running"
    assert not list(container_server.work.glob(".*history"))


def test_shell_on_the_host_keeps_no_history(server, cli):
    job = running(server, env={"HOME": str(server.work), "HISTFILE": str(server.work / "kept")})

    with Terminal(cli, "exec", job, "-t", "--", "bash") as terminal:
        terminal.type("echo a password\nexit\n")
        assert terminal.wait() == 0

    assert list(server.work.iterdir()) == []


@pytest.mark.parametrize("ending", ["the client dies", "the pod is stopped", "the command ends"])
def test_what_a_session_started_in_a_container_ends_with_it(container_server, machine, ending):
    job, cli = running(container_server, image="busybox"), container_server.cli
    command = "(setsid sleep 777 > /dev/null &); until [ -e go ]; do sleep 0.05; done"

    def sleepers():
        return [pid for pid, line in machine.processes().items() if line == "sleep 777 "]

    with cli.following("exec", job, "--", "sh", "-c", command) as (client, _):
        (sleeper,) = wait_until(sleepers, "the command")
        if ending == "the client dies":
            client.kill()
        elif ending == "the pod is stopped":
            cli("stop", job)
        else:
            container_server.write("go", "")
        assert (client.wait(PATIENCE) == 0) == (ending == "the command ends")

    wait_until(lambda: not is_alive(sleeper), "the end of what it started")
    assert (job.get()["phase"] == "Running") == (ending != "the pod is stopped")


def test_the_pods_command_can_be_run_again(server, cli):
    script = 'printf "<%s>" "$@"; cat; [ -e ran ] && exit 4; touch ran; ' + FOREVER
    server.write("in put", "text\n")
    job = running(server, ["sh", "-c", script, "sh", "it's $x", ""], streams={"input": "in put"})

    again = cli.attempt("exec", job, "--", "sh", "-c", 'eval "$DROVER_COMMAND"')

    assert (again.stdout, again.returncode) == ("<it's $x><>text\n", 4)


def test_a_command_too_long_for_a_variable_does_not_keep_exec_out(server, cli):
    job = running(server, ["sh", "-c", FOREVER, *["x" * 50_000] * 3])

    assert cli("exec", job, "--", "sh", "-c", 'echo "${DROVER_COMMAND-unset}"') == "unset\n"


@pytest.mark.parametrize("service", ["command", "ssh", "ports"])
def test_the_exec_route_only_runs_commands(server, service):
    job = running(server)
    url = f"{server.url.replace('http', 'ws', 1)}/api/v1/{job.route}/exec"
    header = [f"Authorization: Bearer {server.token()}"]

    with contextlib.closing(websocket.create_connection(url, PATIENCE, header=header)) as stream:
        stream.send_binary(b"\5" + json.dumps({"command": ["pwd"], "service": service}).encode())
        if service == "command":
            assert stream.recv() == f"\1{server.work}\n".encode()
        else:
            with pytest.raises((websocket.WebSocketConnectionClosedException, ConnectionError)):
                stream.recv()
