"""Reads the scenarios' files."""

from dataclasses import dataclass, field
from pathlib import Path

INDENT = "    "


@dataclass
class Step:
    command: str
    line: int
    rows: list[tuple[str, str]] = field(default_factory=list)  # A page of the docs, and a case.
    differences: list[str] = field(default_factory=list)


@dataclass
class Scenario:
    path: Path
    name: str
    files: dict[str, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    def __str__(self):
        words = "".join(each if each.isalnum() else " " for each in self.name.lower()).split()
        return "-".join([self.path.stem, *words])


def read(path):
    scenarios, file = [], None
    for number, line in enumerate(path.read_text().splitlines(), 1):
        word, _, rest = line.partition(" ")
        if line.startswith(INDENT) and file:
            scenarios[-1].files[file] += line.removeprefix(INDENT) + "\n"
        elif line.startswith(INDENT):
            scenarios[-1].steps[-1].command += "\n" + line.removeprefix(INDENT)
        elif word == "=":
            scenarios.append(Scenario(path, rest))
        elif word == "file":
            scenarios[-1].files[file := rest] = ""
        elif word == "$":
            scenarios[-1].steps.append(Step(rest, number))
            file = None
        elif word == "differs":
            page, _, case = rest.partition(": ")
            scenarios[-1].steps[-1].rows.append((page, case))
        elif word in ("slurm", "drover"):
            scenarios[-1].steps[-1].differences.append(line)
        elif line and word != "#":
            raise ValueError(f"{path}:{number}: see README.md for how a line may begin")
    for scenario in scenarios:
        if scenario.steps[-1].command != "files":
            scenario.steps.append(Step("files", scenario.steps[-1].line))
    return scenarios


def read_all():
    return [each for path in sorted(Path(__file__).parent.glob("*.txt")) for each in read(path)]
