// How an Attempt's pods are stopped, and its end or a replica's restart is told.

#include <algorithm>

#include "engines/kubernetes/attempt.h"
#include "engines/kubernetes/outcome.h"

namespace drover::engines::kubernetes {
namespace {

/// After its grace period, before a pod that has ignored its deadline is deleted.
constexpr Duration kubelet_lateness = 30s;

/// A runner keeps its own time limit, but its workload could hinder it.
constexpr Duration runner_lateness = 30s;

/// For a pod that a Deployment made just before it went.
constexpr Duration watch_lag = 1s;

/// So that a node which refuses every pod at once is not asked in a tight loop.
constexpr Duration shortest_vain_attempt = 5s;

constexpr std::size_t most_past_instances = 8;

bool runs_plain_container(const SeenPod& pod) {
  return std::ranges::any_of(pod.containers, [](const SeenContainer& each) {
    return each.running_since && each.sort == SeenContainer::Sort::plain;
  });
}

}  // namespace

/// A runner counts from its own start, so init containers have the same time before that.
void Attempt::watch_time_limit() {
  for (std::size_t rank = 0; rank < ranks_.size() && plan_.time_limit; ++rank) {
    const SeatedPod& seat = notes_.seats[rank];
    if (!seat.started_at || seat.ending) continue;
    const SeenContainer* main = ranks_[rank].pod.container(main_container);
    const TimePoint start =
        (main == nullptr ? std::nullopt : main->running_since).value_or(*seat.started_at);
    // Kubernetes' times are rounded down.
    const Duration slack = plan_.pods[rank].has_runner ? plan_.grace_period + runner_lateness : 1s;
    const Duration stay = plan_.pods[rank].outputs_timeout.value_or(Duration());
    if (now() >= start + *plan_.time_limit + slack + stay) upset({Reason::TimeLimit, "", now()});
  }
}

void Attempt::stop_pods() {
  if (barrier_) barrier_->raise();
  desk_.turns[known_.pods.at(0).pool].note(key(), false);
  if (!stopping_since_) stopping_since_ = Clock::now();
  if (!notes_.stopped_at) notes_.stopped_at = now();
  if (!may_send()) return;
  if (plan_.is_service && !deployment_removed_at_) {
    return send(
        [client = desk_.client(), plan = plan_] { return remove_deployment(*client, plan); },
        [this](const Result<>& removed) {
          if (removed) deployment_removed_at_ = Clock::now();
        });
  }
  const bool is_late = Clock::now() - *stopping_since_ > plan_.grace_period + kubelet_lateness;
  std::vector<std::pair<std::size_t, Force>> orders;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    const Rank& own = ranks_[rank];
    const SeatedPod& seat = notes_.seats[rank];
    Force force =
        seat.started_at && !is_late && !plan_.is_service ? Force::deadline : Force::deletion;
    if (own.is_lost) force = Force::erasure;
    const bool is_ending_anyway = seat.ending && !runs_plain_container(own.pod) && !is_late;
    const bool needs_none =
        force != Force::erasure && (own.pod.is_over() || (is_ending_anyway && !plan_.is_service));
    if (!own.pod.is_gone && !needs_none && own.stopped_by < force) orders.emplace_back(rank, force);
  }
  if (orders.empty()) return;
  send(
      [orders, client = desk_.client(), place = name_space(), seats = notes_.seats]() -> Result<> {
        for (const auto& [rank, force] : orders) TRY(stop_pod(*client, place, seats[rank], force));
        return {};
      },
      [this, orders](const Result<>& stopped) {
        if (!stopped) return;
        for (const auto& [rank, force] : orders) ranks_[rank].stopped_by = force;
      });
}

/// Whether its room is free, and its logs and outputs are on disk.
bool Attempt::has_settled() {
  bool is_settled = true;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    const bool is_over = ranks_[rank].pod.is_over() || ranks_[rank].stopped_by == Force::erasure;
    if (!is_over || !finish_logs(rank, false) || ranks_[rank].collector) is_settled = false;
  }
  if (notes_.upset && notes_.upset->reason == Reason::NodeFailure && !started_at()) {
    is_settled = is_settled && Clock::now() - began_at_ > shortest_vain_attempt;
  }
  if (!plan_.is_service) return is_settled;
  const auto is_harmless = [this](const auto& entry) {
    const SeenPod& pod = entry.second;
    return pod.is_over() || pod.node.empty() || desk_.mirror.silence_of(pod.node) ||
           std::ranges::count(notes_.seats, pod.uid, &SeatedPod::uid) > 0;
  };
  return is_settled && deployment_removed_at_ &&
         Clock::now() - *deployment_removed_at_ > watch_lag &&
         std::ranges::all_of(desk_.mirror.of(name_).pods, is_harmless);
}

void Attempt::conclude(Observation exit) {
  if (notes_.upset && is_any_cut_short()) {
    Upset cause = *notes_.upset;
    const auto& jobs = desk_.mirror.of(name_).jobs;
    const bool lacks_job = std::ranges::any_of(plan_.pods, [&](const PlannedPod& pod) {
      return !jobs.contains(pod.owner) || jobs.at(pod.owner).is_deleted;
    });
    if (cause.reason == Reason::Evicted && !plan_.is_service && lacks_job) {
      cause = {Reason::Cancelled, "Somebody deleted it in Kubernetes"};
    }
    blame_upset(cause, exit);
  }
  for (const Rank& rank : ranks_) exit.lost_output += rank.lost_output;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    const std::string warning = warning_of_outputs(rank);
    if (warning.empty()) continue;
    exit.message += (exit.message.empty() ? "Warning: " : ". Warning: ") + warning;
    exit.warning += (exit.warning.empty() ? "" : "; ") + warning;
  }
  tell(std::move(exit));
}

/// Whether it is a replica whose instance has ended, and whose Deployment will give it another.
bool Attempt::restarts_by_itself() const {
  if (!plan_.is_service || notes_.is_ending || !notes_.seats.at(0).ending) return false;
  const PodEnding ending = notes_.seats[0].ending.value_or(PodEnding{});
  const bool cannot_run =
      ending.reason == Reason::LaunchFailure ||
      (notes_.restarts == 0 && (ending.exit_code == 126 || ending.exit_code == 127));
  return !cannot_run && ending.reason != Reason::TimeLimit && ending.reason != Reason::Idle;
}

void Attempt::begin_next_instance() {
  SeatedPod& seat = notes_.seats[0];
  const SeenPod& pod = ranks_[0].pod;
  const std::optional<Upset> cause = upset_of_pod(pod, plan_.preemptible, heard_at_);
  const bool is_pod_spent = cause || pod.is_over();
  if ((is_pod_spent && !pod.is_over()) || !finish_logs(0, !is_pod_spent)) return;

  PodEnding ending = seat.ending.value_or(PodEnding{});
  if (ending.reason == Reason::Cancelled && cause) {
    ending.reason = cause->reason;
    ending.message = cause->message;
  }
  if (!ending.reason) ending.reason = Reason::Requeued;
  ending.restarts = notes_.restarts;
  ending.lost_output += ranks_[0].lost_output;
  Observation seen = as_exit(ending);
  seen.key = key();
  seen.engine_id = name_;
  seen.pods = {{.exit_code = ending.exit_code, .engine_name = seat.name}};
  seen.room = room();
  seen.is_requeued = true;

  if (notes_.past.size() == most_past_instances) notes_.past.erase(notes_.past.begin());
  notes_.past.push_back(std::move(ending));
  ++notes_.restarts;
  stop_listening();
  if (is_pod_spent) {
    notes_.seats.clear();
    has_passed_barrier_ = false;
    desk_.mirror.prune(name_);
  } else {
    // Of the instances that came and went unseen, Kubernetes remembers only the last.
    const SeenContainer* main = pod.container(main_container);
    notes_.container_restarts =
        std::max(notes_.container_restarts + 1, main == nullptr ? 0 : main->restarts - 1);
    seat = {seat.name, seat.uid, seat.node};
  }
  ranks_.clear();
  waiting_since_ = Clock::now();
  save();
  desk_.report(std::move(seen));
  review_soon();
}

}  // namespace drover::engines::kubernetes
