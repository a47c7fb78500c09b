"""A laptop reaches a server through real OpenSSH, which forwards nothing and allows one session."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess

import pytest

from gateway_client import Visitor, submit_application
from harness import FOREVER, PATIENCE, Api, Cli, require, wait_until
from login_node import ACCOUNT, PASSPHRASE, LoginNode, free_port
from pod_ports import ECHO, forwarding
from terminal import Terminal


@pytest.fixture
def idle_node(binary, sandbox, accounts, mounts, cleanup):
    require(shutil.which("ssh"), "OpenSSH's client")
    return cleanup.enter_context(contextlib.closing(LoginNode(binary, sandbox, mounts)))


@pytest.fixture
def node(idle_node):
    return idle_node.start()


@pytest.fixture
def server(idle_node, new_server):
    """The account's own, where a client on the node would find it."""
    return new_server(home=idle_node.drover_home, account=ACCOUNT).configure().start()


@pytest.fixture
def laptop(node, server):
    node.laptop("login", "ssh://hpc")
    return node.laptop


def on_terminal(node, *arguments):
    cli = Cli(node.laptop.binary, node.laptop.directory, node.laptop.env, prefix=node.mounts.prefix)
    return Terminal(cli, *arguments)


def test_a_workload_is_submitted_as_from_another_machine(node, server):
    laptop = node.laptop
    assert f"Signed in to ssh://hpc as {ACCOUNT}" in laptop("login", "ssh://hpc")
    (laptop.directory / "here.txt").write_text("uploaded\n")

    script = 'cat here.txt; echo "${ONLY_HERE:-unset}"; id -un; pwd; exit 3'
    result = laptop.attempt("run", "--", "sh", "-c", script, env={"ONLY_HERE": "1"})

    *lines, directory = result.stdout.splitlines()
    assert (result.returncode, lines) == (3, ["uploaded", "unset", ACCOUNT])
    assert directory.startswith(str(server.home / "work"))
    assert node.sign_ins == 1


def test_files_and_commands_reach_a_running_workload(node, server, laptop):
    content = os.urandom(9 << 20)
    (laptop.directory / "big").write_bytes(content)
    job = server.submit_by_cli("--input", "big", "--", "sh", "-c", FOREVER, cli=laptop)
    job.wait_for_log()

    laptop("cp", f"{job}:big", "back")
    assert (laptop.directory / "back").read_bytes() == content
    laptop("cp", "-", f"{job}:note", stdin="noted\n")
    assert laptop("exec", job, "--", "cat", "note", "-", stdin="piped\n") == "noted\npiped\n"
    with on_terminal(node, "shell", job) as terminal:
        terminal.type("exit 7\n")
        assert terminal.wait() == 7


def test_slurms_commands_go_through(server, laptop):
    (laptop.directory / "job.sh").write_text(f"#!/bin/sh\n#SBATCH -J far\n{FOREVER}\n")
    assert "on another machine" in laptop.refused("sbatch", "job.sh")
    job = laptop("sbatch", "--parsable", "--chdir", server.work, "job.sh").strip()

    assert laptop("squeue", "-h", "-o", "%i %j %u") == f"{job} far {ACCOUNT}\n"
    laptop("scancel", job)
    assert laptop("srun", "--chdir", server.work, "id", "-un") == f"{ACCOUNT}\n"


def test_streams_share_a_session_and_a_stalled_one_holds_up_no_other(node, server, laptop):
    flood = server.submit("head -c 20000000 /dev/zero")
    flood.wait()
    job = server.submit(FOREVER)
    with contextlib.ExitStack() as stack:
        stalled = stack.enter_context(laptop.spawn("logs", flood))
        assert stalled.stdout.read(1) == b"\0"
        followers = [stack.enter_context(laptop.following("logs", "-f", job)) for _ in range(12)]

        wait_until(lambda: all(read() == "ready\n" for _, read in followers), "every follower")
        assert len(stalled.stdout.read()) == 20_000_000 - 1
    assert node.sign_ins == 1


def test_commands_that_start_together_sign_in_once(node, server):
    env = {"DROVER_URL": f"ssh://{ACCOUNT}@127.0.0.1:{node.port}"}
    commands = [node.laptop.spawn("status", "--json", env=env) for _ in range(5)]

    users = [json.loads(command.communicate(timeout=PATIENCE)[0])["user"] for command in commands]
    assert (users, node.sign_ins) == ([ACCOUNT] * 5, 1)
    assert node.laptop("logout", env=env) == "The ssh connection is closed.\n"


def test_completion_uses_an_open_connection_and_never_signs_in(node, server):
    env = {"DROVER_URL": "ssh://hpc"}
    request = ("__complete", "words", "project", "get", "")

    assert (node.laptop(*request, env=env), node.sign_ins) == ("words\n", 0)
    node.laptop("status", env=env)
    assert "default" in node.laptop(*request, env=env)
    assert node.sign_ins == 1
    node.laptop("logout", env=env)


def test_a_passphrase_is_asked_once_and_again_when_the_connection_has_gone(node, server):
    def answer(*arguments):
        with on_terminal(node, *arguments) as terminal:
            terminal.expect("Enter passphrase")
            terminal.type(PASSPHRASE + "\n")
            assert terminal.wait() == 0, terminal.screen()
            assert terminal.is_as_it_was()

    answer("login", "ssh://locked")
    for _ in range(3):
        assert node.laptop.json("status")["user"] == ACCOUNT
    assert node.sign_ins == 1

    node.drop_connections()
    wait_until(lambda: not node.laptop_processes(), "the laptop to notice")
    assert "no terminal for ssh to ask on" in node.laptop.refused("list")
    answer("status")
    node.laptop("list")
    assert node.sign_ins == 2


def test_ctrl_c_at_the_prompt_ends_the_command(node):
    with on_terminal(node, "login", "ssh://locked") as terminal:
        terminal.expect("Enter passphrase")
        terminal.type("\x03")

        assert terminal.wait() == -signal.SIGINT
        assert terminal.is_as_it_was()
    wait_until(lambda: not node.laptop_processes(), "the end of ssh")


def test_a_jump_host_may_prompt_and_outlasts_ctrl_c(idle_node, server):
    node = idle_node.start(forwarding="yes")
    node.laptop.env["DROVER_URL"] = "ssh://inner"
    with on_terminal(node, "run", "--", "sh", "-c", FOREVER) as terminal:
        terminal.expect("Enter passphrase")
        terminal.type(PASSPHRASE + "\n")
        terminal.expect("ready")
        terminal.type("\x03")
        assert terminal.wait() == 1

    assert node.laptop.json("get", "1")["phase"] == "Stopped"
    assert node.sign_ins == 2


def test_following_goes_on_after_the_connection_is_dropped(node, server, laptop):
    job = server.submit("echo ready; until [ -e go ]; do sleep 0.05; done; echo done")
    with laptop.following("logs", "-f", job) as (process, read):
        wait_until(read, "the first line")
        node.stop()
        server.write("go", "")
        job.wait()
        node.start()

        assert (process.wait(PATIENCE), read()) == (0, "ready\ndone\n")


def test_following_gives_up_once_signing_in_is_refused(node, server, laptop):
    with laptop.following("logs", "-f", server.submit(FOREVER)) as (process, read):
        wait_until(read, "the first line")
        (node.home / "keys").write_text("")
        node.drop_connections()

        assert process.wait(PATIENCE) == 1


def test_logout_closes_the_connection(node, laptop):
    assert node.connections()

    assert laptop("logout") == "Signed out.\n"
    wait_until(lambda: not node.connections() and not node.laptop_processes(), "the end of ssh")


def test_a_master_of_the_persons_own_is_used_and_left_open(node, server):
    with node.ssh_config.open("a") as config:
        config.write(f"ControlMaster auto\nControlPath {node.directory}/own\nControlPersist 5m\n")
    node.laptop("login", "ssh://hpc")
    node.laptop("logout")
    subprocess.run([node.ssh, "-O", "check", "hpc"], check=True)

    assert node.sign_ins == 1
    assert not list(node.runtime.glob("*/*.ssh"))


def test_settings_for_a_shell_and_noise_from_start_up_files_do_no_harm(node, server):
    with node.ssh_config.open("a") as config:
        config.write("RemoteCommand tmux\nRequestTTY force\n")
    (node.home / ".bashrc").write_text("seq 30000; seq 30000 >&2; printf 'Welcome\\0\\377'")

    assert node.laptop.json("login", "ssh://hpc")["user"] == ACCOUNT


def test_the_program_is_found_by_a_login_shell_or_by_name(node, server):
    hidden = node.home / "it's here"
    hidden.mkdir()
    node.program.rename(hidden / "drover")
    laptop = node.laptop

    error = laptop.refused("login", "ssh://hpc")
    assert "hpc has no program drover" in error and "--remote-program" in error
    assert '"a; b"' in laptop.refused("login", "ssh://hpc", "--remote-program", "a; b")

    laptop("login", "ssh://hpc", "--remote-program", "~/it's here/drover")
    node.drop_connections()
    wait_until(lambda: not node.laptop_processes(), "the laptop to notice")
    assert laptop.json("status")["user"] == ACCOUNT

    laptop("logout")
    (node.home / ".profile").write_text(f'printf hello; PATH="{hidden}:$PATH"')
    laptop("login", "ssh://hpc")


def test_the_server_is_the_one_named_or_else_the_machines(node, new_server):
    named = new_server(account=ACCOUNT).configure().start()
    machine = new_server().configure().start()
    node.mounts.outside("/var/lib/drover").symlink_to(machine.home)
    (node.home / "link").symlink_to(named.home)

    def pid_at(url):
        return json.loads(node.laptop("status", "--json", env={"DROVER_URL": url}))["pid"]

    assert pid_at("ssh://hpc") == machine.process.pid
    assert pid_at(f"ssh://hpc{named.home}") == pid_at("ssh://hpc/~/link") == named.process.pid


def test_with_no_server_it_says_where_to_go(node):
    error = node.laptop.refused("login", "ssh://hpc")
    assert f"no server answers at {node.drover_home}" in error and "`drover up`" in error

    (node.drover_home / "server.lock").write_text(json.dumps({"host": "login2", "boot": "other"}))
    error = node.laptop.refused("login", "ssh://hpc")
    assert "runs on login2" in error and "drover login ssh://login2" in error
    assert not list(node.laptop.directory.parent.glob(".config/drover/*"))
    assert node.sign_ins == 1


def test_a_bad_address_is_refused(idle_node):
    refused = idle_node.laptop.refused

    assert "no host's name" in refused("login", "ssh://-V")
    assert "no host's name" in refused("list", env={"DROVER_URL": "ssh://a b"})
    assert "ssh://USER@HOST" in refused("login", "ssh://hpc", "--user", "ann", status=2)
    error = refused("login", "ssh://hpc")
    assert "ssh cannot connect to hpc" in error and "Connection refused" in error

    (directory,) = idle_node.runtime.iterdir()
    directory.chmod(0o755)
    assert "not for this account alone" in refused("login", "ssh://hpc")


def test_a_tunnel_leads_to_the_listener_that_wants_a_token(node, server, laptop):
    server.configure(publicUrl="https://drover.invalid")
    server.cli("reload")
    token = laptop("token", "create").strip()
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        flags = ["--json", "--port", "0", "-L", port, "-L", f"0:{free_port()}"]
        with laptop.following("tunnel", *flags) as (_, read):
            report = json.loads(wait_until(read, "the tunnel"))
            working, dead = [("127.0.0.1", each["localPort"]) for each in report["forwards"]]

            assert Api(report["url"]).request("GET", "status").status == 401
            assert Api(report["url"], token).get("status")["user"] == ACCOUNT
            with socket.create_connection(dead, PATIENCE) as near:
                assert near.recv(1) == b""
            with socket.create_connection(working, PATIENCE) as near, service.accept()[0] as far:
                near.sendall(b"ping")
                near.shutdown(socket.SHUT_WR)
                far.sendall(far.recv(10, socket.MSG_WAITALL).upper())
                assert near.recv(4) == b"PING"

            server.stop()
            server.start()
            assert Api(report["url"], token).get("status")["pid"] == server.process.pid


def test_connect_carries_a_browser_to_an_application(server, laptop):
    job = submit_application(server)

    with laptop.following("connect", job, "--port", "0") as (_, read):
        browser = Visitor(wait_until(read, "the link").strip())

        assert browser.parts.hostname.endswith(".localhost")
        assert browser.status() == 401
        assert browser.follow().status == 303
        assert browser.status("POST", Origin=browser.origin) == 200
        with browser.upgraded(f"Origin: {browser.origin}") as (stream, reader):
            stream.sendall(b"ping\n")
            assert reader.readline() == b"ping\n"


def test_the_console_is_opened_through_a_tunnel(node, server, laptop):
    server.configure(publicUrl="https://drover.invalid")
    server.cli("reload")

    with laptop.following("console", "--port", "0") as (_, read):
        url, _, secret = wait_until(read, "the link").strip().partition("/sign-in#link=")

        assert url.startswith("http://127.0.0.1:") and url != server.url
        assert Api(url).post("links/sessions", {"secret": secret})["user"] == ACCOUNT


def test_a_tunnel_needs_a_login_by_ssh(start_server):
    cli = start_server().cli

    assert "needs no tunnel" in cli.refused("tunnel", "--port", "0")
    assert "is not a port" in cli.refused("tunnel", "--port", "0", "-L", "web", status=2)


def test_a_script_goes_from_the_laptop_to_the_nodes_of_a_cluster(node, start_slurm_server):
    server = start_slurm_server(account=ACCOUNT)
    laptop = node.laptop
    laptop("login", f"ssh://hpc{server.home}")
    (laptop.directory / "data").write_text("uploaded\n")
    (laptop.directory / "job.sh").write_text(
        '#!/bin/sh\n#SBATCH --nodes=2\ncd "$SLURM_SUBMIT_DIR"\n'
        f"srun sh -c 'echo $(hostname) $(cat data)'\n{FOREVER}\n"
    )

    job = server.submit_by_cli("-f", "job.sh", cli=laptop).wait_for_log()
    job.wait_for("Running")

    lines = sorted(laptop("logs", job).splitlines())
    assert lines == ["lab-1 uploaded", "lab-2 uploaded", "ready"]
    assert laptop("exec", job, "--", "id", "-un") == f"{ACCOUNT}\n"


def test_a_pods_port_is_forwarded_over_the_one_session(node, server, laptop):
    job = server.submit_by_cli("--", "python3", "-c", ECHO, "127.0.0.1", cli=laptop).wait_for_log()
    cli = Cli(laptop.binary, laptop.directory, laptop.env, prefix=node.mounts.prefix)

    with (
        forwarding(cli, job, f"0:{job.log().split()[1]}") as (_, [port]),
        socket.create_connection(("127.0.0.1", port), PATIENCE) as stalled,
    ):
        stalled.sendall(b"flood")
        stalled.shutdown(socket.SHUT_WR)
        assert stalled.recv(1) == b"f"
        assert laptop("exec", job, "--", "echo", "beside") == "beside\n"
    assert node.sign_ins == 1
