"""The audit log: what is entered, what is kept out of it, and who may read it."""

import contextlib
import csv
import http.client
import io
import json
import re
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from harness import FOREVER, PATIENCE, Api, wait_until
from terminal import Terminal
from test_people import OTHER_PASSWORD, PASSWORD, code_of, redeem, sign_in

HUSH = "hush-7f3a9c41d0"
POSTS_THAT_CHANGE_NOTHING = (
    "tryWorkload",
    "tryProfile",
    "advise",
    "beginOidcFlow",
    "pollOidcFlow",
    "tryCopy",
    "exportAdvice",
    "readSpecs",
    "readTable",
    "createPass",
)


def entries(server, **query):
    """Oldest first."""
    return server.api.get("audit", **{"limit": 10_000, **query})["entries"][::-1]


def shown(server, *fields, **query):
    return [tuple(entry[field] for field in fields) for entry in entries(server, **query)]


def test_every_route_that_changes_something_is_entered_and_no_other(server):
    server.submit("true").wait()
    operations = [
        (method.upper(), path, operation)
        for path, item in server.api.get("openapi.json")["paths"].items()
        for method, operation in item.items()
        if operation["operationId"] != "shutDown"
    ]
    outcomes = set()
    for method, path, operation in sorted(operations, key=lambda each: each[0] == "DELETE"):
        action = operation["operationId"]
        before = len(entries(server, action=action))
        status = server.api.request(method, re.sub(r"{\w+}", "1", path)).status
        added = [entry["outcome"] for entry in entries(server, action=action)[before:]]

        reads = method == "GET" and "200" in operation["responses"]  # A WebSocket has only 101.
        if (reads or action in POSTS_THAT_CHANGE_NOTHING) and status not in (401, 403):
            assert added == [], action
        else:
            assert added == ["done" if status < 400 else "refused"], (action, status)
        outcomes.update(added)
    assert outcomes == {"done", "refused"}

    server.api.post("shutdown")
    server.process.wait(PATIENCE)
    assert shown(server.start(), "outcome", action="shutDown") == [("done",)]


def test_an_entry_names_its_object_its_project_and_what_changed(server, cli, api):
    cli("project", "create", "vision")
    api.succeed("PATCH", "projects/vision", {"weight": 3})
    cli("user", "create", "ann", "--email", "ann@example.org")
    cli("project", "add-member", "vision", "ann")
    cli("credit", "grant", "vision", 100)
    job = server.submit(FOREVER, name="resnet", project="vision")
    cli("stop", "resnet")
    copy = job.post("copy", {"command": "true", "project": "default"})["id"]
    token = api.post("tokens", {"user": "ann", "readOnly": True})["id"]
    cli("secret", "set", "key", "-p", "vision", stdin=HUSH)

    assert shown(server, "action", "object", "project") == [
        ("createProject", "projects/vision", "vision"),
        ("updateProject", "projects/vision", "vision"),
        ("createUser", "users/ann", None),
        ("addMember", "projects/vision/members/ann", "vision"),
        ("grantCredit", "projects/vision", "vision"),
        ("submitWorkload", f"workloads/{job}", "vision"),
        ("stopWorkload", f"workloads/{job}", "vision"),
        ("copyWorkload", f"workloads/{copy}", "default"),
        ("createToken", f"tokens/{token}", None),
        ("setProjectSecret", "projects/vision/secrets/key", "vision"),
    ]
    summaries = dict(shown(server, "action", "summary"))
    assert summaries["updateProject"] == "weight=3"
    assert summaries["grantCredit"] == "amount=100.000000"
    assert summaries["submitWorkload"] == "command workDir name=resnet project=vision"
    assert summaries["copyWorkload"] == f"copyOf={job} command project=default"
    assert summaries["createToken"] == "user=ann readOnly=true"


def test_an_entry_says_who_acted_how_they_were_known_and_from_where(server, accounts):
    server.cli_as(accounts[0])("secret", "set", "x", stdin=HUSH)
    redeem(server, server.cli("user", "invite", "ann"))
    ann = Api(server.url, sign_in(server).json["token"])
    token = ann.post("tokens")
    Api(server.url, token["token"]).succeed("PUT", "secrets/x", b"value")
    session = next(each for each in ann.get("tokens")["tokens"] if each["kind"] == "session")

    assert shown(server, "action", "knownBy", "token", "source", user="ann") == [
        ("redeemLink", "none", None, "127.0.0.1"),
        ("signIn", "none", None, "127.0.0.1"),
        ("createToken", "session", session["id"], "127.0.0.1"),
        ("setSecret", "token", token["id"], "127.0.0.1"),
    ]
    uid = server.cli_as(accounts[0]).popen_options([])["user"]
    assert shown(server, "knownBy", "source", user=accounts[0]) == [("socket", f"uid {uid}")]


def test_nothing_private_is_entered(server, cli, api):
    link = cli("user", "invite", "ann").strip()
    redeem(server, link)
    redeem(server, link)
    sign_in(server, user=PASSWORD)
    session = sign_in(server).json["token"]
    ann = Api(server.url, session)
    seed = ann.post("me/totp")["secret"]
    recovery = ann.post("me/totp/confirm", {"code": code_of(seed)})["recoveryCodes"][0]
    ann.post("me/totp/disable", {"code": recovery})
    ann.succeed("PUT", "me/password", {"currentPassword": PASSWORD, "password": OTHER_PASSWORD})
    ann.request("DELETE", f"tokens/{session}")
    cli("secret", "set", "key", stdin=HUSH)
    script = server.write("job.sh", f"#!/bin/sh\n# {HUSH}\n{FOREVER}\n")
    job = server.submit_by_cli("-f", script, "-e", f"A={HUSH}", env={"B": HUSH}).wait_for_log()
    cli("exec", job, "--", "echo", HUSH)
    api.succeed("PUT", f"{job.route}/files/content", HUSH.encode(), path="note")
    api.request("POST", "workloads", {"command": f"echo {HUSH}", "env": HUSH})

    everything = cli("audit", "--csv")
    assert len(everything.splitlines()) == 16
    for text in (HUSH, PASSWORD, OTHER_PASSWORD, link.partition("#")[2], session, seed, recovery):
        assert text not in everything


def test_a_command_or_a_terminal_is_entered_before_it_starts(server, cli):
    job = server.submit_for_a_shell()
    inside = ["env", f"DROVER_HOME={server.home}", cli.binary, "audit", "--action=exec", "--json"]

    (own,) = json.loads(cli("exec", job, "--", *inside))["entries"]
    assert own["object"] == f"workloads/{job}"
    assert own["summary"] == "program=env arguments=5 terminal=false"
    with Terminal(cli, "shell", job) as terminal:
        terminal.type("exit 3\n")
        assert terminal.wait() == 3
    assert shown(server, "summary", "outcome", action="exec")[1:] == [("terminal=true", "done")]


def test_refusals_and_failed_sign_ins_are_entered(server):
    redeem(server, server.cli("user", "invite", "ann"))
    ann = Api(server.url, sign_in(server).json["token"])
    sign_in(server, "wrong")
    sign_in(server, user="nobody-at-all")
    Api(server.url, "guess").request("GET", "workloads")
    ann.request("POST", "users/root/deactivate")
    for route in ("audit", "audit.csv"):
        assert ann.request("GET", route).status == 403

    assert shown(server, "user", "action", "object", "error", outcome="refused") == [
        (None, "signIn", "users/ann", "Unauthenticated"),
        (None, "signIn", "", "Unauthenticated"),
        (None, "listWorkloads", "", "Unauthenticated"),
        ("ann", "deactivateUser", "users/root", "Forbidden"),
        ("ann", "listAudit", "", "Forbidden"),
        ("ann", "exportAudit", "", "Forbidden"),
    ]


def test_strangers_beyond_their_ration_are_only_counted(server):
    address = urlsplit(server.url).netloc
    for host in range(2, 10):
        source = (f"127.0.0.{host}", 0)
        with contextlib.closing(http.client.HTTPConnection(address, source_address=source)) as one:
            for _ in range(40):
                one.request("DELETE", "/api/v1/projects/" + "x" * 2000)
                one.getresponse().read()
    server.api.request("DELETE", "projects/none")

    *strangers, own = entries(server, action="deleteProject")
    assert len(strangers) == 120
    assert sum(entry["source"] == "127.0.0.2" for entry in strangers) == 30
    assert max(len(json.dumps(entry)) for entry in strangers) < 1000
    assert own["object"] == "projects/none"
    assert shown(server, "summary", action="omitEntries") == [("count=200",)]


def test_a_repeat_with_the_same_key_is_no_second_change(server, api):
    for _ in range(2):
        api.request("POST", "workloads", {"command": "true"}, {"Idempotency-Key": "once"})

    assert shown(server, "action") == [("submitWorkload",)]


def test_a_submission_and_its_entry_outlast_a_kill_together(server, api):
    acknowledged = []

    def submit_until_cut():
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                acknowledged.append(server.submit("true", hold=True).id)

    for goal in (40, 80, 120):
        with ThreadPoolExecutor(4) as pool:
            senders = [pool.submit(submit_until_cut) for _ in range(4)]
            wait_until(lambda goal=goal: len(acknowledged) >= goal, "submissions")
            server.kill()
        assert [sender.result() for sender in senders] == [None] * 4
        server.start()
    api.post("users", {"name": "ann"})
    server.kill()
    server.start()

    stored = sorted(report["id"] for report in server.list())
    assert set(acknowledged) <= set(stored)
    assert shown(server, "object") == [*((f"workloads/{n}",) for n in stored), ("users/ann",)]


def test_reloads_by_a_signal_and_by_saving_the_file_are_entered(server):
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: entries(server), "the first reload")
    server.write_config("listen: [")
    wait_until(lambda: len(entries(server)) == 2, "the second reload")

    assert shown(server, "action", "knownBy", "source", "outcome") == [
        ("reload", "server", "SIGHUP", "done"),
        ("reload", "server", "file", "refused"),
    ]


def test_the_list_is_filtered_and_paged(server, cli):
    def objects(*flags):
        return [entry["object"] for entry in cli.json("audit", *flags)["entries"]]

    for name in ("a", "a_b"):
        cli("project", "create", name)
    cli("project", "add-member", "a", "ann")
    array = server.submit(FOREVER, array="1-2", hold=True)
    cli("resume", array.run(2))
    times = [entry["at"] for entry in entries(server)]

    assert objects("--project", "a") == ["projects/a/members/ann", "projects/a"]
    assert objects("--object", "projects/a") == objects("--project", "a")
    assert objects("--object", array.route) == [array.run(2).route, array.route]
    assert objects("--action", "createProject", "--limit", 1, "--offset", 1) == ["projects/a"]
    assert objects("--user", "ann") == objects("--until", "1h") == []
    assert len(objects("--since", "1h")) == 5
    assert len(objects("--since", times[2])) == sum(time >= times[2] for time in times)
    assert len(objects("--until", times[2])) == sum(time < times[2] for time in times)
    assert "addMember" in cli("audit").splitlines()[3]
    assert "did you mean stopWorkload" in cli.refused("audit", "--action", "stopworkload")
    assert "--since" in cli.refused("audit", "--since", "yesterday", status=2)


def test_the_export_has_every_row_and_no_formula(server, api):
    api.request("DELETE", "projects/=1+1")
    api.request("DELETE", "projects/%1B[2J%0Aforged")
    for _ in range(1000):
        api.post("uploads", b"", name="empty")

    rows = list(csv.DictReader(io.StringIO(api.succeed("GET", "audit.csv").body.decode())))
    assert [int(row["id"]) for row in rows] == list(range(1002, 0, -1))
    assert list(rows[0]) == list(entries(server, limit=1)[0])
    assert rows[-1]["project"] == "'=1+1"
    assert rows[-2]["project"].isprintable()


def test_a_backup_has_the_log_and_the_database_refuses_to_change_it(server, new_server, sandbox):
    server.cli("project", "create", "vision")
    server.cli("project", "delete", "vision")
    server.cli("backup", sandbox / "backup.tar.gz")
    restored = new_server()
    restored.cli("restore", sandbox / "backup.tar.gz")

    (path,) = restored.home.glob("store/*.db")
    with contextlib.closing(sqlite3.connect(path)) as database:
        for statement in ("DELETE FROM audit", "UPDATE audit SET user = 'other'"):
            with pytest.raises(sqlite3.IntegrityError, match="only grows"):
                database.execute(statement)
    assert entries(restored.start()) == entries(server, project="vision")
