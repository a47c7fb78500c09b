#pragma once

#include <span>

#include "store/database.h"

namespace drover::store {

/// Migration N takes the schema from version N - 1 to N. A released one never changes.
std::span<const char* const> migrations();

/// How many of them the database has had. An error if it is from a newer version.
Result<std::size_t> format_of(Database& database,
                              std::span<const char* const> steps = migrations());

/// Applies the missing ones, each all or nothing. A newer database is refused, untouched.
Result<> migrate(Database& database, std::span<const char* const> steps = migrations());

}  // namespace drover::store
