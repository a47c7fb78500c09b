"""Commands and shells inside a running pod."""

import pytest

from harness import FOREVER, PATIENCE, is_alive, wait_until
from terminal import Terminal


@pytest.fixture
def job(server):
    env = {"GIVEN": "to the pod", "SHELL": "/bin/bash", "HOME": str(server.work)}
    job = server.submit(FOREVER, env=env, workDir="")
    job.wait_for("Running")
    return job.wait_for_log()


def test_exec_has_the_pods_directory_and_environment_and_its_own_streams(cli, job):
    command = 'pwd; echo "$GIVEN $DROVER_ID"; echo apart >&2; exit 5'
    result = cli.attempt("exec", job, "--", "sh", "-c", command)

    assert result.stdout == f"{job.get()['workDir']}\nto the pod {job}\n"
    assert (result.stderr, result.returncode) == ("apart\n", 5)
    assert job.log() == "ready\n"
    assert job.get()["phase"] == "Running"


def test_exec_carries_much_input_and_output_at_once_over_tcp(server, job):
    text = "".join(f"{number}\n" for number in range(1_000_000))

    assert server.remote_cli()("exec", job, "--", "cat", stdin=text) == text


def test_exec_runs_as_the_pods_owner_even_for_an_administrator(server, accounts):
    job = server.submit_by_cli("--", "sh", "-c", FOREVER, cli=server.cli_as(accounts[0]))
    job.wait_for("Running")

    assert server.cli("exec", job, "--", "id", "-un") == f"{accounts[0]}\n"


def test_exec_names_a_program_that_is_missing(cli, job):
    assert "no-such-program" in cli.refused("exec", job, "--", "no-such-program", status=127)


def test_exec_needs_a_running_pod(server, cli):
    job = server.submit("true")
    job.wait()

    assert "completed" in cli.refused("exec", job, "--", "true").lower()


@pytest.mark.parametrize("ending", ["the client dies", "the pod is stopped"])
def test_what_exec_started_does_not_outlive_it(cli, job, ending):
    command = ["sh", "-c", "sleep 1000 & echo $$ $!; wait"]
    with cli.following("exec", job, "--", *command) as (client, seen):
        pids = wait_until(seen, "the command").split()
        if ending == "the client dies":
            client.kill()
        else:
            cli("stop", job)
        assert client.wait(PATIENCE) != 0

    wait_until(lambda: not any(map(is_alive, pids)), "the command to end")


def test_shell_is_a_real_terminal(cli, job):
    with Terminal(cli, "shell", job, columns=97) as terminal:
        terminal.type('echo "[$(stty size) $TERM $GIVEN]"\n')
        terminal.expect("[24 97 xterm to the pod]")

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
