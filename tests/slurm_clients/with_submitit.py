"""Uses submitit as its manual does. Runs the function that is named, and prints its result."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import submitit


def executor(**parameters):
    made = submitit.AutoExecutor(folder="logs/%j")
    assert made.cluster == "slurm"
    made.update_parameters(**{"timeout_min": 10, **parameters})
    return made


def wait_for(condition):
    while not condition():
        time.sleep(0.1)


def state_of(job):
    return job.get_info(mode="force").get("State", "")


def final_state_of(job):
    wait_for(lambda: state_of(job) not in ("", "PENDING", "REQUEUED", "RUNNING"))
    return state_of(job)


def result():
    def add(a, b):
        print("adding")
        return a + b, os.environ["CUDA_VISIBLE_DEVICES"]

    job = executor(name="sum", gpus_per_node=2, cpus_per_task=2, mem_gb=1).submit(add, 5, 7)
    return job.result(), final_state_of(job), "adding" in job.stdout()


def array():
    def square(number):
        return number * number, submitit.JobEnvironment().job_id

    jobs = executor(slurm_array_parallelism=2).map_array(square, range(4))
    return [(job.job_id, *job.result(), final_state_of(job)) for job in jobs]


def failure():
    job = executor().submit(lambda: 1 / 0)
    return str(job.exception()), final_state_of(job)


def cancellation():
    def idle(name):
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Or it would last out its grace period.
        Path(name).touch()
        time.sleep(1000)

    running, waiting = executor(slurm_array_parallelism=1).map_array(idle, ["first", "second"])
    wait_for(Path("first").exists)
    before = state_of(running), state_of(waiting)
    waiting.cancel()
    running.cancel()
    return before, final_state_of(running), final_state_of(waiting), Path("second").exists()


def tasks():
    def place():
        job = submitit.JobEnvironment()
        return job.global_rank, job.node, job.local_rank, job.num_tasks, len(job.hostnames)

    return executor(nodes=2, tasks_per_node=2).submit(place).results()


class Counter:
    """Waits to be interrupted in its first attempt."""

    attempts = 0

    def __call__(self):
        self.attempts += 1
        if self.attempts == 1:
            Path("started").touch()
            time.sleep(1000)
        return self.attempts, os.environ["SLURM_RESTART_COUNT"]

    def checkpoint(self):
        return submitit.helpers.DelayedSubmission(self)


def checkpoint():
    job = executor().submit(Counter())
    wait_for(Path("started").exists)
    subprocess.run(["scancel", "--signal=USR2", job.job_id], check=True)
    return job.result(), final_state_of(job)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
