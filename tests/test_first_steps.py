"""The commands that a newcomer reads first, taken from the pages themselves."""

import json
import shutil

import pytest

from manual import REPOSITORY, Command, commands_in, follow, sections_of

SLURM, KUBERNETES = "Connect a Slurm cluster", "Connect a Kubernetes cluster"
FIRST_STEPS = sections_of("docs/first-steps.md")

# Read after scripts/packages.sh. The binary under test takes the place of a build.
NO_BUILD = """
need() { :; }
need_console_packages() { :; }
cmake() { echo "cmake $*" >> build/calls; }
"""


@pytest.fixture
def reader(offline):
    """A small machine with no server yet. Port 7420 is left to the tests of that default."""
    return offline.configure(cpus=2, memory="2Gi")


@pytest.fixture
def new_user(new_server, sandbox, accounts):
    """Makes an ordinary account's view of a cluster's head, with no DROVER_HOME."""

    def make(cluster):
        account, home = accounts[0], sandbox / "user"
        home.mkdir()
        shutil.chown(home, account)
        server = new_server(
            home=home / ".local/state/drover",
            account=account,
            prefix=cluster.login.prefix,
            env={"HOME": str(home)},
        )
        del server.cli.env["DROVER_HOME"]
        return server, home

    return make


def test_the_readme(reader, binary):
    """All of `./dev run` is real but installing and compiling. `./dev test` is what runs this."""
    checkout = reader.work
    shutil.copy(REPOSITORY / "dev", checkout)
    for name in ("scripts", "examples"):
        shutil.copytree(REPOSITORY / name, checkout / name)
    with (checkout / "scripts/packages.sh").open("a") as script:
        script.write(NO_BUILD)
    (checkout / "build").mkdir()
    (checkout / "build/drover").symlink_to(binary)
    run, test, *rest = commands_in((REPOSITORY / "README.md").read_text())
    assert [each.text.split()[:2] for each in (run, test)] == [["./dev", "run"], ["./dev", "test"]]
    run.shown = ["step 3 of 3", "Drover is running, with its console at ...", "http://...#..."]
    found = Command("command -v drover", [f"{checkout}/build/drover"])

    follow([run, *rest, found], reader.cli)

    assert "cmake --build build --target drover" in reader.lines_of("build/calls")
    assert [report["phase"] for report in reader.list()] == ["Completed"] * 3


def test_the_first_steps(reader):
    tour = [text for title, text in FIRST_STEPS.items() if title not in (SLURM, KUBERNETES)]

    follow(commands_in("".join(tour)), reader.cli)


def test_connecting_a_slurm_cluster(lab, new_user):
    server, _ = new_user(lab)

    follow(commands_in(FIRST_STEPS[SLURM]), server.cli)

    (report,) = server.list(filterBy="external==false")
    assert (report["engine"], report["pool"], report["phase"]) == ("slurm", "hpc", "Completed")


def test_connecting_a_kubernetes_cluster(kube, new_user):
    server, home = new_user(kube)
    (home / ".kube").mkdir()
    (home / ".kube/config").write_text(json.dumps(kube.kubeconfig({"token": kube.token})))
    shutil.copytree(REPOSITORY / "examples", server.work / "examples")

    follow(commands_in(FIRST_STEPS[KUBERNETES]), server.cli)

    assert [(each["engine"], each["phase"]) for each in server.list()] == [
        ("kubernetes", "Completed")
    ] * 2


@pytest.mark.parametrize("origin", ["slurm", "runai", "rescale"])
def test_coming_from_elsewhere(start_server, origin):
    server = start_server(cpus=2, gpus=1)

    follow(commands_in((REPOSITORY / f"docs/from-{origin}.md").read_text()), server.cli)


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("$ false\n$ true", "status 1"),
        ("$ false | cat", "status 1"),
        ("$ true  # exits with 2", "status 0"),
        ("$ echo one two\none", "the page shows: one"),
        ("$ seq 2\n2\n1", "the page shows: 1"),
        ("$ exit", "it did not end"),
    ],
)
def test_a_page_that_is_untrue_fails(offline, block, complaint):
    with pytest.raises(AssertionError, match=complaint):
        follow(commands_in(f"```console\n{block}\n```"), offline.cli)
