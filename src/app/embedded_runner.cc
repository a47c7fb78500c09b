#include "app/embedded_runner.h"

asm(".pushsection .rodata.drover_runner, \"a\"\n"
    "drover_runner_begin:\n"
    ".incbin \"" DROVER_RUNNER_FILE
    "\"\n"
    "drover_runner_end:\n"
    ".popsection\n");

extern "C" {
__attribute__((visibility("hidden"))) extern const char drover_runner_begin[];
__attribute__((visibility("hidden"))) extern const char drover_runner_end[];
}

namespace drover::app {

std::string_view embedded_runner() {
  return {drover_runner_begin, drover_runner_end};
}

}  // namespace drover::app
