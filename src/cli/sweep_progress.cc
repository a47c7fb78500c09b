#include "cli/sweep_progress.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/following.h"
#include "cli/run_progress.h"
#include "sweep/interval.h"

namespace drover::cli {
namespace {

/// Each reply carries the spec, which may hold a long table.
constexpr std::size_t bytes_per_second = 2'000'000;

std::optional<std::string> missing_result_in(const WorkloadReport& report) {
  if (!report.runs || !report.sweep || !report.sweep->precision) return std::nullopt;
  const PrecisionReport& precision = *report.sweep->precision;
  return sweep::unreported_warning(precision.result, precision.runs, report.runs->completed,
                                   report.runs->total);
}

RunProgress progress_of(const WorkloadReport& sweep) {
  const SweepReport report = sweep.sweep.value_or(SweepReport{});
  return {.runs = sweep.runs.value_or(RunCounts{}),
          .not_needed = report.not_needed,
          .expected_end = report.expected_end,
          .obstacle = sweep.phase == Phase::Pending && sweep.reason ? sweep.message : "",
          .phase = sweep.phase};
}

}  // namespace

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
  ProgressDisplay display(std::to_string(sweep->id));
  bool has_warned = false;
  const Duration interval =
      std::max<Duration>(display.interval(), 1s * (sweep.json.size() / bytes_per_second));
  const auto shows_end = [&](const WorkloadReport& latest) {
    if (const auto text = missing_result_in(latest); text && !std::exchange(has_warned, true)) {
      display.end_line();
      warn({.message = *text});
    }
    display.show(progress_of(latest));
    return is_settled(latest);
  };
  return wait_until(client, std::move(sweep), shows_end, interval, deadline);
}

}  // namespace drover::cli
