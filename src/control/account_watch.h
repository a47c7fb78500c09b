#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "billing/accountant.h"

namespace drover::control {

/// Knows which of a cluster's accounts have no project that can spend, and when that may change.
class AccountWatch {
 public:
  /// `accounts` has the account of each project that is to be followed from now on.
  void follow(const std::map<std::string, std::string>& accounts);

  /// The projects or their terms have changed, so `follow` must be called again.
  void outdate() { is_outdated_ = true; }
  [[nodiscard]] bool is_outdated() const { return is_outdated_; }

  /// Its credit or its running work has changed.
  void note(const std::string& project);

  /// The accounts that can spend nothing. Nothing if they are as at the last call.
  std::optional<std::set<std::string>> review(const billing::Accountant& accountant, TimePoint now);

  [[nodiscard]] std::optional<TimePoint> next_due() const;

 private:
  struct Followed {
    std::string account;
    TimePoint due = TimePoint::min();
    bool has_nothing = false;
  };

  void set_due(const std::string& project, Followed& followed, TimePoint due);

  std::map<std::string, Followed> projects_;
  std::set<std::pair<TimePoint, std::string>> agenda_;
  bool is_outdated_ = true;
  bool has_changed_ = false;
};

}  // namespace drover::control
