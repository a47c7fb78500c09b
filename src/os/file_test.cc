#include "os/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/testing.h"

namespace drover::os {
namespace {

TEST(RemoveTree, FollowsNoLink) {
  const ScratchDirectory directory;
  for (const char* name : {"precious", "tree"}) must(make_directory(directory / name, 0700));
  must(replace_file(directory / "precious/data", "keep", 0600));
  std::filesystem::create_directory_symlink(directory / "precious", directory / "tree/link");
  std::filesystem::create_directory_symlink(directory / "precious", directory / "top");

  must(remove_tree(directory / "tree"));
  EXPECT_FALSE(remove_tree(directory / "top"));
  EXPECT_FALSE(exists(directory / "tree"));
  EXPECT_EQ(must(read_file(directory / "precious/data")), "keep");
}

TEST(RemoveTree, RemovesAReadOnlyTreeDeeperThanAnyPath) {
  const ScratchDirectory directory;
  must(make_directory(directory / "tree", 0700));
  Fd level = must(open_file(directory / "tree", O_RDONLY));
  for (int depth = 0; depth < 1500; ++depth) {
    ASSERT_EQ(::mkdirat(level.get(), "deeper", 0700), 0);
    if (depth > 0) ::fchmod(level.get(), 0500);
    level = must(open_file_at(level.get(), "deeper", O_RDONLY));
  }

  must(remove_tree(directory / "tree"));
  EXPECT_FALSE(exists(directory / "tree"));
}

}  // namespace
}  // namespace drover::os
