#pragma once

#include "auth/vault.h"
#include "model/secret.h"
#include "store/changes.h"
#include "store/secrets.h"
#include "store/store.h"

namespace drover::auth {

/// Users' and projects' secrets, and captured environments: all that is sealed for workloads. Who
/// may set a secret is the caller's to decide. Thread-safe.
class Secrets {
 public:
  Secrets(store::Store& store, const Vault& vault) : store_(store), vault_(vault) {}

  Result<SecretReport> set(const store::SecretKey& key, std::string_view value,
                           const std::string& by) const;
  Result<> remove(const store::SecretKey& key) const;
  Result<std::vector<SecretReport>> list(const std::vector<store::SecretKey>& owners) const;

  /// The value of each secret that a spec names, by that name: the user's own, else that of the
  /// spec's project if the user is a member. An error names the field.
  Result<Environment> values_for(const WorkloadSpec& spec, const std::string& user) const;
  Result<Environment> values_at_launch(std::int64_t workload, const WorkloadSpec& spec) const;

  /// The value of a project's secret, if it has that one.
  Result<std::optional<std::string>> value_in_project(store::Database& database,
                                                      const std::string& project,
                                                      const std::string& name) const;

  /// A spec's captured environment must pass through here before it can be stored.
  void seal_environment(store::StoredSpec& spec) const;

  /// A stored spec with its captured environment.
  Result<WorkloadSpec> whole_spec(std::int64_t workload, int revision) const;

 private:
  Result<std::string> value_of(store::Database& database, const std::string& field,
                               const store::SecretKey& own, const std::string& project) const;

  store::Store& store_;
  const Vault& vault_;
};

}  // namespace drover::auth
