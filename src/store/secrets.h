#pragma once

// Sealed values. This folder has no key: it keeps what it is given.

#include "base/describe.h"
#include "base/time.h"
#include "store/database.h"

namespace drover::store {

/// Of `user` and `project`, one is empty.
struct SecretKey {
  std::string user;
  std::string project;
  std::string name;
};
DROVER_RECORD(SecretKey, (), user, project, name)

struct Secret : SecretKey {
  TimePoint updated_at;
  std::string updated_by;
};
DROVER_RECORD(Secret, (SecretKey), updated_at, updated_by)

Result<> put_secret(Database& database, const Secret& secret, const std::string& sealed);
Result<std::optional<std::string>> find_secret(Database& database, const SecretKey& key);
Result<bool> remove_secret(Database& database, const SecretKey& key);

/// Those of the key's owner, by name.
Result<std::vector<Secret>> list_secrets(Database& database, const SecretKey& owner);

struct SealedEnvironment {
  std::string hash;
  std::string sealed;
};
Result<std::optional<SealedEnvironment>> find_environment(Database& database, std::int64_t workload,
                                                          int revision);

/// A value that only the database's own key unseals.
Result<std::optional<std::string>> load_key_proof(Database& database);
Result<> put_key_proof(Database& database, const std::string& proof);

}  // namespace drover::store
