"""Parts of a GPU, by share and by memory."""

import json

import pytest

from harness import FOREVER, UNTIL_RELEASED, wait_until

SHOW = 'echo "$CUDA_VISIBLE_DEVICES ${GPU_PORTION-none} ${DROVER_GPU_MEMORY-none}"'
GIB = 2**30


@pytest.fixture
def cards(new_server):
    def start(count, memory=None):
        pool = {"name": "default", "cpus": 64, "gpus": count, "gpuMemory": memory}
        server = new_server()
        server.write_config(json.dumps({"listen": "127.0.0.1:0", "pools": [pool]}))
        return server.start()

    return start


def seen_by(server, *flags, **options):
    return server.cli("run", *flags, "--", "sh", "-c", SHOW, **options).split()


def test_memory_shares_never_add_up_to_more_than_the_card(cards):
    server = cards(1, "46068Mi")
    jobs = [server.submit(UNTIL_RELEASED, resources={"gpuMemory": "2000Mi"}) for _ in range(24)]
    for job in jobs[:23]:
        job.wait_for("Running")
    jobs[23].wait_for("Pending", reason="Resources")
    server.kill()
    server.start()
    jobs[23].wait_for("Pending", reason="Resources")

    jobs[0].release()

    jobs[23].wait_for("Running")


def test_halves_share_a_card_and_a_whole_one_waits_for_both(cards):
    server = cards(1)
    halves = [server.submit(UNTIL_RELEASED, resources={"gpus": 0.5}) for _ in range(2)]
    assert [job.wait_for("Running")["pods"][0]["gpus"] for job in halves] == [[0], [0]]
    whole = server.submit("true", resources={"gpus": 1})

    halves[0].release()
    halves[0].output()
    assert whole.get()["phase"] == "Pending"
    halves[1].release()

    whole.output()
    wait_until(server.holds_nothing, "the card to be free")


def test_room_on_two_cards_is_not_room_on_one(cards):
    server = cards(2)
    for _ in range(2):
        server.submit(FOREVER, resources={"gpus": 0.6}).wait_for_log()

    server.submit("true", resources={"gpus": 0.6}).wait_for("Pending", reason="Resources")


def test_parts_of_several_cards_count_in_full_against_a_quota(cards):
    server = cards(4)
    server.cli("project", "create", "small", "--gpu-quota", 1)
    two = {"project": "small", "resources": {"gpus": 2, "gpuFraction": 0.6}}

    server.submit("true", **two).wait_for("Pending", reason="NonPreemptibleOverQuota")
    server.submit("true", **two, preemptible=True).output()


@pytest.mark.parametrize("resources", [{"gpus": 2**63 - 1}, {"gpus": 2**62, "gpuFraction": 0.5}])
def test_a_huge_count_is_refused(cards, resources):
    reply = cards(1).api.request("POST", "workloads", {"command": "true", "resources": resources})

    assert reply.refusal == (400, "Invalid")
    assert "resources.gpus" in reply.error["message"]


def test_a_pod_is_told_its_part(cards):
    server = cards(2, "32Gi")

    assert seen_by(server, "-g", 0.5) == ["0", "0.5", str(16 * GIB)]
    assert seen_by(server, "--gpu-memory", "8Gi") == ["0", "0.25", str(8 * GIB)]
    assert seen_by(server, "-g", 2, "--gpu-fraction", 0.75) == ["0,1", "0.75", str(24 * GIB)]
    assert seen_by(server, "-g", 2, "--gpu-memory", "4Gi") == ["0,1", "0.125", str(4 * GIB)]
    assert seen_by(server, "-g", 1, env={"GPU_PORTION": "0.1"}) == ["0", "none", "none"]
    server.cli.refused("submit", "--gpu-memory", "33Gi", "--", "true")


def test_cards_of_unknown_size_are_shared_only_by_fraction(cards):
    server = cards(1)

    assert seen_by(server, "-g", 0.5) == ["0", "0.5", "none"]
    assert "memory" in server.cli.refused("submit", "--gpu-memory", "1Gi", "--", "true").lower()


def test_a_flag_replaces_the_files_way_to_ask_for_a_part(offline):
    offline.write("job.yaml", "command: 'true'\nresources: {gpuMemory: 8Gi}")

    def resources(*flags):
        return offline.cli.json("check", "job.yaml", *flags)["spec"]["resources"]

    assert resources("--gpu-fraction", 0.5) == {"gpuFraction": 0.5}
    assert resources("-g", 0.5) == {"gpus": 0.5}
    assert resources("-g", 2) == {"gpus": 2, "gpuMemory": "8Gi"}
