#include "files/line_search.h"

#include <algorithm>

#include "base/testing.h"

namespace drover::files {
namespace {

using Offsets = std::vector<std::int64_t>;

MatchList search(const std::string& text, const LineSearch& how) {
  GrowingFile file = GrowingFile::elsewhere(
      {[&]() -> Result<std::int64_t> { return std::ssize(text); },
       [&](std::int64_t offset, std::int64_t most) -> Result<std::string> {
         return text.substr(static_cast<std::size_t>(offset), static_cast<std::size_t>(most));
       }});
  return must(search_lines(file, how));
}

/// In as many requests as it takes, and in the file's order.
Offsets find_all(const std::string& text, LineSearch how) {
  Offsets offsets;
  for (std::optional<std::int64_t> next = how.goes_back ? std::ssize(text) : 0; next;) {
    how.from = *next;
    const MatchList list = search(text, how);
    for (const LineMatch& match : list.matches) offsets.push_back(match.offset);
    next = list.next;
  }
  if (how.goes_back) std::ranges::reverse(offsets);
  return offsets;
}

TEST(LineSearch, FindsEachMatchOnceWhereverBlocksAndRequestsEnd) {
  const std::string filler(70, '.');
  const std::string text = "needle\n\na needle\n" + filler + "needle" + filler + "\nx\nNeedle";
  for (std::int64_t block = 10; block < 200; ++block) {
    for (const bool back : {false, true}) {
      EXPECT_EQ(find_all(text, {.text = "needle",
                                .goes_back = back,
                                .most_matches = 1 + (block % 3),
                                .most_bytes = 40,
                                .block_size = block}),
                (Offsets{0, 10, 87, 166}))
          << block << (back ? " back" : " onwards");
    }
  }
}

TEST(LineSearch, SeesWhatATerminalWouldShow) {
  const std::string text = "\x1b]0;title\a\x1b[1;31mER\x1b(BROR\x1b[m: 31\n\x1b[31mred\x1b";

  EXPECT_EQ(find_all(text, {.text = "error: 31"}), Offsets{17});
  EXPECT_EQ(find_all(text, {.text = "31"}), Offsets{30});
  EXPECT_EQ(find_all(text, {.text = "title"}), Offsets{});
}

TEST(LineSearch, GivesTheLastStateOfAProgressBar) {
  const MatchList list = search("loss 9\rloss 5\rloss 1\r\n", {.text = "loss", .most_matches = 9});

  ASSERT_EQ(list.matches.size(), 1U);
  EXPECT_EQ(list.matches[0].offset, 14);
  EXPECT_EQ(list.matches[0].line, "loss 1");
}

}  // namespace
}  // namespace drover::files
