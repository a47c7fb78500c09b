"""Fills a home with one of everything, and keeps it with what the API then told.

It runs as the first process of namespaces of its own, which __main__.py makes. There the host's
name, its boot id and the home's path are made up, and no cgroup shows. The server is stopped while
work runs, and that work ends with the namespaces, as in a power cut.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from harness import FOREVER, Api, Server, Workload, wait_until

from .home import CAPTURED, PASSWORD, SECRET, ask

PLACE = Path("/mnt")
DISGUISE = f"""
    hostname example
    ip link set lo up
    mount -t tmpfs none /sys/fs/cgroup
    mount -t tmpfs -o mode=755 none {PLACE}
    echo 00000000-0000-4000-8000-000000000000 > {PLACE}/boot
    mount --bind {PLACE}/boot /proc/sys/kernel/random/boot_id
"""

NINETY_YEARS = f"{90 * 365}d"
FAR_OFF = "2110-01-01T00:00:00Z"
POOL = {"name": "default", "cpus": 16, "memory": "64Gi", "gpus": 2, "price": {"gpuHour": 360}}
SETTINGS = {
    "pools": [POOL],
    "queues": [{"name": "day"}, {"name": "short", "maxTime": "1h"}],
    "licenses": {"solver": 2},
    "retention": {"deleted": NINETY_YEARS},
    "metrics": {"interval": "100ms", "retention": NINETY_YEARS},
    "notices": {"sendmail": "/bin/false", "domain": "example.org"},
    "signIn": {"signUp": True},
}
# One long step, whose value is the same once the readings have been merged into hours.
MEMORY_CHART = (
    "metrics?metricType=CPU_MEMORY_USAGE_BYTES&numberOfSamples=1"
    "&start=2020-01-01T00:00:00Z&end=2100-01-01T00:00:00Z"
)
PRICES = (
    "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,Price,SpotPrice,Region\n"
    "big,H100,8,96,1024,40,12,north\n"
)

# Worked out for each reply, from the machine, the time or the version.
NOT_STORED = {"warnings", "advice", "spentThisMonth"}
# Of work that has not ended, the rest changes when the home is opened.
SETTLED = ("id", "uuid", "name", "type", "project", "user", "queue", "createdAt", "spec")


def without(value, names):
    if isinstance(value, dict):
        return {key: without(each, names) for key, each in value.items() if key not in names}
    return [without(each, names) for each in value] if isinstance(value, list) else value


class Maker:
    def __init__(self, server):
        self.server, self.api, self.replies = server, server.api, {}

    def note(self, *routes, only=None):
        for route in routes:
            reply = without(ask(self.api, route), NOT_STORED)
            if isinstance(reply, dict):
                reply.pop("workDir", None)  # It moves with the home.
            self.replies[route] = {name: reply[name] for name in only} if only else reply

    def submit(self, name, command, **spec):
        return self.server.submit(command, **{"name": name, "workDir": "", **spec})

    def put(self, route, body):
        self.api.succeed("PUT", route, body)

    def people(self):
        """Returns a token of ann's."""
        api, stranger = self.api, Api(self.server.url)
        secret = api.post("invitations", {"name": "ann"})["link"].partition("#")[2]
        stranger.post("links/redeem", {"secret": secret, "password": PASSWORD})
        for name in ("bob", "eve"):
            email = f"{name}@example.org"
            stranger.post("sign-ups", {"name": name, "email": email, "password": PASSWORD})
        api.post("users/bob/approve")
        api.post("users/bob/deactivate")
        api.post("departments", {"name": "ai", "quota": {"gpus": 2}})
        api.post("projects", {"name": "vision", "department": "ai", "quota": {"gpus": 1}})
        self.put("projects/vision/members/ann", {"role": "member"})
        self.put("departments/ai/members/ann", {"role": "viewer"})
        api.succeed("PATCH", "workload-types/training", {"priority": "medium"})
        for project in ("default", "vision"):
            api.post(f"projects/{project}/credit/grant", {"amount": 100_000, "note": "To begin"})
        api.post("projects/vision/credit/withdraw", {"amount": 1})
        api.post("projects/vision/credit/transfer", {"amount": 5, "to": "ann"})
        return self.server.token(user="ann", name="laptop", expiresIn=NINETY_YEARS)

    def assets(self):
        for place in ("", "projects/default/"):
            self.put(f"{place}secrets/key", SECRET.encode())
        git = {"url": "https://example.org/data.git", "revision": "main"}
        self.api.post("projects/vision/data-sources", {"name": "code", "git": git})
        s3 = {"endpoint": "https://example.org", "bucket": "images"}
        self.api.post("departments/ai/data-sources", {"name": "images", "s3": s3})
        self.put("software/solver", {"command": "echo solved"})
        self.imported = self.api.post(
            "hardware", PRICES.encode(), source="made up", provider="acme"
        )

    def ended_work(self):
        api, submit = self.api, self.submit
        upload = api.post("uploads", b"an input\n", name="in.txt")["input"]
        first = submit(
            "completed",
            "cat in.txt; echo größer >&2; echo result > out.txt",
            project="vision",
            labels={"team": "a"},
            inputs=[upload],
            resources={"gpus": 1, "licenses": {"solver": 1}},
            queue="short",
        )
        first.output()
        first.post("refund")
        self.put("projects/vision/templates/usual", {"workload": str(first)})
        guest = submit("guest", "cat out.txt", workDir=str(self.server.home / "work" / uuid(first)))
        failed = submit("failed", "echo oops; exit 3", retries=1, notify={"on": ["failed"]})
        array = submit("array", 'echo run; [ "$DROVER_ARRAY_INDEX" != 2 ]', array="1-3")
        gang = submit("gang", "echo pod", type="training", distributed={"nodes": 2})
        script = b"#!/bin/sh\n#SBATCH --job-name=script --ntasks=2\nsrun echo task\n"
        (reading,) = api.post("specs/read", script, name="job.sbatch")["specs"]
        spec = reading["spec"]
        keyed = api.request("POST", "workloads", spec, {"Idempotency-Key": "once"})
        job_script = Workload(self.server, keyed.json["id"])
        x = {"distribution": "uniform", "min": 0, "max": 1}
        design = {"samples": 4, "seed": 7, "parameters": {"x": x}}
        sweep = submit("sweep", r'printf "y\t$x\n"', sweep=design)
        workspace = submit("workspace", FOREVER, type="workspace", connections=[{"name": "web"}])
        workspace.wait_for_log()
        api.post("me/tickets", {"workload": str(workspace)})
        wait_until(lambda: workspace.get(MEMORY_CHART)["measurements"], "a sample")
        workspace.post("stop")
        deleted = submit("deleted", "true")
        deleted.output()
        api.succeed("DELETE", deleted.route)
        deleted.wait_until_deleted()
        request = {"spec": {"command": "true", "timeLimit": "1m"}, "cpus": [1]}
        profile = f"profiles/{api.post('profiles', request)['id']}"
        wait_until(lambda: api.get(profile)["runs"]["completed"], "the profile")

        plain = [first, guest, failed, gang, job_script, workspace]
        for each in (*plain, array, sweep, deleted):
            each.wait()
            self.note(each.route, f"{each.route}/events")
        for each in (*plain, array.run(2), sweep.run(1)):
            self.note(f"{each.route}/logs", f"{each.route}/pods")
        self.note(f"{failed.route}/logs?attempt=1", f"{job_script.route}/steps", profile)
        self.note(f"{array.route}/runs", f"{sweep.route}/results", f"{workspace.route}/efficiency")
        self.note(f"{first.route}/files/content?path=out.txt")
        chart = f"{workspace.route}/{MEMORY_CHART}"
        self.note(chart, only=["measurements"])
        assert self.replies[chart]["measurements"]

    def waiting_work(self):
        held = self.server.submit_by_cli(
            *("--name", "held", "--hold", "--secret", "KEY=key", "--work-dir", "/"),
            *("--command", "true"),
            env={"CAPTURED": CAPTURED},
        )
        self.api.succeed("PATCH", held.route, {"command": 'echo "$KEY, $CAPTURED"'})
        later = self.submit("later", "true", begin=FAR_OFF, array="1-5")
        after = self.submit("after", "true", dependsOn=[{"workload": str(later)}])
        idle = self.submit("idle", FOREVER, type="inference", serving={"minReplicas": 0})
        for each in (held, later, after):
            self.note(each.route, only=[*SETTLED, "phase", "revision", "runs"])
        self.note(idle.route, only=SETTLED)

    def interrupted_work(self):
        running = self.submit("running", FOREVER).wait_for_log()
        stopping = self.submit("stopping", f"trap '' TERM; {FOREVER}", gracePeriod="10m")
        stopping.wait_for_log().post("stop")
        deleting = self.submit("deleting", f"trap '' TERM; {FOREVER}", gracePeriod="10m")
        self.api.succeed("DELETE", deleting.wait_for_log().route)
        debugging = self.submit("debugging", "echo ready; exit 1", debugOnFailure="1h")
        never = {"command": ["false"], "period": "100ms"}
        degraded = self.submit("degraded", FOREVER, probes={"readiness": never})
        phases = {
            running: "Running",
            stopping: "Stopping",
            deleting: "Deleting",
            debugging: "Debugging",
            degraded: "Degraded",
        }
        for each, phase in phases.items():
            each.wait_for(phase)
            self.note(each.route, only=SETTLED)
            self.note(f"{each.route}/history", only=["history"])
        self.note(f"{running.route}/logs?attempt=1")

    def note_the_rest(self):
        self.note("users/ann", "users/bob", "users/eve", "tokens?user=ann", "workload-types")
        self.note("projects/vision", "departments/ai", "projects/vision/credit")
        self.note("projects/vision/credit/statement", "usage?project=vision&since=2000-01")
        self.note("secrets?project=default", "data-sources", "software/solver")
        self.note("projects/vision/templates/usual")
        self.note("audit?limit=1000", only=["entries"])
        self.replies["hardware"] = {"hardware": [self.imported]}


def uuid(workload):
    return workload.get()["uuid"]


def empty_tables(home):
    with closing(sqlite3.connect(home / "store/drover.db")) as database:
        tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        return [
            name for (name,) in tables if not database.execute(f"SELECT 1 FROM {name}").fetchone()
        ]


def main(binary, archive, record):
    # Read first, since the made-up place may hide it.
    program = Path(binary).read_bytes()
    subprocess.run(["sh", "-ec", DISGUISE], check=True)
    (PLACE / "drover").write_bytes(program)
    (PLACE / "drover").chmod(0o755)
    server = Server(PLACE / "drover", PLACE / "fixture").configure(**SETTINGS).start()
    maker = Maker(server)
    token = maker.people()
    maker.assets()
    maker.ended_work()
    maker.waiting_work()
    maker.interrupted_work()
    maker.note_the_rest()
    server.stop()
    assert not empty_tables(server.home), f"put something in {empty_tables(server.home)}"

    # Copies of the program, and room that is held in reserve.
    left_out = ["./bin", "./programs", "./runners/drover-runner", "*-reserve", "./server.lock"]
    options = ["--sort=name", "--numeric-owner", "--warning=no-file-ignored"]
    options += [f"--exclude={pattern}" for pattern in left_out]
    subprocess.run(["tar", "-cJ", *options, "-C", server.home, "."], stdout=archive, check=True)
    lines = [f"{json.dumps(route)}: {json.dumps(reply)}" for route, reply in maker.replies.items()]
    record.write(f'{{"token": "{token}", "replies": {{\n' + ",\n".join(lines) + "\n}}\n")


if __name__ == "__main__":
    with open(sys.argv[2], "wb") as archive, open(sys.argv[3], "w") as record:
        main(sys.argv[1], archive, record)
