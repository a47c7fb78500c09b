#pragma once

// An entry of the software catalogue. docs/software.md describes each field.

#include <optional>
#include <string>
#include <vector>

#include "model/pool_policy.h"
#include "model/spec.h"

namespace drover {

/// A secret that an entry's workloads get as a variable.
struct Credential {
  std::string variable;
  std::string secret;  ///< Its name, unless the workload names another for the variable.
  std::string title;
  std::string description;
  bool optional = false;  ///< It is given only to those who have it.

  // Set if it is the password for a registry.
  std::string registry;
  std::string username;

  static constexpr bool sparse = true;
};
DROVER_RECORD(Credential, (), variable, secret, title, description, optional, registry, username)

/// What it gives replaces the entry's own.
struct SoftwareVersion {
  std::string name;
  std::string image;
  Command command;
  Environment env;

  static constexpr bool sparse = true;
};
DROVER_RECORD(SoftwareVersion, (), name, image, command, env)

/// `overriding` is one that was added under the name of a shipped one.
BOOST_DEFINE_ENUM_CLASS(SoftwareSource, shipped, added, overriding)

/// The spec's fields are defaults for its workloads.
struct Software : WorkloadSpec {
  std::string title;
  std::string description;
  std::vector<SoftwareVersion> versions;  ///< The first is the default.
  std::vector<Credential> credentials;
  std::optional<PoolPolicy> policy;
  std::optional<SoftwareSource> source;  ///< Set by the server.
};
DROVER_RECORD(Software, (WorkloadSpec), title, description, versions, credentials, policy, source)

/// The reply to adding one.
struct AddedSoftware : Software {
  std::vector<std::string> warnings;
};
DROVER_RECORD(AddedSoftware, (Software), warnings)

namespace detail {
template <>
const Record& record_of<Software>();
template <>
const Record& record_of<AddedSoftware>();
}  // namespace detail

struct SoftwareList {
  std::vector<Software> software;
  std::int64_t total = 0;
};
DROVER_RECORD(SoftwareList, (), software, total)

/// A spec's `software`.
struct SoftwareChoice {
  std::string name;
  std::optional<std::string> version;

  static SoftwareChoice of(const std::string& text);
};

/// For the name of an entry, a version or a template.
Result<> check_catalogue_name(std::string_view field, std::string_view name);

/// Reads and checks a parsed entry. Errors carry their line.
Result<Software> read_software(const Value& document);

}  // namespace drover
