#pragma once

#include <string_view>

#include "base/result.h"

namespace drover {

/// "name@example.org", or a bare name for local delivery. Such an address is safe as it is in a
/// header and as an argument of sendmail, and names neither a file nor a program.
bool is_mail_address(std::string_view text);
Result<> check_mail_address(std::string_view field, std::string_view text);

}  // namespace drover
