#pragma once

// The secrets that a spec names, and those that it brings along.

#include "model/spec.h"

namespace drover {

struct SecretUse {
  std::string group;  ///< The map or list that it is in, such as "containers[0].secrets".
  std::string key;    ///< Where its value goes: a variable, a file or a registry.
  std::string field;
  std::string name;
  bool is_variable = false;
};

std::vector<SecretUse> secret_uses(const WorkloadSpec& spec);

/// Whether it is NAME/KEY, and so means one key of a Kubernetes Secret.
bool is_key_of_secret(std::string_view name);

/// The name of the Drover secret that it stands for: NAME.KEY for NAME/KEY.
std::string stored_name_of(std::string name);

/// As check_secret_name, but NAME/KEY will do too.
Result<> check_secret_reference(std::string_view field, std::string_view name);

/// Refuses a NAME/KEY that has no value among these. Only Kubernetes has anywhere else to look.
Result<> check_secrets_are_found(const WorkloadSpec& spec, const Environment& values);

/// Takes out all that must be sealed, as one map; and puts that back.
Environment take_sealed_parts(Origin& origin);
void restore_sealed_parts(Origin& origin, Environment parts);

}  // namespace drover
