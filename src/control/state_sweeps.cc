// Updating a sweep, and running again only what has failed.

#include "base/text.h"
#include "control/state.h"

namespace drover::control {
namespace {

/// Each addition is a block of ids in the header.
constexpr std::size_t most_additions = 1000;

}  // namespace

Result<Accepted> State::update_sweep(LiveWorkload& workload, Submission submission,
                                     std::vector<std::string> warnings) {
  const Workload& record = workload.record();
  WorkloadHeader& header = submission.header;
  const bool was_active = workload.is_active();
  const std::int64_t added = header.run_count() - record.run_count();
  if (!was_active && (added > 0 || count_not_needed(record) > 0)) TRY(check_may_queue(header));
  header.added_ids = record.added_ids;
  if (added > 0) {
    if (header.added_ids.size() >= most_additions) {
      return fail_field(
          "sweep.samples", formatted("samples have been added to it {} times", most_additions),
          "`drover copy` with another seed makes a further sweep", ErrorCode::TooLarge);
    }
    // The ids after its own are taken by now, and those that its runs have must stay.
    header.added_ids.push_back({record.run_count(), next_id_, added});
    next_id_ += added;
  }

  const SweepRules before = record.sweep.value_or(SweepRules{});
  workload.revise(std::move(header), submission.keeps_runs ? "at once" : "from the next attempt",
                  step());
  journal_.changes.revisions.push_back({record.id, record.revision, std::move(submission.spec)});
  if (submission.replaces_waits) workload.set_waits(std::move(submission.waits));
  workload.revise_sweep(before, step());

  if (!submission.keeps_runs && record.runs.running + record.runs.completed > 0) {
    warnings.emplace_back(
        "the runs that have started or completed keep the old spec, so the results will be of "
        "both; `drover restart` runs them all again");
  }
  if (added > 0 && record.untouched.stopped == Reason::NotNeeded) {
    warnings.emplace_back(
        "sweep.stopWhen: it is met, so the new runs are not needed; narrow it or remove it");
  } else if (added > 0 && record.untouched.stopped) {
    warnings.emplace_back("the new runs are stopped like the others, until `drover resume`");
  }
  return enqueue(workload, was_active, {{record.id}, std::move(warnings)});
}

Result<Accepted> State::resume_failed(Target target) {
  LiveWorkload* workload = TRY(changeable(target.workload));
  const bool was_active = workload->is_active();
  if (!was_active) TRY(check_may_queue(workload->record()));
  TRY(workload->resume_failed(target.position, step()));
  return enqueue(*workload, was_active, {target});
}

}  // namespace drover::control
