#pragma once

#include <set>

#include "simulator/passage.h"
#include "simulator/setup.h"

namespace drover::simulator {

/// Turns a trace's jobs into the scheduler's, as the server would on their submission.
class Submission {
 public:
  Submission(const Setup& setup, const std::vector<PoolSize>& pools, TraceFormat format,
             Resource resource);

  /// A job that its queue refuses has the fate `refused`.
  Passage submit(const TraceJob& job, std::int64_t id);

  /// What was refused or left out, and what of the setup no job has used.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  WorkloadSpec spec_of(const TraceJob& job);
  void split_over_nodes(WorkloadSpec& spec) const;
  void apply_rules(WorkloadSpec& spec, const std::string& user);

  const Setup& setup_;
  Grouping project_by_;
  Resource resource_;
  std::int64_t node_size_ = 0;  ///< The most GPUs or CPUs of any node.
  bool counts_memory_ = false;

  std::optional<std::string> first_refusal_;
  std::set<std::string> projects_;
  std::set<std::string> unknown_queues_;
  std::set<std::string> unknown_licenses_;
  std::vector<bool> rule_was_used_;
};

}  // namespace drover::simulator
