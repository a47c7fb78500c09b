"""A sweep's samples against SciPy's, and how its table and templates reach the server."""

import csv
import io
import json
import math

# With fixed seeds each p-value is a constant, so none of these tests can fail by chance.
LEAST_P = 0.001


def columns_of(server, **sweep):
    """The values of all runs, by parameter."""
    server.write("sweep.json", json.dumps({"command": "true", "sweep": sweep}))
    header, *rows = csv.reader(io.StringIO(server.cli("check", "sweep.json", "--list-runs")))
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def numbers(texts):
    return [float(text) for text in texts]


def uniform_parameters(count):
    return {f"u{i}": {"distribution": "uniform", "min": 0, "max": 1} for i in range(count)}


def test_each_distribution_passes_kolmogorov_smirnov(offline, stats):
    def cut(law, low, high):
        return lambda x: (law.cdf(x) - law.cdf(low)) / (law.cdf(high) - law.cdf(low))

    cases = [
        ("normal", {"mean": 100, "stddev": 5}, stats.norm(100, 5).cdf),
        ("normal", {"mean": 1e9, "stddev": 0.01}, stats.norm(1e9, 0.01).cdf),
        ("normal", {"mean": 0, "stddev": 1, "min": -1, "max": 2}, stats.truncnorm(-1, 2).cdf),
        ("normal", {"mean": 0, "stddev": 1, "min": 6}, stats.truncnorm(6, math.inf).cdf),
        ("uniform", {"min": -2, "max": 3}, stats.uniform(-2, 5).cdf),
        ("triangular", {"min": 1, "mode": 2, "max": 5}, stats.triang(0.25, 1, 4).cdf),
        ("lognormal", {"mu": 1, "sigma": 0.5}, stats.lognorm(0.5, scale=math.e).cdf),
        ("lognormal", {"mu": 0, "sigma": 1, "min": 0, "max": 2}, cut(stats.lognorm(1), 0, 2)),
        ("log-uniform", {"min": 1e-6, "max": 0.1}, stats.loguniform(1e-6, 0.1).cdf),
        ("exponential", {"rate": 4}, stats.expon(scale=0.25).cdf),
        ("exponential", {"mean": 2, "max": 3}, stats.truncexpon(1.5, scale=2).cdf),
        ("weibull", {"shape": 1.5, "scale": 10}, stats.weibull_min(1.5, scale=10).cdf),
        ("weibull", {"shape": 2, "scale": 1, "min": 1}, cut(stats.weibull_min(2), 1, math.inf)),
        ("beta", {"alpha": 2, "beta": 5}, stats.beta(2, 5).cdf),
        ("beta", {"alpha": 0.5, "beta": 0.7, "min": 2, "max": 6}, stats.beta(0.5, 0.7, 2, 4).cdf),
        ("gamma", {"shape": 0.3, "scale": 2}, stats.gamma(0.3, scale=2).cdf),
        ("gamma", {"shape": 3, "scale": 1, "min": 4, "max": 9}, cut(stats.gamma(3), 4, 9)),
        ("integer", {"min": -50000, "max": 50000}, stats.randint(-50000, 50001).cdf),
    ]
    parameters = {f"p{i}": {"distribution": kind, **own} for i, (kind, own, _) in enumerate(cases)}
    parameters["die"] = {"distribution": "integer", "min": 1, "max": 6}
    parameters["pick"] = {"distribution": "choice", "values": [1, 2, 3, 4], "weights": [5, 0, 2, 1]}
    count = 4096

    for method in ("monte-carlo", "latin-hypercube", "sobol"):
        drawn = columns_of(offline, method=method, samples=count, seed=7, parameters=parameters)
        for i, (kind, own, cdf) in enumerate(cases):
            test = stats.kstest(numbers(drawn[f"p{i}"]), cdf)
            assert test.pvalue > LEAST_P, (method, kind, own)
            # One sample in each interval pins every quantile, far closer than the test does.
            assert method == "monte-carlo" or test.statistic < 1.2 / count, (method, kind, own)
        for name, weights in (("die", [1] * 6), ("pick", [5, 0, 2, 1])):
            values, gap = numbers(drawn[name]), 0
            assert set(values) == {k for k, weight in enumerate(weights, 1) if weight}
            for k in range(1, len(weights)):
                share = sum(value <= k for value in values) / count
                gap = max(gap, abs(share - sum(weights[:k]) / sum(weights)))
            assert stats.kstwo(count).sf(gap) > LEAST_P, (method, name)
        ranks = stats.spearmanr([numbers(drawn[name]) for name in parameters], axis=1)[0]
        assert max(abs(ranks[i][j]) for i in range(len(ranks)) for j in range(i)) < 0.07, method


def test_sobol_points_are_scipys_under_a_scrambling(offline, stats):
    drawn = columns_of(
        offline, method="sobol", samples=1024, seed=3, parameters=uniform_parameters(40)
    )
    ours = [numbers(drawn[f"u{i}"]) for i in range(40)]
    theirs = stats.qmc.Sobol(40, scramble=False).random_base2(10).T

    # Owen's scrambling moves each interval of 2^-k as a whole, onto another.
    for mine, plain in zip(ours, theirs, strict=True):
        for cells in (2, 8, 64, 512):
            pairs = {(int(a * cells), int(b * cells)) for a, b in zip(mine, plain, strict=True)}
            assert len(pairs) == len(dict(pairs)) == cells
    scrambled = stats.qmc.Sobol(5, seed=1).random_base2(10)
    points = list(zip(*ours[:5], strict=True))
    assert stats.qmc.discrepancy(points) < 2 * stats.qmc.discrepancy(scrambled)


def test_a_dry_run_shows_samples_a_template_the_seed_and_the_cost(start_server):
    server = start_server(pools=[{"name": "default", "cpus": 4, "price": {"cpuHour": 1}}])
    server.cli("credit", "grant", "default", 100)
    server.write("deck/input.dat.in", 'load = ${load?string("0.0")}\nhome = ${HOME}\n${laod}\n')
    server.write(
        "deck/sweep.yaml",
        "command: ./solve\ntimeLimit: 1h\ngracePeriod: 0s\nsweep:\n  samples: 5\n"
        "  parameters:\n    load: {distribution: normal, mean: 100, stddev: 5}\n"
        "  templates: [input.dat.in]\n",
    )
    trial = ("submit", "-f", "deck/sweep.yaml", "--dry-run", "--samples", 50)

    report = server.cli.json(*trial)
    sweep = report["sweep"]
    assert (sweep["runs"], sweep["seedGiven"], report["maxCost"]) == (50, False, "50.000000")
    assert sweep["files"][0]["content"].endswith("\nhome = ${HOME}\n${laod}\n")

    shown = server.cli.attempt(*trial, "--seed", sweep["seed"])
    assert f"50 runs by monte-carlo, with seed {sweep['seed']}" in shown.stdout
    assert all(run["values"]["load"] in shown.stdout for run in sweep["samples"])
    assert sweep["files"][0]["content"].splitlines()[0] in shown.stdout
    assert "and 40 more" in shown.stdout and "Cost at most" in shown.stdout
    assert "deck/sweep.yaml:8: sweep.templates[0]: input.dat.in:3: ${laod}" in shown.stderr
    assert server.list() == []


def test_mistakes_name_their_file_and_line_without_a_server(offline):
    def refusal(sweep, **files):
        for name, content in files.items():
            offline.write(name, content)
        offline.write("s.yaml", f"command: sh run\nsweep:\n  {sweep}\n")
        return offline.cli.refused("check", "s.yaml")

    assert "s.yaml:4: sweep.parameters.x.step: it must be over 0" in refusal(
        "parameters:\n    x: {min: 0, max: 1, step: 0}"
    )
    assert "s.yaml:3: sweep.table: cannot read gone.csv" in refusal("table: gone.csv")
    assert "runs:3: the row has 1 cell" in refusal("table: runs", runs="a,b\n1,2\n3\n")
    assert 's.yaml:3: sweep.table: the column "PATH"' in refusal("table: runs", runs="a,PATH\n1,2")
    assert '"$a" with no braces' in refusal(
        "{table: runs, templates: [run]}", runs="a,b\n$(id),2\n", run="echo ${a}"
    )


def test_a_spreadsheets_table_and_templates_reach_the_runs_from_another_machine(server):
    hostile = "$(touch pwned); `id` 'a' ${x}"
    table = f'Runs;\r\n\r\nx;label\r\n0,50;"{hostile}"\r\n2;b\r\n'
    server.write("study/runs.csv", table.encode("utf-16"))
    server.write("study/in.dat.in", b"${x}\r\n\xe9 ${label}\r\n")
    server.write("study/go.in", '#!/bin/sh\necho ${x} "$label"; cat in.dat\n').chmod(0o755)
    server.write(
        "study/s.yaml", "command: ./go\nsweep: {table: runs.csv, templates: [in.dat.in, go.in]}\n"
    )
    laptop = server.remote_cli()
    spec = server.work / "study/s.yaml"

    sweep = server.submit_by_cli("-f", spec, cli=laptop)
    assert sweep.wait()["phase"] == "Completed"
    label = hostile.encode()
    assert sweep.run(1).log_bytes() == b"0.50 " + label + b"\n0.50\r\n\xe9 " + label + b"\r\n"
    listed = server.list()[0]["spec"]["sweep"]
    assert listed["table"] == {"path": "runs.csv", "columns": ["x", "label"]}
    assert listed["templates"] == [{"path": "in.dat.in"}, {"path": "go.in", "executable": True}]

    server.write("more/runs.csv", "x,label\n7,c\n")
    patch = server.write("more/patch.yaml", "sweep: {table: runs.csv}\n")
    copy = type(sweep)(server, int(laptop("copy", sweep, "-f", patch)))
    assert copy.wait()["runs"]["completed"] == 1
    assert copy.run(1).log_bytes() == b"7 c\n7\r\n\xe9 c\r\n"


def test_a_stop_rules_result_that_no_run_reports_gets_a_warning(server, cli):
    sweep = {"samples": 5, "parameters": uniform_parameters(1)}
    sweep["stopWhen"] = {"result": "stres", "within": 1}
    spec = {"name": "beam", "command": r'printf "stress\t%s\n" $u0', "sweep": sweep}
    server.write("s.json", json.dumps(spec))
    warning = 'a number for "stres"'

    assert cli.attempt("run", "-f", "s.json").stderr.count(warning) == 1
    assert cli("events", "beam").count("ResultMissing") == 1
    assert warning in " ".join(cli("results", "beam").split())
    assert cli("logs", "beam_2").startswith("stress\t")
    assert "has no run 6" in cli.refused("logs", "beam_6")
