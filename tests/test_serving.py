"""Requests to an inference workload: its URL, routing, waiting and autoscaling."""

import json
import signal
from collections import Counter
from urllib.parse import urlsplit

import pytest

from gateway_client import Visitor, free_ports, signed_in, url_of, waits_without_limit
from harness import wait_until
from metrics_client import latest, wait_for_values
from serving_work import Held, Load, Service, hold, play_the_life_of_a_service

METRICS = {"interval": "200ms"}
ASLEEP = {"minReplicas": 0, "initialReplicas": 0}


@pytest.fixture
def server(start_server):
    return start_server(metrics=METRICS)


def wait_for_level(service, metric_type, level):
    wait_for_values(service.job, metric_type, lambda found: found[-1] == pytest.approx(level))


def refusal_of(held):
    try:
        return held.response.status, json.loads(held.response.read())["error"]["message"]
    finally:
        held.hang_up()


def test_it_scales_from_zero_and_back_through_an_update_and_a_death(server):
    service = play_the_life_of_a_service(server)

    scaled = service.events("Scaled")
    assert "a request has come" in scaled[0]
    assert "the target is 2 for each replica" in scaled[1]
    assert "there has been no request for 500ms" in scaled[-1]


def test_a_stream_is_not_held_back_and_its_silence_has_no_time_limit(server):
    service = Service(server)
    service.wait_for(readyReplicas=1)
    before = waits_without_limit(server)

    # Its first line has come, and the replica sends no more until it is released.
    [held] = hold(service, 1)

    wait_until(lambda: waits_without_limit(server) - before, "a wait with no time-out")
    assert held.release()


def test_a_revision_that_never_listens_fails_no_request(server):
    service = Service(server)
    with Load(service) as load:
        load.go_on()
        service.update(command="exec sleep 1000", serving={"rolloutTimeout": "500ms"})
        service.wait_for(dropped=2, rollingOut=None, revision=1)
        load.go_on()

    assert load.failures == []
    assert len({(each["replica"], each["attempt"]) for each in load.answers}) == 1


def test_with_no_probe_a_replica_that_listens_while_it_loads_is_not_ready(server):
    service = Service(server, spec={"env": {"MODEL": "model"}}, **ASLEEP)
    waking = Held(service)
    wait_until(lambda: service.job.get()["pods"], "a replica")
    service.job.wait_for_log("loading\nloading\nloading")
    assert service.job.get()["serving"]["readyReplicas"] == 0

    service.server.write(f"{service.job.get()['workDir']}/model", "")
    assert waking.release()

    with Load(service) as load:
        service.update(env={"MODEL": "missing"}, serving={"rolloutTimeout": "3s"})
        service.wait_for(dropped=2, rollingOut=None, revision=1)
    assert load.failures == []


def test_a_minimum_of_zero_spares_a_busy_service_and_one_request_wakes_it(server):
    service = Service(server, minReplicas=1, scaleToZeroAfter="100ms")
    [held] = hold(service, 1)
    with Load(service) as load:
        service.update(serving={"minReplicas": 0})
        load.go_on(300)
    wait_for_level(service, "REQUESTS_RUNNING", 1)
    assert service.events("Scaled") == []
    assert held.release()
    assert load.failures == []

    service.wait_for_zero()
    reply = service.ask()
    assert (reply.status, reply.json["body"], reply.json["attempt"]) == (200, "question", 2)


def test_the_least_busy_replica_is_chosen_and_one_that_is_scaled_away_finishes(server):
    service = Service(server, minReplicas=2)
    wait_for_level(service, "ACTUAL_REPLICAS", 2)
    held = hold(service, 3)
    [(_, most), (less_busy, _)] = Counter(each.replica["replica"] for each in held).most_common()
    with Load(service, clients=1) as load:
        load.go_on()
    assert (most, {each["replica"] for each in load.answers}) == (2, {less_busy})

    scaling = {"metric": "concurrency", "target": 10, "scaleDownDelay": "100ms"}
    service.update(serving={"minReplicas": 1, "maxReplicas": 2, **scaling})
    service.wait_for(desiredReplicas=1)
    wait_for_level(service, "ACTUAL_REPLICAS", 1)
    [kept] = {service.ask().json["replica"] for _ in range(5)}

    assert len(service.job.get()["pods"]) == 2
    assert all(each.release() for each in held)
    wait_until(lambda: [pod["index"] for pod in service.job.get()["pods"]] == [kept], "one pod")


@pytest.mark.parametrize(
    ("metric", "why"), [("throughput", "requests a second"), ("latency", "a request takes")]
)
def test_it_scales_by_throughput_and_by_latency(server, metric, why):
    service = Service(server, maxReplicas=2, metric=metric, target=0.01)
    held = hold(service, 2)
    with Load(service):
        service.wait_for(desiredReplicas=2)

    assert why in service.events("Scaled")[0]
    assert all(each.release() for each in held)


def test_requests_wait_in_order_within_bounds_and_are_counted(server):
    service = Service(server, concurrencyLimit=1, maxWaiting=3)
    [running] = hold(service, 1)
    queue = []
    for count in (1, 2, 3):
        queue.append(Held(service))
        wait_for_level(service, "REQUESTS_WAITING", count)

    full = service.ask()
    assert (*full.refusal, full.headers["Retry-After"]) == (429, "TooManyRequests", "2")
    assert "its replicas are busy" in full.error["message"]
    queue.pop(1).hang_up()
    wait_for_level(service, "REQUESTS_WAITING", 2)
    assert running.release()
    assert queue[0].release()
    assert queue[1].replica

    service.update(serving={"waitTimeout": "100ms"})
    late = service.ask()
    assert (late.status, late.headers["Retry-After"]) == (503, "2")
    assert "has waited 100ms" in late.error["message"]
    assert queue[1].release()
    service.update(serving={"waitTimeout": "1m"})
    assert service.ask("/fail").status == 500
    service.update(serving={"requestTimeout": "100ms"})
    assert service.visitor.request("GET", "/never").status == 504

    wait_for_level(service, "REQUEST_FAILURE_TOTAL", 4)
    assert latest(service.job, "REQUEST_SUCCESS_TOTAL") == 3
    assert latest(service.job, "DESIRED_REPLICAS") == 1
    mean = {"numberOfSamples": 1}
    assert latest(service.job, "LATENCY_PERCENTILES", quantile=0.99, **mean) >= 100
    assert latest(service.job, "TIME_TO_FIRST_TOKEN", **mean) > 0


def test_one_service_leaves_room_for_others(new_server):
    server = new_server().configure(metrics=METRICS).start(wrapper=["prlimit", "--nofile=448"])
    busy, other = Service(server), Service(server, public=True)
    held = []
    while (last := Held(busy)).response.status == 200:
        held.append(last)

    assert refusal_of(last) == (
        429,
        "workload 1 has as many requests open as the gateway allows one",
    )
    assert len(held) == 12  # Of the 36 that so few files allow.
    assert Visitor(other.url).status() == other.ask().status == 200
    for each in held:
        each.hang_up()


def test_only_those_who_are_let_in_wake_it(server, cli):
    server.api.post("users", {"name": "bo"})
    server.api.post("projects", {"name": "other", "members": ["bo"]})
    service = Service(server, **ASLEEP)
    service.wait_for_zero()
    stranger, bo = Visitor(service.url), Visitor(service.url, server.token(user="bo"))

    assert "API key" in Visitor(service.url, "sk-wrong").request("GET", "/").error["hint"]
    assert (stranger.status(), bo.status()) == (401, 403)
    assert Visitor(service.url, server.token(readOnly=True)).status("POST") == 403
    assert service.url in cli("get", service.job)
    assert service.url in cli("connect")
    assert service.job.get("structure")["endpoints"] == [{"name": "serving", "url": service.url}]
    browser = signed_in(cli, service.job)
    seen = len(wait_for_values(service.job, "DESIRED_REPLICAS"))
    assert not any(wait_for_values(service.job, "DESIRED_REPLICAS", lambda f: len(f) > seen + 1))

    assert service.ask().json["authorization"] is None
    assert browser.status() == 200
    assert "there is no user" in cli.refused("share", service.job, "--user", "nobody-here")
    cli("share", service.job, "--project", "other")
    assert (stranger.status(), bo.status()) == (401, 200)
    assert "is public" in cli.attempt("share", service.job, "--public").stderr
    own_key = Visitor(service.url, "sk-own").request("GET", "/").json
    assert (own_key["authorization"], own_key["attempt"]) == ("Bearer sk-own", 1)
    cli("unshare", service.job)
    assert (stranger.status(), bo.status()) == (401, 403)
    assert service.events("RollingOut") == []


def test_a_refusal_names_the_quota_or_the_credit_that_is_lacking(start_server):
    pool = {"name": "default", "cpus": 8, "gpus": 4, "price": {"gpuHour": 1}}
    server = start_server(metrics=METRICS, pools=[pool])
    server.cli("project", "create", "vision", "--gpu-quota", "1")
    server.cli("credit", "grant", "vision", "100")
    spec = {"project": "vision", "resources": {"gpus": 1}}
    scaling = {"maxReplicas": 2, "metric": "concurrency", "target": 1, "concurrencyLimit": 1}
    service = Service(server, spec=spec, **scaling)
    [running], waiting = hold(service, 1), Held(service)
    service.wait_for(desiredReplicas=2)
    wait_for_level(service, "REQUESTS_WAITING", 1)
    service.update(serving={"maxWaiting": 1, "public": True})

    assert "cannot start" not in Visitor(service.url).request("GET", "/").error["message"]
    service.update(serving={"public": False})
    wait_until(lambda: "quota" in service.ask().error["message"], lambda: service.ask().body)
    assert len(service.job.get()["pods"]) == 1

    server.cli("credit", "update", "vision", "--monthly-budget", "0.000001")
    assert refusal_of(waiting)[0] == 503
    running.hang_up()
    service.job.wait_for("Stopped", reason="OutOfCredit")
    assert "spent the monthly budget" in service.ask().error["message"]


def test_its_url_outlasts_a_stop_and_the_server(start_server):
    first = free_ports(2)
    server = start_server(metrics=METRICS, gateway={"ports": f"{first}-{first + 1}"})
    scaling = {"metric": "concurrency", "target": 1, "scaleDownDelay": "1h"}
    awake = Service(server, maxReplicas=2, initialReplicas=2, **scaling)
    asleep = Service(server, **ASLEEP)
    wait_until(lambda: len(awake.events("Answering")) == 2, "both replicas")
    asleep.wait_for_zero()

    server.kill()
    server.start()
    assert asleep.ask().status == 200
    assert {awake.ask().json["replica"] for _ in range(4)} == {0, 1}
    assert [pod["attempt"] for pod in awake.job.get()["pods"]] == [1, 1]

    asleep.update(serving={"concurrencyLimit": 1})
    [running], waiting = hold(asleep, 1), Held(asleep)
    wait_for_level(asleep, "REQUESTS_WAITING", 1)
    asleep.job.post("stop")
    status, message = refusal_of(waiting)
    assert status == 503
    assert "is Stop" in message
    running.hang_up()
    asleep.job.wait()
    assert f"drover resume {asleep.job}" in asleep.ask().error["hint"]
    asleep.job.post("resume")
    [running], waiting = hold(asleep, 1), Held(asleep)
    wait_for_level(asleep, "REQUESTS_WAITING", 1)
    assert urlsplit(url_of(asleep.job)).port == urlsplit(asleep.url).port

    server.kill(signal.SIGTERM)
    assert refusal_of(waiting) == (503, "the server is stopping")
    running.hang_up()
    server.start()
