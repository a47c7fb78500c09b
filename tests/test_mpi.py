"""One MPI world over several pods, with the distribution's Open MPI."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Workload, require
from slurm_shims import Slurm

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
TWO_NODES = ("--nodes=2", "--ntasks-per-node=2", "--gres=gpu:1")


@pytest.fixture(scope="session")
def program(binary):
    require(shutil.which("mpicc") and shutil.which("mpirun"), "Open MPI")
    path = binary.parent / "all_reduce"
    subprocess.run(["mpicc", Path(__file__).with_name("all_reduce.c"), "-o", path], check=True)
    return path


@pytest.fixture
def server(new_server):
    return new_server(env=AS_ROOT).configure(gpus=2).start()


@pytest.fixture(params=["own account", "ordinary account"])
def any_server(request, new_server):
    """Under root the pods have host names of their own, and otherwise addresses for names."""
    account = request.getfixturevalue("accounts")[0] if "ordinary" in request.param else None
    server = new_server(account=account, env=AS_ROOT).configure(gpus=2).start()
    server.directory.chmod(0o777)  # For the shims.
    return server


def assert_one_world(output, size):
    """Half of the ranks are in each of two pods, and each half sees only its own pod's GPU."""
    ranks = sorted(re.findall(r"rank=(\d+) size=(\d+) sum=(\d+) gpus=(\S*) runner=(\d+)", output))
    assert [rank[:3] for rank in ranks] == [
        (str(rank), str(size), str(size * (size + 1) // 2)) for rank in range(size)
    ], output
    first, second = (
        {rank[3:] for rank in half} for half in (ranks[: size // 2], ranks[size // 2 :])
    )
    assert len(first) == len(second) == 1, output
    (gpus, runner), (other_gpus, other_runner) = first.pop(), second.pop()
    assert {gpus, other_gpus} == {"0", "1"}, output
    assert runner != other_runner, output


@pytest.mark.parametrize("launcher", ["srun", "srun --mpi=pmix", "mpirun"])
def test_each_launcher_gives_one_world(any_server, program, launcher):
    job = Slurm(any_server).submit(*TWO_NODES, "--wrap", f"{launcher} {program}")

    assert_one_world(job.output(), 4)


def test_ranks_find_each_other_without_a_fence_that_collects_data(server, program):
    lazy = "OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0"
    job = Slurm(server).submit(*TWO_NODES, "--wrap", f"{lazy} srun {program}")

    assert_one_world(job.output(), 4)


def test_srun_gives_one_world_outside_a_job(server, program):
    assert_one_world(Slurm(server).srun(*TWO_NODES, program), 4)


def test_mpirun_gives_one_world_under_salloc(server, program):
    assert_one_world(Slurm(server).salloc(*TWO_NODES, "mpirun", program), 4)


def test_one_task_is_a_world(server, program):
    assert "rank=0 size=1 sum=1" in Slurm(server).srun(program)


@pytest.mark.parametrize("launcher", [(), ("mpirun",)])
def test_the_framework_gives_one_world(any_server, program, launcher):
    flags = ("--nodes", "2", "--framework", "mpi", "--gpus", "1")

    assert_one_world(any_server.cli("run", *flags, "--", *launcher, program), 2)


@pytest.mark.parametrize("launcher", ["", "mpirun"])
def test_a_launcher_starts_ranks_only_on_its_workers(any_server, program, launcher):
    roles = [{"name": "launcher"}, {"name": "worker", "replicas": 2, "resources": {"gpus": 1}}]
    spec = {
        "command": f"{launcher} {program}",
        "workDir": str(any_server.work),
        "env": AS_ROOT,
        "distributed": {"framework": "mpi", "roles": roles},
    }
    any_server.write("spec.json", json.dumps(spec))
    job = Workload(any_server, int(any_server.cli("submit", "-f", "spec.json")))

    assert_one_world(job.output(), 2)


@pytest.mark.parametrize(("how", "statuses"), [("abort", {7}), ("exit", {9, 143})])
def test_a_rank_that_fails_ends_its_world(server, program, how, statuses):
    result = Slurm(server).srun.attempt(*TWO_NODES, program, how)

    assert result.returncode in statuses, result.stderr
    assert "sum=" not in result.stdout


def test_the_types_are_told_truthfully(server, program):
    srun = Slurm(server).srun

    assert srun("--mpi=list").split()[-2:] == ["none", "pmix"]
    assert "PMIX_RANK=0" in srun("env")
    assert "PMIX_" not in srun("--mpi=none", "env")
    assert "Invalid MPI type 'cray'" in srun.refused("--mpi=cray", "true")


def test_pmix_stands_in_for_pmi2_with_a_warning(server, program):
    result = Slurm(server).srun.attempt(*TWO_NODES, "--mpi=pmi2", program)

    assert result.returncode == 0, result.stderr
    assert_one_world(result.stdout, 4)
    assert result.stderr.count("there is no PMI-2 here") == 1
    assert "separate world" in result.stderr


def test_mpirun_has_a_slot_for_each_cpu_when_no_tasks_are_named(server, program):
    job = Slurm(server).submit(
        "-N2", "--gpus-per-node=1", "--cpus-per-gpu=2", "--wrap", f"mpirun -np 4 {program}"
    )

    assert_one_world(job.output(), 4)


def test_only_pmix_itself_needs_the_library(server):
    # The loader takes the first file of that name, and gives up if it is no library.
    hidden = {"LD_LIBRARY_PATH": str(server.write("lib/libpmix.so.2", "no library " * 20).parent)}
    srun = Slurm(server).srun

    assert srun("echo", "plain", env=hidden) == "plain\n"
    assert "pmix" not in srun("--mpi=list", env=hidden)
    assert "PMIx cannot be loaded" in srun.refused("--mpi=pmix", "true", env=hidden)
