#pragma once

#include "base/result.h"

namespace drover::client {

/// The error in a reply of that status, also if a proxy wrote it rather than Drover.
Error read_refusal(int status, std::string_view body);

/// `error` as the API would send it.
std::string error_json(const Error& error);

}  // namespace drover::client
