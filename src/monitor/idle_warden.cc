#include "monitor/idle_warden.h"

#include <algorithm>
#include <utility>

#include "model/idle_gpus.h"
#include "monitor/idle_victims.h"

namespace drover::monitor {
namespace {

/// What waits in a cluster's queue has this long to start, before another run makes room for it.
constexpr Duration cluster_patience = 2min;

Target target_of(const RunName& run) {
  return {run.workload, run.position};
}

std::vector<GpuPod> gpu_pods_of(const RunName& run, const RunFacts& facts,
                                const IdleClocks& clocks) {
  std::vector<GpuPod> pods;
  telemetry::Source source = run;
  for (const PodFacts& pod : facts.pods) {
    const auto clock = clocks.find(source);
    if (pod.cards > 0)
      pods.push_back({pod.cards, clock == clocks.end() ? nullptr : &clock->second});
    ++source.rank;
  }
  return pods;
}

const IdleGpuRule* rule_for(const RunFacts& facts, const Organization& organization) {
  const Project* project = organization.project(facts.project);
  if (facts.phase != Phase::Running || project == nullptr || !project->idle_gpus) return nullptr;
  return applies_to(*project->idle_gpus, facts.type) ? &*project->idle_gpus : nullptr;
}

}  // namespace

void IdleWarden::count(const Survey& found, const IdleClocks& clocks, TimePoint time) {
  const Duration length = control_.config()->metrics.gpu_idle_after;
  std::map<std::int64_t, std::optional<int>> counts;
  for (const auto& [id, before] : found.idle_gpus) counts.try_emplace(id);
  for (const auto& [run, facts] : found.runs) {
    const bool is_setting_up = facts.phase == Phase::Pending || facts.phase == Phase::Initializing;
    for (const GpuPod& pod : gpu_pods_of(run, facts, clocks)) {
      if (pod.clock == nullptr) continue;
      const auto idle = pod.clock->count(length, is_setting_up ? time : facts.since, time);
      if (!idle) continue;
      std::optional<int>& sum = counts[run.workload];
      sum = sum.value_or(0) + std::min(*idle, static_cast<int>(pod.cards));
    }
  }
  for (const auto& entry : counts) {
    const auto before = found.idle_gpus.find(entry.first);
    if (before != found.idle_gpus.end() && before->second == entry.second) continue;
    edits_.emplace_back(
        [entry](control::State& state) { state.count_idle_gpus(entry.first, entry.second); });
  }
}

void IdleWarden::review(const Survey& found, const IdleClocks& clocks, TimePoint time) {
  count(found, clocks, time);
  const auto organization = control_.organization();
  std::erase_if(warnings_, [&](const auto& entry) {
    const auto run = found.runs.find(entry.first);
    return run == found.runs.end() || rule_for(run->second, *organization) == nullptr;
  });

  std::map<RunName, Warning> given;
  std::vector<RunName> due;
  for (const auto& entry : found.runs) {
    const RunName run = entry.first;
    const RunFacts& facts = entry.second;
    const IdleGpuRule* rule = rule_for(facts, *organization);
    if (rule == nullptr) continue;
    const Evidence evidence = evidence_of(gpu_pods_of(run, facts, clocks), facts.since, time);
    const auto earlier = warnings_.find(run);
    const Verdict verdict =
        judge(*rule, evidence,
              earlier == warnings_.end() ? std::nullopt : std::optional(earlier->second), time);
    if (verdict == Verdict::warn) {
      const Warning& warning = given[run] = {*rule, evidence.idle_since.value_or(time), time};
      edits_.emplace_back([run, text = message_of(warning, facts.project)](control::State& state) {
        state.warn_of_idle_gpus(target_of(run), run.attempt, text);
      });
    } else if (verdict == Verdict::take_back) {
      warnings_.erase(run);
      edits_.emplace_back(
          [run](control::State& state) { state.note_busy_gpus(target_of(run), run.attempt); });
    } else if (verdict == Verdict::end && rule->action == IdleAction::stop) {
      end(run, facts.project, time);
    } else if (verdict == Verdict::end) {
      due.push_back(run);
    }
  }
  preempt(due, found, time);
  if (!commit()) return;
  // A warning counts from when its owner can know of it.
  for (auto& [run, warning] : given) {
    warning.given_at = now();
    warnings_[run] = std::move(warning);
  }
}

void IdleWarden::end(const RunName& run, const std::string& project, TimePoint time) {
  const Warning& warning = warnings_.at(run);
  edits_.emplace_back([run, action = warning.rule.action,
                       text = describe_end(warning, project, time)](control::State& state) {
    state.end_for_idle_gpus(target_of(run), run.attempt, action, text);
  });
}

void IdleWarden::preempt(const std::vector<RunName>& due, const Survey& found, TimePoint time) {
  if (due.empty()) return;
  std::vector<RunName> longest_first = due;
  std::ranges::sort(longest_first, {}, [&](const RunName& run) {
    return std::pair(warnings_.at(run).idle_since, run);
  });
  for (const RunName& run : awaited_among(longest_first, time)) {
    end(run, found.runs.at(run).project, time);
  }
}

std::vector<RunName> IdleWarden::awaited_among(const std::vector<RunName>& due, TimePoint time) {
  std::set<std::int64_t> idlers;
  for (const RunName& run : due) idlers.insert(run.workload);
  std::vector<RunName> awaited;
  std::vector<scheduler::Ticket> tickets;
  std::map<scheduler::Ticket, RunName> runs;
  std::optional<scheduler::Scheduler> copy;
  const std::int64_t version = control_.ask([&](const control::State& state) {
    const std::set<std::string> queued = pools_with_queue(state, idlers);
    for (const RunName& name : due) {
      const Run* run = find_run(state, name);
      if (run == nullptr) continue;
      // What a cluster would do with the room cannot be rehearsed.
      const std::string& pool = run->pods[0].pool;
      if (queued.contains(pool) && made_room_at_[pool] + cluster_patience <= time) {
        made_room_at_[pool] = time;
        awaited.push_back(name);
      }
      tickets.push_back(state.allocations().ticket_of(name.workload, name.position));
      runs[tickets.back()] = name;
    }
    const bool is_news = state.version() != vain_version_ || due != vain_runs_;
    if (is_news && !state.scheduler().world().backlog().empty()) copy = state.scheduler();
    return state.version();
  });
  if (!awaited.empty() || !copy) return awaited;
  for (const scheduler::Ticket ticket : victims_among(std::move(*copy), std::move(tickets))) {
    awaited.push_back(runs.at(ticket));
  }
  vain_version_ = awaited.empty() ? version : -1;
  vain_runs_ = due;
  return awaited;
}

bool IdleWarden::commit() {
  if (edits_.empty()) return true;
  const std::vector<Edit> edits = std::exchange(edits_, {});
  const auto apply = [&](control::State& state) {
    for (const Edit& edit : edits) edit(state);
    return control::Accepted{};
  };
  return control_.change({.apply = apply}).has_value();
}

}  // namespace drover::monitor
