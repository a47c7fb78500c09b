#include "os/program.h"

#include <unistd.h>

#include <thread>

#include "base/testing.h"
#include "os/process_tree.h"

namespace drover::os {
namespace {

using testing::HasSubstr;

class Programs : public testing::Test {
 protected:
  static Program shell(const std::string& script) { return {{"/bin/sh", "-c", script}}; }

  Result<ProgramEnd> run(const Program& program, const Leash* leash = nullptr) {
    return run_program(spawner_, {::geteuid()}, program, leash);
  }

  Spawner spawner_ = must(Spawner::start());
  ScratchDirectory scratch_;
};

TEST_F(Programs, GetTheirInputAndNoOtherEnvironment) {
  Program program = shell(R"(cat; echo "$ONLY:$HOME" >&2; exit 3)");
  program.input = "a \xff $(b)";
  program.environment = {{"ONLY", "x y"}, {"PATH", "/usr/bin:/bin"}};
  const ProgramEnd end = must(run(program));

  EXPECT_EQ(end.output, program.input);
  EXPECT_EQ(end.errors, "x y:\n");
  EXPECT_EQ(end.exit_code, 3);
}

TEST_F(Programs, RunInTheFirstDirectoryThatCanBeEntered) {
  Program program = shell("pwd");
  program.directories = {scratch_ / "missing", "/dev", "/proc"};
  EXPECT_EQ(must(run(program)).output, "/dev\n");
  program.directories.resize(1);
  EXPECT_EQ(must(run(program)).output, "/\n");
}

TEST_F(Programs, ThatAreMissingExitWith127) {
  const ProgramEnd end = must(run({{scratch_ / "missing"}}));
  EXPECT_EQ(end.exit_code, 127);
  EXPECT_THAT(end.errors, HasSubstr("No such file"));
}

TEST_F(Programs, MayWriteUpToTheirBound) {
  EXPECT_EQ(must(run(shell("head -c 1048576 /dev/zero"))).output.size(), 1U << 20U);
  EXPECT_THAT(error_of(run(shell("head -c 1048577 /dev/zero"))), HasSubstr("more than 1Mi"));
}

TEST_F(Programs, ThatTakeTooLongAreKilledWithTheirChildren) {
  Program program = shell("(trap '' TERM; exec sleep 1000) & echo $! > pid; wait");
  program.directories = {scratch_.path()};
  program.patience = 2s;
  EXPECT_THAT(error_of(run(program)), HasSubstr("did not finish in 2s"));

  const pid_t child = parse_pids(must(read_file(scratch_ / "pid"))).at(0);
  for (int tries = 0; tries < 6000 && is_running(child); ++tries) std::this_thread::sleep_for(10ms);
  EXPECT_FALSE(is_running(child));
}

TEST_F(Programs, EndAtTheirLastWords) {
  Program program = shell("echo will retry >&2; exec sleep 1000");
  program.last_words = "retry";
  EXPECT_EQ(must(run(program)).errors, "will retry\n");
}

TEST_F(Programs, EndWhenTheLeashIsPulledAndNoMoreStart) {
  Leash leash;
  Program program = shell("touch started; exec sleep 1000");
  program.directories = {scratch_.path()};
  const std::jthread puller([&](const std::stop_token& stop) {
    while (!exists(scratch_ / "started") && !stop.stop_requested())
      std::this_thread::sleep_for(5ms);
    leash.pull();
  });

  EXPECT_THAT(error_of(run(program, &leash)), HasSubstr("interrupted"));
  EXPECT_THAT(error_of(run(shell("true"), &leash)), HasSubstr("interrupted"));
}

}  // namespace
}  // namespace drover::os
