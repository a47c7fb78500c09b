"""What a Slurm pool refuses or warns of at once, and how Drover's commands take Slurm's ids."""

import pytest

from harness import wait_until
from slurm_shims import Slurm

NO_SUCH_NODES = "Requested node configuration is not available"


def slurm_id(job):
    return wait_until(lambda: job.get()["engineId"], "Slurm's id")


def test_nodes_that_are_out_excuse_only_what_would_fit_them(new_lab, start_slurm_server):
    lab = new_lab(accounting=False)
    lab.run("scontrol", "create", "partition=dn", "nodes=lab-1", "state=down")
    lab.run("scontrol", "create", "partition=one", "nodes=ALL", "MaxNodes=1")
    server = start_slurm_server(lab)
    sbatch = Slurm(server).sbatch

    def assert_too_large_is_refused():
        for size in (["--gpus", 9], ["--memory", "1Ti"]):
            assert NO_SUCH_NODES in server.cli.refused("submit", *size, "--", "true")
        for size in ("-c64", "-N3", "-n65", "--gpus=17", "--mem=1T", "--gpus-per-node=9"):
            assert NO_SUCH_NODES in sbatch.refused(size, "--wrap=true")

    assert_too_large_is_refused()
    assert "submission failed" in sbatch.refused("-pone", "-N2", "--wrap=true")
    when = ["starttime=now+30days", "duration=60"]
    lab.run("scontrol", "create", "reservation", *when, "users=root", "flags=maint", "nodes=ALL")
    assert_too_large_is_refused()
    assert not server.list()

    lab.run("scontrol", "update", "NodeName=lab-1", "State=DRAIN", "Reason=fan")
    assert_too_large_is_refused()
    waits = sbatch.attempt("-N2", "-t5", "--gpus=16", "--wrap=true")
    assert waits.returncode == 0
    assert "waits until nodes that are down, drained or reserved are back" in waits.stderr


def test_a_time_over_the_partitions_limit_is_warned_of(slurm_server):
    def errors(minutes):
        result = Slurm(slurm_server).sbatch.attempt("-H", "-pshort", "-t", minutes, "--wrap=true")
        assert result.returncode == 0
        return result.stderr

    assert "over the 1h limit of partition short" in errors(61)
    assert errors(60) == ""


@pytest.mark.parametrize("is_missing", [False, True])
def test_a_work_dir_out_of_the_owners_reach_is_refused(new_slurm_server, is_missing):
    server = new_slurm_server()
    above = server.shared / "above"
    if not is_missing:
        above.mkdir(mode=0o700)
    user = server.configure(pool={"workDir": str(above / "work")}).start().used_by("nobody")

    refusal = user.cli.refused("run", "--", "true")

    assert "workDir cannot be used" in refusal
    assert ("create it by hand" if is_missing else f"chmod o+x {above}`") in refusal
    assert not server.list(filterBy="external==false")

    above.mkdir(exist_ok=True)
    above.chmod(0o711)
    assert user.cli("run", "--", "echo", "in") == "in\n"

    above.chmod(0o700)
    failure = user.cli.refused("run", "--", "true")
    assert "LaunchFailure" in failure
    assert f"may not enter {above}" in failure


def test_the_commands_take_slurms_ids(slurm_server, lab):
    slurm = Slurm(slurm_server)
    job = slurm.submit("--wrap=sleep 1000")
    array = slurm.submit(
        "--array=4,7", "--wrap=echo $SLURM_JOB_ID > id$SLURM_ARRAY_TASK_ID; sleep 1000"
    )
    job.wait_for("Running")
    real = slurm_id(job)
    (of_run,) = wait_until(lambda: slurm_server.lines_of("id7"), "the run's id")

    assert slurm.squeue("-h", "-j", real, "-o", "%i") == f"{job.id}\n"
    assert slurm.squeue("-h", "-j", of_run, "-o", "%i") == f"{array.id}_7\n"
    assert slurm.sacct("-nXP", "-j", real, "-o", "JobID") == f"{job.id}\n"
    assert slurm.scontrol("show", "job", real).startswith(f"JobId={job.id} ")
    assert "Invalid job id" in slurm.squeue.refused("-j", 999_999)
    refusal = slurm.sbatch.refused(f"--dependency=afterok:{real}", "--wrap=true")
    assert f"Slurm's job {real} is workload {job.id}" in refusal

    Slurm(slurm_server, slurm_server.cli_as("nobody")).scancel.attempt(real)
    assert job.get()["phase"] == "Running"
    slurm.scancel(real, of_run)

    for each in (real, of_run):
        lab.wait_for_state(each, "CANCELLED")
    assert slurm.squeue("-h", "-t", "PD,R", "-o", "%i") == f"{array.id}_4\n"


def test_a_local_pools_process_ids_name_no_job(start_slurm_server):
    server = start_slurm_server(local={})
    job = server.submit("sleep 1000", pools=["local"])
    job.wait_for("Running")

    assert "Invalid job id" in Slurm(server).squeue.refused("-j", slurm_id(job))


def test_sinfo_does_not_show_a_partition_as_empty(slurm_server):
    sinfo = Slurm(slurm_server).sinfo

    result = sinfo.attempt("-h")

    assert [line.split()[0] for line in result.stdout.splitlines()] == ["default*", "main"]
    assert "does not know the nodes of short" in result.stderr
    assert sinfo("-h", "-o", "%R").split() == ["default", "main", "short"]


def test_release_points_to_slurm_for_a_job_that_waits_there(slurm_server, lab):
    lab.sbatch("--nodes=2", "--exclusive", "--wrap=sleep 1000")
    job = slurm_server.submit("true")
    real = slurm_id(job)
    lab.run("scontrol", "hold", real)

    assert f"`scontrol release {real}`" in slurm_server.cli.refused("release", job.id)
