"""Keeps a cluster up, to try things by hand: `cd tests && python3 -m kubernetes_lab`, as root."""

import contextlib
import shlex
import signal
import tempfile
from pathlib import Path

from container_lab import Registry

from . import Cluster

signal.signal(signal.SIGTERM, signal.default_int_handler)
with (
    contextlib.suppress(KeyboardInterrupt),
    tempfile.TemporaryDirectory(prefix="registry-", dir="/tmp") as images,
    Registry(Path(images)) as registry,
    Cluster(registry) as cluster,
):
    print(f"The daemons' logs are in {cluster.directory}. Until Ctrl-C, this is kubectl:")
    print(shlex.join(map(str, [*cluster.head.prefix, *cluster.kubectl_words])), flush=True)
    signal.pause()
