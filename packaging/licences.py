"""Prints the licences of all that is built into a binary.

Nothing is listed by hand. The libraries are the distribution's packages whose headers the build
read or whose archives it linked, and the console's are those that its lock file needs at run time.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMON = Path("/usr/share/common-licenses")
RULE = "=" * 80

# Its name, and its licence.
Notice = tuple[str, str]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def files_built_in(build: Path, target: str) -> set[str]:
    """The system's headers and static libraries. The runner counts, since the binary carries it."""
    linked = output_of("ninja", "-C", build, "-t", "query", target, "drover-runner")
    files = set(re.findall(r"/usr/\S+\.a$", linked, re.MULTILINE))
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        if record.startswith("CMakeFiles/drover"):
            files.update(re.findall(r"^ +(/usr/\S+)$", record, re.MULTILINE))
    resolved = {os.path.realpath(file) for file in files}
    return {file for file in resolved if not file.startswith((f"{ROOT}/", f"{build}/"))}


def libraries(build: Path, target: str) -> Iterator[Notice]:
    files = files_built_in(build, target)
    for package in sorted(owners_of(files)):
        version = output_of("dpkg-query", "--show", "--showformat=${Version}", package)
        name = package.partition(":")[0]
        path = Path("/usr/share/doc", name, "copyright")
        if not path.exists():
            sys.exit(f"{path} is missing: have dpkg keep such files, and reinstall {name}")
        yield f"{name} {version}", path.read_text()


def owners_of(files: set[str]) -> set[str]:
    owners, unowned = set(), set(files)
    # One pattern, since it goes through all of its lists for each.
    for line in output_of("dpkg-query", "--search", "/usr/[il]*").splitlines():
        package, _, file = line.partition(": ")
        if file in files and not package.startswith("diversion"):
            owners.update(package.split(", "))
            unowned.discard(file)
    if unowned:
        sys.exit(f"{min(unowned)} is built in, and is from no package: its licence is unknown")
    return owners


def console_packages() -> Iterator[Notice]:
    web = ROOT / "web"
    for place, entry in json.loads((web / "package-lock.json").read_text())["packages"].items():
        if not place or entry.get("dev") or entry.get("devOptional") or not (web / place).exists():
            continue
        name = place.rpartition("node_modules/")[2]
        files = sorted((web / place).iterdir())
        texts = [f.read_text() for f in files if re.match("licen[cs]e|notice", f.name, re.I)]
        yield f"{name} {entry['version']}", "\n".join(texts) or declared_licence(web / place)


def declared_licence(directory: Path) -> str:
    """For a package that names its licence, and brings no copy."""
    facts = json.loads((directory / "package.json").read_text())
    if "license" not in facts:
        sys.exit(f"{directory} has no licence")
    author = facts.get("author", "its authors")
    name = author["name"] if isinstance(author, dict) else author
    return f"By {name}, under the licence {facts['license']}. The package has no copy of it.\n"


def common_licences(notices: list[Notice]) -> Iterator[Notice]:
    """Those that the others only point to, at a path that other systems lack."""
    names = re.findall(rf"{COMMON}/([\w.-]*\w)", "".join(text for _, text in notices))
    for path in sorted({COMMON / name for name in names}):
        if path.exists():
            yield str(path), path.read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("target")
    options = parser.parse_args()

    notices = [("Drover", (ROOT / "LICENSE").read_text())]
    notices += [*libraries(options.build.resolve(), options.target), *console_packages()]
    notices += list(common_licences(notices))
    sharing = defaultdict(list)
    for name, text in notices:
        sharing[text.strip("\n")].append(name)
    print("The licences of Drover, and of the libraries and fonts that are built into it.")
    for text, names in sharing.items():
        print("", RULE, *names, RULE, "", text, sep="\n")


if __name__ == "__main__":
    main()
