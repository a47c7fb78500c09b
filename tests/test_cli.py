"""Help, usage errors, and how output suits a terminal or a pipe."""

import json
import re
import subprocess
import unicodedata

import pytest

from harness import PATIENCE
from terminal import Terminal

COMMANDS = """
    server up down status doctor reload backup restore submit run check list get events pods logs
    runs files tail cp wait stop resume restart update copy delete exec shell why usage
"""
VERBS = {
    "token": "create list revoke",
    "project": "create update list get delete add-member remove-member",
    "department": "create update list get delete",
    "credit": "balance list grant withdraw refund transfer close update statement",
    "type": "list update",
    "node": "list drain undrain",
    "pool": "list",
    "queue": "list",
    "license": "list",
    "profile": "get list stop",
}
WITH_VERBS = [f"{noun} {verb}" for noun, verbs in VERBS.items() for verb in verbs.split()]
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def width(line):
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in line)


def shown_by(cli, *arguments, **options):
    with Terminal(cli, *arguments, **options) as terminal:
        assert terminal.wait() == 0, terminal.screen()
        return terminal.screen()


def test_every_command_is_listed_and_has_help_with_an_example(offline):
    overview = offline.cli("--help")
    for command in COMMANDS.split() + WITH_VERBS:
        assert re.search(rf"\b{command}\b", overview)
        examples = offline.cli(*command.split(), "--help").partition("Example")[2]
        assert f"drover {command}" in examples


def test_version(offline):
    assert re.search(r"\d+\.\d+\.\d+", offline.cli("--version"))


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [(["sumbit"], "submit"), (["submit", "--gups", "1", "--", "true"], "--gpus")],
)
def test_a_slip_is_wrong_usage_with_a_suggestion(offline, arguments, suggestion):
    error = offline.cli.refused(*arguments, status=2)

    assert "did you mean" in error.lower()
    assert suggestion in error


@pytest.mark.parametrize("arguments", [["submit"], ["get"], ["logs", "1", "--tail", "many"]])
def test_wrong_usage_exits_with_2(offline, arguments):
    assert offline.cli.refused(*arguments, status=2)


def test_a_misspelt_name_gets_a_suggestion(server, cli):
    server.submit("true", name="resnet")

    assert "resnet" in cli.refused("get", "resent")


def test_with_no_server_the_error_says_how_to_start_one(offline):
    assert "drover up" in offline.cli.refused("submit", "--", "true")


def test_flags_override_the_file(server):
    server.write("job.yaml", "name: file\ncommand: echo $A $B\nenv: {A: file, B: file}\n")
    job = server.submit_by_cli("-f", "job.yaml", "--name", "flag", "-e", "B=flag")

    assert job.output() == "file flag\n"
    assert job.get()["name"] == "flag"


def test_json_is_the_apis_reply_and_nothing_else(server, cli, api):
    submitted = json.loads(cli("submit", "--json", "--", "true"))
    cli("wait", submitted["id"])

    assert cli.json("get", submitted["id"]) == api.get(f"workloads/{submitted['id']}")
    assert cli.json("list") == api.get("workloads")
    assert cli.json("pool", "list") == api.get("pools")


@pytest.mark.parametrize("columns", [50, 80])
def test_a_table_fits_the_terminal_and_is_whole_in_a_pipe(server, cli, columns):
    names = ["long-" * 30, "模型" * 30]
    for name in names:
        server.submit("true", name=name).wait()

    lines = COLOUR.sub("", shown_by(cli, "list", columns=columns)).splitlines()
    assert max(map(width, lines)) <= columns
    assert sum("Completed" in line for line in lines) == 2
    assert all(name in cli("list") for name in names)


def test_colour_appears_only_on_a_terminal_that_wants_it(server, cli):
    server.submit("false").wait()

    assert COLOUR.search(shown_by(cli, "list"))
    assert not COLOUR.search(shown_by(cli, "list", env={"NO_COLOR": "1"}))
    assert not COLOUR.search(shown_by(cli, "list", "--json"))
    assert "\x1b" not in cli("list", env={"TERM": "xterm"})


def test_one_users_text_cannot_steer_anothers_terminal(server, cli):
    job = server.submit(["\x1b]0;title\x07"])
    job.wait()

    assert "\x1b" not in cli("list") + cli("get", job) + cli("events", job)


def test_an_upload_shows_progress_only_on_a_terminal(server, cli):
    server.write("large.bin", bytes(64 << 20))
    arguments = ["submit", "--input", "large.bin", "--", "true"]

    assert "%" in shown_by(cli, *arguments)
    assert "\r" not in cli.attempt(*arguments, text=False).stderr.decode()


def test_a_closed_pipe_ends_the_output_quietly(server, cli):
    job = server.submit("seq 1 1000000")
    job.wait()
    with cli.spawn("logs", job, stderr=subprocess.PIPE) as logs:
        assert logs.stdout.readline() == b"1\n"
        logs.stdout.close()
        logs.wait(PATIENCE)
        assert logs.stderr.read() == b""


def test_a_field_at_the_wrong_level_is_pointed_to_its_place(offline):
    offline.write("job.yaml", "command: 'true'\ngpus: 2\n")

    assert "did you mean resources.gpus?" in offline.cli.refused("check", "job.yaml")


@pytest.mark.parametrize("flags", [[], ["--json"], ["--nodes", "2"]])
def test_run_says_once_why_a_command_did_not_start(cli, flags):
    with Terminal(cli, "run", *flags, "--", "absent") as terminal:
        assert terminal.wait() == 127
        *said, last = terminal.screen().partition("(LaunchFailure)")
        assert 'cannot run "absent"' in said[0]
        assert "It did not start" in last.splitlines()[0]
        assert "cannot run" not in last.splitlines()[0]


def test_why_a_command_did_not_start_is_not_lost_with_redirected_output(cli):
    assert cli.refused("run", "--", "absent", status=127).count('cannot run "absent"') == 1
