#include "api/audit_ration.h"

#include <utility>

namespace drover::api {

bool AuditRation::renew(TimePoint moment) {
  // Either way, since the clock may have been set back.
  if (std::chrono::abs(moment - period_start_) < 1h) return false;
  period_start_ = moment;
  by_user_.clear();
  by_network_.clear();
  return true;
}

bool AuditRation::admit(const std::string& user, const std::string& network) {
  int& used = by_user_[user];
  const bool has_room = user.empty()
                            ? used < of_all_strangers && by_network_[network] < of_a_network
                            : used < of_a_user;
  if (!has_room) {
    ++omitted_[user];
    return false;
  }
  ++used;
  if (user.empty()) ++by_network_[network];
  return true;
}

std::map<std::string, std::int64_t> AuditRation::take_omissions() {
  return std::exchange(omitted_, {});
}

}  // namespace drover::api
