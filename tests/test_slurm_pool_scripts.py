"""Job scripts, options for Slurm, and Drover's own Slurm commands, on a Slurm pool."""

import pytest

from harness import wait_until
from slurm_shims import Slurm

IDLE = "--time-min=1"  # Harmless to any job, and of no effect on a local pool.


def script(*directives, body="true"):
    return "".join(["#!/bin/sh\n", *(f"#SBATCH {line}\n" for line in directives), body, "\n"])


def in_slurm(lab, job):
    """What the real scontrol says of a workload's job."""
    number = wait_until(lambda: job.get()["engineId"], lambda: f"an engineId in {job.get()}")
    words = lab.run("scontrol", "--oneliner", "show", "job", number).split()
    return dict(word.split("=", 1) for word in words if "=" in word)


def picked(record, wanted):
    return {key: record.get(key) for key in wanted}


def test_a_scripts_options_reach_slurm_with_no_warning(slurm_server, lab):
    text = script(
        "-J site -p short -t 5 --constraint=fast --exclude lab-2 --nice=7 --comment=mine",
        "-N 1-2 -n 2 -c 3 --gpus-per-task=1 --mem-per-cpu=100 --qos=normal",
    )

    result = Slurm(slurm_server).sbatch.attempt(slurm_server.write("job.sh", text))

    assert (result.returncode, result.stderr) == (0, "")
    job = slurm_server.submit_by_cli("-f", "job.sh", "--slurm-option=--nice=9")
    assert job.wait()["phase"] == "Completed"
    wanted = {
        "JobName": "site",
        "Partition": "short",
        "TimeLimit": "00:05:00",
        "Features": "fast",
        "ExcNodeList": "lab-2",
        "Nice": "9",
        "Comment": "mine",
        "NumTasks": "2",
        "CPUs/Task": "3",
        "TresPerTask": "gres:gpu:1",
        "MinMemoryCPU": "100M",
    }
    assert picked(in_slurm(lab, job), wanted) == wanted


def test_flags_resize_a_script_and_plain_work_takes_slurm_options(slurm_server, lab):
    slurm_server.write("job.sh", script("--ntasks-per-node=2 --gres=gpu:1 --mem=300M"))

    resized = slurm_server.submit_by_cli("-f", "job.sh", "--nodes=2", "--cpus=6", "-g", "2")
    plain = slurm_server.submit_by_cli("--slurm-option=--nodelist=lab-2", "--", "hostname")

    assert resized.wait()["phase"] == "Completed"
    wanted = {"NumNodes": "2", "NumCPUs": "12", "NumTasks": "4", "TresPerNode": "gres:gpu:2"}
    assert picked(in_slurm(lab, resized), wanted) == wanted
    assert plain.output() == "lab-2\n"
    refusal = slurm_server.cli.refused("submit", "--slurm-option=--part=x", "--", "true", status=2)
    assert "--slurm-option: " in refusal and "use the field queue" in refusal


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--constraint=nosuch", "Invalid feature specification"),
        ("--nodelist=nosuch", "Invalid node name specified"),
        ("--site-plugin=on", "unrecognized option '--site-plugin=on'"),
    ],
)
def test_slurm_judges_what_it_is_passed(slurm_server, option, words):
    path = slurm_server.write("job.sh", script(option))

    for refusal in (
        Slurm(slurm_server).sbatch.refused(path),
        slurm_server.cli.refused("submit", "-f", path),
    ):
        assert words in refusal
        assert "no effect" not in refusal and "not an option" not in refusal
    assert slurm_server.list() == []


def test_sbatch_prints_slurms_refusal_as_slurms_own_would(slurm_server, lab):
    words = ["--constraint=nosuch", "--wrap", "true"]

    assert Slurm(slurm_server).sbatch.refused(*words) == lab.attempt("sbatch", *words).stderr


def test_a_local_pool_beside_slurms_keeps_its_warnings_and_refusals(start_slurm_server):
    queues = [{"name": "far", "pools": ["cluster"]}, {"name": "near", "pools": ["local"]}]
    server = start_slurm_server(local={}, queues=queues)
    slurm = Slurm(server)
    known, unknown = (server.write(f"{n}.sh", script(o)) for n, o in enumerate((IDLE, "--ssd")))

    assert slurm.sbatch.attempt("-t5", known).stderr == ""
    assert "--time-min has no effect here" in slurm.sbatch.attempt("-pnear", known).stderr
    for arguments in ([unknown], ["--ssd", known]):
        assert "unrecognized option '--ssd'" in slurm.sbatch.refused(
            "-pnear", *arguments, status=255
        )
    for command in (["submit", "--queue=near", "-f"], ["check"]):
        assert '1.sh:2: "--ssd" is not an option' in server.cli.refused(*command, unknown)
    assert slurm.srun("-pnear", "echo", "here") == "here\n"


def test_the_shims_give_way_to_slurm_inside_its_allocations(slurm_server, lab):
    slurm = Slurm(slurm_server)
    body = f"PATH={slurm.bin}:$PATH; srun hostname | sort; squeue -h -j $SLURM_JOB_ID -o %A"
    path = slurm_server.write("job.sh", script("-N2", body=body))

    job = slurm.submit(path)
    assert job.output().split() == ["lab-1", "lab-2", job.get()["engineId"]]

    number = lab.sbatch("--wait", "-o", slurm_server.work / "straight.out", path)
    assert slurm_server.lines_of("straight.out") == ["lab-1", "lab-2", number]


def test_the_shims_show_and_cancel_jobs_on_slurm(slurm_server, lab):
    slurm = Slurm(slurm_server)
    straight = lab.sbatch("-J", "straight", "-N2", "--exclusive", "--wrap", "sleep 1000")

    def shows(*rows):
        def read():
            return sorted(slurm.squeue("-h", "-o", "%j %T %D %R").splitlines())

        wait_until(lambda: read() == list(rows), lambda: f"{rows} in {read()}")

    shows("straight RUNNING 2 lab-[1-2]")
    job = slurm.submit("-J", "ours", "--wrap", "true")
    shows("ours PENDING 1 (Resources)", "straight RUNNING 2 lab-[1-2]")
    assert " NodeList=\n" in slurm.scontrol("show", "job", job)
    assert "JobState=RUNNING" in slurm.scontrol("show", "job")

    lab.run("scontrol", "hold", job.get()["engineId"])
    shows("ours PENDING 1 (JobHeldAdmin)", "straight RUNNING 2 lab-[1-2]")
    lab.run("scontrol", "release", job.get()["engineId"])

    lab.run("scontrol", "suspend", straight)
    wait_until(lambda: "straight S\n" in slurm.squeue("-h", "-o", "%j %t"), "the suspension")
    slurm.scancel("--name=straight")

    shows()
    states = slurm.sacct("-X", "-n", "-P", "-o", "JobName,State").splitlines()
    assert sorted(row.split()[0] for row in states) == ["ours|COMPLETED", "straight|CANCELLED"]


def test_drovers_srun_and_salloc_refuse_a_slurm_pool(slurm_server):
    slurm = Slurm(slurm_server)
    job = slurm_server.submit("echo ready; sleep 1000").wait_for_log()

    for refusal in (slurm.srun.refused("true"), slurm.salloc.refused("true")):
        assert "srun and salloc" in refusal and "Slurm's own" in refusal
    assert job.get()["engineId"] in slurm.srun.refused(f"--jobid={job}", "true")
    assert [each["id"] for each in slurm_server.list()] == [job.id]
