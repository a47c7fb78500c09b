#include "model/home.h"

#include <pwd.h>
#include <unistd.h>

#include <filesystem>

#include "base/environment.h"
#include "base/random.h"
#include "base/text.h"

namespace drover {

Result<Home> Home::of_this_account() {
  if (const std::string given = variable("DROVER_HOME"); !given.empty()) {
    std::error_code error;
    std::string root = std::filesystem::absolute(given, error).lexically_normal();
    if (error) return fail_errno("cannot find DROVER_HOME", error.value());
    if (root.size() > 1 && root.ends_with('/')) root.pop_back();
    return Home(root);
  }
  if (::geteuid() == 0) return of_machine();
  if (const std::string state = variable("XDG_STATE_HOME"); state.starts_with('/')) {
    return Home(state + "/drover");
  }
  std::string directory = variable("HOME");
  if (const passwd* entry = directory.empty() ? ::getpwuid(::geteuid()) : nullptr) {
    directory = entry->pw_dir;
  }
  if (directory.starts_with('/')) return Home(directory + "/.local/state/drover");
  return fail(ErrorCode::Invalid, "this account has no home directory", "set DROVER_HOME");
}

std::string Home::uuid_in(std::string_view path) {
  const auto steps = split(path, '/');
  for (std::size_t i = steps.size(); i-- > 1;) {
    if (steps[i - 1] == "work" && steps[i].size() == uuid_length) return std::string(steps[i]);
  }
  return {};
}

}  // namespace drover
