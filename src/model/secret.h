#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/describe.h"
#include "base/quantity.h"
#include "base/time.h"

namespace drover {

namespace limits {
inline constexpr Bytes secret = {64LL * 1024};
inline constexpr Bytes secrets_of_workload = {256LL * 1024};
inline constexpr std::size_t secret_references = 100;
inline constexpr std::int64_t secrets_of_owner = 1000;
}  // namespace limits

/// All that is ever told of a secret. It has a `user` or a `project`.
struct SecretReport {
  std::string name;
  std::optional<std::string> user;
  std::optional<std::string> project;
  TimePoint updated_at;
  std::string updated_by;
};
DROVER_RECORD(SecretReport, (), name, user, project, updated_at, updated_by)

struct SecretList {
  std::vector<SecretReport> secrets;
  std::int64_t total = 0;
};
DROVER_RECORD(SecretList, (), secrets, total)

/// The error does not repeat the name, which may be a value given by mistake.
Result<> check_secret_name(std::string_view field, std::string_view name);

}  // namespace drover
