"""Sends requests to an inference workload, on any engine.

    with kube.network():  # Where the server has a network of its own. Threads inherit it.
        play_the_life_of_a_service(server, image="lab/python")

No outcome depends on speed: a Held request lasts until it is released, and Load has a fixed number
of requests under way.
"""

import contextlib
import http.client
import json
import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gateway_client import Visitor, url_of
from harness import wait_until

REPLICA = ["python3", "-c", Path(__file__).with_name("replica_server.py").read_text()]
BROKEN = (OSError, http.client.HTTPException)


class Service:
    """`job` is the workload, and `visitor` calls it with its owner's token."""

    def __init__(self, server, command=REPLICA, spec=None, **serving):
        self.server = server
        self.job = server.submit(command, type="inference", serving=serving, **(spec or {}))
        self.url = url_of(self.job)
        self.visitor = Visitor(self.url, server.token())

    def ask(self, path="/"):
        return self.visitor.request("POST", path, b"question")

    def update(self, **patch):
        return self.server.api.succeed("PATCH", self.job.route, patch).json

    def wait_for(self, **wanted):
        """The report's `serving`, once it has these fields."""

        def reached():
            serving = self.job.get()["serving"]
            return all(serving.get(name) == value for name, value in wanted.items()) and serving

        return wait_until(reached, lambda: f"{wanted} in {self.job.get()}")

    def wait_for_zero(self):
        assert self.job.wait_for("Running", reason="ScaledToZero")["pods"] == []

    def events(self, reason):
        return [
            each["message"] for each in self.job.get("events")["events"] if each["reason"] == reason
        ]


class Held:
    """A request that its replica begins to answer, and ends only when it is released."""

    def __init__(self, service):
        self.connection = service.visitor.connect()
        self.stream = self.connection.sock.dup()
        headers = {**service.visitor.headers, "Content-Length": "1"}
        self.connection.request("POST", "/hold", headers=headers)

    @cached_property
    def response(self):
        return self.connection.getresponse()

    @cached_property
    def replica(self):
        """Waits until one has it."""
        assert self.response.status == 200, self.response.read()
        return json.loads(self.response.readline())

    def release(self, word=b"."):
        """Whether the reply came whole. The word k kills the replica."""
        assert self.replica
        try:
            self.stream.sendall(word)
            return self.response.read() == b"done"
        except BROKEN:
            return False
        finally:
            self.hang_up()

    def hang_up(self):
        self.stream.close()
        self.connection.close()
        if "response" in self.__dict__:
            self.response.close()


def hold(service, count):
    """So many requests that replicas have."""
    held = [Held(service) for _ in range(count)]
    assert all(each.replica for each in held)
    return held


def ask_replica(connection, headers):
    connection.request("POST", "/", b"question", headers)
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200, (response.status, body)
    answer = json.loads(body)
    assert answer["body"] == "question"
    return answer


@dataclass
class Failure:
    began: float
    error: Exception


class Load(contextlib.AbstractContextManager):
    """Clients that each `ask` again as soon as they have an answer."""

    def __init__(self, service, clients=2, ask=ask_replica):
        self.visitor, self.ask = service.visitor, ask
        self.answers, self.failures = [], []
        self.done = threading.Event()
        self.clients = []
        self.add(clients)

    def add(self, clients):
        for _ in range(clients):
            self.clients.append(threading.Thread(target=self.run, daemon=True))
            self.clients[-1].start()

    def run(self):
        connection = None
        # The pause leaves a small machine's cores to the replicas that are starting.
        while not self.done.wait(0.002):
            began = time.monotonic()
            try:
                connection = connection or self.visitor.connect()
                self.answers.append(self.ask(connection, self.visitor.headers))
            except Exception as error:
                self.failures.append(Failure(began, error))
                connection = connection and connection.close()
        if connection:
            connection.close()

    def go_on(self, count=20, **wanted):
        """Until so many more answers have these fields."""
        first = len(self.answers)

        def enough():
            return sum(wanted.items() <= each.items() for each in self.answers[first:]) >= count

        wait_until(enough, lambda: f"{wanted} in {self.answers[-3:]}, with {self.failures[:3]}")

    def __exit__(self, *_):
        self.done.set()
        for client in self.clients:
            client.join()


def hold_on_two_replicas(service):
    """Three requests are over the target of one replica, and a later one finds the other idle."""
    held = hold(service, 3)
    service.wait_for(desiredReplicas=2, readyReplicas=2)
    while len({each.replica["replica"] for each in held}) < 2:
        assert len(held) < 10, "the idle replica gets nothing"
        held += hold(service, 1)
    return held


def play_the_life_of_a_service(server, **spec):
    """It scales 0, 1, 2, is updated and loses a replica, all under load, and returns to 0."""
    service = Service(
        server,
        spec=spec,
        minReplicas=0,
        maxReplicas=2,
        initialReplicas=0,
        metric="concurrency",
        target=2,
        scaleDownDelay="1h",
        scaleToZeroAfter="500ms",
    )
    service.wait_for_zero()

    held = hold(service, 1)
    service.wait_for(desiredReplicas=1, readyReplicas=1)
    with Load(service) as load:
        held += hold_on_two_replicas(service)

        service.update(env={"VERSION": "2"})
        load.go_on(version=2)
        assert all(each.replica["version"] == 1 and each.release() for each in held)
        service.wait_for(revision=2, rollingOut=None)
        wait_until(lambda: all(pod["revision"] == 2 for pod in service.job.get()["pods"]), "pods")
        held = hold_on_two_replicas(service)
        assert {each.replica["version"] for each in held} == {2}
        assert load.failures == []

        killer, *others = held
        assert not killer.release(b"k")
        dead_by = time.monotonic()
        load.go_on()
        lost = [each for each in others if each.replica == killer.replica]
        assert not any(each.release() for each in lost)
        load.go_on(1, replica=killer.replica["replica"], attempt=killer.replica["attempt"] + 1)
        assert all(each.release() for each in others if each not in lost)

    assert len(load.failures) <= len(load.clients), load.failures
    assert all(failure.began < dead_by for failure in load.failures), load.failures
    service.wait_for_zero()
    assert url_of(service.job) == service.url
    return service
