"""Runs clang-tidy in parallel on a build's sources, except those that have passed as they are.

A pass is remembered by a hash of the tool, its configuration, the compiler's flags, and every file
that the source includes. The clone's own path is left out, so that clones share their passes.

Nearly all of the time goes into headers, so sources with the same flags are checked joined into
one. A source that draws a complaint there is checked again by itself, and only that can fail it.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from batches import Batch, batches_of

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"
MOST_JOINED = 28


def cache_directory() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "drover" / "clang-tidy"


@functools.cache
def digest_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def files_read(database: Path) -> dict[Path, list[Path]]:
    """For each source, itself and all that it includes. One that cannot be scanned is left out."""
    scan = subprocess.run(
        ["clang-scan-deps-19", f"--compilation-database={database}", "--format=make"],
        capture_output=True,
        text=True,
        check=False,
    )
    result = {}
    for rule in scan.stdout.replace("\\\n", " ").splitlines():
        names = re.findall(r"(?:\\.|\S)+", rule.partition(": ")[2])
        files = [Path(re.sub(r"\\(.)", r"\1", name)) for name in names]
        if files:
            result[files[0].resolve()] = files
    return result


def fingerprint(version: str, command: str, files: list[Path]) -> str:
    configurations = [ROOT / ".clang-tidy", *sorted(ROOT.glob("src/**/.clang-tidy"))]
    lines = [version, command, *(f"{file} {digest_of(file)}" for file in configurations + files)]
    return hashlib.sha256("\n".join(lines).replace(str(ROOT), ".").encode()).hexdigest()


def run_tidy(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [TIDY, "--quiet", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def passes_alone(build: Path, source: Path) -> bool:
    tidy = run_tidy("-p", build, source)
    if tidy.returncode != 0:
        print(f"FAILED {source.relative_to(ROOT)}\n{tidy.stdout}", flush=True)
    return tidy.returncode == 0


def those_passing(build: Path, flags: tuple[str, ...], batch: Batch) -> list[Path]:
    if len(batch.sources) < 2:
        return [source for source in batch.sources if passes_alone(build, source)]
    text, origins = batch.joined()
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as joined:
        joined.write(text)
        joined.flush()
        tidy = run_tidy(f"--config-file={ROOT / '.clang-tidy'}", joined.name, "--", *flags)
    if tidy.returncode == 0:
        return batch.sources

    errors = re.findall(r"^(.*?):(\d+):\d+: error:", tidy.stdout, re.MULTILINE)
    suspects = {origins[int(line) - 1] for file, line in errors if file == joined.name}
    if not suspects:
        suspects = set(batch.sources)
    others = [source for source in batch.sources if source not in suspects]
    if "clang-diagnostic-error" in tidy.stdout or any(file != joined.name for file, _ in errors):
        others = those_passing(build, flags, Batch(others))
    return others + [source for source in sorted(suspects) if passes_alone(build, source)]


def flags_in(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    return tuple(words[1 : words.index("-o")])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the directory of compile_commands.json")
    parser.add_argument("only", type=Path, nargs="*", help="files or folders; by default, all")
    options = parser.parse_args()

    database = options.build / "compile_commands.json"
    only = [path.resolve() for path in options.only] or [ROOT]
    commands = {
        source: entry["command"]
        for entry in json.loads(database.read_text())
        if any(map((source := Path(entry["file"]).resolve()).is_relative_to, only))
    }
    version = subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]
    reads = files_read(database)
    cache = cache_directory()
    cache.mkdir(parents=True, exist_ok=True)

    due: dict[Path, Path | None] = {}
    for source, command in commands.items():
        mark = cache / fingerprint(version, command, reads[source]) if source in reads else None
        if not (mark and mark.exists()):
            due[source] = mark

    groups = defaultdict(list)
    for source in due:
        groups[flags_in(commands[source]), source.relative_to(ROOT).parts[:2]].append(source)
    work = [
        (flags, batch)
        for (flags, _), group in groups.items()
        for batch in batches_of(group, MOST_JOINED)
    ]

    def check(flags: tuple[str, ...], batch: Batch) -> int:
        passed = those_passing(options.build, flags, batch)
        for source in passed:
            print(f"passed {source.relative_to(ROOT)}", flush=True)
            if mark := due[source]:
                mark.touch()
        return len(passed)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda item: check(*item), work))
    unchanged = len(commands) - len(due)
    print(f"clang-tidy: {passed} passed, {len(due) - passed} failed, {unchanged} unchanged")
    return 0 if passed == len(due) else 1


if __name__ == "__main__":
    sys.exit(main())
