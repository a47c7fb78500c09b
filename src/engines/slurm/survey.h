#pragma once

#include "engines/slurm/job.h"

namespace drover::engines::slurm {

/// Reports the cluster around Drover's own jobs: its partitions, accounts and nodes, and the jobs
/// that were submitted straight to it.
class Survey {
 public:
  explicit Survey(Desk& desk) : desk_(desk) {}

  /// Asks Slurm again for what has grown old. Gives a sentence for each thing that is wrong.
  std::vector<std::string> refresh();

  /// Makes everything old.
  void expire() { nodes_due_ = site_due_ = {}; }

  void note_followed(const std::string& id) { offered_.erase(id); }

  /// What has not been followed since is to be found again.
  void forget_offers();

  /// Offers the jobs that are new, and then reports the nodes.
  void take(const JobListing& listing);

  /// Whether a listing needs no other account's jobs.
  [[nodiscard]] bool needs_own_only() const;
  [[nodiscard]] const std::optional<Settings>& settings() const { return settings_; }

 private:
  void refresh_site();
  [[nodiscard]] std::string partition_of(const PoolConfig& pool) const;
  [[nodiscard]] const PoolConfig* pool_for(const JobRecord& job) const;
  std::map<std::string, std::string> offer_new(const JobListing& listing);
  [[nodiscard]] std::vector<Node> nodes_with(const JobListing& listing,
                                             const std::map<std::string, std::string>& pools) const;
  void withdraw_shut_out(const JobListing& listing);

  Desk& desk_;
  std::optional<Settings> settings_;
  std::optional<NodeListing> layout_;
  Site site_;
  std::optional<Site> reported_site_;
  std::optional<std::vector<Node>> reported_nodes_;
  Clock::time_point nodes_due_;
  Clock::time_point site_due_;
  std::string nodes_problem_;
  std::string site_problem_;

  std::map<std::string, std::string> offered_;  ///< Their pools by id, until they are followed.
  std::optional<std::set<std::string>> met_;    ///< Those in the last listing that are no news.
};

}  // namespace drover::engines::slurm
