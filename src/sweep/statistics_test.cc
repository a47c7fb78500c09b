#include "sweep/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "base/testing.h"
#include "base/yaml.h"
#include "sweep/analysis.h"
#include "sweep/result_table.h"

namespace drover::sweep {
namespace {

using Numbers = std::vector<double>;
using testing::ElementsAre;
using testing::HasSubstr;

Numbers ranked(const Numbers& numbers) {
  return ranks_of(numbers, order_of(numbers));
}

/// Of a sweep whose runs from 1 on gave these texts. A run with "failed" did not complete.
ResultStatistics described(std::string_view yaml, const std::vector<std::string>& texts) {
  std::vector<std::int64_t> runs;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (texts[i] != "failed") runs.push_back(static_cast<std::int64_t>(i) + 1);
  }
  ResultSeries series("y", runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    series.set(i, texts[static_cast<std::size_t>(runs[i] - 1)]);
  }
  return Analysis(must(from_value<SweepSpec>(must(parse_yaml(yaml)))), runs).describe(series);
}

TEST(Moments, UseStudentsT) {
  const Moments moments = moments_of(Numbers{1, 2, 3, 4, 5});

  EXPECT_EQ(moments.variance, 2.5);
  EXPECT_EQ(moments.mean.value().value, 3);
  EXPECT_NEAR(moments.mean.value().high.value(), 3 + 2.776445 * std::sqrt(0.5), 1e-6);
}

TEST(Moments, HaveNoIntervalForOneNumberOrEqualOnes) {
  EXPECT_FALSE(moments_of({}).mean);
  EXPECT_FALSE(moments_of(Numbers{7}).stddev);
  EXPECT_FALSE(moments_of(Numbers{7}).mean.value().low);

  const Moments equal = moments_of(Numbers(1000, 0.1));
  EXPECT_EQ(equal.mean.value().value, 0.1);
  EXPECT_EQ(equal.stddev, 0);
  EXPECT_FALSE(equal.mean.value().low);
}

TEST(Moments, SurviveLargeNumbers) {
  EXPECT_EQ(moments_of(Numbers{1e15 + 1, 1e15 + 2, 1e15 + 3}).variance, 1);

  const Numbers huge{-1.7e308, 1.7e308, 1.7e308};
  EXPECT_FALSE(moments_of(huge).variance);
  EXPECT_FALSE(moments_of(huge).mean.value().high);
  EXPECT_EQ(percentile_of(huge, 25), 0);
  EXPECT_THAT(histogram_of(huge, huge[0], huge[2]), ElementsAre(1, 2));
}

TEST(RunningMeans, AreTheMomentsOfEachBeginning) {
  Numbers numbers{4, 4};
  for (int i = 0; i < 100'000; ++i) numbers.push_back(1e9 + std::sin(i));
  const std::vector<RunningMean> means = running_means_of(numbers);

  ASSERT_LT(means.size(), 130);
  EXPECT_EQ(means.back().runs, 100'002);
  EXPECT_FALSE(means[1].mean.low);
  for (const auto& [runs, mean] : std::span(means).subspan(2)) {
    const Moments whole = moments_of(std::span(numbers).first(static_cast<std::size_t>(runs)));
    EXPECT_NEAR(mean.value, whole.mean.value().value, 1e-5);
    EXPECT_NEAR(mean.high.value(), whole.mean.value().high.value(), 1e-5);
  }
}

TEST(Sample, IsEvenOverAGridAndKeepsItsRunsAsTheSweepGoesOn) {
  const auto sample_of = [](std::size_t runs) {
    std::vector<std::int64_t> items(runs);
    std::iota(items.begin(), items.end(), 0);
    keep_sample(items, 1000);
    return items;
  };
  std::vector<std::int64_t> sample = sample_of(1'000'000);

  ASSERT_EQ(sample.size(), 1000);
  for (const std::int64_t stride : {1, 10, 1000, 100'000}) {
    std::vector<int> counts(10);
    for (const std::int64_t run : sample) ++counts[static_cast<std::size_t>(run / stride % 10)];
    EXPECT_THAT(counts, testing::Each(testing::AllOf(testing::Gt(65), testing::Lt(135))));
  }
  std::erase_if(sample, [](std::int64_t run) { return run >= 900'000; });
  EXPECT_TRUE(std::ranges::includes(sample_of(900'000), sample));
}

TEST(Ranks, AreSharedByTiesAndSkipGaps) {
  EXPECT_THAT(ranked({5, NAN, 1, 5, 9}), ElementsAre(2.5, 0, 1, 2.5, 4));
  EXPECT_EQ(rank_correlation(ranked({1, 2, 3}), ranked({1e9, 10, 1})), -1);
  EXPECT_FALSE(rank_correlation(ranked({1, 2, 3}), ranked({4, 4, 4})));
  EXPECT_FALSE(rank_correlation(ranked({1, 2}), ranked({1, 2})));
  EXPECT_NEAR(chance_correlation(30).value(), 0.361, 1e-3);
}

TEST(CorrelationRatio, DiscountsWhatChanceWouldExplain) {
  EXPECT_EQ(correlation_ratio(Numbers{0, 1, 2, 0, 1, 2}, ranked({5, 1, 3, 5, 1, 3})), 1);
  EXPECT_EQ(correlation_ratio(Numbers{0, 0, 1, 1}, ranked({1, 3, 2, 4})), 0);
  EXPECT_FALSE(correlation_ratio(Numbers{0, 1, 2}, ranked({1, 2, 3})));
}

// For y = x + 2z + 3xz, with both uniform from -1 to 1, x's indices are 1/8 and 1/2.
TEST(SobolIndices, HaveIntervalsThatHoldNineteenTimesInTwentyWhateverTheMean) {
  std::mt19937_64 random(1);
  const auto draw = [&] { return std::ldexp(static_cast<double>(random()), -63) - 1; };
  const auto y = [](double x, double z) { return 1e6 + x + 2 * z + 3 * x * z; };
  const auto holds = [](const std::optional<Estimate>& index, double truth) {
    return index.value().low < truth && truth < index.value().high && index.value().high < 1;
  };
  int first_held = 0;
  int total_held = 0;
  for (int trial = 0; trial < 400; ++trial) {
    Numbers a(400);
    Numbers b(400);
    Numbers mixed(400);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const Numbers point{draw(), draw(), draw(), draw()};
      a[i] = y(point[0], point[1]);
      b[i] = y(point[2], point[3]);
      mixed[i] = y(point[2], point[1]);
    }
    const SobolIndices indices = sobol_indices(a, b, mixed);
    first_held += holds(indices.first_order, 0.125) ? 1 : 0;
    total_held += holds(indices.total_order, 0.5) ? 1 : 0;
  }
  EXPECT_NEAR(first_held, 380, 14);
  EXPECT_NEAR(total_held, 380, 14);
  EXPECT_FALSE(sobol_indices(Numbers{2, 2}, Numbers{2, 2}, Numbers{2, 2}).first_order);
}

TEST(Analysis, CountsEachKindOfRunWithoutANumber) {
  const ResultStatistics y =
      described("parameters: {x: {values: [1, 2, 3, 4, 5, 6, 7, 8, 9]}}",
                {"3", "", "-nan", "1e999", "2 m", "failed", "2", "1", "Inf"});

  EXPECT_THAT((std::vector{y.count, y.missing, y.non_numeric, y.non_finite}),
              ElementsAre(3, 1, 1, 3));
  EXPECT_EQ(y.lowest[0].index, 8);
  EXPECT_EQ(y.highest[0].index, 1);
  EXPECT_EQ(y.influences[0].rank_correlation, -1);
}

TEST(Analysis, KeepsSaltellisDependentRunsOutOfTheMeanAndBrokenSamplesOutOfTheIndices) {
  const ResultStatistics y = described(
      "{method: saltelli, samples: 5, parameters: {x: {values: [a, b]}, "
      "z: {distribution: uniform, min: 0, max: 1}}}",
      {"1", "3", "3", "1", "1", "3", "failed", "90", "3", "1", "1", "3", "3", "1", "nan", "90"});

  EXPECT_EQ(y.count, 14);
  EXPECT_EQ(y.sample_size, 8);
  EXPECT_EQ(y.mean.value().value, 2);
  EXPECT_EQ(y.max, 90);
  EXPECT_EQ(y.groups.value().complete, 2);
  EXPECT_EQ(y.groups.value().incomplete, 3);
  EXPECT_EQ(y.influences[0].parameter, "x");
  EXPECT_EQ(y.influences[1].total_order.value().value, 0);
}

TEST(Analysis, ThinsALargeGridWithoutFallingInStepWithIt) {
  std::vector<std::string> texts(200'000, "0");
  for (std::size_t i = 1; i < texts.size(); i += 2) texts[i] = "1";
  const ResultStatistics y =
      described("parameters: {x: {min: 1, max: 100000, step: 1}, z: {values: [0, 1]}}", texts);

  EXPECT_EQ(y.correlated_runs, 100'000);
  EXPECT_EQ(y.influences[0].rank_correlation, 1);
}

TEST(ResultColumns, HaveHeadingsOfTheirOwn) {
  const auto columns = columns_of({"x", "phase"}, {"x", "result.x", "run", "y"});
  std::vector<std::string> headings;
  headings.reserve(columns.size());
  for (const ResultColumn& column : columns) headings.push_back(column.heading);

  EXPECT_THAT(headings,
              ElementsAre("run", "phase", "reason", "exitCode", "runSeconds", "x",
                          "parameter.phase", "result.result.x", "result.x", "result.run", "y"));
  EXPECT_EQ(must(find_column(columns, "result.y")).heading, "y");
  EXPECT_THAT(error_of(find_column(columns, "exitcode")), HasSubstr("exitCode"));
}

TEST(ResultCells, KeepNumbersAndTextApart) {
  EXPECT_EQ(csv_value("-1.5e-3"), "-1.5e-3");
  EXPECT_EQ(csv_value("-1+2"), "'-1+2");
  EXPECT_EQ(csv_value("-inf"), "'-inf");

  Value list = Value::list();
  for (const char* text : {"0.10", "-.5", "+2", "3.", "1.e2", "1E+05", " 4", "007", "nan", ""}) {
    list.items.push_back(json_value(text));
  }
  EXPECT_EQ(write_json(list), R"([0.10,-0.5,2,3,100,1E+05,4,"007","nan",""])");
}

TEST(RowOrder, PutsNumbersFirstInBothDirections) {
  RowOrder order;
  std::int64_t row = 0;
  for (const char* cell : {"", "b", "10", "a", "9", "1e1"}) must(order.add(row++, cell));

  EXPECT_THAT(RowOrder(order).sorted(false), ElementsAre(4, 2, 5, 3, 1, 0));
  EXPECT_THAT(RowOrder(order).sorted(true), ElementsAre(2, 5, 4, 1, 3, 0));
}

}  // namespace
}  // namespace drover::sweep
