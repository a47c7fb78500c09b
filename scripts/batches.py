"""Puts C++ sources in batches that can be read as one, so that shared headers are read only once.

As a program it takes the sources as arguments, and prints each batch on a line, with tabs.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

# A change to one source compiles its whole batch again.
MOST_COMPILED = 12
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED = re.compile(
    r"^(?!using |TEST|template)"
    r"(?:(?:struct|class|enum class|enum) (\w+)|\w[^=(\n]*?(\w+)(?:\(| =|\{))",
    re.MULTILINE,
)
LEAKING = re.compile(r"^(?:#define|using namespace (?!std::))", re.MULTILINE)
MENTIONED = re.compile(r"(?<![\w.>:])(\w+)(?:\(|\{| =| \{| :)")


@dataclass
class Batch:
    sources: list[Path] = field(default_factory=list)
    private_names: set[str] = field(default_factory=set)

    def joined(self) -> tuple[str, list[Path]]:
        """The text, and the source of each of its lines."""
        lines: list[str] = []
        origins: list[Path] = []
        for source in self.sources:
            included = {line for line in lines if line.startswith("#include")}
            own = [line for line in source.read_text().splitlines() if line not in included]
            lines += own
            origins += [source] * len(own)
        return "\n".join(lines) + "\n", origins


def batches_of(sources: list[Path], most: int) -> list[Batch]:
    """Keeps a source apart from those whose private names it seems to use for something else."""
    batches: list[Batch] = []
    alone: list[Batch] = []
    for source in sources:
        text = source.read_text(encoding="utf-8")
        if LEAKING.search(text):
            alone.append(Batch([source]))
            continue
        private = "".join(UNNAMED_NAMESPACE.findall(text))
        mentioned = set(MENTIONED.findall(re.sub(r"//.*", "", text)))
        for batch in batches:
            if len(batch.sources) < most and not batch.private_names & mentioned:
                break
        else:
            batch = Batch()
            batches.append(batch)
        batch.sources.append(source)
        batch.private_names |= {kind or other for kind, other in DECLARED.findall(private)}
    return batches + alone


if __name__ == "__main__":
    for found in batches_of([Path(name) for name in sys.argv[1:]], MOST_COMPILED):
        print(*found.sources, sep="\t")
