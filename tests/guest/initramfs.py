"""Makes the guest's whole file system."""

import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent

PASSWD = "root:x:0:0::/tmp:/bin/sh\nalice:x:1000:1000::/tmp:/bin/sh\n"
GROUP = "root:x:0:\nalice:x:1000:\n"
STAND_IN_DIRECTORY = "/opt"


def libraries_of(program):
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    return re.findall(r"(/\S+) \(0x", listing)


def make_initramfs(directory, *, busybox, drover):
    """Works in `directory`, and returns the archive."""
    root = directory / "root"
    for name in ("dev", "etc", "proc", "run", "sys", "tmp", STAND_IN_DIRECTORY):
        (root / name.lstrip("/")).mkdir(parents=True)
    (root / "etc/passwd").write_text(PASSWD)
    (root / "etc/group").write_text(GROUP)

    programs = {"/init": HERE / "init.sh", "/bin/busybox": busybox, "/bin/drover": drover}
    for path, source in (programs | {path: path for path in libraries_of(drover)}).items():
        copy = root / path.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy).chmod(0o755)

    stand_in = root / STAND_IN_DIRECTORY.lstrip("/") / "libnvidia-ml.so.1"
    source = HERE.parent / "nvml_stand_in.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", stand_in], check=True)

    archive = directory / "initramfs"
    subprocess.run(
        [busybox, "cpio", "-o", "-H", "newc", "-R", "0:0", "-F", archive],
        input="".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*"))),
        cwd=root,
        text=True,
        check=True,
    )
    return archive
