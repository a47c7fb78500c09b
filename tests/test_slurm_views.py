"""squeue, sacct, sinfo, scancel and scontrol. test_slurm_differential.py sets them beside Slurm."""

import json
import os
import re
from pathlib import Path

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, outcome, wait_until
from slurm_shims import Slurm

LATER = "--begin=now+1hour"
NOTES_SIGNALS = (
    "trap 'echo USR1 >> signals' USR1; echo ready; while :; do sleep 0.05 & wait $!; done"
)


def queue(slurm, columns, *arguments):
    return slurm.squeue("-h", "-o", columns, *arguments).splitlines()


def history(slurm, columns, *arguments):
    return slurm.sacct("-nP", "-o", columns, *arguments).splitlines()


def waiting(slurm, *arguments):
    return slurm.submit(LATER, *arguments, "--wrap", "true")


def running(slurm, *arguments, command=FOREVER):
    return slurm.submit(*arguments, "--wrap", command).wait_for_log()


def record(slurm, *arguments):
    return dict(re.findall(r"(\S+?)=(\S*)", slurm.scontrol("-o", "show", *arguments)))


def test_squeue_has_slurms_columns_and_order(slurm):
    first = running(slurm, "-J", "averylongjobname", "-t", "10")
    slurm.submit("--hold", "--wrap", "true")
    waiting(slurm)
    slurm.submit("-d", f"afterok:{first}", "--wrap", "true")

    header, *rows = slurm.squeue().splitlines()
    assert header == (
        "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)"
    )
    assert rows[0][:38] == "                 3   default     wrap "
    assert queue(slurm, "%i|%.8j|%t|%l|%r|%E") == [
        "3|    wrap|PD|UNLIMITED|BeginTime|(null)",
        "4|    wrap|PD|UNLIMITED|Dependency|afterok:1(unfulfilled)",
        "2|    wrap|PD|UNLIMITED|JobHeldUser|(null)",
        "1|averylon|R|10:00|None|(null)",
    ]


def test_variables_choose_formats(slurm):
    job = waiting(slurm, "-J", "named")
    year = job.get()["createdAt"][:4]

    env = {"SQUEUE_FORMAT": "%j %V", "SLURM_TIME_FORMAT": "%Y", "TZ": "UTC"}
    assert slurm.squeue(env=env) == f"NAME SUBMIT_TIME\nnamed {year}\n"
    assert slurm.sacct("-P", env={"SACCT_FORMAT": "jobname"}) == "JobName\nnamed\n"
    assert slurm.sinfo(env={"SINFO_FORMAT": "%P"}) == "PARTITION\ndefault*\n"


def test_workloads_from_elsewhere_are_jobs_too(server, slurm):
    job = server.submit(FOREVER, name="plain", resources={"cpus": 2.5}).wait_for_log()

    assert queue(slurm, "%i %j %T %C %a %o") == [f"{job} plain RUNNING 3 default {FOREVER}"]
    assert record(slurm, "job", job)["StdOut"] == "(null)"


def test_an_arrays_pending_runs_share_a_line(slurm):
    array = slurm.submit("--array=1-6%2", "--wrap", FOREVER)
    for index in (1, 2):
        array.run(index).wait_for_log()
    slurm.scancel(f"{array}_4")

    assert queue(slurm, "%i %A %t %r") == [
        "1_[3,5-6%2] 1 PD JobArrayTaskLimit",
        "1_1 2 R None",
        "1_2 3 R None",
    ]
    assert queue(slurm, "%i %A", "-r", "-t", "PD") == ["1_3 4", "1_5 6", "1_6 1"]
    assert queue(slurm, "%i", "-j", "3,1_5") == ["1_5", "1_2"]
    assert queue(slurm, "%i", "-j", "1_[1,3-4]") == ["1_[3%2]", "1_1"]


def test_a_huge_array_is_one_line_and_one_record(api, slurm):
    array = slurm.submit("--hold", "--array=1-200000", "--wrap", "true")

    assert len(api.get("attempts")["attempts"]) == 1
    assert queue(slurm, "%i %r") == [f"{array}_[1-200000] JobHeldUser"]
    slurm.scancel(array)
    assert history(slurm, "jobid,state") == [f"{array}_[1-200000]|CANCELLED by {os.getuid()}"]


def test_a_history_longer_than_a_page_is_whole(server, api, slurm):
    for _ in range(520):
        server.submit("true", hold=True)

    assert api.get("attempts")["next"]
    assert history(slurm, "jobid") == [str(number) for number in range(1, 521)]
    assert len(queue(slurm, "%i", "-j", ",".join(map(str, range(1, 451))))) == 450


def test_an_array_longer_than_a_page_is_whole(server, api, slurm):
    array = server.submit("true", array="1-2100")
    array.wait(patience=300)

    assert api.get("attempts")["next"] == "1.2000.1"
    assert history(slurm, "jobid", "-X") == [f"1_{index}" for index in range(1, 2101)]


def test_sacct_shows_how_each_job_ended(server, slurm):
    for command in ("true", "exit 7", "kill -9 $$"):
        slurm.submit("--wrap", command).wait()
    cancelled = running(slurm)
    slurm.scancel(cancelled)
    cancelled.wait()
    server.submit(FOREVER, timeLimit="1s").wait()

    assert history(slurm, "jobid,state,exitcode") == [
        "1|COMPLETED|0:0",
        "1.batch|COMPLETED|0:0",
        "2|FAILED|7:0",
        "2.batch|FAILED|7:0",
        "3|FAILED|0:9",
        "3.batch|CANCELLED|0:9",
        f"4|CANCELLED by {os.getuid()}|0:0",
        "4.batch|CANCELLED|0:15",
        "5|TIMEOUT|0:0",
        "5.batch|CANCELLED|0:15",
    ]
    assert history(slurm, "jobid", "-X", "-s", "F,TO") == ["2", "3", "5"]
    assert history(slurm, "jobid", "-S", "now+1hour") == []
    assert history(slurm, "jobid", "-S", "now-2days", "-E", "now-1day") == []
    assert history(slurm, "maxrss,totalcpu", "-j", "1.batch") == ["|"]
    assert queue(slurm, "%i") == []
    assert queue(slurm, "%t", "-t", "all", "-S", "i") == ["CD", "F", "F", "CA", "TO"]


def test_sacct_remembers_what_was_deleted(server, slurm):
    job = slurm.submit("--wrap", "true")
    job.wait()
    server.cli("delete", job)

    assert history(slurm, "jobid,state", "-X") == ["1|COMPLETED"]


def test_the_charges_of_the_attempts_add_up(start_server):
    pool = {"name": "default", "engine": "local", "cpus": 4, "price": {"cpuHour": 3600}}
    server = start_server(pools=[pool])
    server.cli("credit", "grant", "default", "1000")
    slurm = Slurm(server)
    job = running(slurm, command=UNTIL_RELEASED)
    slurm.scontrol("requeue", job)
    job.wait_for("Running", attempt=2)
    job.release()
    cost = job.wait()["cost"]

    assert history(slurm, "state,charge,cost", "-X") == [f"COMPLETED|{cost}|{cost}"]
    attempts = [row.split("|") for row in history(slurm, "state,charge", "-X", "-D")]
    assert [state for state, _ in attempts] == ["REQUEUED", "COMPLETED"]
    assert sum(float(charge) for _, charge in attempts) == pytest.approx(float(cost))


def test_steps_have_rows_and_are_cancelled_singly(server, slurm):
    script = "srun -J first true; srun sh -c 'echo ready; exec sleep 1000'; echo $? > status"
    job = running(slurm, command=script)
    assert queue(slurm, "%i %j", "-s") == ["1.1 sh", "1.batch batch"]
    assert record(slurm, "step", "1.1")["State"] == "RUNNING"

    assert "Invalid job id" in slurm.scancel.refused("1.0")
    slurm.scancel("1.1")
    job.wait()
    assert server.lines_of("status") == ["137"]
    assert history(slurm, "jobid,jobname,state") == [
        "1|wrap|COMPLETED",
        "1.batch|batch|COMPLETED",
        "1.0|first|COMPLETED",
        "1.1|sh|CANCELLED",
    ]


@pytest.mark.parametrize("array", [[], ["--array=1-3"]])
def test_cancelling_a_held_job_ends_it_for_those_that_wait(slurm, array):
    job = slurm.submit("--hold", *array, "--wrap", "true")
    follower = slurm.submit("-d", f"afterany:{job}", "--wrap", "true")
    slurm.scancel(job)

    assert outcome(job.get()) == ("Stopped", "Cancelled", None)
    assert follower.wait()["phase"] == "Completed"
    assert "Job has already finished" in slurm.scontrol.refused("release", job)


def test_scancel_chooses_by_filters(slurm):
    array = slurm.submit("--array=1-5%1", "--wrap", FOREVER)
    array.run(1).wait_for_log()
    waiting(slurm, "-J", "one")
    waiting(slurm, "-J", "other")

    slurm.scancel("--name=one")
    slurm.scancel("--name=")
    assert "Invalid job id" in slurm.scancel.refused("--me", "")
    assert slurm.scancel("-i", "-n", "other", stdin="n\n").startswith("Cancel job_id=7 name=other")
    assert queue(slurm, "%i") == ["1_[2-5%1]", "7", "1_1"]
    slurm.scancel("-t", "PENDING")
    assert queue(slurm, "%i %t") == ["1_1 R"]
    slurm.scancel("--me")
    assert array.wait()["reason"] == "Cancelled"


def test_a_copied_range_is_cancelled_at_once_and_spares_what_runs(api, slurm):
    array = slurm.submit("--array=1-50000%1", "--wrap", FOREVER)
    array.run(1).wait_for_log()
    slurm.scancel(*queue(slurm, "%i", "-t", "PD"))

    assert queue(slurm, "%i") == ["1_1"]
    assert len(api.get("attempts")["attempts"]) == 2


def test_nobody_cancels_anothers_job(server, slurm, accounts):
    job = waiting(slurm)
    theirs = Slurm(server, server.cli_as(accounts[0]))

    assert "job id 1: Access/permission denied" in theirs.scancel.refused(job, status=210)
    assert "Access/permission denied for job 1" in theirs.scontrol.refused("hold", job)
    assert queue(theirs, "%i %u") == ["1 root"]
    assert queue(theirs, "%i", "--me") == history(theirs, "jobid") == []


def test_a_signal_reaches_whom_it_is_for(server, slurm):
    job = running(slurm, command=NOTES_SIGNALS)

    slurm.scancel("-s", "HUP", job)  # For its steps, of which it has none.
    slurm.scancel("-b", "-s", "USR1", job)
    wait_until(lambda: server.lines_of("signals") == ["USR1"], "the signal")
    server.cli("signal", job, "usr1")
    wait_until(lambda: server.lines_of("signals") == ["USR1"] * 2, "the second signal")
    events = job.get("events", search="Signalled")["events"]
    assert events[0]["message"].endswith("sent HUP to its steps")
    assert len(events) == 3


def test_only_what_runs_takes_a_signal(server, api, slurm):
    job = waiting(slurm)

    assert "try again later" in slurm.scancel.refused("-s", "USR1", job, status=228)
    assert "is not running" in server.cli.refused("signal", job, "USR1")
    assert "NOPE" in server.cli.refused("signal", job, "NOPE", status=2)
    assert api.request("POST", f"{job.route}/signal", {"signal": "x"}).error["field"] == "signal"


def test_hold_spares_what_runs_and_release_what_failed(server, slurm):
    command = f"[ $DROVER_ARRAY_INDEX = 1 ] && exit 3; {UNTIL_RELEASED}"
    array = server.submit(command, array="1-4%1")
    array.run(2).wait_for_log()

    server.cli("hold", array)
    assert queue(slurm, "%i %r") == ["1_[3-4%1] JobHeldUser", "1_2 None"]
    array.release()
    assert array.wait()["reason"] == "Held"
    slurm.scontrol("release", f"{array}_4")
    array.run(4).wait_for("Completed")
    assert queue(slurm, "%i") == ["1_[3%1]"]
    server.cli("release", array)

    assert array.wait()["runs"]["completed"] == 3
    assert array.run(1).get()["attempt"] == 1
    assert "is not held" in server.cli.refused("release", array)
    assert "is not pending" in server.cli.refused("hold", array)


def test_a_hold_outlasts_the_server(server, slurm):
    job = waiting(slurm, "-J", "mine")
    slurm.scontrol("hold", "name=mine")
    slurm.scontrol("uhold", job)
    server.kill()
    server.start()

    assert queue(slurm, "%T %r") == ["PENDING JobHeldUser"]
    slurm.scontrol("update", "job", job, "StartTime=now")
    slurm.scontrol("release", job)
    assert job.wait()["phase"] == "Completed"


def test_a_job_requeues_itself_from_a_signal_handler(server, slurm):
    script = """#!/bin/sh
        [ "$SLURM_RESTART_COUNT" ] && exit 0
        trap '' TERM
        trap 'env --default-signal scontrol requeue $SLURM_JOB_ID; echo $? > status; exit 1' USR1
        echo ready; while :; do sleep 0.05; done
    """
    job = slurm.submit(stdin=script).wait_for_log()
    slurm.scancel("-b", "-s", "USR1", job)

    job.wait_for("Completed", attempt=2)
    assert server.lines_of("status") == ["0"]
    assert record(slurm, "job", job)["Restarts"] == "1"


def test_requeuehold_waits_for_a_release(slurm):
    job = running(slurm, command=UNTIL_RELEASED)
    slurm.scontrol("requeuehold", job)
    job.wait_for("Stopped", reason="Held")

    assert history(slurm, "state", "-X", "-D") == ["REQUEUED", "PENDING"]
    job.release()
    slurm.scontrol("release", job)
    job.wait_for("Completed", attempt=2)
    slurm.scontrol("requeuehold", job)
    assert queue(slurm, "%r %N") == ["JobHeldUser "]


def test_requeue_is_refused_where_slurm_refuses_it(slurm):
    job = running(slurm, "--no-requeue")
    assert "presently disabled for job 1" in slurm.scontrol.refused("requeue", job)
    assert "pending execution for job 2" in slurm.scontrol.refused("requeue", waiting(slurm))

    slurm.scontrol("update", f"JobId={job}", "Requeue=1")
    slurm.scontrol("requeue", job)
    job.wait_for("Running", attempt=2)


def test_a_pending_job_is_updated(start_server):
    slurm = Slurm(start_server(queues=[{"name": "main"}, {"name": "short", "maxTime": "1h"}]))
    first = waiting(slurm)
    job = waiting(slurm, "-t", "10", "--array=1-4")
    changes = ["TimeLimit+=5", "name=new", "partition=short", "Comment=a b", "ArrayTaskThrottle=2"]
    slurm.scontrol("update", f"jobid={job}", *changes, f"Dependency=afterok:{first}")

    assert queue(slurm, "%i|%l|%j|%P|%k|%E", "-j", job) == [
        "2_[1-4%2]|15:00|new|short|a b|afterok:1(unfulfilled)"
    ]
    for change, words in {
        "Partition=nope": "Invalid partition name specified",
        "TimeLimit=soon": "Invalid TimeLimit value",
        "TimeLimit=2:00:00": "1h",
        "Nice=5": "not supported: Nice=5",
    }.items():
        assert words in slurm.scontrol.refused("update", f"job={job}", change)
    slurm.scontrol("update", f"job={job}", "Dependency=", "StartTime=now")
    assert job.wait()["phase"] == "Completed"


def test_a_running_job_is_told_that_its_new_limit_comes_later(slurm):
    job = running(slurm, "-t", "10")
    result = slurm.scontrol.attempt("update", f"job={job}", "TimeLimit=20")

    assert result.returncode == 0
    assert "keeps its TimeLimit until its next attempt" in result.stderr
    assert queue(slurm, "%l") == ["10:00"]
    assert "no longer pending" in slurm.scontrol.refused("update", f"job={job}", "StartTime=now")


def test_show_job_gives_the_script_and_its_files(server, slurm):
    script = server.write("job.sh", f"#!/bin/sh\n#SBATCH -o out-%x-%j\n{FOREVER}\n")
    job = slurm.submit("job.sh").wait_for_log()

    shown = record(slurm, "job", job)
    assert (shown["Command"], shown["StdOut"]) == (str(script), f"{server.work}/out-job.sh-1")
    assert shown["NodeList"] == shown["BatchHost"] == server.node()["name"]
    assert slurm.scontrol("write", "batch_script", job, "-") == script.read_text()


def test_sinfo_follows_load_and_drains(start_server):
    server = start_server(cpus=8, gpus=2, queues=[{"name": "a"}, {"name": "b", "maxTime": "24h"}])
    slurm, node = Slurm(server), server.node()["name"]
    assert slurm.sinfo().splitlines() == [
        "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST",
        f"a*           up   infinite      1   idle {node}",
        f"b            up 1-00:00:00      1   idle {node}",
    ]
    running(slurm, "-c", "3")
    assert slurm.sinfo("-h", "-o", "%C %T %m") == "3/5/0/8 mixed 65536\n"

    assert "reason" in slurm.scontrol.refused("update", f"NodeName={node}", "State=DRAIN")
    slurm.scontrol("update", f"NodeName={node}", "State=DRAIN", "Reason=new fan")
    assert slurm.sinfo("-hR", "-o", "%E|%t|%C") == "new fan|drng|3/0/5/8\n"
    assert record(slurm, "node", node)["State"] == "MIXED+DRAIN"
    blocked = Workload(server, int(slurm.sbatch("--parsable", "--wrap", "true")))
    assert queue(slurm, "%r", "-j", blocked) == ["ReqNodeNotAvail"]
    slurm.scontrol("update", f"NodeName={node}", "State=RESUME")
    assert blocked.wait()["phase"] == "Completed"


def test_squeue_keeps_mebibytes_if_asked(slurm):
    waiting(slurm, "--mem=2G")

    assert queue(slurm, "%m %i") == ["2G 1"]
    assert queue(slurm, "%m %i", "--noconvert") == ["2048M 1"]


def test_the_name_of_a_pod_stands_for_its_machine(server, slurm):
    job = running(slurm, "-N2", command=UNTIL_RELEASED)
    job.wait_for("Running")
    pod, machine = job.get()["pods"][1]["host"], server.node()["name"]
    assert pod != machine

    shown = record(slurm, "node", pod)
    assert (shown["NodeName"], shown["CPUTot"]) == (machine, "16")
    assert slurm.sinfo("-h", "-n", pod, "-o", "%N %c") == f"{machine} 16\n"
    job.release()
    job.wait()
    assert slurm.scontrol.attempt("show", "node", pod).stdout == f"Node {pod} not found\n"


def test_requeue_is_shown_only_for_a_job_that_would_be_queued_again(slurm):
    jobs = [waiting(slurm, *flags) for flags in ([], ["--requeue"], ["--no-requeue"])]

    assert [record(slurm, "job", job)["Requeue"] for job in jobs] == ["0", "1", "0"]
    assert "JobRequeue              = 0" in slurm.scontrol("show", "config")


def test_a_lost_server_is_on_this_machine_whatever_a_pod_calls_it(offline):
    def complaint(boot):
        (offline.home / "server.lock").write_text(json.dumps({"host": "m.invalid", "boot": boot}))
        return offline.cli.refused("squeue")

    here = complaint(Path("/proc/sys/kernel/random/boot_id").read_text().strip())
    assert "start one with `drover up`" in here
    assert "m.invalid" not in here
    assert "log in to m.invalid" in complaint("another")


@pytest.mark.parametrize("option", ["--nice=5", "--qos=high"])
def test_an_option_about_the_order_says_what_decides_it(slurm, option):
    assert "by priority and fair share" in slurm.sbatch.attempt(option, "--wrap", "true").stderr


def test_host_lists_need_no_server(offline):
    cli = offline.cli

    assert cli("scontrol", "show", "hostnames", "n[1-2],gpu09") == "n1\nn2\ngpu09\n"
    assert cli("scontrol", "show", "hostname", env={"SLURM_JOB_NODELIST": "a[8-9]"}) == "a8\na9\n"
    assert cli("scontrol", "show", "hostlistsorted", "n10,n9,n1") == "n[1,9-10]\n"
    assert cli("scontrol", "show", "hostlist", "-", stdin="n1\nn2\n") == "n[1-2]\n"


@pytest.mark.parametrize(
    "line",
    ["squeue", "sacct", "sinfo", "scancel 1", "scontrol show job 1", "sshare", "sacctmgr list qos"],
)
def test_a_missing_server_is_no_empty_answer(offline, line):
    assert "Unable to contact slurm controller" in offline.cli.refused(*line.split())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("squeue --json", "--json is not supported"),
        ("squeue -R x", "`squeue --help` lists the options that Drover has"),
        ("squeue -M elsewhere", "No cluster 'elsewhere'"),
        ("squeue -j 99", "Invalid job id specified"),
        ("squeue -S !", "Invalid sort specification"),
        ("sacct -S yesteryear", "yesteryear"),
        ("sacct -o jobid,bogus", 'Invalid field requested: "bogus"'),
        ("sinfo -t bogus", "Bad state string"),
        ("scancel --wckey=x", "--wckey is not supported"),
        ("scontrol suspend 1", "invalid keyword: suspend"),
        ("scontrol show hostnames n[1-", "n[1-"),
    ],
)
def test_what_cannot_be_done_is_named(cli, line, words):
    assert words in cli.refused(*line.split())


def test_the_list_of_attempts_refuses_a_wrong_place(api):
    assert api.request("GET", "attempts", after="1.x").error["field"] == "after"
    assert api.request("GET", "attempts", workload=range(201)).status == 413
