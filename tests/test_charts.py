"""The routes and commands that show metrics. Other files test what is measured."""

import csv
import io
import re
import signal
from pathlib import Path

import pytest

import metrics_client as metrics
from gpu_cards import Cards
from harness import FOREVER, seconds, wait_until
from model_servers import Page, Prometheus, StandIn
from terminal import Terminal

QUICK = {"interval": "200ms"}
ROLES = [
    {"name": "chief", "resources": {"cpus": 2, "memory": "1Gi"}},
    {"name": "worker", "replicas": 2, "resources": {"gpus": 1, "cpus": 1, "memory": "2Gi"}},
]
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
BRAILLE = re.compile("[\u2801-\u28ff]")


@pytest.fixture
def server(start_server):
    return start_server(metrics=QUICK)


@pytest.fixture
def gang(new_server, sandbox, library_directory):
    """A chief, and two workers whose GPUs are 20% and 80% busy."""
    cards = Cards(sandbox, library_directory, count=2)
    cards.set(0, utilization=20, memory=4 << 30, watts=100, sm_activity=10)
    cards.set(1, utilization=80, memory=8 << 30, watts=250, sm_activity=70)
    server = new_server(env=cards.env).configure(gpus=2, metrics=QUICK).start()
    job = server.submit(FOREVER, name="gang", distributed={"roles": ROLES})
    metrics.wait_for_values(job, "GPU_UTILIZATION", lambda values: values[-1] == 50)
    return job


def test_every_element_has_its_charts_also_after_its_attempt(gang):
    def last(metric_type, expected, **options):
        metrics.wait_for_values(gang, metric_type, lambda seen: seen[-1] == expected, **options)

    last("GPU_UTILIZATION_PER_GPU", 80, gpu=1)
    last("GPU_MEMORY_UTILIZATION", 37.5)
    last("GPU_MEMORY_USAGE_BYTES", 12 << 30, element="role/worker")
    last("GPU_MEMORY_REQUEST_BYTES", 32 << 30)
    last("GPU_POWER_WATTS", 350)
    last("GPU_SM_ACTIVITY_PER_GPU", 10, gpu=0)
    last("CPU_REQUEST_CORES", 4)
    last("CPU_MEMORY_LIMIT_BYTES", 1 << 30, element="role/chief")
    last("RUNNING_POD_COUNT", 2, element="role/worker")
    assert metrics.why_not(gang, "GPU_UTILIZATION", element="role/chief") == "It has no GPUs."
    assert metrics.views(gang) == ["resources", "profiling"]

    reply = gang.get("metrics")
    assert {chart["view"] for chart in reply["charts"]} == {"resources", "profiling"}
    types = {chart["id"]: chart["types"] for chart in reply["charts"]}
    for line in reply["measurements"]:
        assert line["type"] in types[line["chart"]]
        times = [seconds(point["timestamp"]) for point in line["values"]]
        assert 0 < len(times) <= 20
        assert seconds(reply["start"]) < times[0] <= times[-1] <= seconds(reply["end"])

    (entry,) = wait_until(
        lambda: [one for one in gang.server.api.get("top")["workloads"] if one["watts"] == 350],
        "both cards in top",
    )
    assert (entry["pods"], entry["allocated"]["cpus"], entry["gpuUtilization"]) == (3, 4, 50)
    row = re.compile(r"gang .* 2 +50% +12Gi/32Gi +350W")
    wait_until(lambda: row.search(gang.server.cli("top")), lambda: gang.server.cli("top"))

    gang.post("restart")
    gang.wait_for("Running", attempt=2)
    first = f"pod/{gang}-1-2"
    assert len(metrics.lines(gang, "GPU_UTILIZATION_PER_GPU", element=first)) == 1
    assert set(metrics.values(gang, "GPU_ALLOCATION", element=first)) == {1}
    assert metrics.values(gang, "GPU_ALLOCATION", numberOfSamples=1) == [2]


def test_runs_have_charts_and_bad_queries_are_refused(server):
    array = server.submit(FOREVER, array="5-7%2")
    held = server.submit("true", hold=True)
    for index in (5, 6):
        metrics.wait_for_values(array.run(index), "CPU_MEMORY_USAGE_BYTES")

    metrics.wait_for_values(array, "POD_COUNT", lambda counts: counts[-1] == 2)
    assert metrics.latest(array, "POD_COUNT", element="run/6") == 1
    assert metrics.lines(array, "CPU_MEMORY_UTILIZATION")[0]["title"] == "Of the node"
    assert metrics.why_not(array, "POD_COUNT", element="run/7") == "It has not started."
    assert "start" in metrics.why_not(held, "cpu_usage_cores")
    long_ago = {"start": "2001-01-01", "end": "2001-01-02"}
    assert "in this range" in metrics.why_not(array, "CPU_USAGE_CORES", **long_ago)
    recent = metrics.read(array, "POD_COUNT,CPU_USAGE_CORES", since="10m")
    assert len(recent["charts"]) == 2
    assert seconds(recent["end"]) - seconds(recent["start"]) == pytest.approx(600, abs=60)

    for query, status, words in [
        ({"metricType": "GPU_UTILISATION"}, 400, "did you mean GPU_UTILIZATION?"),
        ({"view": "vlm"}, 400, "did you mean vllm?"),
        ({"numberOfSamples": 1001}, 400, "give 1 to 1000"),
        ({"numberOfSamples": 0}, 400, "give 1 to 1000"),
        ({"start": "yesterday"}, 400, "start"),
        ({"start": "2002-01-01", "end": "2001-01-01"}, 400, "not after the start"),
        ({"start": "2150-01-01"}, 400, "in the future"),
        ({"end": "9999-01-01"}, 400, "out of range"),
        ({"since": "1h", "start": "2001-01-01"}, 400, "one of the two"),
        ({"element": "run/4"}, 404, "drover structure"),
        ({"element": "role/worker"}, 404, "drover structure"),
        ({"element": f"pod/{array}_5-9-0"}, 404, "drover pods"),
        ({"element": "/"}, 404, "drover structure"),
    ]:
        reply = server.api.request("GET", f"{array.route}/metrics", **query)
        assert (reply.status, words in reply.body.decode()) == (status, True), reply.body
    assert "did you mean memory?" in server.cli.refused("top", "--sort", "memry")
    for flags in (["--since", "5"], ["--samples", "1001"], ["--watch", "--csv"]):
        assert flags[0] in server.cli.refused("metrics", array, *flags, status=2)


def test_charts_fit_a_terminal_and_are_plain_elsewhere(server):
    job = server.submit(FOREVER, name="訓練 <b>", resources={"memory": "1Gi"})
    metrics.wait_for_values(job, "CPU_MEMORY_USAGE_BYTES")

    piped = server.cli("metrics", job)
    assert piped.replace("訓練", "").isascii()
    assert "\x1b" not in piped
    assert re.search(r"CPU memory usage\n.* \|.*\n(.*\n)+ +o Request +last +1Gi", piped)
    assert re.search(r"Not available: GPU utilisation.*\n(.*\n)* +It has no GPUs", piped)
    for columns, env, is_graphic in [
        (40, {}, True),
        (130, {}, True),
        (80, {"NO_COLOR": "1"}, False),
        (80, {"LC_ALL": "C"}, False),
    ]:
        with Terminal(server.cli, "metrics", job, columns=columns, env=env) as terminal:
            assert terminal.wait() == 0
            text = ESCAPES.sub("", terminal.screen())
        assert max(map(len, text.splitlines())) == columns
        assert bool(BRAILLE.search(text)) == is_graphic

    wanted = ["--metric", "CPU_MEMORY_REQUEST_BYTES", "--samples", 1, "--pod", 0]
    (row,) = csv.DictReader(io.StringIO(server.cli("metrics", job, *wanted, "--csv")))
    assert (float(row["value"]), row["unit"]) == (1 << 30, "bytes")
    assert server.cli.json("metrics", job, *wanted)["element"] == "pod/0"


def test_top_and_watch_refresh_and_restore_the_terminal(server):
    first = server.submit(FOREVER, name="first").wait_for_log()
    server.submit("true", name="held", hold=True)

    with Terminal(server.cli, "top", "--interval", "100ms") as terminal:
        terminal.expect("first")
        second = server.submit(FOREVER, name="second").wait_for_log()
        terminal.expect("second")
        terminal.type("q")
        assert terminal.wait() == 0
        assert terminal.is_as_it_was()
        assert "held" not in terminal.screen()
        assert terminal.screen().endswith("\x1b[?25h\x1b[?1049l")

    metrics.wait_for_values(first, "CPU_USAGE_CORES")
    with Terminal(server.cli, "metrics", first, "--watch") as terminal:
        terminal.expect("scroll (1-23 of")
        terminal.type("j")
        terminal.expect("scroll (2-24 of")
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.wait() == 128 + signal.SIGTERM
        assert terminal.is_as_it_was()

    listed = server.cli.json("top", "--sort", "id", "--limit", 1)
    assert ([one["id"] for one in listed["workloads"]], listed["total"]) == ([second.id], 2)
    assert listed["workloads"][0]["gpuUtilization"] is None
    assert '"other"' in server.cli.refused("top", "--project", "other")
    server.cli("project", "create", "other")
    assert server.cli.json("top", "--project", "other")["total"] == 0


def test_percentiles_agree_with_prometheus_on_the_same_pages(server, sandbox):
    stand_in = StandIn(server, Page(), serving={"minReplicas": 2})
    targets = [f"127.0.0.1:{stand_in.port(replica)}" for replica in (0, 1)]
    families = {
        "vllm:time_to_first_token_seconds": "VLLM_TIME_TO_FIRST_TOKEN_SECONDS",
        "vllm:e2e_request_latency_seconds": "VLLM_E2E_REQUEST_LATENCY_SECONDS",
        "vllm:request_queue_time_seconds": "VLLM_REQUEST_QUEUE_TIME_SECONDS",
        "vllm:request_prefill_time_seconds": "VLLM_REQUEST_PREFILL_TIME_SECONDS",
        "vllm:request_decode_time_seconds": "VLLM_REQUEST_DECODE_TIME_SECONDS",
        "vllm:inter_token_latency_seconds": "VLLM_INTER_TOKEN_LATENCY_SECONDS",
    }

    def finish(page, count, scale):
        for n in range(1, count + 1):
            time = scale * n
            phases = {"queue": time / 9, "prefill": time / 3, "decode": time / 2}
            page.finish(first_token=time / 20, inter_token=time / 50, latency=time, **phases)
        return page

    with Prometheus(sandbox, targets) as prometheus:

        def clock():
            return prometheus.query("vector(time())")

        def show(page, replica):
            stand_in.show(page, replica)
            seen = f'vllm:e2e_request_latency_seconds_count{{instance="{targets[replica]}"}}'
            prometheus.query(f"{seen} == {page.finished.total()}")
            moment = clock()
            wait_until(lambda: clock() > moment + 0.3, "a step of the subquery below")

        show(Page(), 0)
        show(Page(), 1)
        start = clock()
        show(Page(), 1)
        quick = finish(Page(), 150, 0.013)
        show(quick, 0)
        show(finish(Page(), 20, 1.7), 1)
        show(Page(), 1)  # Its counters are reset.
        show(finish(Page(), 30, 2.3), 1)
        show(finish(quick, 37, 0.11), 0)
        end = clock()

        for family, metric_type in families.items():
            # On common steps, so that increase() extrapolates every series by the same factor.
            steps = f"last_over_time({family}_bucket[1h])[{round((end - start) * 1000)}ms:20ms]"
            ours = metrics.lines(stand_in.job, f"{metric_type}_PERCENTILES", numberOfSamples=1)
            assert [line["labels"]["quantile"] for line in ours] == ["0.5", "0.95", "0.99"]
            for line in ours:
                share = line["labels"]["quantile"]
                expression = f"histogram_quantile({share}, sum by (le) (increase({steps})))"
                theirs = prometheus.query(expression, time=end)
                assert line["values"][0]["value"] == pytest.approx(theirs, rel=1e-9), expression

    counts = metrics.histogram(stand_in.job, "VLLM_E2E_REQUEST_LATENCY_SECONDS")
    assert (counts[0.3], counts[float("inf")]) == (25, 237)
    assert metrics.views(stand_in.job) == ["resources", "inference", "vllm"]
    drawn = server.cli("metrics", stand_in.job, "--view", "vllm", "--element", "replica/1")
    assert re.search(r"over 60s \|#+ 4\n +50 requests", drawn)


def test_the_manual_has_every_metric_type(server):
    job = server.submit("true", hold=True)
    views = [view["name"] for view in job.get("metrics")["views"]]
    charts = job.get("metrics", view=views)["charts"]
    types = [name for chart in charts for name in chart["types"]]
    manual = (Path(__file__).parent.parent / "docs/metrics.md").read_text()
    tables = manual[manual.index("### `resources`") : manual.index("## How values are made")]

    assert len(set(types)) == len(types)
    assert set(types) == set(re.findall(r"`([A-Z][A-Z0-9_]+)`", tables))
    assert all(chart["reason"] and not chart["available"] for chart in charts)
