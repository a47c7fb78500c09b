"""The runner inside a real Slurm job: variables, signals, several pods, requeues and exec."""

import os
import textwrap
from pathlib import Path

import pytest

from harness import FOREVER, PATIENCE, UNTIL_RELEASED, outcome, processes_using, wait_until
from terminal import Terminal

TWO_NODES = {"distributed": {"nodes": 2}}

# It and its child name each signal that they get. They are stubborn, unless given an argument.
LISTENER = """
import os, signal, sys
heard = {signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
name = "parent" if os.fork() else "child"
os.write(1, f"{name} ready\\n".encode())
while True:
    number = signal.sigwait(heard)
    os.write(1, f"{name} {signal.Signals(number).name}\\n".encode())
    if number == signal.SIGTERM and sys.argv[1:]:
        break
"""
LISTEN = ["/usr/bin/python3", "-c", LISTENER]


def submit_script(server, text, *flags, **options):
    path = server.write("job.sbatch", "#!/bin/bash\n" + textwrap.dedent(text))
    return server.submit_by_cli("-f", path, *flags, **options)


def wait_for_lines(job, line, count):
    wait_until(
        lambda: job.wait_for_log(line).log().count(line) >= count,
        lambda: f"{count} of {line!r} in {job.log()}",
    )
    return job


def heard_by(job, rank):
    return sorted(line for line in job.log(pod=rank).splitlines() if "SIG" in line)


def assert_slurm_says(lab, job, state, exit_code):
    def rows():
        return lab.sacct(job.get()["engineId"], "State,ExitCode")

    wait_until(lambda: rows() == [[state, exit_code]], lambda: f"{state} {exit_code} in {rows()}")


def test_a_pod_has_its_submitters_variables_and_slurms(slurm_server):
    script = """
        #SBATCH --nodes=2 --gpus-per-node=2 --array=4-4 --output=%A_%a.%j.%N.%2r.%%r
        echo $SLURM_JOB_ID $SLURM_ARRAY_JOB_ID $SLURM_ARRAY_TASK_ID $CUDA_VISIBLE_DEVICES
        echo $HOME ${SLURM_STEP_ID-none} ${DROVER_JOB_DIR-none} $(($SLURM_TASK_PID - $$))
        echo $DROVER_HOSTS $NODE_NAME $DROVER_ATTEMPT
        srun sh -c 'echo step $SLURM_STEP_ID $CUDA_VISIBLE_DEVICES'
    """
    inherited = {"SLURM_STEP_ID": "9", "SLURM_JOB_ID": "1", "CUDA_VISIBLE_DEVICES": "7"}
    array = submit_script(slurm_server, script, env=inherited)
    lines = array.run(4).output().splitlines()

    [real_id] = slurm_server.slurm_jobs()
    assert lines == [
        f"{real_id} {array} 4 0,1",
        f"{slurm_server.work} none none 0",
        "lab-1,lab-2 lab-1 1",
        *["step 0 0,1"] * 2,
    ]
    assert slurm_server.lines_of(f"{array}_4.{real_id}.lab-1.00.%r") == lines


def test_each_pod_has_the_gpus_of_all_the_tasks_that_its_script_asked_for(slurm_server):
    script = (
        "#SBATCH -N 2 --ntasks-per-node=3 --gpus-per-task=1\necho $HOSTNAME $CUDA_VISIBLE_DEVICES"
    )
    job = submit_script(slurm_server, script, "--framework", "pytorch")

    assert sorted(job.output().splitlines()) == ["[0] lab-1 0,1,2", "[1] lab-2 0,1,2"]


def test_a_pod_has_its_secret_files_and_a_copy_of_its_log(slurm_server):
    slurm_server.cli("secret", "set", "key", stdin="sesame")
    command = 'stat -c %a "$KEY"; wc -c < "$KEY"; echo "$KEY" > path'
    job = slurm_server.submit(command, secretFiles={"KEY": "key"}, workDir="")

    assert job.output() == "400\n6\n"
    directory = Path(job.get()["workDir"])
    assert (directory / "process_output.log").read_text() == job.log()
    assert not Path((directory / "path").read_text().strip()).exists()


def test_a_directory_that_the_node_does_not_see_is_a_launch_failure(slurm_server, lab):
    private = slurm_server.directory / "private"
    (private / "project").mkdir(parents=True)
    lab.hide(private)

    report = slurm_server.submit("true", workDir=str(private / "project")).wait()

    assert report["reason"] == "LaunchFailure"
    assert "does not see it, so submit from" in report["message"]


@pytest.mark.parametrize("nodes", [1, 2])
def test_signals_reach_their_recipients_once(slurm_server, lab, nodes):
    job = slurm_server.submit(LISTEN, distributed={"nodes": nodes}, gracePeriod="1s")
    wait_for_lines(job, "ready", 2 * nodes).wait_for("Running")

    job.post("signal", {"signal": "USR1", "to": "all"})
    wait_for_lines(job, "SIGUSR1", 2 * nodes)
    job.post("signal", {"signal": "TERM"})
    wait_for_lines(job, "SIGTERM", nodes)
    lab.run("scancel", "--batch", "--signal=USR2", job.get()["engineId"])
    wait_for_lines(job, "SIGUSR2", nodes)

    assert job.get()["phase"] == "Running"
    for rank in range(nodes):
        wanted = ["child SIGUSR1", "parent SIGTERM", "parent SIGUSR1", "parent SIGUSR2"]
        assert heard_by(job, rank) == wanted


@pytest.mark.parametrize("tracking", ["linuxproc", "pgid"])
def test_a_cancel_brings_each_process_one_term_then_kill(request, start_slurm_server, tracking):
    """With pgid, as with cgroups, Slurm's TERM reaches only the process that Slurm started."""
    settings = {"accounting": False, "ProctrackType": "proctrack/pgid"}
    own = request.getfixturevalue("new_lab")(**settings) if tracking == "pgid" else None
    server = start_slurm_server(own)
    jobs = {
        nodes: server.submit(LISTEN, distributed={"nodes": nodes}, gracePeriod="2s")
        for nodes in (1, 2)
    }
    for nodes, job in jobs.items():
        wait_for_lines(job, "ready", 2 * nodes).wait_for("Running")
        server.lab.run("scancel", job.get()["engineId"])

    for nodes, job in jobs.items():
        assert outcome(job.wait()) == ("Stopped", "Cancelled", 137)
        for rank in range(nodes):
            assert heard_by(job, rank) == ["child SIGTERM", "parent SIGTERM"]


def test_the_runners_time_limit_warns_and_then_stops_the_tasks_of_steps(slurm_server, lab):
    task = "trap 'echo warned' USR1; trap 'sleep 0.5; echo saved; exit 0' TERM"
    job = slurm_server.submit(
        f"{task}; while :; do sleep 0.1; done",
        distributed={"framework": "mpi", "nodes": 2},
        timeLimit="6s",
        timeLimitSignal={"signal": "USR1", "before": "2s", "to": "steps"},
    )

    assert job.wait()["reason"] == "TimeLimit"
    assert (job.log().count("warned"), job.log().count("saved")) == (2, 2)
    assert_slurm_says(lab, job, "FAILED", "1:0")


def test_the_first_failure_stops_the_other_pods_with_their_grace_period(slurm_server, lab):
    command = """
        if [ $DROVER_RANK = 1 ]; then until [ -e up ]; do sleep 0.05; done; exit 7; fi
        trap 'sleep 0.5; echo saved; exit 1' TERM
        touch up
        while :; do sleep 0.1; done
    """
    job = slurm_server.submit(command, **TWO_NODES)

    report = job.wait()
    assert outcome(report) == ("Failed", "NonZeroExit", 7)
    assert "Pod 1 failed first" in report["message"]
    assert "saved" in job.log(pod=0)
    assert_slurm_says(lab, job, "FAILED", "7:0")


def test_a_pod_whose_runner_is_killed_takes_the_others_with_it(slurm_server):
    command = (
        f'[ $DROVER_RANK = 1 ] && kill -9 $(cut -d " " -f 4 /proc/$PPID/stat) $PPID; {FOREVER}'
    )

    assert slurm_server.submit(command, **TWO_NODES).wait()["phase"] == "Failed"


def test_a_pod_that_serves_is_stopped_when_the_work_is_over(slurm_server, lab):
    roles = [{"name": "worker", "command": "echo $TF_CONFIG"}, {"name": "ps", "command": FOREVER}]
    job = slurm_server.submit("", distributed={"framework": "tensorflow", "roles": roles})

    assert '"ps":["lab-2:' in job.output()
    assert_slurm_says(lab, job, "COMPLETED", "0:0")


def test_the_batch_step_dies_of_the_commands_signal(slurm_server, lab):
    job = slurm_server.submit("kill -USR1 $$")

    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 138)
    assert_slurm_says(lab, job, "FAILED", "0:10")


def test_a_script_requeues_itself_and_the_next_attempt_appends(slurm_server, lab):
    script = """
        #SBATCH --requeue --output=out
        echo attempt $DROVER_ATTEMPT
        [ $DROVER_ATTEMPT = 1 ] && scontrol requeue $SLURM_JOB_ID && exec sleep 1000
        true
    """
    job = submit_script(slurm_server, script).wait_for_log("attempt 1")
    [real_id] = slurm_server.slurm_jobs()
    lab.wait_for_state(real_id, "PENDING")
    # Slurm fails a job that starts again within the second of its requeue.
    lab.run("scontrol", "update", f"JobId={real_id}", "StartTime=now+2")

    assert job.output() == "attempt 2\n"
    assert job.log(attempt=1) == "attempt 1\n"
    assert slurm_server.lines_of("out") == ["attempt 1", "attempt 2"]


def test_an_attempt_runs_once_however_often_its_script_does(slurm_server, lab):
    job = slurm_server.submit(f"echo once >> runs; {UNTIL_RELEASED}").wait_for_log()
    [[real_id, script]] = lab.squeue("%A %o")

    again = lab.attempt("srun", "--overlap", f"--jobid={real_id}", script)
    twin = lab.attempt("sbatch", "--wait", "--output=/dev/null", script)
    job.release()

    assert "pod 0 has been started before" in again.stderr
    assert (again.returncode, twin.returncode) == (1, 1)
    assert job.output() == "ready\n"
    assert slurm_server.lines_of("runs") == ["once"]


def test_exec_is_in_the_pod_and_carries_any_bytes(slurm_server, accounts):
    owner = slurm_server.used_by(accounts[0])
    job = owner.submit(FOREVER, env={"GIVEN": "this"}, resources={"gpus": 2}, **TWO_NODES)
    wait_for_lines(job, "ready", 2).wait_for("Running")
    command = (
        "pwd; echo $(id -un) $(hostname) $GIVEN $DROVER_RANK $CUDA_VISIBLE_DEVICES >&2; exit 5"
    )

    result = slurm_server.cli.attempt("exec", job, "--pod", 1, "--", "sh", "-c", command)
    assert (result.stdout, result.returncode) == (f"{slurm_server.work}\n", 5)
    assert result.stderr == f"{accounts[0]} lab-2 this 1 0,1\n"

    data = os.urandom(3_000_000)
    with slurm_server.write("data", data).open("rb") as source:
        client = slurm_server.cli.spawn("exec", job, "--", "cat", stdin=source)
        assert client.communicate(timeout=PATIENCE)[0] == data
    assert client.returncode == 0


def test_a_shell_on_another_node_of_a_script_is_a_real_terminal(slurm_server):
    script = f"#SBATCH --nodes=2 --gpus=12\n{FOREVER}"
    job = submit_script(slurm_server, script).wait_for_log()
    job.wait_for("Running")

    with Terminal(slurm_server.cli, "shell", job, "--pod", 1, columns=97) as terminal:
        terminal.type('echo "[$(stty size) $(hostname) $CUDA_VISIBLE_DEVICES]"\n')
        terminal.expect("[24 97 lab-2 0,1,2,3]")
        terminal.type('until [ "$(stty size)" = "40 120" ]; do sleep 0.05; done; echo re""sized\n')
        terminal.resize(40, 120)
        terminal.expect("resized")
        terminal.type("exit 9\n")

        assert terminal.wait() == 9


def test_exec_ends_with_its_client_and_tells_of_sruns_refusal(start_slurm_server, lab):
    server = start_slurm_server(wrapped=True)
    job = server.submit(FOREVER).wait_for_log()
    job.wait_for("Running")
    place = server.work / "place"
    place.mkdir()

    command = ["sh", "-c", "cd place; setsid sleep 1000 & echo up; wait"]
    with server.cli.following("exec", job, "--", *command) as (_, seen):
        wait_until(seen, "the command")
        assert processes_using(place)
    wait_until(lambda: not processes_using(place), "the command to end")
    wait_until(lambda: len(lab.squeue("%i", "--steps")) == 1, "the batch step to be the only one")

    server.commands.intercept("srun", 'echo "a prolog says hello"')
    assert server.cli("exec", job, "--", "echo", "clean") == "clean\n"
    server.commands.intercept("srun", 'shift; exec "$real" --jobid=1 "$@"')
    assert "Invalid job id" in server.cli.refused("exec", job, "--", "true", status=126)
