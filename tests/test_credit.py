"""Prices, wallets, budgets, statements and usage, through a real server."""

import contextlib
import csv
import io
import json
import os
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

import pytest

from harness import FOREVER, UNTIL_RELEASED, Workload, is_alive, outcome, wait_until

# For an hour of a GPU, so that it costs one credit a second.
PRICE = 3600
PLENTY = 1_000_000
OUT_OF_CREDIT = ("Stopped", "OutOfCredit")


def set_price(server, price=PRICE, gpus=4, more_pools=(), **settings):
    pool = {"name": "default", "cpus": 32, "gpus": gpus, "price": {"gpuHour": price}}
    return server.configure(pools=[pool, *more_pools], **settings)


@pytest.fixture
def start_centre(new_server):
    def start(env=None, **settings):
        server = set_price(new_server(env=env), **settings).start()
        server.cli("project", "create", "a")
        return server

    return start


@pytest.fixture
def server(start_centre):
    return start_centre()


@pytest.fixture
def members(server, accounts):
    """The CLIs of two members of project a, which has plenty of credit."""
    for account in accounts:
        server.cli_as(account)("list")
        server.cli("project", "add-member", "a", account)
    grant(server, PLENTY)
    return [server.cli_as(account) for account in accounts]


def grant(server, amount):
    server.cli("credit", "grant", "a", amount)


def submit(server, command=FOREVER, gpus=1, **spec):
    return server.submit(command, **{"project": "a", "resources": {"gpus": gpus}, **spec})


def submit_as(server, cli, command=FOREVER):
    return server.submit_by_cli("-p", "a", "-g", 1, "--", "sh", "-c", command, cli=cli)


def credit(server):
    return server.cli.json("credit", "balance", "a")


def balance(server):
    return Decimal(credit(server)["balance"])


def statement(server, **query):
    return server.api.get("projects/a/credit/statement", **query)


def charges(server):
    return [entry for entry in statement(server)["entries"] if entry["kind"] == "charge"]


def cost_of(attempt, rate=PRICE):
    start, end = (datetime.fromisoformat(attempt[key]) for key in ("startedAt", "finishedAt"))
    exact = Decimal(rate) * ((end - start) // timedelta(milliseconds=1)) / 3_600_000
    return exact.quantize(Decimal("0.000001"), ROUND_HALF_UP)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_work_is_charged_from_its_start_to_its_end_and_waiting_is_free(server):
    grant(server, PLENTY)
    first = submit(server, UNTIL_RELEASED, gpus=4).wait_for_log()
    second = submit(server, "sleep 0.1", gpus=2)
    wait_until(lambda: balance(server) < PLENTY and Decimal(first.get()["cost"]), "accrual")
    assert (second.get()["cost"], charges(server)) == ("0.000000", [])
    assert [each["id"] for each in server.list(filterBy="cost>0")] == [first.id]
    first.release()

    costs = [cost_of(first.wait(), 4 * PRICE), cost_of(second.wait(), 2 * PRICE)]
    assert [Decimal(job.get()["cost"]) for job in (first, second)] == costs
    assert [Decimal(entry["amount"]) for entry in charges(server)] == costs
    assert credit(server)["balance"] == f"{PLENTY - sum(costs):.6f}"
    assert Decimal(credit(server)["spentThisMonth"]) == sum(costs)
    assert [Decimal(each["cost"]) for each in server.list(sortBy="cost")] == sorted(costs)
    for command in (["get", first], ["why", first], ["list"]):
        assert f"{costs[0].normalize():f}" in server.cli(*command)


def test_a_dry_run_gives_the_most_that_it_can_cost(start_centre):
    queues = [{"name": "day"}, {"name": "night", "priceFactor": 0.5}]
    server = start_centre(price=58, gpus=18, queues=queues)
    grant(server, 1)

    def costs(*flags):
        report = json.loads(try_it("--json", *flags))
        return report["hourlyCost"], report["maxCost"]

    def try_it(*flags):
        return server.cli("submit", "--dry-run", "-p", "a", "-g", 18, *flags, "--", "true")

    hour = ("--time-limit", "59m", "--grace-period", "1m")
    assert costs(*hour) == ("1044.000000", "1044.000000")
    assert costs(*hour, "--queue", "night") == ("522.000000", "522.000000")
    assert costs(*hour, "--retries", 1, "--array", "1-3") == ("1044.000000", "6264.000000")
    assert costs() == ("1044.000000", None)
    assert "1044" in try_it()
    assert "no time limit" in try_it()


def test_every_user_can_read_the_price_list(start_centre, accounts):
    server = start_centre(price=86.1, queues=[{"name": "night", "priceFactor": 0.5}])
    cli = server.cli_as(accounts[0])

    assert cli.json("pool", "list")["pools"][0]["price"]["gpuHour"] == "86.100000"
    assert "86.1" in cli("pool", "list")
    assert "0.5 times" in cli("queue", "list")


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"price": -1}, "pools[0].price.gpuHour"),
        ({"price": 10**10}, "pools[0].price.gpuHour"),
        ({"price": "cheap"}, "pools[0].price.gpuHour"),
        ({"queues": [{"name": "q", "priceFactor": -0.5}]}, "queues[0].priceFactor"),
        ({"queues": [{"name": "q", "priceFactor": 1001}]}, "queues[0].priceFactor"),
        ({"credit": {"warnBefore": "-1h"}}, "credit.warnBefore"),
        ({"credit": {"warnBefore": "400d"}}, "credit.warnBefore"),
    ],
)
def test_a_price_that_makes_no_sense_is_refused_by_its_key(offline, settings, field):
    assert field in set_price(offline, **settings).cli.refused("server")


def test_work_is_warned_then_stopped_and_goes_on_after_a_grant(server):
    assert "project a has no credit left" in server.cli.refused(
        "submit", "-p", "a", "-g", 1, "--", "true"
    )
    grant(server, 1000)
    saves = "[ -e saved ] && exit; trap 'touch saved; exit' TERM; echo ready; sleep 1000 & wait"
    job = submit(server, saves, gpus=4).wait_for_log()
    waiting = submit(server, "true")
    wait_until(lambda: job.get("events", search="CreditLow")["total"], "the warning")
    assert job.get()["phase"] == "Running"
    assert credit(server)["lastsUntil"]
    server.cli("credit", "withdraw", "a", balance(server) - 20)

    assert outcome(job.wait())[:2] == OUT_OF_CREDIT
    assert job.get("events", search="CreditLow")["total"] == 1
    assert outcome(waiting.get())[:2] == ("Pending", "OutOfCredit")
    assert "no credit left" in server.cli("why", waiting)
    assert "no credit left" in server.cli.refused("resume", job)
    assert not credit(server)["canSpend"]

    grant(server, PLENTY)
    assert waiting.wait()["phase"] == "Completed"
    server.cli("resume", job)
    assert job.wait()["phase"] == "Completed"


def test_twenty_jobs_overdraw_a_wallet_by_little_more_than_their_grace_periods(start_centre):
    server = start_centre(gpus=20)
    grant(server, PLENTY)
    jobs = [submit(server, f"trap '' TERM; {FOREVER}", gracePeriod="1s") for _ in range(20)]
    for job in jobs:
        job.wait_for_log()
    server.cli("credit", "withdraw", "a", balance(server) - 40)

    assert {outcome(job.wait()) for job in jobs} == {(*OUT_OF_CREDIT, 137)}
    assert -20 * (1 + 2) <= balance(server) < 0


def test_a_long_grace_period_cannot_put_off_the_stop(server):
    grant(server, 1)

    assert "over the 10m" in server.cli.refused(
        "submit", "-p", "a", "-g", 1, "--grace-period", "30d", "--", "true"
    )


def test_an_array_is_stopped_as_a_whole_and_resumed(server):
    grant(server, 1)
    job = submit(server, "[ -e go ] || exec sleep 1000", array="1-6")
    assert outcome(job.wait())[:2] == OUT_OF_CREDIT
    server.write("go", "")
    grant(server, PLENTY)
    server.cli("resume", job)

    assert job.wait()["runs"]["completed"] == 6
    assert Decimal(job.get()["cost"]) == Decimal(statement(server)["charged"])
    own = Decimal(job.run(1).get()["cost"])
    assert Decimal(server.cli.json("credit", "refund", job.run(1))["amount"]) == own
    assert "0 is left" in server.cli.refused("credit", "refund", job.run(1))


def test_what_is_free_needs_no_credit(start_centre):
    server = start_centre(more_pools=[{"name": "free", "cpus": 2, "gpus": 1}])

    assert submit(server, "true", gpus=0).wait()["phase"] == "Completed"
    report = submit(server, "true").wait()
    assert (report["phase"], report["pool"], report["cost"]) == ("Completed", "free", "0.000000")
    assert "no credit" in server.cli.refused("submit", "-p", "a", "-g", 2, "--", "true")
    assert server.api.get("usage", groupBy="project")["usage"][0]["attempts"] == 2


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        (["--monthly-budget", "0.3"], "project a has spent the monthly budget of 0.3"),
        (["--ends-at", "2020-01-01"], "project a ended at 2020-01-01"),
    ],
)
def test_a_budget_or_an_end_stops_work_that_has_credit(server, terms, cause):
    grant(server, PLENTY)
    job = submit(server)
    server.cli("credit", "update", "a", *terms)

    assert outcome(job.wait())[:2] == OUT_OF_CREDIT
    assert cause in job.get()["message"]
    assert cause in server.cli.refused("resume", job)
    server.cli("credit", "update", "a", terms[0], "none")
    server.cli("resume", job)
    job.wait_for("Running")


def test_an_overdraft_lets_the_wallet_go_that_far_below_zero(server):
    server.cli("credit", "update", "a", "--overdraft", "0.5")

    assert outcome(submit(server).wait())[:2] == OUT_OF_CREDIT
    assert balance(server) <= Decimal("-0.5")
    assert "owes" in server.cli.refused("project", "delete", "a")
    grant(server, -balance(server))
    server.cli("project", "delete", "a")
    assert statement(server)["total"] == 2


def test_a_members_budget_binds_only_that_member(server, members, accounts):
    server.cli("credit", "update", "a", "--user", accounts[0], "--monthly-budget", "0.3")
    bound, free = (submit_as(server, cli) for cli in members)

    assert outcome(bound.wait())[:2] == OUT_OF_CREDIT
    free.wait_for("Running")
    assert [len(cli.json("credit", "balance", "a")["members"]) for cli in members] == [1, 0]


def test_a_sub_wallet_is_all_that_its_member_has_until_it_is_closed(server, members, accounts):
    user = accounts[0]
    assert "more than" in server.cli.refused("credit", "transfer", "a", PLENTY + 1, "--to", user)
    assert credit(server)["members"] == []
    server.cli("credit", "transfer", "a", 10, "--to", user)
    assert "more than" in server.cli.refused("credit", "transfer", "a", 11, "--from", user)
    server.cli("credit", "transfer", "a", "9.5", "--from", user)

    job = submit_as(server, members[0])
    report = job.wait()
    assert outcome(report)[:2] == OUT_OF_CREDIT
    assert balance(server) == PLENTY - Decimal("0.5")
    left = Decimal("0.5") - cost_of(report)
    assert Decimal(credit(server)["members"][0]["balance"]) == left <= 0
    assert Decimal(members[0].json("credit", "statement", "a")["closingBalance"]) == left
    assert Decimal(statement(server)["closingBalance"]) == PLENTY - cost_of(report)
    assert server.cli.json("credit", "refund", job, "0.000001")["to"] == f"project:a/{user}"

    server.cli("credit", "close", "a", user)
    assert credit(server)["members"] == []
    assert server.cli.json("credit", "refund", job)["to"] == "project:a"
    assert balance(server) == PLENTY
    members[0]("resume", job)


def test_the_project_pays_for_a_member_who_is_removed_in_the_middle_of_a_run(
    server, members, accounts
):
    server.cli("credit", "transfer", "a", 5000, "--to", accounts[0])
    job = submit_as(server, members[0], UNTIL_RELEASED).wait_for_log()
    server.cli("project", "remove-member", "a", accounts[0])
    job.release()

    report = job.wait()
    assert report["phase"] == "Completed"
    assert balance(server) == PLENTY - cost_of(report)
    assert [(each["from"], each["user"]) for each in charges(server)] == [
        ("project:a", accounts[0])
    ]


def test_a_member_sees_only_their_own_and_changes_nothing(server, members, accounts):
    server.cli("project", "create", "hidden")
    server.cli("credit", "grant", "hidden", 777)
    submit(server, "true", project="hidden").wait()
    jobs = [submit_as(server, cli, "sleep 0.01") for cli in members]
    server.wait_until_idle()
    cli = members[0]

    assert [each["project"] for each in cli.json("credit", "list")["projects"]] == ["a", "default"]
    entries = cli.json("credit", "statement", "a")["entries"]
    assert [entry["workload"] for entry in entries] == [jobs[0].id]
    assert len(rows_of(cli("credit", "statement", "a", "--csv"))) == 1
    assert [(row["project"], row["user"]) for row in rows_of(cli("usage", "--csv"))] == [
        ("a", accounts[0])
    ]
    for command in (["credit", "balance"], ["credit", "statement"], ["usage", "--project"]):
        real, absent = (cli.refused(*command, name) for name in ("hidden", "hiddem"))
        assert real == absent.replace("hiddem", "hidden")
    for command in (
        ["credit", "statement", "a", "--user", accounts[1]],
        ["usage", "--user", accounts[1]],
        ["credit", "grant", "a", 1],
        ["credit", "withdraw", "a", 1],
        ["credit", "refund", jobs[0]],
        ["credit", "transfer", "a", 1, "--to", accounts[0]],
        ["credit", "close", "a", accounts[0]],
        ["credit", "update", "a", "--overdraft", 1],
    ):
        assert "administrator" in cli.refused(*command)


def test_refunds_that_race_never_come_to_more_than_was_charged(server):
    grant(server, PLENTY)
    job = submit(server, "sleep 0.1")
    cost = cost_of(job.wait())

    def refund(_):
        return server.api.request("POST", f"{job.route}/refund", {"amount": str(cost / 4)}).status

    with ThreadPoolExecutor(16) as clients:
        assert sorted(clients.map(refund, range(16))) == [201] * 4 + [409] * 12
    assert balance(server) == PLENTY


def test_a_repeated_request_moves_money_once_even_across_a_crash(server):
    def send(amount=5):
        route, key = "projects/a/credit/grant", {"Idempotency-Key": "invoice-1"}
        return server.api.request("POST", route, {"amount": amount}, key)

    with ThreadPoolExecutor(8) as clients:
        assert {reply.json["id"] for reply in clients.map(send, [5] * 8)} == {1}
    server.kill()
    server.start()
    assert (send().status, send().json["id"]) == (201, 1)
    assert send(6).refusal == (409, "Conflict")
    for _ in range(2):
        server.cli("credit", "withdraw", "a", 2, "--idempotency-key", "k")
    assert balance(server) == 3


@pytest.mark.parametrize(
    ("method", "route", "body", "field"),
    [
        *[
            ("POST", "/grant", {"amount": amount}, "amount")
            for amount in (None, 0, -1, "1e3", "0.0000001", "NaN", 10**13, [1])
        ],
        ("POST", "/grant", {"amount": 1, "note": "a\nb"}, "note"),
        ("POST", "/grant", {"amount": 1, "user": "ann"}, "user"),
        ("POST", "/withdraw", {"amount": 11}, "amount"),
        ("POST", "/transfer", {"amount": 1, "to": "stranger"}, "to"),
        ("POST", "/transfer", {"amount": 1, "to": ""}, "to"),
        ("PATCH", "", {"overdraft": -1}, "overdraft"),
        ("PATCH", "", {"memberBudgets": {"stranger": 1}}, "memberBudgets.stranger"),
        ("PATCH", "", {"endsAt": "soon"}, "endsAt"),
        ("GET", "/statement?month=2026-13", None, "month"),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(server, method, route, body, field):
    grant(server, 10)
    before = credit(server)

    assert server.api.request(method, f"projects/a/credit{route}", body).error["field"] == field
    assert credit(server) == before


def test_a_cancelled_job_is_charged_once_and_no_more_after_a_restart(server):
    grant(server, PLENTY)
    job = submit(server).wait_for_log()
    job.post("stop")
    server.kill()
    server.start()
    cost = cost_of(job.wait())
    server.kill()
    server.start()
    server.cli("stop", job)

    assert [Decimal(entry["amount"]) for entry in charges(server)] == [cost]
    assert balance(server) == PLENTY - cost


def test_a_job_that_ends_while_the_server_is_down_pays_up_to_its_true_end(server):
    grant(server, PLENTY)
    job = submit(server, UNTIL_RELEASED).wait_for_log()
    pid = int(job.wait_for("Running")["engineId"])
    server.kill()
    job.release()
    wait_until(lambda: not is_alive(pid), "its end")
    time.sleep(1)  # The outage, which must be free.
    back = time.time()
    server.start()

    report = job.wait()
    assert datetime.fromisoformat(report["finishedAt"]).timestamp() < back
    assert balance(server) == PLENTY - cost_of(report)


def test_a_failed_launch_is_free(server):
    grant(server, 10)

    assert submit(server, ["no-such-program"]).wait()["reason"] == "LaunchFailure"
    assert (balance(server), charges(server)) == (10, [])


def test_the_zones_of_server_job_and_client_change_no_charge(start_centre):
    server = start_centre(env={"TZ": "Pacific/Kiritimati"})
    grant(server, PLENTY)
    report = submit(server, "sleep 0.1", env={"TZ": "Europe/Berlin"}).wait()
    text = server.cli("credit", "statement", "a", "--csv", env={"TZ": "America/Los_Angeles"})

    row = rows_of(text)[1]
    assert (row["at"], row["until"]) == (report["startedAt"], report["finishedAt"])
    assert Decimal(row["amount"]) == cost_of(report)


def test_every_charge_is_rate_times_run_time_whatever_happens(server):
    seed = int(os.environ.get("DROVER_TEST_SEED") or random.randrange(2**32))
    print(f"DROVER_TEST_SEED={seed}")
    chance = random.Random(seed)
    grant(server, PLENTY)
    jobs, prices = [], [(0.0, time.time(), Decimal(PRICE))]

    # A reload returns before the control loop has the new price, and a question waits for that.
    def change_price():
        price, began = Decimal(chance.randrange(10**8, 10**10)) / 10**6, time.time()
        set_price(server, str(price)).cli("reload")
        credit(server)
        prices.append((began, time.time(), price))

    def crash():
        server.kill()
        time.sleep(chance.uniform(0, 0.2))
        server.start()

    def add_job():
        kind = chance.choice([{"type": "training"}, {"priority": "high"}])
        jobs.append(submit(server, f"sleep {chance.uniform(0, 0.4)}", chance.randint(1, 3), **kind))

    def tell_one():
        chance.choice(jobs[-8:]).post(chance.choice(["stop", "restart"]))

    jobs.append(submit(server, gpus=4, type="training").wait_for_log())
    jobs.append(submit(server, "true", priority="high"))
    jobs[0].wait_for("Running", attempt=2)
    for action in chance.choices([add_job, tell_one, change_price, crash], [5, 2, 1, 1], k=150):
        action()
        time.sleep(chance.uniform(0, 0.1))  # It chooses the moment; nothing waits on it.
    jobs[0].post("stop")
    server.wait_until_idle()

    entries = charges(server)
    for job in jobs:
        for pod in job.get("pods")["pods"]:
            key = (job.id, pod["attempt"])
            own = [each for each in entries if (each["workload"], each["attempt"]) == key]
            if not pod["startedAt"] or not cost_of(pod):
                assert own == []
                continue
            rate = Decimal(own[0]["rate"])
            assert sum(Decimal(each["amount"]) for each in own) == cost_of(pod, rate)
            placed = next(
                datetime.fromisoformat(event["createdAt"]).timestamp()
                for event in job.get("history")["history"]
                if (event["phase"], event["attempt"]) == ("Initializing", pod["attempt"])
            )
            ends = [settled for _, settled, _ in prices[1:]] + [time.time()]
            assert rate / len(pod["gpus"]) in [
                price
                for (began, _, price), end in zip(prices, ends, strict=True)
                if began - 0.001 <= placed <= end
            ]
    spent = sum(Decimal(each["amount"]) for each in entries)
    assert len(entries) > 20
    assert spent == PLENTY - balance(server) == sum(Decimal(job.get()["cost"]) for job in jobs)
    assert spent == Decimal(server.api.get("usage", groupBy="project")["usage"][0]["cost"])
    server.stop()
    assert "the ledger balances" in server.cli.attempt("doctor").stdout


def test_a_statement_is_paged_and_its_export_is_whole(server):
    with ThreadPoolExecutor(8) as clients:
        route = "projects/a/credit/grant"
        list(clients.map(lambda _: server.api.post(route, {"amount": 1}), range(1100)))
    server.cli("credit", "withdraw", "a", 100)

    page = statement(server, limit=2, offset=1099)
    assert [entry["kind"] for entry in page["entries"]] == ["grant", "withdrawal"]
    assert (page["total"], page["granted"]) == (1101, "1100.000000")
    for month, held in (("2001-01", "0.000000"), ("2200-01", "1000.000000")):
        other = server.cli.json("credit", "statement", "a", "--month", month)
        assert (other["openingBalance"], other["closingBalance"], other["total"]) == (held, held, 0)
    rows = rows_of(server.cli("credit", "statement", "a", "--csv"))
    assert [int(row["id"]) for row in rows] == list(range(1, 1102))
    assert sum(Decimal(row["change"]) for row in rows) == 1000


@pytest.mark.parametrize("note", ['=HYPERLINK("x","y")', "+1", "-1", "@SUM(A1)"])
def test_a_cell_that_begins_like_a_formula_opens_as_text(server, note):
    server.cli("credit", "grant", "a", 1, f"--note={note}")

    assert rows_of(server.cli("credit", "statement", "a", "--csv"))[0]["note"] == f"'{note}"


def test_usage_is_summed_up_by_any_keys(server, members, accounts):
    jobs = [submit_as(server, cli, "sleep 0.05") for cli in (*members, members[0])]
    costs = [cost_of(job.wait()) for job in jobs]
    server.submit("true").wait()

    by_user = server.cli.json("usage", "--by", "user", "-p", "a")["usage"]
    assert {row["user"]: (row["attempts"], Decimal(row["cost"])) for row in by_user} == {
        accounts[0]: (2, costs[0] + costs[2]),
        accounts[1]: (1, costs[1]),
    }
    rows = rows_of(server.cli("usage", "--by", "pool,project", "--csv"))
    assert list(rows[0])[:3] == ["pool", "project", "attempts"]
    assert [(row["project"], row["attempts"]) for row in rows] == [("a", "3"), ("default", "1")]
    assert float(rows[0]["gpuHours"]) == pytest.approx(float(sum(costs)) / PRICE, abs=1e-6)
    assert server.cli.json("usage", "--month", "2001-01")["total"] == 0
    assert "project" in server.cli.refused("usage", "--by", "projet", status=2)


def test_a_backup_has_the_ledger_and_the_budgets(server, new_server, sandbox):
    grant(server, PLENTY)
    server.cli("credit", "update", "a", "--monthly-budget", 5000)
    job = submit(server, "sleep 0.05")
    job.wait()
    server.cli("backup", sandbox / "backup.tar.gz")
    restored = new_server()
    restored.cli("restore", sandbox / "backup.tar.gz")
    restored.start()

    assert (credit(restored), statement(restored)) == (credit(server), statement(server))
    assert Workload(restored, job.id).post("refund")["balance"] == f"{PLENTY}.000000"


def test_doctor_finds_a_balance_that_its_ledger_does_not_explain(server):
    grant(server, 10)
    server.stop()
    with contextlib.closing(sqlite3.connect(server.home / "store/drover.db")) as database:
        with pytest.raises(sqlite3.IntegrityError, match="only grows"):
            database.execute("DELETE FROM ledger")
        database.execute("UPDATE balances SET amount = amount + 1 WHERE account = 'project:a'")
        database.commit()

    assert "differs from its ledger by 0.000001" in server.cli.attempt("doctor").stdout
