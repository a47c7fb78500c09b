#include "base/log.h"

#include <unistd.h>

#include "base/text.h"
#include "base/time.h"

namespace drover {
namespace {

void write_line(std::string_view level, std::string_view message) {
  const std::string line = formatted("{} {} {}\n", format_time(now()), level, printable(message));
  // There is nowhere to report that the log cannot be written.
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace

void log_info(std::string_view message) {
  write_line("info", message);
}

void log_warning(std::string_view message) {
  write_line("warning", message);
}

}  // namespace drover
