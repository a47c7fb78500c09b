#pragma once

// What Drover refuses at once. docs/limits.md lists the same numbers.

#include "base/quantity.h"

namespace drover::limits {

inline constexpr Bytes request_body = mebibytes(16);
inline constexpr Bytes spec_file = mebibytes(8);
inline constexpr Bytes script = mebibytes(4);

/// Linux starts no program with a longer argument or variable, or with much more of them in all.
inline constexpr Bytes argument = {128 * 1024 - 1};
inline constexpr Bytes arguments_and_environment = {1536LL * 1024};

inline constexpr std::size_t name_length = 255;
inline constexpr std::size_t labels = 100;
inline constexpr std::size_t dependencies = 10'000;
inline constexpr std::size_t inputs = 1000;
inline constexpr std::size_t license_kinds = 100;
inline constexpr std::int64_t license_count = 1'000'000;
inline constexpr Bytes gpu_memory = mebibytes(8LL << 20);
inline constexpr int retries = 100;
inline constexpr int nodes = 100'000;
inline constexpr std::size_t roles = 100;
inline constexpr int processes_per_node = 4096;
inline constexpr std::int64_t array_length = 1'000'000;
inline constexpr std::int64_t array_index = 1'000'000'000;
inline constexpr std::size_t sweep_parameters = 1000;
inline constexpr std::size_t table_rows = 400'000;
inline constexpr std::size_t table_cells = 2'000'000;
inline constexpr std::size_t sweep_templates = 100;
inline constexpr Bytes rendered_templates = mebibytes(4);
inline constexpr std::int64_t archive_entries = 1'000'000;

}  // namespace drover::limits
