#include "model/mail_address.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace drover {
namespace {

bool is_word(std::string_view text, std::string_view marks) {
  const auto is_allowed = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           marks.find(c) != std::string_view::npos;
  };
  return !text.empty() && text[0] != '-' && text[0] != '.' && std::ranges::all_of(text, is_allowed);
}

}  // namespace

bool is_mail_address(std::string_view text) {
  constexpr std::size_t longest = 254;
  const auto at = text.find('@');
  return text.size() <= longest && is_word(text.substr(0, at), "._+-='") &&
         (at == std::string_view::npos || is_word(text.substr(at + 1), ".-"));
}

Result<> check_mail_address(std::string_view field, std::string_view text) {
  if (is_mail_address(text)) return {};
  return fail_field(field, quote(text) + " is not a mail address",
                    "give one plain address, such as ada@example.org");
}

}  // namespace drover
