#include "base/quantity.h"

#include "base/testing.h"

namespace drover {
namespace {

TEST(Milli, ReadsDecimalsAndThousandths) {
  EXPECT_EQ(must(parse_milli(".5")).count, 500);
  EXPECT_EQ(must(parse_milli("250m")).count, 250);
  EXPECT_EQ(format_milli(must(parse_milli("10"))), "10");
  for (const char* text : {"", ".", "-1", "1e3", "1000001", "9223372036854775807"}) {
    EXPECT_FALSE(parse_milli(text)) << text;
  }
}

TEST(Bytes, TellsBinaryFromDecimal) {
  EXPECT_EQ(must(parse_bytes("1.5Gi")).count, 3LL << 29);
  EXPECT_EQ(must(parse_bytes("16GB")).count, 16'000'000'000);
  EXPECT_EQ(error_of(parse_bytes("16")), "\"16\" has no unit\n  hint: write 16Mi or 16Gi");
  for (const char* text : {"", "Gi", "-1Gi", "1Xi", "99999999999999999999Pi"}) {
    EXPECT_FALSE(parse_bytes(text)) << text;
  }
}

TEST(Bytes, AreWrittenExactlyOrRoughly) {
  for (const char* text : {"0B", "1025B", "1536Mi", "16G", "2Ti"}) {
    EXPECT_EQ(format_bytes(must(parse_bytes(text))), text);
  }
  EXPECT_EQ(format_bytes_roughly(mebibytes(1536)), "1.5Gi");
}

}  // namespace
}  // namespace drover
