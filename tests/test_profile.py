"""`drover profile` runs one workload over pools and sizes."""

import contextlib
import csv
import http.client
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from harness import FOREVER, Workload, wait_until
from slurm_pool import funded
from terminal import Terminal


@pytest.fixture
def site(new_server):
    pools = [
        {"name": name, "engine": "local", "cpus": 8, "gpus": gpus, "price": {"gpuHour": price}}
        for name, gpus, price in (("small", 2, 3600), ("large", 4, 7200))
    ]
    server = new_server()
    server.write_config(json.dumps({"listen": "127.0.0.1:0", "pools": pools}))
    return funded(server.start())


def profile(server, *arguments, status=0):
    verbs = int(arguments[0] in ("get", "resume"))
    result = server.cli.attempt("profile", *arguments[:verbs], "--json", *arguments[verbs:])
    assert result.returncode == status, result
    return json.loads(result.stdout)


def test_a_profile_times_each_pool_and_size_and_advice_goes_by_it(site):
    # The directory shows that no two run at once. Three GPUs fail.
    work = 'mkdir busy && sleep "0.$((4 / RUNAI_NUM_OF_GPUS))" && rmdir busy'
    command = ["--", "sh", "-c", f'{work} && test "$RUNAI_NUM_OF_GPUS" != 3']
    found = profile(site, "--name", "fit", "--gpus", "4,1,3,2", "--repeats", 2, *command, status=1)

    points = {(point["pool"], point["size"]): point for point in found["points"]}
    assert [point["state"] for point in points.values()] == [
        *("Measured", "Measured", "Refused", "Refused"),
        *("Measured", "Measured", "Failed", "Measured"),
    ]
    measured = [point for point in points.values() if point["state"] == "Measured"]
    for point in measured:
        runs = [Workload(site, run["workload"]).get() for run in point["runs"]]
        assert [(run["pool"], run["resources"]["gpus"]) for run in runs] == [
            (point["pool"], point["size"])
        ] * 2
        assert point["seconds"] == pytest.approx(
            statistics.median(run["runSeconds"] for run in runs)
        )
        assert point["seconds"] > 0.39 / point["size"]
        assert Decimal(point["cost"]) == statistics.median(Decimal(run["cost"]) for run in runs)
        speedup = points[point["pool"], 1]["seconds"] / point["seconds"]
        assert point["speedup"] == pytest.approx(speedup)
        assert point["efficiency"] == pytest.approx(speedup / point["size"])
        own = (point["seconds"], Decimal(point["cost"]))
        others = {(other["seconds"], Decimal(other["cost"])) for other in measured} - {own}
        assert point["pareto"] == all(time > own[0] or cost > own[1] for time, cost in others)
    labelled = site.list(filterBy=f"labels.profile=={found['id']}")
    assert len(labelled) == 12
    assert Decimal(found["cost"]) == sum(Decimal(run["cost"]) for run in labelled)

    site.kill()
    site.start()
    assert site.cli.json("profile", "get", found["id"]) == found | {"warnings": []}
    page = site.cli("profile", "get", found["id"])
    for part in ("c: refused", "is Failed (NonZeroExit)", "Time against cost", "100%"):
        assert part in page

    rows = list(csv.DictReader(site.cli("profile", "get", found["id"], "--csv").splitlines()))
    for row, point in zip(rows, found["points"], strict=True):
        assert (row["pool"], int(row["size"]), row["state"], row["refusal"] or None) == tuple(
            point[field] for field in ("pool", "size", "state", "refusal")
        )
        assert (float(row["seconds"]) if row["seconds"] else None) == point["seconds"]
        assert row["runs"] == ("2" if point in measured else "0")

    advice = site.cli.json("advise", "-g", 2, "--benchmark", "fit", "--pools-only")
    times = {each["pool"]: each["seconds"]["value"] for each in advice["rankings"][0]["options"]}
    assert times == pytest.approx({pool: points[pool, 2]["seconds"] for pool in ("small", "large")})
    site.cli("project", "update", "default", "--policy", "fastest", "--policy-benchmark", "fit")
    assert times[site.submit("true", resources={"gpus": 2}).wait()["pool"]] == min(times.values())

    # What has run again is no longer a measurement.
    again = Workload(site, points["small", 1]["runs"][0]["workload"])
    again.post("restart")
    again.wait_for("Completed", attempt=2)
    runs = site.api.get(f"profiles/{found['id']}")["points"][0]["runs"]
    assert [run["seconds"] is None for run in runs] == [True, False]


def test_a_dry_run_gives_the_most_that_it_can_cost(site):
    dry = ["--dry-run", "--gpus", "1,4", "--repeats", 3, "--grace-period", "10s"]
    assert profile(site, *dry, "--", "true")["maxCost"] is None
    bounded = [*dry, "--time-limit", "90s", "--", "true"]
    assert Decimal(profile(site, *bounded)["maxCost"]) == 3 * 100 * (1 + 2 + 8)
    assert "9 runs of true, and cost at most 3300" in site.cli("profile", *bounded)

    site.write("job.sbatch", "#!/bin/sh\n#SBATCH --gres=gpu:1\ntrue\n")
    gang = profile(site, "--dry-run", "--pools", "large", "--nodes", "1,2", "-f", "job.sbatch")
    assert [point["resources"]["gpus"] for point in gang["points"]] == [1, 2]

    for flags, status, words in (
        (["--pools", "smal"], 1, "did you mean small"),
        (["--gpus", "1,2", "--cpus", "1,2"], 2, "vary one"),
        (["--gpus", "1,x"], 2, "--gpus"),
        (["--gpus", "1-4"], 2, "--gpus 1,2,4"),
        (["--gpus", "0,1"], 1, "cannot be a size"),
        (["--gpus", "8,16"], 1, "--gpus"),
        (["--repeats", "51"], 1, "100 runs"),
        (["--type", "workspace"], 1, "no end"),
    ):
        assert words in site.cli.refused("profile", *flags, "--", "true", status=status)
    assert (site.list(), site.api.get("profiles")["total"]) == ([], 0)


def test_a_profile_is_submitted_once_and_stopped_as_one(site):
    request = {"spec": {"command": FOREVER}, "cpus": [1, 2]}
    made, repeat = (
        site.api.request("POST", "profiles", request, {"Idempotency-Key": "k"}) for _ in range(2)
    )
    identifier = made.json["id"]
    assert (repeat.status, repeat.json["id"], len(site.list())) == (201, identifier, 4)

    def runs():
        return site.api.get(f"profiles/{identifier}")["runs"]

    # With directories of their own, pools do not wait for each other.
    wait_until(lambda: runs()["running"] == 2, lambda: f"two to run in {runs()}")
    assert runs()["pending"] == 2
    assert "2 running" in site.cli("profile", "list")
    site.cli("profile", "stop", identifier)
    wait_until(lambda: runs()["stopped"] == 4, lambda: f"all to stop in {runs()}")
    assert sum(report["pool"] is None for report in site.list()) == 2

    site.write("data.txt", "x")
    own = ["--detach", "--together", "--input", "data.txt", "--", "cat", "data.txt"]
    assert "2/2 runs completed" in site.cli(
        "profile", "get", int(site.cli("profile", *own)), "--wait"
    )


def test_a_crash_or_a_stop_during_submission_meets_all_the_runs_or_none(site):
    upload = site.api.post("uploads", b"x", name="data")["input"]

    def send(key, command):
        spec = {"command": command, "inputs": [upload], "name": key}
        request = {"spec": spec, "cpus": [1, 2], "repeats": 5, "together": True}
        with contextlib.suppress(OSError, http.client.HTTPException):
            return site.api.request("POST", "profiles", request, {"Idempotency-Key": key}).json

    def directories():
        return len(list(site.home.glob("work/*")))

    with ThreadPoolExecutor() as pool:
        # As the first run's directory is made, and the last one's.
        for earlier, (key, made) in enumerate((("first", 1), ("last", 20))):
            command = f"echo $DROVER_ID >> {site.work}/{key}"
            sent = pool.submit(send, key, command)
            wait_until(lambda least=20 * earlier + made: directories() >= least, "the submission")
            site.kill()
            sent.result()
            site.start()
            assert len(site.list()) == directories() in (20 * earlier, 20 * earlier + 20)

            identifier = send(key, command)["id"]
            assert "20/20 runs completed" in site.cli("profile", "get", identifier, "--wait")
            runs = site.list(filterBy=f"labels.profile=={identifier}")
            assert sorted(map(int, site.lines_of(key))) == sorted(run["id"] for run in runs)
        assert (len(site.list()), site.api.get("profiles")["total"]) == (40, 2)

        sent = pool.submit(send, "stopped", FOREVER)
        route = f"profiles/{identifier + 1}"
        wait_until(lambda: site.api.request("POST", f"{route}/stop").status == 200, "the profile")
        assert sent.result()["id"] == identifier + 1
        wait_until(lambda: site.api.get(route)["runs"]["stopped"] == 20, "all its runs to stop")


def test_a_profile_shows_a_bar_and_what_has_no_time_is_run_again(site):
    work = f"""
        echo $RUNAI_NUM_OF_GPUS $CAPTURED >> seen
        [ -e mended ] || case $RUNAI_NUM_OF_GPUS in 2) exit 1;; 3) {FOREVER};; esac"""
    flags = ["--pools", "large", "--gpus", "1,2,3,4", "--", "sh", "-c", work]
    with Terminal(site.cli, "profile", *flags, columns=101, env={"CAPTURED": "c"}) as terminal:
        terminal.expect("[##########..........] 2/4 runs (50%), 1 running, 1 failed, about ")
        wait_until(lambda: len(site.lines_of("seen")) == 3, "the third run")
        site.cli("profile", "stop", 1)
        assert terminal.wait() == 1

    site.write("mended", "")
    resumed = profile(site, "resume", 1, "--failed", "--wait", status=1)
    assert [point["state"] for point in resumed["points"]] == ["Measured"] * 2 + ["Stopped"] * 2
    assert "no run that has failed" in site.cli.refused("profile", "resume", 1, "--failed")
    site.api.post("users", {"name": "other", "administrator": True})
    other = site.remote_cli(site.token(user="other"))
    assert "ask its owner" in other.refused("profile", "resume", 1)

    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda _: site.api.request("POST", "profiles/1/resume"), range(2))
        assert sorted(reply.status for reply in replies) == [200, 409]
    found = profile(site, "get", 1, "--wait")
    assert site.lines_of("seen") == [f"{gpus} c" for gpus in "123234"]
    old, new = found["points"][1]["runs"]
    assert (old["replacedBy"], found["runs"]["total"]) == (new["workload"], 4)
    assert Decimal(found["cost"]) == sum(Decimal(run["cost"]) for run in site.list())
