"""A long history: pages out of it, and a restart with it.

A few workloads really run. With the server down, their rows are then copied in the database, with
their specs, attempts and events. Each copy has its own id, uuid, name, user and times. Logs are
not copied, since nothing here reads one.
"""

import contextlib
import os
import sqlite3
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from backlog import occupied, submit_many
from console import FIELDS, FILTERS, MODELS
from figures import Figure, Goal
from peers import Lab
from server import Server
from starts import count, median_of

ORIGINALS = 200
PROJECTS = 19
USERS = 101
YEAR = 365 * 24 * 3600 * 1000

TIMES = ("created_at", "started_at", "finished_at", "since")


def run_originals(server: Server) -> None:
    """One in ten fails."""
    for project in range(PROJECTS):
        server.request("POST", "projects", {"name": f"project-{project}"})
    for number in range(ORIGINALS):
        spec = {
            "name": MODELS[number % len(MODELS)],
            "project": f"project-{number % PROJECTS}",
            "command": f"echo python train.py --seed {number}; exit {int(number % 10 == 0)}",
            "labels": {"seed": str(number % 100)},
            "workDir": "/",
        }
        server.request("POST", "workloads", spec)
    for workload in range(1, ORIGINALS + 1):
        server.request("GET", f"workloads/{workload}/wait?timeout=10m")


def multiply(path: Path, total: int) -> None:
    """The copies are spread over the last year, in the order of their ids."""
    changed = {
        "workload": "copy",
        **{name: f'"{name}" - ({total} - copy) * {YEAR // total}' for name in TIMES},
    }
    own = {
        "id": "copy",
        "uuid": "lower(hex(randomblob(4))) || substr(uuid, 9, 16) || printf('%012x', copy)",
        "name": "printf('%s-%06d', name, copy * 7919 % 1000000)",
        "user": f"'user-' || (copy % {USERS})",
    }
    with contextlib.closing(sqlite3.connect(path)) as database:
        # Only for the copying, which is not measured.
        database.executescript(f"""
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;
            CREATE TEMP TABLE copies (copy INTEGER PRIMARY KEY, original INTEGER);
            WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < {total})
            INSERT INTO copies
                SELECT id, (id - 1) % {ORIGINALS} + 1 FROM ids WHERE id > {ORIGINALS};
        """)
        for table in ("workloads", "specs", "outlines", "runs", "events"):
            key, values = ("id", changed | own) if table == "workloads" else ("workload", changed)
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            selected = ", ".join(values.get(name, f'"{name}"') for name in columns)
            source = f"copies CROSS JOIN {table} ON {key} = original"
            database.execute(f"INSERT INTO {table} SELECT {selected} FROM {source}")
        database.execute("UPDATE counters SET next_id = ?", [total + 1])
        database.commit()
        database.execute("PRAGMA journal_mode = WAL")
    with path.open("rb") as file:
        os.fsync(file.fileno())


def slowest_page(server: Server, queries: list[dict[str, str]], repeats: int) -> tuple[float, str]:
    def milliseconds(text: str) -> float:
        def once() -> float:
            began = time.monotonic()
            server.request("GET", f"workloads?limit=100&{text}")
            return (time.monotonic() - began) * 1000

        return median_of(repeats, once)

    texts = [urlencode(query, safe="=@!<>:,") for query in queries]
    times = sorted((milliseconds(text), text) for text in texts)
    (middle, _), (longest, text) = times[len(times) // 2], times[-1]
    slowest = f"the slowest of {len(texts)} queries, {text or 'the newest'}"
    return longest, f"{slowest}; their median {middle:.1f} ms"


def pages(server: Server, finished: int, repeats: int) -> list[Figure]:
    def ago(days: int) -> str:
        return f"{datetime.fromtimestamp(time.time() - days * 86400, UTC):%FT%TZ}"

    conditions = ["project==project-7", "user==user-7", "phase==Failed", "phase==Completed"]
    times = ["createdAt", "finishedAt"]
    conditions += [f"{name}>{ago(200)},{name}<{ago(170)}" for name in times]
    usual: list[dict[str, str]] = [{}, *({"filterBy": text} for text in conditions)]
    usual += [{"sortBy": name, "sortOrder": "desc"} for name in times]
    # Found in a fifth of them, in a few, and in none.
    others = [{"search": text} for text in ("unet", "-00123", "no such text")]
    others += [{"sortBy": name} for name in FIELDS.split() if name not in times]
    others += [{"filterBy": text} for text in FILTERS.split()]

    figures = []
    for name, queries, bound in (
        ("A page by project, user, phase or time", usual, 20),
        ("A page by text search or any other column", others, 250),
    ):
        took, which = slowest_page(server, queries, repeats)
        figures.append(Figure(name, f"100 of {finished:,}; {which}", "ms", took, Goal(bound)))
    return figures


def restart_seconds(server: Server) -> float:
    """Until it has taken a submission, which the control loop must be running for."""
    server.cli("down")
    began = time.monotonic()
    server.cli("up")
    server.connect()
    server.request("POST", "workloads", {"command": "true"})
    return time.monotonic() - began


def history(lab: Lab, finished: int, pending: int, repeats: int) -> list[Figure]:
    finished = max(finished, ORIGINALS)
    with lab.drover() as (server, _):
        run_originals(server)
        server.cli("down")
        try:
            multiply(server.directory / "home/store/drover.db", finished)
        finally:
            server.cli("up")
        server.connect()
        if count(server, "phase==Completed|Failed") != finished:
            raise SystemExit("the server does not list every copy")
        figures = pages(server, finished, repeats)
        with occupied(server):
            submit_many(server, pending)
            took = median_of(repeats, lambda: restart_seconds(server))
            if count(server, "phase==Pending") != pending + repeats:
                raise SystemExit("the restarts lost pending workloads")
    size = f"{pending:,} pending and {finished:,} finished"
    return [*figures, Figure("Restart", size, "s", took, Goal(3))]
