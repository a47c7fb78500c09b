"""A kept home, and what the server that made it told of it."""

import json
import math
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

HOMES = Path(__file__).parent / "homes"

PASSWORD = "only for this fixture"
SECRET = "not a real secret"
CAPTURED = "from the submitter's shell"


def format_of(home):
    """The server must be down."""
    with closing(sqlite3.connect(home / "store/drover.db")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def formats():
    return sorted(int(path.stem) for path in HOMES.glob("*.json"))


def unpack(number, home):
    """Returns the record: `replies` by route, and a `token` of ann's."""
    archive = HOMES / f"{number}.tar.xz"
    subprocess.run(["tar", "-xf", archive, "-C", home, "--no-same-owner"], check=True)
    return json.loads((HOMES / f"{number}.json").read_text())


def ask(api, route):
    reply = api.succeed("GET", route)
    is_json = reply.headers["Content-Type"].startswith("application/json")
    return reply.json if is_json else reply.body.decode()


def losses(recorded, told, place=""):
    """What was recorded and is no longer told. Records may gain fields, and lists items."""
    if isinstance(recorded, dict) and isinstance(told, dict):
        for name, value in recorded.items():
            if name in told:
                yield from losses(value, told[name], f"{place}.{name}")
            else:
                yield f"{place}.{name} is missing"
    elif isinstance(recorded, list) and isinstance(told, list):
        rest = told
        for number, item in enumerate(recorded):
            tries = [list(losses(item, each, f"{place}[{number}]")) for each in rest]
            if [] in tries:
                rest = rest[tries.index([]) + 1 :]
            else:
                yield from min(tries, key=len, default=[f"{place}[{number}] is missing"])
    elif isinstance(recorded, float) and isinstance(told, float | int):
        if not math.isclose(recorded, told, rel_tol=1e-6):
            yield f"{place} was {recorded}, and is {told}"
    elif recorded != told:
        yield f"{place} was {recorded!r}, and is {told!r}"
