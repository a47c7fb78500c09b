"""Scripts with #SBATCH lines."""

import pytest

from harness import outcome


def script(*directives, body="true"):
    return "#!/bin/bash\n" + "".join(f"#SBATCH {line}\n" for line in directives) + body + "\n"


def check(server, text):
    return server.cli.json("check", server.write("job.sbatch", text).name)


def submit(server, text, *flags, **options):
    return server.submit_by_cli("-f", server.write("job.sbatch", text).name, *flags, **options)


def test_check_needs_no_server_and_reports_what_the_script_asks_for(offline):
    report = check(
        offline,
        script("-J 'my job' # a comment", "-N2 --ntasks-per-node 4", "--gres=gpu:4", "--mem=8G"),
    )

    given = {name: value for name, value in report["batch"].items() if value}
    given.pop("variables", None)
    words = ["--nodes=2", "--ntasks-per-node=4", "--gres=gpu:4", "--mem=8G"]
    assert given.pop("request")["options"] == words
    assert given == {
        "jobName": "my job",
        "nodes": 2,
        "ntasksPerNode": 4,
        "gpusPerNode": 4,
        "memoryPerNodeMiB": 8192,
    }
    assert report["batch"]["timeLimitSeconds"] is None
    assert (report["totals"]["pods"], report["totals"]["gpus"]) == (2, 8)
    assert report["spec"]["name"] == "my job"


@pytest.mark.parametrize(
    ("time", "minutes"),
    [
        ("30", 30),
        ("30:00", 30),
        ("30:01", 31),
        ("2:30:00", 150),
        ("2-12", 60 * 60),
        ("2-12:30", 60 * 60 + 30),
        ("2-12:30:00", 60 * 60 + 30),
    ],
)
def test_all_six_forms_of_time_are_read_as_slurm_reads_them(offline, time, minutes):
    assert check(offline, script(f"--time={time}"))["batch"]["timeLimitSeconds"] == minutes * 60


@pytest.mark.parametrize("time", ["0", "UNLIMITED", "infinite"])
def test_only_what_slurm_calls_unlimited_is_unlimited(offline, time):
    assert check(offline, script(f"--time={time}"))["spec"].get("timeLimit") is None


@pytest.mark.parametrize(
    "directive",
    [
        *(f"--time={junk}" for junk in ("1h", "abc", "1:2:3:4", "1-2-3", "1.5", "9" * 30)),
        "--mem=1.5G",
        "--ntasks=0",
        "--array=5-1",
        "--dependency=junk",
        "--tim=5",
        "--bogus",
    ],
)
def test_junk_is_an_error_at_its_line(offline, directive):
    offline.write("job.sbatch", script("--job-name=x", directive))

    assert "job.sbatch:3:" in offline.cli.refused("check", "job.sbatch")


def test_an_option_with_no_effect_here_is_accepted_with_a_warning(offline):
    report = check(offline, script("--mail-type=TIME_LIMIT_80", "--switches=1", "--core-spec=1"))

    for option in ("--mail-type", "--switches", "--core-spec"):
        assert option in str(report["warnings"])


def test_a_directive_after_a_command_is_ignored_with_a_warning(offline):
    report = check(offline, script(body="echo first\n#SBATCH --time=5"))

    assert report["batch"]["timeLimitSeconds"] is None
    assert "job.sbatch:3" in str(report["warnings"])


@pytest.mark.parametrize("mark", ["CRLF", "BOM"])
def test_a_script_from_a_windows_editor_runs_with_a_warning(server, mark):
    text = script("-J windows", body="echo $SLURM_JOB_NAME")
    server.write("job.sbatch", text.replace("\n", "\r\n") if mark == "CRLF" else "\ufeff" + text)
    result = server.cli.attempt("run", "-f", "job.sbatch", text=False)

    assert (result.returncode, result.stdout) == (0, b"windows\n")
    assert b"warning" in result.stderr


def test_a_script_gets_slurms_variables_and_output_file(start_server):
    server = start_server(gpus=2)
    directives = ["-J vars", "--ntasks=2", "--cpus-per-task=3", "--gres=gpu:2", "--mem=1G"]
    job = submit(server, script(*directives, body="env"), env={"SLURM_JOB_ID": "stale"})
    log = job.output()
    seen = dict(line.split("=", 1) for line in log.splitlines())

    expected = {
        "SLURM_JOB_ID": str(job),
        "SLURM_JOBID": str(job),
        "SLURM_JOB_NAME": "vars",
        "SLURM_SUBMIT_DIR": str(server.work),
        "SLURM_JOB_NUM_NODES": "1",
        "SLURM_JOB_NODELIST": seen["NODE_NAME"],
        "SLURM_NTASKS": "2",
        "SLURM_CPUS_PER_TASK": "3",
        "SLURM_CPUS_ON_NODE": "6",
        "SLURM_GPUS_ON_NODE": "2",
        "SLURM_MEM_PER_NODE": "1024",
        "SLURM_PROCID": "0",
    }
    assert {name: seen.get(name) for name in expected} == expected
    assert job.get()["resources"] == {"gpus": 2, "cpus": 6, "memory": "1Gi"}
    assert (server.work / f"slurm-{job}.out").read_text() == log


def test_output_and_error_files_follow_their_patterns(server):
    body = "echo out $SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_JOB_ID; echo err >&2"
    job = submit(server, script("-J nm", "-a 3-4", "-o %x_%A_%3a.out", "-e %a%%.err", body=body))
    job.wait()

    assert server.lines_of(f"nm_{job}_004.out") == [f"out 4 of {job}"]
    assert server.lines_of("3%.err") == ["err"]
    assert sorted(job.run(3).log().splitlines()) == ["err", f"out 3 of {job}"]


def test_each_run_of_an_array_has_a_job_id_of_its_own(server):
    submit(server, script("--array=1-3", body="echo $SLURM_JOB_ID >> ids")).wait()
    submit(server, script(body="echo $SLURM_JOB_ID >> ids")).wait()

    assert len(set(server.lines_of("ids"))) == 4


def test_a_missing_directory_for_the_output_is_explained_at_submission_or_at_launch(server):
    text = script("--output=logs/job.out", "--hold")
    assert "job.sbatch:2:" in server.cli.refused("submit", "-f", server.write("job.sbatch", text))

    (server.work / "logs").mkdir()
    job = submit(server, text)
    (server.work / "logs").rmdir()
    job.post("resume")

    report = job.wait()
    assert outcome(report)[:2] == ("Failed", "LaunchFailure")
    assert "logs/job.out" in report["message"]


def test_the_script_runs_as_it_was_when_submitted_under_its_own_interpreter(server):
    job = submit(server, "#!/usr/bin/env -S awk -f\n#SBATCH --hold\nBEGIN { print 6 * 7 }\n")
    server.write("job.sbatch", "changed")
    job.post("resume")

    assert job.output() == "42\n"


def test_a_flag_beats_a_directive_and_the_variables_follow_it(server):
    job = submit(server, script("-J directive", body="echo $SLURM_JOB_NAME"), "--name", "flag")

    assert job.output() == "flag\n"


def test_dependencies_and_chdir(server):
    (server.work / "there").mkdir()
    failing = server.submit("false")
    never = submit(server, script(f"--dependency=afterok:{failing}"))
    rescue = submit(server, script(f"-d afternotok:{failing}", "--chdir=there", body="pwd"))

    assert rescue.output() == f"{server.work}/there\n"
    assert never.wait()["reason"] == "DependencyNeverSatisfied"


def test_a_request_that_never_fits_is_refused_at_its_directive(server):
    server.write("job.sbatch", script("-J large", "--gres=gpu:9"))

    assert "job.sbatch:3:" in server.cli.refused("submit", "-f", "job.sbatch")


def test_the_task_pid_is_the_scripts_own(server):
    job = submit(server, script(body='echo "$SLURM_TASK_PID $$"'))
    job.wait()

    reported, own = job.log().split()
    assert reported == own


def test_another_clusters_account_and_partitions_do_not_keep_a_script_from_running(server):
    server.write("job.sbatch", script("--account=abc", "--partition=gpu,default"))

    done = server.cli.attempt("run", "-f", "job.sbatch")
    assert done.returncode == 0
    assert 'job.sbatch:2: project: there is no project "abc"' in done.stderr
    assert "abc" in server.cli.refused("submit", "--project", "abc", "--", "true")


def test_a_script_given_as_the_command_is_caught(server):
    path = server.write("job.sbatch", script("--time=5"))
    assert "-f job.sbatch" in server.cli.refused("submit", "job.sbatch", status=2)

    path.chmod(0o755)
    assert "#SBATCH lines" in server.cli.attempt("run", "./job.sbatch").stderr


def test_several_nodes_and_slurms_commands_need_no_warning(offline):
    assert check(offline, script("--nodes=2", body="srun hostname"))["warnings"] == []


def test_options_for_the_sbatch_command_are_named_as_idle(offline):
    (warning,) = check(offline, script("--job-name=a", "--wait"))["warnings"]

    assert warning.startswith("job.sbatch:3: --wait has no effect here")
