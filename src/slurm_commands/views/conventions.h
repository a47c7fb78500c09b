#pragma once

// What the command lines of squeue, sinfo, sacct, scancel and scontrol have in common.

#include <functional>

#include "slurm_commands/arguments.h"
#include "slurm_commands/messages.h"
#include "slurm_commands/views/layout.h"

namespace drover::slurm_commands {

/// The exit status, if the line asks only for help or the version, or has an option that has no
/// help and so cannot be honoured. An option whose help is `idle` is accepted.
std::optional<int> answer_at_once(const Messages& messages, std::string_view usage,
                                  std::span<const Option> table, const Arguments& arguments);

/// For an option that changes nothing where there is one cluster, with nothing hidden.
inline constexpr std::string_view idle = "changes nothing here";

/// The option's pieces between commas, or else the variable's.
Words list_or_variable(const Arguments& arguments, std::string_view option, const char* name);

/// What -o, -O or the variables `prefix`_FORMAT and `prefix`_FORMAT2 choose, or else `usual`.
Layout chosen_layout(const Messages& messages, const Arguments& arguments, std::string_view prefix,
                     std::string_view usual, std::span<const Label> labels);

/// What the last of --parsable and --parsable2 asks for.
std::optional<Delimiting> delimiting_of(const Arguments& arguments);

/// For --helpformat: four names to a line, each `width` wide.
std::string names_text(std::span<const Label> labels, std::size_t width);

/// The hosts of a list such as "n[1-3]", which may say "localhost".
Result<Words> hosts_in(const std::optional<std::string>& list);

/// Prints the sheet in the order of `keys`, with a header as the arguments ask. Gives the exit
/// status.
int show_sorted(const Messages& messages, const Arguments& arguments, const Sheet& sheet,
                const Layout& layout, std::string_view keys);

/// Calls `show` once, or with --iterate again and again until it fails.
int show_or_repeat(const Messages& messages, const Arguments& arguments,
                   const std::function<int()>& show);

/// So that a job that stops or requeues itself lives to hear the answer.
void outlast_own_job();

}  // namespace drover::slurm_commands
