#pragma once

// The fields that lists of workloads can be filtered and sorted by.

#include <span>

#include "model/allotment.h"
#include "store/database.h"

namespace drover::store {

/// A value of `names` is any number of them, joined by spaces.
enum class FieldKind : std::uint8_t { number, text, names };

struct ListField {
  std::string_view name;

  /// Over `workloads`, `outlines` and `department`. ?1 is the present time, and ?2 the names of the
  /// Slurm pools. With `of_allotment`, {} is what that gives.
  std::string_view sql;
  FieldKind kind = FieldKind::number;
  Result<Cell> (*read)(std::string_view) = nullptr;
  Cell (*of_allotment)(const Allotment&, TimePoint now) = nullptr;
};

std::span<const ListField> list_fields();

}  // namespace drover::store
