#include "client/saved_login.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>

namespace drover::client {

std::string SavedLogin::path() {
  using Root = std::pair<const char*, const char*>;
  for (const auto& [name, below] : {Root{"XDG_CONFIG_HOME", ""}, Root{"HOME", "/.config"}}) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value == '/') return formatted("{}{}/drover/login.json", value, below);
  }
  return {};
}

Result<std::optional<SavedLogin>> SavedLogin::load() {
  const std::string place = path();
  const Fd file(::open(place.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  // After su or sudo, HOME may still be another account's.
  if (!file || ::fstat(file.get(), &status) != 0 || status.st_uid != ::geteuid()) {
    return std::nullopt;
  }
  std::array<char, 16384> text{};
  const auto size = ::read(file.get(), text.data(), text.size());
  if (size < 0) return fail_errno("cannot read " + place);
  auto login = from_own_json<SavedLogin>({text.data(), static_cast<std::size_t>(size)});
  if (login && login->address()) return std::move(*login);
  return fail(ErrorCode::Invalid, formatted("the saved login {} is damaged", place),
              "run `drover login URL` again, or `drover logout`");
}

Result<Address> SavedLogin::address() const {
  Address parsed = TRY(parse_address(url));
  parsed.token = token;
  if (parsed.ca_file.empty()) parsed.ca_file = ca_file;
  if (parsed.ssh && parsed.ssh->program.empty()) parsed.ssh->program = remote_program;
  return parsed;
}

}  // namespace drover::client
