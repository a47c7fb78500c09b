#include "protocol/records.h"

#include <sys/mman.h>

#include "base/fd.h"
#include "base/testing.h"

namespace drover::protocol {
namespace {

class Records : public testing::Test {
 protected:
  void SetUp() override { must(clear_records(file.get())); }
  void put(off_t offset, std::string_view bytes) const {
    ASSERT_EQ(::pwrite(file.get(), bytes.data(), bytes.size(), offset), bytes.size());
  }
  Fd file{::memfd_create("records", MFD_CLOEXEC)};
};

TEST_F(Records, AnEarlierPodsExitDoesNotCount) {
  must(write_record(file.get(), Claim{.key = "first"}));
  must(write_record(file.get(), Exit{.key = "first", .exit_code = 3}));
  EXPECT_EQ(must(read_records(file.get())).exit->exit_code, 3);

  must(write_record(file.get(), Claim{.key = "second"}));
  EXPECT_FALSE(must(read_records(file.get())).exit);
}

TEST_F(Records, ATornExitLeavesTheClaim) {
  must(write_record(file.get(), Claim{.key = "pod"}));
  put(8192, R"({"key":"pod","exitCo)");

  const State state = must(read_records(file.get()));
  EXPECT_EQ(state.claim->key, "pod");
  EXPECT_FALSE(state.exit);
}

// A runner of this version may outlive many servers, so these bytes must always be readable.
TEST_F(Records, VersionOneStaysReadable) {
  put(0, R"({"version":1,"key":"k","host":"h","boot":"b","startedAt":"2026-01-01T00:00:00.000Z",)"
         R"("gracePeriod":"30s","cgroups":["/c"],"scriptPath":"","addedLater":1})");
  put(8192, R"({"key":"k","cause":"TimeLimit","exitCode":143,"signal":15,"outOfMemory":false,)"
            R"("message":"","finishedAt":"2026-01-01T00:01:00.000Z","lostOutput":0})");

  const State state = must(read_records(file.get()));
  EXPECT_EQ(state.exit->finished_at - state.claim->started_at, 1min);
  EXPECT_EQ(state.exit->cause, Cause::TimeLimit);
  EXPECT_EQ(state.exit->exit_code, 143);
}

}  // namespace
}  // namespace drover::protocol
