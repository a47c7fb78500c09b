"""File systems that hold nothing of this machine, and the packages to install in them.

    root = Root(clean_root(), directory)
    root.put(deb(), "/root")
    root("dpkg --install /root/*.deb")
    root("drover up", account="alice")

A root has its own processes and network, and sees no cgroup. Its changes go to `directory`.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

from harness import PATIENCE, Api, require, wait_until
from lab_host import ENVIRONMENT, Host

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD = REPOSITORY / "build"

ACCOUNTS = {"root": (0, "/root"), "alice": (1000, "/home/alice")}

MOUNTING = """
    mount -t overlay overlay -o "lowerdir=$1,upperdir=$2/changes,workdir=$2/overlay" "$2/root"
    cd "$2/root"
    mkdir -p dev/pts proc sys tmp root home/alice
    chmod 1777 tmp
    mount -t proc -o ro proc proc
    mount -t sysfs -o ro sysfs sys
    mount -t devpts -o newinstance devpts dev/pts
    for device in null zero random urandom; do
        touch dev/$device
        mount --bind /dev/$device dev/$device
    done
    echo 127.0.0.1 localhost > etc/hosts
    echo alice:x:1000:1000::/home/alice:/bin/sh >> etc/passwd
    echo alice:x:1000: >> etc/group
    chown 1000:1000 home/alice
"""


def made(pattern):
    """The latest of what `./dev test --all` has made in build/."""
    found = sorted(BUILD.glob(pattern), key=lambda path: path.stat().st_mtime)
    require(found, f"build/{pattern}, which ./dev test --all makes as root")
    return found[-1]


def clean_root():
    return made("clean-root")


def sysroot():
    return made("sysroot/*/sysroot")


def deb():
    return made("drover_*.deb")


def tarball():
    return made("drover-*.tar.gz")


def make_old_root(directory):
    """glibc 2.28 and a static BusyBox: no other library, no time zones and no authorities."""
    shutil.copytree(sysroot() / "lib64", directory / "lib64", symlinks=True)
    (directory / "lib").symlink_to("lib64")
    for name in ("bin", "etc", "usr"):
        (directory / name).mkdir()
    (directory / "usr/bin").symlink_to("../bin")
    busybox = shutil.copy(made("containers/busybox"), directory / "bin")
    for name in subprocess.check_output([busybox, "--list"], text=True).split():
        if name != "busybox":
            (directory / "bin" / name).symlink_to("busybox")
    (directory / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (directory / "etc/group").write_text("root:x:0:\n")
    return directory


def alter(program):
    """Makes it another program that does the same, and so too the runner that it carries."""
    content = program.read_bytes()
    assert content.count(b"GCC: (") > 1, "each has a note of its compiler"
    program.write_bytes(content.replace(b"GCC: (", b"GCC; ("))


def make_later_deb(directory):
    tree = directory / "later"
    subprocess.run(["dpkg-deb", "--raw-extract", deb(), tree], check=True)
    alter(tree / "usr/bin/drover")
    control = tree / "DEBIAN/control"
    control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+later", control.read_text()))
    later = directory / "later.deb"
    subprocess.run(["dpkg-deb", "-Znone", "--build", tree, later], check=True, capture_output=True)
    shutil.rmtree(tree)
    return later


class Root:
    def __init__(self, image, directory, own_network=True):
        for name in ("changes", "overlay", "root"):
            (directory / name).mkdir(parents=True)
        shutil.copyfile("/etc/hosts", directory / "hosts")
        self.host = Host("clean", directory)
        self.top = directory / "root"
        self.prefix = [word for word in self.host.prefix if own_network or word != "--net"]
        self.env = dict(ENVIRONMENT)
        try:
            self.host.run("sh", "-ec", MOUNTING, "mounting", image, directory)
        except BaseException:
            self.close()
            raise

    def outside(self, path):
        """The path by which this process reaches what the root has at `path`."""
        return Path(f"/proc/{self.host.holder.pid}/root{self.top}{path}")

    def put(self, file, directory):
        self.outside(directory).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, self.outside(directory))

    def attempt(self, script, account="root", patience=PATIENCE, **streams):
        """Runs a script in the account's home, until it ends or one of its commands fails."""
        uid, home = ACCOUNTS[account]
        path = f"{home}/.local/bin:/usr/local/bin:{self.env['PATH']}"
        entering = ["chroot", f"--userspec={uid}:{uid}", "--groups=", self.top]
        return subprocess.run(
            [*self.prefix, *entering, "/bin/sh", "-ec", f"export PATH={path}; cd\n{script}"],
            env={**self.env, "HOME": home},
            stdin=subprocess.DEVNULL,
            text=True,
            timeout=patience,
            **(streams or {"capture_output": True}),
        )

    def __call__(self, script, account="root", **options):
        """The output, less its last newline, of a script that must succeed."""
        result = self.attempt(script, account, **options)
        assert result.returncode == 0, f"{script}: {result.stdout}{result.stderr}"
        return (result.stdout or "").removesuffix("\n")

    def close(self):
        self.host.close()


def assert_serves_the_console(url):
    page = Api(url).succeed("GET", "/").body.decode()
    files = re.findall(r'"(/assets/[^"]+)"', page)
    assert any(file.endswith(".js") for file in files), page
    for file in files:
        assert Api(url).succeed("GET", file).body


class Witnesses:
    """Workloads that show whether anything was lost: one runs on, one waits for it, one goes on
    writing. `shell` runs a script as their owner. They take two CPUs."""

    def __init__(self, shell, flags="", patience=PATIENCE):
        self.shell, self.patience = shell, patience
        script = "echo before $$; until [ -e released ]; do sleep 1; done; echo after $$"
        self.running = shell(f"rm -f released; drover submit {flags} -- sh -c '{script}'")
        script = "n=0; until [ -e released ]; do echo $((n += 1)); sleep 1; done"
        self.writing = shell(f"drover submit -- sh -c '{script}'")
        spec = {
            "command": "echo later",
            "dependsOn": [{"workload": int(self.running), "outcome": "success"}],
        }
        self.waiting = shell(f"echo '{json.dumps(spec)}' > w.yaml; drover submit -f w.yaml")
        self.pid = self.first_line(self.running).split()[1]
        self.first_line(self.writing)

    def first_line(self, job):
        return wait_until(
            lambda: self.shell(f"drover logs {job} | head -n 1"), "a log", self.patience
        )

    def assert_none_is_lost(self):
        jobs = [self.running, self.writing, self.waiting]
        assert self.shell(f"drover exec {self.running} -- echo inside") == "inside"
        assert self.report(self.waiting)["phase"] == "Pending"

        self.shell(f"touch released; drover wait {' '.join(jobs)}")

        assert [self.report(job)["attempt"] for job in jobs] == [1, 1, 1]
        logs = [self.shell(f"drover logs {job}").splitlines() for job in jobs]
        assert logs[0] == [f"before {self.pid}", f"after {self.pid}"]
        assert logs[1] == [str(number + 1) for number in range(len(logs[1]))]
        assert logs[2] == ["later"]

    def report(self, job):
        return json.loads(self.shell(f"drover get {job} --json"))
