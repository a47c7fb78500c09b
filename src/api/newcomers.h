#pragma once

// What the routes that need no token ask about their callers.

#include "api/call.h"

namespace drover::api {

/// Tells one sender from another.
std::string source_of(const Call& call);

/// Refuses a name that a project, a department or a queue has been opened to, ahead of its user.
Result<> check_unexpected(const Call& call, const std::string& name);

}  // namespace drover::api
