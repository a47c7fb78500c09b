#include "model/array.h"

#include "base/testing.h"

namespace drover {
namespace {

TEST(Array, WritesItsShortestText) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1-100%10", "1-100%10"}, {"[0-4]", "0-4"}, {"[0-4]%2", "0-4%2"}, {"0-15:4", "0-12:4"},
      {"3,1,2,2", "1-3"},       {"1,5", "1,5"},   {"7", "7"},           {"1-3%0", "1-3"}};
  for (const auto& [text, shortest] : cases) EXPECT_EQ(must(Array::parse(text)).text(), shortest);
}

TEST(Array, MapsPositionsToIndexesAndBack) {
  const Array array = must(Array::parse("1,5,7-9,20-40:10"));
  const std::vector<std::int64_t> indexes{1, 5, 7, 8, 9, 20, 30, 40};
  ASSERT_EQ(array.size(), std::ssize(indexes));
  for (std::int64_t position = 0; position < array.size(); ++position) {
    EXPECT_EQ(array.index_at(position), indexes[position]);
    EXPECT_EQ(array.position_of(indexes[position]), position);
  }
  for (const int absent : {0, 3, 10, 25, 50}) EXPECT_FALSE(array.position_of(absent));
  EXPECT_TRUE(array.has_same_indexes(must(Array::parse(array.text()))));
}

TEST(Array, RefusesJunk) {
  for (const char* text : {"", "a", "5-1", "-1", "1-", "1-5:0", "1,,2", "1%", "1%-2"}) {
    EXPECT_FALSE(Array::parse(text)) << text;
  }
}

TEST(Array, RefusesTooManyRunsAtOnce) {
  EXPECT_EQ(must(Array::parse("1-1000000")).size(), 1'000'000);
  for (const char* text : {"0-1000000", "0-9223372036854775807", "1000000001"}) {
    EXPECT_EQ(Array::parse(text).error().code, ErrorCode::TooLarge) << text;
  }
}

}  // namespace
}  // namespace drover
