"""A stand-in for a runtime whose containers are children of a daemon, and not of its client.

It takes the place of a container_lab.Machine's `podman`. The real one still pulls images, but
`run` has a thread of the test start the container's program, with no isolation. So the program is
in neither the pod's process tree nor its cgroups, and outlives its client, as under Docker.
"""

import contextlib
import json
import shutil
import socketserver
import subprocess
import threading

from container_lab import SYSTEM_PATH, require_podman

CLIENT = """#!/usr/bin/python3
import json, os, socket, sys

words = sys.argv[1:]
if "--inside" not in words:
    os.execv({real!r}, ["podman", *words])
if os.path.exists({refusal!r}):
    sys.stderr.write(open({refusal!r}).read())
    sys.exit(125)
at = next(n for n, word in enumerate(words) if word.startswith("--entrypoint"))
entry = words[at].partition("=")[2] or words[at + 1]
entry = json.loads(entry)[0] if entry.startswith("[") else entry
with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect({address!r})
    daemon.sendall(json.dumps([entry, *words[words.index("--inside") :]]).encode() + b"\\n")
    daemon.recv(1)
"""


class DaemonRuntime:
    """Must be closed. Its client always exits with 0, as Docker's does on podman's socket."""

    def __init__(self, directory, machine):
        require_podman()
        directory.mkdir()
        self.refusal = directory / "refusal"
        self.containers = containers = []
        address = str(directory / "socket")
        real, client = directory / "podman", directory / "client"
        real.touch()
        client.write_text(CLIENT.format(real=str(real), refusal=str(self.refusal), address=address))
        client.chmod(0o755)
        installed = shutil.which("podman", path=SYSTEM_PATH)
        machine.run("mount", "--bind", "--make-private", installed, real)
        machine.run("mount", "--bind", client, installed)

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                program = json.loads(self.rfile.readline())
                container = subprocess.Popen(program, env={}, cwd="/", start_new_session=True)
                containers.append(container)
                container.wait()

        self.daemon = socketserver.ThreadingUnixStreamServer(address, Handler)
        threading.Thread(target=self.daemon.serve_forever, args=[0.05]).start()

    def close(self):
        self.daemon.shutdown()
        for container in self.containers:
            with contextlib.suppress(ProcessLookupError):
                container.kill()
        self.daemon.server_close()
