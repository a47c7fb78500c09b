#include "runner/slurm/verdict.h"

#include "base/testing.h"

namespace drover::runner::slurm {
namespace {

using protocol::Cause;

protocol::Exit ended(Duration at, int code, Cause cause = Cause::Exited) {
  return {.cause = cause, .exit_code = code, .finished_at = TimePoint(at)};
}

int status_of(const Verdict& verdict) {
  return verdict.ending().value_or(protocol::Exit{.exit_code = -1}).exit_code;
}

TEST(Verdict, TheEarliestFailureCountsWhicheverIsHeardFirst) {
  Verdict verdict({.runners = 3});
  verdict.hear(0, ended(1s, 0));
  EXPECT_FALSE(verdict.is_over());
  EXPECT_EQ(status_of(verdict), -1);

  verdict.hear(1, ended(3s, 1));
  EXPECT_TRUE(verdict.is_over());
  verdict.hear(2, ended(2s, 7));
  EXPECT_EQ(status_of(verdict), 7);
}

TEST(Verdict, AServerFailsOnlyBeforeTheWorkIsOver) {
  Verdict verdict({.runners = 2, .servers = {1}});
  verdict.hear(0, ended(2s, 0));
  EXPECT_TRUE(verdict.is_over());

  verdict.hear(1, ended(3s, 5));
  EXPECT_EQ(status_of(verdict), 0);
  verdict.hear(1, ended(1s, 5));
  EXPECT_EQ(status_of(verdict), 5);
}

TEST(Verdict, ATimeLimitIsNeverASuccess) {
  Verdict verdict({.runners = 1});
  verdict.hear(0, ended(1s, 0, Cause::TimeLimit));
  EXPECT_EQ(status_of(verdict), 1);
}

}  // namespace
}  // namespace drover::runner::slurm
