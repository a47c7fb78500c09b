#include "app/embedded_console.h"

#include "base/embed.h"

DROVER_EMBED(console, DROVER_CONSOLE_PACK)

namespace drover::app {

std::string_view embedded_console() {
  return embedded_console_file();
}

}  // namespace drover::app
