#pragma once

#include "slurm_commands/views/selection.h"

namespace drover::slurm_commands {

/// Cancels or signals jobs for scancel, and keeps the worst exit status.
class Canceller {
 public:
  /// With a `state`, jobs in any other are left alone.
  Canceller(client::Client& client, const Arguments& arguments, std::optional<int> signal,
            std::string state)
      : client_(client), arguments_(arguments), signal_(signal), state_(std::move(state)) {}

  /// `jobs` are of one workload. With `are_all`, it has no other that is pending or running.
  void act_on(std::vector<Job> jobs, bool are_all, const std::string& step);

  /// For an id that means nothing pending or running.
  void report_absent(const JobId& id, bool is_known);

  [[nodiscard]] int status() const { return status_; }

 private:
  void complain(const std::string& id, std::string_view words, int code);
  [[nodiscard]] bool is_confirmed(const Job& job, const std::string& id) const;
  Result<> request(const std::string& reference, const std::string& step);
  void act(const Job& job, const std::string& reference, const std::string& step);

  client::Client& client_;
  const Arguments& arguments_;
  std::optional<int> signal_;
  std::string state_;
  int status_ = 0;
};

}  // namespace drover::slurm_commands
