"""The shipped tools, as the real programs, through the gateway."""

import json
import re
import subprocess
import uuid
from pathlib import Path

import pytest

from container_images import Layer, with_libraries
from harness import Workload, becoming, outcome, wait_until
from workspace_tools import TOOLS, Application, Jupyter, start_tool, tcp_ports_of, tools_path


def test_jupyterlab_runs_a_cell_restarts_its_kernel_and_runs_another(server):
    jupyter = Jupyter(start_tool(server, "jupyterlab")).open()

    jupyter.check_restart()

    script = re.search(r'src="(/static/lab/main[^"?]*)', jupyter.page.body.decode())[1]
    assert jupyter.succeed("GET", script).body
    config = re.search(r'type="application/json">(.*?)</script>', jupyter.page.body.decode(), re.S)
    config = json.loads(config[1])
    assert config["news"] == {"disabled": True}
    unwanted = {"@jupyterlab/debugger-extension", "@jupyterlab/apputils-extension:announcements"}
    assert unwanted <= set(config["disabledExtensions"])
    assert jupyter.succeed("GET", "/lab/api/update").json == {"notification": None}

    theme = "/lab/api/settings/@jupyterlab/apputils-extension:themes"
    jupyter.succeed("PUT", theme, {"raw": '{"theme": "JupyterLab Dark"}'})
    assert jupyter.succeed("GET", theme).json["settings"] == {"theme": "JupyterLab Dark"}

    name = jupyter.succeed("POST", "/api/terminals", {}).json["name"]
    with jupyter.websocket(f"/terminals/websocket/{name}") as terminal:
        terminal.send(json.dumps(["stdin", "echo $((6 * 7))-$DROVER_ID\n"]))
        shown = ""
        while f"42-{jupyter.job}" not in shown:
            shown += str(json.loads(terminal.recv())[1])


def test_jupyterlab_works_under_a_path_prefix(server):
    spec = {
        "software": "jupyterlab",
        "args": ["--ServerApp.base_url=/team/a/"],
        "connections": [{"name": "jupyterlab", "path": "/team/a/lab"}],
        "env": {"PATH": tools_path()},
    }
    job = server.submit_by_cli("-f", server.write("job.yaml", json.dumps(spec)))
    jupyter = Jupyter(job, "/team/a").open()

    jupyter.check_restart()

    server.cli("stop", job)
    job.wait()
    dead = jupyter.request("GET", "/api/status")
    assert dead.status in (502, 503)
    assert "Stopped" in dead.error["message"] or "stopped" in dead.error["message"]


def test_no_other_account_gets_into_jupyterlab_or_its_kernels(server, accounts):
    jupyter = Jupyter(start_tool(server, "jupyterlab")).open()
    code = (
        "import ipykernel, os, sys; print(os.environ['DROVER_SOCKET_JUPYTERLAB'], "
        "ipykernel.get_connection_file(), sys.stdout.pub_thread._pipe_port)"
    )
    socket, keys, pipe = jupyter.run(code).split()

    assert json.loads(Path(keys).read_text())["transport"] == "ipc"
    # There, ipykernel takes the output of forked children that know its key, and nothing else.
    assert tcp_ports_of(jupyter.job) == {int(pipe)}
    for path in (socket, keys):
        tried = subprocess.run([*becoming(accounts[0]), "stat", path], capture_output=True)
        assert b"Permission denied" in tried.stderr


def test_two_notebooks_run_side_by_side_and_files_survive_stop_and_resume(server):
    spec = {"software": "jupyterlab", "env": {"PATH": tools_path(), "HOME": str(server.work)}}
    jobs = [Workload(server, server.api.post("workloads", spec)["id"]) for _ in range(2)]
    first, second = (Jupyter(job).open() for job in jobs)
    note = {"type": "file", "format": "text", "content": "kept"}
    first.succeed("PUT", "/api/contents/note.txt", note)
    assert second.request("GET", "/api/contents/note.txt").status == 404

    server.cli("stop", first.job)
    assert first.job.wait()["phase"] == "Stopped"
    server.cli("resume", first.job)

    again = Jupyter(first.job).open()
    assert again.run("print(open('note.txt').read())") == "kept\n"
    assert second.run("import os; print(os.environ['DROVER_ID'])") == f"{second.job}\n"


def test_tensorboard_charts_the_chosen_directory_and_opens_no_port(server):
    write = (
        "from tensorboard.summary import Writer\n"
        "for directory in ('my runs/first', 'elsewhere/second'):\n"
        "    writer = Writer(directory); writer.add_scalar('loss', 0.5, 1); writer.close()"
    )
    tools_path()
    subprocess.run([TOOLS / "bin/python", "-c", write], cwd=server.work, check=True)
    server.write("logging.py", "raise SystemExit('a module of the user was imported')")
    chosen = Application(start_tool(server, "tensorboard", "-e", "TENSORBOARD_LOGDIR=my runs"))
    whole = Application(start_tool(server, "tensorboard"))

    for board, runs in ((chosen, ["first"]), (whole, ["elsewhere/second", "my runs/first"])):
        assert b"<title>TensorBoard</title>" in board.wait_for_page("/").body
        wait_until(lambda b=board, r=runs: sorted(b.succeed("GET", "/data/runs").json) == r, runs)
        assert not tcp_ports_of(board.job)

    def points():
        return chosen.request("GET", "/data/plugin/scalars/scalars", run="first", tag="loss")

    wait_until(lambda: points().status == 200, "the scalars")
    assert points().json[0][1:] == [1, 0.5]


def test_code_server_loads_and_answers_on_its_websocket_and_opens_no_port(server):
    editors = [Application(start_tool(server, "vscode")) for _ in range(2)]

    for editor in editors:
        page = editor.wait_for_page("/", folder=server.work).body.decode()
        assert "vscode-workbench-web-configuration" in page
        assert "open-vsx.org/vscode" not in page
        assert str(server.work) in editor.request("GET", "/").headers["Location"]
        query = f"reconnectionToken={uuid.uuid4()}&reconnection=false&skipWebSocketFrames=false"
        with editor.websocket(f"/?{query}") as channel:
            # A control message: its type, two counters and its length.
            body = json.dumps({"type": "auth", "auth": "0" * 20, "data": "test"}).encode()
            channel.send_binary(b"\x02" + bytes(8) + len(body).to_bytes(4, "big") + body)
            received = b""
            while b'"type":"sign"' not in received:
                received += channel.recv()
        assert not tcp_ports_of(editor.job)


@pytest.mark.parametrize("software", ["jupyterlab", "vscode", "tensorboard"])
def test_a_tool_that_is_missing_says_how_to_get_it(server, software):
    job = server.submit_by_cli("--software", software, "-e", f"PATH={server.work}")

    assert outcome(job.wait()) == ("Failed", "NonZeroExit", 127)
    assert re.search(r"is not on the PATH.*\nInstall it with .* --image", job.log())


def test_jupyterlab_runs_in_an_image_that_has_it(start_container_server, registry):
    path = tools_path()
    server = start_container_server(dataSources={"hostPaths": [{"path": str(TOOLS)}]})
    source = {"name": "tools", "hostPath": str(TOOLS), "mountPath": str(TOOLS)}
    server.api.post("projects/default/data-sources", {**source, "readOnly": True})
    libc = next(Path("/lib").glob("*/libc.so.6")).parent
    stubs = [
        libc / name for name in ("libpthread.so.0", "libdl.so.2", "libutil.so.1", "librt.so.1")
    ]
    image = registry.images["library/python:latest"]
    registry.push(
        "lab/jupyter:1", image.derived(Layer(with_libraries(*stubs)), Env=[f"PATH={path}"])
    )

    flags = ["--software", "jupyterlab", "--image", "lab/jupyter:1", "--data-source", "tools"]
    jupyter = Jupyter(server.submit_by_cli(*flags, env={"CAPTURED": "yes"})).open()

    code = (
        "import os; print(open('/etc/image').read().strip(), 'CAPTURED' in os.environ, os.getcwd())"
    )
    assert jupyter.run(code) == f"python False {server.work}\n"
