"""Combined output: exact, live, bounded, and kept for as long as the settings say."""

import os
from pathlib import Path

from harness import FOREVER, PATIENCE, UNTIL_RELEASED, process_status, wait_until

MEBIBYTE = 1 << 20


def test_output_and_errors_are_combined_in_order_as_process_output_log(server, cli):
    job = server.submit("echo one; echo two >&2; printf three", workDir="")

    assert job.output() == "one\ntwo\nthree"
    assert Path(job.get()["workDir"], "process_output.log").read_text() == "one\ntwo\nthree"
    assert "process_output.log" in cli("files", job)


def test_writing_to_dev_stdout_by_name_loses_nothing(server):
    job = server.submit("echo one; echo two > /dev/stdout; echo three > /dev/stderr")

    assert job.output() == "one\ntwo\nthree\n"


def test_following_begins_while_pending_shows_lines_live_and_ends_with_the_job(start_server):
    server = start_server(cpus=1)
    blocker = server.submit(UNTIL_RELEASED).wait_for_log()
    job = server.submit(f"printf 'no newline '; {UNTIL_RELEASED}; echo last")

    with server.cli.following("logs", "-f", job) as (follower, seen):
        blocker.release()
        wait_until(lambda: seen() == "no newline ready\n", "live output")
        job.release()
        assert follower.wait(PATIENCE) == 0
        assert seen() == "no newline ready\nlast\n"


def test_following_ends_if_the_job_is_stopped_before_it_starts(server, api):
    job = server.submit("true", begin="2099-01-01T00:00:00Z")
    with server.cli.following("logs", "-f", job) as (follower, seen):
        job.post("stop")
        follower.wait(PATIENCE)
        assert seen() == ""


def test_each_attempt_and_pod_has_its_own_log(server, cli):
    job = server.submit("echo attempt $DROVER_ATTEMPT")
    for _ in range(2):
        job.wait()
        job.post("restart")
    job.wait()

    assert cli("logs", job) == "attempt 3\n"
    assert cli("logs", job, "--previous") == "attempt 2\n"
    assert job.log(attempt=1) == "attempt 1\n"
    assert cli("logs", job, "--pod", job.get("pods")["pods"][0]["name"]) == "attempt 1\n"


def test_tail_and_offset_select_a_part(server, cli, api):
    job = server.submit("seq 1 100000")
    whole = job.output()

    assert cli("logs", job, "--tail", 2) == "99999\n100000\n"
    assert job.log(tail=200_000) == whole
    assert job.log(offset=4) == whole[4:]
    reply = api.request("GET", f"{job.route}/logs", tail=1)
    assert int(reply.headers["Drover-Offset"]) == len(whole) - len("100000\n")


def test_a_range_of_bytes_comes_with_the_whole_size(server, api):
    job = server.submit("seq 1 100000 | tee copy", workDir="")
    whole = job.output().encode()

    for route, which in (("logs", {}), ("files/content", {"path": "copy"})):
        for query, start, end in (
            ({"offset": 5, "length": 300_000}, 5, 300_005),
            ({"length": 0}, 0, 0),
            ({"tailBytes": 10}, len(whole) - 10, None),
            ({"tailBytes": 10**9, "length": 4}, 0, 4),
            ({"offset": len(whole) - 2, "length": 2**63 - 1}, len(whole) - 2, None),
            ({"offset": 10**9, "length": 1}, 10**9, None),
        ):
            reply = api.request("GET", f"{job.route}/{route}", **which, **query)
            assert reply.body == whole[start:end]
            assert int(reply.headers["Drover-Offset"]) == start
            assert int(reply.headers["Drover-Size"]) == len(whole)
    for other in ("follow", "merge"):
        assert api.request("GET", f"{job.route}/logs", length=1, **{other: "true"}).status == 400


def test_a_search_goes_either_way_and_passes_over_colours(server, api):
    job = server.submit(r"printf 'Loss 1\nnone\n\033[31mloss\033[0m 2\n' | tee copy", workDir="")
    job.wait()
    first, second = {"offset": 0, "line": "Loss 1"}, {"offset": 17, "line": "loss 2"}

    for route, which in (("logs/matches", {}), ("files/matches", {"path": "copy"})):
        found = job.get(route, search="loss ", **which)
        assert found == {"matches": [first, second], "next": None, "size": 28}
    assert job.get("logs/matches", search="Loss", matchCase="true")["matches"] == [first]
    back = job.get("logs/matches", search="loss", before=10**9, limit=1)
    assert back["matches"] == [second]
    assert job.get("logs/matches", search="loss", before=back["next"])["matches"] == [first]
    for query in ({}, {"search": "a\nb"}, {"search": "a", "offset": 1, "before": 2}):
        assert api.request("GET", f"{job.route}/logs/matches", **query).status == 400


def test_one_search_reads_a_bounded_part_and_says_where_to_go_on(server):
    job = server.submit("yes nothing | head -c 80000000; echo needle")
    job.wait()

    part = job.get("logs/matches", search="needle")
    assert part["matches"] == []
    assert 60 * MEBIBYTE < part["next"] < 70 * MEBIBYTE
    rest = job.get("logs/matches", search="needle", offset=part["next"])
    assert rest["matches"] == [{"offset": 80_000_000, "line": "needle"}]
    assert rest["next"] is None


def test_wide_and_invalid_bytes_survive_every_chunk_edge(server, cli):
    # Thirteen bytes, so that edges at any power of two fall on every position within them.
    pattern = "é模🐄".encode() + b"\xff\x00\xe6\x80"
    assert len(pattern) == 13
    content = pattern * (2 * MEBIBYTE // 13)
    server.write("content", content)
    job = server.submit("dd if=content bs=1 count=130 status=none; tail -c +131 content")

    assert cli("logs", "-f", job, text=False) == content
    assert job.log_bytes() == content
    assert job.log_bytes(offset=1) == content[1:]


def test_json_stays_valid_when_a_command_has_invalid_bytes(server, cli):
    job = server.submit_by_cli("--", os.fsdecode(b"caf\xe9\xe6"))
    job.wait()

    assert job.get()["spec"]["command"] == ["caf\U0010ffe9\U0010ffe6"]
    assert job.get("events")["total"] > 0
    assert cli.json("list")["total"] == 1


def bytes_read_by(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split()[1])


def peak_memory_of(pid):
    return int(process_status(pid)["VmHWM"].split()[0]) * 1024


def test_the_tail_of_200_mb_of_progress_bars_takes_bounded_reading_and_memory(server, cli):
    bars = r"yes '45%|#####     |' | tr '\n' '\r' | head -c 200000000"
    job = server.submit(rf"{bars}; printf '\r100%%'")
    job.wait()
    pid = server.process.pid
    read, peak = bytes_read_by(pid), peak_memory_of(pid)

    assert cli("logs", job, "--tail", 1) == "100%"
    assert bytes_read_by(pid) - read < 2 * MEBIBYTE

    size = 0
    with server.api.stream("GET", f"{job.route}/logs") as response:
        while chunk := response.read(MEBIBYTE):
            size += len(chunk)
    assert size == 200_000_005
    assert peak_memory_of(pid) - peak < 32 * MEBIBYTE


def test_the_tail_of_one_endless_line_is_bounded(server):
    job = server.submit(r"head -c 40000000 /dev/zero | tr '\0' x")
    job.wait()

    assert 0 < len(job.log_bytes(tail=1)) <= 16 * MEBIBYTE


def test_a_reader_that_stalls_holds_up_nobody(server, api):
    job = server.submit(f"{UNTIL_RELEASED}; head -c 30000000 /dev/zero").wait_for_log()
    with api.stream("GET", f"{job.route}/logs", follow="true"):
        job.release()
        assert job.wait()["phase"] == "Completed"
        assert server.submit("echo alive").output() == "alive\n"


def test_a_capped_log_keeps_its_beginning_and_its_end_and_says_so(start_server):
    server = start_server(limits={"logSize": "1Mi"})
    job = server.submit("seq 1 1000000")
    log = job.output()

    assert len(log) < MEBIBYTE + 1000
    assert log.startswith("1\n2\n3\n")
    assert log.endswith("999999\n1000000\n")
    assert len([line for line in log.splitlines() if line and not line.isdigit()]) == 1
    assert "LogTruncated" in [event["reason"] for event in job.get("events")["events"]]


def test_old_logs_are_removed_but_not_the_workload_or_a_live_log(start_server):
    server = start_server(retention={"logs": "1s"})
    live = server.submit(FOREVER).wait_for_log()
    job = server.submit("echo gone soon")
    logs = server.home / "logs" / job.wait()["uuid"]

    wait_until(lambda: not list(logs.glob("*")), "the log to be removed")
    assert job.get()["deletedAt"] is None
    assert live.log() == "ready\n"


def test_old_workloads_are_deleted_and_then_forgotten(start_server):
    server = start_server(retention={"finished": "1s", "deleted": "1s"})
    live = server.submit(FOREVER)
    job = server.submit("echo kept > result")

    wait_until(lambda: server.api.request("GET", job.route).status == 404, "it to be forgotten")
    assert [report["id"] for report in server.list()] == [live.id]
    assert server.lines_of("result") == ["kept"]
    server.stop()
    assert server.start().submit("true").id > job.id
