#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"

namespace drover::formats::sbatch {

/// An optional argument must be attached, as in --nice=5 or -koff.
enum class Argument { none, required, optional };

/// One option of sbatch.
struct OptionKind {
  std::string_view name;
  char letter = 0;
  Argument argument = Argument::required;
  std::string_view why_idle;  ///< Why it has no effect here; empty if it has one.

  /// Whether it is Slurm's commands that act on it, and not the spec.
  [[nodiscard]] bool concerns_command() const;
};

std::vector<OptionKind> all_options();

/// The option of that long name, alias or unique prefix, given without dashes.
Result<const OptionKind*> find_long_option(std::string_view name);
Result<const OptionKind*> find_short_option(char letter);

/// Whether no option's name so much as begins with `name`.
bool is_unknown_option(std::string_view name);

}  // namespace drover::formats::sbatch
