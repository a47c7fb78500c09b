"""Files, logs and reports of workloads on a real Slurm pool, and what external jobs allow."""

import csv
import io
import os
import pwd
import shutil
import stat
import tarfile
from pathlib import Path

import pytest

from harness import Workload, outcome, wait_until

UID = pwd.getpwnam("nobody").pw_uid
UNTIL_TOLD = "until [ -e go ]; do sleep 0.05; done"

# Root without these has no more rights to files than on an NFS mount that squashes it.
SQUASHED = ["setpriv", "--bounding-set=-chown,-dac_override,-dac_read_search,-fowner"]


def own_part(server):
    return server.shared / str(UID)


def log_directory(server, job):
    return own_part(server) / "logs" / job.get()["uuid"]


def found(server, slurm_id):
    rows = wait_until(lambda: server.list(filterBy=f"engineId=={slurm_id}"), f"job {slurm_id}")
    return Workload(server, rows[0]["id"])


@pytest.mark.parametrize("squashed", [False, True])
def test_files_pass_through_the_shared_directory(new_slurm_server, squashed):
    server = new_slurm_server().configure()
    if squashed:
        shutil.chown(server.shared, "daemon")
        server.shared.chmod(0o1777)
    else:
        server.shared.rmdir()
    user = server.start(wrapper=SQUASHED if squashed else ()).used_by("nobody")
    server.write("data", "input\n")
    server.write("process_output.log", "namesake\n")
    script = f"cat data process_output.log.1; echo one > out; {UNTIL_TOLD}; cat go | tee -a out"
    job = user.submit_by_cli(
        "--input", "data", "--input", "process_output.log", "--", "sh", "-c", script
    )
    directory = Path(job.get()["workDir"])
    assert directory == own_part(server) / "work" / job.get()["uuid"]
    status = own_part(server).stat()
    assert (status.st_uid, stat.S_IMODE(status.st_mode)) == (UID, 0o700)

    with (
        user.cli.following("tail", job, "out") as (tail, tailed),
        user.cli.following("logs", job, "-f") as (logs, logged),
    ):
        wait_until(lambda: tailed() == "one\n" and "namesake" in logged(), "the first lines")
        user.cli("cp", server.write("go", "two\n"), f"{job}:go")
        assert job.output() == "input\nnamesake\ntwo\n"
        assert (tail.wait(), logs.wait()) == (0, 0)
        assert (tailed(), logged()) == ("one\ntwo\n", "input\nnamesake\ntwo\n")

    user.cli("cp", f"{job}:out", "fetched")
    assert server.lines_of("fetched") == ["one", "two"]
    sizes = {entry["name"]: entry["size"] for entry in job.get("files")["files"]}
    assert (sizes["out"], sizes["process_output.log"]) == (8, 19)

    logs_directory = log_directory(server, job)
    assert logs_directory.is_dir()
    left_by_a_crash = own_part(server) / "attempts" / f"{job}.0.7.{job.get()['uuid']}"
    left_by_a_crash.mkdir()
    shutil.chown(left_by_a_crash, "nobody")
    user.cli("delete", job)
    assert not left_by_a_crash.exists()
    assert not directory.exists()
    assert not logs_directory.exists()


def test_the_logs_of_several_nodes_are_merged(slurm_server):
    user = slurm_server.used_by("nobody")
    script = 'echo "rank $RANK"; if [ "$RANK" = 0 ]; then touch go; exec sleep 600; fi'
    result = user.cli.attempt(
        "run",
        "--framework=pytorch",
        "--nodes=2",
        "--",
        "sh",
        "-c",
        f"{script}; {UNTIL_TOLD}; exit 3",
    )

    assert result.returncode == 3, result.stderr
    assert {"[0] rank 0", "[1] rank 1"} <= set(result.stdout.splitlines())
    job = Workload(user, user.list(filterBy="external==false")[0]["id"])
    assert job.get()["lastLines"] == ["rank 1"]
    assert job.log(pod=1) == "rank 1\n"


def test_attempts_on_either_engine_share_one_directory(start_slurm_server):
    user = start_slurm_server(local={}).used_by("nobody")
    job = user.submit("echo $DROVER_ATTEMPT >> seen; cat seen", workDir="", pools=["cluster"])
    assert job.output() == "1\n"

    user.cli("update", job, "--pool", "local")
    user.cli("restart", job)
    report = job.wait_for("Completed", attempt=2)
    assert report["engine"] == "local"
    assert "Slurm job" not in user.cli("get", job)
    assert (job.log(), job.log(previous="true")) == ("1\n2\n", "1\n")

    user.cli("delete", job)
    assert not Path(report["workDir"]).exists()


def test_a_directory_that_cannot_be_the_owners_is_refused(new_slurm_server):
    server = new_slurm_server().configure()
    shutil.chown(server.shared, "daemon")
    user = server.start(wrapper=SQUASHED).used_by("nobody")

    def refusal():
        return user.api.request("POST", "workloads", {"command": "true"}).error

    assert "1777" in refusal()["hint"]
    own_part(server).symlink_to(server.work)
    assert "is a link" in refusal()["message"]
    own_part(server).unlink()
    own_part(server).mkdir()
    shutil.chown(own_part(server), "daemon")
    assert "owned by" in refusal()["message"]
    assert not server.list(filterBy="external==false")


def test_a_link_in_place_of_a_log_or_directory_gives_nothing_away(slurm_server):
    server, user = slurm_server, slurm_server.used_by("nobody")
    private = server.directory / "private"
    private.mkdir(mode=0o700)
    secret = private / "0.1.0.log"
    secret.write_text("only for root\n")
    job = user.submit("echo mine", workDir="")
    assert job.output() == "mine\n"
    logs, directory = log_directory(server, job), Path(job.get()["workDir"])
    log = logs / secret.name

    log.unlink()
    log.symlink_to(secret)
    assert "not a regular file" in user.cli.refused("logs", job)
    assert "not a regular file" in user.cli.refused("tail", job, "process_output.log")
    log.unlink()
    os.mkfifo(log)
    assert "not a regular file" in user.cli.refused("logs", job, "-f")
    assert "process_output.log" in user.cli("files", job)

    for path in (logs, directory):
        shutil.rmtree(path)
        path.symlink_to(private)
    for cli in (user.cli, server.cli):
        assert "Permission denied" in cli.refused("logs", job)
        assert "Permission denied" in cli.refused("files", job)
        assert "Permission denied" in cli.refused("tail", job, secret.name)
        assert "Permission denied" in cli.refused("cp", server.write("x", ""), f"{job}:x")

    user.cli("delete", job)
    assert not logs.is_symlink()
    assert not directory.is_symlink()
    assert list(private.iterdir()) == [secret]


def test_retention_reaches_the_shared_directory(start_slurm_server):
    server = start_slurm_server(retention={"logs": "1s"})
    user = server.used_by("nobody")
    job = user.submit("echo said; touch kept", workDir="")
    assert job.wait()["phase"] == "Completed"
    directory = Path(job.get()["workDir"])

    wait_until(lambda: not log_directory(server, job).exists(), "the logs to expire")
    assert "expired" in user.cli.refused("logs", job)
    assert [path.name for path in directory.iterdir()] == ["kept"]

    server.configure(retention={"finished": "1s"})
    job.wait_until_deleted()
    assert not directory.exists()


def test_a_purged_directory_is_staged_again_and_one_in_use_is_kept(slurm_server):
    server, user = slurm_server, slurm_server.used_by("nobody")
    server.write("data", "input\n")
    job = user.submit_by_cli("--input", "data", "--", "cat", "data")
    assert job.output() == "input\n"
    directory = Path(job.get()["workDir"])

    server.cli("backup", "backup.tgz")
    shutil.rmtree(directory)
    user.cli("restart", job)
    assert job.wait_for("Completed", attempt=2)
    assert job.log() == "input\n"

    guest = user.submit("true", workDir=str(directory), hold=True)
    assert f"workload {guest} works in" in user.cli.refused("delete", job)
    user.cli("delete", guest)
    assert (directory / "data").exists()


def test_a_failed_or_interrupted_staging_leaves_nothing(slurm_server):
    server, user = slurm_server, slurm_server.used_by("nobody")
    work = own_part(server) / "work"
    server.write("broken.zip", "no archive")
    user.cli.refused("submit", "--input", "broken.zip", "--", "true")
    assert not list(work.iterdir())

    with tarfile.open(server.work / "many.tar", "w") as archive:
        for number in range(10_000):
            archive.addfile(tarfile.TarInfo(str(number)))
    with user.cli.following("submit", "--hold", "--input", "many.tar", "--", "true"):
        wait_until(lambda: list(work.iterdir()), "the staging to begin")
        server.kill()
    server.start()

    known = [row["uuid"] for row in server.list(filterBy="external==false")]
    wait_until(lambda: [path.name for path in work.iterdir()] == known, "the janitor")


def test_a_run_in_slurms_queue_is_reported_as_slurm_has_it(slurm_server, lab):
    server, user = slurm_server, slurm_server.used_by("nobody")
    blocker = lab.sbatch("--nodes=2", "--exclusive", "--time=10", "--wrap=sleep 600")
    found(server, blocker).wait_for("Running")
    job = user.submit("echo ran", resources={"gpus": 2}, timeLimit="1m")
    array = user.submit("true", array="1-3%2", timeLimit="1m")

    for each in (job, array, array.run(2)):
        wait_until(lambda each=each: each.get()["expectedStart"], f"an estimate for {each}")
    report = job.get()
    assert (report["phase"], report["engine"], report["external"]) == ("Pending", "slurm", False)
    assert [(pod["node"], pod["gpus"]) for pod in report["pods"]] == [("", [])]
    assert ["Slurm", "job:", report["engineId"]] in map(
        str.split, user.cli("get", job).splitlines()
    )
    assert "(2 GPUs)" in user.cli("pods", job)
    assert user.cli("logs", job) == ""
    assert "has no node yet" in user.cli.refused("exec", job, "--", "true")

    later = array.run(3).get()
    assert (later["reason"], later["expectedStart"]) == ("EngineQueue", None)
    runs = array.get("runs")["runs"]
    assert [run["hosts"] for run in runs] == [[], [], []]
    attempts = user.api.get("attempts", workload=array.id)["attempts"]
    assert [each["engineId"] for each in attempts] == [run["engineId"] for run in runs]
    assert attempts[2]["message"] == later["message"] != attempts[0]["message"]
    assert [row["id"] for row in user.list(search=runs[1]["engineId"])] == [array.id]

    with user.cli.following("logs", job, "-f") as (process, logged):
        lab.run("scancel", blocker)
        assert job.output() == "ran\n"
        assert (process.wait(), logged()) == (0, "ran\n")
    assert array.wait()["phase"] == "Completed"


def test_an_external_job_can_be_seen_stopped_and_deleted_and_no_more(slurm_server, lab):
    server, user = slurm_server, slurm_server.used_by("nobody")
    script = "--wrap=echo said; echo mine > process_output.log; exec sleep 600"
    slurm_id = lab.run(
        "sbatch", "--parsable", script, account="nobody", directory=server.work
    ).strip()
    job = found(server, slurm_id)
    job.wait_for("Running", external=True, engine="slurm", user="nobody")

    assert f"Slurm {slurm_id}" in user.cli("list")
    assert "EXTERNAL" not in user.cli("list", "--filter", "external==false")
    (row,) = csv.DictReader(io.StringIO(user.cli("list", "--csv", "--search", slurm_id)))
    assert (row["external"], row["engineId"], row["pool"]) == ("true", slurm_id, "cluster")
    assert "lab-" in user.cli("pods", job)
    assert "Running" in user.cli("events", job)

    hints = {
        ("update", job, "--time-limit", "1h"): f"scontrol update JobId={slurm_id}",
        ("resume", job): "sbatch",
        ("restart", job): f"scontrol requeue {slurm_id}",
        ("copy", job): "sbatch",
        ("hold", job): f"scontrol hold {slurm_id}",
        ("release", job): f"scontrol release {slurm_id}",
        ("exec", job, "--", "true"): f"srun --overlap --jobid={slurm_id}",
        ("logs", job): f"drover tail {job} slurm-{slurm_id}.out",
    }
    for command, hint in hints.items():
        assert hint in user.cli.refused(*command)

    wait_until(lambda: server.lines_of("process_output.log"), "the job's files")
    assert user.cli("tail", job, f"slurm-{slurm_id}.out", "--no-follow") == "said\n"
    assert user.cli("tail", job, "process_output.log", "--no-follow") == "mine\n"
    for verb in ("stop", "delete", "files"):
        assert "belongs to nobody" in server.cli_as("daemon").refused(verb, job)

    user.cli("stop", job)
    assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
    files = sorted(server.work.iterdir())
    user.cli("delete", job)
    assert sorted(server.work.iterdir()) == files
