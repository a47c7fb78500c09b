#pragma once

#include "base/result.h"

namespace drover::client {

/// The error in a reply of that status, also if a proxy wrote it rather than Drover. Only then
/// is `hint` used.
Error read_refusal(int status, std::string_view body,
                   std::string_view hint = "check that DROVER_URL names a Drover server");

/// `error` as the API would send it.
std::string error_json(const Error& error);

}  // namespace drover::client
