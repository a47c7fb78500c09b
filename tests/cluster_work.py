"""What the tests of metrics and serving check alike on Slurm and on Kubernetes."""

import re
import time
from datetime import UTC, datetime

from harness import seconds, wait_until
from metrics_client import values, wait_for_values
from metrics_work import about, bytes_in
from serving_work import Service

METRICS = {"interval": "200ms"}
MEMORY = "CPU_MEMORY_USAGE_BYTES"

# Each pod holds 100 MB more than the one before.
BY_RANK = """
import os, time
held = bytearray(b"x") * (100_000_000 * (int(os.environ["DROVER_RANK"]) + 1))
time.sleep(1000)
"""

# It listens at once, and is ready once it finds a file.
MODEL_SERVER = """
import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path != "/ready" or os.path.exists("loaded") else 503)
        self.end_headers()
        self.wfile.write(b"vllm:num_requests_running 3\\n")
server = http.server.ThreadingHTTPServer(("", int(os.environ["PORT"])), Handler)
print("listening", flush=True)
server.serve_forever()
"""


def pod(job, rank):
    """Its element."""
    return "pod/" + job.wait_for("Running")["pods"][rank]["name"]


def is_holding(size):
    return lambda sizes: size < sizes[-1] < size + 50_000_000


def check_each_pod_has_its_own_figures(job):
    """Of two pods that run BY_RANK."""
    for rank in 0, 1:
        wait_for_values(job, MEMORY, is_holding(100_000_000 * (rank + 1)), element=pod(job, rank))
    job.post("stop")
    first, second = (each["used"] for each in job.wait()["pods"])
    assert bytes_in(second["peakMemory"]) - bytes_in(first["peakMemory"]) == about(100_000_000)


def check_samples_outlast_the_server(job, read_samples):
    """`read_samples` gives the text of the runner's file."""

    def sampled_until():
        return max(map(seconds, re.findall(r'"at":"(\S+?Z)"', read_samples())))

    wait_for_values(job, MEMORY)
    job.server.kill()
    start = time.time() + 0.5
    end = wait_until(lambda: (at := sampled_until()) > start + 1 and at, "further samples")
    job.server.start()

    away = {"start": start, "end": end}
    away = {name: datetime.fromtimestamp(at, UTC).isoformat() for name, at in away.items()}
    wait_for_values(job, MEMORY, **away)


def check_a_replica_waits_for_its_probe_and_is_scraped(server, period, **spec):
    probes = {"readiness": {"path": "/ready", "period": period, "timeout": "30s"}}
    service = Service(server, ["python3", "-c", MODEL_SERVER], {"probes": probes, **spec})
    job = service.job.wait_for_log("listening")
    wait_until(lambda: server.cli.attempt("exec", job, "--", "true").returncode == 0, "a way in")

    with service.visitor.raw("GET /ready") as (_, reply):
        wait_for_values(job, "REQUESTS_WAITING", lambda counts: counts[-1] > 0)
        assert not values(job, "VLLM_NUM_REQUESTS_RUNNING")
        server.cli("exec", job, "--", "touch", "loaded")
        assert reply.readline().split()[1] == b"200"
    wait_for_values(job, "VLLM_NUM_REQUESTS_RUNNING", lambda counts: counts[-1] == 3)
