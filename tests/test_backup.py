"""Backup and restore."""

import tarfile

import pytest

from harness import FOREVER, Api, Workload, outcome


@pytest.fixture
def archive(sandbox):
    return sandbox / "backup.tar.gz"


@pytest.mark.parametrize("while_running", [True, False])
def test_a_restored_home_has_the_rows_logs_files_tokens_and_settings(
    start_server, new_server, archive, while_running
):
    server = start_server(cpus=5)
    job = server.submit("echo logged; echo kept > result", workDir="")
    before, token = job.wait(), server.token()
    if not while_running:
        server.stop()
    server.cli("backup", archive)
    assert archive.stat().st_mode & 0o077 == 0, "it holds everybody's environment"

    restored = new_server()
    restored.cli("restore", archive)
    restored.start()

    after = Api(restored.url, token).get(job.route)
    assert (after["uuid"], after["finishedAt"]) == (before["uuid"], before["finishedAt"])
    assert restored.cli("logs", job) == "logged\n"
    assert after["workDir"].startswith(str(restored.home))
    assert restored.cli("tail", "--no-follow", job, "result") == "kept\n"
    assert restored.node()["capacity"]["cpus"] == 5
    assert restored.submit("true").id > job.id


def test_what_had_not_ended_comes_back_stopped_and_can_be_resumed(
    start_server, new_server, archive
):
    server = start_server(cpus=1)
    running = server.submit(FOREVER).wait_for_log()
    pending = server.submit("echo later", workDir="")
    server.cli("backup", archive)

    restored = new_server()
    restored.cli("restore", archive)
    restored.start()

    assert [outcome(report)[:2] for report in restored.list()] == [("Stopped", "Restored")] * 2
    restored.cli("resume", pending)
    assert Workload(restored, pending.id).output() == "later\n"
    assert running.get()["phase"] == "Running"


def test_work_directories_can_be_left_out(server, archive):
    server.submit("head -c 3000000 /dev/urandom > large", workDir="").wait()
    server.cli("backup", "--no-work-dirs", archive)

    assert archive.stat().st_size < 1_000_000


def test_restore_never_replaces_a_database(server, archive):
    server.cli("backup", archive)
    job = server.submit("true")
    job.wait()
    server.cli.refused("restore", archive)
    server.stop()
    server.cli.refused("restore", archive)

    assert [report["id"] for report in server.start().list()] == [job.id]


def test_a_cut_archive_restores_nothing(server, new_server, archive, sandbox):
    server.submit("head -c 300000 /dev/urandom > noise", workDir="").wait()
    server.cli("backup", archive)
    cut = sandbox / "cut"
    cut.write_bytes(archive.read_bytes()[:-100_000])
    restored = new_server()

    restored.cli.refused("restore", cut)

    assert not (restored.home / "store/drover.db").exists()
    restored.cli("restore", archive)


def test_restored_directories_belong_to_their_owners(server, new_server, archive, accounts):
    user = accounts[0]
    server.write("input", "data")
    command = ["--input", "input", "--", "sh", "-c", "echo again >> seen; cat seen"]
    job = server.submit_by_cli(*command, cli=server.cli_as(user))
    job.wait()
    server.cli("backup", archive)
    restored = new_server()
    restored.cli("restore", archive)

    restored.start().cli_as(user)("restart", job)

    assert Workload(restored, job.id).output() == "again\nagain\n"


def test_without_its_directory_a_workload_gets_its_inputs_afresh(server, new_server, archive):
    server.write("in.txt", "input")
    job = server.submit_by_cli("--input", "in.txt", "--", "cat", "in.txt")
    job.wait()
    server.cli("backup", "--no-work-dirs", archive)

    restored = new_server()
    restored.cli("restore", archive)
    restored.start().cli("restart", job)
    again = Workload(restored, job.id)
    again.wait_for("Completed", attempt=2)
    assert again.log() == "input"


def test_a_configuration_from_outside_the_home_is_backed_up(new_server, archive):
    server = new_server()
    config = server.write("site.yaml", "listen: 127.0.0.1:0\nqueues: [{name: site}]\n")
    server.start("--config", config)
    server.cli("backup", archive)

    assert str(config) in server.cli("doctor")
    with tarfile.open(archive) as backup:
        assert backup.extractfile("config.yaml").read() == config.read_bytes()
