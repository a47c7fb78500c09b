#include "cli/sweep_progress.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/following.h"
#include "cli/text_width.h"
#include "sweep/interval.h"

namespace drover::cli {
namespace {

constexpr std::size_t shortest_bar = 10;
constexpr std::size_t longest_bar = 40;

/// Each reply carries the spec, which may hold a long table.
constexpr std::size_t bytes_per_second = 2'000'000;

/// How many of `parts` stand for the runs that need not run any more.
std::int64_t share_done(const WorkloadReport& sweep, std::int64_t parts) {
  const RunCounts runs = sweep.runs.value_or(RunCounts{});
  const std::int64_t done =
      runs.completed + runs.failed + sweep.sweep.value_or(SweepReport{}).not_needed;
  return done * parts / std::max<std::int64_t>(runs.total, 1);
}

class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() {
    if (is_drawn_) say("\n");
  }

  [[nodiscard]] Duration interval() const { return is_live_ ? 250ms : 1000ms; }

  void show(const WorkloadReport& sweep) {
    warn_of_missing_result(sweep);
    if (is_live_) {
      const std::size_t width =
          std::max<std::size_t>(terminal_width(Channel::errors).value_or(80), 2);
      say(formatted("\r{}\x1b[K", cut_to(progress_line(sweep, now(), width - 1), width - 1)));
      is_drawn_ = true;
      return;
    }
    const std::pair stage{share_done(sweep, 10), sweep.phase};
    if (std::exchange(shown_, stage) == stage) return;
    note(formatted("{}: {}", sweep.id, progress_line(sweep, now())));
  }

 private:
  void warn_of_missing_result(const WorkloadReport& report) {
    if (has_warned_ || !report.runs || !report.sweep || !report.sweep->precision) return;
    const PrecisionReport& precision = *report.sweep->precision;
    const auto text = sweep::unreported_warning(precision.result, precision.runs,
                                                report.runs->completed, report.runs->total);
    if (!text) return;
    if (std::exchange(is_drawn_, false)) say("\n");
    warn({.message = *text});
    has_warned_ = true;
  }

  bool has_warned_ = false;
  bool is_live_ = is_screen(Channel::errors);
  bool is_drawn_ = false;
  std::optional<std::pair<std::int64_t, Phase>> shown_;
};

}  // namespace

std::string progress_line(const WorkloadReport& sweep, TimePoint now, std::size_t width) {
  const RunCounts runs = sweep.runs.value_or(RunCounts{});
  const SweepReport report = sweep.sweep.value_or(SweepReport{});
  std::string line = formatted("{}/{} runs ({}%)", runs.completed + runs.failed, runs.total,
                               share_done(sweep, 100));
  for (const auto& [count, word] : {std::pair{runs.running, "running"},
                                    {runs.failed, "failed"},
                                    {runs.stopped - report.not_needed, "stopped"},
                                    {report.not_needed, "not needed"}}) {
    if (count > 0) line += formatted(", {} {}", count, word);
  }
  if (report.expected_end) {
    line += formatted(", about {} left",
                      rough_duration(std::max<Duration>(*report.expected_end - now, 1s)));
  }
  if (sweep.phase == Phase::Pending && sweep.reason) line += ". " + printable(sweep.message);

  // A fixed part of the width, so that the bar keeps its length as the figures change.
  const std::size_t length = std::min(width / 5, longest_bar);
  if (length < shortest_bar) return line;
  const auto filled =
      static_cast<std::size_t>(share_done(sweep, static_cast<std::int64_t>(length)));
  return formatted("[{}{}] {}", std::string(filled, '#'), std::string(length - filled, '.'), line);
}

std::string precision_text(const WorkloadReport& sweep) {
  if (!sweep.sweep || !sweep.sweep->precision) return "";
  const PrecisionReport& precision = *sweep.sweep->precision;
  if (!precision.mean || !precision.half_width) {
    return formatted("{} reported a number for {}", count_of(precision.runs, "run"),
                     precision.result);
  }
  return formatted("{} = {:.6g} +/- {:.3g} after {}; {} +/- {:.3g}", precision.result,
                   *precision.mean, *precision.half_width, count_of(precision.runs, "run"),
                   precision.is_met ? "that is within" : "it stops at",
                   precision.target.value_or(0));
}

Result<client::WorkloadReply> follow_sweep(client::Client& client, client::WorkloadReply sweep,
                                           net::Deadline deadline) {
  ProgressDisplay display;
  const Duration interval =
      std::max<Duration>(display.interval(), 1s * (sweep.json.size() / bytes_per_second));
  const auto shows_end = [&](const WorkloadReport& latest) {
    display.show(latest);
    return is_settled(latest);
  };
  return wait_until(client, std::move(sweep), shows_end, interval, deadline);
}

}  // namespace drover::cli
