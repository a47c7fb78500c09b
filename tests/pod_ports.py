"""An application that answers on a pod's port, and `drover port-forward` in the background."""

import contextlib
import json
import subprocess

# Its argument is a host or "socket". It sends back all that it got, once that has ended; or, if
# that was "flood", bytes without end.
ECHO = """
import contextlib, os, socket, sys, threading
if sys.argv[1] == "socket":
    server = socket.socket(socket.AF_UNIX)
    server.bind(os.environ["DROVER_SOCKET_APP"])
    server.listen()
else:
    family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
    port = int(os.environ.get("DROVER_PORT_APP", 0))
    server = socket.create_server((sys.argv[1], port), family=family)
print(f"ready {server.getsockname()[1]}", flush=True)
def answer(connection):
    with connection, contextlib.suppress(OSError):
        got = connection.makefile("rb").read()
        connection.sendall(got)
        while got == b"flood":
            connection.sendall(bytes(65536))
while True:
    threading.Thread(target=answer, args=[server.accept()[0]]).start()
"""


def start_echo(server, where="127.0.0.1", **spec):
    """The workload, and its port."""
    job = server.submit(["python3", "-c", ECHO, where], **spec).wait_for_log()
    return job, job.log().split()[1]


@contextlib.contextmanager
def forwarding(cli, job, *arguments):
    """Gives the process, and the local ports."""
    with cli.spawn("port-forward", job, *arguments, "--json", stderr=subprocess.PIPE) as process:
        try:
            line = process.stdout.readline()
            assert b"forwards" in line, process.stderr.read()
            assert b"Ctrl-C" in process.stderr.readline()
            yield process, [each["localPort"] for each in json.loads(line)["forwards"]]
        finally:
            process.kill()
