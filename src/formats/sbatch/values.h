#pragma once

// The values of sbatch's options, in Slurm's own spellings and units.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/spec.h"

namespace drover::formats::sbatch {

inline constexpr std::int64_t largest_count = 1'000'000;
inline constexpr std::int64_t most_mebibytes = 1LL << 40;

/// From 1 to largest_count.
Result<std::int64_t> parse_count(std::string_view text);

/// M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, rounded up to minutes. Zero means no limit.
Result<Duration> parse_time_limit(std::string_view text);

/// Whole mebibytes, rounded up, from "4096", "4G" or "4gb".
Result<std::int64_t> parse_memory(std::string_view text);

struct NodeRange {
  std::int64_t least = 1;
  std::int64_t most = 1;
};

/// "2", "2-4", "-4", or a list of sizes such as "1,2,4" or "2-8:2".
Result<NodeRange> parse_nodes(std::string_view text);

/// What a list of generic or trackable resources asks for.
struct GenericResources {
  std::int64_t gpus = 0;
  std::int64_t cpus = 0;
  std::vector<std::string> gpu_types;
  std::vector<std::string> others;
};

/// "2", "a100:2" or "a100:1,v100:1", as --gpus and its relatives take.
Result<GenericResources> parse_gpus(std::string_view text);

/// "gpu", "gpu:2", "gpu:v100:1,nvme:10" or "none".
Result<GenericResources> parse_gres(std::string_view text);

/// "cpu=4,gres/gpu:a100=1".
Result<GenericResources> parse_tres(std::string_view text);

/// "USR1", "B:10@300" or "RB:SIGTERM@5", with the time in seconds.
Result<TimeLimitSignal> parse_time_limit_signal(std::string_view text);

/// "fluent", "fluent:2" or "fluent@db:2,matlab".
Result<Licenses> parse_licenses(std::string_view text);

}  // namespace drover::formats::sbatch
