"""Lends a lab to the console's tests, which start it as a program."""

import contextlib
import json
import sys

import pytest


def hold(lab):
    """Keeps `lab` up until the input ends. It is a generator function that yields once.

    Prints one line of JSON: what it yields, such as a server's `prefix` and `settings`, or what
    is `missing`.
    """
    try:
        with contextlib.contextmanager(lab)() as description:
            print(json.dumps(description), flush=True)
            sys.stdin.read()
    except pytest.skip.Exception as skipped:
        print(json.dumps({"missing": str(skipped)}))
