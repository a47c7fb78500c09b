"""Company sign-in, against npm's oidc-provider."""

import contextlib
import json
import re
import subprocess
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from harness import PATIENCE, Api, wait_until
from oidc_providers import CLIENT, SECRET, Browser, RealProvider
from terminal import Terminal
from test_people import PASSWORD, code_of, laptop, redeem

GROUPS = [
    {"group": "cv", "project": "vision"},
    {"group": "cv-leads", "project": "vision", "role": "administrator"},
    {"group": "auditors", "project": "speech", "role": "viewer"},
    {"group": "cv", "project": "not-yet-made"},
]


def use_provider(server, issuer, rules=None, **settings):
    (server.home / "secret").write_text(f"{SECRET}\n")
    oidc = {"issuer": issuer, "clientId": CLIENT, "clientSecretFile": "secret", **settings}
    server.configure(signIn={"oidc": oidc, **(rules or {})})
    server.api.post("reload")


@pytest.fixture
def start_provider(server, cleanup):
    def start(**options):
        provider = cleanup.enter_context(contextlib.closing(RealProvider(server, **options)))
        provider.set_account("s-ann", "Ann@example.org", ["cv"], email="ann@example.org")
        for project in ("vision", "speech"):
            server.api.post("projects", {"name": project})
        use_provider(server, provider.issuer, groups=GROUPS)
        return provider

    return start


@pytest.fixture
def provider(start_provider):
    return start_provider()


def begin(server, **request):
    return Api(server.url).post("oidc/flows", request)


def finish(server, flow, confirmation="", **more):
    body = {"flow": flow["flow"], "confirmation": confirmation, **more}
    return Api(server.url).request("POST", "oidc/sessions", body)


def sign_in(server, subject="s-ann"):
    flow = begin(server)
    return finish(server, flow, Browser().sign_in(flow["url"], subject).confirmation)


def roles(server, user="ann"):
    return {each["project"]: each["role"] for each in server.api.get(f"users/{user}")["roles"]}


def log_in(cli, *arguments, subject="s-ann", then=""):
    """Does what `drover login` says. Gives its status, and all that it printed."""
    path = cli.directory / "login.out"
    with path.open("wb") as output:
        process = cli.spawn(
            "login", *arguments, stdin=subprocess.PIPE, stdout=output, stderr=output
        )
    try:
        asked = wait_until(
            lambda: re.search(
                r"(http\S+)\s+.*(?:Enter the code (\S+) |At the end)", path.read_text()
            ),
            lambda: f"a link in {path.read_text()!r}",
        )
        browser = Browser().sign_in(asked[1], subject, asked[2])
        typed = "" if asked[2] else f"{browser.confirmation.lower()}\n"
        process.communicate((typed + then).encode(), PATIENCE)
    finally:
        process.kill()
    return process.wait(), path.read_text()


def test_a_first_sign_in_by_device_flow_makes_a_user_who_runs_once_mapped(
    server, start_provider, accounts
):
    provider, cli = start_provider(device_flow=True), laptop(server)

    status, said = log_in(cli, server.url)

    assert (status, "Enter the code" in said, "as ann" in said) == (0, True, True), said
    me = cli.json("whoami")
    assert me["oidc"] == {"issuer": provider.issuer, "subject": "s-ann"}
    assert (me["email"], me["unixAccount"], me["administrator"]) == ("ann@example.org", None, False)
    run = ("run", "-p", "vision", "--", "id", "-un")
    assert "no Unix account" in cli.refused(*run)
    server.cli("user", "update", "ann", "--unix-account", accounts[0])
    assert cli(*run).strip() == accounts[0]


@pytest.mark.parametrize(
    "options", [{}, {"device_flow": True, "grant_types": ["authorization_code"]}], ids=str
)
def test_with_no_device_flow_the_cli_asks_for_the_browsers_code(server, start_provider, options):
    start_provider(**options)
    cli = laptop(server)

    for arguments in ([server.url, "--sso"], []):
        status, said = log_in(cli, *arguments)
        assert (status, "confirmation code" in said) == (0, True), said
        assert cli.json("whoami")["name"] == "ann"


def test_on_a_terminal_a_slip_in_the_confirmation_can_be_mended(server, provider):
    with Terminal(laptop(server), "login", server.url) as terminal:
        terminal.expect("Confirmation code: ")
        browser = Browser().sign_in(re.search(r"http\S+", terminal.screen())[0], "s-ann")
        terminal.type("oops\n")
        terminal.expect("it is wrong")
        terminal.type(f"{browser.confirmation}\n")

        assert terminal.wait() == 0


def test_passwords_work_beside_it(server, provider):
    redeem(server, server.cli("user", "invite", "bob"))
    cli = laptop(server)

    cli("login", server.url, "--user", "bob", stdin=PASSWORD)
    cli("login", stdin=PASSWORD)

    assert cli.json("whoami")["name"] == "bob"
    assert "provider tells" in cli.refused("login", "--sso", "--user", "bob", status=2)


def test_a_server_without_it_says_so(server):
    assert Api(server.url).get("sign-in-methods") == {"signUp": False, "oidc": False}
    assert "no company sign-in" in laptop(server).refused("login", server.url, "--sso")
    assert "no company sign-in" in server.cli.refused("user", "link", "root", "--subject", "1")


def test_a_public_client_with_es256_and_groups_in_the_id_token(server, start_provider):
    provider = start_provider(
        claims_in_id_token=True,
        token_endpoint_auth_method="none",
        id_token_signed_response_alg="ES256",
    )
    use_provider(server, provider.issuer, clientSecretFile="", groups=GROUPS)

    assert sign_in(server).status == 201
    assert roles(server) == {"vision": "member"}


def test_a_page_gets_the_confirmation_in_a_fragment_and_a_bearer_token(server, provider):
    flow = begin(server, returnPath="/sign-in")
    landed = Browser().sign_in(flow["url"], "s-ann").url

    assert landed.startswith(f"{server.url}/sign-in#")
    reply = finish(server, flow, parse_qs(urlsplit(landed).fragment)["confirmation"][0])
    assert "Set-Cookie" not in reply.headers
    assert Api(server.url, reply.json["token"]).get("me")["name"] == "ann"
    for path in ("sign-in", "//127.0.0.2/", "/a?b", "/../a", "/a\r\nb: c", "@127.0.0.2"):
        refused = Api(server.url).request("POST", "oidc/flows", {"returnPath": path})
        assert refused.error["field"] == "returnPath"


def test_whoever_only_began_the_flow_gets_no_session(server, provider):
    flow = begin(server)
    assert finish(server, flow).status == 409
    browser = Browser().sign_in(flow["url"], "s-ann")
    confirmation = browser.confirmation

    assert Browser().open(browser.url).status == 400
    assert finish(server, begin(server), confirmation).status == 409
    for guess in ("", "A", "B", "C", "D"):
        assert finish(server, flow, guess).error["field"] == "confirmation"
    assert "expired or was used" in finish(server, flow, confirmation).error["message"]
    assert server.api.request("GET", "users/ann").status == 404


def test_a_flow_opens_one_session(server, provider):
    flow = begin(server)
    confirmation = Browser().sign_in(flow["url"], "s-ann").confirmation

    assert [finish(server, flow, confirmation).status for _ in range(2)] == [201, 401]


def test_cancelling_at_the_provider_is_reported(server, provider):
    flow = begin(server)
    browser = Browser().open(flow["url"])
    browser.open(f"{browser.url}/abort")

    assert (browser.status, browser.type) == (400, "text/plain")
    assert "access_denied" in browser.page
    assert "access_denied" in finish(server, flow).error["message"]


def test_a_name_or_an_address_takes_over_nobody(server, provider):
    server.cli("user", "create", "bob", "--email", "bob@example.org")
    server.cli("project", "add-member", "vision", "expected")
    owner = server.api.get("me")["name"]

    for name in (owner, "root", "daemon", "BOB@elsewhere.example", "expected", "$(id)", ""):
        provider.set_account("it's me", name, email="bob@example.org")
        reply = sign_in(server, "it's me")
        assert reply.status == 403, name
        assert "user link NAME --subject='it" in reply.error["hint"]
    provider.set_account("it's me", "eve", email="bob@example.org")

    assert sign_in(server, "it's me").json["user"] == "eve"
    assert server.api.get("users/bob")["oidc"] is None


def test_a_user_stays_the_same_under_a_new_name_and_after_a_restart(server, provider):
    sign_in(server)
    provider.set_account("s-ann", "married")
    provider.set_account("s-other", "ann")
    config = json.loads(server.config.read_text()) | {"listen": urlsplit(server.url).netloc}
    server.kill()
    server.write_config(json.dumps(config))
    server.start()

    assert sign_in(server).json["user"] == "ann"
    assert roles(server) == {}
    assert sign_in(server, "s-other").status == 403


def test_an_administrator_links_and_unlinks(server, provider):
    for name in ("alee", "bob"):
        server.cli("user", "create", name)
    server.cli("user", "link", "alee", "--subject", "s-ann")
    session = sign_in(server).json

    assert (session["user"], roles(server, "alee")) == ("alee", {"vision": "member"})
    assert f"s-ann at {provider.issuer}" in server.cli("user", "get", "alee")
    assert "linked to alee" in server.cli.refused("user", "link", "bob", "--subject", "s-ann")
    assert "missing" in server.cli.refused("user", "link", "bob", "--subject", "")
    server.cli("user", "unlink", "alee")
    assert Api(server.url, session["token"]).request("GET", "me").status == 401
    assert roles(server, "alee") == {}
    assert sign_in(server).json["user"] == "ann"


def roles_in_groups(server, provider, *groups):
    provider.set_account("s-ann", "ann", groups)
    assert sign_in(server).status == 201
    return roles(server)


def test_roles_are_gained_and_lost_with_the_groups(server, provider):
    assert roles_in_groups(server, provider, "cv", "other") == {"vision": "member"}
    assert roles_in_groups(server, provider, "cv-leads", "cv", "auditors") == {
        "vision": "administrator",
        "speech": "viewer",
    }
    assert roles_in_groups(server, provider, "cv") == {"vision": "member"}
    use_provider(server, provider.issuer)
    assert roles_in_groups(server, provider, "cv") == {}
    entries = server.api.get("audit", project="speech")["entries"]
    by_groups = [entry["action"] for entry in entries if entry["source"] == "groups"]
    assert sorted(by_groups) == ["addMember", "removeMember"]


def test_what_was_given_by_hand_outlasts_the_groups(server, provider):
    roles_in_groups(server, provider, "cv")
    for project in ("vision", "speech"):
        server.cli("project", "add-member", project, "ann")
    by_hand = {"vision": "member", "speech": "member"}

    assert roles_in_groups(server, provider, "cv-leads", "auditors") == by_hand | {
        "vision": "administrator"
    }
    assert roles_in_groups(server, provider) == by_hand


def test_only_the_allowed_groups_get_in(server, provider):
    use_provider(server, provider.issuer, allowedGroups=["staff"], groups=GROUPS)
    assert "none of the groups" in sign_in(server).error["message"]
    assert server.api.request("GET", "users/ann").status == 404

    assert roles_in_groups(server, provider, "staff", "cv") == {"vision": "member"}
    provider.set_account("s-ann", "ann", ["cv"])
    assert sign_in(server).status == 403
    assert roles(server) == {}


def test_a_deactivated_user_stays_out(server, provider):
    sign_in(server)
    server.cli("user", "deactivate", "ann")
    provider.set_account("s-ann", "fresh-name", ["cv-leads"])

    assert "ann is deactivated" in sign_in(server).error["message"]
    assert roles(server) == {"vision": "member"}


def test_no_password_can_be_set_to_get_around_the_provider(server, provider):
    ann = Api(server.url, sign_in(server).json["token"])

    assert ann.request("PUT", "me/password", {"password": PASSWORD}).status == 403


def test_one_time_codes_apply_as_with_a_password(server, provider):
    use_provider(server, provider.issuer, {"requireTotp": True})
    cli = laptop(server)
    log_in(cli, server.url)
    assert "totp enroll" in cli.refused("list")
    secret = cli.json("totp", "enroll")["secret"]
    cli("totp", "confirm", stdin=code_of(secret))

    assert sign_in(server).error["field"] == "code"
    assert log_in(cli, then="wrong\n")[0] == 1
    assert log_in(cli, then=f"{code_of(secret, 1)}\n")[0] == 0
    cli("list")


def test_a_wrong_client_secret_is_named_but_never_shown(server, start_provider):
    start_provider(client_secret="another")
    flow = begin(server)
    page = Browser().sign_in(flow["url"], "s-ann").page
    doctor = server.cli.attempt("doctor").stdout

    assert "invalid_client" in page
    assert re.search(r"ok +sign-in", doctor)
    told = [page, doctor, flow["url"], server.output.read_text(), server.cli("status", "--json")]
    assert not [text for text in told if SECRET in unquote(text)]
