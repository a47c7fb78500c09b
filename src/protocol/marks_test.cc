#include "protocol/marks.h"

#include "base/testing.h"

namespace drover::protocol {
namespace {

std::string filled(const std::string& text) {
  return fill_marks(text, "token7", {.hosts = {"n1", "n2"}, .restart = 1, .attempt = 4});
}

std::string mark(Mark kind, std::size_t number = 0) {
  return make_mark("token7", kind, number);
}

TEST(Marks, AreFilledInWhateverIsAroundThem) {
  EXPECT_EQ(filled("9" + mark(Mark::host, 1) + "9h" + mark(Mark::hosts)), "9n29hn1,n2");
  EXPECT_EQ(filled(mark(Mark::host_count) + mark(Mark::restart) + mark(Mark::attempt)), "214");
  EXPECT_EQ(filled(mark(Mark::earlier_attempts, 3)), "003");
}

TEST(Marks, LeaveOtherTextAlone) {
  EXPECT_EQ(filled("token80h {} %N"), "token80h {} %N");
  EXPECT_EQ(fill_marks("0h", "", {}), "0h");
}

TEST(Marks, AHostThatTheJobLacksHasNoName) {
  EXPECT_EQ(filled(mark(Mark::host, 2)), "");
}

}  // namespace
}  // namespace drover::protocol
