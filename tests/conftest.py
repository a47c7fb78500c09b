"""Fixtures. Each test has a sandbox, and fails if any process outlives the servers in it."""

import contextlib
import importlib.util
import os
import platform
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("container_lab", "harness", "kubernetes_pool", "slurm_pool")

import apptainer_lab  # noqa: E402
import container_lab  # noqa: E402
from harness import MountNamespace, Server, processes_using, require, wait_until  # noqa: E402
from kubernetes_pool import Kube, KubernetesServer  # noqa: E402
from slurm_lab.cluster import ADDRESSES, HEAD  # noqa: E402
from slurm_pool import Lab, SlurmServer  # noqa: E402
from slurm_shims import Slurm  # noqa: E402

REPOSITORY = Path(__file__).resolve().parent.parent


@contextlib.contextmanager
def public_directory():
    # Not pytest's own: other accounts must reach it, and a socket's path must stay short.
    with tempfile.TemporaryDirectory(prefix="drover-", dir="/tmp") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def binary():
    """A copy of DROVER_BINARY, or else of build/drover, that every account may run."""
    os.umask(0o022)
    source = Path(os.environ.get("DROVER_BINARY", REPOSITORY / "build/drover"))
    if not source.exists():
        pytest.exit(f"{source} does not exist; run ./dev build")
    with public_directory() as directory:
        copy = Path(shutil.copy(source, directory / "drover"))
        copy.chmod(0o755)
        yield copy


@pytest.fixture
def sandbox():
    with public_directory() as directory:
        yield directory


@pytest.fixture
def cleanup(sandbox):
    """What is put on this stack is undone after the servers have stopped, and before the sweep."""

    def survivors():
        commands = {}
        for pid in processes_using(sandbox):
            with contextlib.suppress(OSError):
                commands[pid] = Path(f"/proc/{pid}/cmdline").read_text()
        return commands

    try:
        with contextlib.ExitStack() as stack:
            yield stack
        wait_until(lambda: not survivors(), lambda: f"the end of {survivors()}", patience=15)
    finally:
        for pid in survivors():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


@pytest.fixture
def new_server(binary, sandbox, cleanup):
    """Makes servers that have not been configured or started."""
    servers = []

    def close(server):
        try:
            server.close()
        finally:
            for log in (server.output, server.visible_home / "server.log"):
                if log.exists():
                    print(f"--- {log}\n{log.read_text(errors='replace')[-4000:]}")

    def make(kind=Server, **options):
        servers.append(kind(binary, sandbox / str(len(servers)), **options))
        cleanup.callback(close, servers[-1])
        return servers[-1]

    return make


@pytest.fixture
def start_server(new_server):
    """Starts a server with the settings that `Server.configure` takes."""
    return lambda **settings: new_server().configure(**settings).start()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def cli(server):
    return server.cli


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture
def slurm(server):
    return Slurm(server)


@pytest.fixture(scope="session")
def common_lab():
    with Lab() as lab:
        yield lab


@pytest.fixture
def lab(common_lab, cleanup):
    """The Slurm cluster that tests take turns on. See slurm_pool.py."""
    cleanup.callback(common_lab.reset)
    return common_lab


@pytest.fixture
def new_lab(cleanup):
    """Starts a cluster for this test alone, with the settings that `Lab` takes."""
    return lambda **settings: cleanup.enter_context(Lab(**settings))


@pytest.fixture
def new_slurm_server(request, new_server):
    """Makes servers on the head of `lab`, or of the common one, that have not been started."""

    def make(lab=None, **options):
        return new_server(SlurmServer, lab=lab or request.getfixturevalue("lab"), **options)

    return make


@pytest.fixture
def start_slurm_server(new_slurm_server):
    """Starts a server with the settings that `SlurmServer.configure` takes."""

    def start(lab=None, account=None, **settings):
        return new_slurm_server(lab, account=account).configure(**settings).start()

    return start


@pytest.fixture
def slurm_server(start_slurm_server):
    return start_slurm_server()


@pytest.fixture(scope="session")
def registry():
    """Two real registries, one of which wants a key. See container_lab.py."""
    with public_directory() as directory, container_lab.Registry(directory) as registry:
        yield registry


@pytest.fixture(scope="session")
def common_kube(registry):
    with Kube(registry) as kube:
        yield kube


@pytest.fixture
def kube(common_kube, cleanup):
    """The Kubernetes cluster that tests take turns on. See kubernetes_pool.py."""
    cleanup.callback(common_kube.reset)
    return common_kube


@pytest.fixture
def new_kube(registry, cleanup):
    """Starts a cluster for this test alone, with the settings that `Kube` takes."""
    return lambda **settings: cleanup.enter_context(Kube(registry, **settings))


@pytest.fixture
def new_kubernetes_server(request, new_server):
    """Makes servers on the head of `kube`, or of the common one, that have not been started."""

    def make(kube=None, **options):
        return new_server(KubernetesServer, kube=kube or request.getfixturevalue("kube"), **options)

    return make


@pytest.fixture
def start_kubernetes_server(new_kubernetes_server):
    """Starts a server with the settings that `KubernetesServer.configure` takes."""

    def start(kube=None, account=None, **settings):
        return new_kubernetes_server(kube, account=account).configure(**settings).start()

    return start


@pytest.fixture
def kubernetes_server(start_kubernetes_server):
    return start_kubernetes_server()


@pytest.fixture
def machine(root, sandbox, cleanup):
    """Namespaces in which container runtimes keep their state."""
    made = container_lab.Machine(sandbox / "machine")
    cleanup.callback(made.close)
    return made.start()


@pytest.fixture
def new_container_server(machine, registry, new_server):
    """Makes servers on `machine` that have not been configured or started."""

    def make(podman=True, apptainer=False, env=None, **options):
        if podman:
            container_lab.require_podman()
        else:
            machine.hide("podman")
        if apptainer:
            container_lab.require_apptainer()
            env = {"PATH": f"/usr/bin:/bin:{container_lab.APPTAINER}", **(env or {})}
        kind = container_lab.ContainerServer
        return new_server(kind, machine=machine, registry=registry, env=env, **options)

    return make


@pytest.fixture
def start_container_server(new_container_server):
    """Starts a server with the settings that `ContainerServer.configure` takes."""

    def start(account=None, podman=True, apptainer=False, **settings):
        server = new_container_server(podman, apptainer, account=account)
        return server.configure(**settings).start()

    return start


@pytest.fixture
def container_server(start_container_server):
    return start_container_server()


@pytest.fixture
def equip_lab(registry, sandbox, cleanup):
    """Readies a cluster from `new_lab` for containers, and gives a server's `containers`."""

    def equip(lab):
        for node in lab.nodes:
            container_lab.keep_state_in(sandbox / node.name, node.run)
            container_lab.hide(node.run, "docker")
        addresses = [
            cleanup.enter_context(registry.serving(ADDRESSES[HEAD], locked, lab.login.prefix))
            for locked in (False, True)
        ]
        return container_lab.container_settings(*addresses)

    return equip


@pytest.fixture(scope="session")
def sifs():
    """Apptainer's image files. See apptainer_lab.py."""
    with public_directory() as directory:
        yield apptainer_lab.Sifs(directory)


@pytest.fixture
def lab_image(lab, sifs, cleanup):
    """The path of a BusyBox image that any account can run on `lab`."""
    cleanup.enter_context(apptainer_lab.installed_on(lab, sifs.directory))
    return sifs.busybox


@pytest.fixture(scope="session")
def library_directory(binary):
    """It has a stand-in for NVIDIA's library."""
    require(shutil.which("cc"), "a C compiler")
    source = Path(__file__).with_name("nvml_stand_in.c")
    library = binary.parent / "libnvidia-ml.so.1"
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, source, "-o", library], check=True)
    return library.parent


@pytest.fixture
def offline(new_server):
    """A home and a CLI, with no server running."""
    return new_server()


@pytest.fixture
def root():
    require(os.geteuid() == 0, "root")


@pytest.fixture
def accounts(root):
    """Two ordinary accounts that the system already has."""
    names = ("nobody", "daemon")
    require(set(names) <= {entry.pw_name for entry in pwd.getpwall()}, f"the accounts {names}")
    return names


@pytest.fixture
def mounts(root, cleanup):
    return cleanup.enter_context(contextlib.closing(MountNamespace()))


@pytest.fixture
def torch():
    has_torch = importlib.util.find_spec("torch")
    if not has_torch and platform.freedesktop_os_release()["ID"] == "ubuntu":
        pytest.skip("needs python3-torch, which Ubuntu 24.04 does not package")
    require(has_torch, "python3-torch")


@pytest.fixture
def examples():
    return REPOSITORY / "examples"


@pytest.fixture(scope="session")
def stats():
    """scipy.stats, from where ./dev test unpacks it or else from the system."""
    sys.path.append(str(REPOSITORY / "build/scipy/usr/lib/python3/dist-packages"))
    require(importlib.util.find_spec("scipy"), "SciPy")
    return importlib.import_module("scipy.stats")
