"""One workload with many runs."""

from harness import FOREVER, UNTIL_RELEASED, outcome, wait_until


def counts(job):
    return {phase: count for phase, count in job.get()["runs"].items() if count}


def test_each_index_runs_once_with_its_own_log_in_one_row(server, cli):
    command = "echo $DROVER_ARRAY_INDEX | tee -a seen"
    job = server.submit_by_cli("--array", "1-9:2,20", "--", "sh", "-c", command)
    cli("wait", job)

    assert sorted(map(int, server.lines_of("seen"))) == [1, 3, 5, 7, 9, 20]
    assert cli("logs", job.run(7)) == "7\n"
    assert counts(job) == {"total": 6, "completed": 6}
    assert [run["index"] for run in job.get("runs")["runs"]] == [1, 3, 5, 7, 9, 20]
    assert len(server.list()) == 1
    assert server.submit("true").id >= job.id + 6, "an array reserves an id for each run"
    cli.refused("get", job.run(2))


def test_no_more_run_at_once_than_the_limit(server):
    command = f"mkdir live.$$; ls -d live.* | wc -l >> at-once; {UNTIL_RELEASED}; rmdir live.$$"
    job = server.submit(command, array="1-30%3")
    wait_until(lambda: len(server.lines_of("at-once")) == 3, "three runs")
    assert counts(job) == {"total": 30, "running": 3, "pending": 27}
    assert job.run(30).get()["reason"] == "ArrayLimit"

    job.release()

    assert job.wait()["phase"] == "Completed"
    assert max(map(int, server.lines_of("at-once"))) == 3


def test_an_array_fails_with_its_highest_code_and_resumes_only_the_failures(server, cli):
    command = "echo $DROVER_ARRAY_INDEX >> seen; [ -e mended ] || exit $DROVER_ARRAY_INDEX"
    job = server.submit(command, array="0-3")
    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 3)
    assert job.get("runs", phase="Failed")["total"] == 3

    server.write("mended", "")
    cli("resume", job)

    assert job.wait()["phase"] == "Completed"
    assert sorted(server.lines_of("seen")) == ["0", "1", "1", "2", "2", "3", "3"]


def test_one_run_can_be_stopped_alone_whether_it_has_begun_or_not(server, cli):
    job = server.submit(UNTIL_RELEASED, array="1-4%2")
    job.run(1).wait_for_log()
    cli("stop", job.run(4), job.run(1))
    job.run(1).wait()
    job.release()

    assert job.wait()["phase"] == "Stopped"
    phases = [run["phase"] for run in job.get("runs")["runs"]]
    assert phases == ["Stopped", "Completed", "Completed", "Stopped"]


def test_each_run_has_its_own_retries(server):
    job = server.submit("[ $DROVER_ATTEMPT -ge $DROVER_ARRAY_INDEX ]", array="1-2", retries=1)

    assert job.wait()["phase"] == "Completed"
    assert [run["attempt"] for run in job.get("runs")["runs"]] == [1, 2]


def test_a_follower_waits_for_every_run(server):
    array = server.submit("echo run >> order", array="1-20%2")
    server.submit("echo follower >> order", dependsOn=[{"workload": str(array)}]).wait()

    assert server.lines_of("order") == ["run"] * 20 + ["follower"]


def test_the_longest_array_is_accepted_and_can_be_stopped_and_deleted(server, cli):
    job = server.submit(FOREVER, array="1-1000000%2")
    job.run(1).wait_for_log()
    cli("stop", job)
    job.wait()

    assert counts(job) == {"total": 1_000_000, "stopped": 1_000_000}
    cli("delete", job)
    job.wait_until_deleted()


def test_an_array_goes_on_across_crashes_with_no_run_lost_or_repeated(server):
    job = server.submit("echo $DROVER_ARRAY_INDEX >> seen", array="1-600%8")
    for progress in range(50, 550, 50):
        wait_until(lambda least=progress: len(server.lines_of("seen")) >= least, "more runs")
        server.kill()
        server.start()
    job.wait()

    assert counts(job) == {"total": 600, "completed": 600}
    assert sorted(map(int, server.lines_of("seen"))) == list(range(1, 601))


def test_the_logs_of_an_array_are_those_of_the_runs_that_began(server):
    array = server.submit("echo $DROVER_ARRAY_INDEX", array="1-1000000", hold=True)
    for index in (999_999, 7):
        array.run(index).post("resume")
        array.run(index).wait_for("Completed")

    assert server.cli("logs", array) == "7\n999999\n"
