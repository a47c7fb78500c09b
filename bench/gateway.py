"""The gateway beside nginx, as proxies of one replica. The replica is an nginx too."""

import contextlib
import json
import shutil
import socket
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from server import ROOT, Server, wait_until

CONNECTIONS = 32
REQUEST = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Say hello."}]})
REPLY = json.dumps({"choices": [{"message": {"role": "assistant", "content": "Hello."}}]})

WRK_SCRIPT = f"""
wrk.method = "POST"
wrk.body = [[{REQUEST}]]
wrk.headers["Content-Type"] = "application/json"
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1000,
        latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout)
end
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def nginx_command(directory: Path, workers: str, http: str) -> list[str]:
    program = shutil.which("nginx") or str(ROOT / "build/nginx")
    directory.mkdir()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (directory / "nginx.conf").write_text(
        f"daemon off; pid pid; worker_processes {workers}; events {{}}"
        f"http {{ access_log off; keepalive_requests 100000000; {paths} {http} }}"
    )
    return [program, "-e", "stderr", "-p", str(directory), "-c", "nginx.conf"]


@contextlib.contextmanager
def nginx_proxy(directory: Path, upstream: int) -> Iterator[str]:
    port = free_port()
    http = f"""
        upstream replica {{
            server 127.0.0.1:{upstream};
            keepalive 64;
            keepalive_requests 100000000;
        }}
        server {{
            listen 127.0.0.1:{port} reuseport;
            location / {{
                proxy_pass http://replica;
                proxy_http_version 1.1;
                proxy_set_header Connection "";
            }}
        }}"""
    with subprocess.Popen(nginx_command(directory, "auto", http)) as process:
        try:
            wait_until(lambda: is_open(port), "nginx")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@contextlib.contextmanager
def service(server: Server, port: int) -> Iterator[str]:
    http = f"server {{ listen 127.0.0.1:{port}; return 200 '{REPLY}'; }}"
    command = nginx_command(server.directory / "replica", "1", http)
    spec = {"type": "inference", "command": command, "serving": {"port": port}}
    route = f"workloads/{server.request('POST', 'workloads', spec)['id']}"
    try:
        wait_until(lambda: server.request("GET", route)["serving"]["readyReplicas"], "the replica")
        yield server.request("GET", route)["connections"][0]["url"]
    finally:
        server.request("POST", f"{route}/stop")
        server.request("GET", f"{route}/wait?timeout=1m")


def report_gateway(server: Server, seconds: int, repeats: int) -> None:
    script = server.directory / "post.lua"
    script.write_text(WRK_SCRIPT)
    header = f"Authorization: Bearer {server.cli('token', 'create').strip()}"

    def load(url: str, connections: int) -> list[float]:
        """Requests a second, and the median and 99th percentile in milliseconds."""
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "-s", str(script), "-H", header]
        output = subprocess.check_output(["wrk", *options, f"{url}/v1/chat/completions"], text=True)
        *figures, errors = map(float, output.splitlines()[-1].split())
        if errors:
            raise SystemExit(f"{errors:.0f} requests to {url} failed")
        return figures

    port = free_port()
    with service(server, port) as own, nginx_proxy(server.directory / "proxy", port) as peer:
        urls = {"no proxy": f"http://127.0.0.1:{port}", "nginx": peer, "Drover": own}
        runs: dict[str, list[list[float]]] = {name: [] for name in urls}
        for _ in range(repeats):
            for name, url in urls.items():
                runs[name].append([*load(url, CONNECTIONS), load(url, 1)[1]])

    medians: dict[str, list[float]] = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)]
        for name, rows in runs.items()
    }
    print(
        f"\nPOSTs with a token on {CONNECTIONS} connections, and then on one; medians of {repeats}"
    )
    titles = ("a second", "range", "of nginx", "median ms", "p99 ms", "alone, ms", "added")
    print(f"  {'':10}" + "".join(f"{title:>14}" for title in titles))
    for name, (rate, median, p99, alone) in medians.items():
        rates = [run[0] for run in runs[name]]
        spread = f"{min(rates):.0f}-{max(rates):.0f}"
        rest = (rate / medians["nginx"][0], median, p99, alone, alone - medians["no proxy"][3])
        print(f"  {name:10}{rate:14.0f}{spread:>14}" + "".join(f"{each:14.3f}" for each in rest))
