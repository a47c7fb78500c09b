#pragma once

#include <chrono>
#include <map>

#include "engines/slurm/job_samples.h"
#include "model/home.h"

namespace drover::engines::slurm {

using Clock = std::chrono::steady_clock;

/// JobFiles for the engine's thread, which has Slurm to attend to as well. Where a call has hung,
/// the next ones fail at once for a while, as Unavailable.
class GuardedFiles {
 public:
  explicit GuardedFiles(const JobFiles& files) : files_(files) {}

  Result<> prepare(const JobPlace& place) {
    return guard(place, [&] { return files_.prepare(place); });
  }
  Result<> write_plan(const JobPlace& place, const PodRequest& request, const std::string& id) {
    return guard(place, [&] { return files_.write_plan(place, request, id); });
  }
  Result<> mark_released(const JobPlace& place) {
    return guard(place, [&] { return files_.mark_released(place); });
  }
  Result<Traces> read(const JobPlace& place, int restart) {
    return guard(place, [&] { return files_.read(place, restart); });
  }
  Result<std::vector<SampleFindings>> read_samples(const JobPlace& place,
                                                   const std::vector<SampleQuery>& queries) {
    return guard(place, [&] { return files_.read_samples(place, queries); });
  }
  Result<> remove(const JobPlace& place) {
    return guard(place, [&] { return files_.remove(place); });
  }

 private:
  static constexpr Duration hang = 15s;

  // It may be the whole file system that hangs, or one account's part.
  static constexpr Duration pause_for_all = 1min;
  static constexpr Duration pause_for_account = 5min;

  template <class Call>
  std::invoke_result_t<Call> guard(const JobPlace& place, const Call& call) {
    Clock::time_point& all = paused_until_[place.shared_dir];
    Clock::time_point& own = paused_until_[Home::in_shared(place.shared_dir, place.uid).root()];
    const Clock::time_point began = Clock::now();
    if (began < std::max(all, own)) {
      return fail(ErrorCode::Unavailable, place.shared_dir + " has stopped responding");
    }
    auto result = call();
    if (!result && Clock::now() - began > hang) {
      all = Clock::now() + pause_for_all;
      own = Clock::now() + pause_for_account;
    }
    return result;
  }

  const JobFiles& files_;
  std::map<std::string, Clock::time_point> paused_until_;  ///< By directory.
};

}  // namespace drover::engines::slurm
