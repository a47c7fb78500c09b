#pragma once

#include <string>
#include <vector>

namespace drover::runner {

/// Sets the variables that keep shells and pagers from writing a history.
void keep_no_history(std::vector<std::string>& environment);

/// Sets DROVER_COMMAND to a line of shell that runs the pod's command again, if there is a command
/// and the line fits in a variable.
void offer_command(std::vector<std::string>& environment, const std::vector<std::string>& arguments,
                   const std::string& input_file);

/// The account's own shell, or another if that is missing or lets nobody sign in.
std::string usable_shell(const std::string& own);

}  // namespace drover::runner
