#include "client/ssh/places.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "client/saved_login.h"
#include "client/ssh/protocol.h"
#include "os/file.h"

namespace drover::client::ssh {
namespace {

/// A socket's path holds 107 bytes. Ours add up to 55 to this, and ssh adds 17 for a moment.
constexpr std::size_t longest_runtime_directory = 35;

/// FNV-1a, which is the same in every build.
std::uint64_t digest_of(std::string_view text) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const char c : text) digest = (digest ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return digest;
}

bool is_private(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & 077U) == 0;
}

std::string socket_directory() {
  const char* given = std::getenv("XDG_RUNTIME_DIR");
  const std::string runtime = given == nullptr ? "" : given;
  // ssh would expand a % or a $, and split at a space.
  const bool suits = runtime.starts_with('/') && runtime.size() <= longest_runtime_directory &&
                     shell_quote(runtime) == runtime && runtime.find('%') == std::string::npos;
  return formatted("{}/drover-ssh-{}", suits && is_private(runtime) ? runtime : "/tmp",
                   ::geteuid());
}

/// Each place for a saved login has connections of its own, which its `logout` closes.
std::string own_prefix() {
  return formatted("{:08x}-", static_cast<std::uint32_t>(digest_of(SavedLogin::path())));
}

}  // namespace

Result<Places> Places::of(const SshTarget& target) {
  const std::string directory = socket_directory();
  if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) {
    return fail_errno("cannot create " + directory);
  }
  if (!is_private(directory)) {
    return fail(ErrorCode::Forbidden, formatted("{} is not for this account alone", directory),
                "remove it, or set XDG_RUNTIME_DIR to a directory of yours with mode 0700");
  }
  const std::string host = formatted("{} {} {}", target.user, target.host, target.port);
  const auto place = [&](std::string_view key, std::string_view ending) {
    return formatted("{}/{}{:016x}{}", directory, own_prefix(), digest_of(key), ending);
  };
  return Places{place(host, ".ssh"),
                place(formatted("{} {} {}", host, protocol_version, target.program), ".sock"),
                place(host, ".lock")};
}

OpenSockets find_sockets() {
  const std::string directory = socket_directory();
  OpenSockets found;
  if (!is_private(directory)) return found;
  for (const auto& name : os::list_directory(directory).value_or(std::vector<std::string>{})) {
    if (!name.starts_with(own_prefix())) continue;
    if (name.ends_with(".ssh")) found.masters.push_back(formatted("{}/{}", directory, name));
    if (name.ends_with(".sock")) found.carriers.push_back(formatted("{}/{}", directory, name));
  }
  return found;
}

}  // namespace drover::client::ssh
