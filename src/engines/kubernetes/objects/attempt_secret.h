#pragma once

#include <map>

#include "engines/kubernetes/objects/crew.h"

namespace drover::engines::kubernetes {

/// One key of a Secret.
struct SecretKey {
  std::string secret;
  std::string key;
};

/// The Secret that holds an attempt's variables, files and plans, as it is filled.
class AttemptSecret {
 public:
  explicit AttemptSecret(std::string name) : name_(std::move(name)) {}

  /// The key depends on `purpose` alone, so objects that are made at different times agree.
  /// `field` is the one to blame if there is too much.
  SecretKey keep(std::string_view purpose, std::string bytes, std::string_view field);

  /// A secret that a crew's spec names: kept here, or else the namespace's own.
  SecretKey refer(const Crew& crew, const std::string& name, std::string_view field);

  /// Its `data`.
  [[nodiscard]] Result<Value> data() const;

 private:
  std::string name_;
  std::map<std::string, std::string> entries_;
  std::map<std::string, std::int64_t, std::less<>> sizes_by_field_;
};

}  // namespace drover::engines::kubernetes
