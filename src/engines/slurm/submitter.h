#pragma once

#include "engines/slurm/job.h"

namespace drover::engines::slurm {

/// Takes jobs into Slurm, no faster than the site allows, and asks it to end them.
class Submitter {
 public:
  explicit Submitter(Desk& desk) : desk_(desk) {}

  /// Puts a job that is unsent, and has its request, in line.
  void add(Job& job);
  void clear() { lanes_.clear(); }

  /// One of that account's jobs has left Slurm, so a submit limit may allow another.
  void note_room(std::uint32_t uid);

  /// Tells all that are in line that Slurm does not answer.
  void note_outage(const std::string& message);

  /// Cancels and releases all that is due, and submits a few. Says whether it told Slurm anything,
  /// and so should be called again.
  bool work();

  /// The first part of that.
  bool cancel_due();

 private:
  /// Jobs that one limit would refuse alike, oldest first.
  struct Lane {
    std::uint32_t uid = 0;
    std::map<std::pair<std::int64_t, std::int64_t>, std::string> keys;  ///< By id and position.
    int silences = 0;  ///< Calls of sbatch in a row that had no answer.
    Clock::time_point resumes_at;
    std::optional<Observation> obstacle;
  };

  bool release_due();
  bool submit_some();
  Job* next_in(Lane& lane);
  bool submit(Job& job, Lane& lane);
  void accept(Job& job);
  void hold_up(Lane& lane, Reason reason, std::string message, Duration pause);

  Desk& desk_;
  std::map<std::string, Lane> lanes_;
};

}  // namespace drover::engines::slurm
