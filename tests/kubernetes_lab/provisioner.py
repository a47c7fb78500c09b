"""Serves the StorageClass `lab` from directories that every node sees. It runs on the head.

usage: provisioner.py URL AUTHORITY TOKEN DIRECTORY
"""

import http.client
import json
import shutil
import sys
import threading
import time
import traceback
from pathlib import Path

from api import KubeApi

api, volumes = KubeApi(*sys.argv[1:4]), Path(sys.argv[4])


def provide(claim):
    about, asked = claim["metadata"], claim["spec"]
    if asked.get("storageClassName") != "lab" or asked.get("volumeName"):
        return
    directory = volumes / f"pvc-{about['uid']}"
    directory.mkdir(exist_ok=True)
    directory.chmod(0o777)
    volume = {
        "metadata": {
            "name": directory.name,
            "annotations": {"pv.kubernetes.io/provisioned-by": "lab.test/directories"},
        },
        "spec": {
            "storageClassName": "lab",
            "accessModes": asked["accessModes"],
            "capacity": asked["resources"]["requests"],
            "claimRef": {field: about[field] for field in ("namespace", "name", "uid")},
            "persistentVolumeReclaimPolicy": "Delete",
            "hostPath": {"path": str(directory), "type": "Directory"},
        },
    }
    status, answer = api.attempt("POST", api.path("persistentvolumes"), volume)
    assert status in (201, 409), answer


def reclaim(volume):
    if volume["spec"].get("storageClassName") == "lab" and volume["status"]["phase"] == "Released":
        shutil.rmtree(volumes / volume["metadata"]["name"], ignore_errors=True)
        api.delete("persistentvolumes", volume["metadata"]["name"])


def follow(kind, act):
    """A watch begins by telling of all that there is, so starting again misses nothing."""
    # Version 0 is served at once from the API server's cache, without waiting for it to be fresh.
    query = {"watch": 1, "resourceVersion": 0, "timeoutSeconds": 4}
    while True:
        try:
            with api.stream("GET", api.path(kind), **query) as events:
                for event in map(json.loads, events):
                    assert event.get("type") in ("ADDED", "MODIFIED", "DELETED"), event
                    if event["type"] != "DELETED":
                        act(event["object"])
        except (OSError, ValueError, AssertionError, http.client.HTTPException):
            traceback.print_exc()
            time.sleep(0.5)


threading.Thread(target=follow, args=("persistentvolumes", reclaim), daemon=True).start()
follow("persistentvolumeclaims", provide)
