"""On a pool with no volume, `outputs` are collected from a pod before it ends."""

import hashlib
import os

from harness import outcome, wait_until
from kubernetes_work import SAYS_GOODBYE, UNTIL_LET_GO, events_of, evict, gang, let_go, pod_names
from sweep_work import names_in, submit_file, tree_of

LOG = "process_output.log"


def warnings_of(job):
    return [event["message"] for event in events_of(job, "RunWarning")]


def test_outputs_are_read_after_their_pods_have_gone(start_kubernetes_server):
    server = start_kubernetes_server(pool={"outputsSize": "6Mi"})
    server.cli("project", "update", "default", "--pod-security", "restricted")
    server.write("mesh.txt", "7")
    solve = "mkdir out; echo $x$(cat mesh.txt) > out/force; touch junk; [ $x = a ]"
    spec = {"image": "busybox", "command": solve, "inputs": ["mesh.txt"]}
    spec |= {"sweep": {"parameters": {"x": ["a", "b"]}}, "outputs": ["out"]}
    sweep = submit_file(server, spec)
    array = server.submit("echo $DROVER_ARRAY_INDEX > n; touch junk", array="4,1007", outputs=["n"])
    odd = """
        mkdir out steps; cd out; head -c 5000000 /dev/urandom > fits; md5sum < fits
        head -c 7000000 /dev/zero > large; echo a > ../steps/1; chmod +x ../steps/1; mkfifo pipe
        ln -s ../steps/1 latest; ln -s /etc/passwd outside; ln -s . round"""
    plain = server.submit(odd, outputs=["out/[flop]*"])
    misspelt = server.submit("echo $DROVER_RANK > rank", outputs=["rnak"], **gang(0))
    saves = SAYS_GOODBYE.replace("bye", "bye > state")
    stopped, evicted = (server.submit(saves, outputs=["state"]) for _ in range(2))

    for job in (stopped, evicted):
        job.wait_for_log().wait_for("Running")
    stopped.post("stop")
    evict(server, evicted)
    assert outcome(stopped.wait()) == ("Stopped", "Cancelled", 7)
    assert outcome(evicted.wait()) == ("Failed", "Evicted", 7)
    for job in (stopped, evicted):
        assert server.cli("cp", f"{job}:state", "-") == "goodbye\n"

    sweep.wait()
    assert [outcome(sweep.run(index).get())[2] for index in (1, 2)] == [0, 1]
    assert names_in(sweep.run(2)) == {"out", LOG}
    server.cli("results", sweep, "--download", "runs")
    expected = {"1/out/force": "a7\n", "2/out/force": "b7\n"}
    assert tree_of(server.work / "runs") == expected
    assert "leads outside" in server.cli.refused("cp", f"{sweep}_1:../2/out/force", "-")
    assert "only its outputs" in server.cli.refused("cp", "mesh.txt", f"{sweep}_1:more")

    array.wait_for("Completed")
    server.cli("cp", f"{array}:", "array")
    assert tree_of(server.work / "array") == {"4/n": "4\n", "1007/n": "1007\n"}

    digest = plain.output().split()[0]
    server.cli("cp", f"{plain}:out", "plain")
    kept = server.work / "plain"
    assert set(os.listdir(kept)) == {"fits", "latest"}
    assert hashlib.md5((kept / "fits").read_bytes()).hexdigest() == digest
    assert ((kept / "latest").read_text(), os.access(kept / "latest", os.X_OK)) == ("a\n", True)
    [warning] = warnings_of(plain)
    assert '"out/large" (it is over the pool\'s outputsSize of 6Mi' in warning
    assert warning in plain.get()["message"]

    assert "all files are kept" in misspelt.wait()["message"]
    assert server.cli("cp", f"{misspelt}:rank", "-") == "0\n"
    assert warnings_of(stopped) == warnings_of(sweep) == warnings_of(array) == []

    for job in (sweep, array, plain, misspelt, stopped, evicted):
        server.cli("delete", job)
    wait_until(lambda: not os.listdir(server.home / "outputs"), "the outputs to go")


def test_a_pod_waits_for_a_server_that_is_away_but_not_for_ever(start_kubernetes_server):
    server = start_kubernetes_server()
    command = f"echo $DROVER_ATTEMPT > out; {UNTIL_LET_GO}"

    def start():
        job = server.submit(command, outputs=["out"]).wait_for_log()
        job.wait_for("Running")
        return job, *pod_names(job)

    def phase_of(pod):
        return server.kube.api.get("pods", pod, server.namespace())["status"]["phase"]

    patient, staying = start()
    server.configure(pool={"outputsTimeout": "2s"}).cli("reload")
    hasty, leaving = start()
    server.kill()
    let_go(server, staying, leaving)
    wait_until(lambda: phase_of(leaving) == "Succeeded", "the pod to give up")
    assert phase_of(staying) == "Running"
    server.configure().start()

    assert patient.output() == "ready\n"
    assert (server.cli("cp", f"{patient}:out", "-"), warnings_of(patient)) == ("1\n", [])
    assert outcome(hasty.wait()) == ("Completed", None, 0)
    [warning] = warnings_of(hasty)
    assert "outputs were lost" in warning
    assert "outputsTimeout of 2s" in hasty.get()["message"]
    assert "ended with its pod" in server.cli.refused("files", hasty)

    patient.post("restart")
    patient.wait_for("Running", attempt=2)
    let_go(server, *pod_names(patient))
    patient.wait_for("Completed")
    assert server.cli("cp", f"{patient}:out", "-") == "2\n"
