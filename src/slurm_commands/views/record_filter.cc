#include "slurm_commands/views/record_filter.h"

#include <algorithm>

#include "base/text.h"
#include "formats/sbatch/values.h"
#include "slurm_commands/views/job_cells.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

Result<std::optional<TimePoint>> read_time(const Arguments& arguments, std::string_view option,
                                           TimePoint present) {
  const std::optional<std::string> text = arguments.value(option);
  if (!text) return std::nullopt;
  const Result<TimePoint> time = parse_past_time(*text, present);
  if (time) return *time;
  return fail(ErrorCode::Invalid,
              formatted("Invalid time specification for --{}: {}", option, *text),
              "write 2026-03-01, 2026-03-01T09:30, 09:30 or now-2days");
}

Result<RecordFilter::Range> read_range(const Arguments& arguments, std::string_view option) {
  const std::optional<std::string> text = arguments.value(option);
  if (!text) return RecordFilter::Range{};
  const auto ends = split(*text, '-');
  const auto least = parse_integer(ends[0]);
  const auto most = parse_integer(ends.back());
  if (least && most && ends.size() <= 2) return RecordFilter::Range{*least, *most};
  return fail(ErrorCode::Invalid, formatted("invalid range for --{}: {}", option, *text),
              "write 4 or 2-8");
}

Result<RecordFilter::Range> read_time_limits(const Arguments& arguments) {
  RecordFilter::Range range;
  if (const auto least = arguments.value("timelimit-min")) {
    range.least = range.most = TRY(formats::sbatch::parse_time_limit(*least)) / 1s;
  }
  if (const auto most = arguments.value("timelimit-max")) {
    range.most = TRY(formats::sbatch::parse_time_limit(*most)) / 1s;
  }
  return range;
}

}  // namespace

bool RecordFilter::admits(const Job& job) const {
  const auto overlaps = [&](std::optional<TimePoint> from, std::optional<TimePoint> to) {
    return from && (!end || *from < *end + 1s) && (!to || to >= start);
  };
  const auto was_in = [&](const std::string& state) {
    if (!start && !end) return state == recorded_state_of(job);
    if (state == "RUNNING") return overlaps(job.started_at(), job.finished_at());
    if (state == "PENDING") {
      return overlaps(job.workload->created_at,
                      job.is_pending() ? std::nullopt : job_cells::start_of(job));
    }
    return state == recorded_state_of(job) &&
           overlaps(job.finished_at().value_or(now()), job.finished_at());
  };
  const auto has_any = [](const Words& allowed, std::initializer_list<std::string_view> own) {
    return allowed.empty() || std::ranges::find_first_of(allowed, own) != allowed.end();
  };
  return (states.empty() ? overlaps(job.workload->created_at, job.finished_at())
                         : std::ranges::any_of(states, was_in)) &&
         has_any(groups, {job.workload->group, job_cells::gid(job).text}) &&
         has_any(reasons, {reason_of(job)}) && cpus.has(rounded_up(job.resources().cpus)) &&
         nodes.has(job.node_count()) &&
         time_limit.has(job.attempt.time_limit.value_or(Duration::max()) / 1s);
}

void RecordFilter::truncate(Job& job) const {
  const auto cut = [&](Standing& standing) {
    if (!standing.started_at) return;
    standing.started_at = std::max(standing.started_at, start);
    if (end && standing.finished_at.value_or(now()) > *end) standing.finished_at = end;
  };
  cut(job.attempt);
  for (StepReport& step : job.attempt.steps) cut(step);
}

Result<RecordFilter> read_record_filter(const Arguments& arguments, TimePoint present) {
  RecordFilter filter{.start = TRY(read_time(arguments, "starttime", present)),
                      .end = TRY(read_time(arguments, "endtime", present)),
                      .groups = arguments.list(arguments.has("gid") ? "gid" : "group"),
                      .reasons = arguments.list("reason"),
                      .cpus = TRY(read_range(arguments, "ncpus")),
                      .nodes = TRY(read_range(arguments, "nnodes")),
                      .time_limit = TRY(read_time_limits(arguments))};
  for (const std::string& word : arguments.list("state")) {
    const std::optional<std::string> state = parse_state(word);
    if (!state) {
      return fail(ErrorCode::Invalid, formatted("fatal: unrecognized job state value '{}'", word));
    }
    filter.states.push_back(*state);
  }
  if (filter.start && filter.end && filter.start > filter.end) {
    return fail(ErrorCode::Invalid,
                formatted("Start time ({}) requested is after end time ({}).",
                          moment_text(*filter.start), moment_text(*filter.end)));
  }
  if (filter.start || arguments.has("jobs")) return filter;
  // Slurm takes "now" for a state, by which nothing that has ended is ever found.
  const auto is_live = [](const std::string& state) {
    return state == "PENDING" || state == "RUNNING" || state == "SUSPENDED";
  };
  const bool is_of_now = !filter.states.empty() && std::ranges::all_of(filter.states, is_live);
  const TimePoint last = filter.end.value_or(present);
  filter.start = is_of_now ? last : start_of_day(last);
  return filter;
}

}  // namespace drover::slurm_commands
