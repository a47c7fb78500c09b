#pragma once

#include "cli/display.h"

namespace drover::cli {

/// The API's reply with --json; else `sentence`, or with none a page of facts.
Result<int> show_user(const Invocation& invocation, const client::Reply<UserReport>& reply,
                      std::string_view sentence = {});

}  // namespace drover::cli
