#include "app/embedded_runner.h"

#include "base/embed.h"

DROVER_EMBED(runner, DROVER_RUNNER_FILE)

namespace drover::app {

std::string_view embedded_runner() {
  return embedded_runner_file();
}

}  // namespace drover::app
