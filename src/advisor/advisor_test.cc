#include "advisor/advisor.h"

#include <gmock/gmock.h>

#include "advisor/devices.h"
#include "advisor/options.h"
#include "advisor/wording.h"

namespace drover::advisor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

bool are_same(std::string_view a, std::string_view b) {
  return Device::named(a).is_same_as(Device::named(b));
}

Pool pool(std::string name, std::string architecture, std::int64_t price,
          std::optional<double> grid = {}, std::optional<double> watts = {}) {
  return {std::move(name),
          {.architecture = std::move(architecture), .gpu_watts = watts, .carbon_intensity = grid},
          {price * million}};
}

/// At 8 GPUs, "fast" takes half the time of "slow".
Evidence benchmarks() {
  HardwareSet set{{.source = "bench", .date = "2025"}};
  set.benchmarks = {{"b", "fast", 2, 40}, {"b", "fast", 8, 10}, {"b", "fast", 32, 5},
                    {"b", "slow", 8, 19}, {"b", "slow", 8, 20}, {"b", "slow", 8, 90}};
  return {{set}};
}

MeasuredRun measured(std::string name, Duration time) {
  return {.benchmark = "mine", .pool = std::move(name), .gpus = whole(8), .run_time = time};
}

AdviceRequest gpus(std::int64_t count) {
  return {.job = {.gpus = whole(count)}};
}

std::map<std::string, HardwareOption> by_pool(const AdviceRequest& request,
                                              const std::vector<Pool>& pools,
                                              const Evidence& evidence) {
  const HardwareAdvice advice = advise(request, pools, evidence).value();
  std::map<std::string, HardwareOption> options;
  for (const HardwareOption& option : advice.rankings.at(0).options) options[option.pool] = option;
  return options;
}

TEST(Device, KnowsOneCardUnderEachSourcesName) {
  for (const char* name : {"h100-80gb", "H100 SXM", "NVIDIA H100-SXM5-80GB",
                           "NVIDIA H100 80GB HBM3", "h100-80gb-mega"}) {
    EXPECT_TRUE(are_same("H100", name)) << name;
  }
  EXPECT_TRUE(are_same("B200", "NVIDIA Blackwell GPU (B200-SXM-180GB)"));
  EXPECT_TRUE(are_same("MI300X", "AMD Instinct MI300X 192GB HBM3"));
  EXPECT_TRUE(are_same("RTX4090", "NVIDIA GeForce RTX 4090"));
  EXPECT_TRUE(are_same("A100-80GB", "A100 SXM4 80 GB"));
}

TEST(Device, KeepsOtherCardsApart) {
  EXPECT_FALSE(are_same("H100", "H100 NVL"));
  EXPECT_FALSE(are_same("H100", "NVIDIA H100 PCIe"));
  EXPECT_FALSE(are_same("A100-40GB", "A100 SXM4 80 GB"));
  EXPECT_FALSE(are_same("A100", "A100-80GB"));
  EXPECT_FALSE(are_same("A100-40GB", "NVIDIA A100-SXM4-40GB MIG 1g.5gb"));
  EXPECT_FALSE(are_same("B200", "GB200"));
  EXPECT_FALSE(are_same("L4", "L40S"));
  EXPECT_FALSE(are_same("", "NVIDIA"));
  EXPECT_TRUE(Device::named("a100").admits(Device::named("A100-PCIE-40GB")));
  EXPECT_FALSE(Device::named("A100-80GB").admits(Device::named("A100")));
}

TEST(Performance, InterpolatesTimesAndNeverExtrapolatesThem) {
  AdviceRequest request = gpus(4);
  request.benchmark = "b";
  auto options = by_pool(request, {pool("f", "fast", 1), pool("s", "slow", 1)}, benchmarks());

  EXPECT_DOUBLE_EQ(options["f"].seconds.value.value_or(0), 20 * 60);
  EXPECT_FALSE(options["f"].other_scale);
  EXPECT_EQ(options["s"].seconds.value, std::nullopt);
  EXPECT_TRUE(options["s"].other_scale);
  EXPECT_EQ(options["s"].scores.performance, 50);
}

TEST(Performance, MeasurementsReplaceBenchmarksAndScaleTheTime) {
  Evidence evidence = benchmarks();
  evidence.measurements = {measured("f", 40s), measured("s", 10s)};
  AdviceRequest request = gpus(8);
  request.job.time = 2h;
  request.job.time_on = "f";
  request.job.runs = 10;
  auto options = by_pool(request, {pool("f", "fast", 3), pool("s", "slow", 2, 100, 500)}, evidence);

  EXPECT_NEAR(options["f"].scores.performance.value_or(0), 25, 1e-9);
  EXPECT_EQ(options["s"].speed.sources.at(0).source, "Measured at this site");
  EXPECT_EQ(options["f"].cost, Money{60 * million});
  EXPECT_EQ(options["s"].cost, Money{10 * million});
  EXPECT_NEAR(options["s"].co2_grams.value_or(0), 4 * 100 * 5, 1e-6);
}

TEST(Scores, AMissingFigureNeitherWinsNorCountsAsZero) {
  const std::vector pools{pool("dark", "fast", 1), pool("dirty", "fast", 2, 500, 100),
                          pool("clean", "slow", 2, 50, 100), pool("beaten", "slow", 3, 500, 100)};
  auto options = by_pool(gpus(8), pools, benchmarks());

  EXPECT_EQ(options["dark"].scores.sustainability, std::nullopt);
  EXPECT_EQ(options["dark"].scores.overall, std::nullopt);
  EXPECT_EQ(options["dark"].rank, std::nullopt);
  EXPECT_EQ(options["dark"].pareto, std::nullopt);
  EXPECT_NEAR(options["dirty"].scores.overall.value_or(0), (100 + 50 + 10) / 3.0, 1e-9);
  EXPECT_NEAR(options["clean"].scores.overall.value_or(0), (50 + 25 + 100) / 3.0, 1e-9);
  EXPECT_EQ(options["clean"].rank, 1);
  EXPECT_EQ(options["dirty"].pareto, true);
  EXPECT_EQ(options["beaten"].pareto, false);

  AdviceRequest request = gpus(8);
  request.weights.sustainability = 0;
  EXPECT_EQ(by_pool(request, pools, benchmarks())["dark"].rank, 1);
}

TEST(Scores, MaturityIsTheMeanOfWhatIsKnown) {
  EXPECT_EQ(maturity_of({}), std::nullopt);
  EXPECT_EQ(maturity_of({.wait_seconds = 3600}), 50);
  EXPECT_NEAR(
      maturity_of({.uptime = 0.9, .wait_seconds = 0, .failure_rate = 0.2, .hours = 99}).value_or(0),
      100 * (0.9 + 1 + 0.8 + 0.5) / 4, 1e-9);
}

TEST(OrderPools, GoesByWhatAllPoolsHaveAndSaysWhy) {
  const std::vector pools{pool("unknown", "", 1), pool("dirty", "", 1, 600, 1),
                          pool("clean", "", 2, 20), pool("dear", "", 9, 1)};
  const PoolPolicy policy{.objective = Objective::greenest, .max_price = Money{5 * million}};
  const PoolRanking ranking = order_pools(policy, gpus(1).job, pools, {}).value();

  EXPECT_THAT(ranking.pools, ElementsAre("clean", "dirty", "unknown"));
  EXPECT_EQ(ranking.why,
            "The greenest first, by the grid's carbon intensity: clean (20 g/kWh), dirty (600 "
            "g/kWh), unknown (no data); not dear (its price of 9.00 is over 5.00).");
  EXPECT_THAT(order_pools({.pools = {"dear", "gone", "dirty"}}, {}, pools, {}).value().pools,
              ElementsAre("dear", "dirty"));
  EXPECT_THAT(order_pools({.min_maturity = 1}, {}, pools, {}).error().message,
              HasSubstr("unknown (no data on its maturity)"));
}

TEST(Wording, RoundsForPeople) {
  EXPECT_EQ(money_text(Money{1'234'567'891'000}), "1,234,567.89");
  EXPECT_EQ(money_text(Money{1500}), "0.0015");
  EXPECT_EQ(mass_text(15'288), "15.3 kg");
  EXPECT_EQ(time_text(5410), "1h30m");
}

}  // namespace
}  // namespace drover::advisor
