"""A full disk refuses new work and loses none that was acknowledged."""

import errno

import pytest

from harness import FOREVER, UNTIL_RELEASED, is_alive, outcome, wait_until


@pytest.fixture
def server(mounts, new_server, sandbox):
    home = sandbox / "small"
    home.mkdir()
    mounts.run("mount", "-t", "tmpfs", "-o", "size=48m,mode=755", "small", home)
    server = new_server(home=home, prefix=mounts.prefix)
    server.see_home_at(mounts.outside(home))
    return server.configure(cpus=1).start()


def fill(server):
    filler = server.visible_home / "filler"
    with filler.open("ab", buffering=0) as file, pytest.raises(OSError) as raised:
        while True:
            file.write(bytes(1 << 16))
    assert raised.value.errno == errno.ENOSPC
    return filler


def accepts_work(server):
    return server.api.request("POST", "workloads", {"command": "true"}).status == 201


@pytest.mark.parametrize("crash", [False, True])
def test_new_work_is_refused_and_acknowledged_work_is_kept(server, crash):
    command = f"{UNTIL_RELEASED}; seq 1 20000; touch wrote; exit 3"
    running = server.submit(command).wait_for_log()
    queued = server.submit("echo queued")
    filler = fill(server)

    assert server.api.request("POST", "workloads", {"command": "true"}).refusal == (507, "NoSpace")
    assert server.api.request("POST", "uploads", b"data", name="a").refusal == (507, "NoSpace")
    assert "disk" in server.cli.refused("submit", "--", "true")
    assert len(server.list()) == 2
    running.release()
    wait_until((server.work / "wrote").exists, "the job to write its output")
    if crash:
        server.kill()
    filler.unlink()
    if crash:
        server.start()

    assert outcome(running.wait()) == ("Failed", "NonZeroExit", 3)
    assert running.log().split() == ["ready", *map(str, range(1, 20001))]
    assert queued.output() == "queued\n"
    wait_until(lambda: accepts_work(server), "work to be accepted again")


def test_stop_and_delete_work_on_a_full_disk_and_make_room(server):
    hog = server.submit("head -c 10000000 /dev/zero > large", workDir="")
    hog.wait()
    running = server.submit(f"echo $$; {FOREVER}").wait_for_log()
    pid = int(running.log().split()[0])
    fill(server)

    server.cli("stop", running)
    wait_until(lambda: not is_alive(pid), "the job to stop")
    server.cli("delete", hog)

    hog.wait_until_deleted()
    assert running.wait()["phase"] == "Stopped"
    wait_until(lambda: accepts_work(server), "work to be accepted again")


def test_an_input_larger_than_the_disk_is_refused_and_leaves_nothing(server):
    server.write("large", bytes(60 << 20))
    server.cli.refused("submit", "--input", "large", "--", "true")

    assert server.list() == []
    wait_until(lambda: accepts_work(server), "work to be accepted again")
