#include "advisor/speeds.h"

#include <algorithm>
#include <cmath>

#include "advisor/devices.h"
#include "base/text.h"

namespace drover::advisor {
namespace {

/// The seconds that one benchmark took, by the number of GPUs or CPUs.
struct Curve {
  std::map<double, std::vector<double>> times;
  Citation citation;

  [[nodiscard]] double least() const { return times.begin()->first; }
  [[nodiscard]] double most() const { return times.rbegin()->first; }

  /// Straight between the nearest sizes on logarithmic axes. `size` must be within them all.
  [[nodiscard]] double at(double size) const {
    const auto above = times.lower_bound(size);
    const double high = median_of(above->second);
    if (above->first == size) return high;
    const auto below = std::prev(above);
    const double low = median_of(below->second);
    const double part = std::log(size / below->first) / std::log(above->first / below->first);
    return low * std::pow(high / low, part);
  }
};

/// An architecture or a pool.
struct Subject {
  std::string name;
  std::map<std::string, Curve> curves;

  [[nodiscard]] std::size_t points() const {
    std::size_t count = 0;
    for (const auto& entry : curves) count += entry.second.times.size();
    return count;
  }
};
using Subjects = std::map<std::string, Subject>;

struct Scale {
  double size = 0;
  std::string_view unit;
};

/// Only times at one size are compared: the job's, or else the nearest that both were run at.
Speeds::Rating compare(const Subject& subject, const Subject& reference, Scale scale) {
  struct Comparison {
    std::string text;
    double ratio;
    bool other_scale;
    std::vector<Citation> sources;
  };
  std::vector<Comparison> all;
  for (const auto& [benchmark, own] : subject.curves) {
    const auto found = reference.curves.find(benchmark);
    if (found == reference.curves.end()) continue;
    const Curve& other = found->second;
    const double least = std::max(own.least(), other.least());
    const double most = std::min(own.most(), other.most());
    if (least > most) continue;
    const double size = std::clamp(scale.size, least, most);
    const bool is_between = !own.times.contains(size) || !other.times.contains(size);
    all.push_back({formatted("{} at {} {}{}{}", benchmark, size, scale.unit, size == 1 ? "" : "s",
                             is_between ? " (interpolated)" : ""),
                   other.at(size) / own.at(size),
                   size != scale.size,
                   {own.citation, other.citation}});
  }
  Speeds::Rating rating;
  if (all.empty()) {
    rating.speed.note = formatted("it shares no benchmark and size with {}", reference.name);
    return rating;
  }
  rating.other_scale = std::ranges::all_of(all, &Comparison::other_scale);
  if (!rating.other_scale) std::erase_if(all, [](const auto& one) { return one.other_scale; });
  double logarithms = 0;
  std::vector<std::string> texts;
  texts.reserve(all.size());
  for (const Comparison& one : all) {
    logarithms += std::log(one.ratio);
    texts.push_back(one.text);
    cite(rating.speed.sources, one.sources);
  }
  rating.speed.value = std::exp(logarithms / static_cast<double>(all.size()));
  rating.speed.note =
      formatted("{}{} in {}", subject.name,
                &subject == &reference ? "" : " against " + reference.name, join(texts, ", "));
  return rating;
}

std::map<std::string, Speeds::Rating> rate(const Subjects& subjects, const std::string& benchmark,
                                           Scale scale) {
  std::map<std::string, Speeds::Rating> ratings;
  const auto reference = std::ranges::max_element(
      subjects, {}, [](const auto& entry) { return entry.second.points(); });
  for (const auto& [key, subject] : subjects) {
    Speeds::Rating& rating = ratings[key] = compare(subject, reference->second, scale);
    if (benchmark.empty()) continue;
    const Curve& curve = subject.curves.begin()->second;
    if (scale.size < curve.least() || scale.size > curve.most()) {
      rating.seconds.note =
          formatted("{} was run there on {} to {} {}s, and the job has {}", benchmark,
                    curve.least(), curve.most(), scale.unit, scale.size);
      continue;
    }
    const bool is_between = !curve.times.contains(scale.size);
    rating.seconds = {
        {{curve.citation},
         formatted("{} on {}{}", benchmark, subject.name, is_between ? ", interpolated" : "")},
        curve.at(scale.size)};
  }
  return ratings;
}

Subjects published_subjects(const Evidence& evidence, const std::string& benchmark) {
  Subjects subjects;
  for (const HardwareSet& set : evidence.catalogue) {
    const Citation citation{set.source, set.date};
    for (const BenchmarkTime& time : set.benchmarks) {
      if (!benchmark.empty() && time.benchmark != benchmark) continue;
      Subject& subject = subjects[Device::named(time.architecture).key()];
      if (subject.name.empty()) subject.name = time.architecture;
      Curve& curve = subject.curves[time.benchmark];
      // A curve has one source, so that two rounds of a benchmark are never blended.
      if (curve.times.empty()) curve.citation = citation;
      if (curve.citation == citation) curve.times[time.gpus].push_back(time.minutes * 60);
    }
  }
  return subjects;
}

Subjects measured_subjects(const Evidence& evidence, const std::string& benchmark, bool has_gpus) {
  Subjects subjects;
  for (const MeasuredRun& run : evidence.measurements) {
    const Milli size = has_gpus ? run.gpus : run.cpus;
    if ((run.gpus > Milli{}) != has_gpus || size <= Milli{} || run.run_time <= 0ms) continue;
    if (!benchmark.empty() && run.benchmark != benchmark) continue;
    Subject& subject = subjects[run.pool];
    subject.name = "pool " + run.pool;
    Curve& curve = subject.curves[run.benchmark];
    curve.citation = {"Measured at this site",
                      std::max(curve.citation.date, format_time(run.at).substr(0, 10))};
    curve.times[static_cast<double>(size.count) / 1000].push_back(
        std::chrono::duration<double>(run.run_time).count());
  }
  return subjects;
}

}  // namespace

void cite(std::vector<Citation>& sources, const std::vector<Citation>& more) {
  for (const Citation& citation : more) {
    if (std::ranges::count(sources, citation) == 0) sources.push_back(citation);
  }
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Speeds::Speeds(const JobShape& job, const std::string& benchmark, const std::vector<Pool>& pools,
               const Evidence& evidence) {
  const bool has_gpus = job.gpus > Milli{};
  const Milli each = has_gpus ? job.gpus : job.cpus.value_or(whole(1));
  const Scale scale{static_cast<double>(each.count * job.nodes) / 1000, has_gpus ? "GPU" : "CPU"};
  measured_ = rate(measured_subjects(evidence, benchmark, has_gpus), benchmark, scale);
  if (has_gpus) published_ = rate(published_subjects(evidence, benchmark), benchmark, scale);
  std::erase_if(measured_,
                [&](const auto& entry) { return !entry.second.speed.value && benchmark.empty(); });
  if (measured_.empty()) return;

  // Measured and published speeds have different units. Pools that have both tie them together.
  double logarithms = 0;
  int ties = 0;
  for (const Pool& pool : pools) {
    const auto own = measured_.find(pool.name);
    if (own == measured_.end() || pool.hardware.architecture.empty()) continue;
    const std::string key = Device::named(pool.hardware.architecture).key();
    measured_on_.emplace(key, pool.name);
    const auto known = published_.find(key);
    if (known == published_.end()) continue;
    const auto theirs = known->second.speed.value;
    const auto ours = own->second.speed.value;
    if (!theirs || !ours) continue;
    logarithms += std::log(*theirs / *ours);
    ++ties;
  }
  if (benchmark.empty() && ties > 0) {
    for (auto& entry : measured_) {
      std::optional<double>& speed = entry.second.speed.value;
      if (speed) *speed *= std::exp(logarithms / ties);
    }
  } else if (benchmark.empty() && measured_.size() == 1 && !published_.empty()) {
    measured_.clear();  // One pool alone compares nothing.
    measured_on_.clear();
  } else {
    published_.clear();
  }
}

Speeds::Rating Speeds::of(const std::string& pool, const std::string& architecture) const {
  if (const auto own = measured_.find(pool); own != measured_.end()) return own->second;
  const std::string key = Device::named(architecture).key();
  if (const auto alike = measured_on_.find(key); alike != measured_on_.end()) {
    return measured_.at(alike->second);
  }
  if (const auto known = published_.find(key); known != published_.end()) return known->second;
  Rating none;
  none.speed.note = measured_.empty() ? "no benchmark has it" : "no profile has measured it";
  return none;
}

}  // namespace drover::advisor
