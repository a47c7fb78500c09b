// How an Attempt's objects are made, and its pods chosen.

#include <algorithm>

#include "engines/kubernetes/attempt.h"
#include "engines/kubernetes/start_trouble.h"
#include "protocol/registries.h"

namespace drover::engines::kubernetes {
namespace {

using Kind = Observation::Kind;

/// A quota takes a moment to notice that the last attempt's pods have ended.
constexpr Duration refusal_patience = 3s;
constexpr Duration pause_between_looks = 2s;
constexpr int most_refusals = 3;

}  // namespace

void Attempt::make() {
  const PoolConfig own = pool();
  if (own.name.empty() || !request_->handover.kubernetes) {
    return give_up(Reason::Requeued, "Its pool is no longer one of this cluster's");
  }
  Result<AttemptObjects> objects = objects_of(*request_, own, desk_.access->cluster.maker);
  if (!objects)
    return give_up(Reason::LaunchFailure, "It did not start: " + objects.error().message);
  plan_ = objects->plan;
  const protocol::Containers registries{.mirrors = request_->config->containers.mirrors};
  for (const RegistryLogin& login : request_->spec->registry_logins) {
    notes_.logins[protocol::registry_to_ask(registries, login.registry)] = login.username;
  }
  if (!save()) return;
  send(
      [access = desk_.access, place = *request_->handover.kubernetes,
       level = request_->pod_security, objects = std::move(*objects)]() -> Result<> {
        const std::shared_lock lock(access->runners);
        TRY(prepare_namespace(access->cluster, place, level));
        return make_objects(access->cluster, objects);
      },
      [this](const Result<>& made) {
        if (made) return take_plan(plan_);
        const Error& error = made.error();
        const bool may_pass = !is_final(error);
        if (may_pass && has_timed_out()) {
          return give_up(Reason::Requeued,
                         "Its objects could not be made in time: " + error.message);
        }
        if (may_pass) {
          return tell({.kind = Kind::delayed, .message = error.message});
        }
        give_up(Reason::LaunchFailure, formatted("It did not start: {}{}{}", error.message,
                                                 error.hint.empty() ? "" : "; ", error.hint));
      });
}

void Attempt::read() {
  const auto plan = std::make_shared<AttemptPlan>();
  send(
      [plan, client = desk_.client(), place = name_space(), name = name_]() -> Result<> {
        *plan = TRY(read_plan(*client, place, name));
        return {};
      },
      [this, plan](const Result<>& found) {
        if (found && plan->pods.size() == known_.pods.size()) return take_plan(std::move(*plan));
        const ErrorCode code = found ? ErrorCode::Invalid : found.error().code;
        if (code == ErrorCode::NotFound || code == ErrorCode::Invalid) return take_lost_plan();
        tell({.kind = Kind::unreachable,
              .message = "Its objects cannot be read: " + found.error().message});
      });
}

void Attempt::take_plan(AttemptPlan plan) {
  plan_ = std::move(plan);
  request_.reset();
  step_ = Step::made;
  retry_at_ = {};
  waiting_since_ = Clock::now();
  owners_due_ = Clock::now() + pause_between_looks;
  if (!known_.engine_id.empty()) return;
  tell({.kind = Kind::accepted,
        .message = formatted("Made in Kubernetes as {} in namespace {}", name_, name_space())});
}

/// Its pods may outlast its anchor for a while, and are then waited for like any others.
void Attempt::take_lost_plan() {
  if (notes_.seats.empty()) {
    if (known_.handle.empty()) return give_up(Reason::NodeFailure, "Kubernetes does not have it");
    return give_up(Reason::Cancelled, is_cleared_ ? "Somebody deleted it in Kubernetes" : "");
  }
  plan_ = {.key = key(), .name = name_, .namespace_ = name_space()};
  for (const Placement& placement : known_.pods) plan_.pods.push_back({.placement = placement});
  step_ = Step::made;
  has_lost_owner_ = true;
}

/// By rank, with an empty one where there is none.
std::vector<SeatedPod> Attempt::pods_to_seat(bool are_gated) const {
  std::map<std::pair<std::string, int>, const SeenPod*> found;
  for (const auto& [uid, pod] : desk_.mirror.of(name_).pods) {
    const bool is_spent = pod.is_over() || pod.deleted_at;
    if (pod.is_gated != are_gated || (is_spent && (are_gated || plan_.is_service))) continue;
    found[{plan_.is_service ? plan_.pods[0].owner : pod.owner, pod.index}] = &pod;
  }
  std::vector<SeatedPod> seats;
  seats.reserve(plan_.pods.size());
  for (const PlannedPod& planned : plan_.pods) {
    const SeenPod* pod = found[{planned.owner, planned.index}];
    seats.push_back(pod == nullptr ? SeatedPod{} : SeatedPod{pod->name, pod->uid});
  }
  return seats;
}

/// Chooses the pods that will run, once all of them exist.
void Attempt::gather() {
  const auto count_in = [](const std::vector<SeatedPod>& seats) {
    return std::ranges::count_if(seats, [](const SeatedPod& seat) { return !seat.uid.empty(); });
  };
  // Pods that were let go have no notes only if the home was restored from a backup.
  std::vector<SeatedPod> seats = pods_to_seat(false);
  if (count_in(seats) == 0 && !plan_.is_service) {
    if (known_.handle.empty() || known_.has_started) {
      return give_up(Reason::NodeFailure, "Kubernetes no longer has its pods");
    }
    if (known_.stopping || known_.withdrawing) return give_up(Reason::Cancelled, "");
    seats = pods_to_seat(true);
    const bool takes_turns = is_shared() && seats.size() > 1;
    if (count_in(seats) == std::ssize(seats)) {
      if (!is_cleared_) return;
      if (takes_turns && !desk_.turns[known_.pods[0].pool].may_go(key())) {
        waiting_since_ = Clock::now();
        return tell_wait("It waits until Kubernetes has placed another gang's pods");
      }
    } else {
      seats.clear();
    }
  }
  if (count_in(seats) > 0) {
    notes_.seats = std::move(seats);
    notes_.seated_at = now();
    notes_.restarts_when_seated = notes_.restarts;
    notes_.container_restarts = 0;
    if (!save()) notes_.seats.clear();
    return;
  }

  tell_events();
  Holdup holdup = holdup_of_creation({});
  for (const PlannedPod& pod : plan_.pods) {
    if (pod.index != 0 || holdup.is_final) continue;
    const Events events = desk_.mirror.events(name_space(), pod.owner);
    if (std::ranges::count(events, "FailedCreate", &SeenEvent::reason) > 0)
      holdup = holdup_of_creation(events);
  }
  if (!holdup.is_final) refused_since_.reset();
  if (holdup.is_final && !refused_since_) refused_since_ = Clock::now();
  watch_owners();
  if (known_.stopping || known_.withdrawing) upset({Reason::Cancelled, "", now()});
  if (has_lost_owner_) upset({Reason::Cancelled, "Somebody deleted it in Kubernetes", now()});
  if (refused_since_ && Clock::now() - *refused_since_ > refusal_patience) {
    upset({Reason::LaunchFailure, "It did not start: " + holdup.message, now()});
  }
  if (has_timed_out()) {
    upset({Reason::Requeued,
           formatted("Its pods were not made within {}. {}", format_duration(pool().start_timeout),
                     holdup.message),
           now()});
  }
  if (!notes_.upset) return tell_wait(std::move(holdup.message));
  const Upset cause = *notes_.upset;
  if (plan_.is_service) stop_pods();
  if (has_settled()) give_up(cause.reason, cause.message);
}

/// The mirror may lag behind what was just made, and has no Deployments, so the server is asked.
void Attempt::watch_owners() {
  const auto& jobs = desk_.mirror.of(name_).jobs;
  const bool are_all_seen = std::ranges::all_of(plan_.pods, [&](const PlannedPod& pod) {
    return jobs.contains(pod.owner) && !jobs.at(pod.owner).is_deleted;
  });
  if (are_all_seen || has_lost_owner_ || !may_send() || Clock::now() < owners_due_) return;
  owners_due_ = Clock::now() + pause_between_looks;
  const auto is_lacking = std::make_shared<bool>();
  send(
      [is_lacking, client = desk_.client(), plan = plan_]() -> Result<> {
        *is_lacking = TRY(lacks_owner(*client, plan));
        return {};
      },
      [this, is_lacking](const Result<>& /*asked*/) { has_lost_owner_ = *is_lacking; });
}

/// An API server that has just started forbids everything until it has read its roles.
bool Attempt::is_final(const Error& error) {
  if (error.code == ErrorCode::Unavailable) return false;
  return error.code == ErrorCode::Invalid || ++refusals_ >= most_refusals;
}

/// Time in which the server could do nothing for it does not count.
bool Attempt::has_timed_out() const {
  const auto since = std::max(waiting_since_, desk_.in_touch_since.value_or(Clock::now()));
  return Clock::now() - since > pool().start_timeout;
}

void Attempt::tell_wait(std::string message, Reason reason) {
  const bool is_queued = is_shared() || notes_.restarts > 0;
  if (!is_queued) return tell({.kind = Kind::preparing, .message = std::move(message)});
  tell({.kind = Kind::queued, .message = std::move(message), .reason = reason});
}

}  // namespace drover::engines::kubernetes
