"""Workloads saved as templates, and submitted from them."""

import json

import pytest

from harness import Api, Workload


def save(server, job, name, *flags):
    """Its warnings."""
    result = server.cli.attempt("template", "save", job, name, *flags)
    assert result.returncode == 0, result.stderr
    return result.stderr


def saved_spec(server, name):
    return server.cli.json("template", "get", name)["spec"]


@pytest.fixture
def team(server, accounts):
    """The API as each of the people around project vision."""
    names = ("lead", "member", "viewer", "outsider")
    for name in names:
        server.api.post("users", {"name": name, "unixAccount": accounts[0]})
    roles = {"members": ["lead", "member"], "administrators": ["lead"], "viewers": ["viewer"]}
    server.api.post("projects", {"name": "vision", **roles})
    return {name: Api(server.url, server.token(user=name)) for name in names}


def hold(api, **spec):
    return {"workload": str(api.post("workloads", {"command": "true", "hold": True, **spec})["id"])}


def test_a_template_runs_again_and_flags_override_it(server):
    job = server.submit_by_cli("-e", "A=1", "-e", "B=2", "--cpus", "2", "--", "printenv", "A", "B")
    assert save(server, job, "pair", "--description", "Two numbers") == ""
    server.cli("delete", job)

    assert server.cli("run", "--template", "pair") == "1\n2\n"
    assert server.cli("run", "--template", "pair", "-e", "B=3") == "1\n3\n"
    assert server.cli("run", "--template", "pair", "--", "printenv", "B") == "2\n"
    assert server.submit_by_cli("--template", "pair").get()["resources"]["cpus"] == 2
    assert "Two numbers" in server.cli("template", "list")
    assert server.cli("run", "-f", "-", stdin=server.cli("template", "get", "pair")) == "1\n2\n"
    server.cli.refused("submit", "--template", "pair", "-f", "job.yaml", status=2)

    assert "did you mean pair?" in server.cli.refused("submit", "--template", "pairs")
    server.cli("template", "delete", "pair")
    assert server.cli.json("template", "list") == {"templates": [], "total": 0}
    assert "you have no template" in server.cli.refused("template", "delete", "pair")


def test_nothing_of_the_first_submission_is_saved(server):
    server.cli("secret", "set", "token", stdin="hunter2")
    first = server.submit("true")
    flags = ["--depends-on", first, "--hold", "--begin", "now+1h", "--secret", "TOKEN=token"]
    command = ["sh", "-c", 'echo "$CAPTURED ${#TOKEN} $PWD"']
    job = server.submit_by_cli(*flags, "--", *command, env={"CAPTURED": "at-first"})

    assert "dependsOn: it is not saved" in save(server, job, "clean")

    spec = saved_spec(server, "clean")
    assert not {"dependsOn", "hold", "begin", "origin", "workDir"} & spec.keys()
    assert spec["secrets"] == {"TOKEN": "token"}
    assert "hunter2" not in json.dumps(spec)
    server.cli.directory = server.write("other/file", "").parent
    output = server.cli("run", "--template", "clean", env={"CAPTURED": "now"})
    assert output == f"now 7 {server.work}/other\n"


def test_inputs_are_given_afresh(server):
    job = server.submit_by_cli("--input", server.write("data", "old\n"), "--", "cat", "data")
    assert "give them with --input" in save(server, job, "reader")

    path = server.write("new/data", "new\n")
    assert server.cli("run", "--template", "reader", "--input", path) == "new\n"


def test_a_job_script_is_saved_without_its_dependency(server):
    first = server.submit("true")
    script = f'#!/bin/sh\n#SBATCH -c 2 -o out -d afterok:{first}\necho "$1 $SLURM_CPUS_PER_TASK"'
    job = server.submit_by_cli(
        "-f", server.write("job.sh", f'{script} "[$SLURM_JOB_DEPENDENCY]"\n')
    )
    job.wait()
    save(server, job, "script")

    server.submit_by_cli("--template", "script", "--", "again").output()

    assert server.lines_of("out") == ["again 2 []"]


def test_a_template_keeps_the_version_and_leaves_the_rest_to_the_entry(server):
    server.cli("secret", "set", "ngc-api-key", stdin="key")
    job = server.submit_by_cli("--hold", "--software", "ngc-pytorch:24.01", "--", "python", "a.py")
    save(server, job, "torch")
    assert not {"image", "secrets", "registryLogins"} & saved_spec(server, "torch").keys()

    def submitted(*flags):
        return server.submit_by_cli("--hold", "--template", "torch", *flags).get()["spec"]

    assert submitted() == job.get()["spec"]
    assert submitted("--software", "ngc-pytorch:25.02")["image"].endswith(":25.02-py3")


def test_a_workload_whose_entry_has_gone_is_saved_whole(server):
    server.api.succeed("PUT", "software/old", {"command": "echo old"})
    job = server.submit_by_cli("--software", "old")
    server.cli("software", "delete", "old")
    save(server, job, "kept")

    assert server.cli("run", "--template", "kept") == "old\n"


def test_a_projects_template_is_for_its_members_and_holds_nothing_personal(team):
    personal = {
        "env": {"RATE": "0.1"},
        "notify": {"email": "lead@example.org", "on": ["failed"]},
        "connections": [{"name": "web", "users": ["viewer"]}],
    }
    route = "projects/vision/templates/common"
    reply = team["lead"].succeed("PUT", route, hold(team["lead"], **personal)).json
    assert any("can read the values of RATE" in each for each in reply["warnings"])

    spec = team["member"].get("templates/common")["spec"]
    assert (spec["project"], spec["env"]) == ("vision", {"RATE": "0.1"})
    assert spec["connections"] == [{"name": "web"}]
    assert "example.org" not in json.dumps(spec)
    for each in (route, "templates/common", "templates"):
        assert "RATE" not in json.dumps(team["viewer"].get(each))
    assert team["outsider"].get("templates")["total"] == 0
    assert team["outsider"].request("GET", "templates/common").status == 404
    assert team["member"].request("PUT", route, hold(team["member"])).status == 403


def test_nobody_saves_anothers_workload_or_sees_their_templates(team):
    theirs = hold(team["member"], project="vision", env={"KEY": "private"})
    team["member"].succeed("PUT", "templates/mine", theirs)

    assert team["lead"].request("PUT", "templates/taken", theirs).status == 403
    assert team["outsider"].request("PUT", "templates/taken", theirs).status == 404
    assert team["lead"].get("templates")["total"] == 0


def test_a_name_means_ones_own_and_then_the_projects(server):
    for owner in ("vision", "speech"):
        server.api.post("projects", {"name": owner})
        save(server, server.submit(f"echo {owner} $DROVER_PROJECT"), "same", "-p", owner)

    assert "choose one with --project" in server.cli.refused("run", "--template", "same")
    assert server.cli("run", "--template", "same", "-p", "speech") == "speech speech\n"
    save(server, server.submit("echo own $DROVER_PROJECT"), "same")
    assert server.cli("run", "--template", "same", "-p", "speech") == "own speech\n"
    page = server.api.get("templates", limit=1, offset=1)
    assert (len(page["templates"]), page["total"]) == (1, 3)


def test_a_new_project_of_the_same_name_inherits_none(server):
    server.api.post("projects", {"name": "vision"})
    job = Workload(server, hold(server.api)["workload"])
    save(server, job, "theirs", "-p", "vision")
    save(server, job, "mine")

    server.api.succeed("DELETE", "projects/vision")
    server.api.post("projects", {"name": "vision"})

    assert [each["name"] for each in server.api.get("templates")["templates"]] == ["mine"]
    entries = server.api.get("audit", object="projects/vision/templates/theirs")["entries"]
    assert [entry["action"] for entry in entries] == ["saveProjectTemplate"]


def test_bad_input_is_refused(server):
    job = server.submit("true")
    assert "cannot be the name" in server.cli.refused("template", "save", job, "a/b")
    assert "99" in server.cli.refused("template", "save", "99", "a")
    server.cli.refused("template", "save", job, "a", "-p", "", status=2)
    for body in ({}, {"workload": str(job), "description": "a\x1b[2J"}, {"spec": {}}):
        assert server.api.request("PUT", "templates/a", body).status == 400
