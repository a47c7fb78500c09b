#include "base/encoding.h"

#include "base/testing.h"

namespace drover {
namespace {

using namespace std::string_literals;

TEST(DecodeText, EndsEveryLineInLineFeed) {
  EXPECT_EQ(decode_text("a\r\nb\r\r\n").text, "a\nb\n");
  EXPECT_EQ(decode_text("a\rb\r").text, "a\nb\n");
  EXPECT_FALSE(decode_text("a\rb\n").had_carriage_returns);
}

TEST(DecodeText, ConvertsUtf16WithOrWithoutAMark) {
  EXPECT_EQ(decode_text("\xff\xfe#\0\xe9\0\x3d\xd8\x00\xde"s).text, "#é😀");
  EXPECT_EQ(decode_text("\0#\0!"s).text, "#!");
}

TEST(StrayBytes, ComeBackAsTheyWere) {
  EXPECT_EQ(escape_stray_bytes("é"), "é");
  for (const char* bytes : {"a\xff\x80", "\xe2\x82", "\xf4\x8f\xbe\x80"}) {
    EXPECT_NE(escape_stray_bytes(bytes), bytes);
    EXPECT_EQ(restore_stray_bytes(escape_stray_bytes(bytes)), bytes);
  }
}

}  // namespace
}  // namespace drover
