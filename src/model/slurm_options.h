#pragma once

// The options that a spec holds for a real sbatch, each as one word: "--name" or "--name=value".

#include <optional>
#include <string_view>

#include "model/spec.h"

namespace drover {

/// "qos" and "long" for "--qos=long".
std::string_view option_name(std::string_view word);
std::string_view option_value(std::string_view word);

/// What an option of size is about. Nodes and CPUs go with the tasks.
enum class SizeKind : std::uint8_t { tasks, gpus, memory, exclusive };

/// Nothing unless `name` is the whole name of an option of size.
std::optional<SizeKind> size_kind_of(std::string_view name);

/// Whether `slurmOptions` may hold the option of that name, which may be cut short.
bool may_pass_to_slurm(std::string_view name);

/// Refuses, by its field, a word of `slurmOptions` or `batch.request` that does not belong there.
Result<> check_slurm_options(const WorkloadSpec& spec);

}  // namespace drover
