"""The count of idle GPUs, and projects' rules for them, with a stand-in for NVML."""

import csv
import io

import pytest

from gpu_cards import Cards
from harness import FOREVER, outcome, seconds, wait_until
from test_notices import Mailbox

METRICS = {"interval": "200ms", "gpuIdleAfter": "400ms"}


@pytest.fixture
def cards(sandbox, library_directory):
    return Cards(sandbox, library_directory, count=3)


@pytest.fixture
def mailbox(sandbox):
    return Mailbox(sandbox / "mail")


@pytest.fixture
def server(new_server, cards, mailbox):
    """Its fourth GPU is a placeholder, which nothing measures."""
    notices = {"sendmail": str(mailbox.program)}
    return new_server(env=cards.env).configure(gpus=4, metrics=METRICS, notices=notices).start()


def hold(server, gpus, **spec):
    return server.submit(FOREVER, resources={"gpus": gpus}, **spec).wait_for_log()


def set_rule(server, *flags):
    server.cli("project", "update", "default", "--idle-gpus-after", "1s", *flags)


def events(job, reason):
    return [event for event in job.get("events")["events"] if event["reason"] == reason]


def warnings(job):
    return [event for event in events(job, "IdleGpus") if not event["phase"]]


def notice_given(job, reason):
    """The seconds from its last warning until it was told to stop."""
    (stop,) = [event for event in events(job, reason) if event["phase"] == "Stopping"]
    warning = [event for event in warnings(job) if event["id"] < stop["id"]][-1]
    return round(seconds(stop["createdAt"]) - seconds(warning["createdAt"]), 3)


def test_each_held_card_is_listed_with_its_holder_and_its_use(server, cards):
    cards.set(0, utilization=30, memory=2 << 30, watts=120)
    pair, part = hold(server, 2, name="pair"), hold(server, 0.25)
    unmeasured = hold(server, 1)

    def held(**query):
        return server.api.get("top/gpus", **query)["gpus"]

    def is_read():
        busy, idle = held()[:2]
        return busy["utilization"] == 30 and idle["idleSince"] and (busy, idle)

    busy, idle = wait_until(is_read, "a busy card and an idle one")
    assert (busy["name"], busy["pod"], busy["index"]) == ("pair", f"{pair.id}-1-0", 0)
    assert (busy["memory"], busy["watts"], busy["idleSince"]) == ("2Gi", 120, None)
    assert (idle["index"], idle["utilization"], idle["memoryAllocated"]) == (1, 0, "16Gi")
    (quarter,) = held(workload=part.id)
    assert (quarter["allocated"], quarter["memoryAllocated"]) == (0.25, "4Gi")
    (placeholder,) = held(workload=unmeasured.id)
    assert (placeholder["index"], placeholder["utilization"]) == (3, None)

    server.cli("stop", pair)
    pair.wait_for("Stopped")
    assert [gpu["workload"] for gpu in held()] == [part.id, unmeasured.id]


def test_idle_gpus_are_counted_listed_and_forgotten(server, cards):
    cards.set(0, utilization=30).set(2, utilization=30)
    pair, busy, unmeasured = hold(server, 2), hold(server, 1), hold(server, 1)
    pair.wait_for("Running", idleGpus=1)
    busy.wait_for("Running", idleGpus=0)
    assert unmeasured.get()["idleGpus"] is None

    def ids(**query):
        return [report["id"] for report in server.list(**query)]

    def column():
        text = server.cli("list", "--columns", "idleGpus", "--csv")
        return text.replace('""', "").splitlines()[1:]

    def exported():
        text = server.api.succeed("GET", "workloads.csv").body.decode("utf-8-sig")
        return [row["idleGpus"] for row in csv.DictReader(io.StringIO(text))]

    # A machine that stalls may leave a GPU unmeasured for a moment.
    wait_until(lambda: ids(filterBy="idleGpus>0") == [pair.id], "the filter")
    wait_until(lambda: ids(sortBy="idleGpus") == [busy.id, pair.id, unmeasured.id], "the order")
    wait_until(lambda: column() == exported() == ["", "0", "1"], lambda: f"{column()} {exported()}")
    wait_until(lambda: "Idle GPUs" in server.cli("get", pair), "the row")

    cards.set(0, utilization=0)
    pair.wait_for("Running", idleGpus=2)
    pair.post("stop")
    assert pair.wait()["idleGpus"] is None


def test_only_a_run_whose_gpus_are_all_idle_is_stopped_after_a_warning(server, cards, mailbox):
    cards.set(0, utilization=1)
    set_rule(server, "--idle-gpus-warn-before", "700ms")
    gang = hold(server, 1, distributed={"nodes": 2})
    cards.set(2, utilization=1)
    idle, unmeasured = hold(server, 1), hold(server, 1)
    gang.wait_for("Running", idleGpus=1)
    cards.set(2, utilization=0)

    report = idle.wait()
    assert outcome(report) == ("Stopped", "IdleGpus", 143)
    assert "project default allows 1s" in report["message"]
    assert notice_given(idle, "IdleGpus") >= 0.7
    assert "holds idle GPUs" in mailbox.wait_for(1)[0]["Subject"]
    for job in gang, unmeasured:
        assert (job.get()["phase"], warnings(job)) == ("Running", [])

    cards.set(2, utilization=50)
    idle.post("resume")
    cards.set(0, utilization=0)
    assert outcome(gang.wait())[:2] == ("Stopped", "IdleGpus")
    idle.wait_for("Running", attempt=2)


def test_preemption_waits_for_other_work_and_for_a_new_servers_own_warning(server, cards):
    cards.set(1, utilization=50).set(2, utilization=50)
    set_rule(server, "--idle-gpus-action", "preempt", "--idle-gpus-types", "batch")
    idle, busy = hold(server, 1), hold(server, 3)
    wait_until(lambda: warnings(idle), "a warning")
    cards.set(0, utilization=50)
    wait_until(lambda: events(idle, "GpusInUse"), "the warning to be taken back")
    given = len(warnings(idle))
    cards.set(0, utilization=0)
    wait_until(lambda: len(warnings(idle)) > given, "another warning")

    server.kill()
    server.start()
    restarted_at = seconds(server.api.get("status")["startedAt"])
    too_large = server.submit("true", resources={"gpus": 2})
    wait_until(lambda: seconds(warnings(idle)[-1]["createdAt"]) >= restarted_at, "its own warning")
    too_large.post("stop")
    assert idle.get()["attempt"] == 1

    waiter = hold(server, 1, type="workspace")
    assert notice_given(idle, "Preempted") >= 0.5
    assert (idle.get()["phase"], busy.get()["attempt"]) == ("Pending", 1)
    cards.set(0, utilization=50)
    waiter.post("stop")
    idle.wait_for("Running", attempt=2)


def test_on_slurm_an_idle_gang_makes_way_for_what_waits_in_its_queue(
    start_slurm_server, sandbox, library_directory
):
    cards = Cards(sandbox, library_directory, count=8)
    server = start_slurm_server(metrics=METRICS)
    set_rule(server, "--idle-gpus-action", "preempt")
    gang = hold(server, 8, distributed={"nodes": 2}, env=cards.env)
    gang.wait_for("Running", idleGpus=16)

    assert server.submit("echo ran", resources={"gpus": 1}).output() == "ran\n"
    assert notice_given(gang, "Preempted") >= 0.5
    gang.wait_for("Running", attempt=2)


def test_a_rule_is_checked_shown_and_cleared(start_server):
    cli = start_server().cli
    update = ("project", "update", "lab")
    cli("project", "create", "lab", "--idle-gpus-after", "2h")
    assert "stop after 2h, with a warning 5m before\n" in cli("project", "get", "lab")
    cli(*update, "--idle-gpus-types", "workspace,batch", "--pool", "default", "--gpu-quota", "0")
    assert cli.json("project", "get", "lab")["idleGpus"] == {
        "after": "2h",
        "action": "stop",
        "warnBefore": None,
        "types": ["workspace", "batch"],
    }

    for flag, value, status, words in [
        ("--idle-gpus-after", "10ms", 1, "at least 1s"),
        ("--idle-gpus-warn-before", "2h", 1, "not between zero and 2h"),
        ("--idle-gpus-types", "inference", 1, "--min-replicas 0"),
        ("--idle-gpus-types", "trainig", 2, "training"),
        ("--idle-gpus-action", "kill", 2, "preempt"),
    ]:
        error = cli.refused(*update, flag, value, status=status)
        assert flag in error and words in error

    cli(*update, "--idle-gpus-after", "none")
    assert cli.json("project", "get", "lab")["idleGpus"] is None
    assert "--idle-gpus-after" in cli.refused(*update, "--idle-gpus-action", "preempt")
