"""Users, signing in, one-time codes, tokens, and the Unix accounts that users run as."""

import base64
import hmac
import http.client
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from urllib.parse import urlsplit

import pytest

from harness import FOREVER, PATIENCE, Api, Cli, outcome, wait_until
from terminal import Terminal
from test_tls import Authority

PASSWORD = "seven red kites"
OTHER_PASSWORD = "a quite new phrase"


def code_of(secret, ahead=0):
    counter = (int(time.time()) // 30 + ahead).to_bytes(8, "big")
    mac = hmac.digest(base64.b32decode(secret), counter, "sha1")
    number = int.from_bytes(mac[mac[-1] & 15 :][:4], "big") & 0x7FFFFFFF
    return f"{number % 10**6:06}"


def laptop(server):
    """A CLI that knows of no server."""
    home = server.directory / "laptop"
    home.mkdir(exist_ok=True)
    return Cli(server.cli.binary, server.work, {"PATH": "/usr/bin:/bin", "HOME": str(home)})


def redeem(server, link, password=PASSWORD):
    body = {"secret": link.partition("#")[2].strip(), "password": password}
    return Api(server.url).request("POST", "links/redeem", body)


def sign_in(server, password=PASSWORD, user="ann", **more):
    return Api(server.url).request("POST", "sessions", {"user": user, "password": password, **more})


def session(server, **more):
    return Api(server.url, sign_in(server, **more).json["token"])


@pytest.fixture
def ann(server):
    assert redeem(server, server.cli("user", "invite", "ann")).status == 200
    return session(server)


def test_from_sign_up_to_a_charge_that_ends_with_the_cancel(start_server, accounts):
    pool = {"name": "default", "cpus": 4, "gpus": 2, "price": {"gpuHour": 3600}}
    rules = {"signUp": True, "requireTotp": True, "trial": {"credit": 10000, "gpuLimit": 1}}
    server = start_server(pools=[pool], signIn=rules)
    cli, login = laptop(server), ("login", server.url, "--user", "ann")

    cli("signup", *login[1:], "--email", "ann@example.org", stdin=PASSWORD)
    assert "waits for approval" in cli.refused(*login, stdin=PASSWORD)
    for _ in range(2):
        server.cli("user", "approve", "ann", "--unix-account", accounts[0])
    cli(*login, stdin=PASSWORD)
    assert "totp enroll" in cli.refused("list")
    secret = cli.json("totp", "enroll")["secret"]
    cli("totp", "confirm", stdin=code_of(secret))
    cli("logout")
    assert "no code" in cli.refused(*login, stdin=PASSWORD)
    cli(*login, stdin=f"{PASSWORD}\n{code_of(secret, 1)}\n")

    def balance():
        return Decimal(cli.json("credit", "balance", "trial-ann")["balance"])

    assert balance() == 10000
    submit = ("-p", "trial-ann", "--", "sh", "-c", f"id -un; {FOREVER}")
    assert cli.json("project", "get", "trial-ann")["limit"]["gpus"] == 1
    job = server.submit_by_cli("--gpus", "1", *submit, cli=cli).wait_for_log()
    wait_until(lambda: Decimal(job.get()["cost"]) > 0, "a charge")
    cli("stop", job)
    report = job.wait()

    assert (report["user"], report["reason"]) == ("ann", "Cancelled")
    assert job.log().startswith(accounts[0])
    assert float(report["cost"]) == pytest.approx(report["runSeconds"], abs=0.01)
    server.kill()
    server.start()
    left = server.cli.json("credit", "balance", "trial-ann")["balance"]
    assert Decimal(left) == 10000 - Decimal(report["cost"])


def test_every_route_refuses_a_stranger_and_every_change_a_read_only_token(server, ann):
    server.submit("true").wait()
    stranger, reader = Api(server.url), Api(server.url, server.token(readOnly=True))
    public = set()
    for path, item in server.api.get("openapi.json")["paths"].items():
        route = re.sub(r"{\w+}", "1", path)
        for method, operation in item.items():
            request = (method.upper(), route)
            if operation.get("security") == []:
                public.add(operation["operationId"])
                continue
            assert stranger.request(*request).status == 401, request
            changes = path.endswith("/exec") or (method != "get" and not path.endswith("/dry-run"))
            assert (b"token is read-only" in reader.request(*request).body) == changes, request
            if "administrators" in operation["description"]:
                assert ann.request(*request).status == 403, request

    assert public == {"checkHealth", "signUp", "signIn", "redeemLink"}


def test_an_invitation_works_once_and_the_login_is_saved_privately(server):
    server.cli("project", "create", "vision")
    link = server.cli("user", "invite", "ann", "--project", "vision").strip()
    cli = laptop(server)

    assert Api(server.url, link.partition("#")[2]).request("GET", "me").status == 401
    assert "12 characters" in cli.refused("login", link, stdin="short")
    cli("login", link, stdin=PASSWORD)
    assert cli.json("whoami")["projects"] == ["default", "vision"]
    assert "no Unix account" in cli.refused("submit", "--", "true")
    assert redeem(server, link).status == 401
    saved = server.directory / "laptop/.config/drover/login.json"
    assert saved.stat().st_mode & 0o777 == 0o600
    api = Api(server.url, json.loads(saved.read_text())["token"])
    cli("logout")
    assert api.request("GET", "me").status == 401
    assert not saved.exists()


def test_a_login_over_tls_remembers_whom_to_trust(start_server, sandbox):
    authority = Authority(sandbox / "authority")
    server = start_server(tls=authority.issue())
    link, cli = server.cli("user", "invite", "ann").strip(), laptop(server)

    assert "certificate" in cli.refused("login", link, stdin=PASSWORD)
    cli("login", link, "--ca-file", authority.root, stdin=PASSWORD)
    cli("password", stdin=f"{PASSWORD}\n{OTHER_PASSWORD}\n")
    cli("login", stdin=OTHER_PASSWORD)
    assert cli.json("whoami")["name"] == "ann"


def test_a_terminal_hides_the_password_and_shows_a_qr_code(start_server):
    server = start_server(signIn={"requireTotp": True})
    redeem(server, server.cli("user", "invite", "ann"))
    with Terminal(laptop(server), "login", server.url) as terminal:
        for question, answer in [("User: ", "ann"), ("Password: ", PASSWORD)]:
            terminal.expect(question)
            terminal.type(answer + "\n")
        terminal.expect("Code: ")
        terminal.type(code_of(re.findall(r"secret=(\w+)", terminal.screen())[0]) + "\n")

        assert terminal.wait() == 0
        assert "█▀▀▀▀▀█" in terminal.screen()
        assert PASSWORD not in terminal.screen()
        assert terminal.is_as_it_was()


def test_a_code_or_a_recovery_code_works_once_even_in_a_race(server, ann):
    secret = ann.post("me/totp")["secret"]
    recovery = ann.post("me/totp/confirm", {"code": code_of(secret)})["recoveryCodes"][0]
    for code in (code_of(secret, 1), recovery):
        with ThreadPoolExecutor(3) as pool:
            replies = list(pool.map(lambda each: sign_in(server, code=each), [code] * 3))
        assert sorted(reply.status for reply in replies) == [201, 401, 401]

    stored = b"".join(file.read_bytes() for file in (server.home / "store").iterdir())
    for text in (secret, recovery.replace("-", ""), PASSWORD):
        assert text.encode() not in stored
    assert base64.b32decode(secret) not in stored
    server.cli("user", "reset-totp", "ann")
    assert ann.request("GET", "me").status == 401
    assert sign_in(server).status == 201


def test_failures_slow_only_their_sender(server, ann):
    assert sign_in(server, "wrong").body == sign_in(server, "wrong", "no-such-user").body
    wait_until(lambda: sign_in(server, "wrong").status == 503, "a refusal to try")

    elsewhere = http.client.HTTPConnection(
        urlsplit(server.url).netloc, timeout=PATIENCE, source_address=("127.0.0.2", 0)
    )
    elsewhere.request("POST", "/api/v1/sessions", json.dumps({"user": "ann", "password": PASSWORD}))
    assert elsewhere.getresponse().status == 201
    elsewhere.close()


def test_a_new_password_ends_other_sessions_and_a_reset_ends_tokens_too(server, ann):
    other, token = session(server), Api(server.url, ann.post("tokens")["token"])
    change = {"currentPassword": "wrong", "password": OTHER_PASSWORD}
    assert ann.request("PUT", "me/password", change).status == 403
    ann.succeed("PUT", "me/password", {**change, "currentPassword": PASSWORD})
    assert [api.request("GET", "me").status for api in (ann, other, token)] == [200, 401, 200]

    redeem(server, server.cli("user", "reset-password", "ann"))
    assert [api.request("GET", "me").status for api in (ann, token)] == [401, 401]
    assert sign_in(server).status == 201


def test_sessions_and_tokens_expire_and_make_nothing_that_lasts_longer(start_server):
    server = start_server(signIn={"sessionLength": "1s"})
    redeem(server, server.cli("user", "invite", "ann"))
    made = server.api.post("tokens", {"expiresIn": "1h"})
    api = Api(server.url, made["token"])

    assert api.post("tokens")["expiresAt"] == made["expiresAt"]
    assert api.request("POST", "tokens", {"expiresIn": "2h"}).status == 403
    assert api.request("PUT", "me/password", {"password": PASSWORD}).status == 403
    brief = [session(server), Api(server.url, server.token(expiresIn="1s"))]
    wait_until(lambda: all(each.request("GET", "me").status == 401 for each in brief), "expiry")


def test_deactivating_ends_tokens_and_bars_the_socket(server, ann, accounts):
    for name in ("ann", accounts[0]):
        server.cli("user", "deactivate", name)

    assert sign_in(server).status == 403
    assert "deactivated" in server.cli_as(accounts[0]).refused("list")
    server.cli.refused("user", "deactivate", "root")
    server.cli.refused("user", "update", "root", "--admin=false")
    server.cli("user", "activate", "ann")
    assert ann.request("GET", "me").status == 401
    assert sign_in(server).status == 201


def test_a_sign_up_takes_no_name_of_an_account_or_a_member(start_server):
    server = start_server(signIn={"signUp": True})
    server.cli("project", "add-member", "default", "expected")

    def sign_up(name):
        body = {"name": name, "email": "a@example.org", "password": PASSWORD}
        return Api(server.url).request("POST", "sign-ups", body).status

    assert [sign_up(name) for name in ("daemon", "expected", "Root", "ann")] == [409, 409, 400, 202]
    server.cli("user", "reject", "ann")
    assert sign_in(server).status == 401


def test_users_who_share_an_account_own_their_things_apart(server, accounts):
    for name in ("ann", "bob"):
        server.cli("user", "create", name, "--unix-account", accounts[0])
    ann, bob = (Api(server.url, server.token(user=name)) for name in ("ann", "bob"))
    spec = {"command": "true", "inputs": [ann.post("uploads", b"data", name="data")["input"]]}
    route = f"workloads/{ann.post('workloads', spec)['id']}"

    assert bob.request("POST", "workloads", spec).status == 400
    assert bob.request("GET", f"{route}/files").status == 403
    server.cli("user", "update", "ann", "--unix-account", accounts[1])
    assert "no longer" in ann.request("POST", f"{route}/restart").error["message"]


def test_nobody_but_an_administrator_runs_anything_as_root(server, root):
    server.cli.refused("user", "create", "ann", "--unix-account", "root")
    server.cli("user", "create", "ann", "--unix-account", "root", "--admin")
    cli = server.remote_cli(server.token(user="ann"))
    job = server.submit_by_cli("--", "sh", "-c", FOREVER, cli=cli).wait_for_log()
    server.cli("user", "update", "ann", "--admin=false")

    assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
    for verb in ("resume", "restart", "files", "copy"):
        assert "only an administrator" in cli.refused(verb, job)
    assert "only an administrator" in cli.refused("exec", job, "--", "true")


def test_a_personal_server_lets_other_users_only_look(new_server, accounts):
    server = new_server(account=accounts[0]).configure().start()
    server.cli.refused("user", "create", "ann", "--unix-account", accounts[0])
    server.cli.refused("user", "create", "ann", "--admin")
    server.cli("user", "create", "ann")
    api = Api(server.url, server.token(user="ann"))

    assert api.get("workloads")["total"] == 0
    assert "personal" in api.request("POST", "workloads", {"command": "true"}).error["message"]
