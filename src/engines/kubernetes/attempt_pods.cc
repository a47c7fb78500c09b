// What an Attempt makes of the pods that it has chosen.

#include <algorithm>

#include "base/text.h"
#include "engines/kubernetes/attempt.h"
#include "engines/kubernetes/outcome.h"
#include "engines/kubernetes/start_trouble.h"

namespace drover::engines::kubernetes {
namespace {

using Kind = Observation::Kind;

/// For a node that is back to say what became of its pods.
constexpr Duration time_to_report = 1min;

constexpr std::size_t longest_progress = 300;

Duty duty_of(const PlannedPod& pod) {
  if (pod.duty == PodDuty::works) return Duty::works;
  return pod.duty == PodDuty::serves ? Duty::serves : Duty::idles;
}

}  // namespace

void Attempt::follow() {
  ranks_.resize(notes_.seats.size());
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) look_at(rank);
  // Pods' own ends come first, since Kubernetes may delete the others for them.
  if (!restarts_by_itself()) sum_up();
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    judge(rank);
    collect_outputs(rank);
  }
  if (known_.withdrawing && started_at()) known_.withdrawing = false;
  if (known_.stopping || known_.withdrawing) upset({Reason::Cancelled, "", now()});
  if (has_lost_owner_) upset({Reason::Cancelled, "Somebody deleted it in Kubernetes", now()});
  watch_time_limit();
  if (!notes_.is_ending) watch_start();
  if (restarts_by_itself()) {
    tell_events();
    return begin_next_instance();
  }

  Observation whole = sum_up();
  tell_events();
  if (notes_.is_ending) {
    stop_pods();
  } else {
    release();
    keep_barrier();
    if (!plan_.is_service) watch_owners();
  }
  if (whole.kind != Kind::exited) return tell_standing(std::move(whole));
  if (has_settled()) conclude(std::move(whole));
}

void Attempt::look_at(std::size_t rank) {
  SeatedPod& seat = notes_.seats[rank];
  Rank& own = ranks_[rank];
  const Mirror::Objects& objects = desk_.mirror.of(name_);
  if (const auto found = objects.pods.find(seat.uid); found == objects.pods.end()) {
    own.pod = {{.name = seat.name}};
    own.pod.is_gone = true;
  } else {
    own.pod =
        plan_.is_service ? as_instance(found->second, notes_.container_restarts) : found->second;
  }
  own.events = desk_.mirror.events(name_space(), seat.name + '/');
  if (!own.pod.node.empty()) seat.node = own.pod.node;
  // A node's clock may be ahead.
  if (const auto start = start_of_work(own.pod); start && !seat.started_at) {
    seat.started_at = std::min(*start, now());
  }
  if (const std::optional<Silence> silence = desk_.mirror.silence_of(seat.node)) {
    own.node_heard_at = silence->last_heard;
    own.node_silent_at = Clock::now();
  } else if (Clock::now() - own.node_silent_at > time_to_report) {
    own.node_heard_at.reset();
  }
  follow_logs(rank);
  listen(rank);
  const SeenContainer* main = own.pod.container(main_container);
  if (main != nullptr && main->running_since) seat.has_main_run = true;
  if (seat.ending) return;

  seat.ending = ending_of_pod(own.pod, own.events, seat, own.node_heard_at.value_or(heard_at_));
  if (!seat.ending) return;
  PodEnding& ending = *seat.ending;
  // A pod may have been collected, with its node, while no server ran.
  const PlannedPod& planned = plan_.pods[rank];
  if (const auto job = objects.jobs.find(planned.owner);
      job != objects.jobs.end() && own.pod.is_gone && !own.pod.gone_at && !ending.exit_code &&
      job->second.has_completed(planned.index)) {
    seat.started_at = seat.started_at.value_or(notes_.seated_at);
    ending = {.started_at = seat.started_at,
              .finished_at = job->second.ended_at.value_or(heard_at_),
              .exit_code = 0,
              .message = "Its pod has gone, and its Job says that it completed",
              .did_work = true};
  }
  if (planned.gives_results && !ending.reason && !ending.results) {
    ending.warning = "its results were lost, since Kubernetes did not keep its termination message";
  }
  ending.finished_at = std::min(ending.finished_at, now());
  if (seat.collection && ending.command_ended_at) {
    ending.command_ended_at = std::min(*ending.command_ended_at, seat.collection->offered_at);
  }
  if (!ending.used && own.used) ending.used = totals_from_stream(own.pod, ending, *own.used);
}

/// Looks for what has come over a pod from outside.
void Attempt::judge(std::size_t rank) {
  const SeatedPod& seat = notes_.seats[rank];
  const SeenPod& pod = ranks_[rank].pod;
  judge_node(rank);
  const bool has_own_end = seat.ending && seat.ending->reason != Reason::Cancelled;
  if (has_own_end || ranks_[rank].is_lost) return;
  const std::optional<Upset> cause = upset_of_pod(pod, plan_.preemptible, heard_at_);
  // A Deployment replaces its pod.
  if (!cause || plan_.is_service) return;
  const bool came_first =
      pod.disruption && std::ranges::all_of(notes_.seats, [&](const auto& each) {
        return !each.ending || !each.ending->reason || each.ending->finished_at >= cause->at;
      });
  if (came_first && !notes_.upset) notes_.upset = cause;
  upset(*cause);
  notes_.is_ending = true;
}

/// A node is lost once Kubernetes has given up on it, or on the pod there.
void Attempt::judge_node(std::size_t rank) {
  SeatedPod& seat = notes_.seats[rank];
  Rank& own = ranks_[rank];
  const bool has_told_end = seat.ending && (seat.ending->exit_code || !own.pod.is_gone);
  if (seat.node.empty() || (own.pod.is_over() && has_told_end && !own.pod.disruption)) return;
  // The watch of nodes may not have shown a new one yet.
  const bool is_listed = desk_.survey.health_of(seat.node) != Survey::Health::gone;
  const bool is_given_up = own.pod.disruption || own.pod.deleted_at || own.pod.is_gone;
  own.has_seen_node = own.has_seen_node || is_listed;
  const bool is_gone = !is_listed && (own.has_seen_node || is_given_up);
  const std::optional<Silence> silence = desk_.mirror.silence_of(seat.node);
  if (!is_gone && (!silence || !is_given_up)) return;
  own.is_lost = true;
  if (seat.ending && seat.ending->exit_code) return;
  const TimePoint heard =
      std::max(silence ? silence->last_heard : heard_at_, seat.started_at.value_or(TimePoint()));
  seat.ending = {.started_at = seat.started_at,
                 .finished_at = heard,
                 .reason = Reason::Cancelled,
                 .did_work = seat.started_at.has_value()};
  // Its peers fail long before Kubernetes misses the node.
  if (!notes_.upset) {
    notes_.upset = {Reason::NodeFailure,
                    formatted("Node {} {}, and was last heard at {}", seat.node,
                              is_gone ? "has been removed" : "is lost", format_time(heard)),
                    heard};
  }
  notes_.is_ending = true;
}

/// Only the first cause of an end counts.
void Attempt::upset(Upset cause) {
  if (!std::exchange(notes_.is_ending, true)) notes_.upset = std::move(cause);
}

Observation Attempt::standing_of(std::size_t rank) const {
  const SeatedPod& seat = notes_.seats[rank];
  const Rank& own = ranks_[rank];
  if (seat.ending) {
    Observation exit = as_exit(*seat.ending);
    exit.stopped_at = notes_.stopped_at;
    // Side containers hold the pod's room for as long as they take to stop.
    if (const auto last = end_of_work(own.pod); last && exit.exit_code) {
      exit.command_ended_at = exit.command_ended_at.value_or(exit.finished_at);
      exit.finished_at = std::max(exit.finished_at, std::min(*last, now()));
    }
    return exit;
  }
  const SeenContainer* main = own.pod.container(main_container);
  if (main == nullptr || !main->running_since || !seat.started_at) {
    const std::string& progress = own.news.progress.message;
    return {.kind = Kind::preparing,
            .message = progress.empty() ? holdup_of_pod(own.pod, own.events, notes_.logins).message
                                        : printable(progress.substr(0, longest_progress))};
  }
  if (own.news.progress.failure) return as_held(own.news.progress, *seat.started_at);
  Observation seen{.started_at = seat.started_at, .until = own.news.progress.until};
  if (desk_.mirror.silence_of(seat.node)) {
    seen.reason = Reason::PodsMissing;
    seen.message = formatted("Node {} does not answer, so it may have ended", seat.node);
  } else if (plan_.is_service && (notes_.is_ending || own.pod.deleted_at || own.pod.disruption)) {
    seen.reason = Reason::Unready;
    seen.message = "Its pod is being stopped";
  } else if (own.pod.unready && !notes_.is_ending) {
    seen.reason = Reason::Unready;
    seen.message = "It has not passed its readiness or startup probe";
  }
  return seen;
}

std::optional<TimePoint> Attempt::started_at() const {
  std::optional<TimePoint> first;
  for (const SeatedPod& seat : notes_.seats) {
    if (seat.started_at) first = std::min(*seat.started_at, first.value_or(*seat.started_at));
  }
  return first;
}

bool Attempt::is_any_cut_short() const {
  return std::ranges::any_of(notes_.seats, [](const SeatedPod& seat) {
    return seat.ending && seat.ending->reason == Reason::Cancelled;
  });
}

/// Also notes if the pods' own ends call for the end of the rest.
Observation Attempt::sum_up() {
  Gang gang(key(), ranks_.size(), false);
  std::vector<Gang::Seat> seats;
  seats.reserve(ranks_.size());
  for (const PlannedPod& pod : plan_.pods) {
    seats.push_back({ranks_.size() > 1 ? pod.host : "", duty_of(pod)});
  }
  gang.seat(std::move(seats));
  if (notes_.upset) gang.stop();
  Observation whole;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    Observation seen = standing_of(rank);
    const bool is_own_end = seen.reason != Reason::Cancelled;
    Gang::Reaction reaction = gang.hear(rank, std::move(seen));
    // Work that was cut short is over too, but it is for `judge` to say why.
    if (!reaction.to_stop.empty() && is_own_end) notes_.is_ending = true;
    if (reaction.report) whole = std::move(*reaction.report);
  }
  if (whole.kind == Kind::exited && !is_any_cut_short()) notes_.is_ending = true;
  whole.started_at = started_at();
  for (std::size_t rank = 0; rank < whole.pods.size(); ++rank) {
    whole.pods[rank].engine_name = notes_.seats[rank].name;
    if (ranks_.size() == 1) whole.pods[rank].failed_first = false;
  }
  whole.room = room();
  return whole;
}

void Attempt::tell_standing(Observation whole) {
  // The lost pod counts as ended, while its peers are still being stopped.
  if (whole.kind == Kind::started && notes_.upset && notes_.upset->reason == Reason::NodeFailure) {
    whole.reason = Reason::PodsMissing;
    whole.message = notes_.upset->message;
  }
  if (whole.kind != Kind::preparing) {
    const bool is_near_limit =
        plan_.time_limit && whole.started_at && now() + 15s > *whole.started_at + *plan_.time_limit;
    is_calm_ = !notes_.is_ending && !is_near_limit && errand_trouble_.empty() && !whole.reason;
    return tell(std::move(whole));
  }
  if (notes_.is_ending) return;
  if (notes_.container_restarts > 0) {
    return tell_wait("Kubernetes starts it again after a pause", Reason::BackOff);
  }
  // What matters is the pod that the others wait for.
  for (std::size_t rank = ranks_.size(); rank-- > 0 && ranks_.size() > 1;) {
    if (!ranks_[rank].pod.node.empty()) continue;
    whole.message = formatted("Pod {}: {}", rank, standing_of(rank).message);
  }
  if (whole.room.empty() && is_shared()) {
    whole.kind = Kind::queued;
    whole.reason = Reason::EngineQueue;
  }
  tell(std::move(whole));
}

/// None until every pod has a node.
std::vector<Placement> Attempt::room() const {
  std::vector<Placement> room = known_.pods;
  for (std::size_t rank = 0; rank < room.size(); ++rank) {
    if (rank >= notes_.seats.size() || notes_.seats[rank].node.empty()) return {};
    room[rank].node = notes_.seats[rank].node;
  }
  return room;
}

std::optional<PodName> Attempt::running_pod(std::size_t rank) const {
  if (step_ != Step::made || rank >= ranks_.size()) return std::nullopt;
  const SeenContainer* main = ranks_[rank].pod.container(main_container);
  if (main == nullptr || !main->running_since || ranks_[rank].pod.is_gone) return std::nullopt;
  return PodName{name_space(), ranks_[rank].pod.name};
}

}  // namespace drover::engines::kubernetes
