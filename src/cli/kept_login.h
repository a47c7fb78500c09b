#pragma once

#include "client/saved_login.h"

namespace drover::cli {

/// Call it before asking for anything, so that a sign-in is not wasted.
Result<> make_room_for_login();

/// Saves the login, and warns of variables that count before it.
Result<> keep_login(const client::SavedLogin& saved);

}  // namespace drover::cli
