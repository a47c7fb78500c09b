#include "cli/progress.h"

#include <algorithm>

#include "base/quantity.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/console.h"
#include "cli/text_width.h"

namespace drover::cli {
namespace {

std::string size_text(double bytes) {
  return format_bytes_roughly({static_cast<std::int64_t>(bytes)});
}

}  // namespace

Progress::Progress(std::string label, std::optional<std::uint64_t> total)
    : label_(std::move(label)), total_(total), width_(terminal_width(Channel::errors)) {}

Progress::~Progress() {
  if (drawn_) say("\r\x1b[K");
}

void Progress::advance(std::size_t bytes) {
  done_ += bytes;
  if (!width_) return;
  const auto moment = Clock::now();
  if (drawn_ && moment - *drawn_ < 100ms) return;

  const auto done = static_cast<double>(done_);
  std::string figures = "  " + size_text(done);
  if (total_ > 0U) {
    const auto total = static_cast<double>(*total_);
    figures += formatted(" of {}  {:.0f}%", size_text(total), 100 * done / total);
  }
  if (drawn_) {
    const std::chrono::duration<double> elapsed = moment - began_;
    figures += formatted("  {}/s", size_text(done / elapsed.count()));
  }
  const std::size_t room = *width_ - 1;
  const std::string label = cut_to(printable(label_), room - std::min(room, figures.size()));
  say(formatted("\r{}\x1b[K", cut_to(label + figures, room)));
  drawn_ = moment;
}

}  // namespace drover::cli
