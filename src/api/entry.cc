#include "api/entry.h"

#include <algorithm>
#include <chrono>

#include "api/external.h"
#include "api/pods.h"
#include "model/serving.h"

namespace drover::api {
namespace {

using Clock = std::chrono::steady_clock;

/// Someone who has just submitted it should not have to try twice, nor sit through a long pull.
constexpr Duration patience = 10s;

Result<Run> await_start(const Call& call, std::int64_t position) {
  control::Watchers::Watch watch(call.services.control.watchers(), call.subject.target());
  const auto due = Clock::now() + patience;
  for (;;) {
    Run run = TRY(call.services.store.read([&](store::Database& database) {
      return store::current_run(database, call.subject.workload, position);
    }));
    const auto left = std::chrono::ceil<Duration>(due - Clock::now());
    if (run.phase != Phase::Initializing || left <= 0ms || !watch.wait(left)) return run;
  }
}

/// Or else the first.
Result<std::int64_t> first_running_replica(const Call& call) {
  const std::vector<Run> live = TRY(call.services.store.read([&](store::Database& database) {
    return store::list_live_pods(database, call.subject.workload, limits::replicas);
  }));
  const auto found = std::ranges::find_if(live, [&](const Run& run) {
    return run.can_be_entered() && is_wanted(call.subject.workload, run.position);
  });
  return found == live.end() ? first_replica(call.subject.workload) : found->position;
}

std::string way_in(const Subject& subject, Phase phase) {
  if (!has_ended(phase)) {
    return formatted("try again when it is Running; `drover why {}` says what it waits for",
                     subject.reference());
  }
  return formatted(
      "`drover {} {}` runs it again{}; its files are still there: see `drover files`",
      phase == Phase::Completed ? "restart" : "resume", subject.reference(),
      phase == Phase::Failed ? ", and --debug-on-failure keeps one up that fails" : "");
}

Failure refusal_for(const Subject& subject, const Run& run) {
  if (run.is_handed_over()) {
    return fail(ErrorCode::Conflict,
                formatted("workload {} is Pending in its cluster's queue, and has no node yet",
                          subject.reference()),
                way_in(subject, run.phase));
  }
  const bool tells_progress = run.phase == Phase::Initializing && !run.message.empty();
  return fail(ErrorCode::Conflict,
              formatted("workload {} is {}, not Running{}", subject.reference(), name_of(run.phase),
                        tells_progress ? ": " + run.message : ""),
              way_in(subject, run.phase));
}

}  // namespace

Result<> check_wants_websocket(const Call& call, std::string_view command) {
  if (call.exchange.request().wants_websocket) return {};
  return fail(ErrorCode::Invalid, "this route is a WebSocket, and the request did not ask for one",
              formatted("use `{}`; if you did, a proxy on the way must pass on the headers Upgrade "
                        "and Connection",
                        command));
}

Result<EnteredPod> find_pod_to_enter(Call& call, const std::string& pod) {
  TRY(refuse_if_external(call, Deed::exec));
  if (has_replicas(call.subject.workload) && !call.subject.position && pod.empty()) {
    if (is_dormant(call.subject.workload)) {
      return fail(ErrorCode::Conflict,
                  formatted("workload {} has no replica just now", call.subject.workload.id),
                  "a request to its URL starts one, and so does `drover update --min-replicas 1`");
    }
    call.subject.position = TRY(first_running_replica(call));
  }
  const PodChoice choice = TRY(choose_pod(call.subject, pod, "a pod"));
  if (call.subject.workload.array) call.subject.position = choice.position;
  Run run = TRY(await_start(call, choice.position));
  // Its owner may want to see why it is not ready.
  const bool is_ailing = run.phase == Phase::Degraded && run.reason != Reason::Suspended;
  if (!run.can_be_entered() && !is_ailing) return refusal_for(call.subject, run);
  if (choice.attempt && *choice.attempt != run.attempt) {
    return fail(ErrorCode::Conflict,
                formatted("attempt {} is not the one that runs", *choice.attempt),
                "`drover get` shows the pods that do");
  }
  const std::size_t rank = TRY(rank_of(call.subject, choice, run.pods, run.pods.size()));
  std::string key = pod_key(call.subject.workload, run);
  return EnteredPod{std::move(run), std::move(key), rank};
}

}  // namespace drover::api
