"""The store of metrics outlasts its server, follows its workloads, and costs only charts."""

import contextlib
import sqlite3

from harness import UNTIL_RELEASED, wait_until
from metrics_client import values, views, wait_for_values
from model_servers import Page, StandIn
from test_full_disk import fill

METRICS = {"interval": "200ms"}
MEMORY = "CPU_MEMORY_USAGE_BYTES"


def measured(server):
    job = server.submit(UNTIL_RELEASED)
    wait_for_values(job, MEMORY)
    job.release()
    job.wait()
    return job


def problems(server):
    return [each for each in server.api.get("status")["warnings"] if "metrics" in each]


def stored_workloads(server):
    with contextlib.closing(sqlite3.connect(server.home / "metrics/series.db")) as database:
        rows = database.execute("SELECT workload FROM chunks UNION SELECT workload FROM notes")
        return [workload for (workload,) in rows]


def test_series_outlast_the_server_but_not_their_workload_or_a_restore(start_server, sandbox):
    server = start_server(metrics=METRICS, retention={"deleted": "1ms"})
    kept, purged = measured(server), measured(server)
    before = values(kept, MEMORY)
    server.cli("delete", purged)
    wait_until(lambda: server.api.request("GET", purged.route).status == 404, "the purge")
    server.cli("backup", sandbox / "backup")
    lost = measured(server)
    server.stop()
    assert stored_workloads(server) == [kept.id, lost.id]

    (server.home / "store").rename(sandbox / "aside")
    server.cli("restore", sandbox / "backup")
    server.start()
    assert values(kept, MEMORY) == before
    assert int(server.cli("submit", "--hold", "--", "true")) == lost.id
    server.stop()
    assert stored_workloads(server) == [kept.id]

    (server.home / "metrics/series.db").write_bytes(b"not a database" * 1000)
    server.start()
    assert "is damaged" in problems(server)[0]
    assert "series.db.unusable" in server.cli.attempt("status").stderr
    assert values(kept, MEMORY) == []
    assert values(measured(server), MEMORY)


def test_a_full_disk_costs_only_charts(mounts, new_server, sandbox):
    home = sandbox / "small"
    home.mkdir()
    mounts.run("mount", "-t", "tmpfs", "-o", "size=48m,mode=755", "small", home)
    server = new_server(home=home, prefix=mounts.prefix)
    server.see_home_at(mounts.outside(home))
    stand_in = StandIn(server.configure(metrics=METRICS).start(), Page()).wait_for_scrape()
    job = stand_in.job
    job.wait_for("Running")
    filler = fill(server)
    assert "full" in wait_until(lambda: problems(server), "the write that is due by itself")[0]

    # What is learnt of the replica's server meanwhile is lost with the readings, and learnt again.
    start = job.get("metrics")["end"]
    stand_in.show("llamacpp:requests_processing 1\n")
    end = job.get("metrics")["end"]
    wait_until(lambda: not values(job, MEMORY, start=start, end=end), "readings to be dropped")
    filler.unlink()
    wait_until(lambda: not problems(server), "a write")
    wait_for_values(job, MEMORY, start=end)
    wait_until(lambda: "llama.cpp" in views(job), lambda: views(job))
    assert job.get()["phase"] == "Running"


def test_the_settings_are_checked(server):
    for key, value, words in [
        ("interval", "10ms", "at least 100ms"),
        ("interval", "1h", "over 10m"),
        ("retention", "1m", "at least 1h"),
        ("maxSize", "1Mi", "at least 16Mi"),
        ("gpuIdleAfter", "0s", "at least 100ms"),
    ]:
        error = server.configure(metrics={key: value}).cli.refused("reload")
        assert f"metrics.{key}" in error and words in error
