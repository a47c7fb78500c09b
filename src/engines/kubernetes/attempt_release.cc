// How an Attempt's pods are let go and brought up.

#include <algorithm>

#include "engines/kubernetes/attempt.h"
#include "engines/kubernetes/start_trouble.h"

namespace drover::engines::kubernetes {
namespace {

bool is_setting_up(const SeenPod& pod) {
  const SeenContainer* setup = pod.container(protocol::kubernetes::setup_container);
  return setup != nullptr && setup->running_since;
}

/// Whether one of its containers runs or has ended it, so that it does not wait for Kubernetes.
bool is_up(const SeenPod& pod) {
  return std::ranges::any_of(pod.containers, [](const SeenContainer& each) {
    if (each.name == main_container) return each.running_since || each.end;
    return each.running_since && each.sort == SeenContainer::Sort::init &&
           each.name != protocol::kubernetes::install_container;
  });
}

}  // namespace

void Attempt::release() {
  std::vector<std::size_t> gated;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    if (ranks_[rank].pod.is_gated && !ranks_[rank].is_released) gated.push_back(rank);
  }
  if (gated.empty() || !may_send()) return;
  send(
      [gated, client = desk_.client(), plan = plan_, seats = notes_.seats]() -> Result<> {
        for (const std::size_t rank : gated) TRY(release_pod(*client, plan, rank, seats[rank]));
        return {};
      },
      [this](const Result<>& released) {
        for (Rank& rank : ranks_) rank.is_released = released.has_value();
        if (released) return;
        if (released.error().code == ErrorCode::Conflict) {
          retry_at_ = {};
        } else if (released.error().code != ErrorCode::NotFound && is_final(released.error())) {
          upset({Reason::LaunchFailure, "It did not start: " + released.error().message, now()});
        }
      });
}

/// No pod of a gang begins, or is charged, until all have their nodes and images.
void Attempt::keep_barrier() {
  std::vector<PodName> waiting;
  for (const Rank& rank : ranks_) {
    const SeenContainer* setup = rank.pod.container(protocol::kubernetes::setup_container);
    if (!is_up(rank.pod) && (setup == nullptr || !setup->end)) return;
    if (is_setting_up(rank.pod)) waiting.push_back({name_space(), rank.pod.name});
  }
  if (has_passed_barrier_ || is_busy_) return;
  if (waiting.empty()) {
    has_passed_barrier_ = true;
    return errand_trouble_.clear();
  }
  if (!may_send()) return;
  barrier_ = std::make_shared<net::StopSignal>();
  send(
      [waiting, has_gates = ranks_.size() > 1, client = desk_.client(), stop = barrier_,
       inputs = plan_.has_inputs ? desk_.home.work_of(plan_.uuid) : ""] {
        return pass_barrier(client, waiting, inputs, has_gates, *stop);
      },
      [this](const Result<>& passed) {
        if (std::exchange(barrier_, nullptr)->raised()) return;
        has_passed_barrier_ = passed.has_value();
        if (passed) waiting_since_ = Clock::now();
        if (passed || !is_final(passed.error())) return;
        upset({Reason::LaunchFailure, "It did not start: " + passed.error().message, now()});
      },
      barrier_);
}

/// Gives up on pods that cannot come up, or that take too long.
void Attempt::watch_start() {
  std::string awaited;
  std::size_t placed = 0;
  std::size_t refused = 0;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    const SeenPod& pod = ranks_[rank].pod;
    if (!pod.node.empty()) ++placed;
    if (pod.unschedulable) ++refused;
    if (notes_.seats[rank].ending || notes_.seats[rank].has_main_run) continue;
    const Holdup holdup = holdup_of_pod(pod, ranks_[rank].events, notes_.logins);
    const std::string lead = ranks_.size() > 1 ? formatted("Pod {}: ", rank) : "";
    if (holdup.is_final)
      upset({Reason::LaunchFailure, "It did not start: " + holdup.message, now()});
    if (awaited.empty() && !is_up(pod)) awaited = lead + holdup.message;
    const bool is_setup = std::ranges::any_of(pod.containers, [&](const SeenContainer& each) {
      return each.running_since &&
             (each.name == protocol::kubernetes::setup_container ||
              each.name == protocol::kubernetes::sources_container) &&
             now() - *each.running_since > pool().start_timeout + desk_.setup_time;
    });
    if (is_setup && has_passed_barrier_) {
      upset({Reason::LaunchFailure, "It did not start: its set-up outlasted limits.setupTime",
             now()});
    }
  }
  if (is_shared() && ranks_.size() > 1) {
    desk_.turns[known_.pods[0].pool].note(key(), placed < ranks_.size() && refused < ranks_.size());
  }
  if (awaited.empty() && !has_passed_barrier_ && !errand_trouble_.empty() &&
      is_setting_up(ranks_[0].pod)) {
    awaited = errand_trouble_;
  }
  // In a shared cluster's queue it holds nothing, and an instance in back-off is no start.
  const bool is_queued = is_shared() && placed == 0;
  if (awaited.empty() || is_queued || notes_.container_restarts > 0) waiting_since_ = Clock::now();
  if (!has_timed_out()) return;
  upset({Reason::Requeued,
         formatted("Its pods were not all up within {}. {}", format_duration(pool().start_timeout),
                   awaited),
         now()});
}

}  // namespace drover::engines::kubernetes
