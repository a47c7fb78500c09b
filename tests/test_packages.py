"""The .deb, the tarball and `cmake --install`, each outside the checkout, in a clean root."""

import contextlib
import functools
import json
import os
import re
import signal
import subprocess

import pytest

from clean_root import (
    BUILD,
    REPOSITORY,
    Root,
    Witnesses,
    alter,
    assert_serves_the_console,
    clean_root,
    deb,
    make_later_deb,
    make_old_root,
    sysroot,
    tarball,
)
from guest.server import CONFIG
from harness import wait_until
from test_tls import Authority

UNPACK = "mkdir -p ~/.local && tar -xzf /tmp/drover-*.tar.gz -C ~/.local --strip-components=1"
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"}
LOADERS = {"ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}


class Deb:
    account, prefix, home = "root", "/usr", "/var/lib/drover"

    def __init__(self, root, scratch):
        self.root, self.scratch = root, scratch
        self.shell = functools.partial(root, account=self.account)
        self.install()

    def install(self):
        self.root.put(deb(), "/tmp")
        self.root("dpkg --install /tmp/drover_*.deb")

    def upgrade(self):
        self.root.put(make_later_deb(self.scratch), "/tmp")
        self.root("dpkg --install /tmp/later.deb")

    def configure(self, text):
        self.shell(f"mkdir -p {self.home}; echo '{text}' > {self.home}/config.yaml")

    def drover(self, words):
        return json.loads(self.shell(f"drover {words} --json"))


class Tarball(Deb):
    account, prefix, home = "alice", "/home/alice/.local", "/home/alice/.local/state/drover"

    def install(self):
        self.root.put(tarball(), "/tmp")
        self.shell(UNPACK)

    def upgrade(self):
        subprocess.run(["tar", "-xf", tarball(), "-C", self.scratch], check=True)
        (top,) = self.scratch.glob("drover-*")
        alter(top / "bin/drover")
        later = self.root.outside(f"/tmp/{tarball().name}")
        subprocess.run(
            ["tar", "--use-compress-program=gzip -1", "-cf", later, "-C", self.scratch, top.name],
            check=True,
        )
        self.shell(UNPACK)


class CMakeInstall(Deb):
    prefix = "/usr/local"

    def install(self):
        env = {**os.environ, "DESTDIR": str(self.scratch)}
        subprocess.run(["cmake", "--install", BUILD, "--prefix", self.prefix], env=env, check=True)
        self.root.host.run("cp", "-a", self.scratch / "usr", self.root.top)


@pytest.fixture
def install(root, sandbox, cleanup):
    def make(kind, image=None):
        made = Root(image or clean_root(), sandbox / "machine")
        cleanup.enter_context(contextlib.closing(made))
        (sandbox / "scratch").mkdir()
        return kind(made, sandbox / "scratch")

    return make


@pytest.fixture
def old(install, sandbox):
    """The tarball, on glibc 2.28 and nothing else."""
    return install(Tarball, make_old_root(sandbox / "image"))


def assert_works(installed):
    installed.shell("drover up")

    assert installed.shell("drover run -- id -un") == installed.account
    with installed.root.host.network():
        assert_serves_the_console(installed.drover("status")["url"])


@pytest.mark.parametrize("kind", [Deb, Tarball, CMakeInstall])
def test_it_runs_a_job_serves_the_console_and_brings_its_manual(install, kind):
    installed = install(kind)
    assert_works(installed)

    shell, prefix = installed.shell, installed.prefix
    assert shell("command -v drover") == f"{prefix}/bin/drover"
    assert shell(f"drover run -f {prefix}/share/doc/drover/examples/hello.yaml")
    for page in ("drover", "drover-submit"):
        assert ".TH" in shell(f"zcat --force {prefix}/share/man/man1/{page}.1*")
    completions = {
        "bash": "bash-completion/completions/drover",
        "zsh": f"zsh/{'vendor-completions' if kind is Deb else 'site-functions'}/_drover",
        "fish": "fish/vendor_completions.d/drover.fish",
    }
    for name, file in completions.items():
        assert shell(f"cat {prefix}/share/{file}") == shell(f"drover completion {name}")
    # The tarball's unit is for root, who unpacks it into /usr/local.
    program = "/usr/bin/drover" if kind is Deb else "/usr/local/bin/drover"
    assert f'ExecStart="{program}" server' in shell(
        f"cat {prefix}/lib/systemd/system/drover.service"
    )


@pytest.mark.parametrize("kind", [Deb, Tarball])
def test_an_upgrade_under_running_workloads_loses_none(install, kind):
    installed = install(kind)
    shell = installed.shell
    installed.configure(CONFIG)
    shell("drover up")
    witnesses = Witnesses(shell)
    digests = f"md5sum {installed.prefix}/bin/drover {installed.home}/runners/drover-runner"
    before = shell(digests).splitlines()

    installed.upgrade()
    assert shell("drover run -- echo old server") == "old server"
    shell("drover down; drover up")

    assert not set(before) & set(shell(digests).splitlines())
    witnesses.assert_none_is_lost()


def test_a_purge_keeps_the_home_and_says_so(install):
    installed = install(Deb)
    root = installed.root
    root("drover up; drover run --name kept -- echo result; drover down")

    assert "kept in /var/lib/drover" in root("dpkg --purge drover")
    assert root("find /usr /etc -name '*drover*'") == ""

    installed.install()
    assert root("drover up >&2; drover logs kept") == "result"


@pytest.mark.parametrize("kind", [Deb, Tarball])
def test_it_has_the_licences_of_what_is_built_in(install, kind):
    installed = install(kind)
    text = installed.shell(f"cat {installed.prefix}/share/doc/drover/copyright")
    names = set(re.findall(r"(?m)^(\S+) \d\S*$", text))

    libraries = "archive c6 cli11 expected fmt lzma sodium sqlite3 ssl yaml zstd"
    assert {f"lib{name}-dev" for name in libraries.split()} <= names
    assert set(json.loads((REPOSITORY / "web/package.json").read_text())["dependencies"]) <= names
    assert "SIL OPEN FONT LICENSE" in text
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in text
    assert not names & {"libgtest-dev", "vite"}


def test_the_tarball_asks_for_nothing_but_glibc_2_28(sandbox):
    subprocess.run(["tar", "-xf", tarball(), "-C", sandbox, "--strip-components=1"], check=True)

    # The runner carries the other two, and starts them on nodes.
    for program in (sandbox / "bin/drover", BUILD / "gpu-reader", BUILD / "libssh-account.so"):
        facts = subprocess.check_output(["readelf", "-W", "-d", "-V", program], text=True)
        assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", facts)) <= GLIBC | LOADERS
        assert not re.search("RPATH|RUNPATH", facts)
        versions = re.findall(r"Name: (\S+)", facts)
        assert versions or program.suffix == ".so"
        for version in versions:
            assert int(re.fullmatch(r"GLIBC_2\.(\d+)(\.\d+)?", version)[1]) <= 28


def test_on_glibc_2_28_it_runs_a_job_and_serves_the_console(old):
    assert "version 2.28" in old.shell("/lib64/libc.so.6")
    assert old.shell("LD_BIND_NOW=1 drover --version")
    assert_works(old)

    # An exception unwinds, a timed wait ends, and a job script's steps start with no PMIx.
    assert old.root.attempt("drover list --nonsense", "alice").returncode == 2
    nap = old.shell("drover submit -- sleep 1000")
    assert old.root.attempt(f"drover wait {nap} --timeout 1s", "alice").returncode == 124
    old.shell(f"drover scancel --full --signal USR1 {nap}; drover wait {nap} || true")
    assert old.drover(f"get {nap}")["exitCode"] == 128 + signal.SIGUSR1
    old.shell("printf '#!/bin/sh\\nsrun echo step\\n' > job.sh")
    assert old.shell("drover sbatch --wait --output out job.sh >&2; cat out") == "step"


def test_on_glibc_2_28_a_deleted_workloads_closed_directories_go(old):
    deep = "/".join("d" * 40)
    script = f"mkdir -p {deep}; find d -depth -exec chmod 0 {{}} +"
    old.shell(f"drover up; touch input; drover run --name closed --input input -- sh -c '{script}'")
    assert old.shell(f"ls {old.home}/work")

    old.shell("drover delete closed")

    wait_until(lambda: not old.shell(f"ls -A {old.home}/work"), "its directory to go")


def test_on_glibc_2_28_gpus_are_found_and_read(old, sandbox):
    libraries = sysroot() / "usr/lib64"
    flags = ["-shared", "-fPIC", f"--sysroot={sysroot()}", f"-B{libraries}", f"-L{libraries}"]
    stand_in = sandbox / "libnvidia-ml.so.1"
    subprocess.run(["cc", *flags, REPOSITORY / "tests/nvml_stand_in.c", "-o", stand_in], check=True)
    old.root.put(stand_in, "/lib64")
    old.root.put(BUILD / "gpu-reader", "/bin")

    old.shell("STAND_IN_GPUS=2 drover up")

    gpus = old.drover("pool list")["pools"][0]["nodes"][0]["gpus"]
    assert [gpu["placeholder"] for gpu in gpus] == [False, False]
    assert gpus[1]["uuid"] in old.shell("STAND_IN_GPUS=2 gpu-reader 1000 1 | head -n 2")


def test_on_glibc_2_28_the_library_for_sshd_loads(old):
    old.root.put(BUILD / "libssh-account.so", "/lib64")

    # The loader complains of one that it cannot load, and goes on.
    said = old.shell("LD_BIND_NOW=1 LD_PRELOAD=/lib64/libssh-account.so drover --version 2>&1")

    assert said == old.shell("drover --version")


def test_with_no_openssl_3_tls_works_and_trusts_rhels_authorities(old, sandbox):
    authority = Authority(sandbox / "authority")
    for file in authority.issue().values():
        old.root.put(file, "/tmp")
    old.root("chown alice /tmp/server.*")
    old.configure("tls: {certificate: /tmp/server.pem, key: /tmp/server.key}")
    token = old.shell("drover up >&2; drover token create")
    remote = f"mkdir -p job; cd job; DROVER_URL=https://localhost:7420 DROVER_TOKEN={token} drover"

    refusal = old.root.attempt(f"{remote} list", "alice").stderr
    assert "not from an authority that this machine trusts" in refusal

    old.root.put(authority.root, "/etc/pki/tls/certs")
    old.root("cd /etc/pki/tls/certs; mv root.pem ca-bundle.crt")
    assert old.shell(f"{remote} run -- echo sealed") == "sealed"


def test_time_zones_are_the_machines_and_their_lack_is_explained(old):
    old.configure("queues: [{name: night, window: 22:00-06:00, timeZone: Asia/Taipei}]")
    assert "the tzdata package" in old.root.attempt("drover up", "alice").stderr

    old.root.put("/usr/share/zoneinfo/Asia/Taipei", "/usr/share/zoneinfo/Asia")
    assert "Asia/Taipei" in old.shell("drover up >&2; drover queue list --json")
