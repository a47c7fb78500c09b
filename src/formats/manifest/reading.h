#pragma once

// The state of reading a file, and one workload of it.

#include <map>
#include <string>
#include <vector>

#include "formats/manifest/fields.h"

namespace drover::formats::manifest {

/// A ConfigMap, Secret or Service that the file holds beside its workloads.
struct Companion {
  Value kind;
  Value name;
  Value namespace_;
  std::map<std::string, std::string> data;  ///< Decoded.
  Value object;                             ///< A Service, whole.
  bool is_used = false;
};

/// What a file's workloads share.
struct Bundle {
  std::vector<Companion> companions;
  std::vector<Error> warnings;

  /// References multiply what a small file holds, so each copy that they make is counted.
  Result<> spend(const Value& at, std::size_t bytes);
  std::size_t budget = 32U << 20U;
};

struct Reading {
  Bundle& bundle;
  Value spec = Value::map();  ///< A WorkloadSpec as it is written, made of the manifest's parts.
  std::vector<Error> warnings;
  std::string name;  ///< The one that the manifest's own text knows it by.

  void warn(const Value& at, std::string message, std::string hint = {});

  /// Warns of each field that is left in `map`. `known` are those that it could have been meant as.
  void warn_of_rest(const Value& map, std::string_view known = {});

  /// Warns of `value`, if it was given.
  void pass_over(const Value& value, std::string_view why);

  /// For what a manifest may give for each pod or container, and a workload has one of. The first
  /// counts, and one that differs from it is warned of.
  void settle(std::string_view path, Value value);

  /// The one in the workload's namespace, which is then noted as used; null if the file has none.
  const Companion* companion(std::string_view kind, std::string_view its_name);
  [[nodiscard]] bool shares_namespace(const Companion& other) const;
  void use(Companion& other);

  /// The spec's name for a key of a Secret. If the file has its value, that goes into the spec.
  Result<Value> secret(const Value& at, const std::string& secret_name, const std::string& key,
                       const std::string* value);
};

}  // namespace drover::formats::manifest
