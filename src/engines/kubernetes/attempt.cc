// An Attempt's steps, errands and reports. Its stages are in the attempt_*.cc files.

#include "engines/kubernetes/attempt.h"

#include <algorithm>

#include "base/log.h"
#include "engines/kubernetes/outcome.h"
#include "engines/kubernetes/start_trouble.h"

namespace drover::engines::kubernetes {
namespace {

using Kind = Observation::Kind;

constexpr Duration pause_after_failure = 1s;
constexpr Duration brisk_pace = 400ms;
constexpr Duration calm_pace = 10s;

// Of one attempt. Those of a large gang's routine must leave room for its warnings.
constexpr std::size_t most_events = 100;
constexpr std::size_t most_routine_events = 30;

}  // namespace

Attempt::Attempt(Desk& desk, KnownPod known, bool is_recovered)
    : desk_(desk),
      known_(std::move(known)),
      name_(name_of_attempt(known_.key)),
      notes_{.key = known_.key,
             .kubeconfig = desk.source.kubeconfig,
             .context = desk.source.context,
             .namespace_ = known_.kubernetes.value_or(KubernetesPlace{}).namespace_,
             .restarts = known_.restarts},
      heard_at_(now()) {
  if (!is_recovered) return;
  if (std::optional<AttemptNotes> notes = desk_.notebook.read(key())) {
    notes_ = std::move(*notes);
    saved_ = to_json(notes_);
    heard_at_ = desk_.notebook.confirmed_at(key()).value_or(heard_at_);
  }
  is_cleared_ = !known_.engine_id.empty();
  if (!is_cleared_ && !known_.handle.empty() && !known_.stopping) {
    // Some of its objects may be missing, and making them again doubles none.
    tell({.kind = Kind::absent});
    return;
  }
  step_ = Step::unread;
  for (const PodEnding& ending : notes_.past) {
    if (ending.restarts < known_.restarts) continue;
    Observation seen = as_exit(ending);
    seen.key = key();
    seen.is_requeued = true;
    desk_.report(std::move(seen));
  }
}

Attempt::~Attempt() {
  stop_listening();
}

void Attempt::start(PodRequest request) {
  if (step_ != Step::unasked) return;
  request_ = std::make_shared<const PodRequest>(std::move(request));
  step_ = Step::unmade;
}

void Attempt::abandon() {
  step_ = Step::ended;
  request_.reset();
  stop_listening();
  desk_.turns[known_.pods.at(0).pool].note(key(), false);
}

void Attempt::review_soon() {
  if (std::exchange(is_review_posted_, true)) return;
  way_back()([](Attempt& self) {
    self.is_review_posted_ = false;
    self.review();
  });
}

void Attempt::review() {
  is_calm_ = false;
  const Clock::time_point began = Clock::now();
  if (step_ != Step::ended) take_next_step();
  due_ = Clock::now() + (is_calm_ || step_ == Step::ended ? calm_pace : brisk_pace);
  for (const Rank& rank : ranks_) {
    if (rank.listen_at > began) due_ = std::min(due_, rank.listen_at);
  }
}

void Attempt::take_next_step() {
  const bool is_unmade = step_ == Step::unasked || step_ == Step::unmade;
  // A gated pod does no harm, but a replica has no gate.
  const bool may_run = !saved_.empty() && (step_ == Step::unasked || plan_.is_service);
  if (is_unmade && (known_.stopping || known_.withdrawing)) {
    if (!may_run) return give_up(Reason::Cancelled, "");
    if (!is_busy_) step_ = Step::unread;
  }
  if (!desk_.in_touch_since) {
    if (desk_.outage.empty()) return;
    return tell({.kind = is_unmade ? Kind::delayed : Kind::unreachable, .message = desk_.outage});
  }
  if (step_ == Step::unmade && may_send()) make();
  if (step_ == Step::unread && may_send()) read();
  if (step_ != Step::made) return;
  if (notes_.seats.empty()) gather();
  if (!notes_.seats.empty()) follow();
  if (step_ == Step::ended) return;
  heard_at_ = now();
  if (confirm_at_ <= Clock::now()) {
    desk_.notebook.confirm(key());
    confirm_at_ = Clock::now() + 1s;
  }
}

std::function<void(std::function<void(Attempt&)>)> Attempt::way_back() {
  return [weak = weak_from_this(), post = desk_.post](std::function<void(Attempt&)> task) {
    post([weak, task = std::move(task)] {
      if (const auto self = weak.lock()) task(*self);
    });
  };
}

/// One errand at a time, so that they take effect in order.
void Attempt::send(std::function<Result<>()> errand, std::function<void(const Result<>&)> then,
                   std::shared_ptr<net::StopSignal> long_lasting) {
  is_busy_ = true;
  Workers::Work work = [errand = std::move(errand), then = std::move(then), back = way_back()] {
    back([then, result = errand()](Attempt& self) {
      self.is_busy_ = false;
      if (self.step_ == Step::ended) return;
      const std::string trouble = result ? "" : result.error().message;
      if (std::exchange(self.errand_trouble_, trouble) != trouble && !result && !self.barrier_ &&
          result.error().code != ErrorCode::Conflict) {
        log_warning(formatted("{}: {}", self.name_, trouble));
      }
      if (!result) self.retry_at_ = Clock::now() + pause_after_failure;
      then(result);
      self.review();
    });
  };
  if (long_lasting) return desk_.workers.run_apart(std::move(long_lasting), std::move(work));
  desk_.workers.run(std::move(work));
}

/// What only starts something must wait if this fails. What ends something goes on, or a full disk
/// could not be cleared.
bool Attempt::save() {
  std::string text = to_json(notes_);
  if (text == saved_) return true;
  const Result<> written = desk_.notebook.write(notes_);
  if (written) {
    saved_ = std::move(text);
  } else if (!started_at() && !notes_.is_ending) {
    tell({.kind = Kind::delayed, .message = written.error().message});
  }
  return written.has_value();
}

void Attempt::tell(Observation seen) {
  seen.key = key();
  seen.restarts = notes_.restarts;
  if (step_ == Step::made) seen.engine_id = name_;
  std::string digest = formatted("{} {} {} {} {} {} {}", static_cast<int>(seen.kind), seen.restarts,
                                 to_json(seen.started_at), to_json(seen.until), to_json(seen.pods),
                                 to_json(seen.room), seen.message);
  if (std::exchange(last_report_, digest) == digest) return;
  if (seen.kind == Kind::exited && !seen.is_requeued) abandon();
  desk_.report(std::move(seen));
}

/// They are noted first, so that none is told again by a later server.
void Attempt::tell_events() {
  Events events;
  std::string last_owner;
  for (const PlannedPod& pod : plan_.pods) {
    if (pod.owner == std::exchange(last_owner, pod.owner) || !ranks_.empty()) continue;
    std::ranges::copy(desk_.mirror.events(name_space(), pod.owner), std::back_inserter(events));
  }
  for (const Rank& rank : ranks_) std::ranges::copy(rank.events, std::back_inserter(events));
  std::erase_if(events, [this](const SeenEvent* event) {
    const bool is_new =
        notes_.told.size() < (event->is_warning ? most_events : most_routine_events) &&
        (ranks_.empty() == (event->subject_kind != "Pod")) && is_worth_telling(*event) &&
        std::ranges::count(notes_.told, event->uid) == 0;
    if (is_new) notes_.told.push_back(event->uid);
    return !is_new;
  });
  save();
  for (const SeenEvent* event : events) {
    const auto seat = std::ranges::find(notes_.seats, event->subject_uid, &SeatedPod::uid);
    const bool names_pod = notes_.seats.size() > 1 && seat != notes_.seats.end();
    desk_.report(
        {.kind = Kind::event,
         .key = key(),
         .message = names_pod ? formatted("Pod {}: {}", seat - notes_.seats.begin(), event->message)
                              : event->message,
         .restarts = notes_.restarts,
         .event = event->reason,
         .is_warning = event->is_warning});
  }
}

void Attempt::give_up(Reason reason, std::string message) {
  tell({.kind = Kind::exited,
        .message = std::move(message),
        .finished_at = now(),
        .reason = reason});
}

PoolConfig Attempt::pool() const {
  const auto found = std::ranges::find(desk_.pools, known_.pods.at(0).pool, &PoolConfig::name);
  return found == desk_.pools.end() ? PoolConfig{} : *found;
}

}  // namespace drover::engines::kubernetes
