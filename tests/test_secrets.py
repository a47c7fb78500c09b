"""Secrets and captured environments: sealed at rest, and shown only to the workload."""

import base64
import contextlib
import json
import os
import random
import signal
import sqlite3
from pathlib import Path

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, outcome, process_status, wait_until
from terminal import Terminal

VALUE = "hunter2-7f3a9c41d0"
SHOW = ["--secret", "TOKEN=token", "--", "printenv", "TOKEN"]


def files_with(directory, text):
    found = []
    for path in directory.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            if path.is_file() and text.encode() in path.read_bytes():
                found.append(path)
    return found


def command_lines():
    lines = b""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines += path.read_bytes()
    return lines


def names(cli, *flags):
    listed = cli.json("secret", "list", *flags)["secrets"]
    return [(each["name"], each["user"] or each["project"]) for each in listed]


def test_a_value_reaches_the_workload_and_nothing_else(server, cli, api):
    said = cli("secret", "set", "token", "--json", stdin=VALUE + "\n")
    command = f'test "${{#TOKEN}} ${{#MINE}}" = "18 22" && {{ {FOREVER}; }}'
    job = server.submit_by_cli(
        "--secret", "TOKEN=token", "--", "bash", "-c", command, env={"MINE": VALUE + "-env"}
    ).wait_for_log()

    assert cli("exec", job, "--", "printenv", "TOKEN") == VALUE + "\n"
    said += cli("secret", "list") + cli("get", job) + cli("get", job, "--yaml")
    said += str([job.get(), job.get("events"), job.get("pods"), api.get("secrets")])
    assert VALUE not in said
    assert VALUE.encode() not in command_lines()
    assert files_with(server.directory, VALUE) == []
    assert api.request("GET", "secrets/token").status == 405


def test_a_secret_file_is_the_owners_alone_and_goes_with_the_pod(server, accounts):
    owner, other = map(server.cli_as, accounts)
    owner("secret", "set", "key", stdin=VALUE)
    command = ["--", "sh", "-c", f'echo "$KEY" > path; {UNTIL_RELEASED}']
    job = server.submit_by_cli("--secret-file", "KEY=key", *command, cli=owner).wait_for_log()
    path = Path(server.lines_of("path")[0])

    assert owner("run", "--", "cat", path) == VALUE
    assert "Permission denied" in other.attempt("run", "--", "cat", path).stdout
    assert files_with(server.directory, VALUE) != []
    job.release()
    job.wait()
    assert not path.parent.exists()


@pytest.mark.parametrize("server_is_away", [False, True])
def test_a_lost_runner_leaves_no_secret_file(server, cli, server_is_away):
    cli("secret", "set", "key", stdin=VALUE)
    job = server.submit(FOREVER, secretFiles={"KEY": "key"}).wait_for_log()
    runner = int(process_status(job.wait_for("Running")["engineId"])["PPid"])
    assert len(files_with(server.home, VALUE)) == 1

    if server_is_away:
        server.kill()
    os.kill(runner, signal.SIGKILL)
    if server_is_away:
        server.start()

    assert job.wait()["reason"] == "NodeFailure"
    wait_until(lambda: not files_with(server.home, VALUE), "the file's removal")


def test_any_bytes_up_to_the_limit_arrive_in_a_file(server, cli, api):
    value = "\0\U0010ff80".encode() + random.Random(1).randbytes(65536 - 6) + b"\n"
    cli("secret", "set", "blob", "--from-file", server.write("blob", value))

    job = server.submit('base64 "$BLOB"', secretFiles={"BLOB": "blob"})
    assert base64.b64decode(job.output()) == value
    assert "NUL" in cli.refused("submit", "--secret", "BLOB=blob", "--", "true")
    many = [f"--secret-file=F{number}=blob" for number in range(5)]
    assert "together are over" in cli.refused("submit", *many, "--", "true")
    assert api.request("PUT", "secrets/blob", value + b"x").refusal == (413, "TooLarge")
    assert "64Ki" in cli.refused("secret", "set", "blob", stdin="x" * 200_000)


def test_only_a_single_line_loses_its_line_end(cli):
    for given, kept in [("one\n", "one"), ("one\r\n", "one"), ("a\nb\n", "a\nb\n")]:
        cli("secret", "set", "token", stdin=given)
        assert cli("run", *SHOW) == kept + "\n"


def test_what_cannot_be_seen_around_a_token_gets_a_warning(server, cli):
    def warning(content):
        return cli.attempt("secret", "set", "x", "--from-file", server.write("x", content)).stderr

    for content in (f"{VALUE}\n", f"{VALUE} ", f"{VALUE}\r\n\r\n"):
        assert "line ends" in warning(content)
    for encoding in ("utf-8-sig", "utf-16"):
        assert "byte order mark" in warning(VALUE.encode(encoding))
    assert warning(VALUE) == warning("a\nb\n") == warning(b"\x00\x01\n") == ""
    assert VALUE not in warning(f"{VALUE}\n")


def test_a_terminal_is_asked_without_echo(cli):
    with Terminal(cli, "secret", "set", "token") as terminal:
        terminal.expect("token: ")
        terminal.type(VALUE + "\n")
        assert terminal.wait() == 0
        assert VALUE not in terminal.screen()
        assert terminal.is_as_it_was()
    assert cli("run", *SHOW) == VALUE + "\n"


def test_pasting_several_lines_sets_nothing(cli):
    with Terminal(cli, "secret", "set", "key") as terminal:
        terminal.expect("key: ")
        terminal.type("first\nsecond\n")
        assert terminal.wait() == 1
        terminal.expect("--from-file")
    assert names(cli) == []


def test_bad_input_is_refused_without_repeating_a_value(cli):
    assert VALUE not in cli.refused("secret", "set", "token", VALUE, status=2)
    assert VALUE not in cli.refused("secret", "set", f"token={VALUE}", stdin="x", status=2)
    assert "empty" in cli.refused("secret", "set", "token")
    assert "no secret" in cli.refused("secret", "delete", "token")
    assert "no project" in cli.refused("secret", "set", "token", "-p", "nowhere", stdin="x")
    assert "variable" in cli.refused("submit", "--secret-file", "../up=token", "true", status=2)
    assert "twice" in cli.refused("submit", "-e", "TOKEN=plain", *SHOW, status=2)
    assert names(cli) == []


def test_an_unknown_secret_is_refused_by_name(server, cli):
    job = server.submit("true", hold=True)
    for words in (["submit", *SHOW], ["submit", "--dry-run", *SHOW], ["update", job, *SHOW[:2]]):
        assert "drover secret set token" in cli.refused(*words)
    assert len(server.list()) == 1


def test_values_are_read_at_each_launch(server, cli):
    cli("secret", "set", "token", stdin="first")
    job = server.submit("echo $TOKEN", secrets={"TOKEN": "token"})
    assert job.output() == "first\n"

    cli("secret", "set", "token", stdin="second")
    job.post("restart")
    assert job.output() == "second\n"

    cli("secret", "delete", "token")
    job.post("restart")
    report = job.wait()
    assert outcome(report)[:2] == ("Failed", "LaunchFailure")
    assert '"token"' in report["message"]
    assert server.holds_nothing()


def test_a_projects_secret_is_for_those_who_are_members_at_the_launch(server, cli, accounts):
    member, outsider = map(server.cli_as, accounts)
    cli("project", "create", "vision")
    cli("project", "add-member", "vision", accounts[0])
    cli("secret", "set", "token", "-p", "vision", stdin="ours")

    assert member("run", "-p", "vision", *SHOW) == "ours\n"
    assert "has a secret" in member.refused("run", *SHOW)
    assert "not a member" in cli.refused("run", "-p", "vision", *SHOW)
    assert "administrator" in member.refused("secret", "set", "token", "-p", "vision", stdin="x")
    assert (names(member), names(outsider)) == ([("token", "vision")], [])
    assert "no project" in outsider.refused("secret", "list", "-p", "vision")

    member("secret", "set", "token", stdin="mine")
    assert member("run", "-p", "vision", *SHOW) == "mine\n"
    member("secret", "delete", "token")

    held = server.submit_by_cli("--hold", "-p", "vision", *SHOW, cli=member)
    cli("project", "remove-member", "vision", accounts[0])
    held.post("resume")
    assert "not a member" in held.wait_for("Failed", reason="LaunchFailure")["message"]


def test_a_deleted_project_takes_its_secrets_along(cli):
    for project in ("kept", "gone"):
        cli("project", "create", project)
        cli("secret", "set", "token", "-p", project, stdin=VALUE)
    cli("project", "delete", "gone")
    cli("project", "create", "gone")

    assert names(cli) == [("token", "kept")]


def test_an_administrator_is_not_given_a_users_secrets(server, cli, accounts):
    owner = server.cli_as(accounts[0])
    owner("secret", "set", "token", stdin=VALUE)
    job = server.submit_by_cli(*SHOW, cli=owner)
    job.wait()

    assert names(cli) == []
    assert "has a secret" in cli.refused("copy", job)
    assert "owner" in cli.refused("update", job, "--secret", "OTHER=token")
    cli("update", job, "--retries", 1)
    cli("secret", "set", "token", stdin="the administrator's")
    assert Workload(server, int(cli("copy", job))).output() == "the administrator's\n"
    assert Workload(server, int(owner("copy", job))).output() == VALUE + "\n"


def test_an_environment_is_sealed_once_for_all_its_workloads(server):
    for value in ("same", "same", "other"):
        server.submit("true", origin={"env": {"KEY": value}}).wait()
    server.stop()

    with contextlib.closing(sqlite3.connect(server.home / "store/drover.db")) as database:
        assert database.execute("SELECT count(*) FROM environments").fetchone() == (2,)


def test_a_backup_carries_the_key(server, cli, new_server, sandbox):
    cli("secret", "set", "token", stdin=VALUE)
    assert (server.home / "vault.key").stat().st_mode & 0o777 == 0o600
    cli("backup", sandbox / "backup.tar.gz")

    restored = new_server()
    (restored.home / "vault.key").write_text("00" * 32)
    restored.cli("restore", sandbox / "backup.tar.gz")

    assert restored.start().cli("run", *SHOW) == VALUE + "\n"
    assert [old.read_text() for old in restored.home.glob("vault.key.*")] == ["00" * 32]


def test_a_lost_or_wrong_key_stops_the_server_until_it_is_given_up(server, cli):
    cli("secret", "set", "token", stdin=VALUE)
    held = server.submit("true", hold=True, origin={"env": {"KEY": "value"}})
    server.stop()
    key = server.home / "vault.key"

    for content, words in [("00" * 32, "another database"), ("00", "damaged")]:
        key.write_text(content)
        assert words in cli.refused("server")
    key.unlink()
    assert "vault.key is missing" in cli.refused("server")
    assert not key.exists()

    (server.home / "vault.key.lost").touch()
    server.start()
    assert not (server.home / "vault.key.lost").exists()
    assert "another key" in cli.refused("run", *SHOW)
    held.post("resume")
    assert "another key" in held.wait_for("Failed", reason="LaunchFailure")["message"]
    cli("secret", "set", "token", stdin="anew")
    assert cli("run", *SHOW) == "anew\n"


def test_doctor_checks_the_key_and_leaves_it_as_it_is(server, cli):
    def finding():
        findings = json.loads(cli.attempt("doctor", "--json").stdout)["findings"]
        return next(f"{f['level']} {f['message']}" for f in findings if f["check"] == "vault")

    key = server.home / "vault.key"
    original = key.read_text()
    assert finding().startswith("ok")
    key.chmod(0o644)
    assert finding() == f"error {key} is open to other accounts"
    key.unlink()
    assert "is missing" in finding()
    server.stop()
    assert "is missing" in finding()
    key.touch(0o600, exist_ok=False)
    for content, words in [("00" * 32, "another database"), ("00", "damaged"), (original, "ok ")]:
        key.write_text(content)
        assert words in finding()
