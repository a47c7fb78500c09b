"""Runs each section of examples/README.md, with only the files that the section links to."""

import contextlib
import re
import shutil
from pathlib import Path

import pytest

from gpu_cards import Cards
from harness import require
from manual import REPOSITORY, commands_in, follow, links_in, sections_of
from model_servers import llama_path
from oidc_providers import RealProvider
from pod_ssh import ssh_settings
from tiny_model import write_model
from workspace_tools import tools_path

EXAMPLES = REPOSITORY / "examples"
SECTIONS = {title: text for title, text in sections_of("examples/README.md").items() if title}

# These take long, and are run by tests that look closer than a transcript can.
RUN_ELSEWHERE = {
    "Checkpoints": [
        "test_pytorch::test_training_is_followed_saves_on_term_and_finishes_from_there"
    ],
    "PyTorch": [
        "test_distributed::test_pytorch_ddp_by_framework",
        "test_distributed::test_pytorch_ddp_by_script",
    ],
    "MPI": [
        "test_slurm_pool::test_the_mpi_framework_gives_one_world_across_two_nodes",
        "test_slurm_pool::test_sixteen_ranks_reduce_across_two_nodes_and_pay_for_sixteen_gpus",
    ],
    "A PyTorchJob": [
        "test_kubernetes_manifests::test_one_pytorch_job_runs_on_both_nodes_and_unchanged_under_podman"
    ],
}

# The fixture that gives the server, for a section that needs more than `server`.
SERVERS = {
    "Containers": "container_server",
    "Manifests": "container_server",
    "NGC": "server_with_ngc_key",
    "A notebook": "server_with_jupyterlab",
    "SSH": "server_with_ssh",
    "A language model": "server_with_model",
    "A practice server": "offline",
    "Queues": "offline",
    "Notices": "offline",
    "Company sign-in": "server_with_provider",
    "Simulation": "offline",
    "Idle GPUs": "server_with_gpu",
}


@pytest.fixture
def server(start_server):
    """As small as a reader's machine may be."""
    require(shutil.which("curl"), "curl")
    return start_server(cpus=2, memory="2Gi")


@pytest.fixture
def server_with_ngc_key(container_server, registry):
    registry.push("nvidia/cuda:12.4.1-base-ubuntu22.04", registry.images["library/busybox:latest"])
    Path(container_server.cli.env["HOME"], "ngc.key").write_text(registry.key)
    return container_server


@pytest.fixture
def server_with_jupyterlab(server):
    server.cli.env["PATH"] = tools_path()
    return server


@pytest.fixture
def server_with_model(server):
    server.cli.env["PATH"] = llama_path()
    write_model(server.work / "model.gguf")
    return server


@pytest.fixture
def server_with_ssh(start_server, sandbox):
    return start_server(ssh=ssh_settings(sandbox))


@pytest.fixture
def server_with_provider(server, cleanup):
    provider = cleanup.enter_context(contextlib.closing(RealProvider(server)))
    server.cli.env["ISSUER"] = provider.issuer
    return server


@pytest.fixture
def server_with_gpu(new_server, sandbox, library_directory):
    cards = Cards(sandbox, library_directory, count=1)
    return new_server(env=cards.env).configure(gpus=1, metrics={"interval": "200ms"}).start()


def files_of(title):
    return {link for link in links_in(SECTIONS[title]) if not re.search("[/#]", link)}


def files_used_by(title):
    """Those that its commands name, and those that these name in turn."""
    used, text = set(), "\n".join(command.text for command in commands_in(SECTIONS[title]))
    while named := {name for name in files_of(title) - used if name in text}:
        used |= named
        text = "".join(re.sub(r"#.*", "", (EXAMPLES / name).read_text()) for name in named)
    return used


@pytest.mark.parametrize("title", [title for title in SECTIONS if title not in RUN_ELSEWHERE])
def test_an_example_does_what_the_index_shows(request, title):
    server = request.getfixturevalue(SERVERS.get(title, "server"))
    for name in files_of(title):
        shutil.copy(EXAMPLES / name, server.work)
    commands = commands_in(SECTIONS[title])
    assert any(command.shown for command in commands), "it shows no output to compare"

    follow(commands, server.cli)


def test_every_file_is_run_by_a_section():
    # What is in no commit, such as an example's output, is no example.
    ignored = (EXAMPLES / ".gitignore").read_text().split()
    files = {path.name for path in EXAMPLES.iterdir() if not any(map(path.match, ignored))}

    assert files - {"README.md", ".gitignore"} == set().union(*map(files_used_by, SECTIONS))


@pytest.mark.parametrize("title", RUN_ELSEWHERE)
def test_an_example_that_is_left_to_other_tests_has_them(title):
    for test in RUN_ELSEWHERE[title]:
        module, name = test.split("::")
        source = Path(__file__).with_name(f"{module}.py").read_text()

        assert f"def {name}(" in source
        assert [file for file in files_of(title) if f'"{file}"' not in source] == []
