#include "cli/profile_display.h"

#include <algorithm>

#include "advisor/profile_figures.h"
#include "advisor/wording.h"
#include "base/text.h"
#include "cli/display.h"
#include "cli/plot.h"

namespace drover::cli {
namespace {

using advisor::time_text;

constexpr std::string_view marks = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

char mark_of(std::size_t point) {
  return point < marks.size() ? marks[point] : '+';
}

std::string_view unit_of(CostBasis basis) {
  if (basis == CostBasis::credits) return "credits";
  return basis == CostBasis::gpu_hours ? "GPU-hours" : "CPU-hours";
}

std::string size_header(const Profile& profile) {
  if (!profile.varies) return "SIZE";
  if (profile.varies == ProfileAxis::nodes) return "NODES";
  return profile.varies == ProfileAxis::gpus ? "GPUS" : "CPUS";
}

std::string size_text(const ProfilePoint& point) {
  if (point.size) return format_milli(*point.size);
  return point.hourly_cost ? resources_text(point.resources) : "";
}

std::string most_text(const std::optional<Money>& most) {
  return most ? format_money_briefly(*most) : "unbounded";
}

Cell state_cell(PointState state) {
  const bool is_bad = state == PointState::Failed || state == PointState::Refused;
  return {name_of(state), is_bad ? Style::red : Style::plain};
}

Table plan_table(const Profile& profile) {
  Table table({"", "POOL", size_header(profile), "STATE", "COST_AN_HOUR", "COST_AT_MOST"});
  for (std::size_t i = 0; i < profile.points.size(); ++i) {
    const ProfilePoint& point = profile.points[i];
    table.add({std::string(1, mark_of(i)), point.pool, size_text(point), state_cell(point.state),
               point.hourly_cost ? format_money_briefly(*point.hourly_cost) : "",
               point.refusal ? "" : most_text(point.max_cost)});
  }
  return table;
}

Table result_table(const Profile& profile) {
  const bool has_credits = profile.cost_basis == CostBasis::credits;
  const char* cost_header = profile.cost_basis == CostBasis::gpu_hours ? "GPU_HOURS" : "CPU_HOURS";
  Table table({"", "POOL", size_header(profile), "STATE", "TIME",
               has_credits ? "COST" : cost_header, "SPEEDUP", "EFFICIENCY", "PARETO", "RUNS",
               "RANGE"});
  for (std::size_t i = 0; i < profile.points.size(); ++i) {
    const ProfilePoint& point = profile.points[i];
    std::vector<double> times;
    for (const ProfileRun& run : point.runs) {
      if (run.seconds) times.push_back(*run.seconds);
    }
    std::ranges::sort(times);
    std::string cost;
    if (point.cost && point.resource_hours) {
      cost = has_credits ? format_money_briefly(*point.cost)
                         : formatted("{:.4g}", *point.resource_hours);
    }
    table.add({std::string(1, mark_of(i)), point.pool, size_text(point), state_cell(point.state),
               point.seconds ? time_text(point.seconds) : "", cost,
               point.speedup ? formatted("{:.2f}x", *point.speedup) : "",
               point.efficiency ? formatted("{:.0f}%", 100 * *point.efficiency) : "",
               point.pareto == true ? Cell("yes", Style::green) : Cell(point.seconds ? "no" : ""),
               formatted("{}/{}", times.size(), profile.repeats),
               times.size() < 2 ? "" : time_text(times[0]) + '-' + time_text(times.back())});
  }
  return table;
}

/// One line for each refusal, and for each run that ended and gave no time.
std::vector<std::string> setbacks_of(const Profile& profile) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < profile.points.size(); ++i) {
    const ProfilePoint& point = profile.points[i];
    if (point.refusal) lines.push_back(formatted("{}: refused: {}", mark_of(i), *point.refusal));
    if (point.state == PointState::Unmeasured && point.runs.empty()) {
      lines.push_back(formatted("{}: its runs have expired", mark_of(i)));
    }
    for (const ProfileRun& run : point.runs) {
      if (run.seconds || run.replaced_by || !has_ended(run.phase)) continue;
      lines.push_back(formatted("{}: workload {} {}", mark_of(i), run.workload,
                                run.phase == Phase::Completed
                                    ? "does not count, since it was updated or begun again"
                                    : "is " + standing_text({run.phase, run.reason, run.message})));
    }
  }
  return lines;
}

Result<> print_plot(const Profile& profile) {
  std::vector<Dot> dots;
  for (std::size_t i = 0; i < profile.points.size(); ++i) {
    const ProfilePoint& point = profile.points[i];
    if (!point.seconds) continue;
    dots.push_back({advisor::cost_in(profile.cost_basis, point), *point.seconds, mark_of(i),
                    point.pareto == true});
  }
  if (dots.size() < 2) return {};
  const std::size_t width = terminal_width(Channel::output).value_or(72);
  const PlotLook look{
      .width = std::clamp<std::size_t>(width, 30, 72), .rows = 9, .is_graphic = shows_graphics()};
  const std::string title = formatted("Time against cost ({})", unit_of(profile.cost_basis));
  return print_line('\n' + join(scatter(title, dots, MetricUnit::seconds, look), "\n"));
}

}  // namespace

std::string progress_text(const Profile& profile) {
  const RunCounts& runs = profile.runs;
  std::string text = formatted("{}/{} runs completed", runs.completed, runs.total);
  if (runs.failed > 0) text += formatted(", {} failed", runs.failed);
  if (runs.stopped > 0) text += formatted(", {} stopped", runs.stopped);
  if (runs.running > 0) text += formatted(", {} running", runs.running);
  if (profile.expected_end) {
    text += formatted(", about {} left",
                      rough_duration(std::max<Duration>(*profile.expected_end - now(), 1s)));
  }
  return text;
}

Result<> print_profile(const Profile& profile) {
  const std::string name = printable(profile.name);
  const bool is_priced = profile.cost_basis == CostBasis::credits;
  std::string headline;
  if (profile.id) {
    headline = formatted("Profile {} of {}: {}", *profile.id, name, progress_text(profile));
    if (is_priced) headline += "; it has cost " + format_money_briefly(profile.cost);
  } else {
    const auto points =
        std::ranges::count(profile.points, PointState::Planned, &ProfilePoint::state);
    headline = formatted("It would make {} of {}, and cost {}",
                         count_of(points * profile.repeats, "run"), name,
                         !is_priced         ? "nothing"
                         : profile.max_cost ? "at most " + format_money_briefly(*profile.max_cost)
                                            : "any amount, with no --time-limit");
  }
  TRY(print_line(styled(headline + '.', Style::bold, Channel::output)));
  TRY((profile.id ? result_table(profile) : plan_table(profile)).print());
  const std::vector<std::string> setbacks = setbacks_of(profile);
  if (!setbacks.empty()) TRY(print("\n"));
  for (const std::string& line : setbacks) TRY(print_line(printable(line)));
  return print_plot(profile);
}

}  // namespace drover::cli
