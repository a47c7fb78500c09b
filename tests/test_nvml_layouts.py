"""Drover's declarations of NVML against NVIDIA's header, and what the GPUs' reader links to."""

import re
import shutil
import subprocess
from pathlib import Path

from gpu_cards import Cards
from harness import FOREVER, require, wait_until

ROOT = Path(__file__).resolve().parent.parent


def test_declarations_agree_with_nvidias_header():
    headers = list(ROOT.glob("build/nvml/targets/*/include/nvml.h"))
    compiler = shutil.which("clang++-19") or shutil.which("c++")
    require(headers and compiler, "NVIDIA's nvml.h, which ./dev test --all gets")
    ours = (ROOT / "src/nvml/api.h").read_text()
    checks = (ROOT / "tests/nvml_layouts.cc").read_text()
    functions = re.findall(r'(\w+)\{\s*"(nvml\w+)"\}', ours)
    checks += "".join(f"SAME_FUNCTION({name}, {symbol});\n" for name, symbol in functions)

    def compile_errors(source):
        options = ["-std=c++20", "-fsyntax-only", "-I", ROOT / "src", "-isystem", headers[0].parent]
        run = subprocess.run(
            [compiler, *options, "-x", "c++", "-"], input=source, capture_output=True, text=True
        )
        return run.stderr if run.returncode else ""

    assert compile_errors(checks) == ""
    assert compile_errors(checks + "SAME_FUNCTION(get_memory, nvmlDeviceGetMemoryInfo_v2);")
    declared = re.findall(
        r"^struct (\w+)|^inline constexpr (?!const ).*?(\w+)(?: =|\{|$)", ours, re.M
    )
    names = {struct or constant for struct, constant in declared}
    assert len(functions) == ours.count('"nvml') - 1  # All but nvmlErrorString.
    assert {name for name in names if name and not re.search(rf"\b{name}\b", checks)} == set()


def test_the_reader_needs_no_more_than_glibc_2_17(new_server, sandbox, library_directory):
    require(shutil.which("readelf"), "readelf")
    cards = Cards(sandbox, library_directory, count=1)
    new_server(env=cards.env).configure(gpus=1).start().submit(FOREVER, resources={"gpus": 1})

    def find_reader():
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "comm").read_bytes() == b"pod-gpu-reader\n":
                    return (process / "exe").read_bytes()
            except OSError:
                continue
        return None

    program = sandbox / "reader"
    program.write_bytes(wait_until(find_reader, "the reader"))
    facts = subprocess.check_output(["readelf", "-W", "--dynamic", "-V", program], text=True)

    assert set(re.findall(r"library: \[(.*)\]", facts)) == {
        "libc.so.6",
        "libdl.so.2",
        "libpthread.so.0",
    }
    versions = set(re.findall(r"Name: (\S+)", facts))
    assert versions
    assert all(int(re.fullmatch(r"GLIBC_2\.(\d+).*", each)[1]) <= 17 for each in versions), versions
    assert program.stat().st_size < 200_000
