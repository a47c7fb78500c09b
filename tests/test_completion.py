"""Completion, with real shells on a terminal."""

import json
import shutil
import signal
import socket

import pytest

from harness import FOREVER, Cli, require, wait_until
from terminal import Terminal

SHOW = """#!/usr/bin/python3
import json, sys
with open(sys.argv[0] + ".out", "a") as out:
    print(json.dumps(sys.argv[2:]), file=out)
"""

# Each has its script where a package would put it, or loads it as the manual says.
START = {
    "bash": ("bash --noprofile -i", ".bashrc", "PS1='ready> '; source <(drover completion bash)"),
    "zsh": (
        "zsh -d -i",
        ".zshrc",
        "PS1='ready> '; bindkey -e; fpath=(~/functions $fpath); autoload compinit; compinit -u -D",
    ),
    "fish": (
        "fish -i",
        ".config/fish/config.fish",
        "function fish_prompt; echo 'ready> '; end; set fish_autosuggestion_enabled 0",
    ),
}
SCRIPT_PATHS = {"zsh": "functions/_drover", "fish": ".config/fish/completions/drover.fish"}


class Shell:
    def __init__(self, server, name, cleanup):
        require(shutil.which(name), name)
        command, start_file, start = START[name]
        home = server.directory / "shell"
        files = {start_file: start + "\n", "bin/show": SHOW}
        if name in SCRIPT_PATHS:
            files[SCRIPT_PATHS[name]] = server.cli("completion", name)
        # Without these, fish reads all the machine's manual pages in the background.
        for place in (".local/share", ".cache"):
            files[f"{place}/fish/generated_completions/none"] = ""
        for path, text in files.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text)
        (home / "bin/show").chmod(0o755)
        self.shown = home / "bin/show.out"
        self.shown.touch()
        path = f"{home}/bin:{server.cli.binary.parent}:/usr/bin:/bin"
        program, *arguments = command.split()
        cli = Cli(program, server.work, {**server.cli.env, "HOME": str(home), "PATH": path})
        self.terminal = cleanup.enter_context(Terminal(cli, *arguments, columns=200))
        self.terminal.expect("ready> ")

    def words(self, keys):
        """The arguments that drover would get after these keys and Enter."""

        def lines():
            self.terminal.screen()
            return self.shown.read_text().split("\n")[:-1]

        count = len(lines())
        self.terminal.type(f"drover {keys}\x01show \r")
        wait_until(lambda: len(lines()) > count, lambda: f"{keys!r}: {self.terminal.screen()!r}")
        return json.loads(lines()[-1])


@pytest.fixture(params=START)
def open_shell(request, cleanup):
    return lambda server: Shell(server, request.param, cleanup)


def offered(cli, *words, **options):
    result = cli.attempt("__complete", "words", *words, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return [line.partition("\t")[0] for line in result.stdout.splitlines()[1:]]


def test_commands_flags_values_and_files_need_no_server(offline, open_shell):
    offline.write("my job.yaml", "")
    shell = open_shell(offline)

    for keys, words in {
        "subm\t--time-l\t1h": ["submit", "--time-limit", "1h"],
        "proj\tadd\t": ["project", "add-member"],
        "help susp\t": ["help", "suspend"],
        "run --priority very-h\t": ["run", "--priority", "very-high"],
        "run --framework=pyt\t": ["run", "--framework=pytorch"],
        "run --gpu-dev\t": ["run", "--gpu-devices-request"],
        "list --columns id,exit\t": ["list", "--columns", "id,exitCode"],
        "completion f\t": ["completion", "fish"],
        "submit -f my\t": ["submit", "-f", "my job.yaml"],
        "submit --file=my\t": ["submit", "--file=my job.yaml"],
        "run -- cat my\t": ["run", "--", "cat", "my job.yaml"],
        "logs my\t": ["logs", "my"],
    }.items():
        assert shell.words(keys) == words
    assert "no server" not in shell.terminal.screen()


def test_names_come_from_the_server(server, open_shell):
    server.cli("project", "create", "vision")
    server.submit("true", name="resnet").wait()
    shell = open_shell(server)

    for keys, words in {
        "logs res\t-f": ["logs", "resnet", "-f"],
        "logs --tail 5 \t": ["logs", "--tail", "5", "resnet"],
        "run -p vi\t--pool d\t": ["run", "-p", "vision", "--pool", "default"],
        "credit grant vi\t": ["credit", "grant", "vision"],
        "cp res\tout.txt .": ["cp", "resnet:out.txt", "."],
    }.items():
        assert shell.words(keys) == words


HOSTILE = [
    "a $(touch made) `touch made`",
    "b;touch made&|<>made",
    "c'\"\\ !! $HOME'",
    'd:e=f@g *?[x]{y,z}~#%"',
    "模型 é\\n",
]


def test_a_hostile_name_stays_text(server, open_shell):
    for name in HOSTILE:
        server.submit("true", name=name)
    shell = open_shell(server)

    for name in HOSTILE:
        for quote in ("", "'", '"'):
            assert shell.words(f"get {quote}{name[0]}\t") == ["get", name]
    assert shell.words("get d:e=\t") == ["get", HOSTILE[3]]
    assert shell.words("get a\\ \\$\t") == ["get", HOSTILE[0]]
    assert not (server.work / "made").exists()


def test_zsh_can_also_source_its_script(offline, cleanup, monkeypatch):
    start = "PS1='ready> '; bindkey -e; autoload compinit; compinit -u -D; "
    monkeypatch.setitem(
        START, "zsh", (*START["zsh"][:2], start + "source <(drover completion zsh)")
    )

    assert Shell(offline, "zsh", cleanup).words("subm\t") == ["submit"]


def test_a_workload_is_offered_where_it_fits_and_by_a_word_that_means_it(server, cli):
    server.submit("true", name="done").wait()
    server.submit("false", name="broken").wait()
    server.submit("false", name="again").wait()
    server.submit(FOREVER, name="again")
    twins = [str(server.submit(FOREVER, name="twin")) for _ in range(2)]

    assert {"again", "broken", "done", *twins} == set(offered(cli, "get", ""))
    assert {"again", *twins} == set(offered(cli, "stop", "done", ""))
    assert offered(cli, "resume", "") == ["broken"]
    assert offered(cli, "resume", "3") == ["3"]


def test_each_kind_of_name_is_offered(start_server):
    server = start_server(licenses={"fluent": 1})
    cli = server.cli
    job = server.submit("true")
    cli("department", "create", "ai")
    cli("user", "create", "ann")
    cli("secret", "set", "hf", stdin="value")
    cli("template", "save", job, "usual")
    cli("data-source", "create", "data", "-p", "default", "--config-file", server.write("a", "b"))
    server.token()

    for line, name in {
        "submit --queue": "default",
        "submit --node-pools": "default",
        "submit --license": "fluent",
        "submit --software": "jupyterlab",
        "submit --template": "usual",
        "submit --data-source": "data",
        "submit --depends-on": job.get()["name"],
        "project update default --department": "ai",
        "project describe": "default",
        "project add-member default": "ann",
        "secret delete": "hf",
        "node drain": server.node()["name"],
        "token revoke": str(server.api.get("tokens")["tokens"][0]["id"]),
        "signal 1": "USR1",
        "type update": "training",
        "status": "--json",
    }.items():
        assert name in offered(cli, *line.split(), ""), line
    assert offered(cli, "project", "create", "") == []
    assert offered(cli, "submit", "--secret", "") == []
    assert offered(cli, "submit", "--secret", "TOKEN=") == ["TOKEN=hf"]


def test_a_server_that_hangs_or_refuses_gives_nothing(server, cli):
    server.submit("true", name="resnet")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}"
        assert offered(cli, "get", "", env={"DROVER_URL": url}) == []
    assert offered(server.remote_cli(token="wrong"), "get", "") == []
    assert offered(server.remote_cli(), "get", "") == ["resnet"]
    server.process.send_signal(signal.SIGSTOP)
    try:
        assert offered(cli, "get", "") == []
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_another_shell_is_wrong_usage(offline):
    assert "bash, zsh, fish" in offline.cli.refused("completion", "csh", status=2)
