#pragma once

#include "engines/slurm/submitter.h"

namespace drover::engines::slurm {

/// The key in a job's tag; empty if no Drover submitted it.
std::string key_in(const JobRecord& record);

/// Brings the jobs up to date with one listing. For those that have left it or been requeued it
/// asks accounting, once for all, and then their directories.
class Tracker {
 public:
  /// `has_accounting` is nothing while that is not known.
  Tracker(Desk& desk, Submitter& submitter, const JobListing& listing,
          std::optional<bool> has_accounting);

  /// Says whether any job of Drover's own has changed.
  bool run();

  /// Instead of `run`, with the listing that they were found in: only the external jobs that have
  /// not been reported on yet.
  void greet();

  /// Held copies of jobs, left by an sbatch that was given up on, by their owner.
  [[nodiscard]] const auto& copies() const { return copies_; }

 private:
  using Runs = std::vector<JobRecord>;

  [[nodiscard]] const JobRecord* record_of(const Job& job) const;
  void resolve_doubt(Job& job);
  void ask_accounting();
  std::optional<Runs> past_runs_of(Job& job, std::size_t wanted);
  void follow(Job& job, const JobRecord& record);
  void follow_waiting(Job& job, const JobRecord& record);
  bool close_run(Job& job, const JobRecord* next, const Runs& past);
  void close_forgotten(Job& job);
  Result<Traces> traces_of(const Job& job, int restart) const;
  void end(Job& job, Observation seen, const JobRecord* run);
  void tell(Job& job, Observation seen);

  Desk& desk_;
  Submitter& submitter_;
  const JobListing& listing_;
  std::optional<bool> has_accounting_;
  std::map<std::string, const JobRecord*> by_id_;
  std::multimap<std::string, const JobRecord*> by_key_;
  Result<std::map<std::string, Runs>> past_;
  std::map<std::uint32_t, std::vector<std::string>> copies_;
  bool has_news_ = false;
};

}  // namespace drover::engines::slurm
