#include "cli/draft.h"

#include <fstream>

#include "base/testing.h"

namespace drover::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Draft : public testing::Test {
 protected:
  std::string file(const std::string& text) {
    std::ofstream(directory / "job") << text;
    return directory / "job";
  }

  ScratchDirectory directory;
  Invocation given;
};

TEST_F(Draft, FlagsOverrideTheFile) {
  given.flags = {{"--gpus", {"2"}}, {"--env", {"B=flag"}}, {"--preemptible", {"false"}}};
  given.argument_vector = {"ls"};

  const auto draft = must(
      draft_spec(given, file("command: pwd\nresources: {gpus: 1, cpus: 3}\nenv: {A: a, B: b}\n")));

  EXPECT_EQ(draft.spec.resources.gpus, whole(2));
  EXPECT_EQ(draft.spec.resources.cpus, whole(3));
  EXPECT_EQ(draft.spec.env, (Environment{{"A", "a"}, {"B", "flag"}}));
  EXPECT_EQ(draft.spec.preemptible, false);
  EXPECT_EQ(to_json(draft.spec.command), R"(["ls"])");
}

TEST_F(Draft, AScriptTakesArgumentsAndAnArrayItsOwnOutputFiles) {
  given.flags = {{"--array", {"1-3"}}};
  given.argument_vector = {"x"};

  const auto draft = must(draft_spec(given, file("#!/bin/sh\necho $1\n")));

  EXPECT_THAT(draft.spec.args, ElementsAre("x"));
  EXPECT_EQ(draft.spec.streams.output, "slurm-%A_%a.out");
}

TEST_F(Draft, AFlagAddsToAScriptsSlurmOptions) {
  given.flags = {{"--slurm-option", {"--qos=long"}}};

  const auto draft = must(draft_spec(given, file("#!/bin/sh\n#SBATCH -C fast\n")));

  EXPECT_THAT(draft.spec.slurm_options, ElementsAre("--constraint=fast", "--qos=long"));
}

TEST_F(Draft, AnErrorNamesTheLineUnlessAFlagGaveTheField) {
  const std::string path = file("command: pwd\nretries: 1000\n");
  EXPECT_THAT(error_of(draft_spec(given, path)), StartsWith(path + ":2: retries:"));
  EXPECT_FALSE(given.was_misused());

  given.flags = {{"--retries", {"2000"}}};
  EXPECT_THAT(error_of(draft_spec(given, path)), StartsWith("--retries: it must be"));
  EXPECT_TRUE(given.was_misused());
}

TEST_F(Draft, AnEndlessFileIsRefused) {
  EXPECT_THAT(error_of(draft_spec(given, "/dev/zero")), HasSubstr("over the limit"));
}

TEST_F(Draft, OnlyALocalWorkloadWithoutInputsGetsTheCallersSurroundings) {
  ::setenv("DRAFT_TEST", "1", 1);
  const auto origin_of = [&](const std::string& text, bool local) {
    auto draft = must(draft_spec(given, file(text)));
    must(settle_origin(draft, local));
    return std::pair(draft.spec.origin.env.contains("DRAFT_TEST"), draft.spec.work_dir);
  };
  const std::string here = std::filesystem::current_path();

  EXPECT_EQ(origin_of("command: pwd", true), std::pair(true, here));
  EXPECT_EQ(origin_of("command: pwd", false), std::pair(false, std::string()));
  EXPECT_EQ(origin_of("command: pwd\ninputs: [a]", true), std::pair(false, std::string()));
  EXPECT_EQ(origin_of("#!/bin/sh\n#SBATCH --export=NONE\npwd", true), std::pair(false, here));
}

TEST_F(Draft, APatchKeepsItsNulls) {
  given.flags = {{"--file", {file("env: {A: null}\ntimeLimit: null\n")}}, {"--env", {"B=b"}}};

  EXPECT_EQ(write_json(must(draft_patch(given)).patch),
            R"({"env":{"A":null,"B":"b"},"timeLimit":null})");
}

}  // namespace
}  // namespace drover::cli
