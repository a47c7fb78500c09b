#include "control/actor.h"

#include <algorithm>

#include "control/sweeps.h"
#include "model/partitions.h"
#include "model/pod_policy.h"
#include "model/secret_uses.h"

namespace drover::control {
namespace {

constexpr std::size_t most_specs_kept = 16;

/// Its pool or its project may have changed since it was admitted.
Result<> check_still_may_run(const engines::PodRequest& request) {
  const PoolConfig* pool = pool_named(request.pods.at(0).pool, *request.config);
  if (pool == nullptr) return {};
  if (is_of_kubernetes(*pool) != request.handover.kubernetes.has_value()) {
    return fail(ErrorCode::Conflict,
                formatted("pool {} has another engine than when it was submitted", pool->name));
  }
  if (!request.handover.kubernetes) return {};
  return check_pod_policy(*request.spec, request.pod_security, *pool);
}

}  // namespace

void Actor::configure(std::shared_ptr<const Config> config) {
  const std::scoped_lock lock(mutex_);
  config_ = std::move(config);
}

void Actor::act_on(const Journal& journal) {
  for (const Action& action : journal.actions) take(action);
  surroundings_.on_events(journal.changes.events);
  if (!surroundings_.on_service_changed) return;
  for (const Workload& workload : journal.changes.workloads) {
    if (workload.serving) surroundings_.on_service_changed(workload.id);
  }
  for (const auto& [id, state] : journal.changes.states) {
    if (state.serving) surroundings_.on_service_changed(id);
  }
}

void Actor::take(const Action& action) {
  if (const auto* start_pod = std::get_if<StartPod>(&action)) {
    start(*start_pod);
  } else if (const auto* stop_pod = std::get_if<StopPod>(&action)) {
    engine_.stop(stop_pod->key);
  } else if (const auto* withdraw_pod = std::get_if<WithdrawPod>(&action)) {
    engine_.withdraw(withdraw_pod->key);
  } else if (const auto* release_pod = std::get_if<ReleasePod>(&action)) {
    engine_.proceed(release_pod->key);
  } else if (const auto* follow_pod = std::get_if<FollowPod>(&action)) {
    engine_.follow(follow_pod->job);
  } else if (const auto* block = std::get_if<BlockAccounts>(&action)) {
    engine_.block_accounts(block->accounts);
  } else if (const auto* remove_pod = std::get_if<RemovePod>(&action)) {
    engine_.remove(remove_pod->key);
  } else {
    surroundings_.clear_files(std::get<ClearFiles>(action));
  }
}

Result<const Actor::PreparedSpec*> Actor::prepared(std::int64_t workload, int revision) {
  auto found = std::ranges::find(specs_, std::pair{workload, revision}, &PreparedSpec::revision);
  if (found == specs_.end()) {
    WorkloadSpec spec = TRY(surroundings_.load_spec(workload, revision));
    auto sweep = split_off_sweep(spec);
    // A stream of single jobs must not push out the specs that are used again.
    std::erase_if(specs_, [&](const PreparedSpec& kept) {
      return !kept.spec->array || kept.revision.first == workload;
    });
    if (specs_.size() == most_specs_kept) specs_.pop_back();
    found = specs_.insert(specs_.end(), {{workload, revision},
                                         std::make_shared<const WorkloadSpec>(std::move(spec)),
                                         std::move(sweep)});
  }
  std::rotate(specs_.begin(), found, found + 1);
  return specs_.data();
}

Result<engines::PodRequest> Actor::complete(const StartPod& action) {
  engines::PodRequest request = action.request;
  const PreparedSpec* kept = TRY(prepared(request.id, action.revision));
  const WorkloadSpec& spec = *kept->spec;
  request.spec = kept->spec;
  if (kept->sweep && spec.array) {
    request.sweep = sweep_run(*kept->sweep, spec.array->index_at(request.position));
  }
  {
    const std::scoped_lock lock(mutex_);
    request.config = config_;
  }
  TRY(check_still_may_run(request));
  request.log_cap = request.config->limits.log_size;
  if (!spec.data_sources.empty()) {
    request.sources = TRY(surroundings_.resolve_sources(request.id, spec, *request.config));
  }
  if (!secret_uses(spec).empty()) {
    request.secrets = TRY(surroundings_.read_secrets(request.id, spec));
    if (!request.handover.kubernetes) TRY(check_secrets_are_found(spec, request.secrets));
  }
  return request;
}

void Actor::start(const StartPod& action) {
  Result<engines::PodRequest> request = complete(action);
  if (request) return engine_.start(std::move(*request));
  on_pod_({.kind = engines::Observation::Kind::exited,
           .key = action.request.key,
           .message = "It did not start: " + request.error().message,
           .finished_at = now(),
           .reason = Reason::LaunchFailure});
}

}  // namespace drover::control
