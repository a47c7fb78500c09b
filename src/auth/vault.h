#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/home.h"

namespace drover::auth {

/// Encrypts what the database must keep and must not show, under a key that is kept apart from it.
/// Thread-safe.
class Vault {
 public:
  /// Reads the home's key, or makes one if it has none. A server calls open_vault instead, which
  /// also checks that this is the key of its database.
  static Result<Vault> open(const Home& home);
  static std::string key_path(const Home& home) { return home.root() + "/vault.key"; }

  /// Printable text. `context` says whose value it is and of what, and is needed to unseal it.
  [[nodiscard]] std::string seal(std::string_view plain, std::string_view context) const;

  /// An error if it was altered, or sealed under another key or context.
  [[nodiscard]] Result<std::string> unseal(std::string_view sealed, std::string_view context) const;

  /// The same for the same bytes, and of no use for guessing them without the key.
  [[nodiscard]] std::string digest(std::string_view bytes) const;

 private:
  explicit Vault(std::string_view key);

  std::string sealing_key_;
  std::string hashing_key_;
};

}  // namespace drover::auth
