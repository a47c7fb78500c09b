"""Containers on a real Slurm cluster: Apptainer and podman for real, Pyxis by its command lines."""

import re
from pathlib import Path

import pytest

from apptainer_lab import PATIENT_MPI, installed_on
from container_lab import USER, require_podman
from harness import FOREVER, outcome, wait_until
from slurm_shims import Slurm

LOGIN = {"registryLogins": [{"registry": "nvcr.io", "username": USER, "secret": "key"}]}
MPI = {"distributed": {"framework": "mpi", "nodes": 2}}


@pytest.fixture
def user(lab_image, slurm_server, accounts):
    slurm_server.work.chmod(0o777)
    return slurm_server.used_by("nobody")


def assert_one_world(output):
    ranks = re.findall(r"rank=(\d) size=4 sum=10 gpus=0,1 runner=\d+ host=(\S+)", output)
    assert sorted(ranks) == [("0", "lab-1"), ("1", "lab-1"), ("2", "lab-2"), ("3", "lab-2")], output


def leftovers(lab):
    """Of containers, on any node."""
    script = "ps -eo args; cat /proc/mounts"
    lines = "".join(node.run("sh", "-c", script) for node in lab.nodes).splitlines()
    return [line for line in lines if re.search("sleep|squash|pptainer (run|exec)|conmon", line)]


@pytest.mark.parametrize("account", ["root", "nobody"])
def test_apptainer_runs_one_mpi_world_across_two_nodes(user, sifs, account):
    spec = {"image": sifs.mpi, "resources": {"gpus": 2}, "env": PATIENT_MPI, **MPI}

    assert_one_world(user.used_by(account).submit(["all_reduce"], **spec).output())


def test_ranks_get_their_data_without_the_first_nodes_own_disk(user, slurm_server, lab_image):
    """The lab's nodes share /tmp, so the ranks say what they have of it."""
    source = {"name": "settings", "configFiles": {"rate": "0.1"}}
    slurm_server.api.post("projects/default/data-sources", source)
    private = "grep -c /tmp/drover-pod- /proc/self/mountinfo"
    command = f'echo $(cat "$DROVER_DATA_SETTINGS/rate" /conf/a) $({private})'
    volume = {
        "volumes": [{"name": "conf", "files": {"a": ",a"}}],
        "mounts": [{"volume": "conf", "path": "/conf"}],
    }
    job = user.submit(command, image=lab_image, dataSources=["settings"], **volume, **MPI)

    assert job.output() == "0.1,a 0\n" * 2


def test_a_script_may_start_apptainer_itself(lab_image, slurm_server, sifs):
    script = f"""#!/bin/sh
#SBATCH --nodes=2 --ntasks-per-node=2 --gres=gpu:2
export PATH=$PATH:/usr/local/sbin APPTAINER_CONFIGDIR=$PWD/settings
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl_vader_single_copy_mechanism=none
srun --mpi=pmix apptainer --silent exec --userns --no-home --bind /run {sifs.mpi} all_reduce
"""
    slurm_server.write("own.sbatch", script)
    job = Slurm(slurm_server).submit("--output=own.out", "own.sbatch")

    assert job.wait()["phase"] == "Completed", job.log()
    assert_one_world((slurm_server.work / "own.out").read_text())


def test_a_script_with_an_image_runs_in_it(user, lab_image):
    user.write(
        "one.sbatch", "#!/bin/sh\n#SBATCH --gres=gpu:1\necho $SLURM_JOB_ID $(cat /etc/image)"
    )
    job = user.submit_by_cli("--image", lab_image, "-f", "one.sbatch")

    assert job.output() == f"{job.get()['engineId']} busybox\n"


def test_a_container_is_entered_and_leaves_nothing_when_slurm_cancels_it(user, lab, lab_image):
    spec = {"image": lab_image, "distributed": {"nodes": 2}, "resources": {"gpus": 1}}
    job = user.submit(f"setsid sleep 1000 & {FOREVER}", **spec).wait_for_log()
    job.wait_for("Running")
    script = 'echo $(hostname) $(id -un) $(cat /etc/image) "$CUDA_VISIBLE_DEVICES"'
    for pod, node in enumerate(("lab-1", "lab-2")):
        seen = user.cli("exec", job, "--pod", pod, "--", "sh", "-c", script)
        assert seen == f"{node} nobody busybox 0\n"
    words = "".join(node.run("ps", "-eww", "-o", "args") for node in lab.nodes)
    private = set(re.findall(r"/tmp/drover-pod-[\w-]+", words))
    assert private and leftovers(lab)
    lab.run("scancel", job.get()["engineId"])

    assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
    assert not leftovers(lab)
    assert not any(Path(path).exists() for path in private)


def test_stopping_mpi_leaves_nothing_on_either_node(user, lab, lab_image):
    job = user.submit('echo "up $(hostname)"; sleep 1000', image=lab_image, **MPI)
    job.wait_for_log("up lab-1").wait_for_log("up lab-2")
    assert leftovers(lab)
    user.cli("stop", job)

    assert outcome(job.wait())[:2] == ("Stopped", "Cancelled")
    assert not leftovers(lab)
    wait_until(lambda: not list(user.shared.rglob("drover-pod-*")), "the job's files to go")


def test_nodes_pull_from_a_registry(
    new_lab, equip_lab, start_slurm_server, registry, sifs, cleanup
):
    """Apptainer's nodes share one conversion. podman has a store on each."""
    require_podman()
    lab = new_lab(accounting=False)
    containers = equip_lab(lab)
    cleanup.enter_context(installed_on(lab, sifs.directory))
    spec = {"image": "nvcr.io/lab/private:1", "distributed": {"nodes": 2}, **LOGIN}
    for runtime in ("apptainer", "podman"):
        server = start_slurm_server(lab, pool={"containerRuntime": runtime}, containers=containers)
        server.cli("secret", "set", "key", stdin=registry.key)
        job = server.submit('echo "$(cat /etc/image) ${APPTAINER_COMMAND:-podman}"', **spec)

        sign = "exec" if runtime == "apptainer" else "podman"
        assert job.output().count(f"busybox {sign}\n") >= 1
        assert job.log(pod=1) == f"busybox {sign}\n"
        images = list(server.shared.glob("0/images/*.sif"))
        assert len(images) == (1 if runtime == "apptainer" else 0)
        assert not leftovers(lab)


ENROOT = """#!/bin/sh
{{ printf '%s\\n' "$@" "$ENROOT_ALLOW_HTTP"; cat "$ENROOT_CONFIG_PATH/.credentials"; }} >> {calls}
case $4 in
*:gone) echo "[ERROR] URL $4 returned error code: 404 Not Found" >&2; exit 1;;
esac
echo hsqs > "$3"
"""

# Slurm's own srun gets what is left without the options of Pyxis, so the step runs on the host.
SRUN = """
[ "$1" = --help ] && { echo '--container-image=IMAGE'; exit; }
for word; do
    shift
    case $word in --container-*|--no-container-*) ;; *) set -- "$@" "$word";; esac
done
"""


@pytest.fixture
def pyxis(lab, start_slurm_server, sandbox, cleanup):
    """A server whose srun and enroot are stand-ins."""
    front = sandbox / "front"
    front.mkdir()
    (front / "enroot").write_text(ENROOT.format(calls=sandbox / "enroot.calls"))
    (front / "enroot").chmod(0o755)
    for node in lab.nodes:
        node.run("mount", "--bind", front, "/usr/local/sbin")
        cleanup.callback(node.run, "umount", "--lazy", "/usr/local/sbin")
    server = start_slurm_server(wrapped=True, pool={"containerRuntime": "pyxis"})
    server.commands.intercept("srun", SRUN)
    return server


def container_step(server):
    (call,) = [call for call in server.commands.calls("srun") if "--container-image" in call]
    return call.split()


def test_pyxis_gets_a_step_on_the_pods_node_and_enroot_the_login(pyxis, sandbox):
    pyxis.cli("secret", "set", "key", stdin='$(id) "x"')
    spec = {"image": "nvcr.io/lab/private:1", "resources": {"gpus": 2}, **LOGIN}
    job = pyxis.submit('echo "$(hostname) $CUDA_VISIBLE_DEVICES"', **spec)

    node, gpus = job.output().split()
    assert gpus == "0,1"
    words = container_step(pyxis)
    assert {"--overlap", "--ntasks=1", f"--nodelist={node}", "--gpus=2"} <= set(words)
    assert {f"--container-workdir={pyxis.work}", "--no-container-remap-root"} <= set(words)
    options = dict(word.split("=", 1) for word in words if "=" in word)
    assert f"{pyxis.work}:{pyxis.work}" in options["--container-mounts"].split(",")
    (image,) = pyxis.shared.glob("0/images/*.sqsh")
    assert Path(options["--container-image"]).name == image.name
    login = 'login $oauthtoken password "$(id) \\"x\\""'
    verb, option, _, *rest = (sandbox / "enroot.calls").read_text().splitlines()
    assert (verb, option) == ("import", "--output")
    assert rest == [
        "docker://nvcr.io#lab/private:1",
        "",
        f"machine nvcr.io {login}",
        f"machine authn.nvidia.com {login}",
    ]
    gone = pyxis.submit("true", image="nvcr.io/lab/private:gone", **LOGIN).wait()
    assert (gone["reason"], "no such image" in gone["message"]) == ("LaunchFailure", True)


def test_pyxis_starts_mpi_ranks_itself(pyxis):
    (pyxis.work / "app.sqsh").write_text("hsqs")
    job = pyxis.submit("echo $PMIX_RANK $(hostname)", image="app.sqsh", env={"MINE": "1"}, **MPI)

    assert sorted(job.output().splitlines()) == ["0 lab-1", "1 lab-2"]
    words = container_step(pyxis)
    assert words[:2] == ["--mpi=pmix", f"--container-image={pyxis.work}/app.sqsh"]
    (kept,) = [word for word in words if word.startswith("--container-env=")]
    assert "MINE" in kept.split(",") and "PATH" not in kept.split(",")
