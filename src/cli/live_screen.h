#pragma once

#include <functional>
#include <string>

#include "base/time.h"
#include "cli/command.h"

namespace drover::cli {

inline constexpr Flag refresh_flag{"--interval", "DURATION", "Between refreshes; by default 2s"};
Result<Duration> refresh_interval(Invocation& invocation);

/// Lines that are no wider than this.
using Page = std::function<Result<std::string>(std::size_t width)>;

/// Shows a page on the terminal's other screen, made anew every `interval` and on a resize, until
/// q or a signal. Keys scroll it. Gives the exit status, with the terminal as it was. An error ends
/// it only the first time; later ones are shown beneath the last page.
Result<int> show_live(const Page& page, Duration interval);

}  // namespace drover::cli
