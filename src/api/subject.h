#pragma once

#include "store/queries.h"

namespace drover::api {

/// The workload or run that a request is about, as the store had it.
struct Subject {
  Workload workload;
  std::optional<std::int64_t> position;  ///< Set for one run of an array.

  [[nodiscard]] Target target() const { return {workload.id, position}; }

  /// "12" or "12_3".
  [[nodiscard]] std::string reference() const;

  /// The position of its one run; an error, with `purpose`, if it is a whole array.
  [[nodiscard]] Result<std::int64_t> single_position(std::string_view purpose) const;
};

/// Reads an id, ID_INDEX, a run's own job id, or a name as the scope's user would mean it. What
/// is outside the scope does not exist.
Result<Subject> find_subject(store::Database& database, const std::string& reference,
                             const store::Scope& scope);

Result<Subject> load_subject(store::Database& database, Target target);

/// Whether it has completed, failed or stopped, or is kept for debugging.
Result<bool> has_come_to_rest(store::Database& database, Target target);

}  // namespace drover::api
