"""The gateway as a proxy, where it serves, and `drover connect`."""

import hashlib
import http.client
import json
import os
import socket
import subprocess
import threading
from urllib.parse import urlsplit

import pytest

from gateway_client import (
    APPLICATION,
    Visitor,
    free_ports,
    is_listening,
    read_head,
    signed_in,
    submit_application,
    url_of,
    waits_without_limit,
)
from harness import FOREVER, PATIENCE, UNTIL_RELEASED, wait_until
from test_tls import Authority

PAGE = {"Accept": "text/html"}


@pytest.fixture
def job(server):
    return submit_application(server).wait_for_log()


@pytest.fixture
def visitor(server, job):
    job.wait_for("Running")
    return Visitor(url_of(job), server.token())


def test_headers_pass_but_for_those_of_one_hop_and_drovers_own(server, visitor):
    sent = {
        "Cookie": "a=1; drover-app-other-9-0123456789ab=secret; b=2",
        "Origin": "http://elsewhere.invalid",
        "Connection": "Hop",
        "Hop": "1",
        "X-Forwarded-For": "192.0.2.1",
    }
    seen = visitor.request("GET", "/api/v1/a%20b?c=%2F", headers=sent).json

    assert seen["path"] == "/api/v1/a%20b?c=%2F"
    assert seen["headers"] == {
        "host": visitor.parts.netloc,
        "accept-encoding": "identity",
        "cookie": "a=1; b=2",
        "origin": "http://elsewhere.invalid",
        "x-forwarded-for": "127.0.0.1",
        "x-forwarded-host": visitor.parts.netloc,
        "x-forwarded-proto": "http",
    }
    headers = visitor.request("GET", "/cookies").headers
    assert (headers.get_all("Set-Cookie"), headers["Hop"]) == (["a=1", "b=2"], None)


def test_replies_of_every_framing_share_a_connection_at_each_end(visitor):
    connection = visitor.connect()

    def ask(method, path):
        connection.request(method, path, headers=visitor.headers)
        response = connection.getresponse()
        return response, response.read()

    first = json.loads(ask("GET", "/")[1])["connection"]
    head, body = ask("HEAD", "/")
    assert (int(head.headers["Content-Length"]) > 0, body) == (True, b"")
    assert ask("GET", "/release")[0].status == 204
    assert ask("GET", "/unchanged")[0].status == 304
    assert ask("GET", "/stream")[1] == b"first\nlast\n"
    assert json.loads(ask("GET", "/")[1])["connection"] == first
    assert ask("GET", "/unframed")[1] == b"until the end"
    assert ask("GET", "/garbage")[0].status == 502
    with pytest.raises(http.client.IncompleteRead):
        ask("GET", "/torn")
    connection.close()


def test_large_bodies_arrive_whole_and_may_be_refused_early(visitor):
    body = os.urandom(24 << 20)
    digest = hashlib.sha256(body).hexdigest()

    assert visitor.request("PUT", "/", body).json["digest"] == digest
    assert visitor.request("POST", "/", iter([body[:5], body[5:]])).json["digest"] == digest
    with visitor.raw("PUT /refuse", "Content-Length: 1000000000") as (_, reader):
        assert read_head(reader).startswith("HTTP/1.1 413")
    with visitor.raw("PUT /", "Content-Length: 2", "Expect: 100-continue") as (stream, reader):
        assert read_head(reader) == "HTTP/1.1 100 Continue"
        stream.sendall(b"ok")
        assert read_head(reader).startswith("HTTP/1.1 200")


def test_nothing_is_held_back_in_either_direction(visitor):
    with visitor.stream("GET", "/stream") as response:
        assert response.readline() == b"first\n"
        visitor.request("GET", "/release")
        assert response.read() == b"last\n"

    with visitor.raw("POST /echo", "Transfer-Encoding: chunked") as (stream, reader):
        read_head(reader)
        for chunk in (b"1\r\na\r\n", b"1\r\nb\r\n", b"0\r\n\r\n"):
            stream.sendall(chunk)
            assert reader.read(len(chunk)) == chunk


def test_a_silence_has_no_time_limit_but_ends_when_the_client_leaves(server, job, visitor):
    before = waits_without_limit(server)
    with visitor.raw("GET /silence"):
        job.wait_for_log("listening to silence")
        wait_until(lambda: waits_without_limit(server) - before, "a wait with no time-out")

    job.wait_for_log("the client has gone")


def test_an_upgrade_carries_raw_bytes_and_a_half_close(visitor):
    data = os.urandom(4 << 20)
    with visitor.upgraded() as (stream, reader):
        sender = threading.Thread(target=stream.sendall, args=[data])
        sender.start()
        assert reader.read(len(data)) == data
        sender.join()
        stream.shutdown(socket.SHUT_WR)
        assert reader.read() == b"bye\n"


def test_a_request_whose_end_is_in_doubt_never_reaches_the_application(visitor):
    for line, *headers in [
        ("POST /doubt", "Content-Length: 5", "Transfer-Encoding: chunked"),
        ("POST /doubt", "Transfer-Encoding: chunked", "Content-Length: 5"),
        ("POST /doubt", "Content-Length: 5", "Content-Length: 0"),
        ("POST /doubt", "Transfer-Encoding: identity"),
        ("GET /doubt", "Host: second"),
        ("GET http://elsewhere.invalid/doubt",),
    ]:
        with visitor.raw(line, *headers, body=b"0\r\n\r\n") as (_, reader):
            assert read_head(reader).startswith("HTTP/1.1 400"), headers

    kept = visitor.request("POST", "/", b"body", {"Connection": "Content-Length"}).json
    assert kept["digest"] == hashlib.sha256(b"body").hexdigest()
    assert kept["seen"] == ["/"]


def test_each_stage_of_a_workload_is_answered_at_once_and_its_url_stays(start_server):
    server = start_server(gpus=1)
    blocker = server.submit(UNTIL_RELEASED, resources={"gpus": 1}).wait_for_log()
    job = submit_application(server, f"{UNTIL_RELEASED}; {APPLICATION}", resources={"gpus": 1})
    visitor = Visitor(url_of(job), server.token())

    def page():
        reply = visitor.request("GET", "/", headers=PAGE)
        return reply.status, 'http-equiv="refresh"' in reply.body.decode()

    assert "is Pending" in visitor.request("GET", "/").error["message"]
    assert page() == (503, True)
    assert "time is up" in server.cli.refused("connect", job, "--timeout", "1ms", status=124)
    blocker.release()
    job.wait_for_log().wait_for("Running")
    assert "does not answer" in visitor.request("GET", "/").error["message"]
    assert page() == (502, True)

    with server.cli.spawn("connect", job, stderr=subprocess.PIPE) as waiting:
        assert b"waiting for web to listen" in waiting.stderr.readline()
        job.release()
        assert waiting.communicate(timeout=PATIENCE)[0].startswith(visitor.origin.encode())
    assert visitor.status() == 200

    job.post("stop")
    job.wait()
    assert "drover resume" in visitor.request("GET", "/").error["hint"]
    assert page() == (503, False)
    assert "drover resume" in server.cli.refused("connect", job)
    job.post("resume")
    wait_until(lambda: visitor.status() == 200, "the same URL")

    server.cli("delete", job)
    wait_until(lambda: not is_listening(visitor.origin), "the port to close", patience=90)


def test_a_users_text_stays_text_in_a_page(server):
    job = server.submit(["<script>alert(1)</script>"], connections=[{"name": "web"}])
    assert "<script>" in job.wait()["message"]

    page = Visitor(url_of(job), server.token()).request("GET", "/", headers=PAGE).body.decode()
    assert "&#60;script&#62;" in page
    assert "<script>" not in page


def test_a_url_and_a_cookie_outlast_the_server(server, job):
    browser = signed_in(server.cli, job)

    with browser.upgraded() as (_, reader):
        server.stop()
        assert reader.read() in (b"", b"bye\n")
    server.start()

    wait_until(lambda: browser.status() == 200, "the application")
    assert url_of(job) == browser.origin


def test_a_port_that_was_lost_meanwhile_is_replaced(server, job):
    before = url_of(job)
    server.stop()
    with socket.create_server(("127.0.0.1", urlsplit(before).port)):
        server.start()
        assert url_of(job) != before
        assert signed_in(server.cli, job).status() == 200


def test_when_ports_run_out_that_is_said_and_an_ended_workload_gives_way(start_server):
    port = free_ports(1)
    server = start_server(gateway={"ports": f"{port}-{port}"}, publicUrl="http://gpu.invalid:1/x")
    first = submit_application(server)
    assert url_of(first) == f"http://gpu.invalid:{port}"

    spec = {"command": APPLICATION, "workDir": str(server.work), "connections": [{"name": "web"}]}
    second = server.api.post("workloads", spec)
    assert second["connections"][0]["url"] == ""
    assert f"ports, {port}-{port}, are in use" in second["warnings"][0]
    assert "gateway.ports" in server.cli.refused("connect", second["id"])

    first.post("stop")
    first.wait()
    assert signed_in(server.cli, second["id"]).status() == 200
    assert url_of(first) == ""


@pytest.mark.parametrize("domain", ["", "apps.invalid"])
def test_tls_serves_ports_and_subdomains(start_server, sandbox, domain):
    authority = Authority(sandbox / "authority")
    tls = authority.issue(hosts="IP:127.0.0.1,DNS:*.apps.invalid")
    server = start_server(tls=tls, gateway={"domain": domain})
    job = submit_application(server)
    browser = Visitor(server.cli("connect", job).strip(), authority=authority)

    cookie = browser.follow().headers["Set-Cookie"]
    assert (cookie.startswith("__Host-"), cookie.endswith("; Secure")) == (True, True)
    body = os.urandom(2 << 20)
    seen = browser.request("PUT", "/", body, {"Origin": browser.origin}).json
    assert seen["digest"] == hashlib.sha256(body).hexdigest()
    assert seen["headers"]["x-forwarded-proto"] == "https"
    with browser.upgraded(f"Origin: {browser.origin}") as (stream, reader):
        stream.sendall(b"ping\n")
        assert reader.readline() == b"ping\n"


def test_with_a_domain_each_application_is_a_host_of_the_servers_own_port(start_server):
    server = start_server(gateway={"domain": "Apps.invalid"})
    job = submit_application(server, connections=[{"name": "one"}, {"name": "my-two"}])
    one, two = (signed_in(server.cli, job, name) for name in ("one", "my-two"))

    assert two.parts.hostname == f"my-two-{job}-{job.get()['uuid'][-12:]}.apps.invalid"
    assert one.parts.port == two.parts.port == urlsplit(server.url).port
    assert one.request("GET", "/api/v1/status").json["path"] == "/api/v1/status"
    assert two.status(Cookie=one.headers["Cookie"]) == 401
    assert one.status(Host=f"one-{job}-0123456789ab.apps.invalid") == 404

    server.configure().cli("reload")
    assert signed_in(server.cli, job, "one").parts.hostname == "127.0.0.1"


def test_connect_lists_chooses_and_explains(server, cli):
    plain = server.submit(FOREVER)
    job = submit_application(
        server, name="lab", connections=[{"name": "web", "path": "/start?a=1"}, {"name": "api"}]
    )

    assert "drover port-forward" in cli.refused("connect", plain)
    for listing in (cli("connect"), cli("connect", "lab"), cli("get", job)):
        assert url_of(job, 0) in listing
        assert url_of(job, 1) in listing
    assert "did you mean web" in cli.refused("connect", job, "wbe")
    ticket = cli.json("connect", "lab", "web")
    assert Visitor(ticket["link"]).follow().headers["Location"] == "/start?a=1"
    assert [each["ready"] for each in cli.json("connect", job)["connections"]] == [True, True]


def test_a_browser_is_opened_with_no_ticket_on_its_command_line(server, job):
    browser = server.write("browser", '#!/bin/sh\necho "$@" >> opened\n')
    browser.chmod(0o755)
    env = {"BROWSER": str(browser)}

    server.cli("connect", job, "--no-browser", env=env)
    link = server.cli("connect", job, env=env).strip()

    [path] = wait_until(lambda: server.lines_of("opened"), "the browser")
    assert link in (server.work / path).read_text()
    assert os.stat(path).st_mode & 0o777 == 0o600


def test_an_update_adds_a_fixed_port_at_once_and_removes_a_connection(server, cli):
    port = free_ports(1)
    job = submit_application(server, env={"DROVER_PORT_OWN": str(port)}).wait_for_log()
    old = url_of(job)

    cli("update", job, "--connection", f"own={port}", "--connection", "later")

    assert signed_in(cli, job, "own").status() == 200
    assert "drover restart" in cli.refused("connect", job, "later")
    assert [each["name"] for each in job.get()["connections"]] == ["web", "own", "later"]
    assert is_listening(old)
    server.api.succeed("PATCH", job.route, {"connections": [{"name": "own", "port": port}]})
    assert not is_listening(old)
    assert "--connection" in cli.refused("update", job, "--connection", "web=http", status=2)


def test_an_application_on_a_slurm_node_is_reached(slurm_server, lab):
    job = submit_application(slurm_server)
    link = slurm_server.cli("connect", job).strip()
    script = (
        "import sys, urllib.request as u\n"
        "opener = u.build_opener(u.HTTPCookieProcessor(), u.ProxyHandler({}))\n"
        "print(opener.open(sys.argv[1]).read().decode())"
    )

    assert json.loads(lab.run("python3", "-c", script, link))["path"] == "/"
