"""Where the cluster's programs are, and what else it needs of this machine."""

import os
import shutil
from pathlib import Path

from container_images import BUILD
from harness import require
from lab_host import ENVIRONMENT, require_namespaces

KUBERNETES = (BUILD / "kubernetes/bin").resolve()
CONTAINERD = BUILD / "containerd/usr/bin"
CNI = Path("/usr/lib/cni")


def installed(name):
    return shutil.which(name, path=ENVIRONMENT["PATH"])


def require_kubernetes():
    require(os.geteuid() == 0, "root")
    files = [KUBERNETES / "kubelet", CONTAINERD / "containerd", CNI / "ptp"]
    missing = [path.name for path in files if not path.exists()]
    missing += [name for name in ("runc", "iptables", "catatonit", "ip") if not installed(name)]
    require(not missing, f"{', '.join(missing)}, which ./dev test --all installs")
    require_namespaces()
    # In version 2, a cgroup that has processes, as this one's has, can give its children no limits.
    has_v1 = Path("/sys/fs/cgroup/memory/tasks").exists()
    require(has_v1, "cgroups v1, to run kubelets beneath the tests' own cgroup")
