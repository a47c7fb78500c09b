"""Notices, through a stand-in for sendmail and a webhook on loopback."""

import email
import http.server
import json
import signal
import ssl
import threading

import pytest

from harness import FOREVER, PATIENCE, wait_until
from test_tls import Authority

ALL = ["began", "ended", "failed", "preempted"]

# It keeps its arguments and its input, unless told to fail or to hang.
SENDMAIL = """#!/bin/sh
cd "$(dirname "$0")"
[ -e broken ] && { echo "relay is down"; exit 75; }
[ -e stuck ] && { rm stuck; exec sleep 1000; }
{ echo "X-Arguments: $*"; cat; } > draft
mv draft "$(date +%s%N).eml"
"""


class Mailbox:
    def __init__(self, directory):
        self.directory, self.program = directory, directory / "sendmail"
        directory.mkdir()
        self.program.write_text(SENDMAIL)
        self.program.chmod(0o755)

    def mails(self):
        paths = sorted(self.directory.glob("*.eml"))
        return [email.message_from_bytes(path.read_bytes()) for path in paths]

    def wait_for(self, count):
        wait_until(lambda: len(self.mails()) >= count, f"{count} mails")
        return self.mails()


class Webhook(http.server.ThreadingHTTPServer):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.may_answer.wait(PATIENCE)
            status = self.server.status
            if status == 204:
                self.server.calls.append({**notice, "path": self.path})
            self.send_response(status)
            self.end_headers()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.calls, self.status, self.may_answer = [], 204, threading.Event()
        self.may_answer.set()
        self.url = f"http://127.0.0.1:{self.server_port}/hook?key=hush"

    def kinds(self, server, job):
        """What was sent of a job. Calls keep their order, so a later one shows that none is due."""
        last = server.submit("true", notify={"on": ["ended"]})
        wait_until(lambda: any(call["workload"] == last.id for call in self.calls), "the last call")
        return [call["kind"] for call in self.calls if call["workload"] == job.id]


@pytest.fixture
def mailbox(sandbox):
    return Mailbox(sandbox / "mail")


@pytest.fixture
def webhook():
    with Webhook() as hook:
        threading.Thread(target=hook.serve_forever, args=[0.01], daemon=True).start()
        yield hook
        hook.shutdown()


@pytest.fixture
def notices(mailbox, webhook):
    return {
        "sendmail": str(mailbox.program),
        "from": "drover@example.org",
        "domain": "example.org",
        "webhook": webhook.url,
    }


@pytest.fixture
def server(start_server, notices):
    return start_server(gpus=1, notices=notices)


def problems(server):
    return [each for each in server.api.get("status")["warnings"] if each.startswith("notices")]


def test_what_is_asked_for_is_mailed_and_posted(server, mailbox, webhook):
    server.submit("true").wait()
    flags = ["--name", "resnet", "--notify", "began,ended", "--notify-email", "ada@example.org"]
    job = server.submit_by_cli(*flags, "--", "true")

    began, ended = mailbox.wait_for(2)
    assert began["X-Arguments"] == "-i -f drover@example.org -- ada@example.org"
    assert (began["From"], began["To"]) == ("drover@example.org", "ada@example.org")
    assert began["Subject"] == f"[Drover] Workload {job} (resnet) has begun"
    assert ended["Subject"] == f"[Drover] Workload {job} (resnet) has completed"
    assert webhook.kinds(server, job) == ["began", "ended"]
    expected = {"path": "/hook?key=hush", "name": "resnet", "phase": "Completed", "attempt": 1}
    assert expected.items() <= webhook.calls[1].items()
    assert f"Used:    {webhook.calls[1]['used']}\n" in ended.get_payload()
    assert " of 1 CPUs, " in webhook.calls[1]["used"]


def test_mail_goes_to_the_users_own_address_or_else_to_the_domain(server, api, mailbox):
    user = server.submit("true", notify={"on": ["ended"]}).wait()["user"]
    assert mailbox.wait_for(1)[0]["To"] == f"{user}@example.org"

    api.succeed("PATCH", f"users/{user}", {"email": "own@example.org"})
    server.submit("true", notify={"on": ["ended"]})
    assert mailbox.wait_for(2)[1]["To"] == "own@example.org"


def test_only_the_last_failure_is_told(server, webhook):
    job = server.submit("false", retries=1, notify={"on": ALL})
    job.wait_for("Failed", attempt=2)

    assert webhook.kinds(server, job) == ["began", "began", "failed"]


def test_an_array_notifies_as_a_whole(server, webhook):
    job = server.submit("test $DROVER_ARRAY_INDEX != 2", array="1-3", retries=1, notify={"on": ALL})
    job.wait()

    assert webhook.kinds(server, job) == ["began", "failed"]


@pytest.mark.parametrize(("array", "again"), [({}, ["began", "preempted"]), ({"array": "1-2"}, [])])
def test_preemption_is_told(server, webhook, array, again):
    gpu = {"gpus": 1}
    job = server.submit(FOREVER, type="training", resources=gpu, notify={"on": ALL}, **array)
    for attempt in (1, 2):
        (job.run(1) if array else job).wait_for("Running", attempt=attempt)
        urgent = server.submit(FOREVER, priority="high", resources=gpu).wait_for_log()
        if attempt == 2:
            job.post("stop")
        urgent.post("stop")
    job.wait()

    assert webhook.kinds(server, job) == ["began", "preempted", *again, "ended"]


def test_low_credit_is_told_unasked_and_mailed_once(start_server, notices, mailbox, webhook):
    pool = {"name": "default", "cpus": 4, "price": {"cpuHour": 60}}
    server = start_server(pools=[pool], notices=notices)
    server.cli("credit", "grant", "default", 30)
    jobs = [server.submit(FOREVER).wait_for_log() for _ in range(2)]

    assert [webhook.kinds(server, job) for job in jobs] == [["credit-low"]] * 2
    subjects = [mail["Subject"] for mail in mailbox.wait_for(3)]
    assert ["running out of credit" in subject for subject in subjects] == [True, False, False]


def test_a_users_text_reaches_no_header_or_argument(server, api, mailbox):
    for address in ["a@b\nBcc: c@d", "-oQ/tmp", "a@b c@d", "a,b@c", "|cat", "/tmp/file", "a@"]:
        spec = {"command": "true", "notify": {"on": ["ended"], "email": address}}
        assert api.request("POST", "workloads", spec).error["field"] == "notify.email"

    job = server.submit("true", name="=?utf-8?q?x?= 訓練", notify={"on": ["ended"]})
    (mail,) = mailbox.wait_for(1)
    assert mail["Subject"] == f"[Drover] Workload {job} has completed"
    assert "訓練" in mail.get_payload(decode=True).decode()


def test_a_failed_delivery_shows_in_status_and_is_tried_again(server, cli, mailbox, webhook):
    webhook.status = 500
    (mailbox.directory / "broken").touch()
    server.submit("true", notify={"on": ["ended"]})

    wait_until(lambda: len(problems(server)) == 2, "two warnings")
    result = cli.attempt("status")
    shown, logged = result.stdout + result.stderr, server.output.read_text()
    assert "code 75" in shown
    assert "status 500" in shown
    assert "relay is down" in logged
    assert "hush" not in shown + logged

    webhook.status = 204
    (mailbox.directory / "broken").unlink()
    wait_until(lambda: not problems(server), "the warnings to go")
    assert len(mailbox.mails()) == len(webhook.calls) == 1


def test_a_receiver_that_hangs_holds_up_no_work_and_is_given_up_on(server, mailbox, webhook):
    webhook.may_answer.clear()
    (mailbox.directory / "stuck").touch()
    for _ in range(3):
        server.submit("true", notify={"on": ["ended"]}).output()

    wait_until(lambda: "gave no answer" in server.output.read_text(), "the webhook's time-out")
    webhook.may_answer.set()
    assert len(mailbox.wait_for(3)) == 3
    assert "did not finish in 10s" in server.output.read_text()


def test_a_job_scripts_mail_options_become_notify(server, cli, mailbox):
    def script(*directives):
        lines = "".join(f"#SBATCH {each}\n" for each in directives)
        return server.write("job.sh", f"#!/bin/sh\n{lines}false\n")

    def notify(*directives):
        return cli.json("check", script(*directives))["spec"].get("notify")

    assert notify("--mail-type=ALL") == {"on": ALL}
    assert notify("--mail-type=begin", "--mail-type=REQUEUE") == {"on": ["began", "preempted"]}
    assert notify("--mail-type=FAIL", "--mail-user=$USER@example.org") == {"on": ["failed"]}
    assert notify("--mail-type=BEGIN,NONE,END") is None
    assert notify("--mail-type=FAIL", "--mail-type=BEGIN,NONE") == {"on": ["failed"]}
    assert notify("--mail-type=NONE", "--mail-user=ada@example.org") is None

    path = script("--mail-type=END,TIME_LIMIT_90", "--mail-user=ada@example.org")
    assert "TIME_LIMIT_90" in cli.attempt("submit", "-f", path).stderr
    (mail,) = mailbox.wait_for(1)
    assert mail["To"] == "ada@example.org"
    assert mail["Subject"].endswith("has failed")


def test_asking_a_server_that_sends_none_is_a_warning(start_server, notices, mailbox):
    server = start_server()
    submit = ["submit", "--notify", "ended", "--", "true"]
    result = server.cli.attempt(*submit)
    assert (result.returncode, "sends no notices" in result.stderr) == (0, True)

    server.configure(notices=notices).cli("reload")
    assert "notices" not in server.cli.attempt(*submit).stderr
    mailbox.wait_for(1)


def test_a_bad_setting_is_refused_by_its_key(server, cli, notices, webhook):
    for key, value in [
        ("sendmail", notices["sendmail"] + " -t"),
        ("from", "Drover <drover@example.org>"),
        ("domain", "@example.org"),
        ("webhook", webhook.url.removeprefix("http://")),
        ("webhook", webhook.url + " x"),
    ]:
        server.configure(notices={**notices, key: value})
        assert f"notices.{key}" in cli.refused("reload")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_what_waits_outlasts_the_server_and_is_sent_once(server, mailbox, webhook, ending):
    webhook.status = 500
    (mailbox.directory / "broken").touch()
    job = server.submit("true", notify={"on": ["ended"]})
    wait_until(lambda: len(problems(server)) == 2, "two warnings")
    server.kill(ending)

    webhook.status = 204
    (mailbox.directory / "broken").unlink()
    server.start()
    assert mailbox.wait_for(1)[0]["Subject"].startswith(f"[Drover] Workload {job} ")
    assert webhook.kinds(server, job) == ["ended"]
    server.stop()
    assert webhook.kinds(server.start(), job) == ["ended"]
    assert len(mailbox.wait_for(3)) == 3


def test_an_https_webhook_must_have_a_certificate_that_is_trusted(new_server, sandbox):
    authority = Authority(sandbox / "authority")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue().values())
    with Webhook() as hook:
        hook.socket = context.wrap_socket(hook.socket, server_side=True)
        threading.Thread(target=hook.serve_forever, args=[0.01], daemon=True).start()
        server = new_server().configure(notices={"webhook": hook.url.replace("http:", "https:")})
        job = server.start().submit("true", notify={"on": ["ended"]})

        wait_until(lambda: "certificate" in server.output.read_text(), "a refusal")
        assert hook.calls == []
        server.stop()
        server.cli.env["DROVER_CA_FILE"] = str(authority.root)
        assert hook.kinds(server.start(), job) == ["ended"]
        hook.shutdown()


def test_doctor_checks_that_sendmail_can_be_run(offline, mailbox):
    def level(program):
        offline.configure(notices={"sendmail": str(program)})
        findings = json.loads(offline.cli.attempt("doctor", "--json").stdout)["findings"]
        return [each["level"] for each in findings if each["check"] == "sendmail"]

    assert level(mailbox.program) == ["ok"]
    assert level("") == []
    mailbox.program.chmod(0o644)
    for program in (mailbox.program, mailbox.directory, mailbox.directory / "absent"):
        assert level(program) == ["error"]


def test_doctor_warns_while_every_account_can_read_the_webhook(offline):
    def warned():
        findings = json.loads(offline.cli.attempt("doctor", "--json").stdout)["findings"]
        return any(each["check"] == "webhook" for each in findings)

    offline.configure(notices={"webhook": "http://127.0.0.1:9/password"})
    assert warned()
    offline.config.chmod(0o600)
    assert not warned()
