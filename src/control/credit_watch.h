#pragma once

#include "billing/accountant.h"
#include "control/account_watch.h"

namespace drover::control {

/// What a look at one project's credit calls for.
struct CreditNews {
  struct Matter {
    std::int64_t workload = 0;
    std::string cause;  ///< As billing::describe gives it.
  };
  std::vector<Matter> to_stop;
  std::vector<Matter> to_warn;
  std::vector<std::int64_t> to_queue_afresh;  ///< Their payer has run out, or has credit again.
};

/// Knows when each project's credit must next be looked at, so that nothing is polled.
class CreditWatch {
 public:
  /// Its credit or its running work has changed.
  void note(const std::string& project);
  void note_all();

  /// A run that was loaded may have ended long ago, and then owes less than its meter says. So
  /// none of its project's work is stopped or warned until it has been heard of, or for a while.
  void await(const std::string& project, billing::Meters::Run run, TimePoint now);
  void hear_of(const std::string& project, billing::Meters::Run run);

  /// Whether the payer has nothing left. A workload that waits is reported when that changes.
  bool follow(const billing::Accountant& accountant, const billing::Payer& payer,
              std::int64_t workload, TimePoint now);
  void forget(const billing::Payer& payer, std::int64_t workload);

  /// Of all projects that are due.
  CreditNews review(const billing::Accountant& accountant, Duration warn_before, TimePoint now);

  [[nodiscard]] std::optional<TimePoint> next_due() const;

  /// It is told of all that is noted here, and counts in `next_due`.
  AccountWatch& accounts() { return accounts_; }

 private:
  struct Waiters {
    bool has_nothing = false;
    std::set<std::int64_t> workloads;
  };

  TimePoint review_running(const billing::Accountant& accountant, const std::string& project,
                           Duration warn_before, TimePoint now, CreditNews& news);
  TimePoint review_waiting(const billing::Accountant& accountant, const std::string& project,
                           TimePoint now, CreditNews& news);

  std::map<std::string, TimePoint> due_;
  std::map<billing::Payer, Waiters> waiters_;
  std::map<std::string, std::set<std::int64_t>> warned_;  ///< By project.
  std::map<std::string, std::set<billing::Meters::Run>> unheard_;
  TimePoint patience_ends_;
  AccountWatch accounts_;
};

}  // namespace drover::control
