#pragma once

#include <string_view>

namespace drover::runner::ports {

/// The shared library that is built from src/ssh_account.
std::string_view account_library();

}  // namespace drover::runner::ports
