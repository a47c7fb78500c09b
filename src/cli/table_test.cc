#include "cli/table.h"

#include "base/testing.h"
#include "base/text.h"
#include "cli/text_width.h"

namespace drover::cli {
namespace {

Table table_of(const std::string& name) {
  ::setenv("NO_COLOR", "1", 1);
  Table table({"ID", "NAME", "PHASE"});
  table.add({"1", name, "Running"});
  table.add({"20", "", "Failed"});
  return table;
}

TEST(Table, AlignsWideCharacters) {
  EXPECT_EQ(table_of("訓練する").render(std::nullopt),
            "ID  NAME      PHASE\n"
            "1   訓練する  Running\n"
            "20  -         Failed\n");
}

TEST(Table, FitsAnyTerminalAndIsWholeInAPipe) {
  std::string name;
  for (int i = 0; i < 50; ++i) name += "訓x";
  Table table = table_of(name);

  EXPECT_THAT(table.render(std::nullopt), testing::HasSubstr(name));
  for (int pass = 0; pass < 2; ++pass, table.wrap_last_column()) {
    for (std::size_t width = 1; width < 200; ++width) {
      const std::string text = table.render(width);
      for (const auto line : split(text, '\n')) EXPECT_LE(width_of(line), width);
    }
  }
}

TEST(Table, NeverPassesOnAControlCharacter) {
  EXPECT_THAT(table_of("a\x1b[2J\nb").render(80), testing::HasSubstr("a\\x1b[2J\\nb"));
}

TEST(Wrap, BreaksAtSpacesWhereItCan) {
  EXPECT_THAT(wrap("one two threefourfive", 7),
              testing::ElementsAre("one two", "threefo", "urfive"));
}

}  // namespace
}  // namespace drover::cli
