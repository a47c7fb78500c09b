#pragma once

#include "base/mapping.h"
#include "client/address.h"

namespace drover::client {

/// What `drover login` leaves for later commands.
struct SavedLogin {
  std::string url;
  std::string user;
  std::string token;
  std::string ca_file;
  bool sso = false;  ///< Whether it was a company sign-in, and is to be renewed by one.
  std::string remote_program;

  /// $XDG_CONFIG_HOME/drover/login.json, or the same under ~/.config. Empty if neither is set.
  static std::string path();
  static Result<std::optional<SavedLogin>> load();

  /// DROVER_CA_FILE counts before `ca_file`, and DROVER_REMOTE_PROGRAM before `remote_program`.
  [[nodiscard]] Result<Address> address() const;
};
DROVER_RECORD(SavedLogin, (), url, user, token, ca_file, sso, remote_program)

}  // namespace drover::client
