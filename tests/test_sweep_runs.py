"""What one run of a sweep is given, reports and leaves behind; and `outputs` of other workloads."""

import io
import os
import pwd
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import FOREVER, Workload, outcome, wait_until
from sweep_work import names_in, play_a_sweep, results_of, submit_file, tree_of

ONE_RUN = {"parameters": {"x": {"values": [1]}}}
TWO_PODS = {"distributed": {"framework": "pytorch", "nodes": 2}}


def run_of(server, command, post_process="", **spec):
    """The one run of a new sweep."""
    return server.submit(command, sweep={**ONE_RUN, "postProcess": post_process}, **spec).run(1)


def row_of(run):
    run.output()
    (row,) = results_of(sweep_of(run))
    return row


def sweep_of(run):
    return Workload(run.server, str(run).split("_")[0])


@pytest.mark.parametrize("inputs", [False, True])
def test_a_sweep_runs_as_another_user(server, accounts, inputs):
    play_a_sweep(server.used_by("nobody"), inputs)


def test_a_sweep_runs_in_containers(container_server, accounts):
    user = container_server.used_by("nobody")
    play_a_sweep(user, inputs=True, image="busybox")

    user.write("kept", "mine")
    user.work.joinpath("kept").chmod(0o666)
    script = r"printf 'a\t1\n'; printf 'b\t2\n' >&2; name=kept; ! (echo spoilt > $name)"
    plain, failing = (run_of(user, script, post, image="busybox") for post in ("", "exit 4"))
    row = row_of(plain)
    assert (row["a"], "b" in row, user.lines_of("kept")) == ("1", False, ["mine"])
    assert outcome(failing.wait()) == ("Failed", "NonZeroExit", 4)
    assert "postProcess exited with code 4" in failing.get()["message"]


def test_a_sweep_runs_on_slurm(slurm_server, accounts):
    user = slurm_server.used_by("nobody")
    play_a_sweep(user)
    check_pods_share_one_run(user)


def check_pods_share_one_run(server):
    # Pod 1 uses a link after pod 0 has had its postProcess.
    command = r"""
        if [ $DROVER_RANK = 1 ]; then until ls | grep -q posted; do sleep 0.05; done; fi
        cat shared > rank$DROVER_RANK.txt; printf 'rank\t%s\n' $DROVER_RANK"""
    server.write("shared", "text")
    post_process = r"touch posted; printf 'rank\t%s\n' $DROVER_RANK"
    run = run_of(server, command, post_process, outputs=["*.txt"], **TWO_PODS)

    assert row_of(run)["rank"] == "0"
    assert names_in(run) == {"rank0.txt", "rank1.txt", "process_output.log"}


def test_the_pods_of_a_run_share_its_directory_until_the_last_has_ended(server):
    check_pods_share_one_run(server)


def test_results_are_the_standard_outputs_and_bounded(server):
    noisy = r"printf 'a\t1\r\n'; printf 'b\t2\n' >&2; head -c 300000 /dev/zero; printf '\na\t3'"
    for streams in ({}, {"output": "both.txt"}):
        run = run_of(server, noisy, streams=streams)
        row = row_of(run)
        assert (row["a"], "b" in row) == ("3", False)
        assert "b\t2\n" in run.log()
    assert "b\t2\n" in server.cli("cp", f"{run}:both.txt", "-")

    flood = run_of(server, r"seq 100000 | sed 's/.*/r&\t&/'")
    assert row_of(flood)["r100"] == "100"
    assert "left out of its results" in flood.get()["message"]
    assert "left out of its results" in server.cli("events", sweep_of(flood))


def test_post_process_shares_the_runs_fate_and_time(server):
    failing = run_of(server, "touch made", "echo broken >&2; exit 3", outputs=["other"])
    slow = run_of(server, "true", FOREVER, timeLimit="1s")
    silent = run_of(server, "true", "echo drag 1")

    assert outcome(failing.wait()) == ("Failed", "NonZeroExit", 3)
    assert "postProcess exited with code 3" in failing.get()["message"]
    assert (failing.log(), "made" in names_in(failing)) == ("broken\n", True)
    assert slow.wait()["reason"] == "TimeLimit"
    assert "postProcess printed no line" in silent.output()


def test_no_shared_file_is_overwritten_unnoticed(server, accounts):
    user = server.used_by("nobody")
    for name in ("redirected", "out/kept.csv", "hidden", "elsewhere"):
        user.write(name, "old\n").chmod(0o666)
    command = f"""echo new >> redirected; echo new | dd of=out/kept.csv; echo new | dd of=out/fresh
        echo new >> {user.work}/elsewhere; cat redirected"""
    careful = run_of(user, command, outputs=["**/*.csv"])
    assert "old\nnew\n" in careful.output()
    assert tree_of(user.work / "out") == {"kept.csv": "old\n"}
    assert user.lines_of("redirected") == ["old"]
    assert tree_of(Path(careful.get()["workDir"])) == {"out/kept.csv": "new\n"}

    careless = "echo new | dd of=hidden"
    uploaded = submit_file(user, {"command": careless, "sweep": ONE_RUN, "inputs": ["hidden"]})
    assert uploaded.wait()["phase"] == "Failed"
    assert "Permission denied" in uploaded.run(1).log()
    assert '"hidden", which all runs share, changed' in run_of(user, careless).wait()["message"]


def test_editing_a_script_or_replacing_a_file_meanwhile_fails_no_run(server):
    mesh = server.write("mesh", "coarse")
    script = server.write("solve.sh", "echo ready\n")
    pause = f"until [ -e {server.work}/go ]; do sleep 0.05; done"
    run = run_of(server, f"cat mesh; sh solve.sh; {pause}").wait_for_log()
    script.write_text("echo better\n")
    os.utime(script, (1, 1))
    linked_at = Path(run.get()["workDir"], "mesh").lstat().st_ctime_ns
    wait_until(lambda: server.write("tick", ".").stat().st_ctime_ns > linked_at, "a later time")
    fine = server.write("fine", "fine")
    if subprocess.check_output(["stat", "-c", "%W", fine]).strip() != b"0":  # Its time of birth.
        fine.replace(mesh)
    server.write("go", "")

    end = run.wait()
    assert end["phase"] == "Completed"
    assert "which all runs share, changed during this run" in end["message"]
    assert "had warnings" in sweep_of(run).get("results")["notes"][0]


def test_an_attempt_starts_afresh_unless_that_could_lose_a_checkpoint(server):
    command = 'cat state; echo $DROVER_ATTEMPT > state; {}; [ "$DROVER_ATTEMPT" = 2 ]'
    fresh, checkpointed = (
        run_of(server, command.format(step), retries=1)
        for step in ("true", 'touch "$DROVER_CHECKPOINT_FILE"')
    )
    stopped = run_of(server, f"cat state && exit; echo 1 > state; {FOREVER}").wait_for_log()
    server.cli("restart", sweep_of(stopped))
    stopped.wait_for("Completed")

    assert "No such file" in fresh.output()
    assert checkpointed.output() == stopped.log() == "1\n"


def test_a_running_run_is_reached_in_its_own_directory(server, accounts):
    user = server.used_by("nobody")
    user.write("mesh", "large")
    sweep = {"parameters": {"x": {"values": ["a", "b"]}}, "parallel": 1}
    job = user.submit(f"echo $x > live; {FOREVER}", sweep=sweep)
    run = job.run(1).wait_for_log()
    directory = Path(run.get()["workDir"])

    assert directory.stat().st_uid == pwd.getpwnam("nobody").pw_uid
    assert (directory / "mesh").readlink() == user.work / "mesh"
    user.cli("cp", user.work / "mesh", f"{run}:sent")
    assert user.cli("exec", run, "--", "sh", "-c", "echo $x; cat live sent") == "a\na\nlarge"
    assert user.cli("shell", run, stdin="pwd\n").split() == [str(directory)]
    assert user.cli("tail", run, "live", "--no-follow") == "a\n"
    assert names_in(job.run(2)) == set()
    assert "has not started" in user.cli.refused("cp", user.work / "mesh", f"{job}_2:sent")
    archive = user.api.succeed("GET", f"{job.route}/outputs").body
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        assert files.getnames() == ["1/live", "1/sent"]
    for _ in range(2):
        user.cli("results", job, "--download", "all/runs")
    assert tree_of(user.work / "all/runs") == {"1/live": "a\n", "1/sent": "large"}


def test_outputs_prune_only_a_directory_of_drovers(server):
    precious = server.write("data/precious", "mine")
    make = f"mkdir -p a/b junk; touch a/b/x.csv a/y junk/z top.csv; ln -s {precious.parent} link"
    kept, failed, missed = (
        server.submit(command, workDir="", outputs=outputs)
        for command, outputs in (
            (f"{make}; chmod 500 junk", ["**/*.csv", "./plots/"]),
            (f"{make}; false", ["**/*.csv"]),
            (make, ["*.cvs"]),
        )
    )

    assert 'nothing matches "./plots/"' in kept.output()
    assert set(tree_of(Path(kept.get()["workDir"]))) == {
        "a/b/x.csv",
        "top.csv",
        "process_output.log",
    }
    assert names_in(kept) == {"a", "top.csv", "process_output.log"}
    assert "all files are kept" in missed.wait()["message"]
    failed.wait()
    assert names_in(failed, "junk") == names_in(missed, "junk") == {"z"}
    assert precious.read_text() == "mine"

    links = """
        mkdir steps best; echo 1 | tee steps/1 steps/2 steps/3 > best/score
        ln -s ../steps/3 best/of; ln -s steps way; ln -s way/2 latest
        ln -s "$PWD/best" top; ln -s round round; ln -s . all"""
    linked = server.submit(links, workDir="", outputs=["latest", "top", "round", "all"])
    linked.output()
    assert (names_in(linked, "steps"), names_in(linked, "top")) == ({"2", "3"}, {"of", "score"})
    assert server.cli("cp", f"{linked}:latest", "-") == "1\n"

    spec = {"command": "touch out", "outputs": ["out"]}
    pruned = submit_file(server, {**spec, "inputs": ["data"]})
    pruned.output()
    assert "drover copy" in server.cli.refused("restart", pruned)
    for fields, complaint in (
        ({"workDir": str(server.work)}, "removes nothing from a directory of yours"),
        ({"array": "1-2"}, "share one directory"),
        ({"outputs": ["../x"]}, "leads outside"),
        ({"outputs": ["*.{a,b}"]}, "braces"),
    ):
        refusal = server.api.request("POST", "workloads", {**spec, **fields})
        assert complaint in refusal.error["message"]
