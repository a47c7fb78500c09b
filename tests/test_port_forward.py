"""`drover port-forward` carries connections to a pod's ports."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import FOREVER, PATIENCE, UNTIL_RELEASED, require
from login_node import free_port
from pod_ports import forwarding, start_echo


def send(port, content):
    connection = socket.create_connection(("127.0.0.1", port), PATIENCE)
    connection.sendall(content)
    connection.shutdown(socket.SHUT_WR)
    return connection


def echoed(port, content=b"hello"):
    with send(port, content) as connection:
        return connection.makefile("rb").read()


def refusal(process, port):
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
        assert connection.recv(1) == b""
    return next(line.decode() for line in process.stderr if b"hint:" not in line)


def test_connections_go_on_beside_one_that_is_not_read(server):
    job, port = start_echo(server)
    contents = [os.urandom(size * 100_000) for size in range(24)]

    with forwarding(server.remote_cli(), job, f"0:{port}") as (_, [local]):
        with send(local, b"flood") as stalled, ThreadPoolExecutor(8) as pool:
            assert stalled.recv(1) == b"f"
            assert list(pool.map(lambda each: echoed(local, each), contents)) == contents
        assert echoed(local) == b"hello"

    (entry,) = server.cli.json("audit", "--action=forwardPorts")["entries"]
    assert (entry["object"], entry["outcome"]) == (f"workloads/{job}", "done")


def test_it_prints_where_it_listens_and_gives_way_if_the_port_is_taken(server, cli):
    job, port = start_echo(server)

    with cli.spawn("port-forward", job, port) as process:
        address, rest = process.stdout.readline().decode().split(" ", 1)
        assert rest == f"leads to port {port} of workload {job}\n"
        assert echoed(int(address.removeprefix("127.0.0.1:"))) == b"hello"
        process.kill()
    assert "in use" in cli.refused("port-forward", job, f"{port}:{port}")


@pytest.mark.parametrize("where", ["::1", "0.0.0.0", "socket"])
def test_a_connections_name_stands_for_its_port_or_socket(server, cli, where):
    require(where != "::1" or socket.has_dualstack_ipv6(), "IPv6")
    job, _ = start_echo(server, where, connections=[{"name": "app", "socket": where == "socket"}])

    with forwarding(cli, job, "app") as (_, [local]):
        assert echoed(local) == b"hello"
    assert "did you mean app?" in cli.refused("port-forward", job, "apq")


def test_it_outlasts_a_refusal_and_restarts_of_the_server_and_the_pod(server, cli):
    job, _ = start_echo(server, connections=[{"name": "app"}])
    closed = free_port()

    with forwarding(cli, job, "app", f"0:{closed}") as (process, [local, other]):
        assert f"nothing listens on port {closed}" in refusal(process, other)
        assert echoed(local) == b"hello"
        server.kill()
        server.start()
        assert echoed(local) == b"hello"
        cli("stop", job)
        job.wait_for("Stopped")
        assert "is Stopped" in refusal(process, local)
        cli("resume", job)
        job.wait_for("Running")
        job.wait_for_log()
        assert echoed(local) == b"hello"


def test_it_ends_with_the_callers_access(server, api):
    job, port = start_echo(server)
    token = api.post("tokens", {})

    with forwarding(server.remote_cli(token["token"]), job, f"0:{port}") as (process, [local]):
        with socket.create_connection(("127.0.0.1", local), PATIENCE) as waiting:
            assert echoed(local) == b"hello"
            api.succeed("DELETE", f"tokens/{token['id']}")
            assert waiting.recv(1) == b""
        assert "token" in refusal(process, local)
        assert process.wait(PATIENCE) == 1


def test_an_open_connection_does_not_keep_a_pod(server, cli):
    _, port = start_echo(server)
    job = server.submit(UNTIL_RELEASED, gracePeriod="1h").wait_for_log()

    with forwarding(cli, job, f"0:{port}") as (_, [local]), send(local, b"flood") as stalled:
        assert stalled.recv(1) == b"f"
        job.release()
        assert job.wait()["phase"] == "Completed"


@pytest.mark.parametrize("where", ["127.0.0.1", "0.0.0.0", "::1"])
def test_another_accounts_listener_is_refused(server, accounts, where):
    require(where != "::1" or socket.has_dualstack_ipv6(), "IPv6")
    stranger, user = (server.used_by(account) for account in accounts)
    theirs, port = start_echo(stranger, where)
    job = user.submit(FOREVER).wait_for_log()

    with forwarding(user.cli, job, f"0:{port}") as (process, [local]):
        assert "is held by another account" in refusal(process, local)
    with forwarding(stranger.cli, theirs, f"0:{port}") as (_, [local]):
        assert echoed(local) == b"hello"
    assert user.cli.refused("port-forward", theirs, port) == user.cli.refused("shell", theirs)


def test_bad_input_is_refused_before_anything_listens(server, cli):
    job = server.submit(["true"])
    job.wait()

    for text in ("0", "65536", "80:", "x:80", "1:2:3", "70000:80"):
        assert "is not [LOCAL:]REMOTE" in cli.refused("port-forward", job, text, status=2)
    assert "is Completed" in cli.refused("port-forward", job, "80")
