#include "protocol/result_reader.h"

#include <gtest/gtest.h>

#include "base/mapping.h"

namespace drover::protocol {
namespace {

using namespace std::string_view_literals;

TEST(ResultReader, FindsResultsAmongOtherOutputHoweverItIsCut) {
  const std::string_view output =
      "\xEF\xBB\xBFlift\t1\r\nsolving\n10%\rdrag\t 2.5e-3 \n\tindented\na\tb\tc\n\xff\0\t\x01\n"
      "empty\t\nlift\t3\nmax Δp\tnot converged"sv;
  for (const std::size_t piece : {std::size_t{1}, std::size_t{7}, output.size()}) {
    ResultReader reader;
    for (std::size_t at = 0; at < output.size(); at += piece) reader.feed(output.substr(at, piece));
    reader.finish();

    EXPECT_EQ(reader.results(),
              (RunResults{{"lift", "3"}, {"drag", "2.5e-3"}, {"max Δp", "not converged"}}));
    EXPECT_EQ(reader.warning(), "");
  }
}

TEST(ResultReader, KeepsAFloodWithinItsRoomAndSaysSo) {
  ResultReader reader(500);
  for (int i = 0; i < 10'000; ++i) reader.feed(formatted("r{}\t\"é\\{}\n", i, i));

  EXPECT_LE(to_json(reader.results()).size(), 501);
  EXPECT_EQ(reader.results().front().name, "r0");
  EXPECT_TRUE(reader.warning().starts_with(
      formatted("{} lines were left out", 10'000 - reader.results().size())));
}

TEST(ResultReader, ForgetsANameWhoseLastValueIsTooLong) {
  ResultReader reader;
  reader.feed("a\t1\nb\t2\na\t" + std::string(100'000, '9') + "\n");

  EXPECT_EQ(reader.results(), (RunResults{{"b", "2"}}));
  EXPECT_TRUE(reader.warning().starts_with("1 line was left out of its results, from \"a\""));
}

}  // namespace
}  // namespace drover::protocol
