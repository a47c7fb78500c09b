"""TLS on the TCP port, and in the client."""

import contextlib
import http.server
import os
import socket
import ssl
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness import FOREVER, PATIENCE, UNTIL_RELEASED, Api, is_alive, wait_until
from terminal import Terminal

NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]


class Authority:
    """A root and an intermediate, so that a server must send its chain."""

    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()
        self.root = directory / "root.pem"
        name = ["-subj", f"/CN={directory.name}"]
        self.openssl("req", "-x509", *NEW_KEY, *name, "-keyout", "root.key", "-out", self.root)
        self.sign("middle", "root", "basicConstraints=critical,CA:true", 90)

    def openssl(self, *arguments):
        subprocess.run(["openssl", *arguments], cwd=self.directory, check=True, capture_output=True)

    def sign(self, name, by, extension, days):
        request = ["-subj", f"/CN={name}", "-addext", extension, "-keyout", f"{name}.key"]
        self.openssl("req", *NEW_KEY, *request, "-out", "request")
        signer = ["-CA", f"{by}.pem", "-CAkey", f"{by}.key", "-copy_extensions", "copy"]
        self.openssl(
            "x509", "-req", "-in", "request", *signer, "-days", str(days), "-out", f"{name}.pem"
        )

    def issue(self, name="server", hosts="DNS:localhost,IP:127.0.0.1", days=90):
        """The value of `tls`."""
        self.sign(name, "middle", f"subjectAltName={hosts}", days)
        certificate = self.directory / f"{name}.pem"
        with certificate.open("a") as chain:
            chain.write((self.directory / "middle.pem").read_text())
        return {"certificate": str(certificate), "key": str(self.directory / f"{name}.key")}


@pytest.fixture
def authority(sandbox):
    return Authority(sandbox / "authority")


@pytest.fixture
def server(start_server, authority):
    return start_server(tls=authority.issue())


def trusting(server, authority):
    cli = server.remote_cli()
    cli.env["DROVER_CA_FILE"] = str(authority.root)
    return cli


@pytest.fixture
def remote(server, authority):
    return trusting(server, authority)


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), PATIENCE)


def shake_hands(server, authority, version=ssl.TLSVersion.MAXIMUM_SUPPORTED):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(authority.root)
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.maximum_version = version
    return context.wrap_socket(connect(server), server_hostname="localhost")


def name_served(server, authority):
    with shake_hands(server, authority) as connection:
        return connection.getpeercert()["subject"][0][0][1]


def tcp_connections(server):
    """The server's open connections on its port, the listener apart."""
    pid, port = server.process.pid, urlsplit(server.url).port
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    established, close_wait = "01", "08"
    return [r for r in rows if r[1].endswith(f":{port:04X}") and r[3] in (established, close_wait)]


def test_a_workload_is_uploaded_run_and_downloaded(server, remote, sandbox):
    data = os.urandom(12 << 20)
    server.write("data", data)

    job = server.submit_by_cli("--", "cp", "data", "copy", cli=remote)
    remote("wait", job)
    remote("cp", f"{job}:copy", sandbox / "back")

    assert server.url.startswith("https://127.0.0.1:")
    assert (sandbox / "back").read_bytes() == data


def test_a_refusal_arrives_in_the_middle_of_an_upload(start_server, authority):
    server = start_server(tls=authority.issue(), limits={"uploadSize": "1Mi"})
    server.write("data", os.urandom(32 << 20))

    assert "limits.uploadSize" in trusting(server, authority).refused("submit", "--", "true")


def test_a_log_is_followed_as_it_grows(server, remote):
    job = server.submit(f"{UNTIL_RELEASED}; echo last")
    with remote.following("logs", "-f", job) as (process, output):
        wait_until(lambda: output() == "ready\n", "the first line")
        job.release()

        assert process.wait(PATIENCE) == 0
        assert output() == "ready\nlast\n"


@pytest.mark.parametrize("command", [["wait"], ["logs", "-f"]])
def test_a_client_that_has_gone_is_noticed(server, remote, command):
    job = server.submit(FOREVER).wait_for_log()
    with remote.following(*command, job):
        wait_until(lambda: tcp_connections(server), "the connection")

    wait_until(lambda: not tcp_connections(server), "the server to close its end")


def test_exec_carries_much_input_and_output_at_once(server, remote):
    job = server.submit(FOREVER).wait_for_log()
    text = "".join(f"{number}\n" for number in range(2_000_000))

    assert remote("exec", job, "--", "cat", stdin=text) == text
    assert remote.attempt("exec", job, "--", "sh", "-c", "exit 5").returncode == 5


def test_a_shell_follows_the_terminal(server, remote):
    job = server.submit_for_a_shell()
    with Terminal(remote, "shell", job) as terminal:
        terminal.type("echo $((6 * 7))\n")
        terminal.expect("42\n")
        terminal.resize(30, 111)
        terminal.type("until stty size | grep 111; do sleep 0.05; done; exit 3\n")

        assert terminal.wait() == 3
        assert terminal.is_as_it_was()


@pytest.mark.parametrize("command", ["yes", "sleep 1000"])
def test_exec_ends_with_its_client_whichever_way_is_stuck(server, remote, command):
    job = server.submit(FOREVER).wait_for_log()
    arguments = ["exec", job, "--", "sh", "-c", f"echo $$; exec {command}"]
    with open("/dev/zero", "rb") as endless, remote.spawn(*arguments, stdin=endless) as client:
        pid = int(client.stdout.readline())
        client.kill()

    wait_until(lambda: not is_alive(pid), "the command to end")
    wait_until(lambda: not tcp_connections(server), "the server to close its end")


def test_exec_says_when_the_server_has_gone(server, remote):
    job = server.submit(FOREVER).wait_for_log()
    with remote.spawn("exec", job, "--", "sh", "-c", FOREVER, stderr=subprocess.PIPE) as client:
        client.stdout.readline()
        server.stop()
        server.start()

        assert client.wait(PATIENCE) == 1
        assert b"the connection closed" in client.stderr.read()


def test_slow_handshakes_hold_up_nobody_and_are_closed(server, remote):
    with connect(server) as silent, connect(server) as halting:
        halting.sendall(b"\x16\x03\x01")

        assert remote("run", "--", "echo", "served") == "served\n"
        assert silent.recv(1) == halting.recv(1) == b""


def test_plain_http_is_told_to_use_https(server, remote):
    plain = server.url.replace("https", "http")

    assert "https://" in Api(plain).request("GET", "/healthz").error["hint"]
    assert "use https://" in remote.refused("list", env={"DROVER_URL": plain})


def test_https_to_a_plain_port_is_explained(start_server):
    server = start_server()
    url = server.url.replace("http", "https")

    assert "does not speak TLS" in server.remote_cli().refused("list", env={"DROVER_URL": url})


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1_1 is deprecated")
def test_the_oldest_version_is_1_2(server, authority):
    with shake_hands(server, authority, ssl.TLSVersion.TLSv1_2) as connection:
        assert connection.version() == "TLSv1.2"
    with pytest.raises(ssl.SSLError, match="ALERT_PROTOCOL_VERSION"):
        shake_hands(server, authority, ssl.TLSVersion.TLSv1_1)


def test_only_the_chosen_authorities_are_trusted(server, authority, sandbox):
    cli = server.remote_cli()
    other = Authority(sandbox / "other")

    assert "that this machine trusts" in cli.refused("list")
    assert "DROVER_CA_FILE" in cli.refused("exec", "1", "--", "true")
    assert f"authority in {other.root}" in cli.refused("list", env={"DROVER_CA_FILE": other.root})
    assert "cannot read" in cli.refused("list", env={"DROVER_CA_FILE": sandbox / "none"})
    assert "no certificate" in cli.refused("list", env={"DROVER_CA_FILE": server.config})
    cli("list", env={"SSL_CERT_FILE": authority.root})


@pytest.mark.parametrize(
    ("listed", "good", "bad"),
    [("DNS:localhost", "localhost", "127.0.0.1"), ("IP:127.0.0.1", "127.0.0.1", "localhost")],
)
def test_the_certificate_must_list_the_host(start_server, authority, listed, good, bad):
    server = start_server(tls=authority.issue(hosts=listed))
    cli, port = trusting(server, authority), urlsplit(server.url).port

    cli("list", env={"DROVER_URL": f"https://{good}:{port}"})
    assert f"is not for {bad}" in cli.refused("list", env={"DROVER_URL": f"https://{bad}:{port}"})


def test_the_client_names_the_host_and_refuses_an_expired_certificate(offline, authority):
    names = []
    expired = authority.issue(days=-1)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(expired["certificate"], expired["key"])
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    mock = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
    mock.socket = context.wrap_socket(mock.socket, server_side=True)
    env = {"DROVER_URL": f"https://localhost:{mock.server_port}", "DROVER_CA_FILE": authority.root}
    threading.Thread(target=mock.serve_forever, daemon=True).start()
    with mock, contextlib.ExitStack() as stack:
        stack.callback(mock.shutdown)

        assert "has expired" in offline.cli.refused("list", env=env)
    assert names == ["localhost"]


def test_bad_files_are_reported_with_their_field(offline, authority):
    good = authority.issue()
    authority.openssl(
        "pkey", "-in", good["key"], "-aes256", "-passout", "pass:word", "-out", "shut"
    )
    cut = authority.directory / "cut"
    cut.write_text(Path(good["certificate"]).read_text()[:-100])
    cases = [
        ({"certificate": good["certificate"]}, "tls.key", "missing"),
        (good | {"certificate": "absent.pem"}, "tls.certificate", f"{offline.home}/absent.pem"),
        (good | {"key": str(authority.directory)}, "tls.key", "is not a file"),
        (good | {"certificate": good["key"]}, "tls.certificate", "holds no certificate"),
        (good | {"certificate": str(cut)}, "tls.certificate", "is damaged"),
        (good | {"key": good["certificate"]}, "tls.key", "holds no private key"),
        (good | {"key": str(authority.directory / "shut")}, "tls.key", "is encrypted"),
        (good | {"key": authority.issue("other")["key"]}, "tls.key", "is not the key"),
        (authority.issue("old", days=-1), "tls.certificate", "expired at"),
    ]
    for tls, field, fault in cases:
        offline.configure(tls=tls)
        for report in (offline.cli.refused("server"), offline.cli.attempt("doctor").stdout):
            assert f"{field}: " in report
            assert fault in report


def test_a_key_that_the_server_may_not_read_is_reported(new_server, authority, accounts):
    server = new_server(account=accounts[0]).configure(tls=authority.issue())

    assert "tls.key: " in (error := server.cli.refused("server"))
    assert "Permission denied" in error


def test_a_reload_takes_a_renewed_certificate_but_not_a_bad_one(server, authority):
    files, renewed = authority.directory / "server", authority.issue("renewed")
    with shake_hands(server, authority) as earlier:
        os.replace(renewed["certificate"], files.with_suffix(".pem"))
        assert "tls.key" in server.cli.refused("reload")
        assert name_served(server, authority) == "server"

        os.replace(renewed["key"], files.with_suffix(".key"))
        server.cli("reload")
        assert name_served(server, authority) == "renewed"
        earlier.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert earlier.recv(4096).startswith(b"HTTP/1.1 200")


def test_a_reload_turns_tls_on_and_warns_of_a_near_expiry(start_server, authority):
    server = start_server()
    server.configure(tls=authority.issue(days=3)).cli("reload")

    trusting(server, authority)("list")
    assert server.url.startswith("https://")
    assert "the TLS certificate expires" in server.api.get("status")["warnings"][-1]


def test_the_public_url_is_the_one_reported(start_server, offline):
    assert start_server(publicUrl="https://gpu.invalid/drover/").url == "https://gpu.invalid/drover"
    assert "publicUrl: " in offline.configure(publicUrl="gpu.invalid").cli.refused("server")


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("ascii", "\r")]
)
def test_pem_files_are_read_as_editors_save_them(start_server, authority, encoding, end):
    tls = authority.issue()
    for path in map(Path, tls.values()):
        path.write_bytes(path.read_text().replace("\n", end).encode(encoding))

    assert name_served(start_server(tls=tls), authority) == "server"
