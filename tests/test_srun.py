"""srun and salloc: steps in a job, and allocations from outside one."""

import contextlib
import os
import signal
import subprocess

import pytest

from harness import PATIENCE, Cli, Workload, is_alive, outcome, wait_until
from slurm_shims import Slurm
from terminal import Terminal

TWO_BY_TWO = ("--nodes=2", "--ntasks-per-node=2")
WHERE = "echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID"
SHOW_GPUS = ("sh", "-c", 'echo "[$CUDA_VISIBLE_DEVICES]"')
UNTIL_GO = "echo $$ >> started; until [ -e go ]; do sleep 0.05; done"


@pytest.fixture
def server(start_server):
    return start_server(gpus=4)


@pytest.fixture
def slurm(server):
    return Slurm(server)


def allocate(slurm, *options):
    """A job that lasts, and an srun that is inside it, as in a shell of salloc."""
    job = slurm.submit(*options, "--wrap", "env -0 > e.new; mv e.new e; exec sleep 1000")
    path = slurm.server.work / "e"
    wait_until(path.exists, "the job's variables")
    variables = dict(entry.split("=", 1) for entry in path.read_text().split("\0") if entry)
    return job, Cli(slurm.bin / "srun", slurm.server.work, variables)


@contextlib.contextmanager
def running(command, *arguments, **streams):
    with command.spawn(*arguments, stderr=subprocess.PIPE, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def started(server, count):
    wait_until(lambda: len(server.lines_of("started")) >= count, f"{count} tasks")
    return [int(pid) for pid in server.lines_of("started")]


def lines(text):
    return sorted(text.splitlines())


def steps_of(job):
    return [(step["name"], step["phase"], step["exitCode"]) for step in job.get("steps")["steps"]]


def latest(server):
    return Workload(server, max(report["id"] for report in wait_until(server.list, "a job")))


def test_tasks_are_laid_out_over_the_nodes(slurm):
    job, srun = allocate(slurm, *TWO_BY_TWO)
    first, second = (pod["host"] for pod in job.get()["pods"])
    node = ("printenv", "SLURMD_NODENAME")

    assert lines(srun("sh", "-c", WHERE)) == ["0 0 0", "1 1 0", "2 0 1", "3 1 1"]
    assert lines(srun("-m", "cyclic", "sh", "-c", WHERE)) == ["0 0 0", "1 0 1", "2 1 0", "3 1 1"]
    assert lines(srun("-l", "-n2", *node)) == [f"0: {first}", f"1: {second}"]
    for choice in (("-w", second), ("-x", first), ("-r1",)):
        assert srun("-N1", "-n1", *choice, *node) == f"{second}\n"


def test_a_node_can_have_hundreds_of_tasks(slurm):
    ranks = slurm.srun("--overcommit", "-n300", "printenv", "SLURM_PROCID").split()

    assert sorted(map(int, ranks)) == list(range(300))


def test_a_task_knows_its_step(slurm):
    _, srun = allocate(slurm, "-N2", "-n2", "-c2")
    srun("true")
    seen = dict(line.split("=", 1) for line in srun("-N1", "-n1", "-c1", "env").splitlines())

    wanted = {"STEP_ID": "1", "NTASKS": "1", "NNODES": "1", "JOB_NUM_NODES": "2", "GTIDS": "0"}
    wanted |= {"STEP_NUM_TASKS": "1", "CPUS_PER_TASK": "1", "CPUS_ON_NODE": "1"}
    assert {name: seen.get(f"SLURM_{name}") for name in wanted} == wanted
    assert srun("-N1", "-n1", "sh", "-c", "echo $(($$ - SLURM_TASK_PID))") == "0\n"


def test_tasks_see_only_their_own_gpus(slurm):
    _, srun = allocate(slurm, *TWO_BY_TWO, "--gres=gpu:2")

    assert lines(srun(*SHOW_GPUS)) == ["[0,1]", "[0,1]", "[2,3]", "[2,3]"]
    assert lines(srun("--gpus-per-task=1", *SHOW_GPUS)) == ["[0]", "[1]", "[2]", "[3]"]
    assert lines(srun("--gpu-bind=map_gpu:1", *SHOW_GPUS)) == ["[1]", "[1]", "[3]", "[3]"]
    assert lines(srun("--gres=none", *SHOW_GPUS)) == ["[]"] * 4
    assert "Invalid generic resource" in srun.refused("--gres=gpu:3", "true")


def test_steps_run_together_and_the_next_waits_for_room(slurm, server):
    job, srun = allocate(slurm, "-n2", "--gres=gpu:2")
    share = ("-n1", "--exact", "--gpus=1", "sh", "-c", f"echo $CUDA_VISIBLE_DEVICES; {UNTIL_GO}")
    with running(srun, *share) as first, running(srun, *share) as second:
        started(server, 2)
        assert "Requested nodes are busy" in srun.refused("-I", "true")
        assert srun("--overlap", "-n1", "echo", "beside") == "beside\n"
        with running(srun, "echo", "third") as third:
            assert "temporarily disabled" in third.stderr.readline()
            assert [phase for _, phase, _ in steps_of(job)] == ["Running", "Running", "Completed"]
            server.write("go", "")

            assert third.communicate(timeout=PATIENCE)[0] == "third\nthird\n"
        assert {first.stdout.read(), second.stdout.read()} == {"0\n", "1\n"}


def test_a_killed_srun_takes_its_tasks_along_and_frees_its_room(slurm, server):
    job, srun = allocate(slurm, "-N2")
    with running(srun, "sh", "-c", UNTIL_GO) as process:
        tasks = started(server, 2)
        process.kill()

    wait_until(lambda: not any(map(is_alive, tasks)), "the end of the tasks")
    srun("true")
    assert steps_of(job) == [("sh", "Stopped", None), ("true", "Completed", 0)]


def test_the_status_is_the_worst_of_the_tasks(slurm):
    job, srun = allocate(slurm, "-n3")

    assert "task 2: Exited with exit code 2" in srun.refused(
        "sh", "-c", "exit $SLURM_PROCID", status=2
    )
    assert "task 0: Killed" in srun.refused("-n1", "sh", "-c", "kill -9 $$", status=137)
    assert "execve(): nosuch: No such file" in srun.refused("-n1", "-J", "x", "nosuch", status=2)
    assert steps_of(job) == [("sh", "Failed", 2), ("sh", "Failed", 137), ("x", "Failed", 2)]


def test_one_task_can_end_the_others(slurm):
    job, srun = allocate(slurm, "-N2")
    script = "[ $SLURM_PROCID = 1 ] && exit {}; exec sleep 1000"

    assert "task 0: Terminated" in srun.refused("-K", "sh", "-c", script.format(3), status=143)
    assert steps_of(job) == [("sh", "Failed", 3)]
    assert "FAILED|3:0" in slurm.sacct("-nP", "-o", "State,ExitCode", "-j", f"{job.id}.0")
    assert "First task exited 1s ago" in srun.refused(
        "-W1", "sh", "-c", script.format(0), status=137
    )


def test_input_reaches_all_tasks_or_one(slurm, server):
    _, srun = allocate(slurm, "-N2")
    server.write("in.0", "zero\n")
    server.write("in.1", "one\n")
    long = "0123456789\n" * 300_000

    assert lines(srun("-l", "cat", stdin="in\n")) == ["0: in", "1: in"]
    assert srun("-l", "-i", "1", "cat", stdin="in\n") == "1: in\n"
    assert srun("-i", "none", "cat", stdin="in\n") == ""
    assert lines(srun("-l", "-i", "in.%t", "cat")) == ["0: zero", "1: one"]
    assert srun("cat", stdin=long) == long * 2
    assert srun("true", stdin=long) == ""


def test_output_goes_to_files_by_pattern(slurm, server):
    job, srun = allocate(slurm, "-N2")
    both = ("sh", "-c", "echo out $SLURM_PROCID; echo err >&2")
    srun("-o", "o.%J.%2t", "-e", "e.%s", *both)
    srun("-l", "-o", "all", "-e", "none", *both)
    srun("-l", "--open-mode=append", "-o", "e.0", "-e", "none", *both)

    assert server.lines_of(f"o.{job}.0.01") == ["out 1"]
    assert sorted(server.lines_of("e.0")) == ["0: out 0", "1: out 1", "err", "err"]
    assert "Could not open stdout file" in srun.refused("-o", "no/file", "true")
    assert "no/0" in srun.refused("-o", "no/%t", "true")


def test_any_bytes_pass_unchanged(slurm, server):
    _, srun = allocate(slurm)
    content = server.write("data", os.urandom(3_000_000)).read_bytes()

    assert srun("cat", "data", text=False) == content
    assert srun("--unbuffered", "cat", "data", text=False) == content


def test_a_slow_reader_holds_the_tasks_back_but_not_signals(slurm, server):
    _, srun = allocate(slurm)
    flood = "echo $$ >> started; head -c 100000000 /dev/zero; touch all-written"
    with running(srun, "sh", "-c", flood) as process:
        (task,) = started(server, 1)
        process.stdout.read(1_000_000)
        process.terminate()

        assert process.wait(PATIENCE) == 137
    assert not is_alive(task)
    assert not (server.work / "all-written").exists()


def test_a_reader_that_leaves_ends_the_step(slurm):
    assert slurm.shell("srun yes | head -1").stdout == "y\n"


def test_export_and_chdir(slurm, server):
    _, srun = allocate(slurm)
    show = ("/bin/sh", "-c", 'echo "$A,$B,$SLURM_PROCID"')
    (server.work / "sub").mkdir()

    assert srun(*show, env={"A": "1"}) == "1,,0\n"
    assert srun("--export=NONE", *show, env={"A": "1"}) == ",,0\n"
    assert srun("--export=ALL,B=2", *show, env={"A": "1"}) == "1,2,0\n"
    assert srun(*show, env={"A": "1", "B": "2", "SRUN_EXPORT_ENV": "B"}) == ",2,0\n"
    assert srun("-D", "sub", "pwd") == f"{server.work}/sub\n"
    assert "couldn't chdir" in srun.refused("-D", "nowhere", "pwd")


def test_a_program_is_also_sought_in_the_working_directory(slurm, server):
    for name in ("mine", "echo"):
        server.write(name, "#!/bin/sh\necho from here\n").chmod(0o755)

    assert slurm.srun("mine") == "from here\n"
    assert slurm.srun("echo", "from the PATH") == "from the PATH\n"


def test_multi_prog(slurm, server):
    _, srun = allocate(slurm, "-n3")
    server.write("roles", "0 echo lead\n1-2 echo work %t %o\n")

    assert lines(srun("--multi-prog", "roles")) == ["lead", "work 1 0", "work 2 1"]
    assert "roles:2" in srun.refused("-n2", "--multi-prog", "roles")


def test_no_option_is_dropped_silently(slurm):
    _, srun = allocate(slurm)

    warnings = srun.attempt("--cpu-bind=cores", "--mem=1G", "-p", "x", "true").stderr
    assert all(f"--{name} has no effect" in warnings for name in ("cpu-bind", "mem", "partition"))
    assert srun.attempt("--cpu-bind=none", "true").stderr == ""
    assert "unrecognized option '--bogus'" in srun.refused("--bogus", "true", status=255)
    assert "Invalid --distribution" in srun.refused("-m", "odd", "true", status=255)
    assert 'Invalid numeric value "0" for --ntasks' in srun.refused("-n0", "true")
    assert "More processors requested" in srun.refused("-n2", "true")
    assert "No command given" in srun.refused()
    assert "Invalid job id" in srun.refused("--jobid=999", "true")


def test_signals_are_passed_on_and_term_ends_the_step(slurm, server):
    job, srun = allocate(slurm, "-N2")
    with running(srun, "bash", "-c", f"trap 'echo got' USR1; {UNTIL_GO}") as process:
        started(server, 2)
        process.send_signal(signal.SIGUSR1)
        assert process.stdout.readline() + process.stdout.readline() == "got\ngot\n"
        process.terminate()

        assert "forcing job termination" in process.communicate(timeout=PATIENCE)[1]
        assert process.returncode == 137
    assert steps_of(job) == [("bash", "Stopped", 137)]


def test_the_first_interrupt_only_reports(slurm, server):
    _, srun = allocate(slurm, "-n2")
    with Terminal(srun, "sh", "-c", UNTIL_GO) as terminal:
        started(server, 2)
        terminal.type("\x03")
        terminal.expect("tasks 0-1: running")
        wait_until(
            lambda: terminal.type("\x03") or "sending Ctrl-C" in terminal.screen(), "an abort"
        )

        assert terminal.wait() in (130, 137)


COUNTS_SIGNALS = """
import os, signal, sys, time
seen = []
signal.signal(getattr(signal, sys.argv[1]), lambda *_: seen.append(time.monotonic()))
open("started", "a").write(f"{os.getpid()}\\n")
while not seen or time.monotonic() < seen[0] + 1.5:
    time.sleep(0.02)
print("signals:", len(seen))
"""


@pytest.mark.parametrize("script", ["{}; true", "exec {}", "trap 'kill $!; wait' TERM; {} & wait"])
def test_a_stop_gives_each_task_one_term_and_its_time(slurm, server, script):
    server.write("count.py", COUNTS_SIGNALS)
    job = slurm.submit("-N2", "--wrap", script.format("srun python3 count.py SIGTERM"))
    started(server, 2)
    server.cli("stop", job)

    assert job.wait()["phase"] == "Stopped"
    assert job.log().count("signals: 1\n") == 2, job.log()
    assert steps_of(job) == [("python3", "Stopped", 0)]


@pytest.mark.parametrize("flags", [(), ("--full",), ("--batch",)])
def test_a_signal_for_the_job_reaches_each_task_once(slurm, server, flags):
    server.write("count.py", COUNTS_SIGNALS)
    job = slurm.submit("-N2", "--wrap", "exec srun python3 count.py SIGUSR1")
    started(server, 2)
    slurm.scancel("--signal=USR1", *flags, job)

    assert job.output() == "signals: 1\n" * 2


def test_one_step_can_be_cancelled(slurm, server):
    job, srun = allocate(slurm, "-n2")
    with running(srun, "-n1", "sh", "-c", UNTIL_GO) as first:
        started(server, 1)
        with running(srun, "-n1", "sh", "-c", UNTIL_GO):
            started(server, 2)
            slurm.scancel(f"{job}.0")

            assert first.wait(PATIENCE) == 137
            assert steps_of(job) == [("sh", "Stopped", 137), ("sh", "Running", None)]


def test_a_step_outlives_the_server(slurm, server):
    job = slurm.submit("-N2", "--wrap", f"srun sh -c '{UNTIL_GO}; echo on'; srun touch again")
    started(server, 2)
    server.kill()
    server.write("go", "")
    wait_until((server.work / "again").exists, "a step that starts with no server")
    server.start()

    assert job.output() == "on\non\n"
    assert steps_of(job) == [("sh", "Completed", 0), ("touch", "Completed", 0)]
    assert "touch" in server.cli("steps", job)


def test_an_allocation_outlives_the_server(slurm, server):
    with running(slurm.srun, "-N2", "sh", "-c", f"{UNTIL_GO}; echo on") as process:
        started(server, 2)
        server.kill()
        server.start()
        server.write("go", "")

        assert process.communicate(timeout=PATIENCE) == ("on\non\n", "")
    assert latest(server).wait()["phase"] == "Completed"


def test_nonsense_in_the_books_harms_nothing(slurm):
    job, srun = allocate(slurm)
    srun("true")
    with open(f"{srun.env['DROVER_JOB_DIR']}/steps", "ab") as books:
        books.write(b"[" * 100_000 + b'\n{"id": 1e99}\n\0\xff{"phase": "Runn')
    srun("-J", "\x1b[2J", "true")

    assert steps_of(job) == [("true", "Completed", 0), ("\x1b[2J", "Completed", 0)]
    assert "\x1b" not in slurm.server.cli("steps", job)


def test_only_the_owner_may_start_or_list_steps(slurm, server, accounts):
    job, _ = allocate(slurm)
    stranger = server.cli_as(accounts[0])

    assert "permission denied" in stranger.refused("srun", f"--jobid={job}", "--overlap", "true")
    assert stranger.refused("steps", job)


def test_a_step_can_join_a_job_from_outside(slurm, server):
    job, _ = allocate(slurm, *TWO_BY_TWO, "--gres=gpu:1")

    for cli in (server.cli, server.remote_cli()):
        assert lines(cli("srun", f"--jobid={job}", *SHOW_GPUS)) == ["[0]", "[1]"]


def test_outside_a_job_srun_allocates_and_the_job_shows_the_outcome(slurm, server):
    assert lines(slurm.srun("-N2", "--gpus-per-node=1", *SHOW_GPUS)) == ["[0]", "[1]"]
    assert outcome(latest(server).wait()) == ("Completed", None, 0)

    slurm.srun.refused("sh", "-c", "exit 3", status=3)
    assert outcome(latest(server).wait()) == ("Failed", "NonZeroExit", 3)
    assert not list(server.work.glob("slurm-*"))


def test_from_another_machine_the_callers_variables_stay_behind(server):
    show = ("sh", "-c", 'cat; echo "$A,$B,$DROVER_TOKEN"')
    output = server.remote_cli()("srun", "--export=ALL,B=2", *show, env={"A": "1"}, stdin="in\n")

    assert output == "in\n,2,\n"


def test_srun_waits_its_turn(slurm, server):
    job, _ = allocate(slurm, "--gres=gpu:4")
    assert "Requested nodes are busy" in slurm.srun.refused("-I", "-G1", "true")

    with running(slurm.srun, "-G1", "echo", "mine") as process:
        assert "queued and waiting for resources" in process.stderr.readline()
        server.cli("stop", job)

        assert "has been allocated resources" in process.stderr.readline()
        assert process.stdout.read() == "mine\n"


@pytest.mark.parametrize("command", ["srun", "salloc"])
@pytest.mark.parametrize("phase", ["Pending", "Running"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_an_allocation_ends_with_its_client(slurm, server, command, phase, number):
    begin = "now+1hour" if phase == "Pending" else "now"
    with running(getattr(slurm, command), f"--begin={begin}", "sh", "-c", UNTIL_GO) as process:
        if phase == "Running":
            started(server, 1)
        else:
            assert "job" in process.stderr.readline()
        process.send_signal(number)
        report = latest(server).wait()
        server.write("go", "")

    passed_on = (command, phase, number) == ("salloc", "Running", signal.SIGTERM)
    assert report["phase"] == ("Failed" if passed_on else "Stopped")


@pytest.mark.parametrize("command", [("srun",), ("salloc", "--kill-command")])
def test_an_allocation_that_runs_out_of_time_says_so(start_server, command):
    server = start_server(queues=[{"name": "brief", "maxTime": "3s"}])

    assert server.cli.attempt(*command, "sleep", "1000").returncode != 0
    assert outcome(latest(server).wait())[:2] == ("Failed", "TimeLimit")


def test_closed_standard_streams_are_no_trouble(slurm):
    assert slurm.shell("srun cat <&- && srun echo lost >&- 2>&- && echo fine").stdout == "fine\n"


def test_pty_gives_a_terminal(slurm, server):
    with Terminal(slurm.srun, "-G1", "--pty", "bash", "--norc", columns=91) as terminal:
        terminal.type("echo $((6 * 7)) $(stty size) $CUDA_VISIBLE_DEVICES\n")
        terminal.expect("42 24 91 0")
        terminal.resize(30, 100)
        wait_until(
            lambda: terminal.type("stty size\n") or "30 100" in terminal.screen(), "a resize"
        )
        terminal.type("exit 5\n")

        assert terminal.wait() == 5
        assert terminal.is_as_it_was()


def test_a_stop_ends_a_shell(slurm, server):
    with Terminal(slurm.srun, "--pty", "bash", "--norc") as terminal:
        terminal.type("echo $((6 * 7))\n")
        terminal.expect("42")
        server.cli("stop", latest(server))

        assert terminal.wait() == 129


def test_salloc_runs_a_command_with_the_jobs_variables(slurm, server):
    for cli in (server.cli, server.remote_cli()):
        line = f"echo $SLURM_NNODES; {slurm.bin}/srun sh -c '{WHERE}' | sort; exit 4"
        result = cli.attempt("salloc", "-N2", "sh", "-c", line)
        job = latest(server)

        assert (result.returncode, result.stdout) == (4, "2\n0 0 0\n1 0 1\n")
        assert result.stderr.splitlines() == [
            f"salloc: Granted job allocation {job}",
            f"salloc: Relinquishing job allocation {job}",
        ]
        assert outcome(job.wait()) == ("Failed", "NonZeroExit", 4)


def test_from_another_machine_salloc_outlives_the_server(slurm, server):
    port = server.url.rsplit(":", 1)[1].strip("/")
    line = f"{UNTIL_GO}; {slurm.bin}/srun echo on"
    with running(server.remote_cli(), "salloc", "sh", "-c", line) as process:
        started(server, 1)
        server.kill()
        server.start("--listen", f"127.0.0.1:{port}")
        server.write("go", "")

        assert process.communicate(timeout=PATIENCE)[0] == "on\n"
    assert latest(server).wait()["phase"] == "Completed"


def test_salloc_tells_of_a_revoked_allocation(slurm, server):
    with running(slurm.salloc, "--kill-command", "sh", "-c", UNTIL_GO) as process:
        started(server, 1)
        server.cli("stop", latest(server))

        assert "has been revoked" in process.communicate(timeout=PATIENCE)[1]


def test_no_shell_leaves_the_allocation(slurm, server):
    slurm.salloc("--no-shell", "-N2")
    job = latest(server)

    assert slurm.srun(f"--jobid={job}", "printenv", "SLURM_JOB_ID") == f"{job}\n" * 2
    assert job.get()["phase"] == "Running"
