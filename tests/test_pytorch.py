"""A real training script, submitted by an ordinary job script."""

import re
import shutil
import sys

import pytest

from harness import PATIENCE, outcome, wait_until

EPOCHS = 150


def epochs_in(log):
    return [int(number) for number in re.findall(r"^epoch (\d+) ", log, re.MULTILINE)]


@pytest.mark.usefixtures("torch")
def test_training_is_followed_saves_on_term_and_finishes_from_there(server, examples):
    for name in ("train.py", "train.sbatch"):
        shutil.copy(examples / name, server.work)
    cli = server.cli

    env = {"PYTHON": sys.executable, "EPOCHS": str(EPOCHS)}
    job = server.submit_by_cli("-f", "train.sbatch", env=env)
    with cli.following("logs", "-f", "train") as (follower, seen):
        wait_until(lambda: "epoch 3 " in seen() or follower.poll() is not None, "three epochs")
        assert job.get()["phase"] == "Running", seen()
        cli("stop", "train")
        assert follower.wait(PATIENCE) == 0
        first = seen()

    assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
    saved = int(re.search(r"saved a checkpoint after epoch (\d+)", first)[1])
    assert 3 <= saved < EPOCHS
    assert epochs_in(first) == list(range(1, saved + 1))
    assert (server.work / "checkpoint.pt").exists()

    cli("resume", "train")
    second = cli("logs", "-f", "train")
    cli("wait", "train")

    assert f"resumed after epoch {saved}\n" in second
    assert epochs_in(second) == list(range(saved + 1, EPOCHS + 1))
    assert float(re.search(r"finished with accuracy (\S+)", second)[1]) > 0.95
    assert job.get()["attempt"] == 2
    assert job.get()["pods"][0]["checkpointAt"]
    assert cli("logs", "--previous", "train") == first
    assert (server.work / f"train-{job}.out").read_text() == first + second
