#include "model/efficiency.h"

#include <algorithm>
#include <cmath>

#include "model/advice.h"
#include "model/serving.h"

namespace drover {
namespace {

constexpr auto unmeasured = "No runner measured it.";
constexpr auto unmeasured_gpus = "Its runner could not read its GPUs.";

bool has_run(const Run& run) {
  return run.started_at && run.finished_at && !run.pods.empty() && !run.is_with_engine();
}

std::optional<double> number(std::optional<Bytes> size) {
  return size ? std::optional(static_cast<double>(size->count)) : std::nullopt;
}

void add_to(std::optional<double>& sum, std::optional<double> amount) {
  if (amount) sum = sum.value_or(0) + *amount;
}

/// One figure of many pods.
struct Figure {
  std::optional<double> most;
  double integral = 0;
  double seconds = 0;
  bool has_gaps = false;

  /// `counts` if the pod's lack of it leaves the whole in doubt.
  void see(std::optional<double> value, double weight, bool counts) {
    has_gaps = has_gaps || (counts && !value);
    if (!value) return;
    most = std::max(most, value);
    integral += *value * weight;
    seconds += weight;
  }
  [[nodiscard]] std::optional<double> mean() const {
    return seconds > 0 ? std::optional(integral / seconds) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> certain() const { return has_gaps ? std::nullopt : most; }
};

std::optional<Bytes> size_of(std::optional<double> count) {
  return count ? std::optional(Bytes{std::llround(*count)}) : std::nullopt;
}

/// The pods that have one request.
struct Group {
  std::string role;
  Evidence evidence;
  std::optional<Resources> held;
  Figure cpus, peak_cpus, memory, gpus, gpu_utilization, gpu_memory;

  void see(const PodRecord& pod, bool counts) {
    const Consumption used = pod.used.value_or(Consumption{});
    const double seconds = used.seconds;
    held = pod.resources;
    if (used.gpu_memory) {
      evidence.card_memory =
          std::min(evidence.card_memory.value_or(*used.gpu_memory), *used.gpu_memory);
    }
    const bool has_time = used.cpu_seconds && seconds > 0;
    cpus.see(has_time ? std::optional(*used.cpu_seconds / seconds) : std::nullopt, seconds, counts);
    peak_cpus.see(used.peak_cpus, seconds, counts);
    memory.see(number(used.peak_memory), seconds, counts);
    gpus.see(used.gpus_used, seconds, counts);
    gpu_utilization.see(used.gpu_utilization, seconds, counts);
    gpu_memory.see(number(used.peak_gpu_memory), seconds, counts);
  }

  [[nodiscard]] Demand demand() const {
    const auto cards = gpus.certain();
    return {cpus.certain(),
            peak_cpus.certain(),
            size_of(memory.certain()),
            cards ? std::optional(static_cast<int>(*cards)) : std::nullopt,
            gpu_utilization.certain(),
            size_of(gpu_memory.certain())};
  }
};

/// The workload's own request comes first.
std::vector<Group> groups_in(const WorkloadSpec& spec) {
  std::vector<Group> groups{{.evidence = {.asked = spec.resources}}};
  for (std::size_t i = 0; spec.distributed && i < spec.distributed->roles.size(); ++i) {
    const PodRole& role = spec.distributed->roles[i];
    if (role.resources) groups.push_back({role.name, {.asked = *role.resources, .role = i}});
  }
  return groups;
}

void add_use(ResourceUse use, const char* otherwise, EfficiencyReport& report) {
  const bool is_of_mean = use.resource == Usable::cpus || use.resource == Usable::gpus;
  const std::optional<double> used = is_of_mean ? use.mean : use.peak;
  if (use.asked == 0.0) use.asked.reset();
  if (used && use.asked) use.percent = std::round(*used / *use.asked * 1000) / 10;
  if (!use.mean && !use.peak) use.unavailable = otherwise;
  report.resources.push_back(std::move(use));
}

void add_uses(const Group& group, Resources held, EfficiencyReport& report) {
  const auto count = [](Milli amount) { return static_cast<double>(amount.count) / 1000; };
  const std::string& role = group.role;
  add_use({Usable::cpus, role, count(held.cpus), group.cpus.mean(), group.peak_cpus.most},
          unmeasured, report);
  add_use({Usable::memory, role, number(held.memory), {}, group.memory.most}, unmeasured, report);
  if (held.gpus == Milli{}) return;

  const GpuSlice slice = group.evidence.asked.slice();
  const double cards = slice.is_whole() ? count(held.gpus) : static_cast<double>(slice.cards);
  std::optional<double> busy = group.gpu_utilization.mean();
  if (busy) *busy *= cards / 100;
  add_use({Usable::gpus, role, count(held.gpus), busy,
           slice.is_whole() ? group.gpus.most : std::nullopt},
          unmeasured_gpus, report);
  std::optional<double> part = number(group.evidence.card_memory);
  if (part) *part = std::floor(*part * count(held.gpus) / cards);
  if (slice.memory > Bytes{}) part = number(slice.memory);
  add_use({Usable::gpu_memory, role, part, {}, group.gpu_memory.most}, unmeasured_gpus, report);
}

void add_totals(std::span<const Run> runs, EfficiencyReport& report) {
  std::int64_t with_gpus = 0;
  std::int64_t with_energy = 0;
  for (const Run& run : runs) {
    if (!has_run(run)) continue;
    for (const PodRecord& pod : run.pods) {
      const Consumption used = pod.used.value_or(Consumption{});
      add_to(report.cpu_seconds, used.cpu_seconds);
      add_to(report.received_bytes, number(used.received));
      add_to(report.sent_bytes, number(used.sent));
      add_to(report.gpu_energy.joules, used.gpu_joules);
      with_gpus += pod.resources.gpus > Milli{} ? 1 : 0;
      with_energy += used.gpu_joules ? 1 : 0;
    }
  }
  report.cpu_energy.unavailable = "Processors do not count energy by process.";
  if (with_energy == 0) {
    report.gpu_energy.unavailable = with_gpus == 0 ? "It had no GPUs." : unmeasured_gpus;
  } else if (with_energy < with_gpus) {
    report.notes.push_back(
        formatted("The energy is that of {} of its {} pods with GPUs.", with_energy, with_gpus));
  }
}

/// With no `run`, or none of its pods to blame, it may have been any request that fell short.
void note_ending(std::optional<Reason> reason, const Run* run, std::vector<Group>& groups,
                 Experience& experience) {
  if (reason == Reason::TimeLimit) experience.ran_out_of_time = true;
  if (reason != Reason::OutOfMemory && reason != Reason::OutOfGpuMemory) return;
  const std::vector<PodRecord> none;
  const std::vector<PodRecord>& pods = run == nullptr ? none : run->pods;
  const auto first = std::ranges::find(pods, true, &PodRecord::failed_first);
  const auto blamed =
      first == pods.end() ? groups.end() : std::ranges::find(groups, first->role, &Group::role);
  for (Group& group : groups) {
    const Group& one = blamed == groups.end() ? groups[0] : *blamed;
    if (first == pods.end() || &group == &one) group.evidence.shortage = reason;
  }
}

/// Being stopped is how a workspace or a replica ends.
bool has_done_its_work(const WorkloadSpec& spec, const Run& run) {
  const bool is_endless =
      spec.type == WorkloadType::workspace || spec.type == WorkloadType::inference;
  return run.phase == Phase::Completed || (is_endless && run.phase == Phase::Stopped);
}

}  // namespace

std::optional<int> revision_to_assess(std::span<const Run> attempts) {
  std::optional<int> latest;
  for (const Run& run : attempts) {
    if (has_run(run)) latest = std::max(latest, std::optional(run.revision));
  }
  return latest;
}

EfficiencyReport assess_efficiency(const Workload& workload, const WorkloadSpec& spec,
                                   const Attempts& attempts) {
  const std::optional<int> revision = revision_to_assess(attempts.runs);
  EfficiencyReport report{.id = workload.id,
                          .revision = revision.value_or(workload.revision),
                          .partial = attempts.is_partial,
                          .only_tcp = !workload.handover.kubernetes};
  if (attempts.position && workload.array)
    report.index = workload.array->index_at(*attempts.position);
  add_totals(attempts.runs, report);
  if (!revision) {
    report.gpu_energy.unavailable = "No attempt of it has run and ended.";
    report.notes.push_back(report.gpu_energy.unavailable);
    return report;
  }

  std::vector<Group> groups = groups_in(spec);
  Experience experience{.may_share_gpus = !workload.handover.is_for_cluster()};
  Figure time;
  Duration so_far{};  // One that resumes from a checkpoint would need it all, if it began afresh.
  const Run* previous = nullptr;
  for (const Run& run : attempts.runs) {
    if (!has_run(run)) continue;
    const Duration length = std::max(*run.finished_at - *run.started_at, 0ms);
    const bool goes_on = previous != nullptr && previous->position == run.position &&
                         previous->phase != Phase::Completed;
    so_far = goes_on ? so_far + length : length;
    previous = &run;
    if (run.revision != revision) continue;
    ++report.attempts;
    time.see(std::chrono::duration<double>(length).count(), 1, true);
    const bool is_telling = has_done_its_work(spec, run);
    experience.has_done_its_work = experience.has_done_its_work || is_telling;
    experience.longest = std::max(experience.longest, is_telling ? so_far : length);
    note_ending(run.reason, &run, groups, experience);
    for (const PodRecord& pod : run.pods) {
      const auto own = std::ranges::find(groups, pod.role, &Group::role);
      (own == groups.end() ? groups[0] : *own).see(pod, is_telling);
    }
  }
  const bool is_array = workload.array && !attempts.position && !has_replicas(workload);
  if (is_array && attempts.is_partial && revision == workload.revision) {
    for (const Setback& setback : workload.setbacks) {
      if (setback.count > 0) note_ending(setback.reason, nullptr, groups, experience);
    }
  }
  // The runs that end first are the small ones.
  if (is_array && !has_ended(workload.phase)) experience.has_done_its_work = false;

  for (Group& group : groups) {
    if (!group.held) continue;
    add_uses(group, *group.held, report);
    group.evidence.demand = group.demand();
    experience.requests.push_back(group.evidence);
  }
  const auto limit = std::chrono::duration<double>(spec.time_limit.value_or(0ms));
  add_use({Usable::time, "", limit.count(), time.mean(), time.most}, "", report);

  if (workload.external) {
    report.notes.emplace_back(
        "It was submitted straight to Slurm, so it has no runner of Drover's to measure it.");
    return report;
  }
  if (std::ranges::any_of(groups, [](const Group& group) {
        return group.memory.most && (group.memory.has_gaps || group.cpus.has_gaps);
      })) {
    report.notes.emplace_back("Some of its pods were not measured, and may have used more.");
  }
  if (attempts.is_partial) {
    report.notes.push_back(formatted(
        "All of this is from {} of its attempts. Others may have used more.", report.attempts));
  }
  if (revision != workload.revision) {
    report.notes.push_back(
        formatted("This is about revision {}, and it has been updated since.", *revision));
  }
  advise(spec, experience, report);
  return report;
}

}  // namespace drover
