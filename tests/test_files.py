"""Inputs, archives, and the files of a working directory."""

import io
import os
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest

from harness import PATIENCE, UNTIL_RELEASED, Workload, wait_until


def entry(name, content=b"", **fields):
    member = tarfile.TarInfo(name)
    member.size = len(content)
    for field, value in fields.items():
        setattr(member, field, value)
    return member, io.BytesIO(content)


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(name, type=kind, linkname=str(target))


def write_tar(path, *entries, compression=""):
    with tarfile.open(path, f"w:{compression}") as archive:
        for member, content in entries:
            archive.addfile(member, content)
    return path


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def assert_nothing_was_made(server):
    assert server.list() == []
    for folder in ("work", "staging"):
        assert list((server.home / folder).glob("*")) == []


@pytest.fixture
def outside(sandbox):
    directory = sandbox / "outside"
    directory.mkdir()
    (directory / "secret").write_text("hush")
    yield directory
    assert [(file.name, file.read_text()) for file in directory.iterdir()] == [("secret", "hush")]


def test_files_and_directories_are_uploaded_to_a_directory_of_the_workloads_own(server):
    server.write("run.sh", "#!/bin/sh\ncat 'data/deep/a b.txt'; pwd\n").chmod(0o755)
    server.write("data/deep/a b.txt", "content\n")
    job = server.submit_by_cli("--input", "run.sh", "--input", "data", "--", "./run.sh")

    assert job.output() == f"content\n{server.home}/work/{job.get()['uuid']}\n"


def test_inputs_in_a_spec_file_are_found_beside_it(server):
    server.write("project/data.txt", "beside\n")
    server.write("project/job.yaml", "command: cat data.txt\ninputs: [data.txt]\n")

    assert server.remote_cli()("run", "-f", "project/job.yaml") == "beside\n"


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_a_tar_archive_is_unpacked_with_its_modes_and_inner_links(server, compression):
    archive = write_tar(
        server.work / f"case.tar.{compression}".rstrip("."),
        entry("bin/solve", b"#!/bin/sh\necho solved\n", mode=0o755),
        link("solve", "bin/solve"),
        compression=compression,
    )

    assert server.cli("run", "--input", archive, "--", "./solve") == "solved\n"


def test_a_zip_archive_is_unpacked_whatever_its_names(server):
    archive = write_zip(server.work / "case.zip", {"資料/é.txt": "zipped\n"})

    assert server.cli("run", "--input", archive, "--", "cat", "資料/é.txt") == "zipped\n"


def test_a_copy_gets_the_inputs_as_they_were_uploaded(server, cli):
    server.write("data", "original\n")
    first = server.submit_by_cli("--input", "data", "--", "sh", "-c", "cat data; echo new > data")
    first.wait()

    assert Workload(server, int(cli("copy", first))).output() == "original\n"


ESCAPES = {
    "parent": lambda outside: [entry(f"../../../../{outside.name}/planted", b"x")],
    "absolute": lambda outside: [entry(f"{outside}/planted", b"x")],
    "through a link": lambda outside: [link("door", outside), entry("door/planted", b"x")],
    "onto a link": lambda outside: [link("door", outside / "secret"), entry("door", b"x")],
    "hard link": lambda outside: [link("copy", outside / "secret", tarfile.LNKTYPE)],
    "device": lambda _: [entry("null", type=tarfile.CHRTYPE, devmajor=1, devminor=3)],
    "set-uid": lambda _: [entry("tool", b"x", mode=0o6755, uid=4242)],
}


@pytest.mark.parametrize("escape", ESCAPES)
def test_an_archive_reaches_nothing_outside_and_gains_no_rights(server, outside, escape):
    archive = write_tar(server.work / "odd.tar", entry("first", b"x"), *ESCAPES[escape](outside))
    result = server.cli.attempt("submit", "--input", archive, "--", "true")

    if result.returncode != 0:
        assert "odd.tar" in result.stderr
        assert_nothing_was_made(server)
        return
    for path in Path(Workload(server, int(result.stdout)).wait()["workDir"]).rglob("*"):
        status = path.lstat()
        assert not stat.S_ISCHR(status.st_mode)
        assert not status.st_mode & (stat.S_ISUID | stat.S_ISGID)
        assert status.st_uid == os.geteuid()
    assert (outside / "secret").stat().st_nlink == 1


def test_a_zip_entry_cannot_climb_out(server, outside):
    archive = write_zip(server.work / "odd.zip", {f"../../../../{outside.name}/planted": "x"})

    assert "planted" in server.cli.refused("submit", "--input", archive, "--", "true")
    assert_nothing_was_made(server)


def test_an_archive_that_was_cut_short_is_refused_and_leaves_nothing(server):
    archive = write_tar(server.work / "cut.tgz", entry("a", os.urandom(200_000)), compression="gz")
    os.truncate(archive, 100_000)

    assert "cut.tgz" in server.cli.refused("submit", "--input", archive, "--", "true")
    assert_nothing_was_made(server)


def test_the_limits_on_uploaded_and_unpacked_size_are_named(start_server):
    server = start_server(limits={"uploadSize": "1Mi", "unpackedSize": "4Mi"})
    large = server.write("large", bytes(8 << 20))
    swelling = write_zip(server.work / "swelling.zip", {"zeros": bytes(50 << 20)})

    assert "1Mi" in server.cli.refused("submit", "--input", large, "--", "true")
    assert "4Mi" in server.cli.refused("submit", "--input", swelling, "--", "true")
    assert_nothing_was_made(server)


def test_a_missing_input_is_named(server):
    assert "absent.zip" in server.cli.refused("submit", "--input", "absent.zip", "--", "true")
    assert_nothing_was_made(server)


@pytest.mark.parametrize("name", ["../planted", "/planted", "..", ""])
def test_an_uploads_name_cannot_be_a_way_out(api, name):
    assert api.request("POST", "uploads", b"x", name=name).refusal == (400, "Invalid")


def test_files_are_listed_and_downloaded_exactly(server, cli, api):
    job = server.submit("mkdir out; head -c 3000000 /dev/urandom > 'out/a b&c.bin'", workDir="")
    content = Path(job.wait()["workDir"], "out/a b&c.bin").read_bytes()

    listed = {file["name"]: file["type"] for file in cli.json("files", job)["files"]}
    assert listed == {"out": "directory", "process_output.log": "file"}
    assert [file["size"] for file in job.get("files", path="out")["files"]] == [3_000_000]
    assert api.succeed("GET", f"{job.route}/files/content", path="out/a b&c.bin").body == content
    cli("cp", f"{job}:out/a b&c.bin", "one.bin")
    assert (server.work / "one.bin").read_bytes() == content
    cli("cp", f"{job}:out", "all")
    assert (server.work / "all/a b&c.bin").read_bytes() == content


def test_a_file_can_be_copied_into_a_running_workload(server, cli):
    job = server.submit("echo ready; until [ -s sent ]; do sleep 0.05; done; cat sent", workDir="")
    job.wait_for_log()
    cli("cp", server.write("local", "arrived\n"), f"{job}:sent")

    assert job.output() == "ready\narrived\n"


def test_any_file_can_be_tailed_live(server, cli):
    job = server.submit(f"echo one > loss.csv; {UNTIL_RELEASED}; echo two >> loss.csv")
    job.wait_for_log()

    with cli.following("tail", job, "loss.csv") as (follower, seen):
        wait_until(lambda: seen() == "one\n", "the first line")
        job.release()
        assert follower.wait(PATIENCE) == 0
        assert seen() == "one\ntwo\n"


def test_no_path_or_link_leads_out_of_the_working_directory(server, api, outside):
    job = server.submit(
        f"ln -s {outside} door; ln -s {outside}/secret hole; echo in > a; ln -s a b"
    )
    job.wait()
    content = f"{job.route}/files/content"

    for path in ("hole", "door/secret", "../../outside/secret", f"{outside}/secret"):
        assert api.request("GET", content, path=path).status in (400, 403, 404)
    for path in ("door", ".."):
        assert api.request("GET", f"{job.route}/files", path=f"{path}/.").status in (400, 403, 404)
    for path in ("door/planted", "../../outside/planted"):
        assert api.request("PUT", content, b"x", path=path).status in (400, 403, 404)
    api.request("PUT", content, b"x", path="hole")
    assert api.succeed("GET", content, path="b").body == b"in\n"


def test_a_log_that_was_replaced_by_a_link_is_not_followed(server, api, outside):
    job = server.submit(f"ln -sf {outside}/secret process_output.log; echo mine", workDir="")
    assert job.output() == "mine\n"
    job.post("restart")
    job.wait()

    reply = api.request("GET", f"{job.route}/files/content", path="process_output.log")
    assert b"hush" not in reply.body


def test_a_named_pipe_is_refused_and_not_waited_on(server, api):
    job = server.submit("mkfifo pipe")
    job.wait()

    assert 400 <= api.request("GET", f"{job.route}/files/content", path="pipe").status < 500


@pytest.mark.parametrize("order", [("a", "p.tar"), ("p.tar", "a"), ("p.tar", "q.tar")])
def test_no_input_replaces_another(server, order):
    server.write("a", "plain")
    for name in ("p.tar", "q.tar"):
        write_tar(server.work / name, entry("a", name.encode()))

    error = server.cli.refused("submit", "--input", order[0], "--input", order[1], "--", "true")
    assert '"a"' in error
    assert_nothing_was_made(server)


def test_an_input_with_the_logs_name_is_kept_under_another(server):
    server.write("process_output.log", "old")

    done = server.cli.attempt(
        "run", "--input", "process_output.log", "--", "cat", "process_output.log.1"
    )
    assert done.stdout == "old"
    assert "process_output.log.1" in done.stderr


def test_a_job_cannot_spoil_its_log_by_writing_to_that_name(server):
    job = server.submit(
        "echo early; until [ -s process_output.log ]; do sleep 0.01; done\n"
        ": > process_output.log; echo late",
        workDir="",
    )
    job.wait()

    assert job.log() == "early\nlate\n"


def test_a_directory_is_not_deleted_under_another_workload(server):
    host = server.submit("true", workDir="")
    (server.work / "link").symlink_to(host.wait()["workDir"])
    guest = server.submit(UNTIL_RELEASED, workDir=str(server.work / "link")).wait_for_log()

    assert f"workload {guest.id} works in" in server.cli.refused("delete", host)
    server.cli("delete", guest)
    server.cli("delete", host)
    assert not Path(host.get()["workDir"]).exists()
