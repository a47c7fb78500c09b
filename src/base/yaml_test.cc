#include "base/yaml.h"

#include "base/json.h"
#include "base/testing.h"

namespace drover {
namespace {

using testing::HasSubstr;

TEST(Yaml, ExpandsAliasesAndMergeKeys) {
  EXPECT_EQ(write_json(must(parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\nc: ~"))),
            R"({"a":{"x":"1","y":"2"},"b":{"y":"3","x":"1"},"c":null})");
}

TEST(Yaml, GivesBackAnyTextThatItWrote) {
  for (const char* text : {"", "null", "010", "a: b", " a ", "a\n b\n\n", "a\r\n", "\t#", "\xff"}) {
    const Value read = must(parse_yaml(write_yaml(Value::map().add("key", Value::of(text)))));
    EXPECT_TRUE(read.find("key")->is_scalar()) << text;
    EXPECT_EQ(read.find("key")->text, text);
  }
}

TEST(Yaml, NamesTheLineOfAFault) {
  EXPECT_THAT(error_of(parse_yaml("a:\n\tb: 1")), HasSubstr("this line has a tab"));
  EXPECT_THAT(error_of(parse_yaml("a: 1\na: 2")), HasSubstr("line 2: \"a\" is given twice"));
  EXPECT_THAT(error_of(parse_yaml("a: 1\nb: *c")), HasSubstr("line 2: the alias *c"));
  EXPECT_THAT(error_of(parse_yaml("a: 1\n---\nb: 2")), HasSubstr("line 3: the file holds more"));
  EXPECT_THAT(error_of(parse_yaml("a: {{ b }}")), HasSubstr("placeholder"));
}

TEST(Yaml, RefusesBombs) {
  std::string bomb = "a0: &a0 x\n";
  for (int i = 1; i < 30; ++i) bomb += formatted("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(error_of(parse_yaml(bomb)), HasSubstr("over the limit"));
  EXPECT_THAT(error_of(parse_yaml(std::string(100'000, '['))), HasSubstr("nests deeper"));
}

}  // namespace
}  // namespace drover
