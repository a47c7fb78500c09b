"""How Drover finds and reads Slurm's own commands, and what `drover doctor` makes of a cluster."""

import json
import os
import shutil

from harness import wait_until
from slurm_shims import COMMANDS


def examine(server, **options):
    """The exit status of doctor, and its last finding of each kind."""
    result = server.cli.attempt("doctor", "--json", **options)
    return result.returncode, {
        each["check"]: each for each in json.loads(result.stdout)["findings"]
    }


def levels(findings, *checks):
    return [findings[check]["level"] for check in checks]


def listed(server, ids):
    def reports():
        found = {report["engineId"]: report for report in server.list()}
        return all(each in found for each in ids) and found

    return wait_until(reports, lambda: f"{ids} in {server.list()}")


def test_no_job_name_breaks_or_forges_a_row(start_slurm_server, lab):
    server = start_slurm_server()
    forged = "\n99|99|0|root|forged|default|main|/|RUNNING|None|"
    names = ["a|b", "two\nlines", forged, os.fsdecode(b"\xff\xfe\x1b[2J"), "n" * 900, "plain"]
    ids = [
        lab.sbatch("--hold", f"--job-name={name}", f"--gpus={gpus}", "--wrap=true")
        for gpus, name in enumerate(names, 1)
    ]

    reports = listed(server, ids)

    assert sorted(reports) == ids
    assert [reports[each]["resources"]["gpus"] for each in ids] == [1, 2, 3, 4, 5, 6]
    assert {report["phase"] for report in reports.values()} == {"Pending"}
    assert reports[ids[-1]]["name"] == "plain"
    assert "\x1b" not in server.cli("list")


def test_waiting_arrays_and_heterogeneous_jobs_can_be_stopped(slurm_server, lab):
    array = lab.sbatch("--hold", "--array=1-21:2%2", "--wrap=true")
    leader = lab.sbatch("--hold", "--ntasks=1", ":", "--ntasks=2", "--wrap=true")
    spared = lab.sbatch("--hold", "--wrap=true")
    reports = listed(slurm_server, [array, leader, spared])

    for each in (array, leader):
        slurm_server.cli("stop", reports[each]["id"])

    wait_until(lambda: lab.squeue("%A") == [[spared]], lambda: f"one of {lab.squeue('%i')}")


def test_gpus_are_counted_on_a_cluster_with_no_accounting(new_lab, start_slurm_server):
    lab = new_lab(accounting=False)
    server = start_slurm_server(lab)
    requests = {"-N2 --gres=gpu:2": 4, "--gpus=3": 3, "-n5 --gpus-per-task=1": 5, "-n1": 0}
    gpus = {lab.sbatch(*each.split(), "--wrap=sleep 1000"): requests[each] for each in requests}

    reports = listed(server, gpus)

    assert {each: reports[each]["resources"]["gpus"] for each in gpus} == gpus
    status, findings = examine(server)
    assert (status, levels(findings, "accounting", "compute node")) == (0, ["warning", "ok"])


def test_a_node_that_is_out_is_no_reason_to_refuse_work(slurm_server, lab):
    script = slurm_server.write("job.sh", "#!/bin/sh\n#SBATCH -N2\ntrue\n")
    lab.run("scontrol", "update", "NodeName=lab-2", "State=DRAIN", "Reason=fan")

    job = slurm_server.submit_by_cli("-f", script)
    wait_until(slurm_server.slurm_jobs, "the job in Slurm's queue")
    lab.run("scontrol", "update", "NodeName=lab-2", "State=RESUME")

    assert job.wait()["phase"] == "Completed"


def test_doctor_finds_slurm_behind_every_kind_of_shim(new_slurm_server, binary, sandbox):
    copy = shutil.copy(binary, sandbox / "another")
    makers = {
        "links": lambda path: path.symlink_to(binary),
        "copies": lambda path: path.hardlink_to(copy),
        "scripts": lambda path: path.write_text(f'#!/bin/sh\n{binary} {path.name} "$@" | cat\n'),
    }
    for kind, make in makers.items():
        (sandbox / kind).mkdir()
        for name in COMMANDS:
            make(sandbox / kind / name)
            (sandbox / kind / name).chmod(0o755)
    path = ":".join(str(sandbox / kind) for kind in makers)
    server = new_slurm_server().configure(pool={"partition": "mian"})

    status, findings = examine(server, env={"PATH": f"{path}:/usr/bin:/bin"})

    assert findings["slurm"]["message"].endswith(" /usr/bin")
    assert (status, levels(findings, "controller", "partition")) == (1, ["ok", "error"])
    assert "did you mean main" in findings["partition"]["hint"].replace('"', "")

    server.configure(slurm={"commandDir": str(sandbox / "scripts")})
    assert "Drover's own" in examine(server)[1]["slurm"]["message"]


def test_doctor_proves_from_a_node_that_it_sees_the_directory(new_slurm_server, lab, accounts):
    server = new_slurm_server(account="nobody").configure()

    status, findings = examine(server)

    assert (status, levels(findings, "workDir", "compute node")) == (0, ["ok", "ok"])
    assert "lab-" in findings["compute node"]["message"]
    assert not {"gpus", "limits", "machine"} & set(findings)
    assert not list(server.shared.glob("*/attempts/*"))

    server.configure(pool={"workDir": str(server.home / "unseen")})
    status, findings = examine(server)
    assert (status, levels(findings, "workDir", "compute node")) == (1, ["ok", "error"])
    assert "does not see" in findings["compute node"]["message"]

    server.configure(pool={"workDir": "/usr/not-mine"}, slurm={"enforceCredit": True})
    assert levels(examine(server)[1], "workDir", "credit") == ["error", "error"]


def test_doctor_tells_a_mount_that_forbids_writing_or_running(new_slurm_server, lab):
    server = new_slurm_server().configure()
    for node in lab.nodes:
        node.run("mount", "--bind", server.shared, server.shared)

    for options, words in (("ro", "cannot write"), ("rw,noexec", "cannot run the runner")):
        for node in lab.nodes:
            node.run("mount", "-o", f"remount,bind,{options}", server.shared)
        status, findings = examine(server)
        assert status == 1
        assert words in findings["compute node"]["message"]


def test_doctor_says_when_no_node_came_free_and_leaves_nothing_queued(new_slurm_server, lab):
    server = new_slurm_server().configure(slurm={"commandTimeout": "6s"})
    busy = lab.sbatch("--exclusive", "--nodes=2", "--wrap=sleep 1000")
    lab.wait_for_state(busy, "RUNNING")

    status, findings = examine(server)

    assert (status, levels(findings, "compute node")) == (0, ["warning"])
    assert "no node of main came free" in findings["compute node"]["message"]
    assert lab.squeue("%A") == [[busy]]


def test_doctor_reports_a_silent_controller_and_a_closed_directory(new_slurm_server):
    server = new_slurm_server().configure(wrapped=True)
    words = "Unable to contact slurm controller (connect failure)"
    server.shared.chmod(0o700)
    server.commands.intercept("scontrol", f"echo '{words}' >&2; exit 1")

    status, findings = examine(server)

    assert (status, levels(findings, "controller", "workDir")) == (1, ["error", "ok"])
    assert words in findings["controller"]["message"]
    assert "compute node" not in findings
    assert findings["accounts"]["message"].endswith(f"pass through {server.shared}")
