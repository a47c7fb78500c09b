#include "model/slurm_options.h"

#include "base/testing.h"

namespace drover {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

Result<> validated(const std::string& word) {
  return validate({.command = {"true"}, .slurm_options = {"--qos=a", word}});
}

TEST(SlurmOptions, AreLongOptionsOfOneWord) {
  for (const char* word : {"--contiguous", "--time-min=5", "--gres-flags=x", "--site_x=a b"}) {
    EXPECT_TRUE(validated(word)) << word;
  }
  for (const char* word : {"", "-H", "--", "---hold", "qos=a", "--=a", "--qos long"}) {
    EXPECT_THAT(error_of(validated(word)), StartsWith("slurmOptions[1]: ")) << word;
  }
  EXPECT_THAT(error_of(validated(std::string("--a=\0", 5))), HasSubstr("NUL"));
}

TEST(SlurmOptions, NeverHoldWhatDroverSettlesHoweverItIsCutShort) {
  for (const auto& [word, field] : {std::pair{"--hold", "hold"},
                                    {"--part=gpu", "queue"},
                                    {"--time=5", "timeLimit"},
                                    {"--gpus-per-n=8", "resources.gpus"},
                                    {"--tasks-per-node=8", "resources.cpus"},
                                    {"--cluster=b", "pools"},
                                    {"--export-file=x", "env"}}) {
    EXPECT_THAT(error_of(validated(word)), AllOf(HasSubstr("not passed"), HasSubstr(field)));
  }
}

TEST(SlurmOptions, OfAScriptsRequestAreOnlyThoseOfSize) {
  WorkloadSpec spec{.command = {"true"}};
  spec.batch.emplace().request = BatchRequest{{"--nodes=2-4", "--exclusive"}};
  must(validate(spec));

  spec.batch->request->options.emplace_back("--uid=0");
  EXPECT_THAT(error_of(validate(spec)), StartsWith("batch.request.options[2]: "));
}

}  // namespace
}  // namespace drover
