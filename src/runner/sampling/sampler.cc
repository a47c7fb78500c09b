#include "runner/sampling/sampler.h"

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "os/cgroup.h"
#include "os/file.h"
#include "runner/sampling/backlog.h"
#include "runner/sampling/cgroup_meter.h"
#include "runner/sampling/gpu_reader.h"
#include "runner/sampling/gpu_watch.h"
#include "runner/sampling/process_meter.h"
#include "runner/sampling/traffic.h"

namespace drover::runner::sampling {
namespace {

using protocol::Sample;
using std::chrono::nanoseconds;
using Seconds = std::chrono::duration<double>;

constexpr Duration longest_first_span = 1s;

/// For a pod that never held more, it is not worth asking how much of that was cache.
constexpr Bytes small_peak = mebibytes(16);

/// Figures are stored and sent as text.
double tidy(double number) {
  return std::round(number * 1e6) / 1e6;
}

nanoseconds length_of(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

Traffic traffic_of_own_network() {
  return traffic_of_interfaces(os::read_file("/proc/net/dev").value_or(""));
}

}  // namespace

class Sampler::Implementation {
 public:
  Implementation(const protocol::Launch& launch, Subject subject)
      : plan_(launch.sampling), subject_(std::move(subject)) {
    if (const auto usage = cgroups_.usage()) peak_.begin(*usage, cgroups_.peak().value_or(*usage));
    if (plan_.has_own_network) traffic_at_start_ = traffic_of_own_network();
    if (plan_.interval <= 0ms) return;
    due = started_at_ + first_span();
    if (plan_.gpu_count > 0) gpus.emplace(launch);
  }

  void advance() {
    if (gpus) gpus->advance();
    if (Clock::now() < due) return;
    backlog.add(measure());
    has_sampled_ = true;
    // The pods of one machine sample together, which wakes its CPUs and the server less often.
    const auto earliest = (measured_at_ + plan_.interval / 2).time_since_epoch();
    due = Clock::time_point((earliest / plan_.interval + 1) * plan_.interval);
  }

  void on_child_ended(const rusage& usage) {
    collected_time_ += length_of(usage.ru_utime) + length_of(usage.ru_stime);
    peak_.see(usage);
  }

  void finish() {
    if (std::exchange(is_finished_, true)) return;
    due = Clock::time_point::max();
    Sample last = measure();
    // So the charts add up to the totals. A pod that was too short for a sample has only totals.
    if (has_sampled_ && last.span > 0ms) backlog.add(std::move(last));
    totals_ = used();
    gpus.reset();
  }

  Consumption used() {
    if (totals_) return *totals_;
    Consumption used{.seconds = tidy(Seconds(measured_at_ - started_at_).count())};
    if (used.seconds <= 0) return used;
    const double cpu_seconds = Seconds(cpu_time_).count();
    used.cpu_seconds = tidy(cpu_seconds);
    used.peak_cpus = tidy(std::max(peak_cpus_, cpu_seconds / used.seconds));
    used.peak_memory = peak_.estimate(cgroup_peak_);
    if (traffic_) {
      used.received = traffic_->received;
      used.sent = traffic_->sent;
    }
    if (gpus) gpus->fill(used);
    return used;
  }

  Clock::time_point due = Clock::time_point::max();
  std::optional<GpuWatch> gpus;
  Backlog backlog;

 private:
  [[nodiscard]] Duration first_span() const { return std::min(plan_.interval, longest_first_span); }

  Sample measure() {
    const auto earlier = std::exchange(measured_at_, Clock::now());
    const double seconds = std::max(Seconds(measured_at_ - earlier).count(), 1e-6);
    Sample sample{.at = now(), .span = std::chrono::round<Duration>(measured_at_ - earlier)};
    insiders_.reset();
    look_for_outsiders();

    // A process that ends while they are read may be missed until the next time.
    const nanoseconds before = std::exchange(cpu_time_, std::max(cpu_time_, cpu_time()));
    const double cpus = Seconds(cpu_time_ - before).count() / seconds;
    measure_memory(sample);
    measure_traffic(sample, seconds, cpu_time_ > before || !has_sampled_);
    if (is_finished_ && !has_sampled_ && !gpus) return sample;

    if (node_cpus_ == 0) describe_node();
    sample.node_cpus = node_cpus_;
    sample.node_memory = node_memory_;
    sample.cpus = tidy(std::min<double>(cpus, node_cpus_));
    if (sample.span >= first_span() / 2) peak_cpus_ = std::max(peak_cpus_, *sample.cpus);
    if (gpus) gpus->fill(sample);
    return sample;
  }

  nanoseconds cpu_time() {
    const nanoseconds outside = outsiders_ ? outsiders_->cpu_time() : 0ms;
    if (!cpu_time_at_start_) return outside + collected_time_ + cpu_time_of(insiders());
    return outside + cgroups_.cpu_time().value_or(0ns) - *cpu_time_at_start_;
  }

  void measure_memory(Sample& sample) {
    if (const auto peak = cgroups_.peak()) cgroup_peak_ = peak;
    if (is_finished_ && cgroup_peak_ && *cgroup_peak_ <= small_peak) return;
    std::optional<Memory> memory = cgroups_.memory();
    if (!memory) {
      memory = process_memory_.measure(with_outsiders(insiders()));
    } else if (outsiders_) {
      memory->needed += process_memory_.measure(outsiders_->pids()).value_or(Memory{}).needed;
    }
    if (!memory) return;
    peak_.see(*memory);
    if (!is_finished_) sample.memory = memory->needed;
  }

  void measure_traffic(Sample& sample, double seconds, bool has_run) {
    Traffic total;
    if (plan_.has_own_network) {
      const Traffic all = traffic_of_own_network();
      total = {all.received - traffic_at_start_.received, all.sent - traffic_at_start_.sent};
    } else if (is_finished_) {
      return;  // Its connections have gone, with their counters.
    } else if (auto seen = tcp_.measure(has_run, [this] { return with_outsiders(insiders()); })) {
      total = *seen;
    } else {
      sample.missing.emplace(protocol::topic::network,
                             "The pod shares its node's network, and " + seen.error().message);
      return;
    }
    // An interface that is removed takes its counts along.
    const Traffic before = traffic_.value_or(Traffic{});
    total = {std::max(total.received, before.received), std::max(total.sent, before.sent)};
    traffic_ = total;
    sample.received =
        std::round(static_cast<double>((total.received - before.received).count) / seconds);
    sample.sent = std::round(static_cast<double>((total.sent - before.sent).count) / seconds);
  }

  void look_for_outsiders() {
    if (!outsiders_ && !is_finished_ && !subject_.outsiders_variable.empty() &&
        (subject_.outsiders_sign.empty() || os::exists(subject_.outsiders_sign))) {
      outsiders_.emplace(subject_.outsiders_variable);
    }
    if (!outsiders_) return;
    std::vector<pid_t> known = insiders();
    known.push_back(::getpid());
    outsiders_->look(std::move(known));
  }

  /// Listed at most once for each sample.
  const std::vector<pid_t>& insiders() {
    if (!insiders_) insiders_ = list_insiders();
    return *insiders_;
  }

  [[nodiscard]] std::vector<pid_t> list_insiders() const {
    const std::string& cgroup =
        subject_.memory_cgroup.empty() ? subject_.cpu_cgroup : subject_.memory_cgroup;
    std::vector<pid_t> pids;
    if (!cgroup.empty()) {
      pids = os::members_of({cgroup});
    } else if (!is_finished_) {
      pids = os::descendants_of(::getpid());
    }
    std::erase_if(pids, [own = ::getpid()](pid_t pid) { return pid == own || is_gpu_reader(pid); });
    return pids;
  }

  [[nodiscard]] std::vector<pid_t> with_outsiders(std::vector<pid_t> pids) const {
    if (outsiders_) std::ranges::copy(outsiders_->pids(), std::back_inserter(pids));
    return pids;
  }

  void describe_node() {
    node_cpus_ = std::max(::get_nprocs(), 1);
    node_memory_ = {::get_phys_pages() * ::getpagesize()};
  }

  const protocol::Sampling& plan_;
  Subject subject_;
  CgroupMeter cgroups_{subject_};
  ProcessMemory process_memory_;
  std::optional<Outsiders> outsiders_;
  std::optional<std::vector<pid_t>> insiders_;
  TcpMeter tcp_;
  int node_cpus_ = 0;
  Bytes node_memory_;

  Clock::time_point started_at_ = Clock::now();
  Clock::time_point measured_at_ = started_at_;
  bool has_sampled_ = false;
  bool is_finished_ = false;
  std::optional<Consumption> totals_;  ///< Once it is finished.
  std::optional<nanoseconds> cpu_time_at_start_ = cgroups_.cpu_time();
  nanoseconds collected_time_{};  ///< Of the caller's children that have ended.
  nanoseconds cpu_time_{};
  double peak_cpus_ = 0;
  MemoryPeak peak_;
  std::optional<Bytes> cgroup_peak_;
  Traffic traffic_at_start_;
  std::optional<Traffic> traffic_;
};

Sampler::Sampler(const protocol::Launch& launch, Subject subject)
    : implementation_(std::make_unique<Implementation>(launch, std::move(subject))) {}

Sampler::~Sampler() = default;

void Sampler::add_watched(std::vector<pollfd>& watched) const {
  if (const auto& gpus = implementation_->gpus) gpus->add_watched(watched);
}

Sampler::Clock::time_point Sampler::deadline() const {
  const Implementation& own = *implementation_;
  if (!own.gpus) return own.due;
  return std::min(own.due, own.gpus->deadline().value_or(own.due));
}

void Sampler::advance() {
  implementation_->advance();
}

void Sampler::on_child_ended(const rusage& usage) {
  implementation_->on_child_ended(usage);
}

std::string Sampler::gpu_excess() const {
  const auto& gpus = implementation_->gpus;
  return gpus ? gpus->excess() : "";
}

std::vector<Sample> Sampler::take_samples() {
  return implementation_->backlog.take();
}

Consumption Sampler::used() const {
  return implementation_->used();
}

void Sampler::finish() {
  implementation_->finish();
}

}  // namespace drover::runner::sampling
