"""sshare and sacctmgr."""

import getpass

import pytest

from slurm_shims import Slurm

ME = getpass.getuser()
LONG = "a-project-with-a-name-of-some-length"


def listed(slurm, line):
    return slurm.sacctmgr("-nP", *line.split()).splitlines()


def test_snakemake_finds_its_account_in_both_ways(server, slurm):
    server.cli("project", "create", LONG)

    for line in (
        "sshare -U --format Account --noheader",
        f'sacctmgr -n -s list user "{ME}" format=account%256',
    ):
        assert [row.strip() for row in slurm.shell(line).stdout.splitlines()] == [LONG, "default"]


def test_a_job_has_both_on_its_path(server, cli):
    cli("sbatch", "-W", "-o", "out", "--wrap", "sshare -UnP -o acc; sacctmgr -nP list qos f=name")

    assert server.lines_of("out") == ["default", "normal"]


def test_the_columns_are_slurms(slurm):
    assert slurm.sshare().splitlines()[:2] == [
        "Account                    User  RawShares  NormShares    RawUsage  EffectvUsage"
        "  FairShare ",
        "-------------------- ---------- ---------- ----------- ----------- -------------"
        " ---------- ",
    ]
    assert slurm.sshare("-nP").splitlines() == ["default||2||||", f" default|{ME}|||||"]
    assert slurm.sacctmgr("list", "user").splitlines()[0] == "      User   Def Acct     Admin "
    assert slurm.sacctmgr("-p", "show", "user", "withassoc").splitlines() == [
        "User|Def Acct|Admin|Cluster|Account|Partition|Share|Priority|MaxJobs|MaxNodes|MaxCPUs|"
        "MaxSubmit|MaxWall|MaxCPUMins|QOS|Def QOS|",
        f"{ME}|default|Administrator|drover|default||||||||||normal||",
    ]
    for entity in ("account withassoc", "association", "cluster", "qos"):
        assert listed(slurm, f"list {entity}")


def test_conditions_choose_rows(server, slurm):
    server.cli("department", "create", "ai")
    server.cli("project", "create", "vision", "--department=ai", "--weight=3", "--gpu-limit=2")
    server.cli("project", "create", "speech")
    server.cli("user", "create", "ann")
    server.cli("project", "add-member", "vision", "ann")

    assert listed(slurm, "list account") == ["default||", "speech||", "vision||ai"]
    assert listed(slurm, "list account user=ann format=account") == ["default", "vision"]
    assert listed(slurm, "show assoc where account=vision format=user,fairshare,grptres") == [
        "|3|gres/gpu=2",
        *sorted(["ann||", f"{ME}||"]),
    ]
    assert listed(slurm, "-i show user name=ann") == ["ann|default|None"]
    assert listed(slurm, "show user account=speech format=user") == [ME]
    assert listed(slurm, "show user nobody") == listed(slurm, "show cluster other") == []
    assert listed(slurm, "show cluster format=cluster,controlhost") == [
        f"drover|{server.node()['name']}"
    ]
    assert slurm.sshare("-UnP", "-u", "ann", "-o", "account") == "default\nvision\n"
    assert slurm.sshare("-aUnP", "-A", "vision", "-o", "user").split() == sorted(["ann", ME])
    server.cli("user", "deactivate", "ann")
    assert listed(slurm, "list user format=user") == [ME]


def test_a_user_sees_only_their_projects_and_may_use_fewer(server, accounts):
    for project in ("hidden", "mine", "watched"):
        server.cli("project", "create", project)
    server.cli("project", "add-member", "mine", accounts[0])
    server.cli("project", "add-member", "watched", accounts[0], "--role=viewer")
    server.cli("project", "add-member", "hidden", accounts[1])
    theirs = Slurm(server, server.cli_as(accounts[0]))

    assert theirs.sshare("-Un", "-o", "account").split() == ["default", "mine"]
    assert listed(theirs, "list account format=account") == ["default", "mine", "watched"]
    assert listed(theirs, "list user") == [f"{accounts[0]}|default|None"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sacctmgr -i add account x", "`drover project create`"),
        ("sacctmgr modify user ann set maxjobs=1", "`drover user`"),
        ("sacctmgr", "no command"),
        ("sacctmgr frob", "invalid keyword: frob"),
        ("sacctmgr list wckey", "No valid entity"),
        ("sacctmgr list user format=bogus", "Unknown field 'bogus'"),
        ("sacctmgr list user bogus=1", "Unknown condition: bogus=1"),
        ("sacctmgr list user withdeleted", "Unknown condition: withdeleted"),
        ("sshare -o bogus", 'Invalid field requested: "bogus"'),
        ("sshare -m", "--partition is not supported"),
        ("sshare vision", "name projects with -A"),
    ],
)
def test_what_cannot_be_done_is_named(cli, line, words):
    assert words in cli.refused(*line.split())
