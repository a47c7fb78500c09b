#include "model/home.h"

#include "base/testing.h"

namespace drover {
namespace {

TEST(Home, IsDroverHomeMadeAbsoluteAndPlain) {
  ::setenv("DROVER_HOME", "/srv/a/../drover/", 1);
  EXPECT_EQ(must(Home::of_this_account()).socket(), "/srv/drover/drover.sock");
  ::setenv("DROVER_HOME", "state", 1);
  EXPECT_EQ(must(Home::of_this_account()).root(), std::filesystem::current_path() / "state");
  ::unsetenv("DROVER_HOME");
}

}  // namespace
}  // namespace drover
