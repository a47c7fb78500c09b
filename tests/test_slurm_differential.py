"""The scenarios of slurm_scenarios/ go the same way on real Slurm and on Drover."""

import contextlib
import re
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from slurm_lab import ENVIRONMENT, Cluster, Host, require_slurm
from slurm_scenarios.scenario import read_all
from slurm_scenarios.transcript import differences, play

SCENARIOS = read_all()
DOCS = Path(__file__).resolve().parent.parent / "docs"

VERSION = "22.05"

# Slurm spends most of a scenario waiting for its own timers, so several clusters work at once.
CLUSTERS = 6

# As in slurm_lab/etc/slurm.conf.
FIRST_JOB_ID = 70001
QUEUES = [{"name": "main"}, {"name": "short", "maxTime": "1h"}]


@pytest.fixture(scope="module")
def on_slurm(request):
    """The future transcript of each scenario that was selected. They are played ahead."""
    require_slurm()
    if VERSION not in subprocess.check_output(["slurmd", "-V"], env=ENVIRONMENT, text=True):
        pytest.skip(f"needs Slurm {VERSION}, whose words Drover uses")
    calls = [item.callspec for item in request.session.items if "on_slurm" in item.fixturenames]
    own = threading.local()

    def play_on_own_cluster(scenario):
        if not hasattr(own, "cluster"):
            own.cluster = stack.enter_context(Cluster())
        try:
            return play(scenario, own.cluster.head)
        finally:
            own.cluster.cancel_all()

    with contextlib.ExitStack() as stack:
        pool = ThreadPoolExecutor(CLUSTERS)
        scenarios = [call.params["scenario"] for call in calls]
        yield {str(each): pool.submit(play_on_own_cluster, each) for each in scenarios}
        pool.shutdown(cancel_futures=True)


@pytest.fixture
def on_drover(new_server, sandbox, cleanup):
    """Plays a scenario on a machine with the name of Slurm's head and the size of its nodes."""
    directory = sandbox / "lab"
    directory.mkdir()
    (directory / "hosts").write_text("127.0.0.1 localhost lab\n")
    host = cleanup.enter_context(contextlib.closing(Host("lab", directory, own_processes=False)))
    server = new_server(prefix=host.prefix, env={"TZ": "UTC"})
    server.configure(cpus=16, gpus=16, queues=QUEUES).start().stop()
    with contextlib.closing(sqlite3.connect(server.home / "store/drover.db")) as store, store:
        store.execute("UPDATE counters SET next_id = ?", [FIRST_JOB_ID])
    server.start().cli("shims", directory / "bin")
    return lambda scenario: play(scenario, host, {"DROVER_HOME": str(server.home)})


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_drover_does_as_slurm(on_slurm, on_drover, scenario):
    drover = on_drover(scenario)
    slurm = on_slurm[str(scenario)].result()

    surprises = []
    for step, *sides in zip(scenario.steps, slurm, drover, strict=True):
        if (found := differences(*sides)) != step.differences:
            surprises += [f"{scenario.path.name}:{step.line}: $ {step.command}"]
            surprises += found or ["(no difference)"]
    if surprises:
        pytest.fail("\n".join(surprises), pytrace=False)


def documented_cases(page):
    section = (DOCS / page).read_text().partition("# Differences from Slurm\n")[2]
    return re.findall(r"^\| (.+?) \| ", section.partition("\n## ")[0], re.MULTILINE)


def test_every_difference_has_its_row_in_the_docs():
    for scenario in SCENARIOS:
        for step in scenario.steps:
            place = f"{scenario.path.name}:{step.line}"
            assert bool(step.differences) == bool(step.rows), place
            for page, case in step.rows:
                assert case in documented_cases(page), place


def test_scenarios_have_names_of_their_own():
    assert len({str(scenario) for scenario in SCENARIOS}) == len(SCENARIOS)
