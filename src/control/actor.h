#pragma once

#include <mutex>

#include "control/journal.h"

namespace drover::control {

/// What the loop needs of the rest of the server. They are called on the committer's thread.
struct Surroundings {
  std::function<void(ClearFiles)> clear_files;

  /// With its captured environment.
  std::function<Result<WorkloadSpec>(std::int64_t workload, int revision)> load_spec;

  /// The present values of the secrets that the spec names.
  std::function<Result<Environment>(std::int64_t workload, const WorkloadSpec&)> read_secrets;

  /// The data sources that the spec names, as they are now.
  std::function<Result<std::shared_ptr<const ResolvedSources>>(std::int64_t workload,
                                                               const WorkloadSpec&, const Config&)>
      resolve_sources;

  /// Hears of one step's events once they are on disk. It must not wait.
  std::function<void(const std::vector<store::EventRow>&)> on_events;

  /// Hears of each committed change of an inference workload or its runs. It must not wait.
  std::function<void(std::int64_t workload)> on_service_changed;

  /// The name under which a job's owner is known here. It is called on an engine's thread.
  std::function<std::string(const engines::FoundJob&)> user_of;
};

/// Takes a committed journal's actions. For one thread, but for `configure`.
class Actor {
 public:
  /// `on_pod` is told of a pod that cannot be handed over.
  Actor(engines::Engine& engine, Surroundings surroundings,
        std::function<void(engines::Observation)> on_pod)
      : engine_(engine), surroundings_(std::move(surroundings)), on_pod_(std::move(on_pod)) {}

  void configure(std::shared_ptr<const Config> config);
  void act_on(const Journal& journal);

 private:
  struct PreparedSpec {
    std::pair<std::int64_t, int> revision;
    std::shared_ptr<const WorkloadSpec> spec;  ///< As engines get it.
    std::shared_ptr<const SweepSpec> sweep;    ///< Whole.
  };

  void take(const Action& action);
  Result<const PreparedSpec*> prepared(std::int64_t workload, int revision);
  Result<engines::PodRequest> complete(const StartPod& action);
  void start(const StartPod& action);

  engines::Engine& engine_;
  Surroundings surroundings_;
  std::function<void(engines::Observation)> on_pod_;
  std::mutex mutex_;
  std::shared_ptr<const Config> config_ = std::make_shared<const Config>();

  /// The few last used, the latest first, since the runs of arrays and sweeps start in turns.
  std::vector<PreparedSpec> specs_;
};

}  // namespace drover::control
