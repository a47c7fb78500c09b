#include "control/actor.h"

#include "store/queries.h"

namespace drover::control {

void Actor::take(const Action& action) {
  if (const auto* start_pod = std::get_if<StartPod>(&action)) {
    start(*start_pod);
  } else if (const auto* stop_pod = std::get_if<StopPod>(&action)) {
    engine_.stop(stop_pod->key);
  } else if (const auto* remove_pod = std::get_if<RemovePod>(&action)) {
    engine_.remove(remove_pod->key);
  } else {
    hooks_.clear_files(std::get<ClearFiles>(action));
  }
}

void Actor::start(const StartPod& action) {
  engines::PodRequest request = action.request;
  if (spec_revision_ != std::pair{request.id, action.revision}) {
    auto spec = store_.read([&](store::Database& database) {
      return store::load_spec(database, request.id, action.revision,
                              store::CapturedEnvironment::with);
    });
    if (!spec) {
      return hooks_.on_pod({.kind = engines::Observation::Kind::exited,
                            .key = request.key,
                            .message = "It did not start: " + spec.error().message,
                            .finished_at = now(),
                            .reason = Reason::LaunchFailure});
    }
    spec_ = std::make_shared<const WorkloadSpec>(std::move(*spec));
    spec_revision_ = {request.id, action.revision};
  }
  request.spec = spec_;
  request.log_cap = log_cap_;
  engine_.start(std::move(request));
}

}  // namespace drover::control
