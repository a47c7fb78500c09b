#include "model/advice.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace drover {
namespace {

/// A GPU that is busy for less of the time than this could serve another workload too.
constexpr double sharable_utilization = 30;

std::int64_t round_up(std::int64_t amount, std::int64_t step) {
  return (amount + step - 1) / step * step;
}

/// Up to a size that a person would write.
Bytes neat(Bytes size) {
  const auto step = static_cast<std::int64_t>(std::bit_floor(std::uint64_t(size.count)) / 4);
  return {round_up(size.count, std::max(step, mebibytes(64).count))};
}

Duration neat(Duration time) {
  const Duration step = time > 4h ? 1h : time > 1h ? 30min : time > 10min ? 5min : 1min;
  return std::min(Duration(round_up(time.count(), step.count())), longest_duration);
}

Bytes with_headroom(Bytes peak) {
  return neat(peak + std::max(Bytes{peak.count / 4}, mebibytes(128)));
}

bool is_much_less(std::int64_t amount, std::int64_t than) {
  return amount <= than / 5 * 4;
}

bool has_several_tasks(const WorkloadSpec& spec) {
  return spec.batch && (spec.batch->ntasks > 1 || spec.batch->ntasks_per_node > 1);
}

bool serves_others(const WorkloadSpec& spec) {
  return spec.type == WorkloadType::workspace || spec.type == WorkloadType::inference;
}

/// Advises on one request.
class Adviser {
 public:
  Adviser(const Evidence& evidence, std::vector<Advice>& advice)
      : evidence_(evidence), asked_(evidence.asked), demand_(evidence.demand), advice_(advice) {}

  void relieve_shortage() {
    if (evidence_.shortage == Reason::OutOfMemory) {
      const Bytes had = asked_.most_memory().value_or(
          std::max(asked_.counted().memory, demand_.memory.value_or(Bytes{})));
      if (had == Bytes{}) return;
      set_memory(neat(had + had), "It ran out of memory, at about " + format_bytes_roughly(had));
    }
    const GpuSlice had = asked_.slice();
    if (evidence_.shortage != Reason::OutOfGpuMemory || had.is_whole()) return;
    const Bytes held = demand_.gpu_memory.value_or(Bytes{});
    set_part(std::max(had.share + had.share, share_for(with_headroom(held))),
             std::max(neat(had.memory + had.memory), with_headroom(held)),
             "It took more than its part of the GPU's memory");
  }

  /// Too few CPUs only slow it, so those that it wants for brief moments are not all given.
  void fit_cpus(bool is_waited_for) {
    if (!demand_.mean_cpus || !demand_.peak_cpus) return;
    const double mean = *demand_.mean_cpus;
    const double peak = *demand_.peak_cpus;
    const double needed = std::max(mean, is_waited_for ? peak : std::min(peak, 2 * mean));
    const Milli wanted = whole(std::max<std::int64_t>(std::llround(std::ceil(needed - 0.1)), 1));
    const Milli had = asked_.counted().cpus;
    const bool overdraws = mean * 1000 > static_cast<double>(had.count) * 1.25 &&
                           wanted <= asked_.most_cpus().value_or(wanted) && wanted > had;
    if (!overdraws && !is_much_less(wanted.count, had.count)) return;
    add("cpus", "--cpus", format_milli(wanted),
        formatted("It used {:.2f} CPUs on average, and {:.2f} at most", mean, peak));
  }

  void fit_memory() {
    if (!demand_.memory) return;
    const Bytes peak = *demand_.memory;
    const Bytes wanted = with_headroom(peak);
    const Bytes had = asked_.counted().memory;
    const bool is_tight = peak.count > had.count / 10 * 9 && peak >= mebibytes(100);
    if (!is_tight && !is_much_less(wanted.count, had.count)) return;
    set_memory(wanted, formatted("It used {} of memory at most", format_bytes_roughly(peak)));
  }

  void fit_gpus(bool may_share) {
    const GpuSlice had = asked_.slice();
    if (had.cards == 0 || !demand_.gpus) return;
    if (*demand_.gpus < had.cards && (had.is_whole() || *demand_.gpus > 0)) {
      return add(
          "gpus", "--gpus", std::to_string(*demand_.gpus),
          formatted("It used {} of its {}", *demand_.gpus, amount_of(whole(had.cards), "GPU")));
    }
    if (!may_share || !demand_.gpu_memory || !demand_.gpu_utilization || !evidence_.card_memory ||
        *demand_.gpu_utilization >= sharable_utilization) {
      return;
    }
    const Bytes wanted = with_headroom(*demand_.gpu_memory);
    const std::string reason =
        formatted("It held {} of a GPU's memory at most, and kept it busy for {:.0f}% of the time",
                  format_bytes_roughly(*demand_.gpu_memory), *demand_.gpu_utilization);
    if (had.is_whole()) {
      if (had.cards > 1 || asked_.gpu_fraction || share_for(wanted) > Milli{500}) return;
      add("gpuMemory", "--gpu-memory", format_bytes(wanted), reason);
    } else if (asked_.gpu_memory ? is_much_less(wanted.count, had.memory.count)
                                 : is_much_less(share_for(wanted).count, had.share.count)) {
      set_part(share_for(wanted), wanted, reason);
    }
  }

 private:
  /// Nothing if the card's size is not known.
  [[nodiscard]] Milli share_for(Bytes memory) const {
    const std::int64_t card = evidence_.card_memory.value_or(Bytes{}).count;
    return {card == 0 ? 0 : round_up(memory.count * 1000, card * 50) / card};
  }

  void set_memory(Bytes size, const std::string& reason) {
    add("memory", "--memory", format_bytes(size), reason);
    if (asked_.memory_limit && *asked_.memory_limit < size) {
      add("memoryLimit", "--memory-limit", format_bytes(size), "It cannot be less than memory");
    }
  }

  /// In whichever way the request gives it.
  void set_part(Milli share, Bytes memory, const std::string& reason) {
    const std::string fraction = format_milli(std::min(share, whole(1)));
    if (asked_.gpu_memory) {
      const Bytes most = std::max(evidence_.card_memory.value_or(memory), *asked_.gpu_memory);
      add("gpuMemory", "--gpu-memory", format_bytes(std::min(memory, most)), reason);
    } else if (asked_.gpu_fraction) {
      add("gpuFraction", "--gpu-fraction", fraction, reason);
    } else {
      add("gpus", "--gpus", fraction, reason);
    }
  }

  void add(std::string_view field, const char* flag, std::string value, std::string reason) {
    const auto& role = evidence_.role;
    const std::string place = role ? formatted("distributed.roles[{}].", *role) : "";
    advice_.push_back({formatted("{}resources.{}", place, field), std::move(value),
                       role ? "" : flag, std::move(reason)});
  }

  const Evidence& evidence_;
  const ResourceRequest& asked_;
  const Demand& demand_;
  std::vector<Advice>& advice_;
};

void set_time(Duration limit, std::string reason, std::vector<Advice>& advice) {
  advice.push_back({"timeLimit", format_duration(limit), "--time-limit", std::move(reason)});
}

/// What has been cut short has not shown what it needs, so nothing of it is made smaller.
void relieve(const WorkloadSpec& spec, const Experience& experience, std::vector<Advice>& advice) {
  for (const Evidence& evidence : experience.requests) {
    if (!spec.resources.exclusive) Adviser(evidence, advice).relieve_shortage();
  }
  if (experience.ran_out_of_time && spec.time_limit) {
    set_time(neat(*spec.time_limit * 2),
             "It reached its time limit of " + format_duration(*spec.time_limit), advice);
  }
}

void fit(const WorkloadSpec& spec, const Experience& experience, std::vector<Advice>& advice) {
  const bool is_uniform = experience.requests.size() == 1;
  for (const Evidence& evidence : experience.requests) {
    // Roles that have parts of GPUs must be alike.
    if (spec.resources.exclusive || (!is_uniform && !evidence.asked.slice().is_whole())) continue;
    Adviser adviser(evidence, advice);
    if (!has_several_tasks(spec)) adviser.fit_cpus(serves_others(spec));
    adviser.fit_memory();
    if (!has_several_tasks(spec)) adviser.fit_gpus(experience.may_share_gpus && is_uniform);
  }
  if (!spec.time_limit || serves_others(spec)) return;
  const Duration wanted = neat(std::max<Duration>(experience.longest * 2, 10min));
  if (experience.longest * 10 > *spec.time_limit * 9 ||
      is_much_less(wanted.count(), spec.time_limit->count())) {
    const auto longest = std::chrono::floor<std::chrono::seconds>(experience.longest);
    set_time(wanted, formatted("It took {} at most", format_duration(longest)), advice);
  }
}

/// Gives the note for the case that there is no advice.
std::string find_advice(const WorkloadSpec& spec, const Experience& experience,
                        std::vector<Advice>& advice) {
  const auto was_short = [](const Evidence& evidence) { return evidence.shortage.has_value(); };
  if (experience.ran_out_of_time || std::ranges::any_of(experience.requests, was_short)) {
    relieve(spec, experience, advice);
    return "It ran out of memory or time, and no field of its request would have given it more.";
  }
  if (!experience.has_done_its_work) {
    return "It has not completed, so it may need more than it has used.";
  }
  if (experience.longest < shortest_telling_run) {
    return formatted("It ran for less than {}, which is too short to advise from.",
                     format_duration(shortest_telling_run));
  }
  fit(spec, experience, advice);
  return spec.resources.exclusive ? "It takes whole nodes, whatever else it asks for."
                                  : "Nothing that was measured calls for another request.";
}

}  // namespace

void advise(const WorkloadSpec& spec, const Experience& experience, EfficiencyReport& report) {
  std::string why_none = find_advice(spec, experience, report.advice);
  if (report.advice.empty()) report.notes.push_back(std::move(why_none));
  for (const Advice& advice : report.advice) {
    if (advice.flag.empty()) continue;
    report.flags +=
        formatted("{}{} {}", report.flags.empty() ? "" : " ", advice.flag, advice.value);
  }
}

}  // namespace drover
