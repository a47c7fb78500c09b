#include "runner/sampling/sample_log.h"

#include <fcntl.h>

#include <fstream>

#include "base/testing.h"
#include "os/file.h"
#include "protocol/sample_file.h"
#include "runner/slurm/job_meter.h"

namespace drover::runner::sampling {
namespace {

using protocol::Sample;
using protocol::SampleCursor;

Sample second(int number) {
  return {.at = TimePoint(1s * number), .span = 1s, .cpus = 1};
}

/// The time that the new samples cover.
Duration read_on(const std::string& path, SampleCursor& cursor) {
  const Fd file = must(os::open_file(path, O_RDONLY));
  Duration covered{};
  for (bool has_more = true; has_more;) {
    const auto batch = protocol::read_samples(file.get(), cursor, 4096);
    for (const Sample& sample : batch.samples) covered += sample.span;
    has_more = batch.has_more;
  }
  return covered;
}

TEST(SampleLog, StaysSmallAndGivesEachReaderAllOfTheTimeOnce) {
  const ScratchDirectory directory;
  const std::string path = directory / "samples";
  SampleLog log(path, 0600);
  SampleCursor present;
  Duration heard{};
  for (int number = 1; number <= 6000; ++number) {
    log.add({second(number)});
    if (number % 300 != 0) continue;
    log.flush();
    heard += read_on(path, present);
  }

  SampleCursor late;
  EXPECT_EQ(heard, 6000s);
  EXPECT_EQ(read_on(path, late), 6000s);
  EXPECT_LE(std::ranges::count(must(os::read_file(path)), '\n'), 2 * Backlog::most_samples + 1);
}

TEST(SampleLog, IsReadPastWhatOthersHaveWrittenAndMadeAgainIfRemoved) {
  const ScratchDirectory directory;
  const std::string path = directory / "samples";
  SampleLog log(path, 0600);
  const auto write = [&](int number) {
    log.add({second(number)});
    log.flush();
  };
  SampleCursor cursor;
  write(1);
  std::ofstream(path, std::ios::app) << std::string(10'000, '{') << "\n[]\n{\"at\":7}\n";
  write(2);
  EXPECT_EQ(read_on(path, cursor), 2s);

  ::unlink(path.c_str());
  write(3);
  write(4);
  EXPECT_EQ(read_on(path, cursor), 2s);
}

TEST(JobCgroup, IsAboveItsSteps) {
  using slurm::job_cgroup_of;
  EXPECT_EQ(job_cgroup_of("/c/memory/slurm_n1/uid_7/job_30/step_batch/task_0"),
            "/c/memory/slurm_n1/uid_7/job_30");
  EXPECT_EQ(job_cgroup_of("/c/system.slice/slurmstepd.scope/job_30/step_0/user/task_1"),
            "/c/system.slice/slurmstepd.scope/job_30");
  EXPECT_EQ(job_cgroup_of("/c/system.slice/slurmd.service"), "");
}

}  // namespace
}  // namespace drover::runner::sampling
