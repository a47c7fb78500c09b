#include "engines/slurm/job_traces.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/testing.h"
#include "os/file.h"
#include "protocol/job.h"
#include "protocol/records.h"

namespace drover::engines::slurm {
namespace {

using protocol::Cause;

class JobTraces : public testing::Test {
 protected:
  JobTraces() { std::filesystem::create_directories(place_.directory()); }

  void plan(const protocol::JobPlan& header) {
    must(os::replace_file(protocol::plan_path(place_.directory()), to_json(header) + "\n{}\n",
                          0600));
  }

  [[nodiscard]] std::string base(std::size_t rank) const {
    return protocol::pod_base(place_.directory(), "0", rank);
  }

  void record(std::size_t rank, const std::optional<protocol::Exit>& exit) {
    must(os::replace_file(protocol::claim_path(base(rank)), "", 0600));
    const Fd file = must(os::open_file(protocol::records_path(base(rank)), O_WRONLY | O_CREAT));
    must(protocol::write_record(file.get(), protocol::Claim{.host = formatted("n{}", rank)}));
    if (exit) must(protocol::write_record(file.get(), *exit));
  }

  [[nodiscard]] Traces traces(int restart = 0) const {
    return traces_in(must(look_through(place_, restart)));
  }
  [[nodiscard]] Observation ending() const { return traces().ending.value_or(Observation{}); }

  ScratchDirectory scratch_;
  JobPlace place_{scratch_.path(), 7, "key"};
};

TEST_F(JobTraces, ThereIsAnEndingOnceAllThatWorkHaveRecordedTheirs) {
  plan({.runners = 3, .servers = {2}});
  record(0, protocol::Exit{.cause = Cause::Stopped, .exit_code = 143});
  record(1, std::nullopt);
  EXPECT_TRUE(traces().claimed_at && traces().exited_at);
  EXPECT_FALSE(traces().ending);

  record(1, protocol::Exit{.exit_code = 3});
  const Observation seen = ending();
  EXPECT_EQ(seen.reason, Reason::NonZeroExit);
  EXPECT_EQ(seen.exit_code, 3);
  ASSERT_EQ(seen.pods.size(), 3U);
  EXPECT_EQ(seen.pods[1].host, "n1");
  EXPECT_FALSE(traces(1).claimed_at);
}

TEST_F(JobTraces, APodThatFailsAsSlurmEndsItsPeerHasNotFailed) {
  plan({.runners = 2});
  record(0, protocol::Exit{.exit_code = 1});
  record(1, protocol::Exit{.cause = Cause::Stopped, .exit_code = 143, .by_slurm = true});
  EXPECT_EQ(ending().reason, Reason::Cancelled);
}

TEST_F(JobTraces, WhatTheOwnerWroteIsKeptWithinBounds) {
  plan({.servers = {-1, 9}});
  record(0, protocol::Exit{.cause = Cause::LaunchFailed, .exit_code = -5, .message = "\x1b[2J"});
  must(os::replace_file(place_.slurm_output(), std::string(1'000'000, '\x1b') + "\nlast\n", 0600));

  EXPECT_EQ(ending().exit_code, 0);
  EXPECT_EQ(ending().message.find('\x1b'), std::string::npos);
  EXPECT_EQ(traces().slurm_output, "last");
}

TEST_F(JobTraces, PipesLinksAndGarbageAreNoRecords) {
  record(0, protocol::Exit{});
  must(os::replace_file(protocol::plan_path(place_.directory()), "{\"runners\": 1e99", 0600));
  std::filesystem::create_symlink("/dev/zero", place_.slurm_output());
  EXPECT_FALSE(traces().ending);
  EXPECT_EQ(traces().slurm_output, "");

  plan({});
  std::filesystem::remove(protocol::records_path(base(0)));
  ASSERT_EQ(::mkfifo(protocol::records_path(base(0)).c_str(), 0600), 0);
  EXPECT_TRUE(traces().claimed_at);
  EXPECT_FALSE(traces().ending);

  std::filesystem::remove_all(place_.directory());
  EXPECT_FALSE(traces().claimed_at);
}

}  // namespace
}  // namespace drover::engines::slurm
