#include "base/text.h"

#include "base/testing.h"

namespace drover {
namespace {

TEST(Text, SplitKeepsEmptyPieces) {
  EXPECT_THAT(split("a,,b,", ','), testing::ElementsAre("a", "", "b", ""));
}

TEST(Text, AnIntegerIsAllDigitsAndFits) {
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const char* text : {"", "1x", " 1", "1.0", "9223372036854775808"}) {
    EXPECT_FALSE(parse_integer(text)) << text;
  }
}

TEST(Text, SuggestsOnlyWhatIsClose) {
  const std::vector<std::string> words{"submit", "status", "timeLimit"};
  EXPECT_EQ(suggest("sumbit", words), "did you mean submit?");
  EXPECT_EQ(suggest("time_limit", words), "did you mean timeLimit?");
  EXPECT_EQ(suggest("zebra", words), "use one of: submit, status, timeLimit");
}

TEST(Text, KnowsMalformedUtf8) {
  EXPECT_EQ(utf8_length("😀"), 4);
  for (const char* text : {"\x80", "\xc0\x80", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_EQ(utf8_length(text), 0) << printable(text);
  }
}

TEST(Text, PrintableCannotDriveATerminal) {
  EXPECT_EQ(printable("é\x1b[0m\n\xff\xc2\x9b"), R"(é\x1b[0m\n\xff\xc2\x9b)");
}

TEST(Text, QuotesForAShell) {
  EXPECT_EQ(shell_quote("a/b.txt"), "a/b.txt");
  EXPECT_EQ(shell_quote(""), "''");
  EXPECT_EQ(shell_quote("it's $HOME"), R"('it'\''s $HOME')");
}

TEST(Text, ACsvCellIsNeverAFormula) {
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell(" @a"), "' @a");
  EXPECT_EQ(csv_cell("a,\"b\""), R"("a,""b""")");
}

}  // namespace
}  // namespace drover
