"""The flags and verbs that people bring from Run:ai's CLI."""

import json
import re
import shlex

import pytest

from harness import FOREVER


@pytest.fixture
def check(offline):
    """Runs `drover check` with flags, on a file that has only an image, or also `more`."""

    def attempt(flags, more=""):
        offline.write("job.yaml", f"image: busybox\n{more}")
        return offline.cli.attempt("check", "job.yaml", "--json", *shlex.split(flags))

    return attempt


def spec_of(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["spec"]


SERVES = "--type inference --max-replicas 3"
SAME = {
    "--environment-variable A=1 -e B=2 --environment-variable C=": "-e A=1 -e B=2 -e C=",
    "--env-secret TOKEN=hf,key=read": "--secret TOKEN=hf.read",
    "--working-dir /app --image-pull-policy IfNotPresent": "--start-in /app --image-pull missing",
    "--image-pull-policy Always": "--image-pull always",
    "--gpu-devices-request 2 --gpu-portion-request 0.5": "-g 2 --gpu-fraction 0.5",
    "--gpu-portion-request 0.5 --gpu-portion-limit 0.50": "--gpu-fraction 0.5",
    "--gpu-memory-request 1G --gpu-memory-limit 1000M --gpu-request-type memory": "--gpu-memory 1G",
    "--cpu-core-request 0.5 --cpu-core-limit 2": "--cpus 0.5 --cpu-limit 2 --burstable",
    "--cpu-memory-request 50M --cpu-memory-limit 1G": "--memory 50M --memory-limit 1G --burstable",
    "--preemptibility preemptible": "--preemptible",
    "--preemptibility non-preemptible": "--preemptible=false",
    "--node-pools a --node-pools b,c": "--pool a --pool b --pool c",
    "--backoff-limit 3 --restart-policy Never": "--retries 3",
    "--restart-policy OnFailure": "--retries 6",
    "--restart-policy Never": "--retries 0",
    "--termination-grace-period 1m30s": "--grace-period 90s",
    "--runs 5": "--array 0-4%1",
    "--runs 5 --parallelism 2": "--array 0-4%2",
    "--parallelism 3": "--array 0-2",
    "--runs 1": "",
    "--framework pytorch --workers 2": "--framework pytorch --nodes 3",
    "--framework pytorch --workers 2 --no-master": "--framework pytorch --nodes 2",
    "--framework jax --workers 2 --clean-pod-policy Running": "--framework jax --nodes 2",
    "--framework mpi --workers 2 --slots-per-worker 4 -c -- hostname": (
        "--framework mpi --nodes 2 --processes-per-node 4 -- hostname"
    ),
    "--datasource type=git,name=code --data-source more": "--data-source more,code",
    "--external-url container=8888": "--connection port-8888=8888",
    "--command -- echo -c --tty": "-- echo -c --tty",
    "--command -g 1 -- echo": "-g 1 -- echo",
    "--attach=false": "",
    f"{SERVES} --metric concurrency --metric-threshold 10": (
        f"{SERVES} --metric concurrency --target 10 --target-percentage 70"
    ),
    f"{SERVES} --metric throughput --metric-threshold 10 --metric-threshold-percentage 90": (
        f"{SERVES} --metric throughput --target 10 --target-percentage 90"
    ),
    f"{SERVES} --metric latency --metric-threshold 200": f"{SERVES} --metric latency --target 200",
    "--type inference --min-replicas 0 --scale-to-zero-retention-seconds 300": (
        "--type inference --min-replicas 0 --scale-to-zero-after 5m"
    ),
    "--type inference --scale-down-delay-seconds 0 --request-timeout-seconds 60": (
        "--type inference --scale-down-delay 0s --request-timeout 1m"
    ),
    "--type inference --concurrency-hard-limit 4": "--type inference --concurrency-limit 4",
    "--type inference --concurrency-hard-limit 0 --restart-policy Always": "--type inference",
    "--type inference --serving-port=container=8080,authorization-type=public,protocol=http": (
        "--type inference --serving-port 8080 --public"
    ),
}


def test_an_alias_gives_the_spec_of_the_flags_that_it_stands_for(check):
    for theirs, ours in SAME.items():
        assert spec_of(check(theirs)) == spec_of(check(ours)), theirs


def test_a_request_is_no_limit_and_lifts_no_other(check):
    resources = spec_of(check("--cpu-core-request 2", "resources: {memory: 4Gi}"))["resources"]

    assert resources == {"cpus": 2, "memory": "4Gi", "memoryLimit": "4Gi", "burstable": True}


def test_a_prefix_gives_a_new_name_each_time_unless_the_request_is_a_repeat(server):
    def submit(*flags):
        return server.submit_by_cli("--name-prefix", "try", *flags, "--", "true").get()["name"]

    names = [submit(), submit(), submit("--idempotency-key=k"), submit("--idempotency-key=k")]

    assert all(re.fullmatch(r"try-\w{5}", name) for name in names)
    assert len(set(names)) == len(server.list()) == 3


REFUSED = {
    "--gpu-devices-request 0.5": "--gpu-portion-request",
    "--gpu-devices-request 1 -g 2": "--gpu-devices-request and --gpus exclude each other",
    "--gpu-portion-request 2": "--gpu-portion-request: it must be",
    "--gpu-portion-request 0.2 --gpu-portion-limit 0.8": "cannot grow",
    "--gpu-memory-limit 1G": "--gpu-memory-request",
    "--gpu-request-type portion": "add --gpu-portion-request",
    "--cpu-memory-request 4": "--cpu-memory-request: ",
    "--cpu-core-request 2 --cpu-core-limit 1": "--cpu-core-limit: it is less",
    "--backoff-limit many": "--backoff-limit: ",
    "--preemptibility semi-preemptible": "non-preemptible",
    "--restart-policy Always": "--type inference",
    "--workers 2": "--framework",
    "--framework pytorch --workers 9223372036854775807": "--workers: ",
    "--no-master": "--workers",
    "--runs 0": "--runs: ",
    "--runs 2 --array 1-2": "exclude each other",
    "--clean-pod-policy None": "--debug-on-failure",
    "--datasource code": "type=TYPE,name=NAME",
    "--external-url container=80,authusers=ann": "drover share",
    "--type inference --serving-port container=80,protocol=grpc": "It serves HTTP",
    "--env-secret A=b": "key=KEY",
    "--request-timeout-seconds 1m": "whole number of seconds",
    "-c": "needs a command after --",
    "-t": "drover shell",
    "--git-sync name=a,repository=b": "drover data-source create NAME --git URL",
    "--gpu-device-request 1": "did you mean --gpu-devices-request?",
}


def test_what_cannot_be_honoured_is_wrong_usage_that_names_the_way(check):
    for flags, words in REFUSED.items():
        result = check(flags)
        assert result.returncode == 2, flags
        assert words in result.stderr, flags


def test_every_flag_that_the_reference_calls_refused_is(offline, check):
    rows = offline.cli("reference", "cli").partition("These are refused")[2].splitlines()
    flags = [flag for row in rows for flag in re.findall(r"--[\w-]+", row.partition(" | ")[0])]

    assert "--existing-pvc" in flags
    for flag in set(flags) - {"---"}:
        result = check(f"{flag}=true")
        assert result.returncode == 2, flag
        assert f"Run:ai's {flag}\n  hint: " in result.stderr


def test_what_changes_nothing_or_means_something_else_is_said(check):
    assert "--large-shm changes nothing" in check("--large-shm").stderr
    assert "--run-as-user changes nothing" in check("--run-as-user").stderr
    flags = "-i busybox --backoff-limit 1"
    assert "replaces the image's entry point" in check(f"{flags} -- ls").stderr
    assert check(f"{flags} -c -- ls").stderr == ""


def test_a_command_without_a_separator_keeps_its_own_flags(cli):
    assert cli("run", "sh", "-c", 'echo "$@"', "sh", "--workers", "4", "-t") == "--workers 4 -t\n"


def test_a_name_and_a_noun_in_runais_places_get_a_hint(offline):
    assert "--name" in offline.cli.refused("submit", "job1", "-i", "ubuntu", status=2)
    assert "submit --type training" in offline.cli.refused("training", "submit", status=2)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("describe job1 -p vision", "in any project"),
        ("suspend job1 --project=vision", "in any project"),
        ("list -p vision", "--filter project==NAME"),
        ("list -A", "every project"),
        ("list --status Running", "--filter phase==PHASE"),
        ("logs job1 -t 5", "--tail N"),
        ("logs job1 --since 1h", "keeps no times"),
        ("workload list", "`drover list`"),
    ],
)
def test_runais_other_commands_get_a_hint(offline, words, hint):
    assert hint in offline.cli.refused(*words.split(), status=2)


def test_aliases_reach_a_running_workload(cli):
    flags = "--framework pytorch --workers 1 --environment-variable A=b --cpu-core-request 0.5 -c"
    output = cli("run", *flags.split(), "--", "sh", "-c", "echo $A $RANK/$WORLD_SIZE")

    assert sorted(output.splitlines()) == ["[0] b 0/2", "[1] b 1/2"]


def test_suspend_frees_a_workload_until_it_is_resumed(server, cli):
    job = server.submit(FOREVER, name="nap").wait_for_log()

    cli("suspend", "nap")
    job.wait_for("Stopped")
    assert server.holds_nothing()
    cli("resume", "nap")
    job.wait_for("Running", attempt=2)


def test_describe_is_get_with_the_latest_events(server, cli):
    job = server.submit("false", name="flaky")
    for attempt in range(1, 9):
        job.wait_for("Failed", attempt=attempt)
        job.post("resume")
    job.wait_for("Failed", attempt=9)
    events = cli("events", job, "--no-headers").splitlines()

    result = cli.attempt("describe", "flaky")

    assert result.stdout.startswith(cli("get", job))
    shown = result.stdout.partition("MESSAGE\n")[2].splitlines()
    assert [line.split() for line in shown] == [line.split() for line in events[-20:]]
    assert f"has {len(events) - 20} more" in result.stderr
    assert cli.json("describe", job) == job.get()
    assert cli("project", "describe", "default") == cli("project", "get", "default")
