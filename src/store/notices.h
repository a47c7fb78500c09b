#pragma once

// What is looked up before a notice is sent, and the notices that wait.

#include "store/changes.h"

namespace drover::store {

/// Whether an earlier event had this one's phase and reason, since its workload last ended.
Result<bool> is_repeat(Database& database, const EventRow& event);

/// Whether an entry into Running follows Degraded, and so is no beginning.
Result<bool> ends_a_suspension(Database& database, const EventRow& event);

Result<std::optional<std::string>> find_email(Database& database, const std::string& user);

struct WaitingNotice {
  std::int64_t id = 0;
  std::optional<std::string> address;  ///< Nothing for the webhook.
  std::string json;
};
DROVER_RECORD(WaitingNotice, (), id, address, json)

/// Fills in its id.
Result<> add_notice(Database& database, WaitingNotice& notice);
Result<> remove_notice(Database& database, std::int64_t id);

/// Oldest first.
Result<std::vector<WaitingNotice>> load_notices(Database& database);

}  // namespace drover::store
