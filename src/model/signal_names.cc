#include "model/signal_names.h"

#include <csignal>
#include <cstring>

#include "base/text.h"

namespace drover {

Result<int> parse_signal(std::string_view text) {
  std::string name = to_lower(text);
  if (name.starts_with("sig")) name.erase(0, 3);
  for (int number = 1; number < NSIG; ++number) {
    if (parse_integer(text) == number || name == to_lower(signal_name(number))) return number;
  }
  return fail(ErrorCode::Invalid, quote(text) + " is not a signal",
              "give a name such as USR1 or TERM, or a number");
}

std::string signal_name(int number) {
  const char* name = ::sigabbrev_np(number);
  return name == nullptr ? std::to_string(number) : name;
}

}  // namespace drover
