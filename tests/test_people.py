"""Users, signing in, one-time codes, tokens, and the Unix accounts that users run as."""

import base64
import contextlib
import hmac
import http.client
import json
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from urllib.parse import urlsplit

import pytest

from harness import FOREVER, PATIENCE, Api, Cli, is_alive, outcome, require, wait_until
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
    assert "pass --project trial-ann" in cli.refused("submit", "--gpus", 1, "--", "true")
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


def test_every_route_refuses_a_stranger_and_every_change_a_read_only_token(server):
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
            changes = path.endswith(("/exec", "/ports", "}/ssh")) or (
                method != "get"
                and not path.endswith(("/dry-run", "/read", "/advice", "/advice.html", "/passes"))
            )
            assert (b"token is read-only" in reader.request(*request).body) == changes, request

    company = {"beginOidcFlow", "returnFromProvider", "pollOidcFlow", "signInByOidc"}
    links = {"redeemLink", "signInByLink", "usePass"}
    assert public == {"checkHealth", "getSignInMethods", "signUp", "signIn", *links, *company}


def test_an_invitation_works_once_and_the_login_is_saved_privately(server):
    server.cli("project", "create", "vision")
    link = server.cli("user", "invite", "ann", "--project", "vision").strip()
    cli = laptop(server)

    assert Api(server.url, link.partition("#")[2]).request("GET", "me").status == 401
    assert link.startswith(f"{server.url}/invitation#")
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
    slowed = wait_until(
        lambda: (reply := sign_in(server, "wrong")).status != 401 and reply, "a refusal to try"
    )
    assert slowed.refusal == (429, "TooManyRequests")
    assert slowed.error["hint"] == f"try again in {slowed.headers['Retry-After']}s"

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
    assert bob.request("GET", f"{route}/files").status == 404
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


def test_totp_is_disabled_with_a_code(server, ann):
    cli, login = laptop(server), ("login", server.url, "--user", "ann")
    cli(*login, stdin=PASSWORD)
    secret = cli.json("totp", "enroll")["secret"]
    recovery = cli("totp", "confirm", stdin=code_of(secret)).split()

    assert "it is wrong" in cli.refused("totp", "disable", stdin="not-a-code")
    assert sign_in(server).error["field"] == "code"
    cli("totp", "disable", stdin=code_of(secret, 1))
    assert sign_in(server).status == 201
    assert cli.json("whoami")["recoveryCodesLeft"] == 0
    assert "no authenticator" in cli.refused("totp", "disable", stdin=recovery[0])


@pytest.mark.parametrize("how", ["revoke", "deactivate", "deactivate on the socket", "demote"])
def test_the_end_of_access_cuts_open_streams(server, accounts, how):
    user = accounts[0] if "socket" in how else "ann"
    server.cli(
        "user", "create", user, "--unix-account", accounts[0], f"--admin={how == 'demote'}".lower()
    )
    token, other = (server.api.post("tokens", {"user": each}) for each in (user, "root"))
    cli = server.cli_as(user) if "socket" in how else server.remote_cli(token["token"])
    owner = server.cli if how == "demote" else cli
    job = server.submit_by_cli("--", "sh", "-c", FOREVER, cli=owner).wait_for_log()
    shell = ("exec", job, "--", "sh", "-c", "echo $$; exec sleep 1000")

    with contextlib.ExitStack() as stack:
        commands = [shell, ("logs", "-f", job)]
        streams = [stack.enter_context(cli.following(*each)) for each in commands]
        bystander, heard = stack.enter_context(server.remote_cli(other["token"]).following(*shell))
        if how != "demote":  # Without the role they may still wait for it.
            streams.append(stack.enter_context(cli.following("run", "--", "sh", "-c", FOREVER)))
            streams.append((stack.enter_context(cli.following("wait", job))[0], lambda: "silent"))
        wait_until(lambda: heard() and all(read() for _, read in streams), "the streams to open")
        if how == "revoke":
            server.cli("token", "revoke", token["id"])
        elif how == "demote":
            server.cli("user", "update", user, "--admin=false")
        else:
            server.cli("user", "deactivate", user)

        assert [process.wait(PATIENCE) for process, _ in streams] == [1] * len(streams)
        wait_until(lambda: not is_alive(int(streams[0][1]())), "the command's end")
        assert bystander.poll() is None
    assert job.get()["phase"] == "Running"


def test_a_password_does_not_leave_the_machine_unencrypted(new_server, root):
    require(shutil.which("ip"), "iproute2")
    setting_up = 'ip link set lo up && ip address add 192.0.2.1/32 dev lo && exec "$@"'
    wrapper = ["unshare", "--net", "sh", "-c", setting_up, "sh"]
    require(subprocess.run([*wrapper, "true"]).returncode == 0, "a network namespace")
    server = new_server().configure(
        listen="192.0.2.1:0", allowPlainHttp=True, signIn={"signUp": True}
    )
    server.start(wrapper=wrapper)
    link, cli = server.cli("user", "invite", "ann").strip(), laptop(server)
    cli.prefix = ["nsenter", f"--net=/proc/{server.process.pid}/ns/net"]

    for command in [
        ("login", link),
        ("login", server.url, "--user", "ann"),
        ("signup", server.url, "--user", "bob", "--email", "bob@example.org"),
    ]:
        assert "unencrypted" in cli.refused(*command, stdin=PASSWORD)
    cli("login", link, "--allow-plain-http", stdin=PASSWORD)
    assert "unencrypted" in cli.refused("password", stdin=f"{PASSWORD}\n{OTHER_PASSWORD}\n")
    heard = server.api.get("audit")["entries"]
    assert [each["action"] for each in heard] == ["signIn", "redeemLink", "invite"]


def test_a_password_from_a_windows_file_is_the_one_that_was_typed(server):
    link, cli = server.cli("user", "invite", "ann").strip(), laptop(server)

    assert "UTF-16" in cli.refused("login", link, stdin=PASSWORD.encode("utf-16-le").decode())
    cli("login", link, stdin=f"\ufeff{PASSWORD}\r\n")
    assert sign_in(server).status == 201


def test_a_password_is_the_same_however_a_keyboard_encodes_it(server):
    redeem(server, server.cli("user", "invite", "ann"), "s\u00e9ven red kites")

    assert sign_in(server, "se\u0301ven red \uff4bites").status == 201
    assert sign_in(server, "seven red kites").status == 401


def test_a_bad_sign_in_setting_or_public_url_is_refused_by_its_key(server, cli):
    for key, settings in [
        ("signIn.sessionLength", {"sessionLength": "0s"}),
        ("signIn.sessionLength", {"sessionLength": 3600}),
        ("signIn.trial.length", {"trial": {"length": "0s"}}),
        ("signIn.trial.credit", {"trial": {"credit": -1}}),
        ("signIn.trial.gpuLimit", {"trial": {"gpuLimit": -1}}),
        ("signUp", {"signup": True}),
    ]:
        server.configure(signIn=settings)
        assert key in cli.refused("reload")
    for url in [
        "a.invalid",
        "ftp://a.invalid",
        "https://",
        "https://ann@a.invalid",
        "https://a.invalid#b",
    ]:
        server.configure(publicUrl=url)
        assert "publicUrl" in cli.refused("reload")

    server.configure(publicUrl="https://gpu.invalid/drover/").cli("reload")
    assert cli("user", "invite", "ann").startswith("https://gpu.invalid/drover/invitation#")
