#include "cli/run_progress.h"

#include <algorithm>

#include "base/text.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/text_width.h"

namespace drover::cli {
namespace {

constexpr std::size_t shortest_bar = 10;
constexpr std::size_t longest_bar = 40;

/// How many of `parts` stand for the runs that need not run any more.
std::int64_t share_done(const RunProgress& progress, std::int64_t parts) {
  const RunCounts& runs = progress.runs;
  return (runs.completed + runs.failed + progress.not_needed) * parts /
         std::max<std::int64_t>(runs.total, 1);
}

}  // namespace

std::string progress_line(const RunProgress& progress, TimePoint now, std::size_t width) {
  const RunCounts& runs = progress.runs;
  std::string line = formatted("{}/{} runs ({}%)", runs.completed + runs.failed, runs.total,
                               share_done(progress, 100));
  for (const auto& [count, word] : {std::pair{runs.running, "running"},
                                    {runs.failed, "failed"},
                                    {runs.stopped - progress.not_needed, "stopped"},
                                    {progress.not_needed, "not needed"}}) {
    if (count > 0) line += formatted(", {} {}", count, word);
  }
  if (progress.expected_end) {
    line += formatted(", about {} left",
                      rough_duration(std::max<Duration>(*progress.expected_end - now, 1s)));
  }
  if (!progress.obstacle.empty()) line += ". " + printable(progress.obstacle);

  // A fixed part of the width, so that the bar keeps its length as the figures change.
  const std::size_t length = std::min(width / 5, longest_bar);
  if (length < shortest_bar) return line;
  const auto filled =
      static_cast<std::size_t>(share_done(progress, static_cast<std::int64_t>(length)));
  return formatted("[{}{}] {}", std::string(filled, '#'), std::string(length - filled, '.'), line);
}

ProgressDisplay::ProgressDisplay(std::string label)
    : label_(std::move(label)), is_live_(is_screen(Channel::errors)) {}

void ProgressDisplay::show(const RunProgress& progress) {
  if (is_live_) {
    const std::size_t width =
        std::max<std::size_t>(terminal_width(Channel::errors).value_or(80), 2);
    say(formatted("\r{}\x1b[K", cut_to(progress_line(progress, now(), width - 1), width - 1)));
    is_drawn_ = true;
    return;
  }
  const std::pair stage{share_done(progress, 10), progress.phase};
  if (std::exchange(shown_, stage) == stage) return;
  note(formatted("{}: {}", label_, progress_line(progress, now())));
}

void ProgressDisplay::end_line() {
  if (std::exchange(is_drawn_, false)) say("\n");
}

}  // namespace drover::cli
