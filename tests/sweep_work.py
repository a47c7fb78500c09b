"""A sweep that uses all that a run is given, on any engine.

    play_a_sweep(server)  # Its runs share the directory that it is submitted from.
    play_a_sweep(server, inputs=True, image="busybox")  # They share uploaded inputs.

`server` may be a view of `used_by`. The runs need only sh and the likes of cat.
"""

import csv
import io
import json

SOLVER = """#!/bin/sh
. ./input.dat
printf 'noise\\t1\\n'
[ "$load" != 3 ] || { echo diverged > trace; exit 7; }
printf %s "$((force * $(cat mesh/size))) $(cat case/label.txt case/fixed.txt)" > out/force.txt
echo scratch > scratch.tmp
"""
POST_PROCESS = r"""
printf 'hidden\t1\n' >&2
printf 'used\t%s\r\nforce\t%s' "$solver" "$(cut -d ' ' -f 1 out/force.txt)"
"""
SHARED = {
    "solve": SOLVER,
    "mesh/size": "10\n",
    "case/fixed.txt": "!",
    "case/label.txt": "stale",
    "out/force.txt": "stale",
}
TEMPLATES = {"input.dat.in": "force=${load}\n", "case/label.txt.in": "${solver}"}


def submit_file(server, spec, *flags):
    """Through the CLI, which reads the templates and uploads the inputs."""
    return server.submit_by_cli("-f", server.write("sweep.yaml", json.dumps(spec)), *flags)


def results_of(job):
    return list(csv.DictReader(io.StringIO(job.server.cli("results", job, "--csv"))))


def names_in(job, path=""):
    return {entry["name"] for entry in job.get("files", path=path)["files"]}


def tree_of(directory):
    files = (path for path in directory.rglob("*") if path.is_symlink() or path.is_file())
    return {str(path.relative_to(directory)): path.read_text() for path in files}


def play_a_sweep(server, inputs=False, **spec):
    """Three runs, of which the last fails; then the sweep is deleted."""
    for name, content in {**SHARED, **TEMPLATES}.items():
        server.write(name, content)
    (server.work / "solve").chmod(0o755)
    sweep = {
        "parameters": {"load": {"values": [1, 2, 3]}, "solver": {"values": ["cg; $(x)"]}},
        "templates": list(TEMPLATES),
        "postProcess": POST_PROCESS,
    }
    if inputs:
        spec["inputs"] = ["solve", "mesh", "case", "out"]
    job = submit_file(server, {"command": "./solve", "sweep": sweep, "outputs": ["out/*"], **spec})
    job.wait()

    ends = [job.run(index).get() for index in (1, 2, 3)]
    assert [end["exitCode"] for end in ends] == [0, 0, 7], (ends, job.run(1).log())
    rows = results_of(job)
    assert [(row["load"], row["force"], row["used"]) for row in rows[:2]] == [
        ("1", "10", "cg; $(x)"),
        ("2", "20", "cg; $(x)"),
    ]
    assert not {"noise", "hidden"} & set(rows[0])
    log = server.cli("logs", job.run(2))
    assert all(line in log for line in ("noise\t1", "hidden\t1", "force\t20")), log
    assert "force\t" not in job.run(3).log()

    assert names_in(job.run(1)) == {"out", "process_output.log"}
    assert {"trace", "input.dat", "solve"} <= names_in(job.run(3))
    assert server.cli("cp", f"{job}_2:out/force.txt", "-") == "20 cg; $(x)!"
    server.cli("cp", f"{job}:", "fetched")
    fetched = tree_of(server.work / "fetched")
    assert {name: text for name, text in fetched.items() if not name.startswith("3/")} == {
        "1/out/force.txt": "10 cg; $(x)!",
        "2/out/force.txt": "20 cg; $(x)!",
    }
    assert fetched["3/trace"] == "diverged\n"
    assert not {"3/solve", "3/mesh/size"} & set(fetched)

    server.cli("delete", job)
    job.wait_until_deleted()
    assert {name: (server.work / name).read_text() for name in SHARED} == SHARED
