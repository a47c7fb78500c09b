#include "runner/log_writer.h"

#include "base/testing.h"
#include "os/file.h"

namespace drover::runner {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string numbered_lines(int count) {
  std::string text;
  for (int line = 0; line < count; ++line) text += formatted("{:09}\n", line);
  return text;
}

std::string logged(std::string_view output, Bytes cap, std::int64_t* lost) {
  const ScratchDirectory directory;
  LogWriter log(directory / "logs/log", cap);
  for (std::size_t at = 0; at < output.size(); at += 333) log.append(output.substr(at, 333));
  log.close();
  *lost = log.lost();
  return must(os::read_file(directory / "logs/log"));
}

TEST(LogWriter, KeepsAllThatFits) {
  std::int64_t lost = -1;
  EXPECT_EQ(logged(numbered_lines(380), {4000}, &lost), numbered_lines(380));
  EXPECT_EQ(lost, 0);
}

TEST(LogWriter, PastItsCapKeepsTheBeginningAndTheEnd) {
  std::int64_t lost = 0;
  const std::string log = logged(numbered_lines(10'000), {4000}, &lost);

  EXPECT_LE(log.size(), 4000);
  EXPECT_THAT(log, StartsWith(numbered_lines(250)));
  EXPECT_THAT(log, HasSubstr("log truncated"));
  EXPECT_THAT(log, EndsWith(numbered_lines(10'000).substr(99'000)));
  EXPECT_EQ(lost, 100'000 - 2840 - 1000);
}

TEST(LogWriter, HoldsOutputBackWhileItCannotWriteAndSaysWhatItLost) {
  const ScratchDirectory directory;
  LogWriter log(directory / "later/logs/log", mebibytes(100));
  const std::string held(4U << 20U, 'x');
  log.append(held);
  log.append("gone");
  EXPECT_FALSE(log.flush());

  must(os::make_directory(directory / "later", 0700));
  log.append("after");
  const std::string written = must(os::read_file(directory / "later/logs/log"));
  EXPECT_EQ(written.substr(held.size()),
            "\n[drover: 4 bytes of output were lost while the disk was full]\nafter");
  EXPECT_EQ(log.lost(), 4);
}

}  // namespace
}  // namespace drover::runner
