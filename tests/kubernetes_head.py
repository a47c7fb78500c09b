"""Holds a Kubernetes cluster for the console's tests.

It also tells the `url` at which a server on the cluster's head must listen. That port of this
machine's loopback leads there.
"""

import contextlib
import json
import socket
import threading

import container_lab
from conftest import public_directory
from kubernetes_pool import Kube
from lab_holder import hold


def in_background(work, *arguments):
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def pour(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def relay(near, kube):
    with near, contextlib.suppress(OSError):
        with kube.network():
            far = socket.create_connection(near.getsockname())
        with far:
            back = in_background(pour, far, near)
            pour(near, far)
            back.join()


def serve(listener, kube):
    while True:
        in_background(relay, listener.accept()[0], kube)


def lab():
    with (
        public_directory() as images,
        container_lab.Registry(images) as registry,
        Kube(registry) as kube,
        public_directory() as directory,
    ):
        kubeconfig = directory / "kubeconfig"
        kubeconfig.touch(mode=0o600)
        kubeconfig.write_text(json.dumps(kube.kubeconfig({"token": kube.token})))
        listener = socket.create_server(("127.0.0.1", 0))
        in_background(serve, listener, kube)
        pool = {"name": "cluster", "engine": "kubernetes", "kubeconfig": str(kubeconfig)}
        yield {
            "prefix": list(map(str, kube.login.prefix)),
            "settings": {"pools": [pool]},
            "url": f"http://127.0.0.1:{listener.getsockname()[1]}",
        }


if __name__ == "__main__":
    hold(lab)
