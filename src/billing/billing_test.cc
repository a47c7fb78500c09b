#include "base/testing.h"
#include "billing/accountant.h"
#include "billing/prices.h"

namespace drover::billing {
namespace {

using Cause = Horizon::Cause;
using testing::SizeIs;

Money credits(std::string_view text) {
  return must(parse_money(text));
}

TimePoint at(std::string_view text) {
  return must(parse_time(text));
}

TEST(Prices, EighteenGpusForAnHourAt58Cost1044) {
  const Money rate = hourly_rate({credits("58")}, {million}, {whole(18), whole(72)});

  EXPECT_EQ(format_money(cost_of(rate, 1h)), "1044.000000");
}

TEST(Prices, MatchTheExamplesOfTaiwania2) {
  EXPECT_EQ(cost_of(credits("86.10"), 41'710s), credits("997.564167"));
  EXPECT_EQ(cost_of(hourly_rate({credits("82")}, {1'050'000}, {whole(1)}), 189s),
            credits("4.52025"));
}

TEST(Prices, CountPartsOfGpusCpusAndMemory) {
  const Price price{credits("10"), credits("1"), credits("0.1")};

  EXPECT_EQ(hourly_rate(price, {500'000}, {{250}, {1500}, mebibytes(512)}), credits("2.025"));
}

TEST(Prices, LevelOffInsteadOfOverflowing) {
  const Price price{most_money, most_money, most_money};
  const Money rate =
      hourly_rate(price, {most_money.count}, {whole(million), whole(million), {1LL << 60}});

  EXPECT_EQ(rate, most_money);
  EXPECT_EQ(cost_of(rate, longest_duration, 100 * million), most_money);
}

TEST(Money, IsReadExactlyOrRefused) {
  EXPECT_EQ(credits("-0.0000010").count, -1);
  EXPECT_EQ(format_money(credits("-.5")), "-0.500000");
  EXPECT_EQ(format_money_briefly(credits("100")), "100");
  for (const char* text :
       {"", "-", ".", "1,5", "1e3", "1.2.3", "0.0000001", "1000000000001", "NaN"}) {
    EXPECT_FALSE(parse_money(text)) << text;
  }
}

class Books : public testing::Test {
 protected:
  void grant(std::string_view amount) {
    must(accountant.post({.from = std::string(issued_account),
                          .to = wallet_account("a"),
                          .amount = credits(amount),
                          .project = "a"},
                         now));
  }
  Result<std::int64_t> carve(std::string_view amount) {
    return accountant.post({.kind = EntryKind::transfer,
                            .from = wallet_account("a"),
                            .to = wallet_account("a", "ann"),
                            .amount = credits(amount),
                            .project = "a",
                            .user = "ann"},
                           now);
  }
  void run(const Payer& payer, std::string_view rate) {
    accountant.meters().start({++runs, 0}, payer, credits(rate), now);
  }

  const Payer ann{"a", "ann"};
  const Payer bob{"a", "bob"};
  TimePoint now = at("2030-01-10");
  Accountant accountant{{}};
  std::int64_t runs = 0;
};

TEST_F(Books, ASpellAcrossMonthsAndBothClockChangesIsChargedExactly) {
  const Spell spell{.payer = ann,
                    .rate = credits("0.000007"),
                    .start = at("2030-03-30T12:00:00.001+01:00"),
                    .end = at("2030-10-28T12:00:00+01:00")};
  accountant.charge(spell);

  EXPECT_THAT(accountant.take_postings().ledger, SizeIs(8));
  EXPECT_EQ(accountant.wallet("a", "", now).posted, Money{-7LL * 24 * 212});
}

TEST_F(Books, CreditLastsAsLongAsAllThatDrawsOnItAllows) {
  EXPECT_EQ(accountant.horizon(ann, now).at, now);
  grant("30");
  EXPECT_EQ(accountant.horizon(ann, now).at, TimePoint::max());
  run(ann, "10");
  now += 1h;
  run(bob, "30");
  EXPECT_EQ(accountant.horizon(ann, now).at, now + 30min);

  accountant.set_funding({{.project = "a", .overdraft = credits("20")}});
  EXPECT_EQ(accountant.horizon(bob, now).at, now + 1h);
}

TEST_F(Books, AMemberWithASubWalletDrawsOnNothingElse) {
  grant("100");
  accountant.set_funding({{.project = "a", .overdraft = credits("99"), .sub_wallets = {"ann"}}});
  EXPECT_THAT(error_of(carve("101")), testing::StartsWith("amount: 101 is more than"));
  must(carve("10"));
  run(ann, "10");

  EXPECT_EQ(accountant.horizon(ann, now + 1h).at, now + 1h);
  EXPECT_EQ(accountant.horizon(ann, now).cause, Cause::sub_wallet);
  EXPECT_EQ(accountant.horizon(bob, now + 1h).at, TimePoint::max());
}

TEST_F(Books, ABudgetBeginsAfreshEachMonthEvenInTheMiddleOfARun) {
  grant("10000");
  accountant.set_funding({{.project = "a", .monthly_budget = credits("48")}});
  accountant.charge({.payer = bob, .rate = credits("1"), .start = now, .end = now + 24h});
  now = at("2030-01-31T12:00:00Z");
  run(ann, "1");
  EXPECT_EQ(accountant.horizon(ann, now).at, now + 10'000h - 24h);

  const Horizon next = accountant.horizon(ann, at("2030-02-01"));
  EXPECT_EQ(next.at, at("2030-02-03"));
  EXPECT_EQ(next.cause, Cause::budget);
}

TEST_F(Books, AMembersBudgetBindsOnlyThatMember) {
  grant("100");
  accountant.set_funding({{.project = "a", .member_budgets = {{"ann", credits("1")}}}});
  accountant.charge({.payer = ann, .rate = credits("1"), .start = now - 1h, .end = now});

  EXPECT_EQ(accountant.horizon(ann, now).cause, Cause::member_budget);
  EXPECT_EQ(accountant.horizon(bob, now).at, TimePoint::max());
}

}  // namespace
}  // namespace drover::billing
