#include "base/testing.h"
#include "runner/sampling/backlog.h"
#include "runner/sampling/memory.h"
#include "runner/sampling/traffic.h"

namespace drover::runner::sampling {
namespace {

using protocol::Sample;

Sample sample_number(int number) {
  return {.at = TimePoint(number * 5s), .span = 5s, .cpus = number % 4, .memory = Bytes{number}};
}

rusage process_of(std::int64_t resident_mebibytes, std::int64_t written_mebibytes = 0) {
  rusage usage{};
  usage.ru_maxrss = resident_mebibytes * 1024;
  usage.ru_oublock = written_mebibytes * 2048;
  return usage;
}

TEST(Backlog, CoversAWeekWithFewSamplesAndLosesNoWork) {
  constexpr int week = 7 * 24 * 720;
  Backlog backlog;
  for (int number = 1; number <= week; ++number) backlog.add(sample_number(number));

  const std::vector<Sample> samples = backlog.take();
  TimePoint covered;
  double cpu_seconds = 0;
  for (const Sample& sample : samples) {
    EXPECT_EQ(sample.at - sample.span, std::exchange(covered, sample.at));
    EXPECT_LE(sample.span, 1h);
    cpu_seconds += sample.cpus.value_or(0) * std::chrono::duration<double>(sample.span).count();
  }
  EXPECT_LE(samples.size(), Backlog::most_samples);
  EXPECT_NEAR(cpu_seconds, week * 5 * 1.5, 1);
  EXPECT_EQ(samples.back().memory, Bytes{week});
}

TEST(Backlog, GivesAnotherReaderWhatTheLastMayNotHaveStored) {
  Backlog backlog(10s);
  for (int number = 1; number <= 9; ++number) backlog.add(sample_number(number));
  EXPECT_EQ(backlog.take().size(), 9);
  backlog.add(sample_number(10));

  backlog.rewind();

  const std::vector<Sample> again = backlog.take();
  ASSERT_EQ(again.size(), 4);
  EXPECT_EQ(again.front().memory, Bytes{7});
  EXPECT_EQ(again.back().memory, Bytes{10});
}

TEST(MemoryPeak, CountsProcessesThatHeldMemoryTogetherBetweenSamples) {
  MemoryPeak peak;
  peak.see(process_of(100));
  peak.see(Memory{.droppable = mebibytes(20)});

  EXPECT_EQ(peak.estimate(mebibytes(420)), mebibytes(400));
  EXPECT_EQ(peak.estimate(std::nullopt), mebibytes(100));
}

TEST(MemoryPeak, LeavesOutTheCacheOfAFileThatHasGoneAndOfOneThatIsMapped) {
  MemoryPeak deleted;
  deleted.see(process_of(10, 1000));
  MemoryPeak mapped;
  mapped.see(Memory{mebibytes(10), mebibytes(1000), mebibytes(1000)});
  mapped.see(process_of(1010));

  EXPECT_EQ(deleted.estimate(mebibytes(1010)), mebibytes(10));
  EXPECT_EQ(mapped.estimate(mebibytes(1010)), mebibytes(10));
}

TEST(MemoryPeak, IsNotThatOfWhatCameBeforeThePod) {
  MemoryPeak peak;
  peak.begin(mebibytes(1), mebibytes(500));
  EXPECT_EQ(peak.estimate(mebibytes(500)), std::nullopt);

  peak.see(process_of(10));

  EXPECT_EQ(peak.estimate(mebibytes(500)), mebibytes(10));
}

TEST(Figures, AreFoundByTheirWholeNames) {
  constexpr std::string_view text = "inactive_anon 1\nanon_thp 2\nanon 3\nRssAnon:\t  44 kB\n";

  EXPECT_EQ(figure_in(text, "anon"), 3);
  EXPECT_EQ(figure_in(text, "RssAnon:"), 44);
  EXPECT_EQ(figure_in(text, "thp"), std::nullopt);
}

TEST(Traffic, OfInterfacesLeavesOutLoopback) {
  const Traffic traffic = traffic_of_interfaces(
      "Inter-|   Receive  |  Transmit\n"
      "    lo:  900 1 0 0 0 0 0 0  900 1 0 0 0 0 0 0\n"
      "  eth0:   10 1 0 0 0 0 0 0  200 1 0 0 0 0 0 0\n"
      "  net1:12345678900 1 0 0 0 0 0 0 3 1 0 0 0 0 0 0\n");

  EXPECT_EQ(traffic.received, Bytes{12345678910});
  EXPECT_EQ(traffic.sent, Bytes{203});
}

}  // namespace
}  // namespace drover::runner::sampling
