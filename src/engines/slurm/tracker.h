#pragma once

#include "engines/slurm/accounting.h"
#include "engines/slurm/submitter.h"

namespace drover::engines::slurm {

/// The key in a job's tag; empty if no Drover submitted it.
std::string key_in(const JobRecord& record);

/// Whether it is a replica that runs and is not ready yet. Requests may be waiting for it.
bool is_awaited(const Job& job);

/// Brings the jobs up to date with one listing. For those that have left it or been requeued it
/// asks accounting, once for all, and then their directories.
class Tracker {
 public:
  Tracker(Desk& desk, Submitter& submitter, Accounting& accounting, const JobListing& listing);

  /// Says whether any job of Drover's own has changed.
  bool run(const std::optional<Settings>& settings);

  /// Instead of `run`, with the listing that they were found in: only the external jobs that have
  /// not been reported on yet.
  void greet();

  /// Instead of `run`, between listings: only the files of the jobs that are awaited.
  void glance();

  /// Held copies of jobs, left by an sbatch that was given up on, by their owner.
  [[nodiscard]] const auto& copies() const { return copies_; }

 private:
  using Runs = Accounting::Runs;

  [[nodiscard]] const JobRecord* record_of(const Job& job) const;
  void resolve_doubt(Job& job);
  void follow(Job& job, const JobRecord& record);
  Observation standing_of(Job& job) const;
  void follow_ending(Job& job);
  void follow_waiting(Job& job, const JobRecord& record);
  bool close_run(Job& job, const JobRecord* next, const Runs& past);
  void close_forgotten(Job& job);
  Result<Traces> traces_of(const Job& job, int restart) const;
  void end(Job& job, Observation seen, const JobRecord* run);
  void tell(Job& job, Observation seen);

  Desk& desk_;
  Submitter& submitter_;
  Accounting& accounting_;
  const JobListing& listing_;
  std::map<std::string, const JobRecord*> by_id_;
  std::multimap<std::string, const JobRecord*> by_key_;
  std::map<std::uint32_t, std::vector<std::string>> copies_;
  bool has_news_ = false;
};

}  // namespace drover::engines::slurm
