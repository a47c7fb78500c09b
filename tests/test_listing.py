"""Search, filter, sort, pages, columns and CSV."""

import csv
import io

import pytest

from harness import FOREVER, Api, seconds, wait_until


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
        ({"search": "_"}, ["100%_sure"]),
        ({"search": "^a"}, []),
        ({"search": "2"}, ["alpha"]),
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


def test_short_pages_of_a_long_list_add_up_to_all_of_it(server, api):
    for number in range(20):
        server.submit("true", name=f"job-{number * 7 % 5}", hold=True)

    for order in ({}, {"sortBy": "name"}, {"sortBy": "exitCode", "sortOrder": "desc"}):
        whole = [report["id"] for report in server.list(**order)]
        pages = [api.get("workloads", limit=2, offset=at, **order) for at in range(0, 28, 2)]
        assert [report["id"] for page in pages for report in page["workloads"]] == whole
        assert {page["total"] for page in pages} == {24}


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


@pytest.fixture
def varied(start_server):
    """One of each shape, of which `waiting` and two of `array`'s runs find no room."""
    pool = {"name": "default", "engine": "local", "cpus": 32, "memory": "64Gi", "gpus": 6}
    server = start_server(pools=[pool | {"gpuMemory": "16Gi", "minRunTime": "1h"}])
    server.cli("department", "create", "research")
    server.cli("project", "create", "vision", "--department", "research")
    for name in ("one", "one-more"):
        server.api.post("projects/vision/data-sources", {"name": name, "configFiles": {"a": "b"}})
    gpu = {"gpus": 1, "memory": "1Gi"}
    for spec in [
        {"name": "gang", "type": "training", "distributed": {"nodes": 2}, "resources": gpu},
        {"name": "slice", "resources": {"gpuMemory": "4Gi"}, "connections": [{"name": "web"}]},
        {"name": "array", "array": "1-5", "resources": gpu, "project": "vision"},
    ]:
        server.submit(FOREVER, **spec).wait_for("Running")
    server.submit(FOREVER, name="service", type="inference", serving={"minReplicas": 2})
    sources = {"project": "vision", "dataSources": ["one-more", "one"]}
    server.submit("true", name="waiting", resources={"gpus": 4}, **sources)
    wait_until(
        lambda: [each["footprint"]["runningPods"] for each in server.list()][2:] == [3, 1, 2],
        "the pods to start",
    )
    return server


def test_a_report_says_what_all_its_runs_ask_for_and_hold(varied):
    columns = (
        "name,department,architecture,requestedRuns,requestedPods,requestedGpus,requestedGpuMemory,"
        "allocatedGpus,allocatedCpus,allocatedMemory,allocatedGpuMemory,dataSources,connections"
    )
    rows = read_csv(varied.api, columns=columns, sortBy="id")

    assert list(rows[0]) == columns.split(",")
    assert [" ".join(cell or "-" for cell in row.values()) for row in rows] == [
        "gang - Distributed 1 2 2 - 2 2 2Gi 32Gi - -",
        "slice - Standard 1 1 0 4Gi 0.25 1 0B 4Gi - web",
        "array research Standard 5 5 1 - 3 3 3Gi 48Gi - -",
        "service - Standard 2 2 0 - 0 2 0B 0B - serving",
        "waiting research Standard 1 1 4 - 0 0 0B 0B one-more,one -",
    ]
    (gang,) = [each for each in varied.list() if each["guaranteedUntil"]]
    assert gang["name"] == "gang"
    assert seconds(gang["createdAt"]) <= seconds(gang["guaranteedUntil"]) - 3600
    assert seconds(gang["guaranteedUntil"]) - 3600 <= seconds(gang["startedAt"]) + 1
    refusal = varied.api.request("GET", "workloads.csv", columns="name,imagse").error
    assert (refusal["field"], refusal["hint"]) == ("columns", "did you mean images?")


def test_every_column_filters_and_sorts(varied):
    cases = [
        ("category==Train|Deploy", "gang service"),
        ("department==research", "array waiting"),
        ("department!=research,engine==local", "gang slice service"),
        ("architecture==Distributed", "gang"),
        ("requestedRuns>1", "array service"),
        ("requestedPods==2", "gang service"),
        ("runningPods==3", "array"),
        ("allocatedGpus>0,allocatedGpus<3", "gang slice"),
        ("allocatedCpus==0", "waiting"),
        ("allocatedMemory>=3Gi", "array"),
        ("allocatedGpuMemory>16Gi", "gang array"),
        ("requestedGpuMemory==4Gi", "slice"),
        ("guaranteedUntil>2001-01-01", "gang"),
        ("dataSources==one", "waiting"),
        ("dataSources==more", ""),
        ("dataSources=$more", "waiting"),
        ("connections=^serv", "service"),
        ("connections!=web,images!@cuda", "gang array service waiting"),
    ]

    def listed(**query):
        return " ".join(names(varied.list(**query)))

    assert [(text, listed(filterBy=text, sortBy="id")) for text, _ in cases] == cases
    assert listed(sortBy="allocatedGpus", sortOrder="desc") == "array gang slice waiting service"
    assert listed(sortBy="connections") == "service slice gang array waiting"
    assert listed(sortBy="department", sortOrder="desc", offset=1, limit=2) == "array service"
    assert listed(sortBy="name", offset=9) == ""

    columns = "department,requestedPods,runningPods,allocatedGpus"
    table = varied.cli("list", "--filter", "name==array", "--columns", columns)
    assert table.splitlines()[1].split() == ["research", "5", "3", "3"]

    varied.cli("update", "waiting", "--label", "paper=icml")
    assert listed(filterBy="labels.paper==icml") == "waiting"


def test_the_summary_counts_what_the_caller_may_see(varied):
    def gpus(entries):
        return [(e["name"], e["allocated"]["gpus"], e["pending"]["gpus"]) for e in entries]

    summary = varied.api.get("summary")
    assert (summary["workloads"], summary["runningRuns"], summary["pendingRuns"]) == (5, 7, 3)
    assert {"phase": "Pending", "workloads": 1} in summary["phases"]
    assert gpus(summary["projects"]) == [("vision", 3, 6), ("default", 2.25, 0)]
    assert [entry[1:] for entry in gpus(summary["users"])] == [(5.25, 6)]

    varied.cli("user", "create", "ann")
    ann = Api(varied.url, varied.token(user="ann"))
    assert [ann.get("summary")[key] for key in ("workloads", "projects", "users")] == [0, [], []]
    varied.api.succeed("PUT", "projects/vision/members/ann", {"role": "viewer"})
    summary = ann.get("summary")
    assert (summary["workloads"], gpus(summary["projects"])) == (2, [("vision", 3, 6)])
