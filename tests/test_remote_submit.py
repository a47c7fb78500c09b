"""A CLI that reaches the server over TCP uploads the current directory."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Workload, require


@pytest.fixture
def remote(server):
    cli = server.remote_cli()
    cli.env["PATH"] = "/nonexistent"  # It needs no git.
    return cli


def write_all(server, files):
    for name, content in files.items():
        server.write(name, content)


def files_of(server, result):
    """What the workload of a submission found in its directory."""
    assert result.returncode == 0, result.stderr
    root = Path(Workload(server, int(result.stdout)).wait()["workDir"])
    found = (path for path in root.rglob("*") if path.is_symlink() or not path.is_dir())
    return {str(path.relative_to(root)) for path in found} - {"process_output.log"}


def uploaded(server, remote, *flags):
    return files_of(server, remote.attempt("submit", *flags, "--", "true"))


def git(directory, *arguments):
    require(shutil.which("git"), "git")
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
    return subprocess.run(command, cwd=directory, env=env, check=True, capture_output=True).stdout


def kept_by_git(directory):
    listing = git(directory, "ls-files", "-z", "--others", "--exclude-standard")
    return set(os.fsdecode(listing).split("\0")[:-1])


def test_the_workload_runs_in_a_copy_of_the_directory(server, remote):
    write_all(server, {"src/data": "12345", ".gitignore": "*.key\n", "secret.key": "x"})
    server.write("go", "#!/bin/sh\ncat src/data; touch out/made\n").chmod(0o755)
    (server.work / "out").mkdir()

    result = remote.attempt("run", "--", "./go")

    assert (result.stdout, result.returncode) == ("12345", 0)
    assert f"uploading {server.work}: 3 files, 50B (1 ignored)" in result.stderr
    assert not (server.work / "out/made").exists()


def test_an_archive_in_the_directory_stays_whole(server, remote):
    write_all(server, {"data.zip": "not a zip", "c:/file": "", "line\nbreak": ""})

    assert uploaded(server, remote) == {"data.zip", "c:/file", "line\nbreak"}


def test_inputs_a_work_dir_or_the_flag_leave_the_directory_alone(server, remote):
    write_all(server, {"a": "", "b": ""})

    assert uploaded(server, remote, "--input", "a") == {"a"}
    assert uploaded(server, remote, "--no-upload") == set()
    assert uploaded(server, remote, "--work-dir", ".") == {"a", "b"}
    there = server.submit_by_cli("--work-dir", server.work, "--", "pwd", cli=remote)
    assert there.output() == f"{server.work}\n"


def test_a_dry_run_uploads_nothing(server, remote):
    server.write("a", "x")

    result = remote.attempt("submit", "--dry-run", "--", "true")

    assert result.returncode == 0
    assert "would upload" in result.stderr
    assert not list((server.home / "uploads").iterdir())


def test_a_repeat_with_one_key_submits_once(server, remote):
    server.write("a", "x")

    assert len({remote("submit", "--idempotency-key", "k", "--", "true") for _ in range(2)}) == 1


def test_too_much_is_refused_with_the_largest_entries(server, remote):
    server.write("small", "x")
    os.truncate(server.write("data/big", ""), 300 << 20)

    error = remote.refused("submit", "--", "true")

    assert '"data/" (300Mi), "small"' in error
    assert ".gitignore" in error
    assert not list((server.home / "uploads").iterdir())
    remote("submit", "--dry-run", "--upload-limit", "1Gi", "--", "true")
    assert "--upload-limit" in remote.refused("submit", "--upload-limit", "5", "true", status=2)


def test_a_home_and_the_root_are_refused(server, remote):
    (server.work / "ada").mkdir()

    assert "is your home" in remote.refused("submit", "true", env={"HOME": server.work})
    assert "holds your home" in remote.refused("submit", "true", env={"HOME": server.work / "ada"})
    remote.directory = Path("/")
    assert "root directory" in remote.refused("submit", "--dry-run", "true")
    remote("run", "--no-upload", "--", "true")


def test_what_cannot_go_is_named(server, remote):
    write_all(server, {"a/file": "", ".gitignore": "quiet\n"})
    links = {"a/in": "../a/file", "here": ".", "up": "..", "far": server.home, "by": "here/.."}
    for name, target in links.items():
        (server.work / name).symlink_to(target)
    for name in ("pipe", "quiet"):
        os.mkfifo(server.work / name)

    result = remote.attempt("submit", "--", "true")

    assert files_of(server, result) == {".gitignore", "a/file", "a/in", "here"}
    for name in ("up", "far", "by", "pipe"):
        assert f'"{name}" is not uploaded' in result.stderr
    assert "quiet" not in result.stderr


def test_an_unreadable_file_is_named_and_unreadable_rules_are_an_error(server, remote, accounts):
    server.write("open", "")
    server.write("shut", "").chmod(0o600)
    remote.account = accounts[0]

    result = remote.attempt("submit", "--", "true")
    assert files_of(server, result) == {"open"}
    assert '"shut" is not uploaded' in result.stderr

    server.write(".gitignore", "open").chmod(0o600)
    assert ".gitignore" in remote.refused("submit", "--", "true")


def test_parents_rules_hold_only_inside_a_repository(server, remote):
    write_all(server, {".gitignore": "/sub/a\nbuild/", "sub/a": "", "sub/b": "", "sub/c": ""})
    remote.directory = server.work / "sub"
    assert uploaded(server, remote) == {"a", "b", "c"}

    git(server.work, "init")
    server.write(".git/info/exclude", "b")
    assert uploaded(server, remote) == kept_by_git(remote.directory) == {"c"}

    remote.directory = server.write("build/made", "").parent
    result = remote.attempt("submit", "--", "true")
    assert files_of(server, result) == set()
    assert "git ignores" in result.stderr


def test_a_work_tree_inside_has_its_own_repositorys_rules(server, remote):
    git(server.work, "init", "main")
    git(server.work / "main", "commit", "--allow-empty", "-m", "Begin")
    git(server.work / "main", "worktree", "add", "../tree")
    write_all(
        server, {".gitignore": "a", "main/.git/info/exclude": "b", "tree/a": "", "tree/b": ""}
    )

    assert uploaded(server, remote) == {".gitignore", "tree/a"}


NAMES = [
    "a",
    "b",
    "ab",
    "A",
    "a.o",
    ".a",
    "a b",
    "a ",
    "#a",
    "!a",
    "*",
    "[a]",
    "a\\",
    "é",
    "1",
    "]",
]
GLOBS = [
    *["a", "b", "ab", "a.o", "*", "**", "**", "***", "*.o", "a*", "*b", "?", "??", ".*", "é"],
    *["[ab]", "[!a]", "[^a]", "[a-b]*", "[]]", "[[:digit:]]", "[[:upper:]b]", "[a/]", "[a", "**b"],
    *["a b", "a ", "a\\ ", "\\#a", "#a", "\\!a", "\\*", "\\[a]", "a\\\\", "a\\", "\\a", ""],
]


def random_rules(chance):
    def line():
        path = "/".join(chance.choices(GLOBS, k=chance.choice([1, 1, 2, 2, 3])))
        start, end = chance.choice(["", "", "/", "!", "!", "!/"]), chance.choice(["", "", "/", " "])
        return start + path + end

    lines = [line() for _ in range(chance.randint(1, 5))]
    return chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(lines)


def grow_tree(directory, chance, depth):
    directory.mkdir()
    if chance.random() < 0.2 + 0.4 * depth:
        (directory / ".gitignore").write_bytes(random_rules(chance).encode())
    for name in chance.sample(NAMES, 6):
        if depth > 0 and chance.random() < 0.3:
            grow_tree(directory / name, chance, depth - 1)
        else:
            (directory / name).touch()


@pytest.mark.parametrize("seed", range(3))
def test_random_rules_keep_what_git_keeps(server, remote, seed):
    chance = random.Random(seed)
    git(server.work, "init")
    for number in range(150):
        grow_tree(server.work / f"tree{number}", chance, depth=2)

    assert uploaded(server, remote) == kept_by_git(server.work)


@pytest.mark.parametrize("rules", ["*.log\r\n.env\r\n".encode("utf-16"), b"*.log\r.env\r"])
def test_rules_that_git_cannot_read_still_keep_files_back(server, remote, rules):
    write_all(server, {".gitignore": rules, ".env": "", "a.log": "", "kept": ""})

    assert uploaded(server, remote) == {".gitignore", "kept"}
