"""What each role may do, and what people see of one another. test_routes.py tries every route."""

import pytest

from harness import FOREVER, Api, Workload


class People:
    """Users who share one Unix account, since roles go by a user's name."""

    def __init__(self, server, account):
        self.server, self.account = server, account

    def add(self, name, role=None, project="vision"):
        self.server.cli("user", "create", name, "--unix-account", self.account)
        if role:
            self.server.cli("project", "add-member", project, name, "--role", role)
        token = self.server.token(user=name)
        cli = self.server.remote_cli(token)
        cli.api = Api(self.server.url, token)
        return cli

    def submit(self, user, command=FOREVER, **spec):
        return Workload(self.server, user.api.post("workloads", {"command": command, **spec})["id"])


@pytest.fixture
def server(start_server):
    queues = [{"name": "open"}, {"name": "fast", "projects": ["promised"]}]
    server = start_server(gpus=4, queues=queues)
    server.cli("department", "create", "ai", "--gpu-quota", 3, "--gpu-limit", 4)
    server.cli("department", "create", "physics")
    server.cli("project", "create", "vision", "--department", "ai", "--gpu-quota", 1)
    server.cli("project", "create", "plasma", "--department", "physics")
    return server


@pytest.fixture
def people(server, accounts):
    return People(server, accounts[0])


@pytest.fixture
def head(server, people):
    user = people.add("head")
    server.cli("department", "add-member", "ai", "head", "--role", "administrator")
    return user


def ids(user, **query):
    found = user.api.get("workloads", **query)
    assert found["total"] == len(found["workloads"])
    return sorted(report["id"] for report in found["workloads"])


def test_a_user_has_one_role_in_a_project(cli, api):
    def lists_after(*flags):
        project = cli.json("project", "add-member", "vision", "ann", *flags)
        return [key for key in ("viewers", "members", "administrators") if project[key] == ["ann"]]

    assert lists_after("--role", "viewer") == ["viewers"]
    assert lists_after() == ["members"]
    for word in ("admin", "project-admin", "administrator"):
        assert lists_after("--role", word) == ["members", "administrators"]
    assert lists_after() == ["members", "administrators"]
    assert lists_after("--role", "member") == ["members"]
    assert "viewer" in cli.refused(
        "project", "add-member", "vision", "ann", "--role=veiwer", status=2
    )

    for patch in ({"viewers": ["ann"]}, {"administrators": ["bo"]}, {"viewers": ["a b"]}):
        assert api.request("PATCH", "projects/vision", patch).status == 400
    lists_after("--role", "viewer")
    assert cli.json("project", "remove-member", "vision", "ann")["viewers"] == []


def test_a_department_has_administrators_and_viewers(server, people, cli):
    job = server.submit("true", project="vision")
    server.submit("true", project="plasma")
    ann = people.add("ann", "member", "default")

    for flags in ([], ["--role", "member"]):
        assert "administrators and viewers" in cli.refused(
            "department", "add-member", "ai", "ann", *flags
        )
    cli("department", "add-member", "ai", "ann", "--role", "viewer")
    server.kill()
    server.start()
    ann = server.remote_cli(server.token(user="ann"))

    assert [report["id"] for report in ann.json("list")["workloads"]] == [job.id]
    for shown in (ann("whoami"), cli("user", "get", "ann")):
        assert "member of project default, viewer of department ai" in shown
    assert "only a viewer" in ann.refused("submit", "-p", "vision", "--", "true")
    cli("department", "remove-member", "ai", "ann")
    assert ann.json("list")["total"] == 0


def test_a_project_administrator_keeps_its_members_budgets_and_secrets(people, cli):
    lead, ann = people.add("lead", "admin"), people.add("ann")
    cli("credit", "grant", "vision", 100)

    lead("project", "add-member", "vision", "ann")
    lead("credit", "transfer", "vision", 30, "--to", "ann")
    lead.api.succeed("PATCH", "projects/vision/credit", {"memberBudgets": {"ann": 5}})
    lead("secret", "set", "key", "-p", "vision", stdin="shared")
    job = people.submit(ann, "echo $KEY", project="vision", secrets={"KEY": "key"})
    assert job.output() == "shared\n"
    people.submit(ann, "true").wait()

    (member,) = lead.json("credit", "balance", "vision")["members"]
    assert (member["balance"], member["monthlyBudget"]) == ("30.000000", "5.000000")
    assert lead.json("credit", "statement", "vision")["total"] == 2
    for query in ({}, {"user": "ann"}):
        rows = lead.api.get("usage", **query)["usage"]
        assert [(row["project"], row["user"]) for row in rows] == [("vision", "ann")]
    assert ann.api.request("GET", "usage", user="lead").status == 403

    lead.api.succeed("DELETE", "projects/vision/credit/sub-wallets/ann")
    lead("secret", "delete", "key", "-p", "vision")
    lead("project", "remove-member", "vision", "ann")


def test_no_administrator_but_the_servers_adds_to_what_a_project_may_spend(people, head, api):
    before = api.get("projects/vision/credit")
    patches = [{"overdraft": 9}, {"monthlyBudget": None}, {"memberBudgets": {}, "endsAt": None}]

    for user in (people.add("lead", "admin"), head):
        for patch in [*patches, b"null", b"[]"]:
            assert user.api.request("PATCH", "projects/vision/credit", patch).status in (400, 403)
        user.refused("credit", "grant", "vision", 1)
        user.refused("credit", "transfer", "vision", 1, "--to", "lead")
    assert api.get("projects/vision/credit") == before


def test_a_project_administrator_stops_its_work_but_does_not_reach_in(people):
    lead, ann = people.add("lead", "admin"), people.add("ann", "member")
    job = people.submit(ann, project="vision", env={"KEY": "hush"}).wait_for_log()
    elsewhere = people.submit(ann).wait_for_log()

    assert "belongs to ann" in lead.refused("logs", job)
    assert "no workload" in lead.refused("stop", elsewhere)
    assert "hush" not in lead("stop", job, "--json")
    assert "lead" in job.wait()["message"]


def test_a_department_administrator_shares_out_its_quota_and_no_more(head, cli):
    head("project", "create", "speech", "--department", "ai", "--gpu-quota", 2)
    update = ("project", "update", "speech")

    assert "4 GPUs, and it has a quota of 3" in head.refused(*update, "--gpu-quota", 3)
    assert "quota of 3" in head.refused(*update, "--pool", "default", "--gpu-quota", 3)
    assert "no quota" in head.refused(*update, "--cpu-quota", 1)
    assert "limited to 4" in head.refused(*update, "--gpu-limit", 5)
    head.refused("department", "update", "ai", "--gpu-quota", 4)

    cli(*update, "--gpu-quota", 9)
    lowered = head.json(*update, "--gpu-quota", 8)
    assert (lowered["quota"]["gpus"], lowered["warnings"]) == (8, [])
    head("project", "add-member", "speech", "ann", "--role", "admin")
    head("project", "delete", "speech")


def test_a_department_administrator_cannot_remove_a_bound(head, cli):
    cli("project", "update", "vision", "--gpu-limit", 2)

    for flag in ("--gpu-quota", "--gpu-limit"):
        assert "none means no bound" in head.refused("project", "update", "vision", flag, "none")

    project = cli.json("project", "get", "vision")
    assert (project["quota"]["gpus"], project["limit"]["gpus"]) == (1, 2)


def test_an_idle_gpu_rule_is_set_by_those_who_set_the_quota(people, head, api):
    head("project", "update", "vision", "--idle-gpus-after", "1h")
    head.refused("project", "update", "plasma", "--idle-gpus-after", "1h")

    for user in (people.add("lead", "admin"), people.add("ann", "member")):
        for rule in (None, {"after": "9h"}):
            assert user.api.request("PATCH", "projects/vision", {"idleGpus": rule}).status == 403
        assert user.json("project", "get", "vision")["idleGpus"]["after"] == "1h"
    assert api.get("projects/plasma")["idleGpus"] is None


def test_top_and_charts_show_only_what_one_may_see(people):
    ann, bob = people.add("ann", "member"), people.add("bob", "member", project="plasma")
    job = people.submit(ann, project="vision").wait_for_log()
    job.wait_for("Running")

    assert [entry["id"] for entry in ann.json("top")["workloads"]] == [job.id]
    assert bob.json("top")["total"] == 0
    assert 'there is no project "vision"' in bob.refused("top", "--project", "vision")
    assert "no workload" in bob.refused("metrics", job)


def test_only_the_servers_administrator_gives_a_project_a_slurm_account(head, cli):
    setting = ("project", "update", "vision", "--slurm-account")
    assert "--slurm-account: only the server's" in head.refused(*setting, "abc")
    assert cli.json(*setting, "abc")["slurmAccount"] == "abc"
    head.refused(*setting, "none")
    assert cli.json(*setting, "none")["slurmAccount"] is None


def test_a_department_administrator_gains_nothing_by_moving_or_naming_a_project(server, head, cli):
    cli("project", "create", "former")
    server.submit("true", project="former").wait()
    cli("project", "delete", "former")
    cli("department", "create", "own")
    cli("department", "add-member", "own", "head", "--role", "admin")
    before = cli.json("project", "list")

    for project, department in [
        ("plasma", "ai"),
        ("default", "ai"),
        ("vision", "none"),
        ("vision", "own"),
        ("vision", "physics"),
    ]:
        head.refused("project", "update", project, "--department", department)
    head.refused("project", "create", "loose")
    real, absent, near = (
        head.refused("project", "create", "new", "--department", name)
        for name in ("physics", "absent", "physisc")
    )
    assert real == absent == near
    for name in ("former", "promised", "trial-ann", "plasma"):
        assert "not available" in head.refused("project", "create", name, "--department", "ai")
    assert cli.json("project", "list") == before


def test_nobody_raises_their_own_role(people, head):
    users = {"vera": people.add("vera", "viewer"), "ann": people.add("ann", "member")}
    for name, user in users.items():
        user.refused("project", "add-member", "vision", name, "--role", "admin")

    for name, user in {**users, "lead": people.add("lead", "admin"), "head": head}.items():
        before = user.json("whoami")
        for project in ("plasma", "default"):
            user.refused("project", "add-member", project, name)
        user.refused("department", "add-member", "physics", name, "--role", "viewer")
        user.refused("department", "add-member", "ai", name, "--role", "admin")
        user.refused("user", "update", name, "--admin")
        assert user.json("whoami") == before


def test_one_who_is_only_a_viewer_changes_nothing_but_their_own_sign_in(people, cli):
    vera = people.add("vera")
    job = people.submit(vera).wait_for_log()
    cli("project", "add-member", "vision", "vera", "--role", "viewer")

    for project in ("vision", "default"):
        assert "viewer" in vera.refused("submit", "-p", project, "--", "true")
    for verb in ("stop", "restart", "copy", "delete"):
        assert "viewer" in vera.refused(verb, job)
    assert "viewer" in vera.refused("exec", job, "--", "true")
    assert "viewer" in vera.refused("secret", "set", "key", stdin="value")
    assert vera.json("whoami")["projects"] == []
    assert vera("logs", job) == "ready\n"
    vera("token", "create")
    vera.api.succeed("PUT", "me/password", {"password": "seven red kites"})
    vera("totp", "enroll", "--json")

    cli("project", "add-member", "plasma", "vera")
    assert "only a viewer" in vera.refused("submit", "-p", "vision", "--", "true")
    vera("stop", job)


def test_in_the_default_project_only_its_members_see_others_work(server, people, accounts, cli):
    ann, bo = people.add("ann"), people.add("bo")
    local = server.cli_as(accounts[1])
    jobs = [people.submit(user, "true").id for user in (ann, bo)]

    assert (ids(ann), ids(bo)) == (jobs[:1], jobs[1:])
    assert local.json("list")["total"] == 2

    cli("project", "add-member", "default", "bo")
    cli("project", "add-member", "vision", accounts[1])
    assert (ids(ann), ids(bo)) == (jobs[:1], jobs)
    assert ann.json("project", "get", "default")["members"] == []
    assert local.json("list")["total"] == 0


def test_names_searches_and_dependencies_do_not_reach_into_another_project(server, people):
    ann = people.add("ann", "member")
    hidden = server.submit(FOREVER, project="plasma", name="fusion")
    server.submit("true", project="plasma", name="train-2")
    own = people.submit(ann, "true", project="vision", name="train")

    assert ids(ann) == [own.id]
    assert ids(ann, search="fusion") == ids(ann, filterBy="project==plasma") == []
    assert "fusion" not in ann.refused("get", "fusoin")
    assert "did you mean train?" in ann.refused("get", "trian")
    assert ann.json("copy", own)["name"] == "train-2"
    for reference in (hidden.id, "fusion"):
        spec = {"command": "true", "dependsOn": [{"workload": reference}]}
        for route in ("workloads", "workloads/dry-run"):
            assert "there is no workload" in ann.api.request("POST", route, spec).error["message"]

    hidden.post("stop")
    hidden.wait()
    server.api.succeed("DELETE", hidden.route)
    hidden.wait_until_deleted()
    assert ids(ann, deleted="true") == []


def test_counts_cards_and_reasons_name_no_work_of_another_project(server, people, api):
    ann = people.add("ann", "member", "default")
    limited = {"timeLimit": "1h", "resources": {"gpus": 3}}
    holder = server.submit(FOREVER, project="plasma", **limited).wait_for_log()
    ahead = server.submit("true", project="plasma", resources={"gpus": 4})
    api.succeed("PATCH", "departments/physics", {"quota": {"gpus": 7}})
    api.succeed("PATCH", "projects/plasma", {"quota": {"gpus": 7}})
    spec = {"command": "true", "resources": {"gpus": 1}}
    own = people.submit(ann, **spec)

    assert f"Workload {ahead} is ahead" in own.get()["message"]
    why = ann.api.get(f"{own.route}/why")
    tried = ann.api.post("workloads/dry-run", spec)
    for report in (ann.api.get(own.route), ann.api.get("workloads")["workloads"][0], why):
        assert report["message"].startswith("Other work is ahead")
    assert f"Workload {ahead}" not in tried["message"]
    assert {each["id"] for each in why["holders"] + tried["holders"]} <= {None}

    status = ann.api.get("status")
    assert (status["running"], status["pending"]) == (0, 1)
    assert holder.id in server.node()["gpus"][0]["workloads"]
    for node in (ann.api.get("nodes")["nodes"][0], ann.api.get("pools")["pools"][0]["nodes"][0]):
        assert node["allocated"]["gpus"] == 3
        assert [(gpu["workload"], gpu["workloads"]) for gpu in node["gpus"]] == [(None, [])] * 4
    assert ann("pool", "list").count("others' work") == 3


def test_a_hidden_workload_that_works_in_ones_directory_is_not_named(server, people):
    ann = people.add("ann", "member")
    host = people.submit(ann, "true", project="vision")
    bo = people.add("bo", "member", "plasma")
    guest = people.submit(bo, project="plasma", workDir=host.wait()["workDir"])

    assert f"workload {guest} works" in server.cli.refused("delete", host)
    assert "somebody else's workload works" in ann.refused("delete", host)
