"""The JSON Schema for editors takes what Drover's own reader takes, and refuses what it refuses."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from harness import PATIENCE

REPOSITORY = Path(__file__).resolve().parent.parent


class EditorLoader(yaml.SafeLoader):
    """As YAML 1.2, which editors read: `on` and dates are text."""

    yaml_implicit_resolvers = {
        first: [(tag, rule) for tag, rule in rules if not tag.endswith(("bool", "timestamp"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


EditorLoader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(true|false)$"), "tf")

GOOD = """
name: 010
name: true
name: null
labels: {year: 2026, draft: no}
env: {EPOCHS: 10, RATE: 1e-3, FAST: true}
type: Training
priority: VERY-LOW
hold: yes
hold: 'Off'
retries: '3'
timeLimit: 1h30m
timeLimit: 1d 12h
timeLimit: .5h
gracePeriod: 250ms
begin: 2026-03-01
begin: 2026-03-01T09:30:00+08:00
begin: 2026-03-01 09:30:00.5z
resources:
resources: {gpus: 0.5, cpus: 500m, memory: 16Gi}
resources: {gpus: '2', cpus: 2., memory: 1.5 GB, licenses: {fluent: 1}}
resources: {memory: 16GiB, memoryLimit: null}
array: 7
array: 1-100%10
array: [0-4, 9]
dependsOn: [{workload: 41, outcome: start, delay: 5m}]
notify: {on: [failed, credit-low]}
probes: {liveness: {command: [test, -f, alive], period: 5s}}
connections: [{name: web, port: 6006, public: true}]
distributed: {roles: [{name: chief, command: [sleep, 1]}, {name: worker, replicas: 2}]}
sweep: {parameters: {a: 5, b: [cg, 1.50], c: {min: 0, max: 1e-3, count: 3}}}
sweep: {table: {columns: [a, b], rows: [[1, 2], "3\\t4"]}}
sweep: {parameters: {a: [1]}, templates: [deck.in, {path: deck.in, to: other}]}
"""

# Each with the field that Drover blames.
BAD = """
comand: x | comand
resources: {gpu: 1} | resources.gpu
containers: [{name: a, imag: b}] | containers[0].imag
sweep: {parameters: {a: {meen: 1}}} | sweep.parameters.a.meen
sweep: {templates: [{pth: a}]} | sweep.templates[0].pth
name: [a] | name
args: text | args
args: [[a]] | args[0]
env: [A=1] | env
env: {A: null} | env.A
type: interactive | type
hold: maybe | hold
hold: 1 | hold
retries: 1.5 | retries
retries: some | retries
timeLimit: 60 | timeLimit
timeLimit: 2 hours | timeLimit
timeLimit: '01:30:00' | timeLimit
begin: 2026-03-01T09:30:00 | begin
resources: 2 | resources
resources: {memory: 1024} | resources.memory
resources: {memory: 16gb} | resources.memory
resources: {cpus: -1} | resources.cpus
resources: {cpus: many} | resources.cpus
dependsOn: [41] | dependsOn[0]
kubernetes: {pod: text} | kubernetes.pod
"""


@pytest.fixture(scope="module")
def validator(binary):
    schema = json.loads(subprocess.check_output([binary, "schema"], timeout=PATIENCE))
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


@pytest.fixture
def check(binary, sandbox):
    (sandbox / "deck.in").write_text("${a}\n")

    def run(text):
        (sandbox / "spec.yaml").write_text(text)
        options = {"cwd": sandbox, "capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run([binary, "check", "spec.yaml"], **options)

    return run


def faults(validator, text):
    return [error.message for error in validator.iter_errors(yaml.load(text, EditorLoader))]


def test_every_spelling_that_drover_reads_is_valid(validator, check):
    commands = ["command: [echo, 1]", "command: true", "{image: x, args: [1, 2.5, false, text]}"]
    for text in [*commands, *(f"command: x\n{line}" for line in GOOD.strip().splitlines())]:
        result = check(text)
        assert result.returncode == 0, (text, result.stderr)
        assert faults(validator, text) == [], text


def test_what_drover_cannot_read_is_invalid(validator, check):
    for line in BAD.strip().splitlines():
        text, field = f"command: x\n{line}".split(" | ")
        assert f"spec.yaml:2: {field}: " in check(text).stderr, text
        assert faults(validator, text), text


def test_an_example_is_valid_if_and_only_if_it_is_a_spec(validator, binary):
    """The others are manifests, configurations and software entries."""
    specs = []
    for path in sorted((REPOSITORY / "examples").glob("*.yaml")):
        text = path.read_text()
        if "apiVersion:" in text:
            continue
        options = {"cwd": path.parent, "capture_output": True, "timeout": PATIENCE}
        is_spec = subprocess.run([binary, "check", path], **options).returncode == 0
        assert (faults(validator, text) == []) == is_spec, (path, faults(validator, text))
        specs += [path.name] * is_spec

    assert {"hello.yaml", "array.yaml", "beam.yaml"} <= set(specs)


def test_every_field_is_explained(validator):
    schema = validator.schema
    for record in [schema, *schema["definitions"].values()]:
        assert record["additionalProperties"] is False
        assert all(field["description"] for field in record["properties"].values())

    assert schema["properties"]["type"]["default"] == "batch"
    assert schema["properties"]["gracePeriod"]["description"].endswith("By default `30s`.")


def test_the_server_gives_the_same_schema_and_its_own_specs_fit_it(validator, server):
    job = server.submit_by_cli("--gpus=0", "--time-limit=1h", "--hold", "--", "true")

    assert server.api.get("schema.json") == validator.schema
    validator.validate(job.get()["spec"])
