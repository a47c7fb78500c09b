#include "monitor/monitor.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "base/text.h"
#include "monitor/idle_warden.h"
#include "monitor/readings.h"
#include "os/event_loop.h"

namespace drover::monitor {
namespace {

using telemetry::Source;

constexpr Duration longest_pause = 5s;

/// The store drops old notes, so those that still hold are made again, well within the shortest
/// retention.
constexpr Duration note_time = 10min;

std::optional<Source> source_of(const engines::PodSamples& samples) {
  const auto parts = split(samples.key, '.');
  if (parts.size() < 4) return std::nullopt;
  const auto id = parse_integer(parts[0]);
  const auto position = parse_integer(parts[1]);
  const auto first_attempt = parse_integer(parts[2]);
  if (!id || !position || !first_attempt) return std::nullopt;
  return Source{*id, *position, static_cast<int>(*first_attempt + samples.restarts),
                static_cast<int>(samples.rank)};
}

}  // namespace

class Monitor::Implementation {
 public:
  explicit Implementation(telemetry::SeriesStore& series) : series_(series) {}

  void start(control::Control& control) {
    control_ = &control;
    loop_.post([this, &control] {
      warden_.emplace(control);
      counted_ = control.ask(counted_in);
      review();
    });
  }

  void stop() {
    control_ = nullptr;
    loop_.stop();
  }

  void take(engines::PodSamples samples) {
    const std::optional<Source> source = source_of(samples);
    if (!source) return;
    const TimePoint time = now();
    const std::scoped_lock lock(mutex_);
    Pod& pod = pods_[*source];
    for (protocol::Sample& sample : samples.samples) {
      if (!tame(sample, time) || sample.at <= pod.last.at) continue;
      if (!pod.place.exporter.empty()) {
        exporters_.fill(pod.place, interval_, sample);
        if (!tame(sample, time)) continue;
      }
      series_.add(*source, sample.at, sample.span, readings_of(sample));
      note_what_is_missing(*source, pod, sample);
      pod.clock.add(sample);
      pod.last = std::move(sample);
    }
    if (!std::exchange(is_reviewing_, true)) loop_.post([this] { review_later(); });
  }

  std::map<Source, LatestSample> latest() const {
    std::map<Source, LatestSample> found;
    control::Control* control = control_;
    if (control == nullptr) return found;
    std::unique_lock lock(mutex_);
    for (const auto& [source, pod] : pods_) {
      if (pod.last.span > 0ms) found[source] = {pod.last, pod.clock.idle_since()};
    }
    lock.unlock();
    if (found.empty()) return found;
    control->ask([&](const control::State& state) {
      return std::erase_if(found,
                           [&](const auto& pod) { return find_run(state, pod.first) == nullptr; });
    });
    return found;
  }

 private:
  struct Pod {
    protocol::Sample last;
    TimePoint noted_at;
    IdleClock clock;
    GpuPlace place;
  };

  void note_what_is_missing(const Source& source, Pod& pod, const protocol::Sample& sample) {
    if (sample.missing == pod.last.missing && sample.at < pod.noted_at + note_time) return;
    pod.noted_at = sample.at;
    for (const std::string_view topic : topics) {
      const auto note = sample.missing.find(std::string(topic));
      series_.note(source, topic, note == sample.missing.end() ? "" : note->second);
    }
  }

  void review_later() {
    loop_.after(std::min(interval_, longest_pause), [this] { review(); });
  }

  /// It repeats for as long as any pod is known, so that an idle server sleeps.
  void review() {
    control::Control* control = control_;
    if (control == nullptr || !warden_) return;
    const auto config = control->config();
    std::set<RunName> runs;
    std::unique_lock lock(mutex_);
    interval_ = config->metrics.interval;
    for (const auto& [source, pod] : pods_) runs.insert(run_of(source));
    lock.unlock();

    const Survey found = control->ask(
        [&](const control::State& state) { return survey(state, *config, runs, counted_); });
    warden_->review(found, follow(found, runs), now());
    counted_.clear();
    for (const auto& [run, facts] : found.runs) counted_.insert(run.workload);

    lock.lock();
    is_reviewing_ = !pods_.empty();
    if (is_reviewing_) review_later();
  }

  /// Forgets the pods of those `runs` that have ended, and tells the others where they are.
  IdleClocks follow(const Survey& found, const std::set<RunName>& runs) {
    IdleClocks clocks;
    const std::scoped_lock lock(mutex_);
    std::erase_if(pods_, [&](const auto& pod) {
      return runs.contains(run_of(pod.first)) && !found.runs.contains(run_of(pod.first));
    });
    for (auto& [source, pod] : pods_) {
      const auto run = found.runs.find(run_of(source));
      if (run == found.runs.end() || source.rank >= std::ssize(run->second.pods)) continue;
      const PodFacts& facts = run->second.pods[static_cast<std::size_t>(source.rank)];
      pod.place = facts.place;
      if (facts.cards > 0) clocks.emplace(source, pod.clock);
    }
    return clocks;
  }

  telemetry::SeriesStore& series_;
  DcgmExporters exporters_;
  std::atomic<control::Control*> control_ = nullptr;

  mutable std::mutex mutex_;
  std::map<Source, Pod> pods_;
  Duration interval_ = longest_pause;  ///< Only the loop's thread changes it.
  bool is_reviewing_ = true;           ///< `start` begins the first review.

  // Only for the loop's thread.
  std::optional<IdleWarden> warden_;
  std::set<std::int64_t> counted_;  ///< The workloads that may have a count of idle GPUs.
  os::EventLoop loop_;
};

Monitor::Monitor(telemetry::SeriesStore& series)
    : implementation_(std::make_unique<Implementation>(series)) {}

Monitor::~Monitor() = default;

void Monitor::start(control::Control& control) {
  implementation_->start(control);
}

void Monitor::stop() {
  implementation_->stop();
}

void Monitor::take(engines::PodSamples samples) {
  implementation_->take(std::move(samples));
}

std::map<Source, LatestSample> Monitor::latest() const {
  return implementation_->latest();
}

}  // namespace drover::monitor
