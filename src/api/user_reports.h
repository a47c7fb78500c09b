#pragma once

#include "api/call.h"
#include "store/users.h"

namespace drover::api {

UserReport report_on_user(const Call& call, const store::User& user);

/// Also says what keeps the user from running anything.
Result<> reply_with_user(Call& call, const store::User& user, int status = 200,
                         std::vector<std::string> warnings = {});

}  // namespace drover::api
