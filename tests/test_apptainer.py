"""Real Apptainer on the local engine."""

import json
import pwd
import re
import shutil
from pathlib import Path

import pytest

from apptainer_lab import PATIENT_MPI
from container_images import BUILD, Image, Layer, busybox
from container_lab import APPTAINER, SYSTEM_PATH, USER
from harness import FOREVER, outcome, wait_until
from test_mpi import assert_one_world

LOGIN = {"registryLogins": [{"registry": "nvcr.io", "username": USER, "secret": "key"}]}
TWO_PODS = {"distributed": {"framework": "mpi", "nodes": 2}}


@pytest.fixture
def server(start_container_server):
    return start_container_server(podman=False, apptainer=True, gpus=2)


@pytest.fixture(params=["root", "nobody"])
def user(request, server, accounts):
    """Root mounts a file by FUSE. Whether nobody may do that depends on the machine."""
    server.work.chmod(0o777)
    return server.used_by(request.param)


@pytest.fixture
def behind(new_container_server, sandbox):
    """Makes a server that finds some sh, which runs in `front`, before Apptainer's program."""

    def make(script):
        front = sandbox / "front"
        front.mkdir()
        real = APPTAINER / "apptainer"
        lines = ["#!/bin/sh", f"(cd {front}; {script}) || exit", f'exec {real} "$@"\n']
        (front / "apptainer").write_text("\n".join(lines))
        (front / "apptainer").chmod(0o755)
        env = {"PATH": f"{front}:{APPTAINER}:{SYSTEM_PATH}"}
        return new_container_server(podman=False, env=env)

    return make


def failure_of(job):
    report = job.wait()
    assert (report["phase"], report["reason"]) == ("Failed", "LaunchFailure"), report
    return report["message"]


def cached(server, account=None):
    return sorted((server.machine.home_of(account) / ".cache/drover/images").glob("*.sif"))


def save_key(server, key):
    server.cli("secret", "set", "key", stdin=key)


def test_a_container_has_its_image_and_the_workloads_variables_and_little_else(user, sifs):
    shutil.copy(sifs.busybox, user.work / "a b,c:d.sif")
    hostile = '$(touch hit) `touch hit` "$HOME" \\ \n;'
    script = """
        cat /etc/image; id -u; pwd; printf '%s|\\n' "$VALUE"; echo "$PATH"
        echo "gpus=$CUDA_VISIBLE_DEVICES"; test -d /dev/shm; test ! -e /usr/bin/python3
        echo x > made; echo x > /etc/added; dd if=/dev/zero of=/big bs=1M count=80 2>/dev/null
        test ! -e ../home/store; test ! -e ~root/.cache; test "$(cat "$KEY")" = text
        grep " $(dirname "$KEY") " /proc/mounts | grep -q ' ro,'
    """
    spec = {"image": "a b,c:d.sif", "env": {"VALUE": hostile}, "resources": {"gpus": 1}}
    save_key(user, "text")
    output = user.submit(["sh", "-ec", script], secretFiles={"KEY": "key"}, **spec).output()

    uid = pwd.getpwnam(user.cli.account).pw_uid
    assert output.startswith(f"busybox\n{uid}\n{user.work}\n{hostile}|\n/usr/local/bin:/usr/bin:")
    assert output.endswith("gpus=0\n")
    assert str(APPTAINER) not in output
    assert (user.work / "made").stat().st_uid == uid
    assert not (user.work / "hit").exists()


def test_containers_of_one_pod_have_their_own_layers(server, sifs):
    first = {"name": "first", "init": True, "command": "touch /etc/mine /tmp/mine made"}
    command = "ls made; test ! -e /etc/mine && test ! -e /tmp/mine"

    assert server.submit(command, image=sifs.busybox, containers=[first]).output() == "made\n"


def test_the_layer_is_in_memory_where_a_directory_is_refused(behind, sifs):
    """As a setuid install refuses it to an ordinary account."""
    server = behind('case "$*" in *--overlay=*) exit 255;; esac').configure().start()

    assert server.submit("echo x > /added; cat /added", image=sifs.busybox).output() == "x\n"


def test_a_sandbox_runs_and_stays_as_it_was(server, sifs):
    image = sifs.build("sandbox", busybox(), "--sandbox")

    assert server.submit("touch /added; cat /etc/image", image=image).output() == "busybox\n"
    assert not Path(image, "added").exists()


def test_a_file_that_is_no_image_is_named(server, sifs):
    whole = Path(sifs.busybox).read_bytes()
    (server.work / "cut.sif").write_bytes(whole[: len(whole) // 4])
    (server.work / "page.sif").write_text("<html>Not found</html>\n")
    (server.work / "empty").mkdir()
    jobs = {name: server.submit("true", image=name) for name in ("no.sif", "cut.sif", "page.sif")}

    assert "has no /bin" in failure_of(server.submit("true", image="./empty"))
    assert f'cannot read the image "{server.work}/no.sif"' in failure_of(jobs.pop("no.sif"))
    for job in jobs.values():
        assert re.search("damaged.* again", failure_of(job), re.S)


def test_the_entry_point_gets_its_arguments_as_they_are(server):
    plain = server.submit("", image="lab/greeter")
    given = server.submit("", image="docker://lab/greeter:latest", args=["$(id)", "a  b"])

    assert plain.output() == "hello world\n"
    assert given.output() == "hello $(id) a  b\n"
    assert len(cached(server)) == 1


def test_an_entry_point_needs_no_shell(server, sifs):
    program = {"/busybox": (BUILD / "containers/busybox").read_bytes()}
    words = ["it's", '"$HOME"', "a\\b"]
    bare = Image([Layer(program)], {"Entrypoint": ["/busybox", "echo"], "Cmd": words})

    assert server.submit("", image=sifs.build("bare.sif", bare)).output() == " ".join(words) + "\n"


def test_an_image_is_converted_once_and_again_only_when_asked(server, registry):
    def push(text):
        registry.push("apptainer/moving:1", busybox().derived(Layer({"/version": text})))

    def run(**spec):
        return server.submit("cat /version", image="apptainer/moving:1", **spec)

    push("one")
    assert "imagePull is never" in failure_of(run(imagePull="never"))
    assert [job.output() for job in (run(), run(), run())] == ["one"] * 3
    push("two")
    assert run().output() == "one"
    assert run(imagePull="always").output() == "two"
    assert run(imagePull="never").output() == "two"
    assert sorted(path.suffix for path in cached(server)[0].parent.iterdir()) == [".lock", ".sif"]


def test_pods_wait_for_the_one_that_pulls(behind, sandbox):
    hold = '[ "$1" != pull ] || { echo >> pulls; until [ -e go ]; do sleep 0.05; done; }'
    server, front = behind(hold).configure().start(), sandbox / "front"

    def shows(job, text):
        wait_until(lambda: text in job.wait_for("Initializing")["message"], lambda: job.get())
        return job

    first = shows(server.submit("cat /etc/image", image="busybox"), "Pulling busybox")
    second = shows(server.submit("cat /etc/image", image="busybox"), "Waiting for another pod")
    (front / "go").touch()

    assert first.output() == second.output() == "busybox\n"
    assert (front / "pulls").read_text() == "\n"


def test_a_wrong_key_and_an_unknown_image_are_told_apart(server, registry):
    save_key(server, "not-the-key")
    wrong = failure_of(server.submit("true", image="nvcr.io/lab/private:1", **LOGIN))
    save_key(server, registry.key)
    unknown = server.submit("true", image="nvcr.io/lab/private:2", **LOGIN)
    right = server.submit("cat /etc/image", image="nvcr.io/lab/private:1", **LOGIN)

    assert "refused the key" in wrong
    assert "no such image or tag" in failure_of(unknown)
    assert right.output() == "busybox\n"
    said = json.dumps([job.get(part) for job in (unknown, right) for part in ("", "history")])
    assert not any(form in said for form in registry.forms_of_key())
    assert not (server.machine.home_of(None) / ".apptainer").exists()


def test_a_sif_comes_from_a_registry_by_oras(server, registry, sifs):
    sifs.apptainer("push", "--no-https", sifs.busybox, f"oras://{registry.public}/lab/sif:1")
    save_key(server, registry.key)

    job = server.submit("cat /etc/image", image="oras://nvcr.io/lab/sif:1", **LOGIN)
    assert job.output() == "busybox\n"


def test_real_gpus_need_the_drivers_libraries(
    new_container_server,
    library_directory,
    sandbox,
    sifs,
):
    """NVML and ldconfig are stand-ins, and any library does for libcuda."""
    front = sandbox / "front"
    front.mkdir()
    (front / "ldconfig").write_text(f"#!/bin/sh\ncat {front}/listing\n")
    (front / "ldconfig").chmod(0o755)
    (front / "listing").touch()
    env = {"PATH": f"{front}:{APPTAINER}:{SYSTEM_PATH}", "LD_LIBRARY_PATH": library_directory}
    server = new_container_server(False, False, env={**env, "STAND_IN_GPUS": "2"})
    server.write_config("listen: 127.0.0.1:0\npools: [{name: default, engine: local, cpus: 8}]")
    server.start()

    def run(gpus):
        command = 'echo "$CUDA_VISIBLE_DEVICES:$(ls /.singularity.d/libs)"'
        return server.submit(command, image=sifs.busybox, resources={"gpus": gpus})

    assert re.search("GPUs cannot be passed in.*ldconfig", failure_of(run(1)), re.S)
    shutil.copy(library_directory / "libnvidia-ml.so.1", front / "libcuda.so.1")
    (front / "listing").write_text(f"\tlibcuda.so.1 (libc6,x86-64) => {front}/libcuda.so.1\n")
    assert run(1).output() == "0:libcuda.so.1\n"
    assert run(0).output() == ":\n"


def test_a_kill_leaves_nothing(user, sifs):
    command = f"trap '' TERM; setsid sleep 1000 & {FOREVER}"
    job = user.submit(command, image=sifs.busybox, gracePeriod="200ms").wait_for_log()
    assert user.cli("exec", job, "--", "cat", "/etc/image") == "busybox\n"
    words = " ".join(user.machine.processes().values())
    private = Path(re.search(r"/tmp/drover-pod-\w+", words)[0])
    user.cli("stop", job)

    assert outcome(job.wait()) == ("Stopped", "Cancelled", 137)
    assert not private.exists()
    assert not re.search("sleep|squash|pptainer", " ".join(user.machine.processes().values()))


def test_each_mpi_rank_is_a_container_in_its_pod(user, sifs):
    spec = {"image": sifs.mpi, "resources": {"gpus": 1}, "env": PATIENT_MPI, **TWO_PODS}

    assert_one_world(user.submit(["all_reduce"], **spec).output(), 2)


def test_a_rank_has_the_workloads_variables_and_the_images_path(server, sifs):
    env = {"VALUE": "$(id) `id`", "LD_LIBRARY_PATH": "/opt/lib"}
    command = 'echo "$PMIX_RANK $VALUE $LD_LIBRARY_PATH ${PATH%%:*} $(cat /etc/image)"'
    output = server.submit(command, image=sifs.busybox, env=env, **TWO_PODS).output()
    missing = server.submit(["absent"], image=sifs.busybox, **TWO_PODS)

    assert sorted(output.splitlines()) == [
        f"{rank} $(id) `id` /opt/lib /usr/local/bin busybox" for rank in (0, 1)
    ]
    assert missing.wait()["phase"] == "Failed"
    assert 'cannot run "absent"' in missing.log()


def test_a_launcher_is_not_shut_up_in_one_container(server):
    def refusal(*arguments):
        result = server.cli.attempt("submit", "--image", "busybox", *arguments)
        assert result.returncode != 0 and not server.list()
        return result.stderr

    server.write("two.sbatch", "#!/bin/sh\n#SBATCH --nodes=2\nsrun hostname\n")
    sidecar = {"command": "x", "containers": [{"name": "log", "command": "y"}], **TWO_PODS}
    server.write("side.json", json.dumps(sidecar))

    assert "command: a launcher" in refusal("--nodes=2", "--framework=mpi", "--", "mpirun", "x")
    assert "srun apptainer exec" in refusal("-f", "two.sbatch")
    assert "containers: MPI ranks" in refusal("-f", "side.json")


def test_a_pool_of_podman_refuses_mpi_ranks(start_container_server):
    server = start_container_server(pool={"containerRuntime": "podman"})
    flags = ("--image=busybox", "--nodes=2", "--framework=mpi")

    assert (
        "image: MPI ranks need Apptainer" in server.cli.attempt("submit", *flags, "--", "x").stderr
    )
