#pragma once

#include <span>

#include "cli/command.h"

namespace drover::cli {

/// Commands that the overview lists under one heading.
struct Section {
  std::string_view heading;
  std::vector<Command> commands;
};

/// Every command, in the order of the overview.
std::vector<Section> all_sections();

/// Null if there is none of that name.
const Command* find_command(const std::vector<Section>& sections, std::string_view name);

/// The same for a noun and its verb. Run:ai's and kubectl's `describe` stands for `get`.
const Command* find_command(const std::vector<Section>& sections, std::string_view noun,
                            std::string_view verb);

/// The names and summaries of the commands that read their own arguments, and so are no Commands.
/// They end the last section.
std::span<const std::pair<std::string_view, std::string_view>> slurm_summaries();

inline constexpr std::string_view naming_rule =
    "A workload W is an id, ID_INDEX for one run of an array, or a name.";

/// A line for each command whose name begins with `prefix`.
std::string overview(const std::vector<Section>& sections, std::string_view prefix = {});

std::string help_for(const Command& command);

}  // namespace drover::cli
