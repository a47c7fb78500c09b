"""Keeps a cluster up, to try things by hand: `cd tests && python3 -m slurm_lab`, as root."""

import contextlib
import shlex
import signal

from . import Cluster

signal.signal(signal.SIGTERM, signal.default_int_handler)
with contextlib.suppress(KeyboardInterrupt), Cluster() as cluster:
    print("Until Ctrl-C, this runs a command on the cluster:")
    print(shlex.join(cluster.head.prefix), "COMMAND", flush=True)
    signal.pause()
