"""`drover results`: a sweep's table, and its statistics against NumPy's and SciPy's."""

import csv
import io
import math
import re

import pytest

from harness import FOREVER
from terminal import Terminal

ANGLE = {"distribution": "uniform", "min": -math.pi, "max": math.pi}
ISHIGAMI = r"""BEGIN {
  a = sin(ENVIRON["x1"]); b = sin(ENVIRON["x2"])
  printf "y\t%.17g\n", a + 7 * b * b + 0.1 * ENVIRON["x3"] ^ 4 * a
}"""

# Runs 1 to 4 give no number for `stress`, each in its own way, and run 5 fails.
BRIDGE = r"""BEGIN {
  run = ENVIRON["DROVER_ARRAY_INDEX"]; load = ENVIRON["load"]
  stress = sprintf("%.1f", load / -10 + ENVIRON["spans"] + (ENVIRON["solver"] == "cg"))
  if (run == 1) stress = "nan"
  if (run == 2) stress = "-inf"
  if (run == 3) stress = "=diverged"
  if (run == 5) stress = 1e9
  if (run != 4) printf "stress\t%s\n", stress
  printf "load\t%s\nsteady\t0.1\n", load
  exit (run == 5) * 3
}"""


def table_of(cli, *arguments):
    return list(csv.DictReader(io.StringIO(cli("results", *arguments, "--csv"))))


def by(key, items):
    return {item[key]: item for item in items}


def test_the_ishigami_function_has_its_known_moments_and_indices(server):
    parameters = dict.fromkeys(("x1", "x2", "x3"), ANGLE)
    sweep = {"method": "saltelli", "samples": 1024, "seed": 7, "parameters": parameters}
    job = server.submit(["awk", ISHIGAMI], sweep=sweep)
    assert job.wait(patience=600)["phase"] == "Completed"

    reply = server.cli.json("results", job)
    [y] = reply["statistics"]
    assert y["mean"]["value"] == pytest.approx(3.5, abs=0.05)
    assert y["variance"] == pytest.approx(13.84, abs=0.6)
    influences = by("parameter", y["influences"])
    assert list(influences) == ["x1", "x2", "x3"]
    for name, first, total in [("x1", 0.314, 0.558), ("x2", 0.442, 0.442), ("x3", 0, 0.244)]:
        for index, truth in [("firstOrder", first), ("totalOrder", total)]:
            estimate = influences[name][index]
            assert estimate["value"] == pytest.approx(truth, abs=0.03), (name, index)
            assert estimate["low"] < truth < estimate["high"], (name, index)

    assert (len(reply["runs"]), y["count"], y["sampleSize"]) == (5120, 5120, 2048)
    assert y["groups"] == {"complete": 1024, "incomplete": 0}
    reach = y["mean"]["high"] - y["mean"]["value"]
    assert reach == pytest.approx(1.961 * math.sqrt(y["variance"] / 2048), rel=1e-3)
    [traced] = job.get("results", limit=0, convergence="true")["statistics"]
    assert traced["convergence"][-1] == {"runs": 2048, "mean": pytest.approx(y["mean"])}
    page = server.cli("results", job)
    assert "conservative" in page
    assert re.search(r"x2 .* 0\.4\d\d \+/- 0\.0\d\d +0\.4\d\d \+/- 0\.0\d\d", page), page


def test_statistics_agree_with_scipy_and_count_what_they_leave_out(server, stats):
    parameters = {
        "load": {"distribution": "normal", "mean": 100, "stddev": 5},
        "spans": {"distribution": "integer", "min": 1, "max": 3},
        "solver": {"values": ["cg", "gmres", "lu"]},
    }
    sweep = {"samples": 80, "seed": 3, "nominal": True, "parameters": parameters}
    job = server.submit(["awk", BRIDGE], sweep=sweep)
    job.wait()
    cli = server.cli

    rows = table_of(cli, job)
    assert ",".join(rows[0]) == (
        "run,phase,reason,exitCode,runSeconds,load,spans,solver,stress,result.load,steady"
    )
    assert [row["run"] for row in rows] == [str(index) for index in range(81)]
    assert all(row["load"] == row["result.load"] and row["runSeconds"] for row in rows)
    assert [row["stress"] for row in rows[1:5]] == ["nan", "'-inf", "'=diverged", ""]
    assert table_of(cli, job, "--phase", "Failed") == [rows[5]] == table_of(cli, f"{job}_5")
    assert (rows[5]["reason"], rows[5]["exitCode"]) == ("NonZeroExit", "3")

    reply = cli.json("results", job)
    assert (reply["counts"]["completed"], reply["counts"]["failed"]) == (80, 1)
    assert reply["runs"][6]["results"]["stress"] == float(rows[6]["stress"]) < 0
    assert "1 failed run" in reply["notes"][0]
    stress, _, steady = reply["statistics"]
    counts = [stress[key] for key in ("count", "missing", "nonNumeric", "nonFinite")]
    assert counts == [75, 1, 1, 2]
    assert stress["nominal"] == float(rows[0]["stress"])

    good = rows[6:]
    y = [float(row["stress"]) for row in good]
    known = stats.describe(y)
    interval = stats.t.interval(0.95, len(y) - 1, known.mean, stats.sem(y))
    assert list(stress["mean"].values()) == pytest.approx([known.mean, *interval])
    assert [stress["variance"], stress["stddev"] ** 2] == pytest.approx([known.variance] * 2)
    assert (stress["min"], stress["max"]) == known.minmax
    assert len(stress["percentiles"]) == 7
    for each in stress["percentiles"]:
        assert each["value"] == pytest.approx(stats.scoreatpercentile(y, each["percent"]))
    assert sum(stress["histogram"]) == 75
    assert [run["value"] for run in stress["highest"]] == sorted(y)[:-6:-1]

    influences = by("parameter", stress["influences"])
    for name in ("load", "spans"):
        rho, _ = stats.spearmanr([float(row[name]) for row in good], y)
        assert influences[name]["rankCorrelation"] == pytest.approx(rho)
    groups = [
        [float(row["stress"]) for row in good if row["solver"] == solver]
        for solver in parameters["solver"]["values"]
    ]
    share = (stats.kruskal(*groups).statistic - 2) / (75 - 3)
    assert influences["solver"]["correlationRatio"] ** 2 == pytest.approx(share)
    means = [category["mean"] for category in influences["solver"]["categories"]]
    assert means == pytest.approx([stats.tmean(group) for group in groups])

    assert (steady["mean"], steady["stddev"]) == ({"value": 0.1, "low": None, "high": None}, 0)
    assert {each["rankCorrelation"] for each in steady["influences"]} == {None}

    ranked = sorted([rows[0], *good], key=lambda row: -float(row["stress"]))
    assert table_of(cli, job, "--best", "3", "--maximize", "stress") == ranked[:3]
    page = job.get("results", sortBy="load", sortOrder="desc", offset=1, limit=2, result="steady")
    loads = sorted(float(row["load"]) for row in rows)
    assert [run["parameters"]["load"] for run in page["runs"]] == loads[-2:-4:-1]
    assert (page["total"], page["statistics"]) == (81, [steady])

    query = {"phase": "Completed", "sample": 30, "result": "stress", "convergence": "true"}
    charted = job.get("results", **query)
    [traced] = charted["statistics"]
    assert traced | {"convergence": []} == stress
    counts = [point["runs"] for point in traced["convergence"]]
    assert (counts[:20], counts[-1]) == (list(range(1, 21)), 75)
    for point in traced["convergence"][2:]:
        first = y[: point["runs"]]
        interval = stats.t.interval(0.95, len(first) - 1, stats.tmean(first), stats.sem(first))
        assert list(point["mean"].values()) == pytest.approx([stats.tmean(first), *interval])
    sampled = [run["index"] for run in charted["runs"]]
    assert (charted["total"], len(set(sampled) - {5}), sorted(sampled)) == (30, 30, sampled)
    assert charted["runs"] == [reply["runs"][index] for index in sampled]

    for query in ({}, {"sortOrder": "desc"}, {"phase": "Failed"}, {"sortBy": "stress"}):
        for window in ({"limit": 3}, {"limit": 3, "offset": 79}):
            whole = job.get("results", statistics="false", **query, **window)
            quick = job.get("results", statistics="false", allNames="false", **query, **window)
            assert quick == whole, (query, window)
    assert job.get("results", statistics="false", allNames="false", limit=0)["results"] == []

    with Terminal(cli, "results", job, columns=60) as terminal:
        assert terminal.wait() == 0
        screen = re.sub(r"\x1b\[[\d;]*m", "", terminal.screen())
    assert max(len(line) for line in screen.splitlines() if "showing" not in line) <= 60, screen
    assert re.search(r"RUN +PHASE .* stress", screen), screen
    for words in ("no room for", "80 completed, 1 failed", "0.1 (95% interval: no data)"):
        assert words in screen, screen


def test_a_million_runs_can_be_read_while_they_run(server):
    parameters = {"n": {"min": 1, "max": 500_000, "step": 1}, "phase": {"values": ["ice", "-gas"]}}
    command = f"[ $n -lt 3 ] || {{ {FOREVER}; }}; printf 'y\\t%s\\n' -$n"
    job = server.submit(command, sweep={"parallel": 1, "parameters": parameters})
    job.run(5).wait_for("Running")

    reply = job.get("results", limit=6)
    assert [run["phase"] for run in reply["runs"]] == [*["Completed"] * 4, "Running", "Pending"]
    assert (reply["total"], reply["sampling"]) == (1_000_000, "fixed")
    assert reply["statistics"][0]["mean"]["value"] == -1.5
    assert "999996 of 1000000 runs unfinished" in reply["notes"][0]
    assert "no random sample" in reply["notes"][1]

    last = table_of(server.cli, job, "--offset", "999998")
    assert [list(row.values()) for row in last] == [
        ["999999", "Pending", "", "", "", "500000", "ice", ""],
        ["1000000", "Pending", "", "", "", "500000", "'-gas", ""],
    ]
    assert "parameter.phase" in last[0]


def test_runs_that_report_much_and_under_ever_new_names_lose_nothing(server):
    # Together more than the server keeps between its passes over them.
    program = r"""BEGIN {
      for (i = 0; i < 170; i++) printf "r%d\t%d\n", i, ENVIRON["n"] % 7
      printf "n%d\t1\n", ENVIRON["n"]
    }"""
    parameters = {"n": {"min": 1, "max": 1500, "step": 1}}
    job = server.submit(["awk", program], sweep={"parameters": parameters})
    job.wait(patience=600)

    rows = table_of(server.cli, job, "--sort", "r0")
    assert [int(row["n"]) for row in rows] == sorted(range(1, 1501), key=lambda n: n % 7)
    for row in rows:
        assert row["r169"] == str(int(row["n"]) % 7)
        assert row.get(f"n{row['n']}") == "1" or row["otherResults"] == f'{{"n{row["n"]}":1}}'
    reply = job.get("results", limit=0, result="r1")
    assert (len(reply["results"]), reply["statistics"][0]["count"]) == (500, 1500)
    assert "first 500" in reply["notes"][0]


def test_what_cannot_be_shown_is_explained(server):
    cli = server.cli
    plain = server.submit("true")
    silent = server.submit("echo y=1", sweep={"parameters": {"load": {"values": [1]}}})
    single = server.submit(r"printf 'y\t2\n'", sweep={"parameters": {"load": {"values": [1]}}})
    server.wait_until_idle()

    assert "is not a sweep" in cli.refused("results", plain)
    assert "its name, a tab and its value" in cli("results", silent)
    assert re.search(r"Spread: +no data", cli("results", single))
    assert "did you mean load?" in cli.refused("results", single, "--sort", "lod")
    assert "no run has reported" in cli.refused("results", single, "--result", "z")
    assert "--minimize" in cli.refused("results", single, "--best", "3", status=2)
    assert "Failed" in cli.refused("results", single, "--phase", "Faild", status=2)
    refusal = server.api.request("GET", f"{single.route}/results.csv", sortOrder="up")
    assert "asc or desc" in refusal.error["hint"]
