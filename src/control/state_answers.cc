#include <algorithm>

#include "base/text.h"
#include "control/dependencies.h"
#include "control/jobs.h"
#include "control/state.h"

namespace drover::control {
namespace {

Explanation explain_waits(const WorkloadHeader& header, const std::vector<Wait>& waits,
                          const std::function<bool(std::int64_t)>& is_live) {
  const auto hopeful = std::ranges::find(waits, false, &Wait::is_lost);
  const Wait& first = hopeful == waits.end() ? waits[0] : *hopeful;
  std::string message = "It waits for " + describe(first);
  if (!first.until && !is_live(first.workload)) message += ", which is stopped";
  if (const auto others = std::ranges::count(waits, false, &Wait::is_lost) - 1; others > 0) {
    message +=
        formatted(", {} {} more", header.depends_on_any ? "or for one of" : "and for", others);
  }
  return {Reason::Dependency, message, waits.size() == 1 ? first.until : std::nullopt};
}

Explanation explain_begin(TimePoint begin, const QueueConfig& queue) {
  const OpeningHours hours = OpeningHours::of(queue).value_or(OpeningHours());
  return {Reason::BeginTime, "It may begin at " + format_time(begin),
          hours.is_open(begin) ? begin : hours.next_change(begin)};
}

}  // namespace

/// Why it does not even ask for room.
std::optional<Explanation> State::explain_gate(const LiveWorkload& workload) const {
  const Workload& record = workload.record();
  if (record.runs.pending == 0) return std::nullopt;
  if (const Run* run = workload.first_handed_over(); run != nullptr && workload.demand(now_) <= 0) {
    return explain_handed_over(*run);
  }
  const QueueConfig* queue = queue_of(*config_, record);
  if (queue == nullptr) {
    return Explanation{
        .reason = Reason::QueueClosed,
        .message =
            formatted("There is no queue {} any more; name another with `drover update --queue`",
                      record.queue),
        .is_hopeless = true};
  }
  if (const auto lack = lack_of_credit(record)) {
    return Explanation{Reason::OutOfCredit, "It waits for credit, since " + *lack};
  }
  if (workload.demand(now_) > 0) return std::nullopt;
  if (workload.is_held_back()) {
    return explain_waits(record, record.waits, std::bind_front(&State::has, this));
  }
  if (record.begin > now_) return explain_begin(*record.begin, *queue);
  if (const auto most = record.array ? record.array->parallel() : std::nullopt;
      most && *most <= record.runs.running) {
    return Explanation{Reason::ArrayLimit, formatted("The {} may run only {} at once",
                                                     record.sweep ? "sweep" : "array", *most)};
  }
  if (record.sweep_state && record.sweep_state->is_precise && record.runs.running > 0) {
    return Explanation{Reason::ArrayLimit,
                       "The stop rule is met, unless the runs that are still going change that"};
  }
  return Explanation{Reason::BackOff, record.message, workload.next_wake(now_)};
}

std::map<std::int64_t, Explanation> State::explain(const std::vector<std::int64_t>& ids) const {
  std::map<std::int64_t, Explanation> explanations;
  for (const std::int64_t id : ids) {
    const auto entry = workloads_.find(id);
    if (entry == workloads_.end()) continue;
    const Workload& record = entry->second.record();
    if (auto gate = explain_gate(entry->second)) {
      explanations.emplace(id, std::move(*gate));
    } else if (const auto obstacle = scheduler_.explain(id)) {
      explanations.emplace(id, explain_obstacle(job_of(record), *obstacle, record.reason));
    }
  }
  return explanations;
}

std::optional<Inquiry> State::inquire(std::int64_t id) const {
  const auto entry = workloads_.find(id);
  if (entry == workloads_.end() || entry->second.record().runs.pending == 0) return std::nullopt;
  const LiveWorkload& workload = entry->second;
  const Workload& record = workload.record();
  Inquiry inquiry{.scheduler = scheduler_,
                  .job = job_of(record, now_),
                  .runs = workload.demand(now_),
                  .gate = explain_gate(workload),
                  .last_setback = record.reason,
                  .queue_counts = queue_counts_beside(record),
                  .has_credit = accountant_.horizon({record.project, record.user}, now_).at > now_};
  keep_to_free_pools(inquiry, record, *config_, inquiry.job);
  return inquiry;
}

Result<Inquiry> State::inquire(const Submission& submission) const {
  const WorkloadHeader& header = submission.header;
  Inquiry inquiry{.warnings = TRY(check_fit(submission))};
  TRY(check_may_queue(header));
  inquiry.scheduler = scheduler_;
  inquiry.job = job_of(header);
  inquiry.job.id = next_id_;
  inquiry.job.since = now_;
  inquiry.runs = header.run_count();
  if (header.array && header.array->parallel()) {
    inquiry.runs = std::min(inquiry.runs, *header.array->parallel());
  }
  inquiry.queue_counts = queue_counts_beside(header);
  inquiry.has_credit = accountant_.horizon({header.project, header.user}, now_).at > now_;
  keep_to_free_pools(inquiry, header, *config_, inquiry.job);

  std::vector<Wait> waits = submission.waits;
  if (header.singleton) waits = with_namesakes(header, std::move(waits), namesakes_of(header));
  if (submission.hold) {
    inquiry.gate = {Reason::Held, "It is held until it is resumed"};
  } else if (!waits.empty()) {
    inquiry.gate = explain_waits(header, waits, std::bind_front(&State::has, this));
  } else if (const QueueConfig* queue = queue_of(*config_, header);
             queue != nullptr && header.begin > now_) {
    inquiry.gate = explain_begin(*header.begin, *queue);
  }
  return inquiry;
}

std::vector<Share> State::shares_of_project(const std::string& name) const {
  return scheduler_.shares_of(name, false);
}

std::vector<Share> State::shares_of_department(const std::string& name) const {
  return scheduler_.shares_of(name, true);
}

Licenses State::licenses_in_use() const {
  Licenses in_use;
  const auto& holders = scheduler_.world().holders();
  for (const scheduler::Ticket ticket : holders.numbers()) {
    if (holders[ticket].stage == scheduler::Holder::Stage::promised) continue;
    for (const auto& [name, count] : holders[ticket].licenses) in_use[name] += count;
  }
  return in_use;
}

std::vector<engines::KnownPod> State::pods() const {
  std::vector<engines::KnownPod> pods;
  for (const auto& [id, workload] : workloads_) {
    for (const auto& [position, run] : workload.runs()) {
      if (run.is_with_engine()) pods.push_back(workload.known_pod(run));
    }
  }
  return pods;
}

}  // namespace drover::control
