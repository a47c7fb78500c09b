"""What a workload's process is given."""

import os
import socket
from pathlib import Path

import pytest

from harness import Workload

AWKWARD = {
    "QUOTES": 'it\'s "quoted" `date` \\',
    "LINES_OF_TEXT": "one\ntwo\n",
    "DOLLARS": "$PATH:${HOME}:$(id)",
    "LIST": "a,b c=d  e",
    "WIDE": "模型 🐄",
    "EMPTY": "",
}


def environment_of(job):
    assert job.wait()["phase"] == "Completed"
    entries = os.fsdecode(job.log_bytes()).split("\0")[:-1]
    return dict(entry.split("=", 1) for entry in entries)


def flags_for(env):
    return [word for name, value in env.items() for word in ("-e", f"{name}={value}")]


@pytest.mark.parametrize("way", ["api", "flags", "captured", "tcp", "job script"])
def test_values_arrive_byte_for_byte(server, way):
    values = AWKWARD if way == "api" else {**AWKWARD, "RAW": os.fsdecode(b"\xff\xfe caf\xe9")}
    if way == "api":
        job = server.submit(["env", "-0"], env=values)
    elif way == "captured":
        job = server.submit_by_cli("--", "env", "-0", env=values)
    elif way == "job script":
        server.write("env.sbatch", "#!/bin/bash\n#SBATCH -J env\nenv -0\n")
        job = server.submit_by_cli("-f", "env.sbatch", env=values)
    else:
        cli = server.remote_cli() if way == "tcp" else server.cli
        job = server.submit_by_cli(*flags_for(values), "--", "env", "-0", cli=cli)

    seen = environment_of(job)
    assert {name: seen.get(name) for name in values} == values


def test_arguments_arrive_byte_for_byte(server):
    arguments = [*AWKWARD.values(), "--json", "*", os.fsdecode(b"\xff")]
    job = server.submit_by_cli("--", "printf", "%s\\0", *arguments)
    job.wait()

    assert os.fsdecode(job.log_bytes()).split("\0")[:-1] == arguments


def test_path_can_be_extended_in_the_command_or_by_the_callers_shell(server, cli):
    server.write("tools/greet", "#!/bin/sh\necho found\n").chmod(0o755)

    assert server.submit('PATH="$PATH:$PWD/tools"; greet').output() == "found\n"
    assert cli("run", "-e", f"PATH=/usr/bin:{server.work}/tools", "--", "greet") == "found\n"


def test_a_workload_is_told_who_and_where_it_is(server):
    job = server.submit(["env", "-0"], name="told", env={"DROVER_ID": "forged"})
    seen, report = environment_of(job), job.get()

    expected = {
        "DROVER_ID": str(job),
        "DROVER_PROJECT": "default",
        "DROVER_ATTEMPT": "1",
        "JOB_NAME": "told",
        "JOB_UUID": report["uuid"],
        "RUNAI_JOB_NAME": "told",
        "RUNAI_JOB_UUID": report["uuid"],
        "RUNAI_PROJECT": "default",
        "RUNAI_NUM_OF_GPUS": "0",
        "NODE_NAME": report["pods"][0]["node"],
        "CUDA_VISIBLE_DEVICES": "",
        "PYTHONUNBUFFERED": "1",
    }
    assert {name: seen.get(name) for name in expected} == expected
    assert socket.gethostname().startswith(seen["NODE_NAME"])
    assert not [name for name in seen if name.startswith("SLURM_")]


def test_a_local_cli_passes_on_its_directory_environment_and_umask(server, cli):
    command = ["--", "sh", "-c", "pwd; echo $KEPT $BEATEN; umask"]
    submit = cli.spawn(
        "submit", "-e", "BEATEN=flag", *command, env={"KEPT": "hush", "BEATEN": "b"}, umask=0o027
    )
    job = Workload(server, int(submit.communicate()[0]))

    assert job.output() == f"{server.work}\nhush flag\n0027\n"
    assert "hush" not in str(job.get()), "a captured environment is never reported"


def test_a_remote_cli_gets_a_new_directory_and_nobodys_environment(new_server):
    server = new_server(env={"PRIVATE": "of the server and of the client"}).configure().start()
    job = server.submit_by_cli("--", "env", "-0", cli=server.remote_cli())
    seen = environment_of(job)

    assert not {"PRIVATE", "DROVER_TOKEN"} & seen.keys()
    assert {"HOME", "USER", "PATH"} <= seen.keys()
    assert Path(job.get()["workDir"]).parent == server.home / "work"


def test_a_workload_inherits_no_descriptor_and_no_signal_setting(new_server):
    server = new_server().configure().start(wrapper=["nohup"])
    descriptors = server.submit(["ls", "/proc/self/fd"])
    signals = server.submit(["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"])

    assert descriptors.output().split() == ["0", "1", "2", "3"], "3 is the listing's own"
    assert [int(line.split()[1], 16) for line in signals.output().splitlines()] == [0, 0]
    assert server.submit(["cat"]).output() == ""


def test_one_pod_leaves_nothing_to_the_next(start_server):
    server = start_server(cpus=1)
    server.submit("echo first", env={"SECRET": "first"}).wait()

    assert server.submit('echo "${SECRET-unset}"').output() == "unset\n"
