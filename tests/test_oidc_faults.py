"""Company sign-in when the provider or the configuration is at fault."""

import contextlib
import re
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import pytest

from harness import Api, wait_until
from oidc_providers import CLIENT, SECRET, Key, StandIn
from test_oidc import begin, finish, roles, use_provider
from test_people import laptop
from test_tls import Authority

DISCOVERY = "/.well-known/openid-configuration"


@pytest.fixture
def provider(server, cleanup):
    provider = cleanup.enter_context(contextlib.closing(StandIn()))
    use_provider(server, provider.issuer)
    return provider


def sign_in(server, **more):
    flow = begin(server)
    asked = dict(parse_qsl(urlsplit(flow["url"]).query))
    query = {"state": asked["state"], "code": asked["nonce"], "session_state": "more", **more}
    page = Api(server.url).request("GET", "oidc/callback", **query).body.decode()
    confirmation = re.search(r"^    (\S+)$", page, re.MULTILINE)
    return finish(server, flow, confirmation[1] if confirmation else "")


def refusal(server, **more):
    return sign_in(server, **more).error["message"]


def failure_to_begin(server):
    reply = Api(server.url).request("POST", "oidc/flows", {})
    assert reply.status == 503
    return reply.error["message"]


def test_each_algorithm_is_verified_and_rotated_keys_are_fetched(server, provider):
    for algorithm in [f"{kind}S{bits}" for kind in "RPE" for bits in (256, 384, 512)] + ["EdDSA"]:
        provider.use(Key(algorithm))
        assert sign_in(server).status == 201, algorithm
        provider.key = Key(algorithm)
        assert "none of its keys" in refusal(server), algorithm

    provider.use(Key(name="next"))
    fetches = provider.count("/keys")
    assert [sign_in(server).status for _ in range(2)] == [201, 201]
    assert provider.count("/keys") == fetches + 1


def test_a_token_with_a_bad_claim_is_refused(server, provider):
    now = time.time()
    for claims, fault in [
        ({"iss": provider.issuer + "/"}, "another issuer"),
        ({"aud": "other"}, "another client"),
        ({"aud": None}, "another client"),
        ({"aud": [CLIENT, "other"]}, "another client"),
        ({"azp": "other"}, "another client"),
        ({"exp": now - 120}, "has expired"),
        ({"exp": None}, "lacks its time"),
        ({"exp": "never"}, "lacks its time"),
        ({"nbf": now + 3600}, "not valid yet"),
        ({"nonce": "other"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"sub": ""}, "no subject"),
        ({"sub": "a\x1b[2J"}, "no subject"),
    ]:
        provider.claims = claims
        assert fault in refusal(server), claims
    assert server.api.request("GET", "users/ann").status == 404

    provider.claims = {"aud": [CLIENT, "other"], "azp": CLIENT, "exp": now + 600.5}
    assert sign_in(server).status == 201
    assert "another provider" in refusal(server, iss="http://127.0.0.2")


def test_a_token_that_is_not_properly_signed_is_refused(server, provider):
    for header, fault in [
        ({"alg": "none"}, "refused"),
        ({"alg": "HS256"}, "refused"),
        ({"alg": "RS256"}, "none of its keys"),
        ({"kid": "unknown"}, "none of its keys"),
        ({"crit": ["b64"]}, "extension"),
    ]:
        provider.header = header
        assert fault in refusal(server), header

    provider.key = Key()
    provider.header = {"jwk": provider.key.jwk}
    assert "none of its keys" in refusal(server)
    provider.use(Key("RS256", bits=1024))
    assert "none of its keys" in refusal(server)
    for change in ({"use": "enc"}, {"alg": "ES384"}, {"x": "!"}, {"y": 5}):
        provider.use(Key())
        provider.key.jwk |= change
        assert "none of its keys" in refusal(server), change
    for token in (None, "a.b.c", "..", "a.b.c.d.e", 7):
        provider.replies["/token"] = (200, {"id_token": token})
        assert "ID token" in refusal(server), token


def test_roles_stay_when_the_groups_cannot_be_learned(server, provider):
    server.cli("project", "create", "vision")
    mapping = [{"group": "cv", "project": "vision"}]
    use_provider(server, provider.issuer, groups=mapping, groupsClaim="realm.roles")
    provider.replies["/userinfo"] = (200, {"sub": "s-ann", "realm": {"roles": "cv"}})
    assert sign_in(server).status == 201

    provider.replies["/userinfo"] = (200, {"sub": "s-other"})
    assert "somebody other" in refusal(server)
    provider.replies["/userinfo"] = (500, b"<h1>Oops</h1>")
    assert "status 500" in refusal(server)
    use_provider(server, provider.issuer, groups=mapping)
    provider.replies["/userinfo"] = (200, {"sub": "s-ann"})
    provider.claims = {"_claim_names": {"groups": "src1"}}
    assert "too many" in refusal(server)
    assert roles(server) == {"vision": "member"}


def test_the_same_subject_at_another_issuer_is_somebody_else(server, provider):
    assert sign_in(server).status == 201
    with contextlib.closing(StandIn()) as other:
        use_provider(server, other.issuer)

        assert "linked to no user" in refusal(server)


def test_an_address_that_is_not_verified_is_not_kept(server, provider):
    provider.claims = {"email": "ann@example.org", "email_verified": False}
    sign_in(server)

    assert server.api.get("users/ann")["email"] is None


def test_the_secret_goes_where_the_provider_takes_it_and_is_not_repeated(server, provider):
    provider.metadata = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    provider.replies["/token"] = (400, {"error": "invalid_grant", "error_description": SECRET})

    message = refusal(server)

    assert dict(provider.requests)["/token"]["client_secret"] == SECRET
    assert "invalid_grant" in message
    assert SECRET not in message + server.output.read_text()


def test_bad_discovery_is_reported_and_not_kept(server, provider):
    provider.metadata = {"issuer": provider.issuer + "/"}
    assert "calls itself" in failure_to_begin(server)
    assert "calls itself" in server.cli.attempt("doctor").stdout
    provider.metadata = {"authorization_endpoint": "http://id.invalid/authorize"}
    assert "plain HTTP" in failure_to_begin(server)
    provider.metadata = {"authorization_endpoint": "javascript:alert(1)"}
    assert "not a URL" in failure_to_begin(server)
    for reply, fault in [((200, b"<p>"), "no JSON"), ((200, b" " * 2**21), "over 1Mi")]:
        provider.replies[DISCOVERY] = reply
        assert fault in failure_to_begin(server)

    provider.metadata, provider.replies = {}, {}
    assert sign_in(server).status == 201


def test_a_provider_over_tls_needs_a_trusted_certificate(server, sandbox):
    authority = Authority(sandbox / "authority")
    with contextlib.closing(StandIn(authority.issue())) as provider:
        use_provider(server, provider.issuer)
        assert "certificate" in failure_to_begin(server)

        use_provider(server, provider.issuer, caFile=str(authority.root))
        assert sign_in(server).status == 201


def test_a_provider_that_is_down_or_stuck_holds_up_nothing_else(server, provider):
    provider.answering.clear()
    with ThreadPoolExecutor(20) as pool:
        attempts = [pool.submit(failure_to_begin, server) for _ in range(20)]
        wait_until(lambda: provider.requests, "a request to the provider")
        assert server.submit("echo fine").output() == "fine\n"
        server.api.post("reload")
        messages = [attempt.result() for attempt in attempts]

    assert all(re.search("gave no answer|many other requests", each) for each in messages)
    provider.close()
    assert "gave no answer" in laptop(server).refused("login", server.url)


def test_a_device_flow_keeps_the_providers_pace_and_ends_with_its_refusal(server, provider):
    provider.metadata = {"device_authorization_endpoint": f"{provider.issuer}/device"}
    long_wait = provider.reply_to("/device", {}) | {"interval": 300}
    provider.replies = {"/device": (200, long_wait), "/token": (400, {"error": "slow_down"})}
    flow = begin(server, preferDevice=True)

    polls = [Api(server.url).post("oidc/poll", {"flow": flow["flow"]}) for _ in range(3)]

    assert ([poll["ready"] for poll in polls], provider.count("/token")) == ([False] * 3, 1)
    assert polls[0]["retryIn"].startswith("5m")
    assert finish(server, flow).status == 409
    provider.replies = {"/token": (400, {"error": "access_denied"})}
    assert "access_denied" in laptop(server).refused("login", server.url)
    provider.replies = {
        "/device": (200, long_wait | {"interval": 1, "expires_in": 1}),
        "/token": (400, {"error": "authorization_pending"}),
    }
    assert "expired" in laptop(server).refused("login", server.url)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"issuer": ""}, "issuer: it is missing"),
        ({"issuer": "id.invalid"}, "issuer: it is not a URL"),
        ({"issuer": "http://id.invalid"}, "plain HTTP"),
        ({"issuer": "http://127.0.0.1.invalid"}, "plain HTTP"),
        ({"issuer": f"https://id.invalid{DISCOVERY}"}, "path of discovery"),
        ({"clientId": ""}, "clientId: it is missing"),
        ({"clientSecretFile": "absent"}, "absent is not a file"),
        ({"caFile": "/"}, "caFile"),
        ({"scopes": ["email"]}, "openid is not among"),
        ({"groups": [{"group": "cv"}]}, "groups[0].project: it is missing"),
    ],
)
def test_a_bad_setting_is_named(offline, change, fault):
    offline.configure(signIn={"oidc": {"issuer": "https://id.invalid", "clientId": "a", **change}})

    assert fault in offline.cli.refused("server")
