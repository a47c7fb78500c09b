"""Sweeps and `outputs` on a real Kubernetes cluster."""

import json

from harness import FOREVER, outcome
from sweep_work import names_in, play_a_sweep, results_of, submit_file, tree_of

SHARED = {"storageClass": "lab", "sharedStorage": True}
ONE_RUN = {"parameters": {"x": {"values": ["a"]}}}


def test_a_sweep_runs_on_kubernetes(start_kubernetes_server):
    server = start_kubernetes_server(pool=SHARED)
    server.cli("project", "update", "default", "--pod-security", "restricted")

    play_a_sweep(server, inputs=True, image="busybox")


def test_all_of_a_runs_pods_and_containers_share_its_directory(start_kubernetes_server):
    server = start_kubernetes_server(pool=SHARED)
    gang = server.submit(
        r"cat deck > rank$DROVER_RANK.txt; touch junk; printf 'rank\t%s\n' $DROVER_RANK",
        sweep={**ONE_RUN, "templates": [{"path": "deck.in", "content": "${x}"}]},
        outputs=["*.txt"],
        distributed={"nodes": 2},
    )
    live = server.submit(
        f"head -c 3000000 /dev/zero > large; echo ready; {FOREVER}",
        sweep={"parameters": {"x": {"values": ["a", "b"]}}, "parallel": 1},
        containers=[{"name": "first", "init": True, "command": "echo $x > made"}],
    )
    plain = server.submit(
        "touch elsewhere /drover/work/kept /drover/work/junk; ls", startIn="/tmp", outputs=["kept"]
    )

    run = live.run(1).wait_for_log()
    run.wait_for("Running")
    server.cli("cp", server.write("sent", "!"), f"{run}:sent")
    seen = server.cli("exec", run, "--", "sh", "-c", "pwd; echo $x; cat made sent")
    assert seen.split() == [run.get()["workDir"], "a", "a", "!"]
    assert run.get()["workDir"] == "/drover/work/.runs/0/1"
    assert '"missing": No such' in server.cli.refused("cp", f"{run}:missing", "-")
    assert "leads outside" in server.cli.refused("cp", f"{run}:../../../.runs", "-")
    assert names_in(live.run(2)) == set()
    assert "has not started" in server.cli.refused("cp", "sent", f"{live}_2:sent")
    server.cli("results", live, "--download", "live")
    expected = {"1/large": "\0" * 3_000_000, "1/made": "a\n", "1/sent": "!"}
    assert tree_of(server.work / "live") == expected

    assert plain.output() == "elsewhere\n"
    gang.run(1).output()
    assert [row["rank"] for row in results_of(gang)] == ["0"]
    server.cli("cp", f"{gang}:", "gang")
    assert tree_of(server.work / "gang") == {"1/rank0.txt": "a", "1/rank1.txt": "a"}
    assert names_in(plain) == {"kept", "process_output.log"}


def test_without_shared_storage_results_are_kept_and_the_rest_is_said(kubernetes_server):
    server = kubernetes_server
    server.write("mesh", "7")
    # Run 2's results are within Drover's bound, but not within Kubernetes'.
    post_process = r"""
        [ $n != 0 ] || exit 4
        for i in $(seq $n); do printf "r$i\t%0${width}d\n" $(cat mesh); done"""
    table = {"columns": ["n", "width"], "rows": [["100", "18"], ["18", "240"], ["0", "0"]]}
    sweep = {"table": table, "postProcess": post_process}
    spec = {"image": "busybox", "command": "true", "inputs": ["mesh"], "sweep": sweep}
    warned = server.cli.attempt(
        "submit", "-f", server.write("a.yaml", json.dumps(spec)), "--dry-run"
    )
    job = submit_file(server, spec)

    assert "name those to keep in `outputs`" in warned.stderr
    job.wait()
    whole, cut, _ = results_of(job)
    assert [whole[f"r{i}"] for i in range(1, 101)] == ["7".zfill(18)] * 100
    assert "Warning" not in job.run(1).get()["message"]
    assert (cut["r10"], cut["r18"]) == ("7".zfill(240), "")
    assert "were left out, since Kubernetes" in job.run(2).get()["message"]
    assert "were left out, since Kubernetes" in server.cli("events", job)
    assert outcome(job.run(3).get()) == ("Failed", "NonZeroExit", 4)
    assert "postProcess exited with code 4" in job.run(3).get()["message"]
    assert "mesh" in names_in(job)
    assert "no sharedStorage" in server.cli.refused("cp", f"{job}:", "fetched")
    assert "ended with its pod" in server.cli.refused("files", job.run(1))


def test_what_a_pod_cannot_do_for_a_run_is_refused_at_submission(kubernetes_server):
    # Only the second run's file is too large.
    large = {
        "parameters": {"x": {"values": ["a", "b" * 1000]}},
        "templates": [{"path": "deck.in", "content": "${x}\n" * 900}],
    }
    for spec, field, words in (
        ({"command": "true", "sweep": large}, "sweep.templates", "Kubernetes holds 1Mi"),
        ({"sweep": ONE_RUN}, "command", "a sweep needs one"),
        ({"outputs": ["a"]}, "command", "`outputs` needs one"),
    ):
        error = kubernetes_server.api.request(
            "POST", "workloads", {"image": "busybox", **spec}
        ).error
        assert (error["field"], words in error["message"]) == (field, True), error
