#include "files/merged_log.h"

#include <fcntl.h>

#include <fstream>

#include "base/testing.h"
#include "os/file.h"

namespace drover::files {
namespace {

class Merging : public testing::Test {
 protected:
  void append(const std::string& name, const std::string& text) const {
    std::ofstream(directory / name, std::ios::app) << text;
  }

  std::vector<GrowingFile> two_files() {
    std::vector<GrowingFile> both;
    for (const char* name : {"0", "1"}) {
      both.emplace_back([this, name] { return os::open_file(directory / name, O_RDONLY); });
    }
    return both;
  }

  ScratchDirectory directory;
  MergedLog log{two_files()};
};

TEST_F(Merging, HoldsBackHalfALine) {
  append("0", "one\ntw");
  append("1", "other\n");
  EXPECT_EQ(must(log.read(false)), "[0] one\n[1] other\n");
  append("0", "o\nend");
  EXPECT_EQ(must(log.read(false)), "[0] two\n");
  EXPECT_EQ(must(log.read(true)), "[0] end\n");
  EXPECT_EQ(must(log.read(true)), "");
}

TEST_F(Merging, PassesOnAVastLineWithNothingInBetween) {
  const std::string vast(3U << 20U, 'x');
  append("0", vast);
  append("1", "other\n");
  std::string text;
  for (std::string more; !(more = must(log.read(true))).empty();) {
    EXPECT_LT(more.size(), vast.size());
    text += more;
  }
  EXPECT_TRUE(text == "[0] " + vast + "\n[1] other\n");
}

}  // namespace
}  // namespace drover::files
