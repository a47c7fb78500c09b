"""The hardware catalogue and advice. The public tables are looked for in DROVER_HARDWARE."""

import csv
import os
import signal
from html.parser import HTMLParser
from pathlib import Path

import pytest

from harness import FOREVER, process_status

DATA = Path(os.environ.get("DROVER_HARDWARE", Path(__file__).parents[2] / "shared/data/hardware"))

SKY = "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,GpuInfo,Price,SpotPrice,Region,AvailabilityZone\n"  # noqa: E501
ACME = f"""{SKY}\
big,H100,8.0,96.0,1024.0,"{{'Gpus': [{{'Name': 'H100', 'Count': 8}}]}}",40.0,12.0,north,north-a
big,H100,8.0,96.0,1024.0,,40.0,10.0,north,north-b
big,H100,8.0,96.0,1024.0,,32.0,0.00,south,south-a
small,H100,1.0,12.0,128.0,,6.0,,south,south-a
new,H200,8,96,1024,,48,,north,north-a
old,A100,8,96,1024,,16,,north,north-a
plain,,,4,16,,0.2,,north,north-a
unpriced,,,4,16,,,,north,north-a
"""
GRIDS = "region,carbon_intensity\nnorth,20\nsouth,500\n"
TIMES = """\
accelerator,accelerators,benchmark,minutes
NVIDIA H100-SXM5-80GB,8,toy,60
NVIDIA H100-SXM5-80GB,32,toy,15
NVIDIA H200-SXM5-141GB,8,toy,30
"""
RECORDS = """\
architecture,provider,tier,uptime_percent,failure_percent,wait_seconds,hours_run
,acme,,90,,,
H100,acme,spot,100,50,3600,9999
"""


def load(server, text, *flags):
    server.write("table.csv", text)
    return server.cli.json("hardware", "import", "table.csv", *flags)


def options(server, *flags):
    (ranking,) = server.cli.json("advise", "--limit=0", *flags)["rankings"]
    return ranking["options"]


def sets(server):
    return {each["name"]: each for each in server.cli.json("hardware", "list")["hardware"]}


def pool(name, price, **hardware):
    sizes = {"cpus": 16, "gpus": 8, "memory": "64Gi"}
    return {"name": name, **sizes, "price": {"gpuHour": price}, "hardware": hardware}


@pytest.fixture
def stocked(start_server):
    server = start_server(pools=[pool("own", 50, architecture="H100", carbonIntensity=300)])
    load(server, ACME, "--provider=acme", "--source=Acme's list", "--date=2026-05")
    load(server, GRIDS, "--provider=acme")
    load(server, TIMES)
    return server


def test_the_cheapest_and_greenest_h100_regions_of_the_public_data(server):
    if not DATA.exists():
        pytest.skip("needs the public hardware tables in DROVER_HARDWARE")
    for path in DATA.glob("*.csv"):
        server.cli("hardware", "import", path)
    assert all(each["importedAt"] for each in sets(server).values())

    with (DATA / "gcp-gpu-prices.csv").open() as file:
        machines = [row for row in csv.DictReader(file) if row["gpus"].startswith("h100")]
    with (DATA / "gcp-carbon-2024.csv").open(encoding="utf-8") as file:
        grids = {row[0]: float(row[3]) for row in list(csv.reader(file))[1:]}

    for gpus, tier, column in [(1, "on-demand", "hour"), (3, "spot", "hour_spot")]:
        prices = {}
        for row in machines:
            if int(row["gpus"].split("=")[1]) >= gpus and row[column]:
                prices[row["region"]] = min(float(row[column]), prices.get(row["region"], 1e9))
        flags = ["--architecture=H100", f"--gpus={gpus}", f"--tier={tier}", "--time=10h"]

        cheap = options(server, *flags, "--objective=cheapest")
        assert {each["region"]: float(each["cost"]) for each in cheap} == pytest.approx(
            {region: 10 * price for region, price in prices.items()}, abs=1e-4
        )
        assert {each["region"] for each in cheap if each["rank"] == 1} == {
            region for region, price in prices.items() if price == min(prices.values())
        }

        green = options(server, *flags, "--objective=greenest")
        region = min(prices.keys() & grids.keys(), key=grids.get)
        assert (green[0]["region"], green[0]["clean"]) == (region, True)
        assert green[0]["co2Grams"] == pytest.approx(gpus * 0.7 * 10 * grids[region])


def test_the_shipped_figures_advise_at_once_and_each_has_its_source(server):
    text = server.cli("advise", "-g", "8")
    best = options(server, "-g", "8")[0]

    assert (best["rank"], best["region"], best["pareto"]) == (1, "europe-north1", True)
    assert all(best[name]["sources"] for name in ("price", "speed", "watts", "carbonIntensity"))
    assert (best["maturity"]["value"], best["cost"]) == (None, None)
    for words in ("no data", "(2026-07)", "default (too small for the job)", "other than the job"):
        assert words in text
    assert "stays" in server.cli.refused("hardware", "remove", "gcp-prices")


def test_an_objective_marks_only_what_it_can_judge_and_has_no_overall_score(server):
    flags = ["-g8", "--tier=on-demand", "--region=us-central1", "--objective=fastest"]
    found = options(server, *flags)
    text = server.cli("advise", *flags)

    assert [(o["rank"], o["pareto"]) for o in found] == [(1, True), (None, None), (None, None)]
    assert {o["scores"]["overall"] for o in found} == {None}
    assert "OVERALL" not in text
    assert "Only H100-80GB has both a price and a known speed" in text


def test_a_score_that_few_options_have_does_not_unrank_the_rest(start_server):
    place = {"architecture": "H100", "provider": "gcp", "region": "us-central1"}
    server = start_server(pools=[pool(name, 30, **place) for name in ("a", "b")])
    server.cli("credit", "grant", "default", "1000")
    for name in ("a", "b"):
        server.submit("true", pools=[name]).output()

    (ranking,) = server.cli.json("advise", "--rate=credits=0.3")["rankings"]
    best = ranking["options"][0]
    assert ranking["rankedBy"] == "the overall score (performance, value, sustainability)"
    assert (best["region"], best["tier"]) == ("europe-north1", "spot")
    stressed = options(server, "--rate=credits=0.3", "--weights=maturity=2")
    assert {o["pool"] for o in stressed if o["rank"]} == {"a", "b"}

    green = options(server, "--architecture=H100", "--objective=greenest")
    alike = [o for o in green if o["region"] == "us-central1"]
    assert {o["currency"] for o in alike} == {"credits", "USD"}
    assert len({o["scores"]["sustainability"] for o in alike}) == 1


def test_a_job_is_priced_for_whole_machines_and_timed_by_benchmarks(stocked):
    flags = ["--provider=acme", "--objective=cheapest", "--time=2h", "--time-on=own", "--runs=3"]
    found = options(stocked, "-g", "2", *flags)

    assert [(o["machine"], o["region"], o["tier"], o["cost"], o["rank"]) for o in found] == [
        ("big", "north", "spot", "60.000000", 1),
        ("new", "north", "on-demand", "144.000000", 2),
        ("big", "south", "on-demand", "192.000000", 3),
        ("big", "north", "on-demand", "240.000000", 4),
        ("old", "north", "on-demand", None, None),
    ]
    assert found[0]["price"]["sources"] == [{"source": "Acme's list", "date": "2026-05"}]
    assert found[0]["co2Grams"] == pytest.approx(2 * 0.7 * 6 * 20)
    assert found[0]["otherScale"]
    assert found[-1]["watts"]["value"] is None  # That of the 80 GB card is not borrowed.

    flags = ["--provider=acme", "--tier=on-demand", "--region=north", "--benchmark=toy"]
    timed = options(stocked, "-g", "8", "--nodes=2", *flags)
    assert {o["machine"]: o["seconds"]["value"] for o in timed} == {
        "big": pytest.approx(1800),
        "new": None,
        "old": None,
    }
    assert [o["machine"] for o in options(stocked, "--cpus=2", "--provider=acme")] == ["plain"]


def test_credits_meet_a_currency_only_at_a_given_rate(stocked):
    flags = ["--architecture=H100", "--tier=on-demand", "--objective=cheapest"]
    apart = stocked.cli.json("advise", *flags)
    assert [ranking["currency"] for ranking in apart["rankings"]] == ["credits", "USD"]
    assert "no rate from credits to USD" in stocked.cli("advise", *flags, "--max-price=60")

    best, second, *_ = options(stocked, *flags, "--rate=credits=0.1")
    assert (best["pool"], best["price"]["value"], best["currency"]) == ("own", "5.000000", "USD")
    assert second["machine"] == "small"
    first, last = options(stocked, *flags, "--rate=credits=9", "--limit=1")
    assert (first["machine"], last["pool"]) == ("small", "own")


def test_the_job_may_come_from_a_file_or_a_workload_and_bad_flags_are_named(stocked):
    stocked.write("job.yaml", "{command: x, resources: {gpus: 4}, timeLimit: 30m, array: 1-10}")
    assert options(stocked, "-f", "job.yaml", "--pool=own")[0]["cost"] == "1000.000000"

    stocked.cli("credit", "grant", "default", "1000")
    job = stocked.submit("true", resources={"gpus": 2})
    job.output()
    asked = stocked.cli.json("advise", job)["request"]["job"]
    assert (asked["gpus"], asked["timeOn"]) == (2, "own")

    for flag, status, words in [
        ("--architecture=H101", 1, "did you mean H100"),
        ("--region=nort", 1, "did you mean north"),
        ("--benchmark=none", 1, "--benchmark"),
        ("--weights=speed=1", 2, "--weights: speed: unknown field"),
        ("--rate=credits=much", 2, "--rate: credits: "),
        ("--weights=value=nan", 2, "--weights"),
        ("--tier=cheap", 2, "on-demand"),
        ("--time=3", 2, "--time"),
        ("--nodes=0", 2, "--nodes"),
    ]:
        assert words in stocked.cli.refused("advise", flag, status=status), flag
    nothing = stocked.cli.attempt("advise", "-g", "64")
    assert (nothing.returncode, "No option" in nothing.stdout) == (1, True)


def test_maturity_counts_the_hardwares_failures_and_not_the_users(stocked):
    def own():
        return options(stocked, "--pools-only")[0]["maturity"]

    assert own()["value"] is None
    held = stocked.submit("true", hold=True)
    dependent = stocked.submit("exit 3", dependsOn=[{"workload": held.id}])
    held.post("resume")
    dependent.wait()
    assert "wait" not in own()["note"]
    stocked.submit("kill -SEGV $$").wait()
    assert "uptime 100%, failures 0%, wait" in own()["note"]

    job = stocked.submit(f"echo $$; {FOREVER}").wait_for_log()
    runner = int(process_status(int(job.log().split()[0]))["PPid"])
    assert runner not in (1, stocked.process.pid)
    os.kill(runner, signal.SIGKILL)
    assert job.wait()["reason"] == "NodeFailure"
    assert "failures 25%" in own()["note"]

    load(stocked, RECORDS)
    found = options(stocked, "--provider=acme", "--architecture=H100", "--region=north")
    assert {o["tier"]: o["scores"]["maturity"] for o in found} == pytest.approx(
        {"on-demand": 90, "spot": 75}
    )


def test_an_import_replaces_its_set_whole_or_changes_nothing(stocked):
    before = sets(stocked)
    assert before["acme-prices"]["notes"] == ["left out 1 row with no price"]
    for text, flags, words in [
        (ACME + "x,H100,8,1,1,,dear,,north,\n", ["--provider=acme"], 'bad.csv:10: Price: "dear"'),
        (ACME + "x,H100,8\n", ["--provider=acme"], "bad.csv:10: the row has 3 cells"),
        (ACME, [], "--provider"),
        (GRIDS + "north,21\n", [], "bad.csv:4"),
        ("region;carbon_intensity\na;2,5\nb;1.050\n", [], "decimal commas"),
        (GRIDS, ["--date=May"], "not a date"),
        (TIMES.replace("minutes", "time"), [], "no column minutes"),
        (SKY, ["--provider=acme"], "no figures"),
        ("a,b\n1,2\n", [], "no header"),
    ]:
        stocked.write("bad.csv", text)
        assert words in stocked.cli.refused("hardware", "import", "bad.csv", *flags)
    assert sets(stocked) == before

    power = load(stocked, "name,tdp_watts,memory\nA10G,24\nH200,600,141\n")
    assert (power["figures"], power["notes"][0][-6:]) == (1, "line 2")

    saved = "Prices\r\n\r\ninstance;gpus;region;hour;month_1y\r\nm;h100-80gb=1;west;2,5;1460\r\n"
    load(stocked, saved.encode("utf-16"), "--provider=acme", "--currency=EUR")
    stocked.stop()
    stocked.start()
    assert {(o["term"], o["price"]["value"]) for o in options(stocked, "--provider=acme")} == {
        ("", "2.500000"),
        ("1y", "2.000000"),
    }
    for name in ("acme-prices", "mlperf"):
        stocked.cli("hardware", "remove", name)
    assert "acme-prices" not in sets(stocked)
    assert sets(stocked)["mlperf"]["importedAt"] is None


def test_skypilots_google_catalogue_gives_gpus_and_their_hosts_one_price(server):
    rows = "a3-highgpu-1g,,,26,234,,1.25,0.25,r,r-a\n,H100,1,,,H100,9.75,2,r,r-a\n"
    made = load(server, SKY + rows + ",T4,1,,,T4,0.35,,r,r-a\n", "--provider=gcp")

    assert (made["figures"], len(made["notes"])) == (2, 2)
    assert "replaces all of the shipped set gcp-prices, which had 36 figures" in made["notes"][1]
    assert {o["price"]["value"] for o in options(server)} == {"11.000000", "2.250000"}


def test_a_machine_whose_gpus_have_no_count_is_left_out_and_counted(server):
    rows = "".join(f"big,H100,{count},96,900,,50,,r,r-a\n" for count in ("", "NaN", "0"))
    made = load(server, SKY + rows + "plain,,,96,900,,3,,r,r-a\n", "--provider=acme")

    assert made["figures"] == 1
    assert made["notes"] == ["left out 3 rows with an AcceleratorName and no AcceleratorCount"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= dict(attrs).keys()

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_keeps_text_as_text(stocked):
    markup = "<script>alert(1)</script>"
    load(stocked, ACME.replace("big", "<img src=x>"), "--provider=acme", f"--source={markup}")
    stocked.cli("advise", "-g8", "--provider=acme", "--time=100h", "--html=advice.html")
    page = Page((stocked.work / "advice.html").read_text())

    assert not page.tags & {"script", "img", "link"}
    assert not page.attributes & {"src", "href"}
    for words in (f"{markup} (undated)", "<img src=x>", "4,000.00", "Formulas", "no data"):
        assert words in page.text
