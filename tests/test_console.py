"""The server's side of the console: its files, passes, sign-in links and the API's types."""

import contextlib
import gzip
import json
import re
import time

import pytest
import websocket

from harness import FOREVER, PATIENCE, Api, seconds, wait_until
from test_people import PASSWORD, code_of, redeem, session

BROWSER = {"Accept": "text/html,*/*;q=0.8"}
SCRIPT = b"console.log(1);\n" * 5000
FILES = {
    "index.html": b'<meta nonce="DROVER_NONCE"><script nonce="DROVER_NONCE"></script>',
    "assets/a-1.js": SCRIPT,
    "assets/a-1.css": b"",
    "assets/a-1.woff2": b"\0\1",
    "assets/a-1.svg": b"<svg/>",
}


def server_with_pack(new_server, sandbox, pack):
    (sandbox / "pack").write_bytes(pack)
    return new_server(env={"DROVER_CONSOLE_FILE": str(sandbox / "pack")}).configure()


@pytest.fixture
def site(new_server, sandbox):
    packed = {path: gzip.compress(content) for path, content in FILES.items()}
    pack = b"".join(f"{path} {len(each)}\n".encode() + each for path, each in packed.items())
    return server_with_pack(new_server, sandbox, pack).start()


def test_the_page_has_a_strict_policy_with_a_nonce_of_its_own(site):
    stranger = Api(site.url)
    pages = [stranger.request("GET", "/")] + [
        stranger.request("GET", path, headers=BROWSER)
        for path in ("/workloads/4?tab=logs", "/invitation", "/reset", "/index.html", "/apiary")
    ]

    nonces = set()
    for page in pages:
        (nonce,) = set(re.findall(r'nonce="(\w+)"', page.body.decode()))
        nonces.add(nonce)
        rules = page.headers["Content-Security-Policy"].split("; ")
        assert dict(rule.split(" ", 1) for rule in rules) == {
            **dict.fromkeys(("default-src", "base-uri", "form-action"), "'none'"),
            **dict.fromkeys(("script-src", "font-src", "connect-src"), "'self'"),
            "style-src": f"'self' 'nonce-{nonce}'",
            "img-src": "'self' data:",
            "frame-ancestors": "'none'",
            "require-trusted-types-for": "'script'",
            "trusted-types": "default",
        }
        assert (page.status, page.headers.get_content_type()) == (200, "text/html")
        assert page.headers["Cache-Control"] == "no-store"
        assert page.headers["X-Content-Type-Options"] == "nosniff"
        assert page.headers["Referrer-Policy"] == "no-referrer"
        assert page.headers["Cross-Origin-Opener-Policy"] == "same-origin"
    assert len(nonces) == len(pages)


def test_assets_are_kept_for_ever_and_compressed_for_those_who_can_read_that(site):
    def get(path, encodings="identity", method="GET"):
        headers = {**BROWSER, "Accept-Encoding": encodings}
        return Api(site.url).request(method, f"/assets/{path}", headers=headers)

    packed = get("a-1.js", "br, GZIP;q=0.5")
    assert (packed.headers["Content-Encoding"], gzip.decompress(packed.body)) == ("gzip", SCRIPT)
    assert "immutable" in packed.headers["Cache-Control"]
    assert packed.headers["Vary"] == "Accept-Encoding"
    for encodings in ("identity", "gzip;q=0.0, br"):
        plain = get("a-1.js", encodings)
        assert (plain.headers["Content-Encoding"], plain.body) == (None, SCRIPT)
    assert get("a-1.js", method="HEAD").body == b""
    types = [get(f"a-1.{end}").headers.get_content_type() for end in ("js", "css", "woff2", "svg")]
    assert types == ["text/javascript", "text/css", "font/woff2", "image/svg+xml"]
    for path in ("b-2.js", "../index.html", ""):
        missing = get(path)
        assert (missing.status, missing.headers.get_content_type()) == (404, "text/plain")
        assert missing.headers["Cache-Control"] == "no-store"


def test_the_console_takes_nothing_that_is_the_apis_or_an_applications(site):
    stranger = Api(site.url)
    for path in ("/api", "/api/v1/nothing", "/metrics", "/mcp"):
        assert stranger.request("GET", path, headers=BROWSER).refusal == (401, "Unauthenticated")
    assert stranger.request("GET", "/healthz", headers=BROWSER).body == b"ok\n"
    assert site.api.request("GET", "/workloads").refusal == (404, "NotFound")
    assert site.api.request("POST", "/", headers=BROWSER).refusal == (404, "NotFound")

    application = {**BROWSER, "Host": "web-1-0123456789ab.localhost"}
    for path in ("/", "/sign-in", "/assets/a-1.js"):
        reply = stranger.request("GET", path, headers=application)
        assert reply.status >= 400 and b"application" in reply.body, reply


def test_a_build_without_the_console_says_so(new_server, sandbox):
    stranger = Api(server_with_pack(new_server, sandbox, b"").start().url)

    assert b"has no web console" in stranger.request("GET", "/").body
    assert b"drover login 'LINK'" in stranger.request("GET", "/reset", headers=BROWSER).body


@pytest.mark.parametrize("pack", [b"index.html", b"a 9\nshort", b"a -1\n", b"index.html 3\nbad"])
def test_a_damaged_pack_is_refused(new_server, sandbox, pack):
    assert "damaged" in server_with_pack(new_server, sandbox, pack).cli.refused("server")


def pass_for(api, target, **more):
    return api.post("me/passes", {"target": f"/api/v1/{target}", **more})["url"]


def test_no_reply_of_the_api_can_be_a_page(server):
    job = server.submit("echo '<script>alert(1)</script>' | tee page.html")
    job.wait()
    file = f"{job.route}/files/content?path=page.html"
    routes = [file, f"{job.route}/logs", f"{job.route}/yaml", job.route, "workloads.csv"]

    for route in [*routes, pass_for(server.api, file), "workloads/<b>"]:
        reply = server.api.request("GET", route, headers=BROWSER)
        assert reply.status == (404 if "<" in route else 200)
        assert reply.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers.get_content_type() != "text/html"


def test_a_pass_is_one_get_with_its_makers_rights(server):
    server.submit("true", name="wanted").wait()
    server.cli("user", "create", "ann")
    stranger, admin = Api(server.url), Api(server.url, server.token())
    reader = Api(server.url, server.token(user="ann", readOnly=True))

    for maker in (server.api, admin):
        made = maker.post("me/passes", {"target": "/api/v1/workloads.csv?search=wanted"})
        assert seconds(made["expiresAt"]) <= time.time() + 30
        assert stranger.request("HEAD", made["url"]).status == 404
        assert stranger.request("DELETE", made["url"]).status == 401
        assert b"wanted" in stranger.succeed("GET", made["url"]).body
        assert stranger.request("GET", made["url"]).refusal == (404, "NotFound")

    for user in (stranger, admin, server.api):
        assert user.get(pass_for(reader, "me"))["name"] == "ann"
    refused = pass_for(reader, "users", fileName="users.json")
    reply = admin.request("GET", refused)
    assert (reply.status, reply.headers["Content-Disposition"]) == (403, None)
    log = server.api.succeed("GET", "audit").body.decode()
    assert "listUsers" in log and refused.rpartition("/")[2] not in log + server.output.read_text()

    late = pass_for(reader, "me")
    server.cli("token", "revoke", reader.get("me")["tokenId"])
    assert stranger.request("GET", late).status == 401
    assert stranger.request("POST", "me/passes", {"target": "/api/v1/me"}).status == 401


def test_passes_are_bounded_and_lead_only_into_the_api(server):
    api = server.api
    targets = ["", "/", "/metrics", "api/v1/me", "/api/v1/%zz", "/api/v1/me\r\nA: b"]
    for target in [*targets, pass_for(api, "me"), "/api/v1/" + "a" * 9000]:
        assert api.request("POST", "me/passes", {"target": target}).error["field"] == "target"
    long_name = {"target": "/api/v1/me", "fileName": "a" * 256}
    assert api.request("POST", "me/passes", long_name).error["field"] == "fileName"

    named = api.succeed("GET", pass_for(api, "workloads.csv", fileName='../é"\r\nA: b.csv'))
    assert named.headers.get_all("Content-Disposition") == [
        "attachment; filename=\"..______A: b.csv\"; filename*=UTF-8''.._%C3%A9%22__A%3A%20b.csv"
    ]

    passes = [pass_for(api, "me") for _ in range(105)]
    statuses = [api.request("GET", each).status for each in passes]
    assert statuses.count(200) <= 100 and statuses[-1] == 200


def test_a_pass_opens_a_terminal_which_ends_with_its_makers_token(server):
    job = server.submit(FOREVER).wait_for_log()
    token = server.api.post("tokens")
    reader = Api(server.url, server.token(readOnly=True))

    def connect(api):
        url = server.url.replace("http", "ws") + pass_for(api, f"{job.route}/exec")
        return websocket.create_connection(url, PATIENCE)

    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        connect(reader)
    with contextlib.closing(connect(Api(server.url, token["token"]))) as stream:
        stream.send_binary(b"\5" + json.dumps({"command": ["sh", "-c", FOREVER]}).encode())
        wait_until(lambda: b"ready" in stream.recv(), "the command's output")
        entry = next(e for e in server.api.get("audit")["entries"] if "program=sh" in e["summary"])
        assert entry["token"] == token["id"]

        server.cli("token", "revoke", token["id"])
        with pytest.raises((websocket.WebSocketConnectionClosedException, ConnectionError)):
            wait_until(lambda: stream.recv() is None, "the cut")


def secret_in(text):
    return re.search(r"/sign-in#link=(\w+)", text)[1]


def open_by(server, secret, **more):
    return Api(server.url).request("POST", "links/sessions", {"secret": secret, **more})


def test_up_prints_a_link_that_opens_one_session_and_does_nothing_else(offline):
    server = offline.configure()
    printed = server.cli("up")
    secret = secret_in(printed)

    assert f"{server.url}/sign-in#" in printed
    assert Api(server.url, secret).request("GET", "me").status == 401
    assert redeem(server, f"#{secret}").status == 401
    assert open_by(server, server.token()).status == 401
    assert Api(server.url, open_by(server, secret).json["token"]).get("me")["administrator"]
    assert "drover console" in open_by(server, secret).error["hint"]
    assert secret not in server.api.succeed("GET", "audit").body.decode()
    assert open_by(server, secret_in(server.cli("up"))).status == 201


def test_console_opens_a_browser_with_no_secret_on_its_command_line(server):
    browser = server.write("browser", '#!/bin/sh\necho "$@" >> opened\n')
    browser.chmod(0o755)
    env = {"BROWSER": str(browser)}

    server.cli("console", "--no-browser", env=env)
    link = server.cli("console", env=env).strip()

    [path] = wait_until(lambda: server.lines_of("opened"), "the browser")
    assert link in (server.work / path).read_text()
    assert seconds(server.cli.json("console")["expiresAt"]) <= time.time() + 15 * 60
    assert "not reached through ssh" in server.cli.refused("console", "--port", "0", status=2)


def test_nobody_gains_by_a_sign_in_link(start_server):
    server = start_server(signIn={"requireTotp": True})
    invitation = server.cli("user", "invite", "ann")
    assert open_by(server, invitation.partition("#")[2].strip()).status == 401
    redeem(server, invitation)

    def console(**limits):
        return server.remote_cli(server.token(user="ann", **limits))

    assert "read-only" in console(readOnly=True).refused("console")
    assert "expires" in console(expiresIn="1h").refused("console")
    newcomer = Api(server.url, open_by(server, secret_in(console()("console"))).json["token"])
    assert newcomer.get("me")["needsTotp"]
    for route in ("me/sign-in-links", "me/passes"):
        assert newcomer.request("POST", route).status == 403

    seed = newcomer.post("me/totp")["secret"]
    codes = newcomer.post("me/totp/confirm", {"code": code_of(seed)})["recoveryCodes"]
    secret, outdated = (secret_in(console()("console")) for _ in range(2))
    assert open_by(server, secret).error["field"] == "code"
    assert open_by(server, secret, code="wrong").error["field"] == "code"
    assert open_by(server, secret, code=codes[0]).json["user"] == "ann"

    change = {"currentPassword": PASSWORD, "password": PASSWORD[::-1]}
    session(server, code=codes[1]).succeed("PUT", "me/password", change)
    assert "not valid" in open_by(server, outdated, code=codes[2]).error["message"]


def test_revoking_a_token_ends_its_users_unused_sign_in_links(server):
    server.cli("user", "create", "ann")
    stolen = Api(server.url, server.token(user="ann"))
    anns, others = (secret_in(api.post("me/sign-in-links")["link"]) for api in (stolen, server.api))

    server.cli("token", "revoke", str(stolen.get("me")["tokenId"]))

    assert open_by(server, anns).status == 401
    assert open_by(server, others).status == 201


def test_tokens_are_listed_by_user(server):
    server.cli("user", "create", "ann")
    admin, ann = (Api(server.url, server.token(user=user)) for user in ("", "ann"))

    assert [each["id"] for each in admin.get("tokens", user="ann")["tokens"]] == [
        ann.get("me")["tokenId"]
    ]
    assert ann.get("tokens", user=admin.get("me")["name"])["total"] == 0


def test_openapi_needs_no_server_and_requires_what_replies_always_have(offline):
    document = json.loads(offline.cli("openapi"))
    schemas = document["components"]["schemas"]
    server = offline.configure().start()

    assert document == server.api.get("openapi.json")
    assert schemas["WorkloadReport"]["required"] == list(server.submit("true").wait())
    assert schemas["CallerReport"]["required"] == list(server.api.get("me"))
    for name in ("WorkloadSpec", "SignInRequest", "PassRequest"):
        assert "required" not in schemas[name], name
