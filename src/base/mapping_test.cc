#include "base/mapping.h"

#include "base/testing.h"
#include "base/yaml.h"

namespace drover {
namespace {

using testing::HasSubstr;

BOOST_DEFINE_ENUM_CLASS(Heat, very_low, high)

struct Oven {
  std::string name;
  Heat heat = Heat::high;
  std::optional<Duration> time_limit;
  std::vector<int> shelves;
  bool fan = false;
  std::optional<bool> light;

  [[maybe_unused]] static constexpr bool sparse = true;
  [[maybe_unused]] static constexpr std::string_view reserved = "grill";
};
DROVER_RECORD(Oven, (), name, heat, time_limit, shelves, fan, light)

Result<Oven> oven_of(std::string_view yaml) {
  return from_value<Oven>(TRY(parse_yaml(yaml)));
}

TEST(Mapping, TakesAScalarsTypeFromItsField) {
  EXPECT_EQ(to_json(must(oven_of("{name: 010, heat: Very-Low, timeLimit: 90s, fan: yes}"))),
            R"({"name":"010","heat":"very-low","timeLimit":"1m30s","fan":true})");
}

TEST(Mapping, LeavesOutFalseOnlyWhereItIsTheDefault) {
  EXPECT_EQ(to_json(Oven{.light = false}), R"({"heat":"high","light":false})");
}

TEST(Mapping, NamesFieldAndLine) {
  EXPECT_EQ(error_of(oven_of("name: a\ntimelimit: 1h")),
            "line 2: timelimit: unknown field\n  hint: did you mean timeLimit?");
  EXPECT_THAT(error_of(oven_of("shelves:\n- 1\n- 3000000000")), HasSubstr("line 3: shelves[1]: "));
  EXPECT_THAT(error_of(oven_of("heat: hihg")), HasSubstr("did you mean high?"));
  EXPECT_THAT(error_of(oven_of("grill: on")), HasSubstr("this version"));
}

TEST(Mapping, ReadsWhatANewerVersionWrote) {
  EXPECT_EQ(must(from_own_json<Oven>(R"({"name":"a","steam":1})")).name, "a");
}

TEST(Mapping, GivesASchema) {
  Value definitions = Value::map();
  EXPECT_EQ(write_json(Codec<Oven>::schema(definitions)),
            R"({"$ref":"#/components/schemas/Oven"})");
  EXPECT_THAT(write_json(definitions), HasSubstr(R"("enum":["very-low","high"])"));
}

}  // namespace
}  // namespace drover
