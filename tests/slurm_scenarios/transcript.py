"""Plays a scenario on a host, masks what came of it, and compares two such transcripts."""

import difflib
import re
import shlex
import string
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE
from slurm_lab import LAB

ENVIRONMENT = {
    "PATH": f"{LAB}/bin:/usr/bin:/bin",
    "HOME": str(LAB),
    "USER": "root",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
}

JOB_ID = re.compile(r"(?<![1-9])7\d{4}(?!\d)")
MASKS = {
    # Ids of processes and ports.
    r"(?<=_PID=)\d+|(?<=_PORT=)\d+|(?<=:Sid=lab:)\d+": "<number>",
    # Drover runs a job of one node on the machine itself, `lab`, and Slurm on its first node.
    r"(?<![\w/])lab(-1)?(?![\w/-])": "<host>",
    r"\b(10|127)\.0\.0\.\d+": "<address>",
    r"(?!2099)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d": "<date-and-the-time>",
    r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}": "<date>",
    # How long a job has run. A limit is never under a minute.
    r"\b00:00:\d\d": "<so-far>",
    r"\b(R|RUNNING)( +)0:\d\d": r"\1\2<ss>",
}


def play(scenario, host, env=None):
    """For each step, the lines `out TEXT`, `err TEXT` and `status N`."""
    work = host.directory / "work"
    work.mkdir()
    for name, text in scenario.files.items():
        (work / name).write_text(text)
        (work / name).chmod(0o755)
    results = Path(tempfile.mkdtemp(dir=host.directory))
    script = [(Path(__file__).parent / "prelude.sh").read_text()]
    script += [f"step {at} {shlex.quote(step.command)}" for at, step in enumerate(scenario.steps)]
    (results / "session").write_text("\n".join(script) + "\n")
    command = ["env", f"--chdir={LAB}/work", "bash", results / "session", results, str(PATIENCE)]
    try:
        with (results / "log").open("w") as log:
            subprocess.run(
                [*host.prefix, "timeout", "--signal=KILL", str(3 * PATIENCE), *command],
                env=ENVIRONMENT | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
    finally:
        work.rename(results / "work")
    return masked([lines_of(step, results / str(at)) for at, step in enumerate(scenario.steps)])


def lines_of(step, stem):
    lines = []
    for stream in ("out", "err"):
        text = stem.with_suffix(f".{stream}").read_bytes().decode(errors="backslashreplace")
        *whole, rest = text.split("\n")
        lines += [f"{stream} {line}" for line in whole + [f"{rest}∅"] * bool(rest)]
    status = stem.with_suffix(".status")
    assert status.exists(), f"`{step.command}` did not end: {lines} {log_of(stem.parent)}"
    lines.append(f"status {status.read_text().strip()}")
    return [f"{line}¶" if line[-1].isspace() else line for line in lines]


def log_of(results):
    earlier = {path.name: path.read_text() for path in sorted(results.glob("*.err"))}
    return f"{(results / 'log').read_text()} {earlier}"


def masked(transcript):
    letters = {}

    def name_job(match):
        return f"<id{letters.setdefault(match[0], string.ascii_letters.swapcase()[len(letters)])}>"

    def mask(line):
        for pattern, replacement in MASKS.items():
            line = re.sub(pattern, replacement, line)
        return JOB_ID.sub(name_job, line)

    return [[mask(line) for line in lines] for lines in transcript]


def differences(on_slurm, on_drover):
    """The lines of one step that only one side has, as a scenario states them."""
    matcher = difflib.SequenceMatcher(a=on_slurm, b=on_drover, autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    return [
        *(f"slurm {line}" for _, start, end, _, _ in changes for line in on_slurm[start:end]),
        *(f"drover {line}" for _, _, _, start, end in changes for line in on_drover[start:end]),
    ]
