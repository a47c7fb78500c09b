"""The pages of docs/reference/ are what the program prints, and leave nothing out."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE

REPOSITORY = Path(__file__).resolve().parent.parent

# They only look like variables: a CMake option, a mark in the console's page, a key of scontrol's.
NO_VARIABLES = {"DROVER_CONSOLE", "DROVER_NONCE", "DROVER_VERSION"}


def reference(binary, *page):
    options = {"capture_output": True, "text": True, "timeout": PATIENCE}
    return subprocess.run([binary, "reference", *page], **options)


@pytest.mark.parametrize("page", ["cli", "spec", "configuration", "api", "variables"])
def test_a_committed_page_is_not_stale(binary, page):
    """The program refuses if a field lacks a description, or a description its field."""
    printed = reference(binary, page)
    path = f"docs/reference/{page}.md"

    assert printed.returncode == 0, printed.stderr
    is_current = (REPOSITORY / path).read_text() == printed.stdout
    assert is_current, f"{path} is stale: run ./dev references, and commit it"


def test_an_unknown_page_is_told_the_nearest(binary):
    result = reference(binary, "configuraton")

    assert (result.returncode, result.stdout) == (2, "")
    assert "did you mean configuration?" in result.stderr


def text_of_the_program():
    """Its strings, and the scripts of the shipped software."""
    for path in (REPOSITORY / "src").rglob("*"):
        if path.suffix in (".cc", ".h") and not path.name.endswith("_test.cc"):
            tokens = r"""//.*|'(?:\\.|[^\\'])'|R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^\\"\n])*\""""
            found = (match[0] for match in re.finditer(tokens, path.read_text()))
            yield from (token for token in found if token.endswith('"'))
        elif path.suffix == ".yaml" and path.parent.name != "reference":
            yield path.read_text()


def test_the_variables_are_those_that_the_program_sets_and_reads(binary):
    listed = set(re.findall(r"^\| `(\w+)` \|", reference(binary, "variables").stdout, re.MULTILINE))
    used = set(re.findall(r"\b[A-Z][A-Z0-9_]+", "\n".join(text_of_the_program())))
    families = {name.removesuffix("NAME") for name in listed} & used

    def is_listed(name):
        if name.endswith("_"):  # The beginning of several.
            return any(each.startswith(name) for each in listed)
        return name in listed or name.startswith(tuple(families))

    own = {name for name in used - NO_VARIABLES if name.startswith("DROVER_")}
    assert len(own) > 30
    assert {name for name in own if not is_listed(name)} == set(), (
        "see src/reference/variables.yaml"
    )
    assert listed - used - {f"{family}NAME" for family in families} == set()
