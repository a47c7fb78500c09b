"""Runs clang-tidy in parallel on a build's sources, except those that have passed as they are.

A pass is remembered by a hash of the tool, its configuration, the compiler's flags, and every file
that the source includes. The clone's own path is left out, so that clones share their passes.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"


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


def check(build: Path, source: Path, mark: Path | None) -> bool:
    tidy = subprocess.run(
        [TIDY, "--quiet", "-p", build, source],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if tidy.returncode != 0:
        print(f"FAILED {source.relative_to(ROOT)}\n{tidy.stdout}", flush=True)
        return False
    print(f"passed {source.relative_to(ROOT)}", flush=True)
    if mark:
        mark.touch()
    return True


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

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(functools.partial(check, options.build), due, due.values()))
    unchanged = len(commands) - len(due)
    print(f"clang-tidy: {sum(passed)} passed, {passed.count(False)} failed, {unchanged} unchanged")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
