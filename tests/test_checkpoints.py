"""The file that a pod touches to mark a checkpoint."""

import os
import pwd
import stat
import time
from pathlib import Path

from harness import UNTIL_RELEASED, seconds, wait_until

TELL_PATH = f'echo "$DROVER_CHECKPOINT_FILE"; {UNTIL_RELEASED}'


def marked_at(job):
    mark = job.get()["pods"][0]["checkpointAt"]
    return seconds(mark) if mark else 0


def file_of(job):
    return Path(job.wait_for_log().log().splitlines()[0])


def test_each_touch_is_noticed_and_the_file_goes_with_the_pod(server):
    job, other = server.submit(TELL_PATH), server.submit(TELL_PATH)
    path = file_of(job)
    assert path != file_of(other)
    assert not marked_at(job)

    path.touch()
    first = wait_until(lambda: marked_at(job), "the first mark")
    wait_until(lambda: path.touch() or marked_at(job) > first, "a later mark")

    assert not marked_at(other)
    job.release()
    wait_until(lambda: not path.exists(), "the removal of the file")


def test_the_time_is_that_of_the_touch_whatever_the_file_says(server):
    for date in ("1990-01-01", "2090-01-01"):
        before = time.time() - 1
        job = server.submit(f'touch -d {date} "$DROVER_CHECKPOINT_FILE"')
        job.output()

        assert before <= marked_at(job) <= time.time()


def test_a_link_in_the_files_place_is_removed_and_its_target_kept(server):
    kept = server.write("kept", "data")
    job = server.submit(f'ln -s {kept} "$DROVER_CHECKPOINT_FILE"; {TELL_PATH}')
    path = file_of(job)

    job.release()

    wait_until(lambda: not path.is_symlink(), "the removal of the link")
    assert kept.read_text() == "data"


def test_only_the_owners_touch_counts_also_while_the_server_is_down(server, accounts):
    owner, other = map(server.cli_as, accounts)
    touched, untouched, foreign = (
        server.submit_by_cli("--", "sh", "-c", TELL_PATH, cli=cli) for cli in (owner, owner, other)
    )
    path = file_of(touched)
    status = path.parent.stat()
    assert (status.st_uid, stat.S_IMODE(status.st_mode)) == (
        pwd.getpwnam(accounts[0]).pw_uid,
        0o700,
    )
    assert "denied" in other.attempt("run", "--", "touch", path).stdout
    look_alike = file_of(foreign).with_name(file_of(untouched).name)
    stray = path.with_name("stray")
    server.kill()

    for file in (look_alike, stray, path):
        file.touch()
    os.utime(path, (0, 0))
    server.start()

    assert wait_until(lambda: marked_at(touched), "the mark") >= seconds(touched.get()["createdAt"])
    assert not marked_at(untouched)
    wait_until(lambda: not stray.exists(), "the removal of a file that is no pod's")
