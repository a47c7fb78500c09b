"""The sbatch command, and the links that `drover shims` makes."""

import os
import re
import signal
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from harness import FOREVER, PATIENCE, UNTIL_RELEASED, Workload, require, seconds
from slurm_shims import COMMANDS, Slurm

FAILED = "sbatch: error: Batch job submission failed: "
NO_NODES = FAILED + "Requested node configuration is not available"
LMOD = Path("/usr/share/lmod/lmod/init/bash")


def script(*directives, body="true", first="#!/bin/bash"):
    return f"{first}\n" + "".join(f"#SBATCH {line}\n" for line in directives) + body + "\n"


def test_a_script_gets_its_arguments_and_writes_its_file(server, slurm):
    path = server.write("job.sh", script(body='printf "[%s]" "$SLURM_JOB_NAME" "$@"'))
    result = slurm.sbatch.attempt("--wait", "job.sh", "-J", "a b", "")

    assert (result.returncode, result.stdout, result.stderr) == (0, "Submitted batch job 1\n", "")
    assert server.lines_of("slurm-1.out") == ["[job.sh][-J][a b][]"]
    assert Workload(server, 1).get()["spec"]["batch"]["scriptPath"] == str(path)


def test_a_script_may_come_from_standard_input_or_wrap_or_path(server, slurm):
    body = "echo $SLURM_JOB_NAME"
    server.write("bin/found.sh", script(body=body))
    on_path = {"PATH": f"{server.work}/bin:/usr/bin:/bin"}

    assert slurm.submit(stdin=script(body=body)).output() == "sbatch\n"
    assert slurm.submit("--wrap", body).output() == "wrap\n"
    assert slurm.submit("found.sh", env=on_path).output() == "found.sh\n"


def test_what_is_printed(server, slurm):
    assert slurm.sbatch("--parsable", "--wrap=true") == "1\n"
    assert slurm.sbatch(stdin=script("--parsable")) == "2\n"
    assert slurm.sbatch("-Q", "--wrap=true") == ""
    assert server.cli("sbatch", "--wrap=true") == "Submitted batch job 4\n"
    assert re.fullmatch(r"slurm \d+\.\d+\.\d+\n", slurm.sbatch("--version"))
    assert "--dependency" in slurm.sbatch("--help")
    assert slurm.sbatch("--usage").startswith("Usage: sbatch")


def test_an_option_with_no_effect_is_named_apart_from_the_id(server, slurm):
    server.write("job.sh", script("--constraint=a100"))
    result = slurm.sbatch.attempt("--wckey=x", "job.sh", env={"SBATCH_QOS": "long"})

    assert (result.returncode, result.stdout) == (0, "Submitted batch job 1\n")
    for warning in ("job.sh:2: --constraint", "--wckey", "--qos"):
        assert f"sbatch: warning: {warning} has no effect here" in result.stderr


def test_a_flag_beats_a_variable_and_that_a_directive(server, slurm):
    server.write("job.sh", script("-H", "-J directive", "-t 1", "--mem=1G", "-b tomorrow"))
    env = {"SBATCH_JOB_NAME": "variable", "SBATCH_TIMELIMIT": "2"}
    spec = slurm.submit("--time=3", "--begin=2040-01-01", "job.sh", env=env).get()["spec"]

    assert (spec["timeLimit"], spec["name"], spec["resources"]["memory"]) == (
        "3m",
        "variable",
        "1Gi",
    )
    assert spec["begin"].startswith(("2040-01-01", "2039-12-31"))


def test_every_form_of_begin_is_read_in_the_callers_zone(slurm):
    zone = ZoneInfo("Asia/Taipei")

    def expected(now):
        today = now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        day = timedelta(days=1)

        def next_at(hour, minute=0):
            time = today.replace(hour=hour, minute=minute)
            return time if time > now else time + day

        last_day = datetime(2040, 12, 31, tzinfo=zone)
        return {
            "now": now,
            "now+60": now + timedelta(seconds=60),
            "now+5minutes": now + timedelta(minutes=5),
            "now+1hour": now + timedelta(hours=1),
            "now+2days": now + 2 * day,
            "now+1week": now + 7 * day,
            "16:00": next_at(16),
            "16:30:00": next_at(16, 30),
            "4:30PM": next_at(16, 30),
            "midnight": next_at(0),
            "elevenses": next_at(11),
            "noon": next_at(12),
            "fika": next_at(15),
            "teatime": next_at(16),
            "today": today,
            "tomorrow": today + day,
            "123140": last_day,
            "12/31/40": last_day,
            "12.31.40": last_day,
            "2040-12-31": last_day,
            "2040-12-31T09:30": last_day.replace(hour=9, minute=30),
            "2040-12-31T09:30:15": last_day.replace(hour=9, minute=30, second=15),
        }

    for form in expected(datetime.now(UTC)):
        earliest = expected(datetime.now(UTC))[form].timestamp() - 1
        job = slurm.submit("-H", f"--begin={form}", "--wrap=true", env={"TZ": zone.key})
        latest = expected(datetime.now(UTC))[form].timestamp()
        assert earliest <= seconds(job.get()["spec"]["begin"]) <= latest, form


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--wrap=exit 7"], 7),
        (["--wrap=exit 137"], 137),
        (["--wrap=kill -9 $$"], 1),
        (["-a", "0-3", "--wrap=exit $SLURM_ARRAY_TASK_ID"], 3),
        (["-a", "0-3", "--wrap=[ $SLURM_ARRAY_TASK_ID = 0 ] && kill -9 $$; exit 2"], 2),
        (["-a", "0-3", "--wrap=true"], 0),
    ],
)
def test_wait_gives_slurms_exit_status(slurm, arguments, status):
    assert slurm.sbatch.attempt("--wait", *arguments).returncode == status


def test_wait_outlasts_a_hold_and_a_restart_of_the_server(server, slurm):
    with slurm.sbatch.spawn("-WH", "--parsable", f"--wrap={UNTIL_RELEASED}; exit 5") as waiting:
        job = Workload(server, int(waiting.stdout.readline()))
        job.post("resume")
        job.wait_for_log()
        server.kill()
        job.release()
        server.start()

        assert waiting.wait(PATIENCE) == 5


def test_wait_gives_1_for_a_cancelled_job(server, slurm):
    with slurm.sbatch.spawn("-W", "--parsable", f"--wrap={FOREVER}") as waiting:
        Workload(server, int(waiting.stdout.readline())).wait_for_log().post("stop")

        assert waiting.wait(PATIENCE) == 1


def test_test_only_submits_nothing(server, slurm):
    result = slurm.sbatch.attempt("--test-only", "-N2", "-c3", "--wrap=true")

    assert (result.returncode, result.stdout, server.list()) == (0, "", [])
    assert re.search(
        r"^sbatch: Job 0 to start at [-\d]+T[:\d]+ using 6 processors on nodes \S+ in partition "
        r"default$",
        result.stderr,
        re.MULTILINE,
    )
    assert slurm.sbatch.refused("--test-only", "-G9", "--wrap=true").startswith(
        "allocation failure"
    )


def test_bad_options_are_refused_in_slurms_words_with_its_status(server, slurm):
    for flags, status, words in [
        ("--bogus", 255, "sbatch: unrecognized option '--bogus'"),
        ("--tim=5", 255, "sbatch: option '--tim=5' is ambiguous"),
        ("-t abc", 255, "sbatch: error: Invalid --time specification"),
        ("--mem=1.5G", 255, "sbatch: error: Invalid --mem specification"),
        ("--begin=junk", 255, "sbatch: error: Invalid --begin specification"),
        ("--signal=FOO", 255, "sbatch: error: Invalid --signal specification"),
        ("-Nx", 255, 'sbatch: error: "x" is not a valid node count'),
        ("-n0", 1, 'sbatch: error: Invalid numeric value "0" for --ntasks.'),
        ("--mem=1G --mem-per-cpu=1G", 1, "sbatch: fatal: --mem, --mem-per-cpu, and"),
        ("-N2 -G1", 1, "sbatch: error: Invalid generic resource (gres) specification"),
        ("-N0", 1, FAILED + "Node count specification invalid"),
        ("-a 5-1", 1, FAILED + "Invalid job array specification"),
        ("-d junk", 1, FAILED + "Job dependency problem"),
        ("-d afterok:99999", 1, FAILED + "Job dependency problem"),
        ("-p nope", 1, FAILED + "Invalid partition name specified"),
        ("-w nope", 1, FAILED + "Invalid node name specified"),
        ("--gres=gpu:9", 1, NO_NODES),
        ("--mem=1T", 1, NO_NODES),
        ("-c 99", 1, NO_NODES),
        ("-N 99", 1, NO_NODES),
    ]:
        server.write("plain.sh", script())
        assert words in slurm.sbatch.refused(*flags.split(), "plain.sh", status=status), flags

        server.write("job.sh", script("-J first", flags))
        error = slurm.sbatch.refused("job.sh", status=status)
        assert words in error, flags
        assert "job.sh:3: " in error, flags
    assert server.list() == []


def test_a_hint_names_sbatchs_own_flag(slurm):
    assert "pass --partition=default" in slurm.sbatch.refused("-p", "nope", "--wrap=true")


def test_bad_scripts_are_refused_in_slurms_words(server, slurm):
    for text, words in [
        ("", "Batch script is empty!"),
        (" \n", "Batch script contains only whitespace!"),
        ("true\n", "This does not look like a batch script."),
        ("\ufeff#!/bin/sh\n", "byte order mark"),
        ("#!/bin/sh\r\ntrue\r\n", "Batch script contains DOS line breaks"),
        ("#!/bin/sh\n\0", "contain a NULL character"),
        (script("hetjob"), "heterogeneous"),
        (script("-J 'open"), "never closed"),
    ]:
        assert words in slurm.sbatch.refused(server.write("job.sh", text))
    assert "Invalid directive found in batch script: b" in slurm.sbatch.refused(
        stdin=script("-J a b"), status=255
    )
    assert slurm.sbatch.refused("gone.sh") == "sbatch: error: Unable to open file gone.sh\n"
    assert "not permitted with --wrap" in slurm.sbatch.refused("--wrap=true", "job.sh")


def test_what_would_fail_silently_is_refused_at_once(server, slurm):
    for text, named in [
        (script("-o logs/%j.out"), "logs"),
        (script("-e logs/err"), "logs"),
        (script("-o ."), "is a directory"),
        (script("-D nowhere"), "nowhere"),
        (script("-i missing.txt"), "missing.txt"),
        (script(first="#!/no/such/shell"), "/no/such/shell"),
        (script(first="#!/usr/bin/env no-such-shell"), "no-such-shell"),
    ]:
        error = slurm.sbatch.refused(server.write("job.sh", text).name)
        assert error.startswith(FAILED)
        assert named in error
    assert server.list() == []


def test_an_earlier_job_may_make_the_input(server, slurm):
    first = slurm.submit(f"--wrap={UNTIL_RELEASED}; echo made > in.txt")
    second = slurm.submit("-d", f"afterok:{first}", "-i", "in.txt", "--wrap=cat")
    first.release()

    assert second.output() == "made\n"


def test_patterns_name_files_and_directories_under_chdir(server, slurm):
    (server.work / "there").mkdir()
    slurm.sbatch("-WD", "there", "-a3-4", "-Jn", "-o%x/%A/%2a.out", "--wrap=pwd")

    assert server.lines_of("there/n/1/04.out") == [f"{server.work}/there"]


def test_without_a_server_the_controller_cannot_be_contacted(offline):
    assert FAILED + "Unable to contact slurm controller" in Slurm(offline).sbatch.refused(
        "--wrap=:"
    )


def test_export_chooses_the_variables(server, slurm):
    server.write("env0", "B=from\nfile\0")
    for flag, seen in [
        ("--export=ALL", "a b"),
        ("--export=NONE", "- -"),
        ("--export=NIL", "- -"),
        ("--export=A", "a -"),
        ("--export=B=1", "- 1"),
        ("--export=ALL,B=1", "a 1"),
        ("--export=B=1,ALL", "a b"),
        ("--export=A,B='x,y'", "a x,y"),
        ("--export-file=env0", "- from file"),
    ]:
        job = slurm.submit(flag, "--wrap=echo ${A--} ${B--}", env={"A": "a", "B": "b"})
        assert job.output() == seen + "\n", flag


def test_an_exported_function_reaches_the_job(server, slurm):
    server.write("job.sh", script("-o out", body="greet 'a  b'"))
    slurm.shell('greet() { echo "hello, $1"; }; export -f greet; sbatch -W job.sh')

    assert server.lines_of("out") == ["hello, a  b"]


@pytest.mark.parametrize(
    ("first", "before"), [("#!/bin/bash", f". {LMOD};"), ("#!/bin/bash -l", "")]
)
def test_module_load_works_in_a_job(server, slurm, first, before):
    require(LMOD.exists(), "lmod")
    server.write("modules/solver/1.2.lua", 'setenv("SOLVER", "1.2")')
    body = "module use $PWD/modules; module load solver; echo $SOLVER; sbatch --version"
    server.write("job.sh", script("-o out", "-e err", first=first, body=body))

    assert slurm.shell(f"{before} sbatch -W job.sh").returncode == 0, server.lines_of("err")
    assert server.lines_of("out")[-2:] == ["1.2", slurm.sbatch("--version").strip()]


def test_the_signal_comes_before_the_time_limit(slurm):
    body = "trap 'echo warned; exit' USR1; while :; do sleep 0.05; done"
    job = slurm.submit("-t1", "--signal=B:USR1@58", f"--wrap={body}")

    assert job.wait_for_log("warned").wait()["reason"] != "TimeLimit"


@pytest.mark.parametrize(("flag", "attempts"), [("--requeue", 2), ("--no-requeue", 1)])
def test_requeue_outlasts_the_loss_of_the_node(server, slurm, flag, attempts):
    job = slurm.submit(flag, f'--wrap=[ "$SLURM_RESTART_COUNT" ] && exit; echo $PPID; {FOREVER}')
    os.kill(int(job.wait_for_log().log().split()[0]), signal.SIGKILL)

    report = job.wait()
    assert report["attempt"] == attempts
    assert report["reason"] == (None if attempts == 2 else "NodeFailure")


def test_dependencies_reach_the_spec(slurm):
    first = slurm.submit("-H", "-a1-3", "--wrap=true")
    spec = slurm.submit("-d", f"after:{first}+2?afterany:{first}_3", "--wrap=true").get()["spec"]

    assert spec["dependsOnAny"]
    assert spec["dependsOn"] == [
        {"workload": str(first), "outcome": "start", "delay": "2m"},
        {"workload": f"{first}_3", "outcome": "any"},
    ]


def test_the_machine_may_be_named_but_not_excluded(server, slurm):
    name = server.node()["name"]

    assert slurm.sbatch.attempt("-W", "-w", name, "--wrap=true").stderr == ""
    assert "--exclude" in slurm.sbatch.attempt("-x", "gpu[01-04]", "--wrap=true").stderr
    assert NO_NODES in slurm.sbatch.refused("-x", name, "--wrap=true")


def test_gpus_are_a_total_over_the_nodes(start_server):
    job = Slurm(start_server(gpus=3)).submit("-N2", "-G3", "--wrap=echo $SLURM_GPUS $SLURM_NNODES")

    assert job.output() == "3 2\n"
    assert [len(pod["gpus"]) for pod in job.get()["pods"]] == [2, 1]


def test_uneven_nodes_take_only_what_is_asked_for_and_can_be_resized(server, slurm):
    job = slurm.submit("-N2", "-n3", "--wrap=echo $SLURM_TASKS_PER_NODE $SLURM_JOB_CPUS_PER_NODE")
    assert job.output() == "2,1 2,1\n"

    server.cli("update", job, "--cpus", "4")
    job.post("restart")
    assert job.output() == "2,1 4(x2)\n"


def test_a_job_submits_another_with_no_links_and_hands_down_no_options(server):
    server.write("child.sh", script("-o child.out", body="echo $SLURM_JOB_ID ${SLURM_NTASKS--}"))
    server.cli("sbatch", "-W", "-n2", "--wrap=sbatch -W child.sh")

    assert server.lines_of("child.out") == ["2 -"]


def test_from_another_machine_it_needs_a_directory_there(server):
    remote = Slurm(server, server.remote_cli())

    assert "drover submit -f" in remote.sbatch.refused("--wrap=true")
    job = remote.submit("-D", server.work, "--export=A=1", "--wrap=echo $A ${DROVER_TOKEN--}")
    assert job.output() == "1 -\n"


def test_shims_can_be_repeated_and_mend_their_own_links(offline):
    directory = offline.work / "new/bin"
    assert "is not on PATH" in offline.cli.attempt("shims", directory).stderr
    (directory / "srun").unlink()
    (directory / "srun").symlink_to("/moved/away/drover")

    result = offline.cli.attempt("shims", directory, env={"PATH": str(directory)})

    assert (result.returncode, result.stderr) == (0, "")
    assert {link.name: link.readlink() for link in directory.iterdir()} == dict.fromkeys(
        COMMANDS, offline.cli.binary
    )


@pytest.mark.parametrize("kind", ["file", "link"])
def test_shims_overwrite_nothing(offline, kind):
    theirs = offline.write("bin/sinfo", "real")
    if kind == "link":
        theirs.unlink()
        theirs.symlink_to("/opt/slurm/bin/sinfo")
    before = theirs.lstat()

    assert "sinfo" in offline.cli.refused("shims", "bin")
    assert list(theirs.parent.iterdir()) == [theirs]
    assert theirs.lstat().st_ino == before.st_ino


def test_shims_say_which_slurm_wins_on_path(offline):
    real = offline.write("slurm/sbatch", "#!/bin/sh\n")
    real.chmod(0o755)

    def warning(*path):
        return offline.cli.attempt("shims", "bin", env={"PATH": ":".join(map(str, path))}).stderr

    assert f"hide {real}" in warning(offline.work / "bin", real.parent)
    assert f"{real} comes earlier" in warning(real.parent, offline.work / "bin")


def test_help_lists_the_commands(offline):
    assert {*COMMANDS, "shims"} <= set(offline.cli("help").split())
