"""Programs that were written for Slurm run their work through Drover's commands, unmodified."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE, require
from slurm_shims import Slurm

TESTS = Path(__file__).resolve().parent
PYTHON = TESTS.parent / "build/slurm-clients/bin/python"
CANCELLED = f"CANCELLED by {os.getuid()}"


@pytest.fixture
def server(start_server):
    require(PYTHON.exists(), "submitit and dask-jobqueue, which ./dev test --all installs")
    return start_server(gpus=2)


@pytest.fixture
def run(server):
    """The result of one function of a program in slurm_clients/."""

    def run(program, function):
        done = subprocess.run(
            [PYTHON, TESTS / f"slurm_clients/with_{program}.py", function],
            cwd=server.work,
            env=Slurm(server).env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=3 * PATIENCE,
        )
        logs = [path for path in server.work.glob("logs/**/*") if path.suffix in (".out", ".err")]
        assert done.returncode == 0, "\n".join([done.stderr, *map(Path.read_text, logs)])
        return json.loads(done.stdout)

    return run


def test_submitit_gets_a_result_with_the_resources_that_it_asked_for(run, server):
    assert run("submitit", "result") == [[12, "0,1"], "COMPLETED", True]

    [job] = server.list()
    assert (job["name"], job["spec"]["resources"]["cpus"]) == ("sum", 2)


def test_submitit_maps_over_an_array(run, server):
    tasks = run("submitit", "array")

    [job] = server.list()
    names = [f"{job['id']}_{index}" for index in range(4)]
    assert tasks == [[name, index**2, name, "COMPLETED"] for index, name in enumerate(names)]


def test_submitit_reports_a_failure(run):
    error, state = run("submitit", "failure")

    assert "ZeroDivisionError" in error
    assert state == "FAILED"


def test_submitit_cancels_running_and_waiting_tasks(run):
    assert run("submitit", "cancellation") == [["RUNNING", "PENDING"], CANCELLED, CANCELLED, False]


def test_submitit_runs_tasks_on_two_nodes(run):
    assert run("submitit", "tasks") == [[rank, rank // 2, rank % 2, 4, 2] for rank in range(4)]


def test_submitit_resumes_from_a_checkpoint_after_requeueing_itself(run, server):
    assert run("submitit", "checkpoint") == [[2, "1"], "COMPLETED"]

    assert [job["attempt"] for job in server.list()] == [2]


def test_dask_scales_up_computes_and_scales_down(run, server):
    seen = run("dask", "scaling")

    assert seen["squares"] == [number**2 for number in range(10)]
    assert seen["failure"] == "ZeroDivisionError"
    assert seen["inside"] == seen["queued"] == sorted(str(job["id"]) for job in server.list())
    server.wait_until_idle()


def test_dask_goes_on_when_a_worker_is_cancelled(run):
    used, kept = run("dask", "lost_worker")

    assert used == kept
