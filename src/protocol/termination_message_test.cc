#include "protocol/termination_message.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/format.h"

namespace drover::protocol::kubernetes {
namespace {

Exit exit_with(int results) {
  Exit exit{.exit_code = 3, .message = "two\nlines", .finished_at = TimePoint(1s)};
  for (int i = 0; i < results; ++i) {
    exit.results.push_back({formatted("Δp {}", i), "\"-1.2345678901234567\""});
  }
  return exit;
}

TEST(TerminationMessage, CarriesAHundredResults) {
  for (const int count : {0, 1, 100}) {
    const Exit read =
        exit_in_termination_message(termination_message_of(exit_with(count))).value_or(Exit{});

    EXPECT_EQ(read.exit_code, 3);
    EXPECT_EQ(read.results, exit_with(count).results);
    EXPECT_EQ(read.warning, "");
  }
}

TEST(TerminationMessage, NeverGivesAPartOfAValueAndAlwaysWarnsOfACut) {
  const Exit whole = exit_with(200);
  const std::string message = termination_message_of(whole);
  ASSERT_LE(message.size(), longest_termination_message);

  for (std::size_t size = message.find('\n') + 1; size <= message.size();
       size += size < 500 ? 1 : 7) {
    const Exit read = exit_in_termination_message(message.substr(0, size)).value_or(Exit{});

    EXPECT_TRUE(std::equal(read.results.begin(), read.results.end(), whole.results.begin()));
    EXPECT_NE(read.warning.find("were left out"), std::string::npos) << size;
  }
}

}  // namespace
}  // namespace drover::protocol::kubernetes
