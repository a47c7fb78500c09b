"""Data sources on a real Slurm cluster."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

from data_servers import GitServer
from slurm_lab.cluster import ADDRESSES, HEAD

CLONE_NEWNET = 0x40000000


def git_server_on(lab, directory):
    """Its socket is made by a thread that has entered the head's network."""

    def make():
        network = os.open(f"/proc/{lab.head.holder.pid}/ns/net", os.O_RDONLY)
        assert ctypes.CDLL(None).setns(network, CLONE_NEWNET) == 0
        os.close(network)
        return GitServer(directory, ADDRESSES[HEAD])

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(make).result()


def test_two_nodes_share_one_copy_that_their_owner_made(lab, sandbox, cleanup, slurm_server):
    git = cleanup.enter_context(git_server_on(lab, sandbox / "git"))
    cli = slurm_server.cli
    cli("secret", "set", "token", "-p", "default", stdin=git.token)
    cli("data-source", "create", "code", "--git", f"{git.url}/code.git", "--token-secret", "token")
    cli("data-source", "create", "keys", "--secret-file", "token")
    script = """test -s $DROVER_DATA_KEYS/token && cd $DROVER_DATA_CODE &&
    echo $SLURMD_NODENAME $(cat version) $(stat -c %U version) $PWD"""

    job = slurm_server.used_by("nobody").submit(
        script, dataSources=["code", "keys"], distributed={"framework": "pytorch", "nodes": 2}
    )
    rows = sorted(line.split()[-4:] for line in job.output().splitlines())
    assert [row[:3] for row in rows] == [["lab-1", "two", "nobody"], ["lab-2", "two", "nobody"]]
    assert rows[0][3] == rows[1][3]
    assert rows[0][3].startswith(str(slurm_server.shared))
    assert git.clones == 1


def test_a_host_path_must_be_on_the_node(lab, sandbox, start_slurm_server, lab_image):
    for name in ("everywhere", "head/only"):
        (sandbox / name).mkdir(parents=True)
    (sandbox / "everywhere").chmod(0o777)
    lab.hide(sandbox / "head")
    server = start_slurm_server(
        dataSources={"hostPaths": [{"path": str(sandbox), "readOnly": True}]}
    )
    server.cli("data-source", "create", "all", "--host-path", sandbox / "everywhere")
    server.cli("data-source", "create", "head", "--host-path", sandbox / "head/only")
    user = server.used_by("nobody")

    missing = user.submit("true", dataSources=["head"])
    on_host = user.submit("true", dataSources=["all"])
    contained = user.submit("! touch $DROVER_DATA_ALL/new", image=lab_image, dataSources=["all"])
    assert "head/only on node lab-" in missing.wait()["message"]
    assert "cannot be made read-only on node lab-" in on_host.output()
    assert "/data/all/new: Read-only file system" in contained.output()
