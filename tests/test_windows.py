"""Opening hours. Windows are hours away from now, and a reload moves them."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, seconds

ZONE = "Asia/Taipei"
OPEN, CLOSED = (-2, 2), (3, 5)


def hours_from_now(*hours):
    minute = datetime.now(ZoneInfo(ZONE)).replace(second=0, microsecond=0)
    return [minute + timedelta(hours=count) for count in hours]


def queues(opens, closes, **keys):
    night = {"name": "night", "window": f"{opens:%H:%M}-{closes:%H:%M}", "timeZone": ZONE, **keys}
    return [{"name": "day"}, night]


def move_window(server, hours, **keys):
    server.configure(queues=queues(*hours_from_now(*hours), **keys)).cli("reload")


def test_a_closed_queue_holds_work_until_it_opens(start_server):
    opens, closes = hours_from_now(*CLOSED)
    server = start_server(queues=queues(opens, closes))
    job = server.submit("true", queue="night")

    report = job.wait_for("Pending", reason="QueueClosed")
    assert seconds(report["expectedStart"]) == opens.timestamp()
    day, night = server.api.get("queues")["queues"]
    assert (day["isOpen"], day["opensAt"], night["isOpen"]) == (True, None, False)
    assert seconds(night["opensAt"]) == opens.timestamp()
    assert seconds(night["closesAt"]) == closes.timestamp()
    assert f"closed until {opens:%Y-%m-%d %H:%M}" in server.cli("queue", "list", env={"TZ": ZONE})
    server.submit("true").output()

    move_window(server, OPEN)

    job.output()


def test_without_a_zone_the_window_is_in_the_servers(new_server):
    opens, closes = hours_from_now(*CLOSED)
    server = new_server(env={"TZ": ZONE})
    server.configure(queues=queues(opens, closes, timeZone=None)).start()

    assert seconds(server.api.get("queues")["queues"][1]["opensAt"]) == opens.timestamp()


def test_a_local_zone_that_cannot_be_read_is_not_taken_for_utc(new_server):
    server = new_server(env={"TZ": "CST-8"})
    server.configure(queues=queues(*hours_from_now(*OPEN), timeZone=None))

    assert "queues[1].timeZone" in server.cli.refused("server")


def test_work_is_requeued_at_the_end_and_goes_on_at_the_next_opening(start_server):
    server = start_server(queues=queues(*hours_from_now(*OPEN), atWindowEnd="requeue"))
    job = server.submit(f"trap 'touch saved; exit 1' TERM; {UNTIL_RELEASED}", queue="night")
    bystander = server.submit(FOREVER, preemptible=True).wait_for_log()
    assert job.wait_for_log().get()["preemptible"]

    move_window(server, CLOSED, atWindowEnd="requeue")

    job.wait_for("Pending", reason="QueueClosed", attempt=2)
    assert "WindowEnded" in [event["reason"] for event in job.get("events")["events"]]
    assert (server.work / "saved").exists()
    bystander.wait_for("Running", attempt=1)

    job.release()
    move_window(server, OPEN, atWindowEnd="requeue")
    job.wait_for("Completed", attempt=2)


def test_a_window_that_closed_while_the_server_was_down_ends_its_work(start_server):
    server = start_server(queues=queues(*hours_from_now(*OPEN), atWindowEnd="requeue"))
    job = server.submit(FOREVER, queue="night").wait_for_log()
    server.kill()

    server.configure(queues=queues(*hours_from_now(*CLOSED), atWindowEnd="requeue")).start()

    job.wait_for("Pending", reason="QueueClosed", attempt=2)


def test_by_default_running_work_may_finish(start_server):
    server = start_server(queues=queues(*hours_from_now(*OPEN)))
    job = server.submit(UNTIL_RELEASED, queue="night", preemptible=True).wait_for_log()

    move_window(server, CLOSED)

    server.submit("true", queue="night").wait_for("Pending", reason="QueueClosed")
    job.release()
    job.wait_for("Completed", attempt=1)


def test_low_priority_work_is_routed_to_the_night_and_can_be_taken_out(start_server):
    server = start_server(
        queues=queues(*hours_from_now(*CLOSED), priority="very-low"),
        routing=[{"below": "medium", "queue": "night"}],
    )
    assert server.submit("true").wait()["queue"] == "day"

    result = server.cli.attempt("submit", "--type", "training", "--queue", "day", "--", "true")
    assert "it goes to night instead of day" in result.stderr
    job = Workload(server, int(result.stdout))
    job.wait_for("Pending", reason="QueueClosed", queue="night", priority="very-low")

    server.cli("update", job, "--priority", "medium", "--queue", "day")
    job.wait_for("Completed", queue="day")


@pytest.mark.parametrize(
    ("key", "value"), [("window", "22:00-25:00"), ("timeZone", "Mars/Olympus"), ("days", ["x"])]
)
def test_a_bad_window_leaves_the_old_one_in_force(start_server, key, value):
    server = start_server(queues=queues(*hours_from_now(*CLOSED)))
    before = server.api.get("queues")

    server.configure(queues=queues(*hours_from_now(*OPEN), **{key: value}))

    assert f"config.yaml:1: queues[1].{key}" in server.cli.refused("reload")
    assert server.api.get("queues") == before
    server.submit("true", queue="night").wait_for("Pending", reason="QueueClosed")


def test_the_overnight_example_takes_training(new_server, examples):
    server = new_server()
    server.write_config((examples / "overnight.yaml").read_text())
    server.start("--listen", "127.0.0.1:0")

    assert server.submit("true", type="training").get()["queue"] == "overnight"
    error = server.cli.refused("submit", "--type=training", "--preemptible=false", "--", "true")
    assert "--preemptible: queue overnight requeues its work" in error
