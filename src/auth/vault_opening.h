#pragma once

#include "auth/vault.h"
#include "store/store.h"

namespace drover::auth {

/// The home's vault, if its key is the one that the database was sealed under. A missing or wrong
/// key is an error, until an administrator has marked the old one as lost.
Result<Vault> open_vault(const Home& home, store::Store& store);

/// Whether the home has a key, and it unseals `proof` if there is one. It changes nothing.
Result<> check_vault_key(const Home& home, const std::optional<std::string>& proof);

}  // namespace drover::auth
