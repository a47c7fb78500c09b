#pragma once

#include "cli/run.h"

namespace drover::app {

/// Set by `drover up` for the server that it starts: take a free port if the default is busy.
inline constexpr const char* any_port_variable = "DROVER_ANY_PORT";

/// Serves until SIGTERM, SIGINT or a request to shut down. Call it before any thread starts.
Result<> run_server(const cli::ServerOptions& options, std::string_view runner_program,
                    std::string_view console_pack);

}  // namespace drover::app
