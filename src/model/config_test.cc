#include "model/config.h"

#include "base/testing.h"
#include "base/yaml.h"

namespace drover {
namespace {

using testing::StartsWith;

Result<Config> read(std::string_view yaml) {
  return read_config(TRY(parse_yaml(yaml)));
}

TEST(Config, AnEmptyFileGivesOnePoolAndOneQueue) {
  const Config config = must(read("# nothing\n"));
  EXPECT_EQ(config.pools.at(0).name, "default");
  EXPECT_EQ(config.queues.at(0).name, "default");
  EXPECT_EQ(config.retention.deleted, std::chrono::days(14));
}

TEST(Config, ErrorsNameTheLineAndTheKey) {
  EXPECT_THAT(error_of(read("pools:\n- name: a\n- name: a\n")),
              StartsWith("line 3: pools[1].name: \"a\" is used twice"));
  EXPECT_THAT(error_of(read("pools:\n- name: a\n  gpus: -1\n")),
              StartsWith("line 3: pools[0].gpus"));
  EXPECT_THAT(error_of(read("pools: [{name: a, engine: slurm}]")),
              StartsWith("line 1: pools[0].engine"));
  EXPECT_THAT(error_of(read("queues: []")), StartsWith("line 1: queues: the list is empty"));
  EXPECT_EQ(error_of(read("\nlimits: {logsize: 1Gi}")),
            "line 2: limits.logsize: unknown field\n  hint: did you mean logSize?");
}

}  // namespace
}  // namespace drover
