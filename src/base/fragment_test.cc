#include "base/fragment.h"

#include <gtest/gtest.h>

#include "base/yaml.h"

namespace drover {
namespace {

std::string as_json(std::string_view yaml) {
  return to_json(from_value<Fragment>(parse_yaml(yaml).value()).value());
}

TEST(Fragment, TypesPlainScalarsAsKubectlDoes) {
  EXPECT_EQ(as_json("a: [0644, 0x10, -3, +4, .5, 1e3, yes, Off, ~]"),
            R"({"a":[420,16,-3,4,0.5,1000,true,false,null]})");
}

TEST(Fragment, LeavesTextAsText) {
  EXPECT_EQ(as_json("a: ['1', \"no\", 500m, 1.2.3, nan, 0x, --1, no no]"),
            R"({"a":["1","no","500m","1.2.3","nan","0x","--1","no no"]})");
}

TEST(Fragment, APathThatIsMissingGivesNull) {
  Value document;
  make_at(document, "metadata.name").text = "a";

  EXPECT_EQ(value_at(document, "metadata.name").text, "a");
  EXPECT_EQ(value_at(document, "metadata.name.first").kind, Value::Kind::null);
}

}  // namespace
}  // namespace drover
