"""Search, filter, sort, pages, columns and CSV."""

import csv
import io

import pytest

from harness import FOREVER


@pytest.fixture
def server(start_server):
    server = start_server(gpus=2)
    server.submit("true # needle", name="beta", labels={"paper": "icml"}, priority="high").wait()
    server.submit("exit 10", name="alpha", labels={"paper": "iclr"}, priority="very-low").wait()
    server.submit("exit 9", name="100%_sure").wait()
    server.submit(FOREVER, name="gamma", resources={"gpus": 2}).wait_for("Running")
    return server


def names(listed):
    return [report["name"] for report in listed]


def test_search_and_filters_select(server):
    cases = [
        ({}, ["gamma", "100%_sure", "alpha", "beta"]),
        ({"search": "ALPH"}, ["alpha"]),
        ({"search": "needle"}, ["beta"]),
        ({"search": "icml"}, ["beta"]),
        ({"search": "%"}, ["100%_sure"]),
        ({"search": "' OR 1=1 --"}, []),
        ({"filterBy": "phase==Running"}, ["gamma"]),
        ({"filterBy": "phase==Completed|Running"}, ["gamma", "beta"]),
        ({"filterBy": "phase!=Running,name=$a"}, ["alpha", "beta"]),
        ({"filterBy": ["exitCode>9", "name=^a"]}, ["alpha"]),
        ({"filterBy": "name!@a"}, ["100%_sure"]),
        ({"filterBy": "gpus>=1"}, ["gamma"]),
        ({"filterBy": "priority>medium"}, ["beta"]),
        ({"filterBy": "labels.paper==iclr"}, ["alpha"]),
        ({"filterBy": "createdAt<2001-01-01T00:00:00Z"}, []),
    ]

    assert [(query, names(server.list(**query))) for query, _ in cases] == cases


def test_sorting_and_pages(server, api):
    assert names(server.list(sortBy="name")) == ["100%_sure", "alpha", "beta", "gamma"]
    assert names(server.list(sortBy="exitCode", sortOrder="desc"))[:2] == ["alpha", "100%_sure"]
    assert names(server.list(sortBy="priority"))[::3] == ["alpha", "beta"]

    page = api.get("workloads", sortBy="name", limit=2, offset=1)
    assert (names(page["workloads"]), page["total"]) == (["alpha", "beta"], 4)


def test_the_cli_searches_filters_sorts_and_picks_columns(cli):
    def rows(*flags):
        return [line.split() for line in cli("list", *flags).splitlines()]

    assert names(cli.json("list", "--search", "needle")["workloads"]) == ["beta"]
    assert rows("--filter", "phase==Failed", "--sort", "name", "--columns", "name,exitCode")[
        1:
    ] == [
        ["100%_sure", "9"],
        ["alpha", "10"],
    ]
    assert len(rows()) == len(cli("list", "--csv").splitlines()) == 5


def read_csv(api, **query):
    text = api.succeed("GET", "workloads.csv", **query).body.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_csv_takes_the_same_query_and_has_no_page_limit(server, api):
    assert names(read_csv(api, filterBy="phase==Failed", sortBy="name")) == ["100%_sure", "alpha"]

    for _ in range(60):
        server.submit("true", hold=True)
    assert len(read_csv(api)) == 64
    assert len(api.get("workloads")["workloads"]) == 50


def test_csv_quotes_what_it_must_and_gives_a_spreadsheet_no_formula(server, api):
    for name in ('a,"b"', "=1+1"):
        server.submit("true", name=name, hold=True)
    formula, quoted = names(read_csv(api, limit=2))

    assert quoted == 'a,"b"'
    assert formula.endswith("=1+1")
    assert not formula.startswith("=")


def test_a_filter_that_cannot_be_answered_is_refused(cli):
    assert "phase==Pending" in cli.refused("list", "--filter", "reason==Resources")
