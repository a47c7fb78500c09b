#include "telemetry/prometheus_text.h"

#include <random>

#include "base/testing.h"
#include "telemetry/page_writer.h"

namespace drover::telemetry {
namespace {

using testing::ElementsAre;

std::vector<std::string> figures_in(std::string_view page, BadLines* bad = nullptr) {
  std::vector<std::string> figures;
  const BadLines found = read_prometheus_text(page, [&](const PageLine& line) {
    figures.push_back(formatted("{}|{}|{}", line.name, line.label("a"), line.value));
  });
  if (bad != nullptr) *bad = found;
  return figures;
}

TEST(PrometheusText, ReadsEveryFormOfLine) {
  const std::string page =
      "# HELP x y\n\nx:y 1\r\n  x { b = \"}\" , a=\"\\\"\\\\n\\n,\", }\t-2.5e+03 1700000000000\n"
      "x{} +Inf\nx{a=\"\"}NaN\nx 3 # {trace=\"1\"} 0.5\n# EOF";
  BadLines bad;
  EXPECT_THAT(figures_in(page, &bad),
              ElementsAre("x:y||1", "x|\"\\n\n,|-2500", "x||inf", "x||nan", "x||3"));
  EXPECT_EQ(bad.count, 0);
}

TEST(PrometheusText, SkipsAndCountsWhatIsMalformed) {
  for (const std::string line : {"x", "x one", "x 1 2 3", "1x 1", "x-1", "x{a} 1", "x{a=1} 1",
                                 "x{a=\"1} 1", "x{a=\"\\", "x{a=\"\" b=\"\"} 1", "x{", "x 1e999"}) {
    BadLines bad;
    EXPECT_THAT(figures_in("a 1\n" + line + "\nb 2\n", &bad), ElementsAre("a||1", "b||2")) << line;
    EXPECT_EQ(std::pair(bad.count, bad.first), std::pair(1UL, 2UL)) << line;
  }
}

TEST(PrometheusText, AccountsForEachLineOfNoise) {
  constexpr std::string_view alphabet = "ab1{}=\",\\ \t.e+\xff";
  std::mt19937 chance(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string line = "x";
    while (chance() % 12 != 0) line += alphabet[chance() % alphabet.size()];
    BadLines bad;
    const std::size_t good = figures_in(line, &bad).size();
    ASSERT_EQ(good + bad.count, 1) << line;
  }
}

TEST(PageWriter, KeepsFamiliesTogetherAndAnyLabelText) {
  PageWriter page;
  page.add({"x", "Some."}, page_labels({{"a", "\"} 1\n\\\xff"}}), 1);
  page.add({"y_total", "Others."}, "", 1e15);
  page.add({"x", "Some."}, page_labels({{"a", "2"}}), 0.5);

  EXPECT_THAT(figures_in(page.text()),
              ElementsAre("x|\"} 1\n\\\uFFFD|1", "x|2|0.5", "y_total||1000000000000000"));
  EXPECT_THAT(page.text(), testing::HasSubstr("# TYPE y_total counter\n"));
}

}  // namespace
}  // namespace drover::telemetry
