#include "engines/slurm/cadence.h"

#include <functional>

#include "base/testing.h"

namespace drover::engines::slurm {
namespace {

using testing::ElementsAre;

std::vector<Duration> pauses_after(Cadence& cadence, const std::function<void()>& step) {
  std::vector<Duration> pauses(5);
  for (Duration& pause : pauses) {
    step();
    pause = cadence.pause();
  }
  return pauses;
}

TEST(Cadence, SlowsToTheIntervalWhenNothingChanges) {
  Cadence cadence;
  cadence.set_interval(10s);

  EXPECT_THAT(pauses_after(cadence, [&] { cadence.note_listing(5ms, false); }),
              ElementsAre(1s, 2s, 4s, 8s, 10s));
  cadence.hasten();
  EXPECT_EQ(cadence.pause(), 1s);
  cadence.note_listing(400ms, true);
  EXPECT_EQ(cadence.pause(), 4s);
}

TEST(Cadence, BacksOffWhileSlurmDoesNotAnswerWhateverWaits) {
  Cadence cadence;
  cadence.set_interval(10s);
  const auto fail_and_hasten = [&] {
    cadence.note_failure();
    cadence.hasten();
  };

  EXPECT_THAT(pauses_after(cadence, fail_and_hasten), ElementsAre(10s, 20s, 40s, 80s, 80s));
  cadence.note_listing(5ms, false);
  EXPECT_EQ(cadence.pause(), 10s);
}

}  // namespace
}  // namespace drover::engines::slurm
