"""OpenSSH's clients reach into pods, on the host and in containers."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import FOREVER, PATIENCE, Cli, is_alive, processes_using, require, wait_until
from login_node import free_port
from pod_ssh import OpenSsh, copy_both_ways, inspect_failed_job, ssh_settings
from terminal import Terminal


@pytest.fixture
def server(start_server, sandbox):
    return start_server(ssh=ssh_settings(sandbox))


@pytest.fixture
def job(server):
    return server.submit_for_a_shell(COLOUR="deep blue")


@pytest.fixture
def ssh(cli, job):
    return OpenSsh(cli, job)


@pytest.fixture
def with_podman(start_container_server, sandbox, accounts):
    return start_container_server(ssh=ssh_settings(sandbox))


def use_terminal(cli, job):
    with Terminal(cli, "ssh", job) as terminal:
        terminal.type("echo $TERM-$((6 * 7))\n")
        terminal.expect("xterm-42")
        terminal.resize(31, 99)
        terminal.type("until [ \"$(stty size)\" = '31 99' ]; do :; done; echo resized-$?\n")
        terminal.expect("resized-0")
        terminal.type("sh -c 'echo asleep-$?; exec sleep 1000'\n")
        terminal.expect("asleep-0")
        terminal.type("\x03")
        terminal.expect("^C")
        terminal.type("exit 7\n")
        assert terminal.wait() == 7


def test_it_is_refused_until_an_administrator_allows_it(start_server):
    server = start_server()
    job = server.submit(FOREVER).wait_for_log()

    for command in (["ssh"], ["ssh", "--stdio"], ["ssh-config"]):
        assert "ssh.enabled" in server.cli.refused(*command, job)


@pytest.mark.parametrize("account", ["root", "nobody"])
def test_a_command_has_the_pods_user_environment_and_directory(server, accounts, account):
    """nobody's shell is nologin, its home is missing and its password is locked."""
    user = server.used_by(account)
    job = user.submit(FOREVER, env={"COLOUR": "deep blue"}).wait_for_log()
    script = 'id -un; pwd; umask; echo "$COLOUR" "$1"; cat /proc/self/cgroup -; echo no >&2; exit 3'
    command = ("--", "sh", "-c", script, "sh", "it's $HOME")

    result = user.cli.attempt("ssh", job, *command, stdin="typed")

    assert (result.returncode, result.stderr) == (3, "no\n"), result
    assert result.stdout.startswith(f"{account}\n{server.work}\n")
    assert "deep blue it's $HOME\n" in result.stdout
    assert result.stdout == user.cli.attempt("exec", job, *command, stdin="typed").stdout
    entry = server.cli.json("audit", "--action=openSsh")["entries"][0]
    assert (entry["user"], entry["object"]) == (account, f"workloads/{job}")


def test_a_terminal_keeps_no_history(server, cli):
    job = server.submit(FOREVER, env={"HOME": str(server.work)}).wait_for_log()
    use_terminal(cli, job)

    assert not list(server.work.glob(".*"))


def test_files_are_copied_by_scp_and_rsync(server, ssh):
    require(shutil.which("rsync"), "rsync")
    copy_both_ways(ssh, "new")
    copy_both_ways(ssh, "old", "-O")
    ssh.program("rsync")("-a", "-e", f"ssh -F {ssh.config}", "tree/", f"{ssh.host}:synced")

    for name in ("new", "old", "synced"):
        subprocess.run(["diff", "-r", ssh.directory / "tree", server.work / name], check=True)


def test_sftp_has_all_its_commands(server, ssh):
    (ssh.directory / "one").write_text("first part\n")
    script = """pwd\nmkdir d\nput -f one d/one\nrename d/one d/two\nchmod 640 d/two
        ln -s two d/soft\nln d/two d/hard\n!echo second >> one\nreput one d/two\nls -l d\ndf
        get d/soft back\nrm d/hard\nmkdir gone\nrmdir gone\n-get missing\n-rmdir d"""

    result = ssh.program("sftp").attempt("-F", ssh.config, "-b", "-", ssh.host, stdin=script)

    assert result.returncode == 0, result
    assert f"Remote working directory: {server.work}\n" in result.stdout
    assert re.search(r"-rw-r----- +2 .* 18 .* two\n", result.stdout)
    assert "not found" in result.stderr and "remote rmdir" in result.stderr.lower()
    assert (ssh.directory / "back").read_text() == "first part\nsecond\n"
    assert sorted(path.name for path in server.work.rglob("*")) == ["d", "soft", "two"]


def test_an_editor_gets_a_shell_on_its_input_and_forwarding(server, ssh):
    """As VS Code does: a script goes to `bash`, which starts a server that is reached by -D."""
    local, socks, remote = free_port(), free_port(), free_port()
    server.write("page", "served\n")
    options = ["-F", ssh.config, "-T", "-D", socks, "-L", f"{local}:localhost:{remote}"]
    with ssh.program("ssh").spawn(*options, ssh.host, "bash", stdin=subprocess.PIPE) as client:
        start = f"setsid python3 -um http.server -b 127.0.0.1 {remote} 2>/dev/null & echo $!\n"
        client.stdin.write(start.encode())
        client.stdin.flush()
        pid = int(client.stdout.readline())
        assert b"Serving" in client.stdout.readline()
        for port in (local, socks):
            with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
                reader = connection.makefile("rb")
                if port == socks:
                    connection.sendall(b"\4\1" + remote.to_bytes(2, "big") + b"\x7f\0\0\1\0")
                    assert reader.read(8)[1] == 90
                connection.sendall(b"GET /page HTTP/1.0\r\n\r\n")
                assert reader.read().endswith(b"served\n")
        client.kill()

    def helpers():
        names = [Path(f"/proc/{each}/comm") for each in processes_using(server.directory)]
        return [name for name in names if name.exists() and "ssh" in name.read_text()]

    wait_until(lambda: not is_alive(pid) and not helpers(), "the session's processes to end")


def test_a_session_does_not_hold_up_a_stop(server, cli):
    job = server.submit(FOREVER, gracePeriod="1h", env={"HOME": str(server.work)}).wait_for_log()

    with Terminal(cli, "ssh", job) as terminal:
        terminal.type("echo in-$?\n")
        terminal.expect("in-0")
        cli("stop", job)
        job.wait_for("Stopped")
        assert terminal.wait() == 255


def test_the_entries_win_over_a_persons_own_settings(ssh):
    known = ssh.directory / "known_hosts"
    with ssh.config.open("a") as config:
        config.write(f"""Host *
            StrictHostKeyChecking yes\nUserKnownHostsFile {known}\nUser somebody\nBatchMode yes
            ControlMaster auto\nControlPath {ssh.directory}/master\nControlPersist 1h
            ProxyJump 127.0.0.1:1\nRemoteCommand tmux\nForwardAgent yes\n""")

    result = ssh.program("ssh").attempt("-F", ssh.config, ssh.host, "echo $COLOUR")

    assert (result.returncode, result.stdout, result.stderr) == (0, "deep blue\n", "")
    assert os.listdir(ssh.directory) == ["config"]


def test_the_entries_find_the_server_and_hold_no_token(server, job):
    token = server.token()
    by_url = OpenSsh(server.remote_cli(token), job)
    assert "DROVER_TOKEN" in server.remote_cli(token).attempt("ssh-config", job).stderr
    assert by_url("echo $COLOUR", env={"DROVER_TOKEN": token}) == "deep blue\n"

    home = server.directory / "it's 100% #mine"
    (home / ".config/drover").mkdir(parents=True)
    login = {"url": server.url, "user": "me", "token": token}
    (home / ".config/drover/login.json").write_text(json.dumps(login))
    by_login = OpenSsh(Cli(server.cli.binary, server.work, {"HOME": str(home)}), job)
    assert by_login("echo $COLOUR", env={"DROVER_HOME": "/nowhere"}) == "deep blue\n"
    assert token not in by_url.config.read_text() + by_login.config.read_text()


def test_a_name_is_a_hosts_only_if_it_is_plain(server, cli):
    plain = server.submit(FOREVER, name="Train.2").wait_for_log()
    odd = server.submit(FOREVER, name="a'b%h*").wait_for_log()

    def hosts(*workloads):
        return sorted(each["host"] for each in cli.json("ssh-config", *workloads)["hosts"])

    assert hosts() == [f"drover-{plain}", f"drover-{odd}"]
    assert hosts("Train.2", "a'b%h*") == [f"drover-{odd}", "drover-Train.2"]
    assert OpenSsh(cli, "Train.2")("echo in") == cli("ssh", "a'b%h*", "--", "echo", "in") == "in\n"


def test_a_missing_sshd_is_named(start_server):
    server = start_server(ssh={"enabled": True, "sshd": "/no/such/sshd"})
    job = server.submit(FOREVER).wait_for_log()

    assert 'ssh.sshd: "/no/such/sshd"' in server.cli.refused("ssh", job, "--", "true", status=255)
    assert re.search(r'error +ssh +ssh.sshd: "/no/such', server.cli.attempt("doctor").stdout)


@pytest.mark.parametrize("account", ["root", "nobody"])
def test_an_image_needs_neither_sshd_nor_scp(with_podman, account):
    user = with_podman.used_by(account)
    job = user.submit(FOREVER, image="busybox", env={"COLOUR": "blue"}).wait_for_log()
    ssh = OpenSsh(user.cli, job)

    assert ssh("cat /etc/image -; echo $COLOUR; pwd", stdin="in ") == (
        f"busybox\nin blue\n{user.work}\n"
    )
    far = f"/tmp/inside-{os.urandom(4).hex()}"
    copy_both_ways(ssh, far)
    copy_both_ways(ssh, f"{far}/old", "-O")
    assert not Path(far).exists()
    assert "No such file" in ssh.program("scp").refused("-OF", ssh.config, f"{ssh.host}:no", ".")
    assert "no container" in user.cli.refused("ssh", job, "--container=db", status=255)
    use_terminal(user.cli, job)


def test_a_failed_job_is_inspected(server):
    assert inspect_failed_job(server) == ""


def test_a_failed_container_is_inspected(with_podman):
    assert inspect_failed_job(with_podman.used_by("nobody"), image="busybox") == "busybox"
