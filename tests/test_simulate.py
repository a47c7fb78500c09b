"""Replaying traces. The public ones are looked for in DROVER_TRACES; docs/simulate.md has them."""

import bz2
import csv
import gzip
import io
import json
import os
from pathlib import Path

import pytest

TRACES = Path(os.environ.get("DROVER_TRACES", Path(__file__).parents[2] / "shared/data/traces"))

# Job 2 has to wait for job 1. Job 3 fits in before it; job 4 would delay it, by its limit.
SWF = """\
; MaxProcs: 4
1  0 -1 100 3 -1 -1  3 100 -1 1 1 1 -1 -1 -1 -1 -1
2 10 -1  50 4 -1 -1 -1  60 -1 1 2 1 -1 -1 -1 -1 -1
3 20 -1  20 1 -1 -1  1  30 -1 1 3 2 -1 -1 -1 -1 -1
4 50 -1  10 1 -1 -1  1 900 -1 1 3 2 -1 -1 -1 -1 -1
5 60 -1  -1 1 -1 -1  1 900 -1 5 3 2 -1 -1 -1 -1 -1
"""

PHILLY = """\
timestamp,duration,num_gpus,gpu_time,cluster
2017-10-01 00:16:40,100.0,4,400.0,speech
2017-10-01 00:00:00,5000.0,4,20000.0,vision
2017-10-01 00:01:40,2000.0,4,8000.0,vision
"""

SACCT = """\
JobID|JobName|User|Account|Partition|Submit|Start|ElapsedRaw|Timelimit|AllocTRES
7|a|b|al|ml|gpu|2026-03-02T09:00:00|2026-03-02T09:00:00|3600|02:00:00|cpu=8,gres/gpu=4,node=2
7.batch|batch||ml||2026-03-02T09:00:00|2026-03-02T09:00:00|3600||cpu=4,gres/gpu=2,node=1
8|tune|bo|bio|gpu|2026-03-02T09:30:00|2026-03-02T10:00:00|600|UNLIMITED|cpu=4,gres/gpu=2,node=1
"""


@pytest.fixture
def simulate(offline):
    def run(trace, *flags):
        return offline.cli.json("simulate", offline.write("trace", trace), *flags)

    return run


def public_trace(name):
    if not (TRACES / name).exists():
        pytest.skip(f"needs {name} in DROVER_TRACES")
    return TRACES / name


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_easy_gives_the_figures_worked_by_hand(simulate):
    report = simulate(SWF, "--policy", "easy")

    assert (report["jobs"], report["skippedByCause"]) == (4, {"no-run-time": 1})
    assert (report["meanWaitSeconds"], report["maxWaitSeconds"]) == ((90 + 100) / 4, 100)
    assert report["meanBoundedSlowdown"] == pytest.approx((1 + 140 / 50 + 1 + 110 / 10) / 4)
    assert report["utilization"] == pytest.approx((300 + 200 + 20 + 10) / (4 * 160))


def test_a_row_for_each_job_and_a_table_for_people(offline):
    arguments = ("simulate", "-", "--policy", "easy", "--project-by", "group")
    rows = rows_of(offline.cli(*arguments, "--csv", stdin=SWF))
    table = offline.cli(*arguments, stdin=SWF)

    assert [row["waitSeconds"] for row in rows] == ["0", "90", "0", "100"]
    assert "1 node of 4 CPUs" in table
    assert table.splitlines()[-1].split()[:3] == ["2", "2", "5.7%"]


def test_a_purchase_shortens_waits_and_a_smaller_machine_leaves_jobs_out(simulate):
    assert simulate(SWF, "--cpus", 8)["maxWaitSeconds"] == 0
    assert simulate(SWF, "--cpus", 2)["notRunByCause"] == {"too-large": 2}


@pytest.mark.parametrize("trace", [SWF, PHILLY, SACCT], ids=["swf", "philly", "sacct"])
def test_a_trace_is_the_same_however_it_was_saved(simulate, trace):
    windows = trace.replace("\n", "\r\n\r\n")
    saved = [windows.encode("utf-8-sig"), windows.encode("utf-16")]
    saved += [gzip.compress(trace.encode()), bz2.compress(trace.encode())]

    assert [simulate(each) for each in saved] == [simulate(trace)] * len(saved)


def test_lending_uses_idle_quota_and_loses_work_when_it_is_reclaimed(offline, simulate):
    tenants = ("--tenants", offline.write("tenants.csv", "vc,node num\nvision,1\nspeech,1\n"))
    fixed = simulate(PHILLY, *tenants)
    lending = simulate(PHILLY, *tenants, "--preemptible")
    saving = simulate(PHILLY, *tenants, "--preemptible", "--checkpoint-interval", "7m")

    assert (fixed["maxWaitSeconds"], fixed["preemptions"]) == (4900, 0)
    assert (lending["maxWaitSeconds"], lending["preemptions"]) == (100, 1)
    assert lending["lostHours"] == pytest.approx(4 * 900 / 3600)
    assert saving["lostHours"] == pytest.approx(4 * 60 / 3600)
    assert [project["preemptions"] for project in lending["projects"]] == [0, 1]


def test_sacct_is_replayed_on_the_cluster_that_it_shows_or_on_another(offline, simulate):
    config = offline.write(
        "trial.yaml",
        "pools: [{name: a100, nodes: 3, gpus: 2}]\n"
        "queues: [{name: gpu, window: '10:00-18:00', timeZone: Europe/Berlin}]\n",
    )
    as_it_was = simulate(SACCT)

    assert [(pool["nodes"], pool["gpus"]) for pool in as_it_was["pools"]] == [(2, 2)]
    assert as_it_was["maxWaitSeconds"] == 1800
    assert simulate(SACCT, "--config", config)["maxWaitSeconds"] == 0
    assert simulate(SACCT.replace("T09", "T07"), "--config", config)["maxWaitSeconds"] == 7200


def test_the_servers_history_is_read_from_a_list_or_from_the_server(start_server):
    server = start_server(gpus=2, licenses={"fluent": 1})
    resources = {"gpus": 2, "licenses": {"fluent": 1}}
    server.cli("project", "create", "vision", "--gpu-quota", 2)
    server.submit("sleep 100", project="vision", timeLimit="1s", resources=resources).wait()
    server.submit("true", array="1-3").wait()
    server.submit("true", hold=True)

    def replayed(*arguments, **options):
        rows = rows_of(server.cli("simulate", *arguments, "--csv", **options))
        return [(row["id"], row["gpus"]) for row in rows]

    exported = server.cli("list", "--csv")
    assert rows_of(exported)[-1]["timeLimitSeconds"] == "1"
    assert rows_of(exported)[-1]["licenses"] == "fluent=1"
    assert replayed("-", stdin=exported) == [("1", "2")]
    assert replayed("-", stdin=server.cli("list", "--json")) == [("1", "2")]
    assert replayed("--history") == [("1", "2"), ("2_1", "0"), ("2_2", "0"), ("2_3", "0")]
    smaller = server.cli.json("simulate", "--history", "--gpus", 1)
    assert (smaller["pools"][0]["cpus"], smaller["notRunByCause"]) == (16, {"too-large": 1})
    server.cli("project", "update", "vision", "--gpu-quota", 1)
    assert server.cli.json("simulate", "--history")["notRunByCause"] == {"never-started": 1}


def test_bad_input_is_refused_with_its_place(offline):
    def refusal(trace, *flags, **options):
        offline.write("trace", trace)
        return offline.cli.refused("simulate", offline.work / "trace", *flags, **options)

    config = offline.write("trial.yaml", "projects:\n  - name: a\n    quota: {gpus: many}\n")

    assert "trace:6: the row has" in refusal(SWF[:-20])
    assert "cut short" in refusal(gzip.compress(SWF.encode())[:-10])
    assert "no jobs" in refusal("; MaxProcs: 4\n")
    assert "sacct -a -X -P" in refusal("JobID|State\n1|FAILED\n")
    assert "trial.yaml:3: projects[0].quota.gpus" in refusal(SWF, "--config", config)
    assert "takes the cluster over" in refusal(PHILLY, "--nodes", 100_000, "--gpus", 4096)
    assert "--policy" in refusal(SWF, "--policy", "best", status=2)
    assert "has no unit" in refusal(SWF, "--grace-period", 30, status=2)
    assert "either a trace or --history" in offline.cli.refused("simulate", status=2)


def test_easy_on_kth_gives_the_published_slowdown(offline):
    report = offline.cli.json("simulate", public_trace("kth-sp2.swf"), "--policy", "easy")

    assert (report["jobs"], report["notRun"]) == (28481, 0)
    assert report["meanBoundedSlowdown"] == pytest.approx(92.58, rel=0.01)


def test_the_default_policy_beats_easy_on_kth_and_starves_nobody(offline):
    trace = public_trace("kth-sp2.swf")
    easy = offline.cli.json("simulate", trace, "--policy", "easy")
    default = offline.cli.json("simulate", trace)

    assert default["jobs"] == easy["jobs"]
    assert default["meanBoundedSlowdown"] <= 50
    assert default["maxWaitSeconds"] <= 1.25 * easy["maxWaitSeconds"]


def test_lending_on_philly_runs_every_job_and_always_in_the_same_way(offline):
    trace, tenants = public_trace("philly.csv"), public_trace("philly-tenants.csv")
    arguments = ("simulate", trace, "--tenants", tenants, "--preemptible", "--json")
    output = offline.cli(*arguments)

    assert json.loads(output)["jobs"] == 82247
    assert offline.cli(*arguments) == output
