#pragma once

#include "auth/vault.h"
#include "store/store.h"

namespace drover::auth {

/// The home's vault, if its key is the one that the database was sealed under. A missing or wrong
/// key is an error, until an administrator has marked the old one as lost.
Result<Vault> open_vault(const Home& home, store::Store& store);

}  // namespace drover::auth
