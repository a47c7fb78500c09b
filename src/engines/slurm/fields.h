#pragma once

// The rows that Slurm's commands print, and the kinds of value in them.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/resources.h"

namespace drover::engines::slurm {

/// Text to end each field with, which nobody can have put in a name.
std::string new_delimiter();

/// For the --Format of squeue and sinfo: each field at its full length, then the delimiter.
std::string long_format(std::span<const std::string_view> names, std::string_view delimiter);

using Row = std::vector<std::string_view>;

/// Rows of `width` fields, which may hold line breaks. A damaged row has only its first field.
/// Text that stops within a row is an error.
Result<std::vector<Row>> split_rows(std::string_view command, std::string_view text,
                                    std::string_view delimiter, std::size_t width);

/// The error for output of which nothing can be used.
Failure unreadable_output(std::string_view command, std::string_view text);

/// Empty for Slurm's ways of saying that there is none.
std::string text_or_none(std::string_view field);

/// A number from 0 to that of the largest id.
Result<std::int64_t> read_count(std::string_view field);

/// Seconds since 1970, or a word such as Unknown for none.
Result<std::optional<TimePoint>> read_moment(std::string_view field);

/// [D-][H:]M:S, or a word such as UNLIMITED for none.
Result<std::optional<Duration>> read_limit(std::string_view field);

/// "cpu=4,mem=400M,node=2,gres/gpu=16"
struct Trackables {
  Resources resources;
  std::int64_t nodes = 0;
  bool has_all_gpus = false;  ///< Otherwise it lists none, or only those of some types.
};
Result<Trackables> read_trackables(std::string_view field);

struct GpuCount {
  std::string type;
  std::int64_t count = 0;
};

/// The GPUs among generic resources, as any version writes those of a node or of a request:
/// "gpu:a100:4(S:0-1),shard:16", "gres:gpu:2" or "cpu=2,gres/gpu:a100=1". Shards are not GPUs.
Result<std::vector<GpuCount>> read_gpus(std::string_view field);
Result<std::int64_t> count_gpus(std::string_view field);

}  // namespace drover::engines::slurm
