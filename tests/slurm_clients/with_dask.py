"""Uses dask-jobqueue as its manual does. Runs the function that is named, and prints its result."""

import json
import os
import subprocess
import sys
import time

from dask_jobqueue import SLURMCluster
from distributed import Client


def cluster():
    return SLURMCluster(
        cores=1,
        memory="1GB",
        walltime="00:10:00",
        log_directory="logs",
        local_directory=os.getcwd(),
        scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--host", "127.0.0.1", "--no-dashboard"],
    )


def job_id():
    return os.environ["SLURM_JOB_ID"]


def queue():
    return sorted(subprocess.check_output(["squeue", "-h", "-o", "%i"], text=True).split())


def scaling():
    with cluster() as workers, Client(workers) as client:
        workers.scale(jobs=2)
        client.wait_for_workers(2)
        squares = client.gather(client.map(lambda number: number * number, range(10)))
        failure = client.submit(lambda: 1 / 0).exception()
        seen = {"inside": sorted(client.run(job_id).values()), "queued": queue()}
        workers.scale(jobs=1)
        while len(queue()) > 1:
            time.sleep(0.1)
        return {"squares": squares, "failure": type(failure).__name__, **seen}


def lost_worker():
    with cluster() as workers, Client(workers) as client:
        workers.scale(jobs=2)
        client.wait_for_workers(2)
        lost, kept = queue()
        subprocess.run(["scancel", lost], check=True)
        while len(client.nthreads()) > 1:
            time.sleep(0.1)
        return client.submit(job_id).result(), kept


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
