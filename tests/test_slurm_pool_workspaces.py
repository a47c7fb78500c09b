"""The real JupyterLab on a Slurm node, through the gateway on the cluster's head."""

import contextlib
import ctypes
import os

from workspace_tools import Jupyter, start_tool


@contextlib.contextmanager
def on_network_of(lab):
    """The sockets that this thread makes meanwhile are on the head."""
    libc = ctypes.CDLL(None, use_errno=True)

    def enter(namespace):
        assert libc.setns(namespace.fileno(), 0) == 0, os.strerror(ctypes.get_errno())

    with open("/proc/self/ns/net") as own, open(f"/proc/{lab.login.holder.pid}/ns/net") as head:
        enter(head)
        try:
            yield
        finally:
            enter(own)


def test_jupyterlab_restarts_its_kernel_and_keeps_its_files_on_slurm(slurm_server, lab):
    job = start_tool(slurm_server, "jupyterlab", "--memory", "2Gi")

    with on_network_of(lab):
        jupyter = Jupyter(job).open()
        jupyter.check_restart()
        code = "import pathlib, socket; pathlib.Path('node').write_text(socket.gethostname())"
        assert jupyter.run(code) == ""

        slurm_server.cli("stop", job)
        assert job.wait()["phase"] == "Stopped"
        slurm_server.cli("resume", job)

        saved = Jupyter(job).open().succeed("GET", "/api/contents/node").json
        assert saved["content"] in ("lab-1", "lab-2")
