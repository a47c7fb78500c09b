#include <algorithm>

#include "base/text.h"
#include "control/dependencies.h"
#include "control/jobs.h"
#include "control/state.h"

namespace drover::control {
namespace {

/// The pods of one run have the same part of each of their cards.
Milli share_of_card(const std::vector<Placement>& pods) {
  const auto pod =
      std::ranges::find_if(pods, [](const Placement& each) { return !each.gpus.empty(); });
  return {pod->resources.gpus.count / std::ssize(pod->gpus)};
}

NodeReport report_on(const scheduler::World& world, std::size_t host,
                     const std::function<bool(std::int64_t)>& is_named) {
  const Node& node = world.cluster().nodes()[host];
  NodeReport report{.name = node.name, .capacity = node.capacity()};
  for (const Gpu& gpu : node.gpus) report.gpus.push_back({gpu});
  for (const scheduler::Stay& stay : world.cluster().hosts()[host].stays) {
    const scheduler::Holder& holder = world.holders()[stay.ticket];
    if (holder.stage == scheduler::Holder::Stage::promised) continue;
    report.allocated += {{}, {stay.slot.cpus}, {stay.slot.memory}};
    for (const scheduler::Slot::Part& part : stay.slot.parts) {
      GpuReport& gpu = report.gpus[part.card];
      const Milli share = share_of_card(holder.pods);
      if (std::ranges::count(gpu.workloads, holder.job) == 0) gpu.workloads.push_back(holder.job);
      gpu.allocated += share;
      if (stay.slot.pods > 0) report.allocated.gpus += share;
    }
  }
  for (GpuReport& gpu : report.gpus) {
    std::erase_if(gpu.workloads, std::not_fn(is_named));
    std::ranges::sort(gpu.workloads);
    if (!gpu.workloads.empty()) gpu.workload = gpu.workloads[0];
  }
  report.limits = drover::report_on(node.limits);
  return report;
}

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
  if (record.array && record.array->parallel() == record.runs.running) {
    return Explanation{Reason::ArrayLimit,
                       formatted("The array may run only {} at once", record.runs.running)};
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

Overview State::overview(const std::function<bool(const WorkloadHeader&)>& is_shown) const {
  const auto is_named = [&](std::int64_t id) {
    return !is_shown || (has(id) && is_shown(workloads_.at(id).record()));
  };
  Overview overview;
  for (const scheduler::Pool& pool : scheduler_.world().cluster().pools()) {
    PoolReport& report = overview.pools.emplace_back(PoolReport{.name = pool.name});
    for (const std::size_t host : pool.hosts) {
      NodeReport& node = report.nodes.emplace_back(report_on(scheduler_.world(), host, is_named));
      if (const Drain* drain = organization_->drain_of(node.name)) node.drain = *drain;
    }
  }
  for (const auto& [id, workload] : workloads_) {
    if (is_shown && !is_shown(workload.record())) continue;
    overview.pending += workload.record().runs.pending;
    overview.running += workload.record().runs.running;
  }
  return overview;
}

std::vector<engines::KnownPod> State::pods() const {
  std::vector<engines::KnownPod> pods;
  for (const auto& [id, workload] : workloads_) {
    for (const auto& [position, run] : workload.runs()) {
      if (!has_pod(run.phase)) continue;
      pods.push_back({pod_key(workload.record(), run), workload.record().uid, run.handle,
                      run.placements(), run.phase == Phase::Stopping, run.started_at.has_value()});
    }
  }
  return pods;
}

}  // namespace drover::control
