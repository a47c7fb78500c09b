"""Makes the guest's whole file system."""

import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent

PASSWD = "root:x:0:0::/tmp:/bin/sh\nalice:x:1000:1000::/tmp:/bin/sh\n"
GROUP = "root:x:0:\nalice:x:1000:\n"
STAND_IN_DIRECTORY = "/opt"

# They only slow the boot.
NEEDLESS_FILES = tuple(f"usr/share/{name}/" for name in ("doc", "info", "locale", "man"))
NEEDLESS_UNITS = ("getty.target", "timers.target", "ldconfig.service", "e2scrub_reap.service")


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

    programs = {"/init": HERE / "init.sh", "/answer": HERE / "answer.sh"}
    programs |= {"/bin/busybox": busybox, "/bin/drover": drover}
    for path, source in (programs | {path: path for path in libraries_of(drover)}).items():
        copy = root / path.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy).chmod(0o755)

    stand_in = root / STAND_IN_DIRECTORY.lstrip("/") / "libnvidia-ml.so.1"
    source = HERE.parent / "nvml_stand_in.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", stand_in], check=True)

    return add_tree(directory / "initramfs", root, busybox)


def make_systemd_initramfs(directory, *, busybox, clean_root, files):
    """The distribution's own root, started by its systemd, with `files` in /root."""
    additions = directory / "additions"
    units = additions / "etc/systemd/system"
    (units / "multi-user.target.wants").mkdir(parents=True)
    (units / "answer.service").write_text("[Service]\nExecStart=/bin/sh /answer\n")
    (units / "multi-user.target.wants/answer.service").symlink_to("../answer.service")
    for unit in NEEDLESS_UNITS:
        (units / unit).symlink_to("/dev/null")
    (additions / "init").symlink_to("/lib/systemd/systemd")
    shutil.copyfile(HERE / "answer.sh", additions / "answer")
    (additions / "root").mkdir()
    for file in files:
        shutil.copy(file, additions / "root")

    archive = add_tree(directory / "initramfs", clean_root, busybox, leave_out=NEEDLESS_FILES)
    return add_tree(archive, additions, busybox)


def add_tree(archive, root, busybox, leave_out=()):
    """The kernel unpacks archives that follow each other in one file."""
    names = [str(path.relative_to(root)) for path in sorted(root.rglob("*"))]
    with archive.open("ab") as output:
        subprocess.run(
            [busybox, "cpio", "-o", "-H", "newc", "-R", "0:0"],
            input="".join(f"{name}\n" for name in names if not name.startswith(leave_out)),
            stdout=output,
            cwd=root,
            text=True,
            check=True,
        )
    return archive
