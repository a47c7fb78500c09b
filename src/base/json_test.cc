#include "base/json.h"

#include "base/testing.h"

namespace drover {
namespace {

using testing::HasSubstr;

TEST(Json, KeepsOrderAndDigits) {
  const std::string text = R"({"b":[0.10,123456789012345678901234,true,null],"a":"\"\n"})";
  EXPECT_EQ(write_json(must(parse_json(text))), text);
}

TEST(Json, CarriesEveryByte) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(must(parse_json(write_json(Value::of(bytes)))).text, bytes);
}

TEST(Json, RefusesBadDocuments) {
  EXPECT_THAT(error_of(parse_json("{\n\"a\": 1,\n}")), HasSubstr("line 3: this is not valid"));
  EXPECT_THAT(error_of(parse_json("{} x")), HasSubstr("not valid JSON"));
  EXPECT_THAT(error_of(parse_json(R"({"a":1,"a":2})")), HasSubstr("given twice"));
  EXPECT_THAT(error_of(parse_json(std::string(100'000, '['))), HasSubstr("nests deeper"));
  EXPECT_THAT(error_of(parse_json("[1,2,3]", 3)), HasSubstr("over the limit"));
}

}  // namespace
}  // namespace drover
