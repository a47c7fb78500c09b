"""What model servers tell of themselves, in a workload's charts; and their catalogue entries."""

import json
import math
import subprocess
import time

import pytest

from gateway_client import Visitor, url_of
from harness import PATIENCE, outcome, wait_until
from metrics_client import histogram, latest, read, values, views, wait_for_values, why_not
from model_servers import Page, StandIn, llama_model, llama_path

# Each falls in a bucket of its own, whose middle is then the median.
TIMES = {"first_token": 0.03, "inter_token": 0.06, "latency": 7, "queue": 0.4}
TIMES |= {"prefill": 0.9, "decode": 3}
MEDIANS = {"TIME_TO_FIRST_TOKEN": 0.03, "E2E_REQUEST_LATENCY": 7.5}
PHASE_MEDIANS = {"REQUEST_QUEUE_TIME": 0.4, "REQUEST_PREFILL_TIME": 0.9}
PHASE_MEDIANS |= {"REQUEST_DECODE_TIME": 3.75, "INTER_TOKEN_LATENCY": 0.0625}
SUCCESSES = "VLLM_REQUEST_SUCCESS_TOTAL"


@pytest.fixture
def server(start_server):
    return start_server(gpus=1, cpus=32, metrics={"interval": "200ms"})


def wait_for_last(job, metric_type, wanted, **query):
    wait_for_values(job, metric_type, lambda found: found[-1] == pytest.approx(wanted), **query)


def overall(job, metric_type, **query):
    return latest(job, metric_type, numberOfSamples=1, **query)


def wait_for_reason(job, words, metric_type="VLLM_NUM_REQUESTS_WAITING", **query):
    def reason():
        return why_not(job, metric_type, **query) or ""

    wait_until(lambda: words in reason(), lambda: f"{words!r} in {reason()!r}")


def test_every_chart_of_vllm_and_nim_is_drawn_from_old_names_and_new(server):
    def busy(form):
        page = Page(form, running=3, waiting=2, kv_cache=0.25)
        return page.finish(4, **TIMES).finish(2, "length", **TIMES).finish(2, "abort")

    forms = ("vllm", "vllm-old", "vllm-both", "nim", "nim-vllm")
    stand_ins = {form: StandIn(server, busy(form)) for form in forms}

    for form, stand_in in stand_ins.items():
        job, view = stand_in.wait_for_scrape().job, form.partition("-")[0]
        prefix = view.upper()
        cache = "NIM_GPU" if view == "nim" else "VLLM_KV"
        for name, wanted in {
            f"{prefix}_NUM_REQUESTS_RUNNING": 3,
            f"{prefix}_NUM_REQUESTS_WAITING": 2,
            f"{prefix}_REQUEST_SUCCESS_TOTAL": 6,
            f"{prefix}_REQUEST_FAILURE_TOTAL": 2,
            f"{cache}_CACHE_USAGE_PERC": 0.25,
        }.items():
            wait_for_last(job, name, wanted)
        for name, median in (MEDIANS | (PHASE_MEDIANS if view == "vllm" else {})).items():
            found = overall(job, f"{prefix}_{name}_SECONDS_PERCENTILES", quantile=0.5)
            assert found == pytest.approx(median), (form, name)
        latencies = histogram(job, f"{prefix}_E2E_REQUEST_LATENCY_SECONDS")
        assert (latencies[5], latencies[10], latencies[math.inf]) == (0, 6, 6)
        assert histogram(job, f"{prefix}_TIME_TO_FIRST_TOKEN_SECONDS")[0.04] == 6
        assert views(job) == ["resources", "inference", view]
        assert all(chart["available"] for chart in read(job, view=view)["charts"]), form
        if view == "vllm":
            assert overall(job, "VLLM_REQUEST_SUCCESS_RATE") == pytest.approx(75)
            kinds = [f"VLLM_{kind}_TOKENS_PER_SECOND" for kind in ("PROMPT", "GENERATION")]
            rates = read(job, *kinds, numberOfSamples=1)["measurements"]
            prompt, generation = (line["values"][0]["value"] for line in rates)
            assert generation == pytest.approx(2 * prompt, rel=1e-3)
            assert prompt > 0
        assert not any(values(job, "THROUGHPUT")), "a scrape is no request"
    assert latest(stand_ins["nim"].job, "NIM_NUM_REQUEST_MAX") == 8


def test_each_request_counts_once_through_resets_restarts_and_scaling_down(server):
    serving = {"minReplicas": 2, "metricsPath": "/own/page"}
    stand_in = StandIn(server, Page().finish(10, latency=7), "/own/page", serving=serving)
    job = stand_in.job
    wait_for_last(job, SUCCESSES, 20)

    # Its slowest bucket and its sum rise, and only the others show that it began again.
    page = Page().finish(1, latency=0.4).finish(11, "length", latency=50)
    stand_in.show(page)
    wait_for_last(job, SUCCESSES, 32)
    latencies = histogram(job, "VLLM_E2E_REQUEST_LATENCY_SECONDS")
    assert (latencies[0.5], latencies[10], latencies[math.inf]) == (1, 21, 32)

    stand_in.show(page.finish(5, "error"))
    wait_for_last(job, "VLLM_REQUEST_FAILURE_TOTAL", 5)

    server.stop()
    server.start()
    page.waiting = 7
    stand_in.write(page, 0)
    wait_for_last(job, "VLLM_NUM_REQUESTS_WAITING", 7)
    stand_in.wait_for_scrape(1).show(page.finish(100))
    wait_for_last(job, SUCCESSES, 132)

    # With so long an interval, it takes a last scrape to see what replica 1 has done.
    server.configure(gpus=1, cpus=32, metrics={"interval": "2m"})
    server.stop()
    stand_in.write("!fail", 1)
    asked = len(stand_in.requests(1))
    server.start()
    wait_until(lambda: len(stand_in.requests(1)) > asked, "a first scrape, which fails")
    stand_in.write(Page(running=1).finish(10, latency=7), 1)
    wait_for_values(job, "VLLM_NUM_REQUESTS_RUNNING", any, element="replica/1")
    stand_in.write(Page().finish(1010, latency=7), 1)
    server.cli("update", job, "--replicas", "1")
    job.run(1).wait()
    wait_for_last(job, SUCCESSES, 1132)
    assert set(stand_in.requests(0) + stand_in.requests(1)) == {"/health", "/own/page"}


def test_a_bad_page_harms_only_its_own_charts(server):
    def flawed(lines):
        return "".join(f"vllm:{line}\n" for line in ["num_requests_running 1", *lines])

    many = range(10_000)
    buckets = flawed(f'e2e_request_latency_seconds_bucket{{le="{n}"}} 1' for n in many)
    faults = [
        *[("!hang", "took longer than 5s")] * 2,
        ("!drip", "took longer than 5s"),
        ("!endless", "is larger than 4Mi"),
        ("!huge", "is larger than 4Mi"),
        ("!cut", "was cut short"),
        ("!redirect", "no redirection is followed"),
        ("!compress", 'is compressed as "gzip"'),
        ("!babble", "is not served as well-formed HTTP"),
        ("!fail", "answers with the status 500"),
        (bytes(range(256)) * 100, "is no page of Prometheus metrics"),
        ("other_total 1\n", "has no metrics of vLLM, NIM or llama.cpp"),
        (flawed(["num_requests_waiting NaN"]), "has the value nan in vllm:num_requests_waiting"),
        (flawed(['num_requests_waiting{a="1} 1']), "is not in Prometheus' format at line 2"),
        (flawed(f'num_requests_waiting{{a="{n}"}} 1' for n in many), "too many sets of labels"),
        (buckets, "has over 64 buckets"),
    ]
    bad = StandIn(server, "!hang", serving={"minReplicas": len(faults)})
    for replica, (page, _) in enumerate(faults):
        bad.write(page, replica)
    good = StandIn(server, Page().finish(1))

    wait_until(
        lambda: all("/metrics" in bad.requests(replica) for replica in range(3)),
        "scrapes that hang",
    )
    good.show(Page().finish(2))
    wait_for_last(good.job, SUCCESSES, 2)
    for replica, (_, words) in enumerate(faults):
        wait_for_reason(bad.job, words, element=f"replica/{replica}")
    wait_for_last(bad.job, "VLLM_NUM_REQUESTS_RUNNING", 1, element=f"replica/{len(faults) - 1}")
    assert not any("/elsewhere" in bad.requests(replica) for replica in range(len(faults)))
    assert Visitor(url_of(bad.job), server.token()).request("GET", "/").status == 200
    assert bad.job.get()["phase"] == "Running"

    bad.write(Page(waiting=4), 4)
    wait_for_last(bad.job, "VLLM_NUM_REQUESTS_WAITING", 4)
    server.stop()  # While scrapes hang.
    server.start()


def test_a_server_with_no_page_is_asked_ever_less_and_scrapes_keep_no_replica_up(server):
    began = time.monotonic()
    silent = StandIn(server, Page(), "/unusual")
    sleepy = StandIn(server, Page(), serving={"minReplicas": 0, "scaleToZeroAfter": "1s"})

    wait_for_reason(silent.job, "/metrics answers with the status 404, and its /v1/metrics")
    assert views(silent.job) == ["resources", "inference"]
    sleepy.job.wait_for("Running", reason="ScaledToZero")

    # A slow machine only makes them fewer.
    searches = silent.requests().count("/metrics")
    seconds = time.monotonic() - began
    assert 1 <= searches <= 2 + math.log2(1 + seconds / 0.2) + seconds / 5


def test_the_entry_for_llama_cpp_serves_a_model_and_its_charts_count_the_tokens(server):
    def submit(model):
        flags = ["-e", f"MODEL={model}", "-e", "SERVER_FLAGS=--threads 1 --offline --alias tiny"]
        flags += ["--min-replicas", "0", "--public"]
        return server.submit_by_cli(
            "--software", "llama.cpp:host", *flags, env={"PATH": llama_path()}
        )

    lacking = submit("absent.gguf")
    job = submit(llama_model(server).name)
    question = {"messages": [{"role": "user", "content": "Where to?"}], "max_tokens": 25}
    visitor = Visitor(url_of(job))
    replies = [
        visitor.request("POST", "/v1/chat/completions", json.dumps(question).encode()).json
        for _ in range(2)
    ]

    assert [reply["model"] for reply in replies] == ["tiny"] * 2
    wait_for_last(job, "LLAMACPP_GENERATION_TOKENS_TOTAL", 50)
    prompted = sum(reply["timings"]["prompt_n"] for reply in replies)
    wait_for_last(job, "LLAMACPP_PROMPT_TOKENS_TOTAL", prompted)
    wait_for_last(job, "LLAMACPP_REQUESTS_PROCESSING", 0)
    wait_for_last(job, "LLAMACPP_REQUESTS_DEFERRED", 0)
    assert max(values(job, "LLAMACPP_DECODES_PER_SECOND")) > 0
    assert why_not(job, "LLAMACPP_KV_CACHE_USAGE_RATIO")
    assert views(job) == ["resources", "inference", "llama.cpp"]

    assert outcome(lacking.wait())[0] == "Failed"
    assert "There is no model absent.gguf" in lacking.run(0).log()


def test_the_entries_for_vllm_and_nim_tell_their_servers_the_model_and_the_port(server):
    def run(entry, **env):
        script = server.api.get(f"software/{entry}")["script"]
        path = server.write("entry", script.replace("/opt/nim", str(server.work)))
        env |= {"PATH": f"{server.work}:/usr/bin:/bin", "HOME": str(server.work), "PORT": "4321"}
        options = {"capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run(["sh", path, "--last"], env=env, **options)

    assert (run("vllm").returncode, run("nim").returncode) == (127, 127)
    server.write("vllm", '#!/bin/sh\necho "$@"').chmod(0o755)
    server.write("start_server.sh", "#!/bin/sh\nenv").chmod(0o755)

    assert "-e MODEL=" in run("vllm").stderr
    served = run("vllm", MODEL="a/b", SERVER_FLAGS="--origins *").stdout
    assert served == "serve a/b --host 127.0.0.1 --port 4321 --origins * --last\n"
    assert "--host 0.0.0.0" in run("vllm", MODEL="a/b", KUBERNETES_SERVICE_HOST="10.0.0.1").stdout
    lines = run("nim", MODEL="hf://a/b", NIM_BACKEND_PORT="1").stdout.splitlines()
    given = dict(line.split("=", 1) for line in lines)
    assert (given["NIM_SERVER_PORT"], given["NIM_MODEL_PATH"]) == ("4321", "hf://a/b")
    assert given["NIM_CACHE_PATH"] == f"{server.work}/.cache/nim"
    assert int(given["NIM_BACKEND_PORT"]) > 1
