"""What only a Slurm pool does, on a real cluster that is in good health."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, outcome, require, seconds, wait_until
from slurm_pool import ONE_GPU, PRICE, QUICK_REQUEUE, assert_charged_as_slurm_ran, funded
from slurm_shims import Slurm

BOTH_NODES = {"lab-1", "lab-2"}
WHOLE_CLUSTER = ("--nodes=2", "--gres=gpu:8", "--time=10", "--wrap", "sleep 1000")

# More ranks than this machine has cores.
PATIENT_MPI = {"OMPI_MCA_mpi_yield_when_idle": "1"}


@pytest.fixture
def server(start_slurm_server):
    return funded(start_slurm_server(pool=PRICE))


@pytest.fixture
def allreduce(server, examples):
    require(shutil.which("mpicc"), "Open MPI")
    shutil.copy(examples / "allreduce.sbatch", server.work)
    subprocess.run(["mpicc", examples / "allreduce.c", "-o", server.work / "allreduce"], check=True)


def assert_one_world(output, size):
    found = re.findall(rf"rank (\d+) of {size} on (\S+): the sum is {sum(range(size))}\n", output)
    hosts = ["lab-1"] * (size // 2) + ["lab-2"] * (size // 2)
    assert sorted((int(rank), host) for rank, host in found) == list(enumerate(hosts)), output


def assert_one_model(output):
    found = re.findall(r"rank (\d) of 2 on (\S+): (y = \S+ x \+ \S+)", output)
    assert sorted(rank for rank, _, _ in found) == ["0", "1"], output
    assert {host for _, host, _ in found} == BOTH_NODES
    assert found[0][2] == found[1][2]


def test_the_nodes_see_the_shared_directory_and_not_the_servers_home(server):
    job = server.submit(f"pwd; ls {server.config}", workDir="")

    report = job.wait()

    assert report["workDir"].startswith(f"{server.shared}/")
    directory, error = job.log().splitlines()
    assert directory == report["workDir"]
    assert "No such file" in error
    assert server.config.exists()


@pytest.mark.usefixtures("allreduce")
def test_sixteen_ranks_reduce_across_two_nodes_and_pay_for_sixteen_gpus(server, lab):
    lab.add_account("tutorial", "nobody")
    server.cli("project", "create", "vision", "--slurm-account", "tutorial")
    server.cli_as("nobody")("list")
    server.cli("project", "add-member", "vision", "nobody")
    server.cli("credit", "grant", "vision", 100_000)
    shims = Slurm(server, server.cli_as("nobody"))

    job = shims.submit("-A", "vision", "-p", "short", "allreduce.sbatch", env=PATIENT_MPI)

    report = job.wait(patience=300)
    assert_one_world(job.output(), 16)
    (output,) = server.work.glob("slurm-*.out")
    assert output.read_text() == job.log()
    assert_charged_as_slurm_ran(job, "COMPLETED", gpus=16)
    assert report["project"] == "vision"
    assert {pod["node"] for pod in report["pods"]} == BOTH_NODES
    fields = "User,Account,Partition,AllocCPUS,Timelimit"
    wanted = [["nobody", "tutorial", "short", "64", "00:10:00"]]
    wait_until(
        lambda: lab.sacct(report["engineId"], fields) == wanted,
        lambda: f"{wanted} in {lab.sacct(report['engineId'], fields)}",
    )
    assert shims.sacct("-X", "-n", "-P", "-j", job, "-o", "State") == "COMPLETED\n"


@pytest.mark.usefixtures("allreduce")
def test_the_mpi_framework_gives_one_world_across_two_nodes(server):
    flags = ("--nodes", 2, "--framework", "mpi", "--gpus", 2)
    user = server.used_by("nobody")

    jobs = [
        user.submit_by_cli(*flags, "--", *launcher, "./allreduce", env=PATIENT_MPI)
        for launcher in ([], ["mpirun"])
    ]

    for job in jobs:
        assert_one_world(job.output(), 4)


@pytest.mark.usefixtures("torch")
def test_pytorch_ddp_runs_across_two_nodes_by_framework(server, examples):
    shutil.copy(examples / "ddp.py", server.work)

    job = server.submit_by_cli(
        "--framework", "pytorch", "--nodes", 2, "--", sys.executable, "ddp.py"
    )

    assert {pod["node"] for pod in job.wait(patience=300)["pods"]} == BOTH_NODES
    assert_one_model(job.output())


@pytest.mark.usefixtures("torch")
def test_one_script_file_runs_on_a_local_pool_and_on_slurm(start_slurm_server, examples):
    server = start_slurm_server(local={})
    for name in ("ddp.py", "ddp.sbatch"):
        shutil.copy(examples / name, server.work)

    here, there = (
        server.submit_by_cli("-f", "ddp.sbatch", "--pool", pool) for pool in ("local", "cluster")
    )

    for job, engine in ((here, "local"), (there, "slurm")):
        assert job.wait(patience=300)["engine"] == engine
        assert_one_model(job.output())
    assert list(server.slurm_jobs()) == [there.get()["engineId"]]


def test_the_charge_ends_with_slurms_job_whichever_scancel_was_used(server, lab):
    user = server.used_by("nobody")
    jobs = [user.submit(f"sleep 1; {FOREVER}", **ONE_GPU) for _ in range(3)]
    by_slurm, by_shim, by_stop = (job.wait_for_log() for job in jobs)

    lab.run("scancel", by_slurm.get()["engineId"], account="nobody")
    Slurm(server, user.cli).scancel(by_shim)
    user.cli("stop", by_stop)

    for job in jobs:
        assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
        assert_charged_as_slurm_ran(job, "CANCELLED")


def test_work_that_waits_in_slurm_has_slurms_reason_and_estimate_and_is_free(server, lab):
    blocker = lab.sbatch(*WHOLE_CLUSTER)
    lab.wait_for_state(blocker, "RUNNING")
    job = server.submit("echo ran", timeLimit="5m", **ONE_GPU)
    ((blockers_end,),) = lab.squeue("%e", "--job", blocker)

    def has_estimate():
        estimate = job.get()["expectedStart"]
        return estimate and abs(seconds(estimate) - seconds(blockers_end + "Z")) <= 60

    wait_until(has_estimate, lambda: f"a start near {blockers_end} in {job.get()}")
    report = job.wait_for("Pending", reason="Resources", cost="0.000000")
    assert report["message"] == f"It waits in Slurm as job {report['engineId']} (Resources)"
    ((estimate,),) = lab.squeue("%S", "--job", report["engineId"])
    assert seconds(report["expectedStart"]) == seconds(estimate + "Z")
    assert "Resources" in server.cli("why", job)

    abandoned = server.submit("echo ran", **ONE_GPU)
    abandoned_id = wait_until(lambda: abandoned.get()["engineId"], "Slurm's id")
    server.cli("stop", abandoned)
    assert outcome(abandoned.wait())[:2] == ("Stopped", "Cancelled")
    assert server.slurm_jobs()[abandoned_id] == "CANCELLED"
    assert abandoned.charges() == []
    lab.run("scancel", blocker)
    assert job.output() == "ran\n"


def test_slurms_preemption_and_requeue_each_begin_a_new_attempt(new_lab, start_slurm_server):
    lab = new_lab(
        PreemptType="preempt/partition_prio",
        PreemptMode="REQUEUE",
        PartitionName=["main Nodes=ALL Default=YES", "urgent Nodes=ALL PriorityTier=10"],
        **QUICK_REQUEUE,
    )
    server = funded(start_slurm_server(lab, pool=PRICE))
    body = f"sleep 1; echo attempt $DROVER_ATTEMPT; [ $DROVER_ATTEMPT = 2 ] || {{ {FOREVER}; }}"

    def submit(node, requeue):
        options = (f"--nodelist={node}", "--gres=gpu:4", requeue)
        return Slurm(server).submit(*options, "--wrap", body)

    preempted, ousted = submit("lab-1", "--requeue"), submit("lab-1", "--no-requeue")
    requeued = submit("lab-2", "--requeue")
    ids = {job: job.wait_for_log().get()["engineId"] for job in (preempted, ousted, requeued)}

    lab.run("scontrol", "requeue", ids[requeued])
    lab.sbatch("--partition=urgent", "--nodelist=lab-1", "--gres=gpu:8", "--wrap", "true")

    assert (ousted.wait()["reason"], ousted.get()["attempt"]) == ("Preempted", 1)
    assert_charged_as_slurm_ran(ousted, "PREEMPTED", gpus=4)
    for job, reason, state in (
        (preempted, "Preempted", "PREEMPTED"),
        (requeued, "Requeued", "REQUEUED"),
    ):
        job.wait_for("Completed", attempt=2, engineId=ids[job])
        assert (job.log(attempt=1).split("\n")[:2], job.log()) == (
            ["attempt 1", "ready"],
            "attempt 2\n",
        )
        assert job.get("pods")["pods"][0]["reason"] == reason
        assert_charged_as_slurm_ran(job, state, "COMPLETED", gpus=4)


def test_a_job_that_slurm_suspends_is_degraded_until_it_is_resumed(server, lab):
    job = server.submit(UNTIL_RELEASED).wait_for_log()
    slurm_id = job.wait_for("Running")["engineId"]

    lab.run("scontrol", "suspend", slurm_id)
    job.wait_for("Degraded", reason="Suspended")
    lab.run("scontrol", "resume", slurm_id)
    job.wait_for("Running", reason=None)

    job.release()
    assert job.output() == "ready\n"
    assert job.get()["attempt"] == 1


def test_slurms_refusal_reaches_the_user_in_slurms_words(server):
    server.write("job.sh", "#!/bin/sh\n#SBATCH --reservation=nowhere\ntrue\n")

    by_shim = Slurm(server).sbatch.refused("--constraint=slow", "--wrap", "true")
    by_cli = server.cli.refused("submit", "-f", "job.sh")

    assert "Invalid feature specification" in by_shim
    assert "Requested reservation is invalid" in by_cli
    assert (server.list(), server.slurm_jobs()) == ([], {})


def test_an_array_beyond_the_sites_submit_limit_runs_each_index_once(new_lab, start_slurm_server):
    lab = new_lab(AccountingStorageEnforce="limits")
    lab.run("sacctmgr", "-i", "modify", "user", "nobody", "set", "MaxSubmitJobs=3")
    lab.wait_for("sh", "-c", "scontrol show assoc_mgr users=nobody | grep -q MaxSubmitJobs=3")
    server = start_slurm_server(lab, account="nobody")

    array = server.submit(f"echo $DROVER_ARRAY_INDEX >> ran; {UNTIL_RELEASED}", array="1-10")

    wait_until(lambda: len(server.lines_of("ran")) == 3, "as many runs as Slurm allows")
    refusal = lab.attempt("sbatch", "--wrap", "true", account="nobody").stderr
    assert "AssocMaxSubmitJobLimit" in refusal
    latecomer = server.submit("echo ran")
    array.release()
    assert array.wait()["runs"]["completed"] == 10
    assert sorted(map(int, server.lines_of("ran"))) == list(range(1, 11))
    assert latecomer.output() == "ran\n"
    assert len(server.slurm_jobs()) == 11


def wait_for_polls(server, count):
    wanted = len(server.commands.calls("squeue")) + count
    wait_until(lambda: len(server.commands.calls("squeue")) >= wanted, f"{count} polls")


def test_a_huge_array_keeps_few_jobs_in_slurms_queue(start_slurm_server, lab):
    server = start_slurm_server(wrapped=True, slurm={"maxPendingPerUser": 5})

    def states():
        return sorted(server.slurm_jobs().values())

    array = server.submit(FOREVER, array="1-100000", resources={"gpus": 8})

    full = ["PENDING"] * 5 + ["RUNNING"] * 2
    wait_until(lambda: len(states()) >= len(full), "a full queue")
    wait_for_polls(server, 5)
    assert states() == full
    assert array.get()["runs"]["pending"] == 100_000 - 2
    server.cli("stop", array)
    assert array.wait()["runs"]["stopped"] == 100_000
    assert lab.squeue("%A", "--states=PENDING,RUNNING") == []


def test_a_poll_is_one_call_however_many_jobs_there_are(start_slurm_server, lab):
    server = start_slurm_server(wrapped=True)
    lab.wait_for_state(lab.sbatch(*WHOLE_CLUSTER), "RUNNING")
    jobs = [server.submit("true", **ONE_GPU) for _ in range(20)]
    wait_until(lambda: all(job.get()["engineId"] for job in jobs), "Slurm to have them all")
    wait_until(lambda: lab.squeue("%r").count(["JobHeldUser"]) == 0, "their release")
    names = ("squeue", "sinfo", "scontrol", "sacct", "sbatch")

    # A slow machine only makes for fewer calls in each interval.
    before = {name: len(server.commands.calls(name)) for name in names}
    began = time.monotonic()
    wait_for_polls(server, 10)
    calls = {name: server.commands.calls(name)[before[name] :] for name in names}
    intervals = (time.monotonic() - began) / 0.2 + 2

    assert len(calls["squeue"]) <= intervals
    assert all(len(each) <= len(calls["squeue"]) + 1 for each in calls.values()), calls
    ids = [job.get()["engineId"] for job in jobs]
    assert not [call for each in calls.values() for call in each if any(id in call for id in ids)]


def test_drovers_shims_first_on_the_path_are_not_taken_for_slurms(new_slurm_server, sandbox):
    shims = sandbox / "shims"
    server = new_slurm_server(env={"PATH": f"{shims}:/usr/bin:/bin"})
    server.cli("shims", shims)
    assert os.access(shims / "sbatch", os.X_OK)
    server.configure().start()
    script = server.write("job.sh", "#!/bin/sh\n#SBATCH -N2\nsrun hostname\n")

    job = server.submit_by_cli("-f", script)

    assert set(job.output().split()) == BOTH_NODES
    assert server.slurm_jobs() == {job.get()["engineId"]: "COMPLETED"}
    assert len(server.list()) == 1


def external(server, slurm_id):
    def find():
        return [report for report in server.list() if report["engineId"] == slurm_id]

    (report,) = wait_until(find, lambda: f"job {slurm_id} in {server.list()}")
    assert report["external"]
    return Workload(server, report["id"])


def running_tasks(lab, array, count):
    """The job id of each, by index. The last has the array's own."""

    def ids():
        return [row[0] for row in lab.squeue("%A", "--job", array, "-t", "RUNNING", "--sort=i")]

    wait_until(lambda: len(ids()) == count, f"{count} running tasks")
    return ids()


def test_jobs_submitted_straight_to_slurm_are_listed_once_and_hold_their_room(
    start_slurm_server, lab
):
    def sbatch(*options):
        return lab.sbatch(*options, "--wrap", "sleep 1000", account="nobody")

    def gpus_in_use():
        return sum(node["allocated"]["gpus"] for node in server.nodes())

    early = sbatch("--job-name=early", "--nodes=2", "--gres=gpu:3", "--time=30")
    lab.wait_for_state(early, "RUNNING")
    server = start_slurm_server()

    report = external(server, early).wait_for("Running")
    assert (report["name"], report["user"], report["resources"]["gpus"]) == ("early", "nobody", 6)
    assert {pod["node"] for pod in report["pods"]} == BOTH_NODES
    ((start,),) = lab.squeue("%S", "--job", early)
    assert seconds(report["startedAt"]) == seconds(start + "Z")

    held = sbatch("--hold")
    array = sbatch("--array=1-2", "--gres=gpu:1")
    tasks = running_tasks(lab, array, 2)
    external(server, held).wait_for("Pending")
    for task in tasks:
        external(server, task).wait_for("Running")
    wait_until(lambda: gpus_in_use() == 8, lambda: f"8 GPUs in use in {server.nodes()}")

    server.kill()
    lab.run("scancel", f"{array}_1")
    meanwhile = sbatch()
    server.start()

    external(server, meanwhile).wait_for("Running")
    assert outcome(external(server, tasks[0]).wait())[:2] == ("Stopped", "Cancelled")
    listed = sorted(report["engineId"] for report in server.list())
    assert listed == sorted([early, held, *tasks, meanwhile])
    wait_until(lambda: gpus_in_use() == 7, lambda: f"7 GPUs in use in {server.nodes()}")


def test_an_external_job_is_stopped_by_its_owner_and_by_no_other_user(server, lab):
    owner, other = server.used_by("nobody"), server.used_by("daemon")
    slurm_id = lab.sbatch("--gres=gpu:1", "--wrap", "sleep 1000", account="nobody")
    failing = lab.sbatch("--hold", "--wrap", "exit 3", account="nobody")
    job, failed = external(server, slurm_id), external(server, failing)
    lab.run("scontrol", "release", failing)
    job.wait_for("Running")

    assert other.api.request("POST", f"{job.route}/stop").refusal == (403, "Forbidden")
    assert outcome(failed.wait()) == ("Failed", "NonZeroExit", 3)
    assert lab.squeue("%T", "--job", slurm_id) == [["RUNNING"]]
    owner.cli("stop", job)

    assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
    lab.wait_for_state(slurm_id, "CANCELLED")
    assert job.charges() == []


def test_stopping_one_task_of_an_external_array_spares_the_others(server, lab):
    array = lab.sbatch("--array=1-3", "--wrap", "sleep 1000", account="nobody")
    first, second, last = (external(server, task) for task in running_tasks(lab, array, 3))

    server.cli_as("nobody")("stop", first, last)

    assert first.wait()["phase"] == last.wait()["phase"] == "Stopped"
    assert lab.squeue("%i %T") == [[f"{array}_2", "RUNNING"]]
    second.wait_for("Running")


def test_a_personal_server_lists_its_own_jobs_and_counts_the_room_of_all(start_slurm_server, lab):
    server = start_slurm_server(account="nobody")

    lab.sbatch("--gres=gpu:3", "--wrap", "sleep 1000", account="daemon")
    own = lab.sbatch("--gres=gpu:1", "--wrap", "sleep 1000", account="nobody")

    job = external(server, own)
    wait_until(
        lambda: sum(node["allocated"]["gpus"] for node in server.nodes()) == 4,
        lambda: f"4 GPUs in use in {server.nodes()}",
    )
    assert [report["id"] for report in server.list()] == [job.id]


def test_a_script_sent_from_elsewhere_is_submitted_from_its_own_directory(slurm_server):
    script = slurm_server.write("job.sh", '#!/bin/sh\ncd "$SLURM_SUBMIT_DIR" && cat data\n')
    data = slurm_server.write("data", "brought along\n")

    assert slurm_server.remote_cli()("run", "-f", script, "--input", data) == "brought along\n"


def test_time_while_suspended_does_not_count_against_the_time_limit(slurm_server, lab):
    job = slurm_server.submit(UNTIL_RELEASED, timeLimit="10s").wait_for_log()
    report = job.wait_for("Running")
    lab.run("scontrol", "suspend", report["engineId"])
    wait_until(lambda: job.get()["runSeconds"] > 13, "its limit to have passed by the clock")
    job.release()
    lab.run("scontrol", "resume", report["engineId"])

    assert outcome(job.wait()) == ("Completed", None, 0)
