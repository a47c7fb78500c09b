#include "cli/commands.h"
#include "cli/console.h"
#include "mcp/stdio.h"

namespace drover::cli {

std::vector<Command> mcp_commands() {
  return {
      {.name = "mcp",
       .summary = "Serve an AI agent's tools, by the Model Context Protocol",
       .details = "An MCP client starts it, and speaks to it on its standard input and output. "
                  "It finds the server as every command does, and has your rights; with "
                  "DROVER_TOKEN, that token's. The server has the same tools at /mcp.",
       .examples = {"drover mcp", "DROVER_TOKEN=$(drover token create --read-only) drover mcp"},
       .run = [](Invocation& /*invocation*/) { return done(mcp::serve_stdio()); }},
  };
}

}  // namespace drover::cli
