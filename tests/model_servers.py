"""The real llama-server, the real Prometheus, and stand-ins for vLLM and NIM, which need a GPU.

service = server.submit(llama_command(server), type="inference", probes=LLAMA_PROBES)

page = Page("vllm").finish(3, latency=0.4)
stand_in = StandIn(server, page, serving={"minReplicas": 2})
stand_in.show(page.finish(reason="abort"), replica=1)  # Returns when Drover has stored it.

with Prometheus(sandbox, [f"127.0.0.1:{stand_in.port(0)}"]) as prometheus:
    prometheus.query("sum(vllm:request_success_total)")
"""

import json
import math
import re
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from harness import PATIENCE, Api, require, wait_until
from tiny_model import write_model

BUILD = Path(__file__).resolve().parent.parent / "build"

LLAMA_PROBES = {"readiness": {"path": "/health", "period": "100ms", "timeout": "30s"}}


def program(path):
    found = (BUILD / path).resolve()
    require(found.exists(), f"{found.name}, which ./dev test --all installs")
    return found


def llama_path():
    """A PATH that has llama-server."""
    return f"{program('llama/bin/llama-server').parent}:/usr/bin:/bin"


def llama_model(server):
    path = server.work / "tiny.gguf"
    return path if path.exists() else write_model(path)


def llama_command(server, *flags):
    """Of a replica with one thread. A reply has `max_tokens` words, which may be up to 8,000."""
    words = [program("llama/bin/llama-server"), "--model", llama_model(server), "--threads", 1]
    words += ["--metrics", "--offline", "--host", "127.0.0.1", "--port", '"$PORT"', *flags]
    return "exec " + " ".join(map(str, words))


def promtool(*arguments, stdin=""):
    command = [program("prometheus/promtool"), *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=PATIENCE)


class Prometheus:
    """Scrapes `targets` five times a second. `job` has further keys of its scrape_config."""

    def __init__(self, directory, targets, **job):
        self.directory = Path(tempfile.mkdtemp(prefix="prometheus-", dir=directory))
        self.job = {"job_name": "test", "static_configs": [{"targets": list(targets)}], **job}

    def __enter__(self):
        config, log = self.directory / "config.yaml", self.directory / "log"
        # It allows a scrape no more than the interval, so on a busy machine some fail.
        timing = {"scrape_interval": "200ms"}
        config.write_text(json.dumps({"global": timing, "scrape_configs": [self.job]}))
        flags = [f"--config.file={config}", f"--storage.tsdb.path={self.directory}/data"]
        # It finds its targets after five seconds, and without the last flag may wait five more.
        flags += ["--web.listen-address=127.0.0.1:0", "--scrape.discovery-reload-interval=100ms"]
        command = [program("prometheus/prometheus"), *flags]
        with log.open("wb") as output:
            self.process = subprocess.Popen(command, stderr=output, cwd=self.directory)

        def address():
            text = log.read_text()
            assert self.process.poll() is None, text
            return "ready to receive" in text and re.search(r"127\.0\.0\.1:[1-9]\d*", text)

        try:
            self.api = Api(f"http://{wait_until(address, log.read_text)[0]}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def series(self, expression, **query):
        """The labels and the value of each result."""
        results = self.api.get("query", query=expression, **query)["data"]["result"]
        return [(each["metric"], float(each["value"][1])) for each in results]

    def query(self, expression, **query):
        """The value of an expression that has one result, once it has."""
        [(_, value)] = wait_until(lambda: self.series(expression, **query), expression)
        return value


FIRST_TOKEN_BOUNDS = (
    0.001,
    0.005,
    0.01,
    0.02,
    0.04,
    0.06,
    0.08,
    0.1,
    0.25,
    0.5,
    0.75,
    1.0,
    2.5,
    5.0,
)
INTER_TOKEN_BOUNDS = (0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.5)
REQUEST_BOUNDS = (0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 60.0)

# By the keyword of `Page.finish`: the bounds, and the present name.
HISTOGRAMS = {
    "first_token": (FIRST_TOKEN_BOUNDS, "time_to_first_token_seconds"),
    "inter_token": (INTER_TOKEN_BOUNDS, "inter_token_latency_seconds"),
    "latency": (REQUEST_BOUNDS, "e2e_request_latency_seconds"),
    "queue": (REQUEST_BOUNDS, "request_queue_time_seconds"),
    "prefill": (REQUEST_BOUNDS, "request_prefill_time_seconds"),
    "decode": (REQUEST_BOUNDS, "request_decode_time_seconds"),
}
OLD_NAMES = {
    "kv_cache_usage_perc": "gpu_cache_usage_perc",
    "inter_token_latency_seconds": "time_per_output_token_seconds",
    "request_queue_time_seconds": "time_in_queue_requests",
}


class Page:
    """What a server has counted. Its form is one of:

    vllm, vllm-old, vllm-both   the present names, the earlier ones, or both as in between
    nim                         NIM 1, which has the earlier names with no prefix, and no phases
    nim-vllm                    NIM 2, which passes vLLM's names on
    """

    def __init__(self, form="vllm", running=0, waiting=0, kv_cache=0.0, most=8):
        self.form, self.most = form, most
        self.running, self.waiting, self.kv_cache = running, waiting, kv_cache
        self.finished = Counter({"stop": 0, "length": 0, "abort": 0})
        self.tokens = {"prompt": 0, "generation": 0}
        self.seconds = defaultdict(list)

    @property
    def path(self):
        return "/v1/metrics" if self.form.startswith("nim") else "/metrics"

    def finish(self, count=1, reason="stop", prompt=10, generated=20, **seconds):
        """Counts like requests, in those of HISTOGRAMS for which a time is given."""
        self.finished[reason] += count
        self.tokens["prompt"] += count * prompt
        self.tokens["generation"] += count * generated
        for key, value in seconds.items():
            self.seconds[key] += [value] * count
        return self

    def names_of(self, name):
        old = OLD_NAMES.get(name, name)
        if self.form == "nim":
            return [] if re.search("queue|prefill|decode", name) else [old]
        names = {"vllm-old": [old], "vllm-both": sorted({name, old})}.get(self.form, [name])
        return [f"vllm:{each}" for each in names]

    def families(self):
        """The name, the type, and each line's suffix, labels and value."""
        yield "num_requests_running", "gauge", [("", "", self.running)]
        yield "num_requests_waiting", "gauge", [("", "", self.waiting)]
        yield "kv_cache_usage_perc", "gauge", [("", "", self.kv_cache)]
        for kind, count in self.tokens.items():
            yield f"{kind}_tokens_total", "counter", [("", "", count)]
        reasons = [("", f',finished_reason="{why}"', n) for why, n in self.finished.items()]
        if self.form == "nim":
            good = self.finished["stop"] + self.finished["length"]
            yield "num_request_max", "gauge", [("", "", self.most)]
            yield "request_finish_total", "counter", reasons
            yield "request_success_total", "counter", [("", "", good)]
            yield "request_failure_total", "counter", [("", "", self.finished.total() - good)]
        else:
            yield "request_success_total", "counter", reasons
        for key, (bounds, name) in HISTOGRAMS.items():
            seen = self.seconds[key]
            lines = [
                ("_bucket", f',le="{bound}"'.replace("inf", "+Inf"), sum(s <= bound for s in seen))
                for bound in (*bounds, math.inf)
            ]
            yield name, "histogram", [*lines, ("_count", "", len(seen)), ("_sum", "", sum(seen))]

    def __str__(self):
        text = ""
        for family, kind, lines in self.families():
            for name in self.names_of(family):
                text += f"# HELP {name} From a stand-in.\n# TYPE {name} {kind}\n"
                for suffix, labels, value in lines:
                    text += f'{name}{suffix}{{model_name="tiny"{labels}}} {float(value)}\n'
        return text


class StandIn:
    """An inference workload whose replicas show `page` until told otherwise.

    A page is a Page, text, bytes, or "!" and one of the faults of model_server_stand_in.py.
    """

    def __init__(self, server, page, path=None, **spec):
        self.path = path or getattr(page, "path", "/metrics")
        self.directory = Path(tempfile.mkdtemp(prefix="stand-in-", dir=server.work))
        self.directory.chmod(0o777)
        script = shutil.copy(Path(__file__).with_name("model_server_stand_in.py"), self.directory)
        self.write(page)
        command = ["python3", script, str(self.directory), self.path]
        self.job = server.submit(command, type="inference", **spec)

    def lines(self, name, replica):
        path = self.directory / f"{name}-{replica}"
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def port(self, replica=0):
        return int(wait_until(lambda: self.lines("ports", replica), "the stand-in's port")[-1])

    def requests(self, replica=0):
        """The paths that Drover's scraper has asked for."""
        return self.lines("requests", replica)

    def write(self, page, replica=None):
        """With no replica, for those that have been given no page of their own."""
        draft = self.directory / "draft"
        draft.write_bytes(page if isinstance(page, bytes) else str(page).encode())
        draft.replace(self.directory / ("page" if replica is None else f"page-{replica}"))

    def wait_for_scrape(self, replica=0):
        """Until one has begun and been stored. A replica's scrapes follow one another."""
        wanted = self.requests(replica).count(self.path) + 3
        wait_until(lambda: self.requests(replica).count(self.path) >= wanted, "three scrapes")
        return self

    def show(self, page, replica=0):
        self.write(page, replica)
        return self.wait_for_scrape(replica)
