#include <algorithm>

#include "base/testing.h"
#include "base/text.h"
#include "cli/help.h"

namespace drover::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Parses a command line whose words hold no spaces.
Result<Invocation> parse(std::string_view line) {
  for (const Section& section : all_sections()) {
    for (const Command& command : section.commands) {
      if (!formatted("{} ", line).starts_with(formatted("{} ", command.name))) continue;
      const auto words = split(line.substr(command.name.size()), ' ');
      Invocation invocation;
      TRY(parse_arguments(command, {words.begin() + 1, words.end()}, invocation));
      return invocation;
    }
  }
  return fail(ErrorCode::NotFound, "no such command");
}

TEST(Arguments, WhatFollowsTheSeparatorIsLeftAlone) {
  const Invocation given = must(parse("submit -g2 -e A=1 --env=B=[2,3] -- ls --name x -- -h"));

  EXPECT_EQ(given.value("--gpus"), "2");
  EXPECT_THAT(given.values("--env"), ElementsAre("A=1", "B=[2,3]"));
  EXPECT_THAT(given.argument_vector, ElementsAre("ls", "--name", "x", "--", "-h"));
}

TEST(Arguments, ACommandNeedsNoSeparatorUnlessItIsAmbiguous) {
  EXPECT_THAT(must(parse("submit --name a python x.py --lr 3")).argument_vector,
              ElementsAre("python", "x.py", "--lr", "3"));
  EXPECT_THAT(must(parse("exec -it 12 ls -l")).argument_vector, ElementsAre("ls", "-l"));
  EXPECT_THAT(error_of(parse("submit python x.py --gpus 2")), HasSubstr("could be meant for"));
  EXPECT_THAT(error_of(parse("submit myname -- ls")), HasSubstr("not expected before --"));
}

TEST(Arguments, FlagsMayStandOnEitherSideOfOperands) {
  const Invocation given = must(parse("wait 1 --timeout 5s 2 --json"));

  EXPECT_THAT(given.operands, ElementsAre("1", "2"));
  EXPECT_TRUE(given.json());
  EXPECT_TRUE(must(parse("exec 12 -t -- top")).is_on("--tty"));
}

TEST(Arguments, AnEmptyValueDoesNotTakeTheNextWord) {
  EXPECT_TRUE(must(parse("list --search= --deleted")).is_on("--deleted"));
}

TEST(Arguments, MistakesAreNamed) {
  EXPECT_THAT(error_of(parse("submit --gpu 1 -- ls")), HasSubstr("did you mean --gpus?"));
  EXPECT_THAT(error_of(parse("logs 1 --tail")), HasSubstr("--tail needs a value"));
  EXPECT_THAT(error_of(parse("get")), HasSubstr("drover get W"));
  EXPECT_THAT(error_of(parse("get 1 2")), HasSubstr("\"2\" is not expected"));
}

TEST(Help, EveryCommandHasExamplesThatParse) {
  for (const Section& section : all_sections()) {
    for (const Command& command : section.commands) {
      EXPECT_THAT(help_for(command), HasSubstr(command.examples.at(0)));
      for (std::string_view example : command.examples) {
        if (!example.starts_with("drover ") || example.find('$') != std::string::npos) continue;
        example =
            trim(example.substr(0, std::min(example.find(" >"), example.find_first_of("|&"))));
        EXPECT_EQ(error_of(parse(example.substr(example.find(' ') + 1))), "no error") << example;
      }
    }
  }
}

}  // namespace
}  // namespace drover::cli
