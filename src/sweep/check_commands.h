#pragma once

// What a sweep's commands do with its values and its templates.

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/spec.h"

namespace drover::sweep {

constexpr std::size_t most_strangers = 200;  ///< Names that are compared with the parameters.
constexpr std::size_t most_warnings = 20;

std::string_view file_name(std::string_view path);

/// The names of the files that the workload's own commands seem to run, or to give to a shell.
std::set<std::string, std::less<>> files_run_by(const WorkloadSpec& spec, const SweepSpec& sweep);

/// The one of `names` that `name` may be a misspelling of. Nothing for a variable that the spec or
/// `script` sets.
std::optional<std::string> likely_parameter(const WorkloadSpec& spec,
                                            const std::vector<std::string>& names,
                                            const std::string& name, std::string_view script);

/// Of placeholders that a command will not fill in as its author expects.
std::vector<std::string> command_warnings(const WorkloadSpec& spec, const SweepSpec& sweep);

}  // namespace drover::sweep
