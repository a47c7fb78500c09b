#include "formats/sweep_table.h"

#include "base/testing.h"
#include "base/text.h"

namespace drover::formats {
namespace {

using testing::HasSubstr;

/// Its header and rows, as in "a b|1 2".
std::string cells_of(std::string_view bytes) {
  const SweepTable table = must(read_sweep_table("t.csv", bytes)).table;
  std::string text = join(table.columns, " ");
  for (const auto& row : table.rows) text += '|' + join(row, " ");
  return text;
}

std::string warnings_of(std::string_view bytes) {
  std::string text;
  for (const Error& each : must(read_sweep_table("t.csv", bytes)).warnings) text += describe(each);
  return text;
}

TEST(SweepTable, IsTheSameHoweverItWasSaved) {
  std::string wide = "\xff\xfe";
  for (const char c : std::string_view("x\ts\r\n0,50\tcg\r\n-1,5E-3\tlu\r\n")) wide += {c, '\0'};
  for (const std::string& bytes : std::vector<std::string>{
           "x,s\n0.50,cg\n-1.5E-3,lu", "\xef\xbb\xbfx;s\r\n0,50;cg\r\n-1,5E-3;lu\r\n",
           "x, s\r0.50, cg\r-1.5E-3, lu\r",
           "sep=;\n\"x\";\"s\"\n\"0,50\";\"cg\"\n\"-1,5E-3\";\"lu\"\n",
           "Study,Wing\n\nx,s\n0.50,cg\n-1.5E-3,lu\n,\nTotal,2\n",
           "x;s\n0,50;cg\n\u22121,5E\u22123;lu\n", "Runs\nx,s\n0.50,cg\n-1.5E-3,lu\n",
           "Runs, March;;;\n;;;\n;x;;s\n;0,50;;cg\n;;;\n\n;-1,5E-3;;lu\n;;;\n",
           "# made by a, b, c\nx,s,\n0.50,cg,\nx,s,\n-1.5E-3,lu,\n", wide}) {
    EXPECT_EQ(cells_of(bytes), "x s|0.50 cg|-1.5E-3 lu") << bytes;
  }
}

TEST(SweepTable, KeepsText) {
  EXPECT_EQ(cells_of("a,b\n\"64,128\",\" say \"\"hi\"\"\n\nnow\"\n007,$(id); x\n"),
            "a b|64,128  say \"hi\"\n\nnow|007 $(id); x");
}

TEST(SweepTable, MayHaveOneColumn) {
  EXPECT_EQ(cells_of("x\n0,5\n1,5\n"), "x|0.5|1.5");
  EXPECT_EQ(cells_of("My runs\nx\n1\n2\n"), "x|1|2");
  EXPECT_EQ(cells_of("Runs\n\nx\n1\n2\n"), "x|1|2");
  EXPECT_EQ(cells_of("s\ncg\nlu\n"), "s|cg|lu");
  EXPECT_EQ(cells_of("s\na; touch x\nb; touch y\n"), "s|a; touch x|b; touch y");
}

TEST(SweepTable, NamesWhatItCannotRead) {
  const std::pair<const char*, const char*> cases[] = {
      {"PK\x03\x04zip", "t.csv: this is a workbook"},
      {" \n,,\n", "the table is empty"},
      {"x,y\n", "t.csv:1: there is no row"},
      {"1,2\n3,4\n", "t.csv:1: the header has"},
      {"load (kN);s\n0,5;cg\n", "t.csv:1: the column \"load (kN)\""},
      {"x,s\n0,5,cg\n1,5,lu\n", "t.csv:2: \"cg\" is in column 3"},
      {"x,s\n1,cg\n2\n", "t.csv:3: the row has 1 cell"},
      {"x,s\n1,\"cg\n2,lu\n", "t.csv:2: a quotation mark is never closed"},
      {"x;y\n0,5;1.234\n", "t.csv:2: y: \"1.234\" may have a mark between thousands"},
      {"x\ty\n1,234\t2\n", "t.csv:2: x: \"1,234\" may have"},
      {"x,y\n\"1,234.5\",2\n", "t.csv:2: x: \"1,234.5\" may have"},
      {"x;y\n1\u00a0234,5;2\n", "may have a mark between thousands"},
      {"x;y\n1'234.5;2\n", "may have a mark between thousands"},
      {"x,y\n1,#DIV/0!\n", "the error of a formula"},
      {"x,y\n1,caf\xe9\n", "is not UTF-8"}};
  for (const auto& [bytes, message] : cases) {
    EXPECT_THAT(error_of(read_sweep_table("t.csv", bytes)), HasSubstr(message));
  }
}

TEST(SweepTable, WarnsOfWhatMayBeAMistake) {
  EXPECT_EQ(warnings_of("x;s\n0,5;cg\n"), "");
  EXPECT_EQ(warnings_of("day,version,kind\n2024-01-31,1.2.3,total\n"), "");
  EXPECT_THAT(warnings_of("x\ts\n0,5\tcg\n"), HasSubstr("\"0,5\" is read as 0.5"));
  EXPECT_THAT(warnings_of("x;s\n1 234,5;cg\n"), HasSubstr("is passed on as text"));
  EXPECT_THAT(warnings_of("x,n\n1,2\nTotal,2\n"), HasSubstr("t.csv:3: x: \"Total\" is below"));
  EXPECT_THAT(warnings_of("s,n\na,2\nTotal,2\n"), HasSubstr("t.csv:3: s: \"Total\" may mark"));
  EXPECT_THAT(warnings_of("Study,Wing\nx,s\n1,a\n2,b\n"), HasSubstr("remove the title"));
  EXPECT_THAT(warnings_of("Runs,\nx,s\n1,a\n"), HasSubstr("t.csv:2: this is the header"));
  EXPECT_THAT(warnings_of("x,y\nkN,mm\n1,2\n3,4\n"), HasSubstr("t.csv:2: x: \"kN\" is the only"));
  EXPECT_THAT(warnings_of("x,s\n1,a\nNote,\n"), HasSubstr("t.csv:3: s: the cell is empty"));
  EXPECT_THAT(warnings_of("x,s\n\"0,5\",a\n"), HasSubstr("t.csv:2: x: \"0,5\" is passed on as"));
}

}  // namespace
}  // namespace drover::formats
