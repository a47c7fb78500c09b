"""`drover why` and dry runs say what the scheduler then does."""

import json
import re
import shlex
import time

import pytest

from harness import FOREVER, UNTIL_RELEASED, seconds


@pytest.fixture
def server(start_server):
    return start_server(gpus=4)


def running(server, gpus, command=FOREVER, **spec):
    job = server.submit(command, resources={"gpus": gpus}, **spec).wait_for_log()
    job.wait_for("Running")
    return job


def pending(server, gpus, **spec):
    job = server.submit(FOREVER, resources={"gpus": gpus}, **spec)
    job.wait_for("Pending")
    return job


def dry_run(api, gpus, **spec):
    return api.post("workloads/dry-run", {"command": FOREVER, "resources": {"gpus": gpus}, **spec})


def ids(holders):
    return sorted(holder["id"] for holder in holders)


def numbers_in(text):
    return set(re.findall(r"\d+", text))


def test_why_gives_the_numbers_and_the_holders(server, cli):
    holder = running(server, 3, name="holder", timeLimit="2h")
    job = pending(server, 2)
    why = job.get("why")

    assert (why["id"], why["phase"], why["reason"]) == (job.id, "Pending", "Resources")
    assert not why["startsNow"]
    assert {"2", "1"} <= numbers_in(why["message"])
    (held,) = why["holders"]
    assert (held["id"], held["name"], held["resources"]["gpus"]) == (holder.id, "holder", 3)
    assert seconds(held["endsBy"]) == pytest.approx(
        seconds(holder.get()["startedAt"]) + 7200, abs=60
    )

    text = cli("why", job)
    assert f"Workload {job} is Pending (Resources)" in text
    assert why["message"] in text
    assert re.search(rf"^{holder} +holder +default .* 3 GPUs", text, re.M)
    assert cli.json("why", job).keys() == why.keys()


@pytest.mark.parametrize(
    ("bound", "kind", "reason"),
    [("quota", "batch", "NonPreemptibleOverQuota"), ("limit", "training", "OverLimit")],
)
def test_why_names_the_projects_bound(server, api, bound, kind, reason):
    api.post("projects", {"name": "vision", bound: {"gpus": 3}})
    holder = running(server, 2, project="vision", type=kind)
    why = pending(server, 2, project="vision", type=kind).get("why")

    assert why["reason"] == reason
    assert "vision" in why["message"]
    assert {"2", "3"} <= numbers_in(why["message"])
    assert ids(why["holders"]) == [holder.id]


def test_the_expected_start_is_no_later_than_the_holders_time_limit(server, cli):
    running(server, 4, timeLimit="2h")
    job = pending(server, 1)
    why = job.get("why")

    assert time.time() - 60 < seconds(why["expectedStart"]) <= time.time() + 7200 + 60
    assert seconds(why["reservedStart"]) == pytest.approx(time.time() + 7200, abs=120)
    assert re.search(r"Room reserved: .*in about 2h", cli("why", job))
    assert re.search(r"Expected: +\d{4}-.*\((in about|within)", cli("get", job))


def test_a_start_is_shown_in_local_time(server, cli):
    job = server.submit("true", begin="2100-01-01T00:00:00Z")

    assert job.get("why")["reason"] == "BeginTime"
    assert re.search(r"Expected start: +2100-01-01 08:00:00", cli("why", job, env={"TZ": "CST-8"}))


def test_a_start_that_cannot_be_estimated_is_said_to_be_so(server, cli):
    cli("node", "drain", server.node()["name"])
    job = pending(server, 1)

    assert job.get("why")["expectedStart"] is None
    assert re.search(r"Expected start: +cannot be estimated", cli("why", job))


def test_an_outsider_sees_only_how_much_others_hold(server, api, accounts):
    api.post("projects", {"name": "secret", "members": [accounts[1]]})
    api.succeed("PUT", f"projects/default/members/{accounts[1]}")
    holders = [running(server, 2, project="secret", name="hush") for _ in range(2)]
    outsider, insider = map(server.cli_as, accounts)
    job = server.submit_by_cli("-g", 1, "--", "true", cli=outsider)
    job.wait_for("Pending")

    assert not re.search("secret|hush", outsider("why", job, "--json"))
    assert not re.search("secret|hush", outsider("submit", "--dry-run", "--json", "-g", 1, "true"))
    (others,) = outsider.json("why", job)["holders"]
    assert (others["id"], others["user"], others["resources"]["gpus"]) == (None, None, 4)
    assert "(others)" in outsider("why", job)
    assert ids(insider.json("why", job)["holders"]) == [holder.id for holder in holders]


def too_few_gpus(server):
    running(server, 3)
    return {"gpus": 2}


def over_quota(server):
    server.api.post("projects", {"name": "a", "quota": {"gpus": 2}})
    running(server, 1, project="a")
    return {"gpus": 2, "project": "a"}


def behind_a_reservation(server):
    running(server, 3, timeLimit="2h")
    pending(server, 4, priority="very-high")
    return {"gpus": 1, "timeLimit": "5h"}


def outranked(server):
    running(server, 4, type="training", priority="medium")
    return {"gpus": 4, "type": "training"}


def pool_is_full(server):
    pool = {"engine": "local", "cpus": 8, "gpus": 2, "memory": "16Gi"}
    server.configure(pools=[{"name": "default", **pool}, {"name": "spare", **pool}])
    server.cli("reload")
    running(server, 2, pools=["default"])
    return {"gpus": 2, "pools": ["default"]}


BLOCKS = [too_few_gpus, over_quota, behind_a_reservation, outranked, pool_is_full]


@pytest.mark.parametrize("block", BLOCKS)
def test_each_suggestion_pasted_into_a_shell_starts_the_workload(start_server, block):
    def blocked():
        server = start_server(gpus=4)
        job = pending(server, **block(server))
        return server, job, re.findall(r"^ +drover (update .*)", server.cli("why", job), re.M)

    server, job, commands = blocked()
    assert len(commands) == len(job.get("why")["suggestions"]) > 0
    for position in range(len(commands)):
        if position > 0:
            server, job, commands = blocked()
        server.cli(*shlex.split(commands[position]))
        job.wait_for("Running")


@pytest.mark.parametrize("block", BLOCKS)
def test_a_dry_run_says_what_why_then_says_and_its_suggestions_hold(server, cli, api, block):
    spec = block(server)
    before = dry_run(api, **spec)
    job = pending(server, **spec)
    why = job.get("why")

    assert (before["id"], before["phase"], before["startsNow"]) == (None, None, False)
    assert (before["reason"], before["holders"]) == (why["reason"], why["holders"])
    cli("stop", job)
    server.write("job.yaml", cli("get", job, "--yaml"))
    assert before["suggestions"]
    for suggestion in before["suggestions"]:
        flags = shlex.split(suggestion["flags"])
        assert cli.json("submit", "--dry-run", "-f", "job.yaml", *flags)["startsNow"], flags
    api.succeed("PATCH", job.route, before["suggestions"][0]["patch"])
    cli("resume", job)
    job.wait_for("Running")


def test_a_dry_run_names_those_that_the_submission_then_preempts(server, cli, api):
    for name in ("borrower", "owner"):
        api.post("projects", {"name": name, "quota": {"gpus": 2}})
    jobs = [running(server, 1, project="borrower", type="training") for _ in range(4)]
    report = dry_run(api, 2, project="owner")

    assert report["startsNow"]
    assert len(report["preempts"]) == 2
    assert "It would preempt" in cli("submit", "--dry-run", "-p", "owner", "-g", 2, "--", "true")
    assert all(job.phases()[-1] == "Running" for job in jobs)

    running(server, 2, project="owner")
    assert [job.id for job in jobs if "Stopping" in job.phases()] == ids(report["preempts"])


def test_a_dry_run_uploads_nothing_and_takes_no_id(server, cli):
    first = server.submit("true")
    first.wait()
    server.write("data", "a dry run must not send this")

    for command in (["submit"], ["run"], ["copy", first]):
        text = cli(*command, "--dry-run", "--input", "data", "--", "touch", "ran")
        assert "It would start now" in text

    stored = [path for path in server.home.rglob("*") if path.is_file()]
    assert not any(b"must not send" in path.read_bytes() for path in stored)
    assert [report["id"] for report in server.list()] == [first.id]
    assert server.submit("true").id == first.id + 1


def test_a_dry_run_of_a_copy_has_the_originals_spec_and_the_flags(server, cli):
    original = running(server, 3, priority="high")

    assert "It would wait" in cli("copy", original, "--dry-run")
    smaller = cli.json("copy", original, "--dry-run", "-g", 1)
    assert (smaller["startsNow"], smaller["priority"]) == (True, "high")


@pytest.mark.parametrize(
    "line", ["queue: nowhere", "project: nowhere", "resources: {gpus: 99}", "inputs: [absent]"]
)
def test_a_dry_run_is_refused_as_the_submission_is(server, cli, line):
    server.write("job.yaml", f"command: 'true'\n{line}\n")
    error = cli.refused("submit", "--dry-run", "-f", "job.yaml")

    assert "job.yaml:2: " in error
    assert error == cli.refused("submit", "-f", "job.yaml")


def test_a_dry_run_uses_up_no_idempotency_key(api):
    key = {"Idempotency-Key": "key"}
    for _ in range(2):
        assert api.request("POST", "workloads/dry-run", {"command": "true"}, key).json["startsNow"]

    assert api.request("POST", "workloads", {"command": "true"}, key).status == 201
    assert api.request("POST", "workloads/dry-run", {"command": "true"}, key).json["startsNow"]


def test_a_workload_may_be_named_dry_run(server, cli):
    job = server.submit("true", name="dry-run")

    assert cli.json("get", "dry-run")["id"] == cli.json("why", "dry-run")["id"] == job.id


def test_the_reason_clears_once_the_workload_runs(server, cli):
    holder = running(server, 4, UNTIL_RELEASED)
    job = pending(server, 1)
    blocked = job.get()["message"]
    assert all("Resources" in cli(*command) for command in (["why", job], ["list"]))

    holder.release()
    report, why = job.wait_for("Running"), job.get("why")

    assert (report["reason"], report["expectedStart"]) == (None, None)
    assert (why["phase"], why["reason"], why["expectedStart"]) == ("Running", None, None)
    assert why["holders"] == why["suggestions"] == []
    assert [row["reason"] for row in server.live()] == [None]
    assert "Resources" not in cli("why", job) + cli("list")
    assert blocked not in cli("why", job) + cli("get", job)
    assert "Expected" not in cli("why", job) + cli("get", job)


def test_why_tells_an_arrays_runs_apart(server, cli):
    array = server.submit(FOREVER, array="1-3%1")
    array.run(1).wait_for("Running")

    assert f"Workload {array}_1 is Running." in cli("why", array.run(1))
    assert f"Workload {array}_3 is Pending (ArrayLimit)" in cli("why", array.run(3))


def test_a_suggestion_that_preempts_says_so(server, cli):
    job = pending(server, **outranked(server))

    assert re.search(r"priority to medium-high, which preempts 1 run", cli("why", job))


def test_why_of_one_that_has_ended_says_how(server, cli):
    job = server.submit("exit 3")
    job.wait()

    assert f"Workload {job} is Failed (NonZeroExit)" in cli("why", job)
    assert "no workload" in cli.refused("why", 999)


def test_it_says_whether_the_project_may_take_room_from_others(start_server):
    server = start_server(gpus=2)
    server.cli("project", "create", "a", "--gpu-quota", 1)
    server.submit(FOREVER, resources={"gpus": 2})
    own, more = (
        server.submit(FOREVER, project="a", type="training", resources={"gpus": gpus})
        for gpus in (1, 2)
    )

    assert "holds 0 GPUs, with a quota of 1" in own.get("why")["message"]
    assert "may be preempted" in own.get("why")["message"]
    assert "would be borrowed" in more.get("why")["message"]


@pytest.mark.parametrize(
    ("held", "asked", "flags"),
    [
        ({"gpus": 0.6}, {"gpus": 0.6}, "--gpus 0.4"),
        ({"gpuMemory": "20Gi"}, {"gpuMemory": "20Gi"}, "--gpu-memory 12Gi"),
        ({"cpus": 6, "memory": "12Gi"}, {"cpus": 4, "memory": "8Gi"}, "--cpus 2 --memory 4Gi"),
        ({"licenses": {"fluent": 1}}, {"licenses": {"fluent": 2}}, "--license fluent=1"),
        ({"cpus": 1}, {"exclusive": True}, "--exclusive=false"),
    ],
)
def test_it_suggests_asking_for_what_is_free(start_server, held, asked, flags):
    pool = {"name": "default", "cpus": 8, "memory": "16Gi", "gpus": 1, "gpuMemory": "32Gi"}
    server = start_server(pools=[pool], licenses={"fluent": 2})
    server.submit(FOREVER, resources=held)
    job = server.submit(FOREVER, resources=asked)
    assert [suggestion["flags"] for suggestion in job.get("why")["suggestions"]] == [flags]

    server.cli("update", job, *flags.split())
    job.wait_for("Running")


def test_fewer_gpus_go_with_fewer_cpus_where_the_queue_has_a_ratio(start_server):
    server = start_server(cpus=64, gpus=8, queues=[{"name": "default", "maxCpusPerGpu": 4}])
    server.submit(FOREVER, resources={"gpus": 3})
    job = server.submit(FOREVER, resources={"gpus": 8, "cpus": 32})

    assert job.get("why")["suggestions"][0]["flags"] == "--gpus 5 --cpus 20"


def test_the_estimate_for_a_begin_time_counts_what_will_still_run(start_server):
    server = start_server(gpus=1)
    holder = server.submit(FOREVER, resources={"gpus": 1}, timeLimit="10h")
    report = json.loads(
        server.cli("submit", "--json", "--dry-run", "-g", 1, "--begin", "1h", "--", "true")
    )

    wait = seconds(report["expectedStart"]) - seconds(holder.get()["createdAt"])
    assert wait == pytest.approx(10 * 3600, abs=60)


def test_work_whose_queue_has_gone_waits_until_it_is_given_another(start_server):
    server = start_server(cpus=1, queues=[{"name": "day"}, {"name": "night"}])
    blocker = server.submit(FOREVER)
    job = server.submit("true", queue="night")
    server.configure(cpus=1, queues=[{"name": "day"}])
    server.cli("reload")
    blocker.post("stop")
    blocker.wait()

    report = job.get("why")
    assert (report["reason"], report["suggestions"][0]["flags"]) == ("QueueClosed", "--queue day")
    server.cli("update", job, "--queue", "day")
    job.output()
