#include "runner/containers/runscript.h"

#include <gtest/gtest.h>

namespace drover::runner::containers {
namespace {

using Words = std::vector<std::string>;

std::string converted(const std::string& entry, const std::string& command) {
  return "#!/bin/sh\nOCI_ENTRYPOINT='" + entry + "'\nOCI_CMD='" + command + "'\n\nexec \"$@\"\n";
}

TEST(Runscript, ArgumentsTakeThePlaceOfTheImagesCommand) {
  const std::string script = converted(R"("tini" "--")", R"("serve")");

  EXPECT_EQ(entry_point_in(script, {}), (Words{"tini", "--", "serve"}));
  EXPECT_EQ(entry_point_in(script, {"train"}), (Words{"tini", "--", "train"}));
  EXPECT_EQ(entry_point_in(converted("", R"("sh")"), {"ls", "-l"}), (Words{"ls", "-l"}));
  EXPECT_EQ(entry_point_in(converted("", ""), {}), Words{});
}

TEST(Runscript, WordsComeBackAsTheImageHadThem) {
  const std::string script = converted(R"("\$HOME x" "" "it'"'"'s" "a\\b \"c\"")", "\"x\ny\"");

  EXPECT_EQ(entry_point_in(script, {}), (Words{"$HOME x", "", "it's", R"(a\b "c")", "x\ny"}));
}

TEST(Runscript, AnyOtherIsRunAsItIs) {
  EXPECT_EQ(entry_point_in("#!/bin/sh\necho hello\n", {"a"}),
            (Words{"/.singularity.d/runscript", "a"}));
  EXPECT_EQ(entry_point_in("", {"a"}), Words{});
}

}  // namespace
}  // namespace drover::runner::containers
