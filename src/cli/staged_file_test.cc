#include "cli/staged_file.h"

#include <csignal>

#include "base/testing.h"

namespace drover::cli {
namespace {

TEST(StagedFile, AFailureLeavesNothing) {
  const ScratchDirectory directory;

  EXPECT_FALSE(write_whole_file(directory / "a", false, [](const WriteBytes& write) -> Result<> {
    TRY(write("part"));
    return fail(ErrorCode::Unavailable, "cut");
  }));

  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

TEST(StagedFile, ASignalLeavesNothing) {
  const ScratchDirectory directory;
  const auto ended = [](const WriteBytes&) -> Result<> {
    std::raise(SIGTERM);
    return {};
  };

  EXPECT_EXIT(must(write_whole_file(directory / "a", false, ended)),
              testing::KilledBySignal(SIGTERM), "");

  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

TEST(StagedFile, IsNotWrittenThroughALink) {
  const ScratchDirectory directory;
  std::filesystem::create_symlink(directory / "elsewhere", directory / "a");

  must(
      write_whole_file(directory / "a", false, [](const WriteBytes& write) { return write("x"); }));

  EXPECT_EQ(std::filesystem::file_size(directory / "a"), 1);
  EXPECT_FALSE(std::filesystem::exists(directory / "elsewhere"));
}

}  // namespace
}  // namespace drover::cli
