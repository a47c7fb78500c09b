"""Holds container_lab.py's machine and registries for the console's tests, until its input ends.

It prints one line of JSON: a server's `prefix` and `settings`, or what is `missing`.
"""

import contextlib
import json
import sys

import pytest

import container_lab
from conftest import public_directory


def main():
    with contextlib.ExitStack() as stack:
        container_lab.require_podman()
        registry = stack.enter_context(
            container_lab.Registry(stack.enter_context(public_directory()))
        )
        machine = container_lab.Machine(stack.enter_context(public_directory()) / "machine")
        stack.enter_context(contextlib.closing(machine)).start()
        prefix = list(map(str, machine.prefix))
        settings = {"containers": registry.settings}
        print(json.dumps({"prefix": prefix, "settings": settings}), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    try:
        main()
    except pytest.skip.Exception as skipped:
        print(json.dumps({"missing": str(skipped)}))
