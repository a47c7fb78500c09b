"""Drover's own /metrics, as promtool and Prometheus read it."""

import re
from urllib.parse import urlsplit

import pytest

from gpu_cards import Cards
from harness import FOREVER, Api, wait_until
from model_servers import Prometheus, promtool
from serving_work import Service

HOSTILE = 'a"} 1 \\n\\",{x="\u00e9\U0001f411\\'


def page_of(api):
    reply = api.succeed("GET", "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return reply.body.decode()


def test_prometheus_reads_what_runs_and_the_docs_name_it_all(
    new_server, sandbox, library_directory, examples
):
    cards = Cards(sandbox, library_directory, count=2)
    cards.set(0, utilization=80, memory=2 << 30, watts=250, sm_activity=40, tensor=20)
    pool = {"name": "default", "cpus": 8, "gpus": 2, "memory": "64Gi", "price": {"gpuHour": 3}}
    metrics = {"interval": "200ms", "gpuIdleAfter": "200ms"}
    server = new_server(env=cards.env).configure(pools=[pool], metrics=metrics).start()
    sign_in = {"authorization": {"credentials": server.token(readOnly=True)}}

    with Prometheus(sandbox, [urlsplit(server.url).netloc], **sign_in) as prometheus:
        server.api.post("projects", {"name": "vision", "quota": {"gpus": 2}, "limit": {"cpus": 6}})
        server.cli("credit", "grant", "vision", "1000")
        spec = {"name": HOSTILE, "project": "vision", "resources": {"gpus": 2}}
        job = server.submit(FOREVER, **spec).wait_for_log()
        server.submit("true", array="1-3", **spec)
        service = Service(server, spec={"name": HOSTILE})
        assert [service.ask().status for _ in range(3)] == [200] * 3

        def reads(expression, wanted):
            def found():
                return [value for _, value in prometheus.series(expression)]

            wait_until(lambda: found() == [wanted], lambda: f"{expression} in {found()}")

        for expression, wanted in {
            'drover_workloads{project="vision",phase="Running",type="batch"}': 1,
            'sum(drover_runs_pending{project="vision"})': 3,
            "sum(drover_runs_running)": 2,
            "drover_idle_gpus": 1,
            "drover_node_capacity_memory_bytes": 64 << 30,
            "drover_node_allocated_gpus": 2,
            "drover_node_schedulable": 1,
            'drover_project_quota_gpus{project="vision"}': 2,
            'drover_project_limit_cpus{project="vision"}': 6,
            'drover_project_allocated_gpus{project="vision"}': 2,
            'drover_project_credit_balance{project="vision"}': pytest.approx(995, abs=5),
            'drover_project_credit_rate{project="vision"}': 6,
            f'drover_gpu_utilization_ratio{{pod="{job}-1-0",gpu="0"}}': 0.8,
            'drover_gpu_memory_used_bytes{gpu="0"}': 2 << 30,
            "count(drover_pod_memory_bytes > 0)": 2,
            'drover_service_requests_total{outcome="succeeded"}': 3,
            'drover_service_request_duration_seconds_bucket{le="+Inf"}': 3,
            "drover_service_replicas_ready": 1,
            "process_resident_memory_bytes > bool 1e6": 1,
        }.items():
            reads(expression, wanted)
        named = '{__name__=~"drover_(pod|gpu|service)_.*"}'
        names = wait_until(lambda: prometheus.series(named), "a scrape that is in time")
        assert {labels["name"] for labels, _ in names} == {HOSTILE}

    page = page_of(server.api)
    checked = promtool("check", "metrics", stdin=page)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    docs = (examples.parent / "docs/prometheus.md").read_text()
    for name in re.findall(r"^# TYPE (\w+)", page, re.M):
        listed = re.sub(r"^(drover_(node|project)_.+)_(gpus|cpus|memory_bytes)$", r"\1_*", name)
        assert f"`{listed}`" in docs

    server.api.post("users", {"name": "outsider"})
    theirs = page_of(Api(server.url, server.token(user="outsider")))
    assert "drover_node_allocated_gpus" in theirs
    assert not re.search("vision|workload=|drover_workloads|process_|drover_series", theirs)

    server.cli("stop", job)
    wait_until(lambda: f'workload="{job}"' not in page_of(server.api), "its pod to leave the page")
