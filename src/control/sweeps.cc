#include "control/sweeps.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/random.h"
#include "base/text.h"
#include "sweep/design.h"
#include "sweep/interval.h"

namespace drover::control {
namespace {

/// Short enough to type, and to hand to any program as an int.
std::int64_t new_seed() {
  std::uint32_t bits = 0;
  std::memcpy(&bits, random_bytes(sizeof bits).data(), sizeof bits);
  return bits >> 1U;
}

Result<> keep(std::string_view field, bool is_same) {
  if (is_same) return {};
  return fail_field(field, "an update cannot change it, since the runs' values follow from it",
                    "use `drover copy` for a new workload");
}

bool have_same_rows(const std::optional<SweepTable>& one, const std::optional<SweepTable>& other) {
  if (!one || !other) return !one && !other;
  return one->columns == other->columns && one->rows == other->rows;
}

/// `sweep` with that many samples in all.
Result<SweepSpec> with_samples(SweepSpec sweep, std::optional<std::int64_t> samples) {
  if (samples == sweep.samples) return sweep;
  const std::int64_t had = sweep.samples.value_or(0);
  if (sweep.samples && samples < had) {
    return fail_field("sweep.samples", formatted("it has {}, and an update can only add some", had),
                      formatted("give the new total, such as {}; `drover stop` ends it early",
                                had + std::max<std::int64_t>(samples.value_or(had), 1)));
  }
  TRY(sweep::add_samples(sweep, samples.value_or(0) - had));
  return sweep;
}

/// The interval narrows with the root of the count.
double runs_until_precise(const PrecisionReport& precision, const StopRule& rule) {
  const auto count = static_cast<double>(precision.runs);
  if (!(precision.half_width > 0.0) || !(precision.target > 0.0)) return HUGE_VAL;
  const double ratio = precision.half_width.value_or(0) / precision.target.value_or(1);
  const auto least = static_cast<double>(rule.min_runs.value_or(default_min_runs));
  return std::max(std::max(count * ratio * ratio, least) - count, 0.0);
}

}  // namespace

Result<std::vector<std::string>> admit_sweep(WorkloadSpec& spec) {
  std::vector<std::string> warnings = TRY(sweep::check(spec));
  if (spec.sweep && !spec.sweep->seed && sweep::is_random(*spec.sweep))
    spec.sweep->seed = new_seed();
  return warnings;
}

Result<> settle_sweep_update(const WorkloadSpec& before, WorkloadSpec& after) {
  if (before.sweep.has_value() != after.sweep.has_value()) {
    return fail_field("sweep",
                      before.sweep ? "an update cannot remove it" : "that workload is not a sweep",
                      "use `drover copy` for a new workload");
  }
  if (!before.sweep || !after.sweep) return {};
  SweepSpec& asked = *after.sweep;
  const SweepSpec grown = TRY(with_samples(*before.sweep, asked.samples));
  asked.earlier_samples = grown.earlier_samples;
  if (!asked.seed) asked.seed = grown.seed;
  TRY(keep("sweep.method", method_of(asked) == method_of(grown)));
  TRY(keep("sweep.seed", asked.seed == grown.seed));
  TRY(keep("sweep.nominal", asked.nominal == grown.nominal));
  TRY(keep("sweep.table", have_same_rows(asked.table, grown.table)));
  return keep("sweep.parameters", to_json(asked.parameters) == to_json(grown.parameters));
}

bool differ_only_in_extent(WorkloadSpec one, WorkloadSpec other) {
  if (!one.sweep || !other.sweep) return false;
  for (SweepSpec* sweep : {&*one.sweep, &*other.sweep}) {
    *sweep = {.templates = std::move(sweep->templates),
              .post_process = std::move(sweep->post_process)};
  }
  return to_json(one) == to_json(other);
}

bool watches_new_result(const SweepRules& before, const SweepRules& after) {
  return after.stop_when &&
         (!before.stop_when || before.stop_when->result != after.stop_when->result);
}

std::shared_ptr<const SweepSpec> split_off_sweep(WorkloadSpec& spec) {
  if (!spec.sweep) return nullptr;
  auto whole = std::make_shared<const SweepSpec>(std::move(*spec.sweep));
  spec.sweep = {.parallel = whole->parallel, .post_process = whole->post_process};
  spec.array = sweep::array_of(*whole);
  return whole;
}

std::shared_ptr<const engines::SweepRun> sweep_run(const SweepSpec& sweep, std::int64_t index) {
  engines::SweepRun run{index, sweep::variables_of(sweep, index)};
  run.files.reserve(sweep.templates.size());
  for (sweep::RenderedFile& file : sweep::files_of(sweep, index)) {
    run.files.push_back({std::move(file.path), std::move(file.content), file.executable});
  }
  return std::make_shared<const engines::SweepRun>(std::move(run));
}

std::optional<SweepReport> sweep_report_of(const Workload& workload, TimePoint now) {
  if (!workload.sweep || !workload.sweep_state) return std::nullopt;
  const SweepState& state = *workload.sweep_state;
  SweepReport report{.not_needed = count_not_needed(workload)};
  const auto running = static_cast<double>(workload.runs.running);
  auto to_start = static_cast<double>(workload.runs.pending);
  if (const std::optional<StopRule>& rule = workload.sweep->stop_when) {
    PrecisionReport& precision = report.precision.emplace(
        PrecisionReport{.result = rule->result,
                        .runs = state.watched.count,
                        .half_width = sweep::mean_half_width(state.watched),
                        .target = rule->within,
                        .is_met = state.is_precise});
    if (state.watched.count > 0) {
      precision.mean = state.watched.mean;
      precision.target = sweep::target_half_width(*rule, state.watched);
    }
    to_start = std::min(to_start, runs_until_precise(precision, *rule));
  }
  if (running == 0 || state.timed_attempts == 0) return report;

  // Those that are running are half done on average, and as many as now go on at once.
  constexpr double longest = 3e12;  // About a century, in milliseconds.
  const double each =
      static_cast<double>(state.held_time.count()) / static_cast<double>(state.timed_attempts);
  const double left = std::min(each * (to_start / running + 0.5), longest);
  report.expected_end = now + Duration(std::llround(left));
  return report;
}

}  // namespace drover::control
