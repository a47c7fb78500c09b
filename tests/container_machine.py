"""Holds container_lab.py's machine and registries for the console's tests."""

import contextlib

import container_lab
from conftest import public_directory
from lab_holder import hold


def lab():
    with contextlib.ExitStack() as stack:
        container_lab.require_podman()
        registry = stack.enter_context(
            container_lab.Registry(stack.enter_context(public_directory()))
        )
        machine = container_lab.Machine(stack.enter_context(public_directory()) / "machine")
        stack.enter_context(contextlib.closing(machine)).start()
        prefix = list(map(str, machine.prefix))
        settings = {"containers": registry.settings}
        yield {"prefix": prefix, "settings": settings}


if __name__ == "__main__":
    hold(lab)
