"""Image files for Apptainer, and Apptainer on a cluster's nodes. The fixtures are in conftest.py.

def test_something(lab_image, slurm_server):  # In this order, so that the jobs end first.
    slurm_server.submit("cat /etc/image", image=lab_image)

sifs.busybox, sifs.mpi  # Paths. The second has Open MPI, and all_reduce.c as /bin/all_reduce.
sifs.build("name", image)  # Of any image of container_images.py.
"""

import contextlib
import functools
import json
import shutil
import subprocess
from pathlib import Path

from container_images import Layer, busybox, described, digest, with_libraries
from container_lab import APPTAINER, SYSTEM_PATH, require_apptainer
from harness import require

PROGRAMS = ("apptainer", "mksquashfs", "unsquashfs", "squashfuse_ll", "fuse-overlayfs")
PLACE = "/usr/local/sbin"

# More ranks than this machine has cores.
PATIENT_MPI = {"OMPI_MCA_mpi_yield_when_idle": "1"}


class Sifs:
    def __init__(self, directory):
        require_apptainer()
        self.directory = directory

    def apptainer(self, *arguments):
        env = {"PATH": f"{APPTAINER}:{SYSTEM_PATH}", "APPTAINER_DISABLE_CACHE": "1"}
        env |= {f"APPTAINER_{name}DIR": str(self.directory / name) for name in ("CONFIG", "CACHE")}
        subprocess.run([APPTAINER / "apptainer", "--quiet", *arguments], env=env, check=True)

    def build(self, name, image, *options):
        layout = self.directory / f"{name}.oci"
        blobs = layout / "blobs/sha256"
        blobs.mkdir(parents=True)
        for blob in (image.manifest(), image.config(), *(layer.blob for layer in image.layers)):
            (blobs / digest(blob).removeprefix("sha256:")).write_bytes(blob)
        index = {"schemaVersion": 2, "manifests": [described("manifest.v1+json", image.manifest())]}
        (layout / "index.json").write_text(json.dumps(index))
        (layout / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
        self.apptainer("build", *options, self.directory / name, f"oci:{layout}")
        shutil.rmtree(layout)
        return str(self.directory / name)

    @functools.cached_property
    def busybox(self):
        return self.build("busybox.sif", busybox())

    @functools.cached_property
    def mpi(self):
        require(shutil.which("mpicc") and shutil.which("ompi_info"), "Open MPI")
        program = self.directory / "all_reduce"
        subprocess.run(
            ["mpicc", Path(__file__).with_name("all_reduce.c"), "-o", program], check=True
        )
        said = subprocess.check_output(["ompi_info", "--path", "pkglibdir"], text=True)
        parts = Path(said.split()[-1]).glob("mca_*.so")
        fabrics = ("ofi", "ucx", "psm", "openib", "romio", "op_avx")
        wanted = [part for part in parts if not any(name in part.name for name in fabrics)]
        files = with_libraries(program, *wanted)
        files["/bin/all_reduce"] = files.pop(str(program))
        image = busybox().derived(Layer(files))
        return self.build("mpi.sif", image, "--mksquashfs-args=-noD -noF")


@contextlib.contextmanager
def installed_on(lab, directory):
    """Puts Apptainer in a directory of the system on each node."""
    links = directory / "programs"
    if not links.exists():
        links.mkdir()
        for name in PROGRAMS:
            (links / name).symlink_to(APPTAINER / name)
    with contextlib.ExitStack() as stack:
        for node in lab.nodes:
            node.run("mount", "--bind", links, PLACE)
            stack.callback(node.attempt, "umount", "--lazy", PLACE)
        yield
