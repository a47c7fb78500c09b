#include "cli/kept_login.h"

#include <cstdlib>
#include <filesystem>

#include "cli/console.h"
#include "os/file.h"

namespace drover::cli {

using client::SavedLogin;

Result<> make_room_for_login() {
  const std::string path = SavedLogin::path();
  if (path.empty()) {
    return fail(ErrorCode::Invalid, "there is no place to save the login", "set HOME");
  }
  const std::string directory = os::parent_of(path);
  std::error_code ignored;
  std::filesystem::create_directories(os::parent_of(directory), ignored);
  return os::make_directory(directory, 0700);
}

Result<> keep_login(const SavedLogin& saved) {
  TRY(os::replace_file(SavedLogin::path(), to_json(saved) + '\n', 0600));

  for (const char* name : {"DROVER_URL", "DROVER_HOME"}) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == 0) continue;
    warn({.message = formatted("{} is set, and counts before this login", name),
          .hint = "unset it"});
  }
  return {};
}

}  // namespace drover::cli
