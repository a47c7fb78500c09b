#include "runner/expansion.h"

#include "base/testing.h"
#include "runner/tool.h"

namespace drover::runner {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Expansion, ReadsTextAsKubernetesDoes) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"$(A)-$(A)", "1-1"},   {"$(NONE)", "$(NONE)"},          {"$$(A)", "$(A)"},
      {"$$$(A)", "$1"},       {"$$ $A ${A} $", "$ $A ${A} $"}, {"$(A $$", "$(A $"},
      {"$()", "$()"},         {"$($(A))", "$($(A))"},          {"[$(EMPTY)]", "[]"},
      {"$(SECRET)", "$(A)$$"}};
  for (const auto& [text, wanted] : cases) {
    protocol::Launch launch{.arguments = {text}, .environment = {"A=1", "EMPTY=", "SECRET=$(A)$$"}};
    must(expand_variables(launch));
    EXPECT_THAT(launch.arguments, ElementsAre(wanted)) << text;
  }
}

TEST(Expansion, AVariableMayUseAnyOtherButNotItself) {
  protocol::Launch launch{.arguments = {"$(A)"},
                          .environment = {"A=<$(B)>", "B=$$(C)$(C)", "C=c", "PATH=$(PATH):/x"},
                          .expanded = {"A", "B", "PATH"}};
  must(expand_variables(launch));
  EXPECT_THAT(launch.arguments, ElementsAre("<$(C)c>"));
  EXPECT_EQ(value_in(launch.environment, "B"), "$(C)c");
  EXPECT_EQ(value_in(launch.environment, "PATH"), "$(PATH):/x");
}

TEST(Expansion, EachContainerHasItsOwnValuesAndNotTheHostsGpuNumbers) {
  protocol::Launch launch{.environment = {"A=$(HOME)/a", "HOME=/host", "CUDA_VISIBLE_DEVICES=4"},
                          .expanded = {"A"}};
  std::vector<protocol::Container>& list = launch.setup.emplace().containers.list;
  list = {
      {.text = "$(A) $(CUDA_VISIBLE_DEVICES)", .environment = {"HOME=/main"}, .expanded = {"A"}},
      {.entry_arguments = {"$(A)"}, .environment = {"A=$(HOME)"}},
      {.text = "$(A)", .environment = {"A"}}};
  must(expand_variables(launch));
  EXPECT_EQ(list[0].text, "/main/a $(CUDA_VISIBLE_DEVICES)");
  EXPECT_EQ(value_in(list[0].environment, "A"), "/main/a");
  EXPECT_THAT(list[1].entry_arguments, ElementsAre("$(HOME)"));
  EXPECT_EQ(list[2].text, "$(A)");
}

TEST(Expansion, RefusesWhatGrowsOrNestsWithoutBound) {
  const auto refusal = [](int count, int copies) {
    protocol::Launch launch;
    for (int i = 0; i < count; ++i) {
      launch.expanded.push_back(formatted("V{}", i));
      launch.environment.push_back(formatted("V{}=", i));
      for (int n = 0; n < copies; ++n) launch.environment.back() += formatted("$(V{})", i + 1);
    }
    const Result<> expanded = expand_variables(launch);
    return expanded ? "" : expanded.error().message;
  };
  EXPECT_EQ(refusal(50, 1), "");
  EXPECT_THAT(refusal(50, 2), HasSubstr("longer than"));
  EXPECT_THAT(refusal(50'000, 1), HasSubstr("by way of the next"));
}

}  // namespace
}  // namespace drover::runner
