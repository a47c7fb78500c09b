"""The real oidc-provider, a browser for its pages, and a stand-in that makes faults."""

import base64
import contextlib
import hmac
import html
import http.server
import json
import re
import shutil
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from harness import PATIENCE, require, wait_until

TESTS = Path(__file__).resolve().parent
INSTALLED = TESTS.parent / "build/oidc-provider"
CLIENT = "drover"
SECRET = "a secret: with+odd%signs&"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


class RealProvider:
    def __init__(self, server, *, device_flow=False, claims_in_id_token=False, **client):
        require(shutil.which("node") and (INSTALLED / "node_modules").exists(), "oidc-provider")
        self.accounts, self.file = {}, server.directory / "accounts.json"
        settings = {
            "accounts": str(self.file),
            "deviceFlow": device_flow,
            "claimsInIdToken": claims_in_id_token,
            "client": {
                "client_id": CLIENT,
                "client_secret": SECRET,
                "redirect_uris": [f"{server.url}/api/v1/oidc/callback"],
                "grant_types": ["authorization_code", *([DEVICE_GRANT] if device_flow else [])],
                **client,
            },
        }
        output = server.directory / "provider.out"
        with output.open("w") as sink:
            command = ["node", TESTS / "oidc/provider.mjs", INSTALLED, json.dumps(settings)]
            self.process = subprocess.Popen(command, stdout=sink, stderr=sink)
        self.issuer = wait_until(
            lambda: re.search(r"^(http://\S+)\n", output.read_text(), re.MULTILINE),
            lambda: f"the provider, after {output.read_text()!r}",
        )[1]

    def set_account(self, subject, name, groups=(), **claims):
        self.accounts[subject] = {"preferred_username": name, "groups": list(groups), **claims}
        self.file.write_text(json.dumps(self.accounts))

    def close(self):
        self.process.kill()
        self.process.wait(PATIENCE)


class Browser:
    """Keeps cookies, follows redirects and submits forms. It loads nothing that a page links to."""

    def __init__(self):
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )

    def open(self, url, form=None):
        assert urlsplit(url).hostname == "127.0.0.1"
        try:
            response = self.opener.open(url, form and urlencode(form).encode(), PATIENCE)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            self.url, self.status, self.page = (
                response.url,
                response.status,
                response.read().decode(),
            )
            self.type = response.headers.get_content_type()
        return self

    def sign_in(self, url, subject, user_code=None):
        """Fills in and submits each of the provider's pages, until one has no form."""
        self.open(url)
        for _ in range(10):
            action = re.search(r'<form[^>]* action="([^"]+)"', self.page)
            if not action:
                return self
            hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.page)
            typed = {"login": subject, "password": "any", "user_code": user_code or ""}
            self.open(urljoin(self.url, html.unescape(action[1])), typed | dict(hidden))
        raise AssertionError(f"the forms do not end: {self.page}")

    @property
    def confirmation(self):
        assert self.status == 200, self.page
        return re.search(r"\b\w{5}-\w{5}\b", self.page)[0]


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Key:
    CURVES = {"ES256": ec.SECP256R1, "ES384": ec.SECP384R1, "ES512": ec.SECP521R1}

    def __init__(self, algorithm="ES256", name="first", bits=2048):
        self.algorithm, self.name = algorithm, name
        if algorithm in self.CURVES:
            self.private = ec.generate_private_key(self.CURVES[algorithm]())
            size, point = self.private.curve.key_size, self.private.public_key().public_numbers()
            self.width = (size + 7) // 8
            x, y = (base64url(each.to_bytes(self.width)) for each in (point.x, point.y))
            public = {"kty": "EC", "crv": f"P-{size}", "x": x, "y": y}
        elif algorithm == "EdDSA":
            self.private = ed25519.Ed25519PrivateKey.generate()
            x = self.private.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)
            public = {"kty": "OKP", "crv": "Ed25519", "x": base64url(x)}
        else:
            self.private = rsa.generate_private_key(65537, bits)
            modulus = self.private.public_key().public_numbers().n.to_bytes(bits // 8)
            public = {"kty": "RSA", "n": base64url(modulus), "e": "AQAB"}
        self.jwk = {**public, "kid": name}

    def sign(self, message, algorithm):
        if algorithm == "none":
            return b""
        if algorithm == "HS256":
            return hmac.digest(SECRET.encode(), message, "sha256")
        if self.algorithm == "EdDSA":
            return self.private.sign(message)
        digest = getattr(hashes, f"SHA{self.algorithm[2:]}")()
        if self.algorithm in self.CURVES:
            pair = utils.decode_dss_signature(self.private.sign(message, ec.ECDSA(digest)))
            return b"".join(each.to_bytes(self.width) for each in pair)
        pss = padding.PSS(padding.MGF1(digest), digest.digest_size)
        return self.private.sign(
            message, pss if self.algorithm[0] == "P" else padding.PKCS1v15(), digest
        )

    def token(self, claims, **header):
        header = {"alg": self.algorithm, "kid": self.name, **header}
        message = ".".join(base64url(json.dumps(part).encode()) for part in (header, claims))
        return f"{message}.{base64url(self.sign(message.encode(), header['alg']))}"


class StandIn(http.server.ThreadingHTTPServer):
    """Signs in "s-ann" at once. `claims`, `header` and `metadata` change what it says, where None
    leaves a claim out; `replies` replaces the status and body of a path."""

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), StandInHandler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls["certificate"], tls["key"])
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.issuer = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.key = Key()
        self.published = [self.key]
        self.claims, self.header, self.metadata, self.replies = {}, {}, {}, {}
        self.requests = []
        self.answering = threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def use(self, key):
        self.key, self.published = key, [key]

    def count(self, path):
        return [each for each, _ in self.requests].count(path)

    def reply_to(self, path, form):
        if path == "/keys":
            return {"keys": [key.jwk for key in self.published]}
        if path == "/device":
            codes = {"device_code": "device", "user_code": "ABCD", "interval": 1}
            return {**codes, "verification_uri": f"{self.issuer}/verify", "expires_in": 600}
        if path == "/token":
            now = int(time.time())
            claims = {
                "iss": self.issuer,
                "aud": CLIENT,
                "sub": "s-ann",
                "iat": now,
                "exp": now + 600,
            }
            # The tests give the nonce as the code.
            claims |= {"nonce": form.get("code"), "preferred_username": "ann", **self.claims}
            claims = {name: value for name, value in claims.items() if value is not None}
            return {"id_token": self.key.token(claims, **self.header), "access_token": "access"}
        paths = {
            "authorization_endpoint": "/authorize",
            "token_endpoint": "/token",
            "userinfo_endpoint": "/userinfo",
            "jwks_uri": "/keys",
        }
        endpoints = {name: self.issuer + each for name, each in paths.items()}
        return {"issuer": self.issuer, **endpoints, **self.metadata}

    def close(self):
        self.answering.set()
        self.shutdown()
        self.server_close()


class StandInHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        form = dict(parse_qsl(self.rfile.read(length).decode()))
        provider = self.server
        provider.requests.append((self.path, form))
        provider.answering.wait(PATIENCE)
        status, body = provider.replies.get(self.path) or (200, provider.reply_to(self.path, form))
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
