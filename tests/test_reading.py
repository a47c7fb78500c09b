"""The routes by which a client with no readers of its own has files read, and prepares a copy."""

from pathlib import Path

import pytest

from harness import Api

EXAMPLES = Path(__file__).parents[1] / "examples"


def read(api, text, name="file.yaml", kind="specs"):
    body = text.encode() if isinstance(text, str) else text
    return api.request("POST", f"{kind}/read", body, name=name)


@pytest.mark.parametrize("name", ["hello.yaml", "array.yaml", "ddp.sbatch", "pytorchjob.yaml"])
def test_a_file_is_read_as_check_reads_it(server, name):
    path = server.write(name, (EXAMPLES / name).read_bytes())
    (reading,) = read(server.api, path.read_bytes(), name).json["specs"]
    checked = server.cli.json("check", name)

    for field in ("spec", "totals", "batch", "sweep"):
        assert reading[field] == checked[field], field


def test_errors_warnings_and_fields_have_their_lines(server):
    error = read(server.api, "command: x\nresources:\n  gpu: 1\n").error
    assert (error["line"], error["field"]) == (3, "resources.gpu")
    assert "gpus" in error["hint"]
    assert read(server.api, "command: x\nretries: 999\n").error["line"] == 2
    assert read(server.api, "#!/bin/sh\n\n#SBATCH --time=soon\n", "a.sbatch").error["line"] == 3
    assert read(server.api, b"#" * (8 * 2**20 + 1)).refusal == (413, "TooLarge")

    script = "#!/bin/sh\n#SBATCH --time=5\n#SBATCH --gres=gpu:2\ntrue\n#SBATCH --mem=1G\n"
    (reading,) = read(server.api, script.replace("\n", "\r\n").encode("utf-16"), "a.sh").json[
        "specs"
    ]
    assert (reading["lines"]["timeLimit"], reading["lines"]["resources.gpus"]) == (2, 3)
    assert any(warning.startswith("a.sh:5: ") for warning in reading["warnings"])
    assert "origin" not in reading["spec"]


def test_a_spec_gets_its_entrys_type_and_may_lack_its_sweeps_files(server):
    assert read(server.api, "software: shell").json["specs"][0]["spec"]["type"] == "workspace"
    (reading,) = read(server.api, (EXAMPLES / "beam.yaml").read_bytes()).json["specs"]
    assert reading["spec"]["sweep"]["templates"] == [{"path": "beam.dat.in"}]
    assert reading["sweep"] is None


def test_a_table_is_read_as_a_spreadsheet_saves_it(server):
    saved = "\ufeffWing study\r\n\r\nload;mesh\r\n0,5;fine\r\n1,5;coarse\r\n"
    reading = read(server.api, saved, "runs.csv", "tables").json

    rows = [["0.5", "fine"], ["1.5", "coarse"]]
    assert reading["table"] == {"path": "runs.csv", "columns": ["load", "mesh"], "rows": rows}
    assert reading["warnings"][0].startswith("runs.csv:3: ")
    assert read(server.api, "a,b\n1,2\n3,#DIV/0!\n", "runs.csv", "tables").error["line"] == 3


def test_reading_is_open_to_a_read_only_token_and_is_not_audited(server):
    reader = Api(server.url, server.token(readOnly=True))
    before = server.api.get("audit")

    assert read(reader, "command: x").status == 200
    assert read(reader, "a\n1\n", kind="tables").status == 200
    page = reader.succeed("POST", "advice.html", {"job": {"gpus": 8}})
    assert b"H100" in page.body
    assert page.headers["Content-Disposition"].startswith("attachment")
    assert server.api.get("audit") == before


def test_a_copy_is_proposed_and_tried_without_being_made(server):
    first = server.submit_by_cli("--name", "fit", "--hold", "--command", "echo $A | cat")
    server.submit("true", name="fit-2")

    proposed = first.get("copy")
    assert (proposed["name"], proposed["command"]) == ("fit-3", "echo $A | cat")
    assert "hold" not in proposed
    assert "env" not in proposed["origin"]
    assert first.post("copy/dry-run", {"priority": "low"})["priority"] == "low"
    refused = server.api.request("POST", f"{first.route}/copy/dry-run", {"queue": "absent"})
    assert refused.error["field"] == "queue"
    assert len(server.list()) == 2


def test_a_command_is_given_only_once(server):
    assert "both" in server.cli.refused("submit", "--command", "true", "--", "false", status=2)
