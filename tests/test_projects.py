"""Administering projects, departments, workload types and nodes, by API and CLI."""

import re
import shlex

import pytest

from harness import FOREVER, UNTIL_RELEASED, Api

NO_BOUND = {"gpus": None, "cpus": None, "memory": None}


@pytest.fixture
def server(start_server):
    return start_server(gpus=8)


@pytest.fixture
def two_pools(start_server):
    pool = {"engine": "local", "cpus": 8, "gpus": 4, "memory": "16Gi"}
    return start_server(pools=[{"name": "old", **pool}, {"name": "new", **pool}])


def rows(text):
    return [line.split() for line in text.splitlines()]


def names(api, collection):
    return [each["name"] for each in api.get(collection)[collection]]


def warnings_of(cli, *arguments):
    result = cli.attempt(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_a_new_server_has_the_default_project_with_no_bounds(api):
    (project,) = api.get("projects")["projects"]

    assert (project["name"], project["quota"], project["limit"]) == ("default", NO_BOUND, NO_BOUND)
    assert (project["weight"], project["rank"]) == (2, "medium-low")
    assert api.get("departments") == {"departments": [], "total": 0}


@pytest.mark.parametrize("noun", ["project", "department"])
def test_flags_set_values_an_update_keeps_the_others_and_none_clears(cli, api, noun):
    quotas = ["--gpu-quota", "1.5", "--cpu-quota", 4, "--memory-quota", "8Gi"]
    limits = ["--gpu-limit", 3, "--cpu-limit", 8, "--memory-limit", "16Gi"]
    cli(noun, "create", "a", *quotas, *limits, "--weight", "0.5", "--rank", "high")
    created = api.get(f"{noun}s/a")
    assert created["quota"] == {"gpus": 1.5, "cpus": 4, "memory": "8Gi"}
    assert created["limit"] == {"gpus": 3, "cpus": 8, "memory": "16Gi"}
    assert (created["weight"], created["rank"]) == (0.5, "high")

    cli(noun, "update", "a", "--gpu-quota", 2, "--cpu-limit", "none", "--weight", "none")
    updated = cli.json(noun, "get", "a")
    assert updated["quota"] == {"gpus": 2, "cpus": 4, "memory": "8Gi"}
    assert updated["limit"] == {"gpus": 3, "cpus": None, "memory": "16Gi"}
    assert (updated["weight"], updated["rank"]) == (2, "high")
    assert cli.json(noun, "list") == api.get(f"{noun}s")

    cli(noun, "delete", "a")
    assert api.request("GET", f"{noun}s/a").refusal == (404, "NotFound")


def test_a_quota_holds_in_each_pool_unless_that_pool_has_its_own(two_pools):
    cli = two_pools.cli
    cli("project", "create", "a", "--gpu-quota", 3)
    cli("project", "update", "a", "--pool", "new", "--gpu-quota", 1)

    def quotas():
        return {row[2]: row[4] for row in rows(cli("project", "list")) if row[0] == "a"}

    assert quotas() == {"old": "3", "new": "1"}
    request = {"project": "a", "resources": {"gpus": 2}}
    two_pools.submit(FOREVER, pools=["old"], **request).wait_for("Running")
    held = two_pools.submit(FOREVER, pools=["new"], **request)
    held.wait_for("Pending", reason="NonPreemptibleOverQuota")

    cli("project", "update", "a", "--pool", "new", "--gpu-quota", "none")
    held.wait_for("Running")
    assert quotas() == {"old": "3", "new": "3"}
    assert two_pools.api.get("projects/a")["pools"] == {}


def test_a_report_shows_what_a_project_and_its_department_hold_and_want(server, cli, api):
    api.post("departments", {"name": "ai", "quota": {"gpus": 6}})
    api.post("projects", {"name": "a", "department": "ai", "quota": {"gpus": 4}})
    server.submit(FOREVER, project="a", resources={"gpus": 3}).wait_for("Running")
    server.submit(FOREVER, project="a", resources={"gpus": 4}, type="training").wait_for("Running")
    server.submit(FOREVER, project="a", resources={"gpus": 2}, type="training").wait_for("Pending")

    for route in ("projects/a", "departments/ai"):
        (share,) = api.get(route)["shares"]
        gpus = [
            share[key]["gpus"] for key in ("allocated", "nonPreemptible", "pending", "fairShare")
        ]
        assert (share["pool"], gpus) == ("default", [7, 3, 2, 8])
    assert ["default", "gpus", "4", "-", "7", "3", "2", "8"] in rows(cli("project", "get", "a"))
    assert ["Projects:", "a"] in rows(cli("department", "get", "ai"))
    assert rows(cli("department", "list"))[1][:6] == ["ai", "default", "7", "6", "-", "2"]


BAD_UNITS = [
    ({"name": "a/b"}, "name"),
    ({"name": "x" * 64}, "name"),
    ({"name": None}, "name"),
    ({"weight": -1}, "weight"),
    ({"weight": "nan"}, "weight"),
    ({"weight": "inf"}, "weight"),
    ({"weight": 1e300}, "weight"),
    ({"weight": "heavy"}, "weight"),
    ({"rank": "top"}, "rank"),
    ({"quota": 4}, "quota"),
    ({"quota": {"gpu": 4}}, "quota.gpu"),
    ({"quota": {"gpus": -1}}, "quota.gpus"),
    ({"quota": {"cpus": 2**63}}, "quota.cpus"),
    ({"quota": {"memory": 16}}, "quota.memory"),
    ({"limit": {"memory": "1000Pi"}}, "limit.memory"),
    ({"quota": {"gpus": 4}, "limit": {"gpus": 2}}, "limit.gpus"),
    (
        {"limit": {"gpus": 2}, "pools": {"default": {"quota": {"gpus": 4}}}},
        "pools.default.quota.gpus",
    ),
    ({"pools": {"nowhere": {"quota": {"gpus": 1}}}}, "pools.nowhere"),
]
BAD_PROJECTS = [
    ({"department": "nowhere"}, "department"),
    ({"members": ["ada", "\x1b[2J"]}, "members[1]"),
    ({"members": "ada"}, "members"),
]


@pytest.mark.parametrize(
    ("collection", "cases"), [("projects", BAD_UNITS + BAD_PROJECTS), ("departments", BAD_UNITS)]
)
def test_nonsense_is_refused_with_its_field_and_changes_nothing(api, collection, cases):
    api.post(collection, {"name": "a"})
    before = api.get(collection)
    for fields, field in cases:
        created = api.request("POST", collection, {"name": "b", **fields})
        patched = api.request("PATCH", f"{collection}/a", fields)
        for reply in (created, patched):
            assert (reply.status, reply.error["field"]) == (400, field), fields
            assert reply.error["hint"]
    for body in (b"[]", b"null", b'"a"', b"{"):
        assert api.request("POST", collection, body).status == 400
        assert api.request("PATCH", f"{collection}/a", body).status == 400

    assert api.get(collection) == before


def test_the_cli_blames_the_flag(cli, api):
    api.post("departments", {"name": "research"})
    for flags, status, words in [
        (["--gpu-quota", "-1"], 2, "--gpu-quota: "),
        (["--memory-limit", "16"], 2, "16Gi"),
        (["--rank", "hihg"], 2, "did you mean high?"),
        (["--pool", "default"], 2, "--pool goes with a quota"),
        (["--weight", "nan"], 1, "--weight: "),
        (["--gpu-quota", 4, "--gpu-limit", 2], 1, "--gpu-limit: the limit of 2 GPUs is below"),
        (["--pool", "defualt", "--gpu-quota", 1], 1, "did you mean default?"),
        (["--department", "reserch"], 1, "did you mean research?"),
    ]:
        assert words in cli.refused("project", "create", "a", *flags, status=status)

    assert "nothing to change" in cli.refused("project", "update", "default", status=2)
    assert "did you mean default?" in cli.refused("project", "get", "defualt")
    assert names(api, "projects") == ["default"]


@pytest.mark.parametrize("collection", ["projects", "departments"])
def test_a_name_is_taken_once_and_lists_are_in_its_order(api, collection):
    for name in ("z", "y", "x"):
        assert api.request("POST", collection, {"name": name, "weight": 5}).status == 201

    assert api.request("POST", collection, {"name": "y"}).refusal == (409, "Conflict")
    assert api.get(f"{collection}/y")["weight"] == 5
    assert names(api, collection)[-3:] == ["x", "y", "z"]
    assert len(api.get(collection, limit=2)[collection]) == 2


def test_what_is_in_use_cannot_be_deleted(server, cli, api):
    cli("department", "create", "ai")
    cli("project", "create", "vision", "--department", "ai")
    job = server.submit(UNTIL_RELEASED, project="vision")

    for route in ("projects/default", "projects/vision", "departments/ai"):
        assert api.request("DELETE", route).refusal == (409, "Conflict")
    assert "vision" in cli.refused("department", "delete", "ai")

    cli("project", "update", "vision", "--department", "none")
    cli("department", "delete", "ai")
    job.release()
    job.wait()
    cli("project", "delete", "vision")
    assert job.get()["project"] == "vision"
    assert "no project" in cli.refused("submit", "-p", "vision", "--", "true")


def test_a_workload_of_a_deleted_project_cannot_be_resumed(server, cli):
    cli("project", "create", "vision")
    job = server.submit(FOREVER, project="vision", hold=True)
    cli("project", "delete", "vision")

    assert "vision" in cli.refused("resume", job)


def test_promises_that_may_not_be_kept_are_warned_of(cli):
    def create(noun, name, gpus, *flags):
        return warnings_of(cli, noun, "create", name, "--gpu-quota", gpus, *flags)

    assert "project default has no GPU quota" in create("project", "a", 4)
    cli("project", "update", "default", "--gpu-quota", 0)
    assert create("department", "ai", 4) == ""
    assert "department ai add up to 5 GPUs" in create("project", "b", 5, "--department", "ai")
    assert "9 GPUs in pool default, which has 8" in create("project", "c", 1)
    assert cli.json("project", "list")["total"] == 4


def test_deleting_a_project_that_the_configuration_names_is_warned_of(start_server):
    cli = start_server(queues=[{"name": "default"}, {"name": "own", "projects": ["a"]}]).cli
    cli("project", "create", "a")

    assert "queues[1].projects" in warnings_of(cli, "project", "delete", "a")


def test_a_member_is_listed_once_and_an_unknown_one_is_warned_of(cli, api):
    cli("project", "create", "a")
    known = api.get("status")["user"]

    assert "no account" in warnings_of(cli, "project", "add-member", "a", "no-such-person")
    for _ in range(2):
        assert warnings_of(cli, "project", "add-member", "a", known) == ""
    assert api.get("projects/a")["members"] == sorted(["no-such-person", known])
    assert "cannot be a user's name" in cli.refused("project", "add-member", "a", "ada,bob")

    cli("project", "remove-member", "a", "no-such-person")
    assert ["Members:", known] in rows(cli("project", "get", "a"))
    assert api.request("DELETE", "projects/a/members/no-such-person").status == 404


def test_only_members_submit_to_a_project(server, cli, accounts):
    user = server.cli_as(accounts[0])
    cli("project", "create", "a")
    user.refused("submit", "-p", "a", "--", "true")

    cli("project", "add-member", "a", accounts[0])
    job = server.submit_by_cli("-p", "a", "--", "sh", "-c", FOREVER, cli=user).wait_for_log()

    cli("project", "remove-member", "a", accounts[0])
    user.refused("submit", "-p", "a", "--", "true")
    assert job.get()["phase"] == "Running"
    user("stop", job)


def test_a_member_learns_nothing_of_other_projects(server, api, accounts):
    for name in ("shared", "hushed"):
        api.post("departments", {"name": name})
    api.post("projects", {"name": "own", "department": "shared", "members": [accounts[0]]})
    api.post("projects", {"name": "secret", "department": "shared", "members": [accounts[1]]})
    member = Api(server.url, server.token(user=accounts[0]))

    assert names(member, "projects") == ["default", "own"]
    assert member.get("projects")["total"] == 2
    assert names(member, "departments") == ["shared"]
    assert member.get("departments/shared")["projects"] == ["own"]

    routes = ["projects/secret", "projects/secrte", "departments/hushed", "departments/hushde"]
    replies = [member.request("GET", route) for route in routes]
    api.succeed("DELETE", "projects/secret")
    api.succeed("DELETE", "departments/hushed")
    assert {reply.status for reply in replies} == {404}
    assert [reply.body for reply in replies] == [member.request("GET", r).body for r in routes]


def test_only_administrators_change_anything(server, api, accounts):
    api.post("departments", {"name": "ai"})
    api.post("projects", {"name": "own", "members": [accounts[0]]})
    member = Api(server.url, server.token(user=accounts[0]))
    node = server.node()["name"]

    for method, route in [
        ("POST", "projects"),
        ("PATCH", "projects/own"),
        ("DELETE", "projects/own"),
        ("PUT", f"projects/own/members/{accounts[1]}"),
        ("DELETE", f"projects/own/members/{accounts[0]}"),
        ("POST", "departments"),
        ("PATCH", "departments/ai"),
        ("DELETE", "departments/ai"),
        ("PATCH", "workload-types/batch"),
        ("POST", f"nodes/{node}/drain"),
        ("POST", f"nodes/{node}/undrain"),
    ]:
        assert member.request(method, route).refusal == (403, "Forbidden"), route
    for route in ("workload-types", "workload-priorities", "nodes", "licenses"):
        assert member.get(route) == api.get(route)


def test_all_of_it_survives_a_crash_and_a_restore(server, new_server, sandbox):
    cli = server.cli
    cli("department", "create", "ai", "--gpu-quota", 6, "--rank", "high")
    cli("project", "create", "a", "--department", "ai", "--pool", "default", "--gpu-limit", 2)
    cli("project", "add-member", "a", "ada")
    cli("type", "update", "batch", "--priority", "low")
    cli("node", "drain", server.node()["name"], "--reason", "fan")

    def settings(api):
        drain = api.get("nodes")["nodes"][0]["drain"]
        return [drain, *map(api.get, ("projects", "departments", "workload-types"))]

    before = settings(server.api)
    server.kill()
    server.start()
    assert settings(server.api) == before
    server.submit("true").wait_for("Pending", reason="Drained", priority="low")

    cli("backup", sandbox / "backup.tar.gz")
    restored = new_server()
    restored.cli("restore", sandbox / "backup.tar.gz")
    assert settings(restored.start().api) == before


def terms(job):
    report = job.get()
    return report["category"], report["priority"], report["preemptible"]


def test_a_types_defaults_bind_later_submissions_only(server, cli, api):
    earlier = server.submit(FOREVER)
    cli("type", "update", "batch", "--category", "train", "--priority", "low", "--preemptible")
    later = server.submit(FOREVER)

    assert terms(earlier) == ("Build", "medium", False)
    assert terms(later) == ("Train", "low", True)
    assert terms(server.submit("true", priority="high", preemptible=False))[1:] == ("high", False)
    assert ["Category:", "Train"] in rows(cli("get", later))
    assert ["batch", "Train", "low", "yes"] in rows(cli("type", "list"))

    cli("type", "update", "batch", "--priority", "none", "--preemptible=false")
    assert terms(server.submit("true")) == ("Train", "medium", False)
    assert cli.json("type", "list") == api.get("workload-types")


def test_a_bad_change_of_a_type_is_refused(cli, api):
    before = api.get("workload-types")
    for field, value in [("priority", "top"), ("category", 1), ("type", "training"), ("x", 1)]:
        assert api.request("PATCH", "workload-types/batch", {field: value}).error["field"] == field

    assert "did you mean training?" in cli.refused("type", "update", "trainig", "--preemptible")
    assert "--priority" in cli.refused("type", "update", "batch", "--priority", "top", status=2)
    assert api.get("workload-types") == before


def test_the_priorities_have_run_ais_numbers(api):
    classes = api.get("workload-priorities")["workloadPriorities"]

    assert [each["value"] for each in classes] == [25, 40, 65, 80, 90, 125, 150]
    assert (classes[0]["name"], classes[-1]["name"]) == ("very-low", "very-high")


def test_a_drained_node_takes_no_new_work_and_what_runs_goes_on(server, cli):
    node = server.node()["name"]
    running = server.submit(UNTIL_RELEASED).wait_for_log()

    def state():
        return rows(cli("node", "list", "--no-headers"))[0][1]

    cli("node", "drain", node, "--reason", "new driver")
    waiting = server.submit("echo ran")
    waiting.wait_for("Pending", reason="Drained")
    assert state() == "draining"
    assert "new driver" in cli("node", "list")
    assert "new driver" in cli("pool", "list")

    running.release()
    assert running.output() == "ready\n"
    assert state() == "drained"
    assert waiting.get()["phase"] == "Pending"

    cli("node", "undrain", node)
    assert waiting.output() == "ran\n"
    assert state() == "ready"


def test_a_drain_holds_in_every_pool_of_the_node_and_may_be_repeated(two_pools):
    route = f"nodes/{two_pools.node()['name']}"
    first = two_pools.api.post(f"{route}/drain", {"reason": "fan"})

    assert {node["pool"]: node["drain"]["reason"] for node in first["nodes"]} == {
        "old": "fan",
        "new": "fan",
    }
    assert two_pools.api.post(f"{route}/drain") == first
    for _ in range(2):
        assert not any(node["drain"] for node in two_pools.api.post(f"{route}/undrain")["nodes"])


def test_a_bad_drain_is_refused(server, api):
    node = server.node()["name"]
    for verb in ("drain", "undrain"):
        assert api.request("POST", f"nodes/no-such-node/{verb}").refusal == (404, "NotFound")
    for reason in ("\x1b[2J", "x" * 1001):
        reply = api.request("POST", f"nodes/{node}/drain", {"reason": reason})
        assert reply.error["field"] == "reason"

    assert server.node()["drain"] is None


def test_a_shared_card_shows_all_that_use_it(start_server):
    server = start_server(gpus=1)
    jobs = [server.submit(FOREVER, resources={"gpus": part}).wait_for_log() for part in (0.5, 0.25)]

    assert f"workloads {jobs[0]}, {jobs[1]} (0.75 of the card)" in server.cli("pool", "list")


def test_licences_in_use_are_counted(start_server):
    server = start_server(licenses={"fluent": 8, "abaqus": 1})
    job = server.submit(UNTIL_RELEASED, resources={"licenses": {"fluent": 3}}).wait_for_log()
    assert rows(server.cli("license", "list"))[1:] == [["abaqus", "0", "1"], ["fluent", "3", "8"]]

    job.release()
    job.wait()
    assert server.api.get("licenses")["licenses"][1] == {"name": "fluent", "total": 8, "inUse": 0}


def test_the_hint_about_a_busy_project_is_a_command_that_works(server, cli):
    cli("project", "create", "a")
    server.submit(FOREVER, project="a", name="busy")
    (command,) = re.findall(r"`drover (.*?)`", cli.refused("project", "delete", "a"))

    assert "busy" in cli(*shlex.split(command))


def test_a_former_member_cannot_run_a_workload_again(server, cli, accounts):
    user = server.cli_as(accounts[0])
    cli("project", "create", "a")
    cli("project", "add-member", "a", accounts[0])
    job = server.submit_by_cli("-p", "a", "--", "true", cli=user)
    job.wait()
    cli("project", "remove-member", "a", accounts[0])

    user.refused("restart", job)


def test_an_update_keeps_the_type_defaults_of_its_submission(server, cli):
    job = server.submit(FOREVER, hold=True)
    cli("type", "update", "batch", "--priority", "low", "--preemptible")
    cli("update", job, "--retries", 1)

    assert (job.get()["priority"], job.get()["preemptible"]) == ("medium", False)


def test_a_submission_does_not_show_that_anothers_project_exists(server, cli, accounts):
    attempt = ["submit", "--dry-run", "-p", "secret", "--", "true"]
    absent = server.cli_as(accounts[0]).refused(*attempt)
    cli("project", "create", "secret")

    assert server.cli_as(accounts[0]).refused(*attempt) == absent
