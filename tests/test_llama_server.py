"""The real llama-server behind the gateway."""

import http.client
import json
import os
import signal
import time
from pathlib import Path

from harness import wait_until
from metrics_client import wait_for_values
from model_servers import llama_command
from serving_work import BROKEN, Load, Service

TOKENS = 64
CHAT = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": TOKENS, "stream": True}


def chat(connection, headers):
    """One streamed completion, as an OpenAI client asks for it. It must come whole."""
    headers = {**headers, "Content-Type": "application/json"}
    connection.request("POST", "/v1/chat/completions", json.dumps(CHAT).encode(), headers)
    response = connection.getresponse()
    body = response.read()
    if response.status == 502:
        raise http.client.RemoteDisconnected(body)
    assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream"), body
    *events, last = [line.removeprefix(b"data: ") for line in body.splitlines() if line]
    assert last == b"[DONE]"
    assert len(events) > TOKENS / 2
    final = json.loads(events[-1])
    assert final["choices"][0]["finish_reason"] == "length"
    return {"model": final["model"]}


def test_it_serves_chat_while_it_scales_is_updated_and_loses_a_replica(start_server):
    server = start_server(metrics={"interval": "200ms"})

    def command(model):
        return 'echo $$ > "pid-$DROVER_REPLICA"; ' + llama_command(server, "--alias", model)

    def attempts():
        return {pod["index"]: pod["attempt"] for pod in service.job.get()["pods"]}

    service = Service(
        server,
        command("first"),
        minReplicas=0,
        maxReplicas=2,
        initialReplicas=0,
        metric="concurrency",
        target=1,
        scaleDownDelay="1h",
        scaleToZeroAfter="1h",
    )
    service.wait_for_zero()

    with Load(service, clients=1, ask=chat) as load:
        load.go_on(3)
        service.wait_for(desiredReplicas=1, readyReplicas=1)
        load.add(3)
        service.wait_for(desiredReplicas=2, readyReplicas=2)

        service.update(command=command("second"))
        service.wait_for(revision=2, rollingOut=None, readyReplicas=2)
        wait_until(lambda: [pod["revision"] for pod in service.job.get()["pods"]] == [2, 2], "pods")
        load.go_on(10, model="second")
        assert load.failures == []

        # Frozen, it keeps what it has, and is the least busy until it has something.
        replica, attempt = attempts().popitem()
        victim = int(server.lines_of(f"pid-{replica}")[0])
        os.kill(victim, signal.SIGSTOP)
        try:
            load.go_on(10)
        finally:
            os.kill(victim, signal.SIGKILL)
        wait_until(lambda: not Path(f"/proc/{victim}").exists(), "the replica's end")
        dead_by = time.monotonic()
        wait_until(lambda: attempts().get(replica) == attempt + 1, "its next attempt")
        service.wait_for(readyReplicas=2)
        load.go_on(10)

    assert load.failures
    for failure in load.failures:
        assert failure.began < dead_by
        assert isinstance(failure.error, BROKEN), failure
    wait_for_values(service.job, "REQUEST_SUCCESS_TOTAL", lambda f: f[-1] == len(load.answers))
    wait_for_values(service.job, "REQUEST_FAILURE_TOTAL", lambda f: f[-1] == len(load.failures))
    wait_for_values(service.job, "TIME_TO_FIRST_TOKEN")

    service.update(serving={"scaleToZeroAfter": "100ms"})
    service.wait_for_zero()
    assert len(service.events("Scaled")) == 3
