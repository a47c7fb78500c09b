#pragma once

#include "api/call.h"
#include "store/users.h"

namespace drover::api {

/// A user, and what their request was known by.
struct CallerReport : UserReport {
  bool needs_totp = false;  ///< Until they have enrolled, this session can do nothing else.
  bool read_only = false;
  std::optional<std::int64_t> token_id;  ///< Of the session or the API token.
};
DROVER_RECORD(CallerReport, (UserReport), needs_totp, read_only, token_id)

UserReport report_on_user(const Call& call, const store::User& user);

/// Also says what keeps the user from running anything.
Result<> reply_with_user(Call& call, const store::User& user, int status = 200,
                         std::vector<std::string> warnings = {});
Result<> reply_with_caller(Call& call);

}  // namespace drover::api
