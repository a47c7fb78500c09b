"""Real registries, and a machine whose podman keeps nothing. The fixtures are in conftest.py.

    def test_something(container_server, registry):  # Root's server, and so root's podman.
        container_server.submit("cat /etc/image", image="busybox")  # A harness.Server.
        container_server.used_by("nobody").submit(...)  # Rootless. Ask for `accounts` too.
        container_server.machine.run("podman", "ps", "--all", account="nobody")
        registry.key  # The password of USER at nvcr.io.

    start_container_server(account="nobody", gpus=2, pool={"containerRuntime": "podman"})
    start_container_server(apptainer=True)  # On its PATH too. With podman=False, alone.
    new_container_server(env={...}).configure(...).start()
    machine.hide("podman")  # As if it were not installed; `docker` is hidden from the start.
    machine.declare_gpus(4)  # CDI's nvidia.com/gpu=N, which shows in a container as /dev/nvidiaN.
    registry.push("team/tool:1", registry.images["library/busybox:latest"].derived(Layer(...)))

    lab = new_lab()
    containers = equip_lab(lab)  # Registries on its head, and private state on its nodes.
    start_slurm_server(lab, containers=containers)

The server's mirrors send nvcr.io to `registry.private`, which wants the key, and docker.io to
`registry.public`, which does not. Both addresses are on loopback, and serve the same images:

    busybox                           BusyBox; the accounts root and app (1000); /etc/image
    python                            The same with python3 and bash
    lab/greeter                       ENTRYPOINT /greet, CMD world, ENV GREETING=hello
    lab/user                          USER app, WORKDIR /tmp
    lab/debian                        This machine's programs, after `machine.lend_programs()`
    nvcr.io/lab/private:1             As busybox
    nvcr.io/nvidia/pytorch:24.01-py3  As python, with no PyTorch but with the habits of NGC's
                                      images: a banner, /workspace and NVIDIA_VISIBLE_DEVICES=all

`machine` is a mount and a cgroup namespace, new for each test, with the real network and /tmp. It
has its own /run, /dev/shm, /var/lib and /etc/containers, a home and subordinate ids for each
account, and no DNS. A container's default network there is slirp4netns, so root makes no bridge.
"""

import base64
import contextlib
import json
import os
import pwd
import re
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

from container_images import BUILD, LENT, OCI, digest, standard_images
from harness import PATIENCE, Api, Cli, Server, becoming, is_alive, require, wait_until
from lab_cgroups import Cgroups

USER = "$oauthtoken"
ACCOUNTS = ("root", "nobody", "daemon")
REGISTRY = BUILD / "containers/docker-registry"
APPTAINER = (BUILD / "apptainer/bin").resolve()
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PODMAN = ("podman", "runc", "newuidmap", "slirp4netns")


def require_podman():
    missing = [name for name in PODMAN if not shutil.which(name, path=SYSTEM_PATH)]
    require(not missing, f"{', '.join(missing)}, which ./dev test --all installs")


def require_apptainer():
    require((APPTAINER / "apptainer").exists(), "Apptainer, which ./dev test --all installs")


def container_settings(public, private):
    mirrors = {"docker.io": public, "nvcr.io": private}
    return {"mirrors": mirrors, "insecureRegistries": [public, private]}


class Registry:
    """A context manager. `settings` is the `containers` of a server's configuration."""

    def __init__(self, directory):
        require(REGISTRY.exists(), "docker-registry, which ./dev test --all unpacks")
        require(shutil.which("htpasswd"), "htpasswd, which ./dev test --all installs")
        self.directory, self.images = directory, {}
        self.key = f"nvapi-{secrets.token_hex(16)}"
        hashing = ["htpasswd", "-niB", "-C", "4", USER]
        (directory / "htpasswd").write_bytes(
            subprocess.check_output(hashing, input=self.key.encode())
        )

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.public = stack.enter_context(self.serving("127.0.0.1", locked=False))
            self.private = stack.enter_context(self.serving("127.0.0.1", locked=True))
            self.settings = container_settings(self.public, self.private)
            for name, image in standard_images().items():
                self.push(name, image)
            self.undo = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.undo.close()

    @contextlib.contextmanager
    def serving(self, host, locked, prefix=()):
        """Runs one more server over the images, and gives its address."""
        config = {
            "version": 0.1,
            "storage": {"filesystem": {"rootdirectory": str(self.directory / "images")}},
            "http": {"addr": f"{host}:0"},
        }
        if locked:
            passwords = {"realm": "lab", "path": str(self.directory / "htpasswd")}
            config["auth"] = {"htpasswd": passwords}
        path = self.directory / f"{secrets.token_hex(4)}.yaml"
        path.write_text(json.dumps(config))
        log = path.with_suffix(".log")
        # Version 3 would otherwise look for a collector of traces.
        options = {"env": {"PATH": SYSTEM_PATH, "OTEL_TRACES_EXPORTER": "none"}, "cwd": "/"}
        command = [*prefix, "setpriv", "--pdeathsig=KILL", REGISTRY, "serve", path]
        with (
            log.open("wb") as output,
            subprocess.Popen(command, stdout=output, stderr=output, **options) as process,
        ):
            try:
                said = re.compile(r"listening on ([\d.]+:\d+)")
                yield wait_until(lambda: said.search(log.read_text()), log.read_text)[1]
            finally:
                process.kill()

    def push(self, name, image):
        """`name` is a repository and a tag. The registry is shared, so choose one of your own."""
        repository, tag = name.split(":")
        api = Api(f"http://{self.public}")
        for blob in [image.config(), *(layer.blob for layer in image.layers)]:
            place = api.succeed("POST", f"/v2/{repository}/blobs/uploads/").headers["Location"]
            place = place.removeprefix(api.address)
            api.succeed("PUT", f"{place}&digest={digest(blob)}", blob)
        kind = {"Content-Type": f"{OCI}.manifest.v1+json"}
        reply = api.request("PUT", f"/v2/{repository}/manifests/{tag}", image.manifest(), kind)
        assert reply.status == 201, reply.body
        self.images[name] = image

    def forms_of_key(self):
        """The key, and what a credential file makes of it."""
        return self.key, base64.b64encode(f"{USER}:{self.key}".encode()).decode()


def keep_state_in(directory, run):
    """Gives a mount namespace, in which `run` runs commands, its own places for containers.

    It must already have its own /run and /dev/shm.
    """
    etc = directory / "etc"
    etc.mkdir(parents=True)
    entries = []
    for entry in pwd.getpwall():
        if entry.pw_name in ACCOUNTS:
            home = directory / "home" / entry.pw_name
            home.mkdir(parents=True)
            os.chown(home, entry.pw_uid, entry.pw_gid)
            entry = (*entry[:5], home, "/bin/sh")
        entries.append(":".join(map(str, entry)) + "\n")
    (etc / "passwd").write_text("".join(entries))
    ranges = [f"{name}:{100_000 * (n + 1)}:65536\n" for n, name in enumerate(ACCOUNTS[1:])]
    for name in ("subuid", "subgid"):
        (etc / name).write_text("".join(ranges))
    (etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
    (etc / "cni").mkdir()
    (etc / "containers").mkdir()
    (etc / "containers/policy.json").write_text('{"default":[{"type":"insecureAcceptAnything"}]}')
    (etc / "containers/containers.conf").write_text('[containers]\nnetns = "slirp4netns"\n')

    places = [f"etc/{path.name}" for path in etc.iterdir() if Path("/etc", path.name).exists()]
    for name, mode in {"var/lib": 0o755, "var/cache": 0o755, "var/tmp": 0o1777}.items():
        (directory / name).mkdir(parents=True)
        (directory / name).chmod(mode)
        places.append(name)
    script = [f"mount --bind {directory}/{place} /{place}" for place in places]
    script.append("mkdir -p /run/user /run/lock /run/cdi")
    for entry in map(pwd.getpwnam, ACCOUNTS[1:]):
        script.append(f"install -d -m 700 -o {entry.pw_uid} /run/user/{entry.pw_uid}")
    # As udev and systemd would have these, which a machine that is itself a container may lack.
    if Path("/dev/net/tun").exists():
        script += ["mknod -m 666 /run/tun c 10 200", "mount --bind /run/tun /dev/net/tun"]
    script.append("mount --make-rshared /")
    run("sh", "-ec", "\n".join(script))


def hide(run, *programs):
    for name in programs:
        paths = {Path(directory, name).resolve() for directory in SYSTEM_PATH.split(":")}
        for path in filter(Path.is_file, paths):
            run("mount", "--bind", "/dev/null", path)


class Machine:
    """Must be closed. `prefix` is a command that runs another one there."""

    def __init__(self, directory):
        self.directory, self.cgroups, self.holder = directory, None, None
        directory.mkdir()

    def start(self):
        self.cgroups = Cgroups(self.directory / "join")
        join = self.cgroups.join
        script = ["mount -t tmpfs -o mode=755 none /run", "mount -t tmpfs none /dev/shm"]
        script += self.cgroups.mounting()
        script += ["echo made", "exec cat"]
        self.holder = subprocess.Popen(
            [join, "unshare", "--mount", "--cgroup", "sh", "-ec", "\n".join(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        require(self.holder.stdout.readline(), "the right to make namespaces")
        self.prefix = [join, "nsenter", f"--target={self.holder.pid}", "--mount", "--cgroup"]
        keep_state_in(self.directory, self.run)
        self.hide("docker")
        return self

    def home_of(self, account):
        return self.directory / "home" / (account or "root")

    def outside(self, path):
        """The path by which this process reaches what the machine has at `path`."""
        return Path(f"/proc/{self.holder.pid}/root{path}")

    def attempt(self, *command, account=None):
        """Runs a command to its end, whatever its status."""
        return subprocess.run(
            [*self.prefix, *(becoming(account) if account else []), *map(str, command)],
            env={"PATH": f"{SYSTEM_PATH}:{APPTAINER}", "HOME": str(self.home_of(account))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def run(self, *command, account=None):
        """The output of a command that must succeed."""
        result = self.attempt(*command, account=account)
        assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
        return result.stdout

    def hide(self, *programs):
        hide(self.run, *programs)

    def lend_programs(self):
        """Has podman give every container the mount that lab/debian needs."""
        with (self.directory / "etc/containers/containers.conf").open("a") as settings:
            settings.write(f'volumes = ["/usr:{LENT}:ro"]\n')

    def declare_gpus(self, count, uuids=()):
        """Each is /dev/null under another name, and is known by its index and by its UUID."""

        def device(name, index):
            node = {"containerPath": f"/dev/nvidia{index}", "hostPath": "/dev/null"}
            return {"name": name, "containerEdits": {"mounts": [{**node, "options": ["bind"]}]}}

        devices = [device(str(index), index) for index in range(count)]
        devices += [device(uuid, index) for index, uuid in enumerate(uuids)]
        spec = {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": devices}
        self.outside("/run/cdi/nvidia.json").write_text(json.dumps(spec))

    def processes(self):
        """By id, the command line of everything that runs there."""
        found = {}
        for pid in self.cgroups.members() if self.cgroups else []:
            with contextlib.suppress(OSError):
                found[pid] = Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
        found.pop(self.holder.pid if self.holder else None, None)
        return {pid: words.replace("\0", " ") for pid, words in found.items() if is_alive(pid)}

    def strays(self):
        """The same, without the process by which rootless podman keeps its namespaces."""
        files = self.outside("/run/user").glob("*/libpod/tmp/pause.pid") if self.holder else []
        pauses = {path.read_text().strip() for path in files}
        return {pid: words for pid, words in self.processes().items() if str(pid) not in pauses}

    def close(self):
        """Fails if anything is still running."""
        try:
            wait_until(lambda: not self.strays(), lambda: f"the end of {self.strays()}", 15)
        finally:
            wait_until(self.is_emptied, self.processes)
            if self.holder:
                self.holder.communicate()
            if self.cgroups:
                self.cgroups.close()

    def is_emptied(self):
        left = self.processes()
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not left


class ContainerServer(Server):
    """With `account`, the server runs as that one, and `cli` and `api` act as it."""

    def __init__(self, binary, directory, *, machine, registry, account=None, env=None):
        env = {"HOME": str(machine.home_of(account)), **(env or {})}
        super().__init__(binary, directory, account=account, prefix=machine.prefix, env=env)
        self.machine, self.registry = machine, registry
        self.api = Api(self.api.address, account=account)

    def configure(self, *, cpus=16, gpus=0, memory="64Gi", pool=None, **settings):
        """`pool` and `containers` add to those parts."""
        size = {"cpus": cpus, "gpus": gpus, "memory": memory}
        pools = [{"name": "default", "engine": "local", **size, **(pool or {})}]
        containers = {**self.registry.settings, **settings.pop("containers", {})}
        return super().configure(**{"pools": pools, "containers": containers, **settings})

    def cli_as(self, account):
        env = {**self.cli.env, "HOME": str(self.machine.home_of(account))}
        return Cli(self.cli.binary, self.work, env, account, self.cli.prefix)
