"""Dependencies on one run, run by run, on any of several, and changes to them."""

import json

from harness import UNTIL_RELEASED, seconds

EACH_UNTIL_RELEASED = (
    "until [ -e go-$DROVER_ARRAY_INDEX ]; do sleep 0.05; done; . ./go-$DROVER_ARRAY_INDEX"
)


def end_run(server, index, status=0):
    server.write("next", f"exit {status}").replace(server.work / f"go-{index}")


def follower(server, *flags):
    return server.submit_by_cli(*flags, "--", "true")


def test_one_run_is_named_by_its_index_or_by_its_own_id(server):
    array = server.submit(EACH_UNTIL_RELEASED, array="5-7")
    by_index = follower(server, "--depends-on", f"{array}_6")
    by_id = follower(server, "--depends-on", f"{array.id + 1}:failure")
    assert by_id.get()["spec"]["dependsOn"][0]["workload"] == f"{array}_5"
    assert f"{array}_6" in by_index.get()["message"]

    end_run(server, 5, status=1)
    end_run(server, 6)

    assert [job.wait()["phase"] for job in (by_index, by_id)] == ["Completed"] * 2
    assert array.get()["phase"] == "Running"
    assert "no run 9" in server.cli.refused("submit", "--depends-on", f"{array}_9", "--", "true")


def test_corresponding_runs_follow_each_other_across_a_restart(server):
    first = server.submit(EACH_UNTIL_RELEASED, array="0-2")
    second = follower(server, "--array", "0-2", "--depends-on", f"{first}:corresponding")
    end_run(server, 2)
    second.run(2).wait_for("Completed")

    server.kill()
    end_run(server, 0, status=1)
    server.start()
    second.run(0).wait_for("Stopped", reason="DependencyNeverSatisfied")
    assert second.run(1).get()["phase"] == "Pending"

    end_run(server, 1)
    second.run(1).wait_for("Completed")


def test_with_any_the_first_that_is_met_is_enough(server):
    failing, slow, last = server.submit("false"), *(server.submit(UNTIL_RELEASED) for _ in "ab")
    flags = [f"--depends-on={job}" for job in (failing, slow, last)]
    failing.wait()
    job = follower(server, "--depends-on-any", *flags)
    assert job.get()["reason"] == "Dependency"

    last.release()
    assert job.wait()["phase"] == "Completed"


def test_a_delay_counts_from_the_others_start(server):
    first = server.submit(UNTIL_RELEASED)
    second = follower(server, "--depends-on", f"{first}:start+1s")

    assert seconds(second.wait()["startedAt"]) - seconds(first.get()["startedAt"]) > 0.99
    assert "delay" in server.cli.refused("submit", f"--depends-on={first}:any+1s", "true", status=2)


def test_a_dry_run_judges_one_run(server):
    array = server.submit(EACH_UNTIL_RELEASED, array="0-1")
    end_run(server, 0)
    array.run(0).wait_for("Completed")

    def reason(dependency):
        flags = ("--dry-run", "--json", "--depends-on", dependency)
        return json.loads(server.cli("submit", *flags, "--", "true"))["reason"]

    assert reason(f"{array}_0") is None
    assert reason(f"{array}_1") == "Dependency"
    assert reason(f"{array}_0:failure") == "DependencyNeverSatisfied"


def test_an_update_changes_what_a_pending_workload_waits_for(server):
    old, new = server.submit(UNTIL_RELEASED), server.submit(UNTIL_RELEASED, name="new")
    job = follower(server, "--depends-on", old)
    server.cli("update", job, "--depends-on", "new")
    new.release()

    assert job.wait()["phase"] == "Completed"
    assert "no run left" in server.cli.refused("update", job, "--depends-on", old)


def test_an_update_may_not_close_a_cycle_even_through_a_held_workload(server):
    first = follower(server, "--begin", "now+1h")
    held = follower(server, "--hold", "--depends-on", first)
    last = follower(server, "--depends-on", held)

    assert "itself waits" in server.cli.refused("update", first, "--depends-on", last)
    assert first.get()["revision"] == 1
