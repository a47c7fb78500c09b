#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/time.h"

namespace drover::api {

/// How many refusals the audit log takes in an hour. Strangers share one ration, so that no number
/// of addresses fills the disk, and none of them uses up a user's.
class AuditRation {
 public:
  static constexpr int of_a_user = 200;
  static constexpr int of_a_network = 30;
  static constexpr int of_all_strangers = 120;

  /// Begins a new period if one is due, and says whether it did.
  bool renew(TimePoint moment);

  /// `user` is empty for a stranger, who is told from others by `network`.
  bool admit(const std::string& user, const std::string& network);

  /// How many `admit` has refused since the last call, by user.
  std::map<std::string, std::int64_t> take_omissions();

 private:
  TimePoint period_start_;
  std::map<std::string, int> by_user_;
  std::map<std::string, int> by_network_;
  std::map<std::string, std::int64_t> omitted_;
};

}  // namespace drover::api
