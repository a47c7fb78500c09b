#pragma once

// Command lines, read by glibc's getopt_long as Slurm's are: with its abbreviations and its words.

#include <span>
#include <string_view>

#include "slurm_commands/commands.h"

namespace drover::slurm_commands {

enum class Takes { nothing, value, optional_value };

struct Option {
  std::string_view name;  ///< The long form, without dashes.
  char letter = 0;
  Takes takes = Takes::nothing;
  std::string_view help;  ///< An option without it is left out of `help_for`.
};

struct GivenOption {
  std::string_view name;  ///< The long form, whichever was typed.
  std::optional<std::string> value;
};

struct Arguments {
  std::vector<GivenOption> options;  ///< In the order given.
  Words operands;

  [[nodiscard]] bool has(std::string_view name) const;

  /// The last that was given.
  [[nodiscard]] std::optional<std::string> value(std::string_view name) const;

  /// The pieces between commas of all that were given, but for empty ones.
  [[nodiscard]] Words list(std::string_view name) const;
};

/// Whether options may follow operands, as for squeue, or the first operand ends them, as for srun.
enum class Operands { anywhere, last };

/// After a mistake, prints getopt's line and `Try "COMMAND --help" ...`, and gives nothing. Call it
/// before starting any thread.
std::optional<Arguments> read_arguments(std::string_view command, std::span<const Option> table,
                                        const Words& words, Operands operands = Operands::anywhere);

/// "Usage: `usage`", and a line for each option.
std::string help_for(std::string_view usage, std::span<const Option> table);

/// The pieces between commas that are not empty.
Words comma_list(std::string_view text);

}  // namespace drover::slurm_commands
