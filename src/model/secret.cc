#include "model/secret.h"

#include <algorithm>
#include <cctype>

namespace drover {

Result<> check_secret_name(std::string_view field, std::string_view name) {
  constexpr std::size_t longest = 63;
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_allowed = [&](unsigned char c) {
    return is_alphanumeric(c) || c == '-' || c == '_' || c == '.';
  };
  if (!name.empty() && name.size() <= longest && is_alphanumeric(name[0]) &&
      std::ranges::all_of(name, is_allowed)) {
    return {};
  }
  return fail_field(field, "that cannot be a secret's name",
                    formatted("use up to {} letters, digits, -, _ and ., as in hf-token", longest));
}

}  // namespace drover
