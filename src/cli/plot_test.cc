#include "cli/plot.h"

#include <span>

#include "base/testing.h"
#include "cli/amounts.h"

namespace drover::cli {
namespace {

MetricsReport report_of(const std::vector<double>& values) {
  MetricsReport report{.end = TimePoint(1s * std::ssize(values)), .step_seconds = 1};
  Measurement& line = report.measurements.emplace_back(
      Measurement{.chart = "c", .title = "A rather long title\x1b[2J", .unit = MetricUnit::watts});
  TimePoint time;
  for (const double value : values) {
    time += 1s;
    if (value >= 0) line.values.push_back({time, value});
  }
  return report;
}

TEST(Plot, DrawsAxesAndLeavesAGapOpen) {
  const auto text = plot(report_of({200, -1, 100, -1}), {.id = "c", .title = "Power"}, {31, 3});

  EXPECT_THAT(std::span(text).first(5),
              testing::ElementsAre("Power", "    200W |******", "    100W |          ******",
                                   "      0W |", "         +---------------------"));
}

TEST(Plot, FitsAnyWidthWhateverTheValues) {
  for (const double value : {0.0, 1e-300, 0.0004, 999.9, 123456.0, 1e300}) {
    for (std::size_t width = 24; width < 130; ++width) {
      const Chart chart{.id = "c", .title = std::string(200, 'x'), .reason = std::string(200, 'y')};
      for (const std::string& line :
           plot(report_of({value, 0, value}), chart, {width, 5, width % 2 == 0})) {
        EXPECT_LE(visible_width(line), width) << line;
        EXPECT_THAT(line, testing::Not(testing::HasSubstr("\x1b[2J")));
      }
    }
  }
}

TEST(Plot, WritesAmountsInThreeDigits) {
  EXPECT_EQ(amount_text(1.25 * (1 << 30), MetricUnit::bytes), "1.25Gi");
  EXPECT_EQ(amount_text(1020, MetricUnit::bytes_per_second), "0.996Ki/s");
  EXPECT_EQ(amount_text(0.34, MetricUnit::seconds), "340ms");
  EXPECT_EQ(amount_text(7680, MetricUnit::seconds), "7680s");
  EXPECT_EQ(amount_text(0.875, MetricUnit::ratio), "87.5%");
  EXPECT_EQ(amount_text(12345, MetricUnit::requests), "12345");
  EXPECT_EQ(amount_text(2'500'000, MetricUnit::tokens), "2.5M");
}

}  // namespace
}  // namespace drover::cli
