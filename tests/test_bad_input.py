"""A clear error with file, line and hint, and nothing half-made."""

import contextlib
import json

import pytest

ALIASES = "a: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"b{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("command: ls\nresorces: {gpus: 1}\n", 2, ["resorces", "hint", "resources"]),
        ("command: ls\nresources:\n  gpu: 1\n", 3, ["hint", "gpus"]),
        ("command: ls\nresources:\n  memory: 64\n", 3, ["hint", "64Gi"]),
        ("command: ls\n\ntimeLimit: 30\n", 3, ["hint", "30m"]),
        ("command: ls\npriority: hihg\n", 2, ["hint", "high"]),
        ("command: ls\nretries: -1\n", 2, ["retries"]),
        ("command: ls\narray: 5-1\n", 2, ["array"]),
        ("command: ls\nname: a\nname: b\n", 3, ["name"]),
        ("command: ls\nenv:\n\tA: b\n", 3, []),
    ],
)
def test_an_error_in_a_spec_gives_its_file_and_line(offline, text, line, words):
    offline.write("job.yaml", text)
    error = offline.cli.refused("check", "job.yaml")

    assert f"job.yaml:{line}:" in error
    assert all(word in error for word in words), error


def test_an_error_that_only_the_server_can_find_also_gives_file_and_line(server):
    server.write("job.yaml", "command: ls\nresources:\n  gpus: 4\n")

    assert "job.yaml:3:" in server.cli.refused("submit", "-f", "job.yaml")
    assert server.list() == []


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("", id="empty"),
        pytest.param("- a list\n", id="a list"),
        pytest.param(bytes(range(256)) * 16, id="binary"),
        pytest.param("command: " + "[" * 100_000, id="nesting"),
        pytest.param(ALIASES, id="aliases"),
        pytest.param("command: ls\n#" + "x" * (9 << 20), id="large spec"),
        pytest.param("#!/bin/sh\n#" + "x" * (5 << 20), id="large script"),
        pytest.param("command: ls\narray: 0-1000000\n", id="long array"),
    ],
)
def test_a_file_that_is_no_spec_or_is_past_a_limit_is_refused(offline, content):
    offline.write("job.yaml", content)
    error = offline.cli.refused("check", "job.yaml")

    assert "job.yaml" in error
    assert len(error) < 1000


@pytest.mark.parametrize("path", ["absent.yaml", ".", "/dev/zero"])
def test_a_path_that_is_no_file_is_refused(offline, path):
    assert path in offline.cli.refused("check", path)


def test_anchors_merges_and_a_windows_editor_are_accepted(offline):
    text = "command: ls\nlabels: &common {a: '1'}\nenv:\n  <<: *common\n  B: 010\n  C: no\n"
    offline.write("job.yaml", "\ufeff" + text.replace("\n", "\r\n"))

    spec = offline.cli.json("check", "job.yaml")["spec"]
    assert spec["env"] == {"a": "1", "B": "010", "C": "no"}


def test_the_api_refuses_a_bad_spec_by_its_field_and_makes_nothing(server, api):
    cases = [
        ({"command": ""}, "command"),
        ({"command": "a\0b"}, "command"),
        ({"command": ["echo", "x" * 200_000]}, "command"),
        ({"comand": "true"}, "comand"),
        ({"name": "x" * 256}, "name"),
        ({"name": "two\nlines"}, "name"),
        ({"resources": {"gpus": -1}}, "resources.gpus"),
        ({"resources": {"gpus": 2**63 - 1}}, "resources.gpus"),
        ({"resources": {"cpus": 0}}, "resources.cpus"),
        ({"resources": {"cpus": 1e300}}, "resources.cpus"),
        ({"resources": {"memory": "99999999999Ti"}}, "resources.memory"),
        ({"timeLimit": "99999999999999d"}, "timeLimit"),
        ({"retries": 101}, "retries"),
        ({"array": "1-2000000"}, "array"),
        ({"env": {"A=B": "c"}}, "env"),
        ({"inputs": ["../../store/drover.db"]}, "inputs"),
        ({"type": "inference", "serving": {"minReplicas": 2**31 - 1}}, "serving.minReplicas"),
        ({"sweep": {}}, "sweep"),
    ]
    for change, field in cases:
        reply = api.request("POST", "workloads", {"command": "true", **change})
        assert 400 <= reply.status < 500, str(change)[:100]
        assert (reply.error["field"] or "").startswith(field), reply.error

    assert server.list() == []
    assert list((server.home / "work").glob("*")) == []


def test_the_api_refuses_a_body_that_is_no_spec(api):
    for body in (b"", b"{", b"[]", b"null", b"\xff\xfe", b'{"env":' * 100_000):
        assert api.request("POST", "workloads", body).status in (400, 413)


def test_a_body_past_the_limit_is_refused_before_it_is_sent(api):
    with contextlib.closing(api.connect()) as connection:
        connection.request("POST", "/api/v1/workloads", headers={"Content-Length": str(17 << 20)})
        response = connection.getresponse()

        assert response.status == 413
        assert "16Mi" in json.load(response)["error"]["message"]


def test_a_large_script_and_environment_within_the_limits_run(server):
    server.write("large.sh", "#!/bin/sh\n" + "# filler\n" * 400_000 + "echo ${#V9}\n")
    env = {f"V{number}": "x" * 100_000 for number in range(10)}

    assert server.cli("run", "-f", "large.sh", env=env) == "100000\n"


def test_what_this_engine_cannot_do_is_refused_by_name(server):
    server.write("idle.yaml", "{type: inference, command: serve, distributed: {nodes: 2}}")

    assert "distributed" in server.cli.refused("submit", "-f", "idle.yaml")
