#pragma once

// Handing over a link that signs a browser in.

#include <string>

#include "cli/command.h"

namespace drover::cli {

/// Prints it, and opens it unless there is no browser or --no-browser is given. `life` is in words,
/// and `name` tells it from links to other places.
Result<> present_link(const Invocation& invocation, const std::string& link, std::string_view life,
                      const std::string& name);

/// Where the path begins.
std::size_t path_in(const std::string& link);

/// Tells one who came by ssh how to reach a link to this machine's loopback.
void note_if_out_of_reach(const std::string& link);

}  // namespace drover::cli
