"""Partitions, accounts and credit on a real Slurm cluster."""

import pytest

from harness import wait_until

SCRIPT = """#!/bin/sh
#SBATCH -p short -A abc -t 5 -o /dev/null
echo "$SLURM_JOB_PARTITION $SLURM_JOB_ACCOUNT"
"""
PRICED = {"price": {"cpuHour": 3600}}


def projects_of(server):
    return {project["name"]: project for project in server.api.get("projects")["projects"]}


def discovered(server, name):
    return wait_until(lambda: projects_of(server).get(name), f"the project {name}")


def direct_job(lab, *arguments):
    words = ["--parsable", "-o", "/dev/null", "-A", "abc", *arguments]
    return lab.attempt("sbatch", *words, account="nobody")


def slurm_takes_jobs(lab):
    """Whether abc may submit. A held job is one that Slurm has judged in full."""
    result = direct_job(lab, "--hold", "--wrap", "true")
    if result.returncode == 0:
        lab.run("scancel", result.stdout.strip())
    else:
        assert "violates accounting/QOS policy" in result.stderr
    return result.returncode == 0


def cost_of_direct_job(server):
    number = direct_job(server.lab, "--wrap", "sleep 2").stdout.strip()

    def completed():
        rows = [row for row in server.list() if row["engineId"] == number]
        return rows[0] if rows and rows[0]["phase"] == "Completed" else None

    report = wait_until(completed, lambda: f"job {number} in {server.list()}")
    assert report["project"] == "abc"
    return float(report["cost"] or 0)


@pytest.mark.parametrize("account", [None, "nobody"], ids=["root", "personal"])
def test_a_partition_and_an_account_need_no_set_up(lab, start_slurm_server, account):
    lab.add_account("abc", "nobody")
    server = start_slurm_server(account=account, local={})
    user = server.used_by("nobody")
    assert discovered(server, "abc")["members"] == ["nobody"]
    script = server.write("job.sh", SCRIPT)

    job = user.submit_by_cli("-f", script)
    at_home = user.submit_by_cli("-f", script, "--pool", "local")

    assert job.output() == "short abc\n"
    assert (job.get()["queue"], job.get()["project"]) == ("short", "abc")
    assert at_home.output() == "default abc\n"
    assert "default, main, short" in user.cli.refused("submit", "-f", script, "--queue", "gone")


def test_a_discovered_project_is_slurms_to_change(lab, start_slurm_server):
    lab.add_account("abc", "nobody")
    server = start_slurm_server()
    discovered(server, "abc")
    cli, script = server.cli, server.write("job.sh", SCRIPT)

    assert "discovered" in cli("project", "get", "abc")
    assert "sacctmgr" in cli.refused("project", "add-member", "abc", "daemon")
    assert "daemon as a member" in server.cli_as("daemon").refused("submit", "-f", script)

    cli("project", "create", "vision", "--slurm-account", "abc")
    cli("project", "add-member", "vision", "nobody")
    job = server.used_by("nobody").submit_by_cli("-f", script)
    assert (job.output(), job.get()["project"]) == ("short abc\n", "vision")


def test_a_pool_that_refuses_is_left_out_or_gives_its_reason(start_slurm_server):
    server = start_slurm_server(local={"gpus": 1})
    spec = {"command": "true", "slurmOptions": ["--constraint=absent"]}

    refusal = server.api.request("POST", "workloads", {**spec, "pools": ["cluster"]})
    assert "Invalid feature specification" in refusal.error["message"]

    too_large = server.cli.refused("submit", "-g", "9", "--", "true")
    assert "Requested node configuration is not available" in too_large

    accepted = server.api.post("workloads", spec)
    assert any("cluster is left out" in warning for warning in accepted["warnings"])
    fraction = server.submit("true", resources={"gpus": 0.5})
    assert fraction.wait()["pool"] == "local"
    server.wait_until_idle()
    assert server.api.get(f"workloads/{accepted['id']}")["pool"] == "local"


def test_tasks_that_no_node_holds_are_spread_on_a_dedicated_pool(start_slurm_server):
    server = start_slurm_server(mode="dedicated")
    text = "#!/bin/sh\n#SBATCH -p main {}\necho $SLURM_NTASKS on $SLURM_JOB_NUM_NODES\n"

    large = server.submit_by_cli("-f", server.write("large.sh", text.format("-n 41")))
    uneven = server.submit_by_cli("-f", server.write("uneven.sh", text.format("-N 2 -n 3")))

    assert (large.output(), uneven.output()) == ("41 on 2\n", "3 on 2\n")


def test_an_update_cannot_take_a_workload_from_its_files(start_slurm_server):
    server = start_slurm_server(local={})
    at_home = server.submit("true", pools=["local"], hold=True)
    assert "drover copy" in server.cli.refused("update", at_home, "--pool", "cluster")

    away = server.submit("pwd", pools=["cluster"], hold=True, workDir="")
    server.cli("update", away, "--pool", "local")
    server.cli("resume", away)
    assert away.output().startswith(str(server.shared))


def test_an_account_with_no_credit_is_blocked_in_slurm(new_lab, start_slurm_server):
    lab = new_lab(AccountingStorageEnforce="limits")
    lab.add_account("abc", "nobody")
    server = start_slurm_server(lab, pool=PRICED, wrapped=True)
    discovered(server, "abc")
    assert cost_of_direct_job(server) == 0

    # A block that Slurm refuses is shown, and Drover's own refusal stands.
    refuse = 'case "$*" in *modify*) echo "Access/permission denied" >&2; exit 1; esac'
    server.commands.intercept("sacctmgr", refuse)
    server.configure(pool=PRICED, wrapped=True, slurm={"enforceCredit": True}).cli("reload")

    def status():
        result = server.cli.attempt("status")
        return result.stdout + result.stderr

    wait_until(lambda: "permission denied" in status() and "abc" in status(), status)
    assert "no credit" in server.cli_as("nobody").refused("submit", "-p", "abc", "--", "true")

    server.commands.restore("sacctmgr")
    wait_until(lambda: not slurm_takes_jobs(lab), "the block")
    wait_until(lambda: "permission denied" not in status(), status)

    server.cli("credit", "grant", "abc", "1")
    wait_until(lambda: slurm_takes_jobs(lab), "the end of the block")
    assert cost_of_direct_job(server) > 1
    wait_until(lambda: not slurm_takes_jobs(lab), "the block of an account in debt")

    server.stop()
    server.configure(pool=PRICED).start()
    wait_until(lambda: slurm_takes_jobs(lab), "the end of the block with its option")
