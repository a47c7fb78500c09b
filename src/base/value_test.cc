#include "base/value.h"

#include "base/json.h"
#include "base/testing.h"
#include "base/yaml.h"

namespace drover {
namespace {

TEST(Value, AMergePatchMergesMapsAndReplacesTheRest) {
  Value value = must(parse_json(R"({"a":{"x":1,"y":2},"b":[1,2],"c":3})"));
  merge_patch(value, must(parse_json(R"({"a":{"x":null},"b":[9],"c":{"z":null},"d":4})")));
  EXPECT_EQ(write_json(value), R"({"a":{"y":2},"b":[9],"c":{},"d":4})");
}

TEST(Value, KnowsTheLineOfAFieldOrItsNearestParent) {
  const Value document = must(parse_yaml("a: 1\nb:\n- c: 1\n- c: 2\n  d: 3"));
  EXPECT_EQ(line_of(document, "b[1].d"), 5);
  EXPECT_EQ(line_of(document, "b[1].e"), 4);
  EXPECT_EQ(line_of(document, "b[7]"), 2);
  EXPECT_EQ(line_of(document, "z"), 0);
}

}  // namespace
}  // namespace drover
