// What State does for inference workloads.

#include "base/text.h"
#include "control/replicas.h"
#include "control/state.h"

namespace drover::control {

void State::scale(std::int64_t id, int desired, const std::string& why) {
  if (auto replicas = Replicas::of(find(id), step())) {
    replicas->scale(desired, why);
    replicas->follow();
    mark(id);
  }
}

void State::note_answering(Target replica, int attempt) {
  if (auto replicas = Replicas::of(find(replica.workload), step())) {
    replicas->note_answering(replica.position.value_or(0), attempt);
    mark(replica.workload);
  }
}

void State::retire(Target replica, int attempt) {
  if (auto replicas = Replicas::of(find(replica.workload), step())) {
    replicas->retire(replica.position.value_or(0), attempt);
    mark(replica.workload);
  }
}

void State::update_replicas(LiveWorkload& workload, Submission& submission,
                            std::vector<std::string>& warnings) {
  auto replicas = Replicas::of(&workload, step());
  if (!replicas) return;
  replicas->revise(std::move(submission.header), submission.replicas, submission.keeps_replicas);
  const std::optional<ServingState>& state = workload.record().serving;
  if (!submission.keeps_replicas && state && state->rollout && state->rollout->is_in_place) {
    warnings.push_back(
        formatted("serving.port: two replicas on a node cannot both listen on {}, so each old one "
                  "leaves before the new one starts, and requests may have to wait",
                  state->rules.host_port));
  }
}

void State::follow_replicas(LiveWorkload& workload) {
  auto replicas = Replicas::of(&workload, step());
  if (!replicas) return;
  const std::int64_t id = workload.record().id;
  if (const Run* newcomer = replicas->failed_newcomer()) {
    std::string obstacle;
    for (const auto& [its_id, explanation] : explain({id})) {
      // An event is for all who see the workload, and they may not see the one that is ahead.
      obstacle = explanation.message;
      if (explanation.ahead) conceal_ahead(obstacle, *explanation.ahead);
    }
    replicas->drop_rollout(*newcomer, obstacle);
  }
  replicas->follow();
  if (const auto look = replicas->next_look()) wakes_.emplace(*look, id);
  note_stopping(workload);
  unflushed_.insert(id);
}

}  // namespace drover::control
