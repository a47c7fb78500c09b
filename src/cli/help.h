#pragma once

#include "cli/command.h"

namespace drover::cli {

/// Commands that the overview lists under one heading.
struct Section {
  std::string_view heading;
  std::vector<Command> commands;
};

/// Every command, in the order of the overview.
std::vector<Section> all_sections();

/// A line for each command whose name begins with `prefix`.
std::string overview(const std::vector<Section>& sections, std::string_view prefix = {});

std::string help_for(const Command& command);

}  // namespace drover::cli
