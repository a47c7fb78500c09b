"""Who gets through the gateway."""

import pytest

from gateway_client import Visitor, free_ports, read_head, signed_in, submit_application, url_of


@pytest.fixture
def job(server):
    job = submit_application(server, name="lab").wait_for_log()
    job.wait_for("Running")
    return job


@pytest.fixture
def bo(server):
    """A user of another project, who cannot see the workload."""
    server.api.post("users", {"name": "bo"})
    server.api.post("projects", {"name": "other", "members": ["bo"]})
    return server.remote_cli(server.token(user="bo"))


def test_a_link_works_once_and_its_cookie_opens_that_application_alone(server, cli, job):
    link = cli("connect", job).strip()
    browser, late = Visitor(link), Visitor(link)
    assert f"drover connect {job} web" in browser.request("GET", "/").error["hint"]

    assert "; HttpOnly; SameSite=Lax" in browser.follow().headers["Set-Cookie"]
    assert "cookie" not in browser.get("/")["headers"]
    assert "has been used" in late.follow().error["message"]
    assert browser.follow().status == 303

    other = signed_in(cli, submit_application(server))
    name, value = other.headers["Cookie"].split("=")[0], browser.headers["Cookie"].split("=", 1)[1]
    assert other.status(Cookie=f"{name}={value}") == 401
    assert other.status(Cookie=f"{other.headers['Cookie']}; {name}=planted") == 200
    assert Visitor(server.url).request("GET", "status", headers=browser.headers).status == 401
    own = browser.request("GET", "/", headers={"Authorization": "token its-own"})
    assert own.json["headers"]["authorization"] == "token its-own"


def test_a_page_of_another_origin_cannot_use_the_cookie(cli, job):
    browser = signed_in(cli, job)
    neighbour = "http://127.0.0.1:1"

    assert browser.status("POST", Origin=browser.origin) == 200
    assert browser.status("POST", Origin=neighbour) == 403
    assert browser.status("POST", Origin="null") == 403
    assert browser.status(Sec_Fetch_Site="same-site", Sec_Fetch_Dest="iframe") == 403
    assert browser.status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document") == 200
    upgrade = ["Connection: Upgrade", "Upgrade: websocket", f"Origin: {neighbour}"]
    with browser.raw("GET /upgrade", *upgrade) as (_, reader):
        assert read_head(reader).startswith("HTTP/1.1 403")


def test_a_read_only_token_only_reads(server, job):
    token = server.token(readOnly=True)
    reader = Visitor(url_of(job), token)

    assert (reader.status(), reader.status("POST")) == (200, 403)
    assert reader.status(Connection="Upgrade", Upgrade="websocket") == 403
    assert "read-only" in server.remote_cli(token).refused("connect", job)


def test_sharing_holds_at_once_and_unsharing_cuts_what_is_open(cli, job, bo):
    by_token = Visitor(url_of(job), bo.env["DROVER_TOKEN"])
    assert by_token.status() == 403
    assert "there is no workload" in bo.refused("connect", job)
    assert bo.json("connect")["total"] == 0

    shared = cli.attempt("share", job, "--user", "bo")
    assert ("bo" in shared.stdout, shared.stderr) == (True, "")
    assert by_token.status() == 200
    assert "lab" in bo("connect")
    assert "there is no workload" in bo.refused("get", job)
    browser = signed_in(bo, "lab")

    with browser.upgraded() as (_, reader), signed_in(cli, job).upgraded() as (own, own_reader):
        cli("unshare", job, "--user", "bo")
        assert (by_token.status(), browser.status()) == (403, 403)
        assert reader.read() == b""
        own.sendall(b"still\n")
        assert own_reader.readline() == b"still\n"
    assert job.get()["attempt"] == 1


def test_a_project_means_its_members_and_not_its_viewers(cli, job, bo):
    visitor = Visitor(url_of(job), bo.env["DROVER_TOKEN"])

    cli("share", job, "web", "--project", "other")
    assert visitor.status() == 200
    cli("project", "add-member", "other", "bo", "--role", "viewer")
    assert visitor.status() == 403

    cli("project", "add-member", "default", "bo")
    assert "has not shared it" in bo.refused("connect", job)
    assert "belongs to" in bo.refused("share", job, "--user", "bo")
    assert "there is no user" in cli.refused("share", job, "--user", "nobody-here")
    assert "no project" in cli.refused("share", job, "--project", "nowhere")


@pytest.mark.parametrize("end", ["token", "user"])
def test_a_cookie_and_its_streams_end_with_the_token_or_the_user(cli, job, bo, end):
    cli("share", job, "--user", "bo")
    browser = signed_in(bo, job)

    with browser.raw("GET /stream") as (_, reader):
        read_head(reader)
        if end == "token":
            cli("token", "revoke", bo.json("token", "list")["tokens"][0]["id"])
        else:
            cli("user", "deactivate", "bo")
        assert browser.status() == 401
        assert reader.read() == b"6\r\nfirst\n\r\n"


def test_a_public_connection_is_warned_of_and_still_sees_no_token(server, cli, job):
    stranger = Visitor(url_of(job))

    assert "anybody" in cli.attempt("share", job, "--public").stderr
    assert stranger.status("POST") == 200
    assert "authorization" not in Visitor(url_of(job), server.token()).get("/")["headers"]
    with stranger.upgraded() as (_, reader):
        cli("unshare", job)
        assert stranger.status() == 401
        assert reader.read() == b""


def test_nobody_but_an_administrator_gets_in_through_a_deactivated_owner(server, accounts, bo):
    owner = server.used_by(accounts[0])
    job = submit_application(owner, connections=[{"name": "web", "users": ["bo"]}])
    browser, administrator = signed_in(bo, job), signed_in(server.cli, job)

    server.cli("user", "deactivate", accounts[0])

    assert (browser.status(), administrator.status()) == (403, 200)


def test_a_port_passes_to_another_user_only_when_no_other_is_left(start_server, accounts):
    port = free_ports(2)
    server = start_server(gateway={"ports": f"{port}-{port + 1}"})
    ann, bo = (server.used_by(account) for account in accounts[:2])

    def url_for(user):
        job = user.submit("true", connections=[{"name": "web"}])
        url = url_of(job)
        job.wait()
        return url

    urls = [url_for(user) for user in (ann, bo, bo, ann, server)]

    assert urls[0] == urls[3] != urls[1] == urls[2] == urls[4]
    assert server.output.read_text().count("passes from") == 1


def test_tickets_and_the_use_of_tokens_are_audited(server, cli, job):
    link = cli("connect", job).strip()
    visitor = Visitor(url_of(job), server.token())
    assert (visitor.status(), visitor.status()) == (200, 200)

    for action in ("createTicket", "useConnection"):
        [entry] = cli.json("audit", "--action", action)["entries"]
        assert entry["object"] == f"workloads/{job}"
        assert "connection=web" in entry["summary"]
    assert link.partition("ticket=")[2] not in cli("audit", "--csv") + server.output.read_text()


def test_access_is_revoked_from_a_workload_that_would_no_longer_be_admitted(server, cli, bo):
    cli("secret", "set", "key", stdin="value")
    job = submit_application(server, secrets={"KEY": "key"}).wait_for_log()
    job.wait_for("Running")
    cli("share", job, "--user", "bo")
    visitor = Visitor(url_of(job), bo.env["DROVER_TOKEN"])
    assert visitor.status() == 200
    cli("secret", "delete", "key")

    cli("unshare", job)

    assert visitor.status() == 403


def test_a_copy_of_anothers_workload_is_shared_with_nobody(server, cli, bo, accounts):
    spec = {"connections": [{"name": "web", "users": ["bo"]}], "hold": True}
    job = server.used_by("nobody").submit("true", **spec)

    for flags in ([], ["--connection", "more"]):
        copy = cli.json("copy", job, *flags)
        assert [each["users"] for each in copy["connections"]][0] == []


def test_one_user_cannot_take_all_the_ports(start_server):
    first = free_ports(34)
    server = start_server(gateway={"ports": f"{first}-{first + 33}"})
    waiting = {"command": "true", "begin": "2100-01-01T00:00:00Z"}
    connections = [{"name": f"app{number}"} for number in range(9)]

    reports = [server.api.post("workloads", {**waiting, "connections": connections}) for _ in "ab"]

    assert sum(bool(each["url"]) for report in reports for each in report["connections"]) == 17
    assert "one user's limit" in reports[1]["warnings"][0]
