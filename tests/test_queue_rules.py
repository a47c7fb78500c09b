"""What a queue allows and fills in, who may use it, and counted licences."""

import time

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, seconds


@pytest.fixture
def taiwania(new_server, examples):
    server = new_server()
    server.write_config((examples / "taiwania2.yaml").read_text())
    return server.start("--listen", "127.0.0.1:0")


def script(server, *options):
    lines = "".join(f"#SBATCH {option}\n" for option in options)
    return server.write("job.sbatch", f"#!/bin/sh\n{lines}true\n").name


def limits_of(job):
    spec = job.get()["spec"]
    return spec.get("timeLimit"), spec["resources"].get("memory")


def test_the_queues_of_taiwania2_are_listed_with_their_limits(taiwania):
    queues = taiwania.api.get("queues")["queues"]
    seen = {q["name"]: (q["maxTime"], q["maxJobsPerUser"], q["maxGpusPerUser"]) for q in queues}
    assert seen == {
        "gtest": ("30m", 5, 40),
        "gp1d": ("1d", 20, 40),
        "gp2d": ("2d", 20, 40),
        "gp4d": ("4d", 20, 40),
        "express": ("4d", 20, 256),
    }
    listing = taiwania.cli("queue", "list")
    assert " ".join(listing.splitlines()[1].split()) == "gp1d yes open medium 1d 20 40 4 90Gi"
    assert "only for projects industry" in listing


def test_a_script_over_a_limit_is_told_its_line_and_a_queue_that_fits(taiwania):
    error = taiwania.cli.refused("submit", "-f", script(taiwania, "--gres=gpu:1", "-t 36:00:00"))
    assert "job.sbatch:3: timeLimit: 36h is over the 24h limit of queue gp1d" in error
    assert "hint: use --partition=gp2d (48h), or shorten --time" in error

    error = taiwania.cli.refused("submit", "-f", script(taiwania, "-c 9", "--gres=gpu:2"))
    assert "job.sbatch:2: resources.cpus: 9 CPUs for 2 GPUs" in error
    assert "at least 1 GPU" in taiwania.cli.refused("submit", "--", "true")
    assert taiwania.list() == []


def test_a_script_within_the_limits_runs_with_the_queues_defaults(taiwania):
    options = ["-p gtest", "--ntasks-per-node=8", "-c 4", "--gres=gpu:8"]
    job = taiwania.submit_by_cli("-f", script(taiwania, *options))

    job.output()
    assert limits_of(job) == ("30m", "720Gi")


def test_defaults_follow_a_copy_or_an_update_and_given_values_stay(taiwania):
    def copy(job, *flags):
        return Workload(taiwania, int(taiwania.cli("copy", job, *flags)))

    job = taiwania.submit("true", resources={"gpus": 2}, hold=True)
    assert limits_of(job) == ("1d", "180Gi")
    assert limits_of(copy(job, "--queue", "gtest")) == ("30m", "180Gi")

    taiwania.cli("update", job, "-g", 1, "--queue", "gp4d")
    assert limits_of(job) == ("4d", "90Gi")

    taiwania.cli("update", job, "--time-limit", "2h", "--memory", "8Gi")
    assert limits_of(copy(job, "--queue", "gp2d", "-g", 4)) == ("2h", "8Gi")
    assert "30m limit" in taiwania.cli.refused("update", job, "--queue", "gtest")


def test_express_is_for_its_project_and_others_cannot_claim_its_priority(taiwania):
    spec = {"command": "true", "queue": "express", "resources": {"gpus": 1}}
    assert taiwania.api.request("POST", "workloads", spec).refusal == (403, "Forbidden")
    taiwania.cli("project", "create", "industry")
    assert taiwania.submit(**spec, project="industry").get()["priority"] == "high"

    result = taiwania.cli.attempt("submit", "-g", 1, "--priority", "high", "--", "true")
    assert "high is lowered to medium" in result.stderr
    assert Workload(taiwania, int(result.stdout)).get()["priority"] == "medium"


def test_a_user_has_only_so_many_jobs_and_gpus(start_server):
    server = start_server(gpus=4, queues=[{"name": "q", "maxJobsPerUser": 2, "maxGpusPerUser": 2}])
    assert "for each user" in server.cli.refused("submit", "-g", 3, "--", "true")
    first = server.submit(UNTIL_RELEASED, resources={"gpus": 2}).wait_for_log()
    second = server.submit("true", resources={"gpus": 1})
    second.wait_for("Pending", reason="UserLimit")
    server.cli.refused("submit", "--", "true")

    first.release()

    second.output()
    server.submit("true").output()


def test_only_members_submit_to_a_project_and_hints_name_no_other(server, accounts):
    user = server.cli_as(accounts[0])
    account = script(server, "-A MST108")
    assert "so it runs in default" in user.attempt("submit", "--hold", "-f", account).stderr
    server.cli("project", "create", "vision")

    assert "job.sbatch:2: project: there is no project" in user.refused("submit", "-f", account)
    assert "vision" not in user.refused("submit", "-p", "visio", "--", "true")
    assert "add-member" in user.refused("submit", "-p", "vision", "--", "true")

    server.cli("project", "add-member", "vision", accounts[0])
    assert user("run", "-p", "vision", "--", "printenv", "DROVER_PROJECT") == "vision\n"


def test_work_waits_for_a_licence_also_across_a_crash(start_server):
    server = start_server(licenses={"fluent": 3})
    holder = server.submit_by_cli("--license", "fluent=2", "--", "sh", "-c", UNTIL_RELEASED)
    server.submit_by_cli("--license", "fluent", "--", "sh", "-c", FOREVER).wait_for_log()
    waiter = server.submit_by_cli("-f", script(server, "--licenses=fluent:2"))
    waiter.wait_for("Pending", reason="Licenses")
    server.kill()
    server.start()
    waiter.wait_for("Pending", reason="Licenses")

    holder.release()

    waiter.output()


def test_a_licence_that_cannot_be_had_is_refused(start_server):
    server = start_server(licenses={"fluent": 3})

    def refusal(value, status=1):
        return server.cli.refused("submit", "--license", value, "--", "true", status=status)

    assert "did you mean fluent?" in refusal("fluint")
    assert "--license: it asks for 4 licences of fluent" in refusal("fluent=4")
    for value in ("fluent=0", f"fluent={2**63 - 1}", "fluent=x", "=1"):
        assert "--license" in refusal(value, status=2)
    assert "job.sbatch:2:" in server.cli.refused("submit", "-f", script(server, "-L scratch"))


def test_a_server_without_licences_runs_a_script_that_names_some(server):
    result = server.cli.attempt("run", "-f", script(server, "-L scratch"))

    assert result.returncode == 0
    assert "job.sbatch:2: resources.licenses: this server counts no licences" in result.stderr


def test_begin_takes_the_forms_that_people_write(offline):
    offline.write("job.yaml", "command: 'true'")
    offline.cli.env["TZ"] = "Asia/Taipei"

    def begin(text):
        return offline.cli.json("check", "job.yaml", "--begin", text)["spec"]["begin"]

    for text in ("90m", "now+1h30m", "now+90minutes", "now+5400"):
        before = time.time() - 1
        assert before <= seconds(begin(text)) - 5400 <= time.time()
    assert begin("22:00").endswith("T14:00:00.000Z")
    assert begin("tomorrow").endswith("T16:00:00.000Z")
    assert begin("2040-03-01T09:30") == begin("2040-03-01T01:30:00Z") == "2040-03-01T01:30:00.000Z"
    for text in ("1231", "25:00", "soon"):
        assert "--begin" in offline.cli.refused("check", "job.yaml", "--begin", text, status=2)
