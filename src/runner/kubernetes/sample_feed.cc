#include "runner/kubernetes/sample_feed.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/mapping.h"
#include "os/file.h"
#include "runner/kubernetes/container.h"
#include "runner/sampling/gpu_reader.h"

namespace drover::runner::kubernetes {
namespace {

constexpr std::string_view samples_name = "samples";
constexpr std::string_view totals_name = "used";

std::optional<Consumption> read_totals(const std::string& path) {
  const auto used = os::read_file(path, 4096).and_then(from_own_json<Consumption>);
  return used ? std::optional(*used) : std::nullopt;
}

/// Over two stretches of time.
Consumption joined(const Consumption& first, Consumption second) {
  const auto add = [](const auto& one, auto& other) {
    if (one && other) other = *one + *other;
  };
  if (first.gpu_utilization && second.gpu_utilization && first.seconds > 0) {
    second.gpu_utilization =
        (*first.gpu_utilization * first.seconds + *second.gpu_utilization * second.seconds) /
        (first.seconds + second.seconds);
  }
  second.seconds += first.seconds;
  add(first.cpu_seconds, second.cpu_seconds);
  add(first.received, second.received);
  add(first.sent, second.sent);
  add(first.gpu_joules, second.gpu_joules);
  second.peak_cpus = std::max(first.peak_cpus, second.peak_cpus);
  second.peak_memory = std::max(first.peak_memory, second.peak_memory);
  second.gpus_used = std::max(first.gpus_used, second.gpus_used);
  second.peak_gpu_memory = std::max(first.peak_gpu_memory, second.peak_gpu_memory);
  return second;
}

}  // namespace

SampleShelf::SampleShelf() : log_(private_path(samples_name), 0644) {
  // A replica's earlier container may have left them.
  for (const std::string_view name : {samples_name, totals_name}) {
    ::unlink(private_path(name).c_str());
  }
}

void SampleShelf::add(std::vector<protocol::Sample> samples,
                      const std::optional<Consumption>& used) {
  // For a runner that is killed with its container, and so writes no termination message.
  if (log_.add(std::move(samples)) && used) {
    (void)sampling::swap_file(private_path(totals_name), to_json(*used), 0644);
  }
}

void SampleShelf::close() {
  log_.flush();
  for (const pid_t pid : container_processes()) {
    const std::vector<std::string> words = command_line_of(pid);
    if (words.size() > 3 && words[1] == contract::option && words[2] == contract::part::news) {
      ::kill(pid, closing_signal);
    }
  }
}

SampleFeed::SampleFeed(const contract::SampleOrder& order)
    : cursor_{.last = order.after}, totals_path_(private_path(totals_name)) {
  if (order.has_runner) return;
  const Result<contract::RolePlan> plan = read_plan();
  if (!plan) return;
  totals_path_ += formatted(".{}", order.instance);
  earlier_ = read_totals(totals_path_);
  launch_ = launch_here(plan->launch);
  sampler_.emplace(launch_, sampling::Subject::own_container());
}

void SampleFeed::add_watched(std::vector<pollfd>& watched) const {
  if (sampler_) sampler_->add_watched(watched);
}

sampling::Sampler::Clock::time_point SampleFeed::deadline() const {
  return sampler_ ? sampler_->deadline() : sampling::Sampler::Clock::time_point::max();
}

void SampleFeed::advance() {
  if (!sampler_) return;
  if (const pid_t child = ::waitpid(-1, nullptr, WNOHANG | __WALL); child > 0) {
    sampling::forget_gpu_reader(child);
  }
  sampler_->advance();
}

bool SampleFeed::fill(contract::News& news) {
  if (sampler_) {
    news.samples = sampler_->take_samples();
    if (news.samples.empty()) return false;
    news.used = earlier_ ? joined(*earlier_, sampler_->used()) : sampler_->used();
    (void)sampling::swap_file(totals_path_, to_json(*news.used), 0644);
    return false;
  }
  const auto file = os::open_file(private_path(samples_name), O_RDONLY | O_NONBLOCK);
  if (!file) return false;
  protocol::SampleBatch batch =
      protocol::read_samples(file->get(), cursor_, contract::largest_news / 2);
  news.samples = std::move(batch.samples);
  if (!news.samples.empty()) news.used = read_totals(totals_path_);
  return batch.has_more;
}

}  // namespace drover::runner::kubernetes
