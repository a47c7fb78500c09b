#include "files/growing_file.h"

#include <fcntl.h>

#include "base/testing.h"
#include "os/file.h"

namespace drover::files {
namespace {

class Growing : public testing::Test {
 protected:
  void write(std::string_view bytes, int how) const {
    must(
        os::write_all(must(os::open_file(directory / "f", O_WRONLY | O_CREAT | how)).get(), bytes));
  }
  std::string tail(std::string_view content, int lines) {
    write(content, O_TRUNC);
    GrowingFile fresh(opener);
    must(fresh.seek_last_lines(lines));
    return std::string(content.substr(static_cast<std::size_t>(fresh.offset())));
  }

  ScratchDirectory directory;
  GrowingFile::Opener opener = [this] { return os::open_file(directory / "f", O_RDONLY); };
};

TEST_F(Growing, CountsLinesAsTailDoes) {
  EXPECT_EQ(tail("a\nb\nc\n", 2), "b\nc\n");
  EXPECT_EQ(tail("a\nb\nc", 2), "b\nc");
  EXPECT_EQ(tail("a\nb\n", 5), "a\nb\n");
  EXPECT_EQ(tail("a\nb\n", 0), "");
  EXPECT_EQ(tail("", 3), "");
}

TEST_F(Growing, ACarriageReturnEndsALine) {
  EXPECT_EQ(tail("1%\r2%\r3%\r", 1), "3%\r");
  EXPECT_EQ(tail("a\r\nb\r\nc\r\n", 2), "b\r\nc\r\n");
}

TEST_F(Growing, LooksBackNoFurtherThanItsLimit) {
  EXPECT_EQ(tail(std::string(17U << 20U, 'x'), 1).size(), 16U << 20U);
}

TEST_F(Growing, FollowsAFileThatAppearsGrowsAndIsRewritten) {
  GrowingFile file(opener);
  EXPECT_EQ(must(file.read(100)), "");
  write("first", O_APPEND);
  EXPECT_EQ(must(file.read(100)), "first");
  write(" second", O_APPEND);
  EXPECT_EQ(must(file.read(100)), " second");
  write("new", O_TRUNC);
  EXPECT_EQ(must(file.read(100)), "new");
}

TEST_F(Growing, AFileWrittenAfarIsOpenedSeldomUntilAskedToCatchUp) {
  int openings = 0;
  const auto counted = [&] {
    ++openings;
    return opener();
  };
  GrowingFile file = GrowingFile::written_afar(counted, 100'000);
  EXPECT_EQ(must(file.read(100)), "");
  write("first", O_APPEND);
  EXPECT_EQ(must(file.read(100)), "");
  EXPECT_EQ(openings, 1);

  file.catch_up();
  EXPECT_EQ(must(file.read(100)), "first");
  file.catch_up();
  EXPECT_EQ(must(file.read(100)), "");
  EXPECT_EQ(openings, 3);
}

TEST_F(Growing, OpeningAgainDoesNotMixTwoFiles) {
  write("old text", O_TRUNC);
  GrowingFile file = GrowingFile::written_afar(opener);
  EXPECT_EQ(must(file.read(4)), "old ");
  must(os::replace_file(directory / "f", "new words", 0600));
  file.catch_up();
  EXPECT_EQ(must(file.read(100)), "text");
}

}  // namespace
}  // namespace drover::files
