"""The manual pages, as groff and man read them."""

import re
import shutil
import subprocess

import pytest

from harness import require


@pytest.fixture
def pages(offline):
    require(shutil.which("groff"), "groff")
    directory = offline.work / "man/man1"
    offline.cli("manual-pages", directory)
    return directory


def man(pages, *names):
    require(shutil.which("man"), "man")
    # Minimized Ubuntu puts a notice in its place.
    program = shutil.which("man.REAL") or "man"
    env = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "MANPATH": str(pages.parent)}
    result = subprocess.run(
        [program, "--warnings=w", *names], env=env, capture_output=True, text=True, check=True
    )
    assert result.stderr == ""
    return result.stdout


def test_groff_warns_of_nothing_and_every_link_has_its_page(pages):
    files = sorted(pages.iterdir())
    result = subprocess.run(
        ["groff", "-man", "-Tutf8", "-ww", "-P-cbou", *files], capture_output=True, text=True
    )

    assert (result.returncode, result.stderr) == (0, "")
    linked = set(re.findall(r"(drover[\w-]*)\(1\)", result.stdout))
    assert "drover-project-create" in linked
    assert linked <= {file.stem for file in files}


def test_every_command_has_a_page(offline, pages):
    overview = offline.cli("help").partition("Slurm's commands")[0]
    commands = re.findall(r"^  (\S+(?: [a-z-]+)?)(?:  |$)", overview, re.MULTILINE)

    assert {"submit", "project create", "completion"} <= set(commands)
    for command in commands:
        assert (pages / f"drover-{command.replace(' ', '-')}.1").exists()
    assert "drover-project-create(1)" in man(pages, "drover")
    assert "drover-project-create(1)" in man(pages, "drover", "project")


@pytest.mark.parametrize("command", ["submit", "list", "wait", "completion"])
def test_a_page_has_the_helps_flags_and_examples_as_they_must_be_typed(offline, pages, command):
    flags, _, examples = offline.cli("help", command).partition("\nExamples\n")
    page = man(pages, f"drover-{command}")

    for text in re.findall(r"--[a-z-]+", flags) + examples.splitlines():
        assert text.strip() in page


def test_whatis_can_index_the_pages(pages):
    require(shutil.which("lexgrog"), "man-db")
    found = subprocess.check_output(["lexgrog", *pages.iterdir()], text=True)

    assert '"drover-submit - Queue a workload and print its id"' in found


def test_a_directory_that_cannot_be_made_is_an_error(offline):
    assert "cannot make" in offline.cli.refused("manual-pages", offline.write("file", "") / "man1")
