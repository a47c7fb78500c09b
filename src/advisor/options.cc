#include "advisor/options.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "advisor/devices.h"
#include "advisor/speeds.h"
#include "advisor/wording.h"
#include "base/text.h"

namespace drover::advisor {
namespace {

double units(Milli amount) {
  return static_cast<double>(amount.count) / 1000;
}

Money times(Money amount, double factor) {
  return {std::llround(
      std::min(static_cast<double>(amount.count) * factor, static_cast<double>(most_money.count)))};
}

Citation citation_of(const HardwareSet& set) {
  return {set.source, set.date};
}

bool is_any_or(const std::string& wanted, const std::string& name) {
  return wanted.empty() || to_lower(wanted) == to_lower(name);
}

std::string record_text(const TrackRecord& record) {
  std::vector<std::string> parts;
  if (record.uptime) parts.push_back(formatted("uptime {:.4g}%", *record.uptime * 100));
  if (record.failure_rate)
    parts.push_back(formatted("failures {:.3g}%", *record.failure_rate * 100));
  if (record.wait_seconds) parts.push_back("wait " + time_text(record.wait_seconds));
  if (record.hours) parts.push_back(number_text(record.hours) + " hours run");
  return join(parts, ", ");
}

/// Looks figures up for one request.
class Surveyor {
 public:
  Surveyor(const AdviceRequest& request, const std::vector<Pool>& pools, const Evidence& evidence)
      : request_(request),
        job_(request.job),
        evidence_(evidence),
        speeds_(request.job, request.benchmark, pools, evidence) {
    const auto timed = std::ranges::find(pools, job_.time_on, &Pool::name);
    timed_architecture_ = timed == pools.end() ? job_.time_on : timed->hardware.architecture;
    timed_speed_ = speeds_.of(job_.time_on, timed_architecture_).speed;
  }

  HardwareOption of_pool(const Pool& pool) {
    const PoolHardware& hardware = pool.hardware;
    const Provenance configured{{{"This site's configuration", evidence_.today}}};
    HardwareOption option{.pool = pool.name,
                          .architecture = hardware.architecture,
                          .provider = hardware.provider,
                          .region = hardware.region,
                          .tier = hardware.tier.value_or(Tier::on_demand),
                          .currency = std::string(credits),
                          .price = {configured, pool.hourly}};
    if (const auto each = has_gpus() ? hardware.gpu_watts : hardware.cpu_watts) {
      option.watts = {configured, *each * devices()};
    }
    if (hardware.carbon_intensity)
      option.carbon_intensity = {configured, hardware.carbon_intensity};
    if (pool.history) {
      option.maturity = {{{{"This site's history", pool.history_date}}, record_text(*pool.history)},
                         maturity_of(*pool.history)};
    }
    complete(option);
    return option;
  }

  HardwareOption of_machine(const MachinePrice& machine, const HardwareSet& set) {
    HardwareOption option{.architecture = machine.architecture,
                          .provider = set.provider,
                          .region = machine.region,
                          .tier = machine.tier,
                          .term = machine.term,
                          .machine = machine.machine,
                          .machines = job_.nodes,
                          .currency = set.currency,
                          .price = {{{citation_of(set)}}, times(machine.hourly, job_.nodes)}};
    if (machine.gpus > job_.gpus) {
      option.price.note =
          formatted("for all of a machine with {} GPUs", format_milli(machine.gpus));
    }
    complete(option);
    return option;
  }

  bool holds_job(const MachinePrice& machine) {
    const auto gib = [](Bytes size) { return static_cast<double>(size.count) / (1 << 30); };
    if (has_gpus() ? machine.gpus < job_.gpus : machine.gpus > Milli{}) return false;
    if (job_.cpus && machine.cpus < units(*job_.cpus)) return false;
    if (job_.memory && machine.memory_gib < gib(*job_.memory)) return false;
    if (!job_.gpu_memory) return true;
    const auto card = facts_of(machine.architecture).memory_gb;
    return card && *card * std::min(1.0, units(machine.gpus)) >= gib(*job_.gpu_memory);
  }

 private:
  struct DeviceFacts {
    Figure watts;
    std::optional<double> memory_gb;
  };

  [[nodiscard]] bool has_gpus() const { return job_.gpus > Milli{}; }
  [[nodiscard]] double devices() const {
    return units(has_gpus() ? job_.gpus : job_.cpus.value_or(whole(1))) * job_.nodes;
  }

  const DeviceFacts& facts_of(const std::string& architecture) {
    const auto [entry, is_new] = facts_.try_emplace(architecture);
    DeviceFacts& facts = entry->second;
    if (!is_new) return facts;
    const Device device = Device::named(architecture);
    facts.memory_gb = device.memory_gb;
    for (const HardwareSet& set : evidence_.catalogue) {
      for (const DevicePower& power : set.power) {
        Device listed = Device::named(power.architecture);
        if (!listed.memory_gb) listed.memory_gb = power.memory_gb;
        if (!listed.is_same_as(device)) continue;
        facts.watts = {
            {{citation_of(set)}, formatted("{} W for each {}", power.watts, power.architecture)},
            power.watts * devices()};
        if (!facts.memory_gb) facts.memory_gb = listed.memory_gb;
        return facts;
      }
    }
    facts.watts.note = device.is_ambiguous() ? "its name does not say how much memory it has"
                                             : "no set of power figures has it";
    return facts;
  }

  [[nodiscard]] Figure grid_of(const HardwareOption& option) const {
    for (const HardwareSet& set : evidence_.catalogue) {
      // Providers use the same names for different places.
      if (set.carbon.empty() || !is_any_or(set.provider, option.provider)) continue;
      for (const GridIntensity& grid : set.carbon) {
        if (is_any_or(grid.region, option.region))
          return {{{citation_of(set)}}, grid.grams_per_kwh};
      }
    }
    return {{{}, "no set of carbon figures has its provider and region"}};
  }

  /// From the record that names the most of it.
  [[nodiscard]] Figure record_of(const HardwareOption& option) const {
    Figure figure{{{}, "it has no history here, and no imported record"}};
    int most = -1;
    for (const HardwareSet& set : evidence_.catalogue) {
      for (const TrackRecord& record : set.maturity) {
        const int named = int{!record.architecture.empty()} + int{!record.provider.empty()} +
                          int{!record.region.empty()} + int{record.tier.has_value()};
        if (named <= most || !is_any_or(record.provider, option.provider) ||
            !is_any_or(record.region, option.region) ||
            (record.tier && record.tier != option.tier) ||
            (!record.architecture.empty() &&
             !Device::named(record.architecture).admits(Device::named(option.architecture)))) {
          continue;
        }
        most = named;
        figure = {{{citation_of(set)}, record_text(record)}, maturity_of(record)};
      }
    }
    return figure;
  }

  [[nodiscard]] Figure scaled_time(const HardwareOption& option, Duration time) const {
    const double seconds = std::chrono::duration<double>(time).count();
    Provenance given{{{"The job's description", evidence_.today}}};
    if (job_.time_on.empty()) {
      given.note = "taken to be the same on all hardware";
      return {given, seconds};
    }
    if (option.pool == job_.time_on) return {given, seconds};
    if (timed_speed_.value && option.speed.value) {
      cite(given.sources, timed_speed_.sources);
      cite(given.sources, option.speed.sources);
      given.note = formatted("scaled by speed from {}", job_.time_on);
      return {given, seconds * *timed_speed_.value / *option.speed.value};
    }
    if (Device::named(timed_architecture_).is_same_as(Device::named(option.architecture))) {
      return {given, seconds};
    }
    return {{{}, formatted("nothing compares its speed with that of {}", job_.time_on)}};
  }

  void complete(HardwareOption& option) {
    const auto rate = request_.rates.find(option.currency);
    if (rate != request_.rates.end()) {
      option.price.value = times(option.price.value, rate->second);
      option.price.note +=
          formatted("{}from {} at the given rate of {}", option.price.note.empty() ? "" : "; ",
                    rate->first, rate->second);
      option.currency = request_.currency;
    }
    Speeds::Rating rating = speeds_.of(option.pool, option.architecture);
    option.speed = std::move(rating.speed);
    option.other_scale = rating.other_scale;
    option.seconds = job_.time ? scaled_time(option, *job_.time) : std::move(rating.seconds);
    if (!option.watts.value && has_gpus()) option.watts = facts_of(option.architecture).watts;
    if (!option.watts.value && !has_gpus()) option.watts.note = "no cpuWatts is configured for it";
    if (!option.carbon_intensity.value) option.carbon_intensity = grid_of(option);
    if (!option.maturity.value) option.maturity = record_of(option);

    if (const auto grid = option.carbon_intensity.value) {
      option.clean = *grid <= most_for_clean;
      if (option.watts.value) option.co2_grams_per_hour = *option.watts.value / 1000 * *grid;
    }
    if (!option.seconds.value) return;
    const double hours = *option.seconds.value / 3600 * static_cast<double>(job_.runs);
    option.cost = times(option.price.value, hours);
    if (option.co2_grams_per_hour) option.co2_grams = *option.co2_grams_per_hour * hours;
  }

  const AdviceRequest& request_;
  const JobShape& job_;
  const Evidence& evidence_;
  Speeds speeds_;
  std::string timed_architecture_;
  Figure timed_speed_;
  std::map<std::string, DeviceFacts> facts_;
};

}  // namespace

std::optional<double> maturity_of(const TrackRecord& record) {
  std::vector<double> parts;
  if (record.uptime) parts.push_back(*record.uptime);
  if (record.failure_rate) parts.push_back(1 - *record.failure_rate);
  if (record.wait_seconds) parts.push_back(1 / (1 + *record.wait_seconds / 3600));
  if (record.hours) parts.push_back(std::min(1.0, std::log10(1 + *record.hours) / 4));
  if (parts.empty()) return std::nullopt;
  double sum = 0;
  for (const double part : parts) sum += part;
  return 100 * sum / static_cast<double>(parts.size());
}

std::vector<HardwareOption> options_for(const AdviceRequest& request,
                                        const std::vector<Pool>& pools, const Evidence& evidence) {
  Surveyor surveyor(request, pools, evidence);
  std::vector<HardwareOption> options;
  options.reserve(pools.size());
  for (const Pool& pool : pools) options.push_back(surveyor.of_pool(pool));
  if (request.pools_only) return options;

  std::map<std::string, std::pair<const MachinePrice*, const HardwareSet*>> cheapest;
  for (const HardwareSet& set : evidence.catalogue) {
    for (const MachinePrice& machine : set.prices) {
      if (!surveyor.holds_job(machine)) continue;
      auto& [kept, kept_set] =
          cheapest[formatted("{}\n{}\n{}\n{}\n{}", Device::named(machine.architecture).key(),
                             set.provider, machine.region, name_of(machine.tier), machine.term)];
      if (kept == nullptr || (kept_set == &set && machine.hourly < kept->hourly)) {
        kept = &machine;
        kept_set = &set;
      }
    }
  }
  options.reserve(options.size() + cheapest.size());
  for (const auto& entry : cheapest) {
    options.push_back(surveyor.of_machine(*entry.second.first, *entry.second.second));
  }
  return options;
}

}  // namespace drover::advisor
