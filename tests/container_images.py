"""Small images, put together from this machine's own files. container_lab.py lists them."""

import gzip
import hashlib
import io
import json
import os
import platform
import re
import subprocess
import sysconfig
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from harness import require

BUILD = Path(__file__).resolve().parent.parent / "build"
PATH = "PATH=/usr/local/bin:/usr/bin:/bin"
OCI = "application/vnd.oci.image"
ACCOUNTS = {
    "/etc/passwd": "root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/tmp:/bin/sh\n",
    "/etc/group": "root:x:0:\napp:x:1000:\n",
}

# Where lab/debian expects its runtime to have mounted this machine's /usr.
LENT = "/lent"


def digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def described(kind, content):
    return {"mediaType": f"{OCI}.{kind}", "digest": digest(content), "size": len(content)}


class Layer:
    """`files` maps a path to its text or bytes, `links` to its target. Files are executable."""

    def __init__(self, files=None, links=None, directories=None):
        files, links = files or {}, links or {}
        parents = {str(each) for path in [*files, *links] for each in Path(path).parents[:-1]}
        modes = {**dict.fromkeys(parents, 0o755), **(directories or {})}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as archive:

            def add(path, kind, mode, content=b"", target=""):
                entry = tarfile.TarInfo(path.lstrip("/"))
                entry.type, entry.mode, entry.size = kind, mode, len(content)
                entry.linkname = target
                archive.addfile(entry, io.BytesIO(content))

            for path in sorted(modes):
                add(path, tarfile.DIRTYPE, modes[path])
            for path, content in files.items():
                content = content.encode() if isinstance(content, str) else content
                add(path, tarfile.REGTYPE, 0o755, content)
            for path, target in links.items():
                add(path, tarfile.SYMTYPE, 0o777, target=target)
        self.unpacked_digest = digest(buffer.getvalue())
        self.blob = gzip.compress(buffer.getvalue(), compresslevel=1, mtime=0)


@dataclass
class Image:
    layers: list
    settings: dict = field(default_factory=dict)  # Env, Entrypoint, Cmd, User, WorkingDir...

    def derived(self, *layers, **settings):
        return Image([*self.layers, *layers], {**self.settings, **settings})

    def config(self):
        machine = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
        layers = {"type": "layers", "diff_ids": [each.unpacked_digest for each in self.layers]}
        history = [{"created": "2024-01-01T00:00:00Z"} for _ in self.layers]
        facts = {"architecture": machine, "os": "linux", "created": "2024-01-01T00:00:00Z"}
        whole = {**facts, "config": self.settings, "rootfs": layers, "history": history}
        return json.dumps(whole).encode()

    def manifest(self):
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{OCI}.manifest.v1+json",
            "config": described("config.v1+json", self.config()),
            "layers": [described("layer.v1.tar+gzip", each.blob) for each in self.layers],
        }
        return json.dumps(manifest).encode()


def with_libraries(*programs):
    """For a `Layer`: these files of the machine, and the shared libraries that they load."""
    needs = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    paths = {*map(str, programs), *re.findall(r"(/\S+) \(0x", needs)}
    return {path: Path(path).read_bytes() for path in sorted(paths)}


def busybox():
    program = BUILD / "containers/busybox"
    require(program.exists(), "a static BusyBox, which ./dev test --all unpacks")
    applets = subprocess.check_output([program, "--list"], text=True).split()
    files = {
        "/bin/busybox": program.read_bytes(),
        **ACCOUNTS,
        "/etc/image": "busybox\n",
    }
    links = {f"/bin/{name}": "busybox" for name in applets if name != "busybox"}
    links["/usr/bin/env"] = "/bin/busybox"
    layer = Layer(files, links, {"/tmp": 0o1777, "/root": 0o700})
    return Image([layer], {"Env": [PATH], "Cmd": ["sh"]})


def python_layer():
    """The Python that runs the tests, with its standard library, and bash."""
    library = Path(sysconfig.get_path("stdlib"))
    program = Path("/usr/bin/python3").resolve()
    files = with_libraries(program, "/bin/bash", *library.glob("lib-dynload/*.so"))
    for path in library.rglob("*.py"):
        if not {"test", "lib2to3", "idlelib"} & set(path.parts) and not path.is_symlink():
            files[str(path)] = path.read_bytes()
    links = dict.fromkeys(["/usr/bin/python3", "/usr/bin/python"], program.name)
    return Layer({**files, "/etc/image": "python\n"}, links)


def debian():
    """This machine's programs. It only links to them, since PyTorch takes a minute to pack."""
    links = {f"/{name}": f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")}
    links |= {
        str(path): os.readlink(path)
        for path in Path("/etc/alternatives").iterdir()
        if path.is_symlink()
    }
    settings = [Path("/etc/ld.so.cache"), *Path("/etc/openmpi").glob("*")]
    files = {**ACCOUNTS, **{str(path): path.read_bytes() for path in settings if path.is_file()}}
    layer = Layer(files, {**links, "/usr": LENT}, {"/tmp": 0o1777, "/root": 0o700})
    return Image([layer], {"Env": [PATH], "Cmd": ["bash"]})


def standard_images():
    """By repository and tag."""
    base = busybox()
    python = base.derived(python_layer(), Cmd=["python3"])
    greeter = Layer({"/greet": '#!/bin/sh\necho "$GREETING" "$@"\n'})
    banner = Layer(
        {"/opt/entry.sh": '#!/bin/sh\necho "== Framework =="\nexec "$@"\n'},
        directories={"/workspace": 0o777},
    )
    return {
        "library/busybox:latest": base,
        "library/python:latest": python,
        "lab/greeter:latest": base.derived(
            greeter, Entrypoint=["/greet"], Cmd=["world"], Env=[PATH, "GREETING=hello"]
        ),
        "lab/user:latest": base.derived(User="app", WorkingDir="/tmp"),
        "lab/debian:latest": debian(),
        "lab/private:1": base,
        "nvidia/pytorch:24.01-py3": python.derived(
            banner,
            Entrypoint=["/opt/entry.sh"],
            Cmd=["bash"],
            WorkingDir="/workspace",
            Env=[PATH, "NVIDIA_VISIBLE_DEVICES=all"],
        ),
    }
