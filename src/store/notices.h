#pragma once

// What is looked up before a notice is sent.

#include "store/changes.h"

namespace drover::store {

/// Whether an earlier event had this one's phase and reason, since its workload last ended.
Result<bool> is_repeat(Database& database, const EventRow& event);

Result<std::optional<std::string>> find_email(Database& database, const std::string& user);

}  // namespace drover::store
