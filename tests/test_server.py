"""Starting, stopping and configuring the server."""

import contextlib
import os
import signal
import socket
import sqlite3
from urllib.parse import urlsplit

import pytest

from harness import FOREVER, UNTIL_RELEASED, Api, is_alive, outcome, wait_until


def test_up_and_down_leave_workloads_running(offline):
    server, cli = offline.configure(), offline.cli
    assert "drover up" in cli.refused("status")

    started = cli.attempt("up")
    assert server.url in started.stdout + started.stderr
    status = cli.json("status")
    cli("up")
    assert cli.json("status")["pid"] == status["pid"]
    job = server.submit(f"{UNTIL_RELEASED}; echo done").wait_for_log()

    cli("down")
    assert not is_alive(status["pid"])
    cli.refused("status")
    job.release()
    cli("up")

    assert job.output() == "ready\ndone\n"


def test_with_no_configuration_the_machine_is_the_default_pool_on_loopback(offline):
    server = offline.start("--listen", "127.0.0.1:0")
    (pool,) = server.api.get("pools")["pools"]

    assert (pool["name"], pool["engine"]) == ("default", "local")
    assert 0 < server.node()["capacity"]["cpus"] <= len(os.sched_getaffinity(0))
    assert server.node()["capacity"]["memory"] != "0"
    assert [queue["name"] for queue in server.api.get("queues")["queues"]] == ["default"]
    assert server.cli("run", "--", "echo", "hello") == "hello\n"


def test_up_takes_a_free_port_when_the_default_is_busy(offline):
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # It may be busy already.
            stack.enter_context(socket.create_server(("127.0.0.1", 7420)))
        offline.cli("up")

    address = urlsplit(offline.url)
    assert address.hostname == "127.0.0.1"
    assert address.port != 7420
    assert Api(offline.url).request("GET", "/healthz").status == 200


@pytest.mark.parametrize("command", ["server", "up"])
def test_a_busy_port_that_was_asked_for_is_an_error(offline, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        offline.configure(listen=address)

        assert address in offline.cli.refused(command)


def test_listening_off_loopback_needs_a_setting(offline):
    error = offline.cli.refused("server", "--listen", "0.0.0.0:0")

    assert "TLS" in error
    assert "allowPlainHttp" in error


def test_a_second_server_on_one_home_is_refused_and_harms_nothing(server):
    error = server.cli.refused("server")

    assert str(server.process.pid) in error
    assert server.cli("run", "--", "echo", "unharmed") == "unharmed\n"


def test_a_newer_database_is_refused_and_left_as_it_is(server):
    server.stop()
    path = server.home / "store/drover.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone()[0] >= 1
        database.execute("PRAGMA user_version = 9999")
    before = path.read_bytes()

    assert "newer" in server.cli.refused("server")
    assert "newer" in server.cli.refused("up")
    assert path.read_bytes() == before


def test_a_home_too_deep_for_a_socket_address_works(new_server, sandbox):
    home = sandbox / ("deep" * 20) / ("deeper" * 10)
    home.mkdir(parents=True)
    server = new_server(home=home).configure()
    (sandbox / "short").symlink_to(home)
    server.see_home_at(sandbox / "short")
    job = server.start().submit(FOREVER).wait_for_log()

    assert server.cli("exec", job, "--", "echo", "deep") == "deep\n"


@pytest.mark.parametrize("way", ["saving", "command", "signal"])
def test_the_configuration_is_reloaded_without_a_restart(start_server, way):
    server = start_server(cpus=1)
    running = server.submit(FOREVER).wait_for_log()
    waiting = server.submit("echo started")
    waiting.wait_for("Pending", reason="Resources")

    server.configure(cpus=2)
    if way == "command":
        server.cli("reload")
        assert server.node()["capacity"]["cpus"] == 2
    elif way == "signal":
        server.process.send_signal(signal.SIGHUP)

    assert waiting.output() == "started\n"
    running.wait_for("Running", attempt=1)


def test_a_faulty_configuration_leaves_the_old_one_in_force(server, cli):
    server.write_config("pools:\n  - name: default\n    engine: local\n    cpu: 4\n")

    error = cli.refused("reload")
    assert "config.yaml:4" in error
    assert "cpus" in error
    status = cli.attempt("status")
    assert "config.yaml:4" in status.stdout + status.stderr
    assert server.node()["capacity"]["cpus"] == 16

    server.configure(cpus=4)
    wait_until(lambda: not server.api.get("status")["warnings"], "the warning to go")


def test_a_pool_that_shrinks_keeps_what_runs_and_explains_what_no_longer_fits(server):
    running = server.submit(FOREVER, resources={"cpus": 16}).wait_for_log()
    waiting = server.submit("true", resources={"cpus": 8})

    server.configure(cpus=4).cli("reload")

    waiting.wait_for("Pending", reason="NeverFits")
    assert outcome(running.get()) == ("Running", None, None)


def test_the_configuration_may_lie_elsewhere(offline):
    file = offline.write("other.yaml", "listen: 127.0.0.1:0\nqueues: [{name: long}, {name: short}]")
    server = offline.start("--config", file)

    assert server.submit("true").get()["queue"] == "long"


def test_doctor_needs_no_server_and_says_how_to_mend_the_configuration(offline):
    offline.configure()
    assert offline.cli("doctor")

    offline.write_config("listen: 127.0.0.1:0\nlimits:\n  logSize: 100\n")
    result = offline.cli.attempt("doctor")

    assert result.returncode == 1
    assert "config.yaml:3" in result.stdout
    assert "config.yaml:3" in offline.cli.refused("server")
