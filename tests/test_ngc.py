"""NGC's containers from the catalogue, with real podman and a real registry that wants a key."""

import concurrent.futures
import contextlib
import threading
import zipfile

import pytest

from harness import wait_until
from terminal import Terminal
from test_secrets import command_lines, files_with

TENSORFLOW = "nvcr.io/nvidia/tensorflow:22.06-tf1-py3"
BATCH = f"""\
docker pull {TENSORFLOW}
docker run --gpus all -v ${{PWD}}/test:/test {TENSORFLOW} \\
  bash -c 'cd /test; python test.py'
"""
LOG_IN = "docker login -u '$oauthtoken' --password-stdin nvcr.io <<< $(echo $NGC_CLI_API_KEY)"
TEST_PY = """
import os, time
print("training on", os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
while not os.path.exists("go-on"):
    time.sleep(0.05)
open("model.txt", "w").write("weights")
print("trained")
"""


@pytest.fixture(scope="module", autouse=True)
def tensorflow(registry):
    image = registry.images["nvidia/pytorch:24.01-py3"]
    registry.push(TENSORFLOW.removeprefix("nvcr.io/"), image)


@pytest.fixture
def server(start_container_server):
    return start_container_server(gpus=4)


def give_key(user, key):
    return user.cli("secret", "set", "ngc-api-key", stdin=key) + user.cli(
        "secret", "set", "ngc-org", stdin="my-org"
    )


@contextlib.contextmanager
def watching_processes():
    """Gives the set of all command lines that are seen meanwhile."""
    seen, enough = set(), threading.Event()

    def watch():
        while not enough.wait(0.005):
            seen.add(command_lines())

    with concurrent.futures.ThreadPoolExecutor() as pool:
        watcher = pool.submit(watch)
        try:
            yield seen
        finally:
            enough.set()
        watcher.result()


@pytest.mark.parametrize("rootless", [False, True])
def test_a_batch_job_pulls_and_runs_and_its_key_shows_nowhere(server, registry, accounts, rootless):
    user = server.used_by(accounts[0]) if rootless else server
    with zipfile.ZipFile(server.work / "test.zip", "w") as archive:
        archive.writestr("test/test.py", TEST_PY)
    flags = ["--software", "ngc-catalog", "--gpus", 4, "--input", "test.zip"]

    with watching_processes() as seen:
        said = give_key(user, registry.key)
        job = user.submit_by_cli(*flags, "--", "bash", "-ec", f"{LOG_IN}\n{BATCH}")
        job.wait_for_log("Login Succeeded")
        with user.cli.following("tail", job, "process_output.log") as (_, followed):
            wait_until(lambda: "training on 0,1,2,3" in followed(), followed)
            said += user.cli("exec", job, "--", "docker", "inspect", "--latest")
            user.cli("exec", job, "--", "touch", "test/go-on")
            wait_until(lambda: "trained" in followed(), followed)
        said += job.output() + followed()

    assert (
        user.api.succeed("GET", f"{job.route}/files/content", path="test/model.txt").body
        == b"weights"
    )
    said += user.cli("get", job, "--yaml") + server.cli("audit", "--csv")
    said += str([job.get(part) for part in ("", "events", "history", "pods")])
    said += str([server.list(), user.api.get("secrets")])
    assert any(b"python\0test.py" in lines for lines in seen)
    for form in registry.forms_of_key():
        assert form not in said
        assert not any(form.encode() in lines for lines in seen)
        assert files_with(server.directory, form) == []
        assert files_with(server.machine.directory, form) == []


def test_the_entry_is_logged_in_and_tells_a_wrong_key_from_an_unknown_image(server, registry):
    def pull(image):
        job = server.submit(f"docker pull {image}", software="ngc-catalog")
        return job.wait()["exitCode"], job.log()

    assert "ngc-api-key" in server.cli.refused("submit", "--software", "ngc-catalog")
    give_key(server, "nvapi-mistyped")
    wrong_key = pull("nvcr.io/lab/private:1")
    give_key(server, registry.key)
    unknown_image = pull("nvcr.io/lab/private:2")

    assert pull("nvcr.io/lab/private:1")[0] == 0
    assert wrong_key[0] == unknown_image[0] == 1
    assert "refused the key" in wrong_key[1] and "refused the key" not in unknown_image[1]
    assert "no such image" in unknown_image[1] and "no such image" not in wrong_key[1]
    assert "nvapi-mistyped" not in wrong_key[1]


def test_a_workstation_logs_in_pulls_and_runs_at_a_terminal(server, registry, accounts):
    user = server.used_by(accounts[0])
    give_key(user, registry.key)
    job = user.submit_by_cli("--software", "ngc-interactive", "--gpus", 2).wait_for_log("Ready")

    with Terminal(user.cli, "shell", job, columns=200) as terminal:
        terminal.type("exec bash\n")  # The account's own shell has no <<<.
        terminal.type('echo "org:$NGC_ORG_ID"\n')
        terminal.expect("org:my-org")
        terminal.type(f"{LOG_IN}\n")
        terminal.expect("Login Succeeded")
        terminal.type(f'docker pull {TENSORFLOW}; echo "pulled:$?"\n')
        terminal.expect("pulled:0")
        run = f"docker run --gpus all -it --rm -v ${{PWD}}/test:/test {TENSORFLOW} bash"
        terminal.type(f'{run}; echo "left:$?"\n')
        terminal.expect("== Framework ==")
        terminal.type('echo "$(tty | cut -c1-8) $CUDA_VISIBLE_DEVICES" > /test/seen; exit 7\n')
        terminal.expect("left:7")
        terminal.type("exit\n")
        assert terminal.wait() == 0

    assert server.lines_of("test/seen") == ["/dev/pts 0,1"]
    assert registry.key not in terminal.screen()
