#include "reference/descriptions.h"

#include <gmock/gmock.h>

#include "base/mapping.h"
#include "base/yaml.h"

namespace drover::reference {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct Appliance {
  std::string name;
};
DROVER_RECORD(Appliance, (), name)

struct Oven : Appliance {
  int heat = 180;
};
DROVER_RECORD(Oven, (Appliance), heat)

Descriptions with_oven(std::string_view oven, std::string_view routes = "{}") {
  const std::string records = formatted("Appliance: {{name: Its name}}\nOven: {}", oven);
  return {*parse_yaml(records), *parse_yaml(routes), *parse_yaml("Oven: {heat: 180}")};
}

std::vector<std::string> mismatches_of(const Descriptions& described) {
  Value definitions = Value::map();
  Codec<Oven>::schema(definitions);
  return described.mismatches(definitions, {"bake"});
}

TEST(Descriptions, ComeFromTheRecordOrItsBase) {
  const Descriptions described = with_oven("{_with: [Appliance], heat: 'See [heat](heat.md)'}");

  EXPECT_THAT(mismatches_of(described), IsEmpty());
  EXPECT_EQ(described.of("Oven", "name")->owner, "Appliance");
  EXPECT_EQ(described.of("Oven", "heat")->plain(), "See heat. By default `180`.");
}

TEST(Descriptions, AreMissedForAFieldThatHasNone) {
  EXPECT_THAT(mismatches_of(with_oven("{_with: [Appliance]}")),
              ElementsAre("Oven.heat has no description"));
}

TEST(Descriptions, AreRefusedForWhatDoesNotExist) {
  EXPECT_THAT(
      mismatches_of(with_oven("{_with: [Appliance], heat: Degrees, fan: Whether it blows}",
                              "{bake: Slowly, fry: Quickly}")),
      ElementsAre("Oven.fan is described, but is no field", "fry is described, but is no route"));
}

TEST(Descriptions, MayNotRepeatADefaultThatTheStructHas) {
  EXPECT_THAT(mismatches_of(with_oven("{_with: [Appliance], heat: Degrees. By default 200}")),
              ElementsAre("Oven.heat has its default from the struct"));
}

}  // namespace
}  // namespace drover::reference
