#pragma once

#include "engines/engine.h"
#include "engines/rendezvous.h"
#include "model/slurm_job.h"
#include "os/account.h"

namespace drover::engines {

/// Whether its pods get Slurm's variables and commands. MPI's launchers use those to reach them.
bool runs_as_slurm_job(const WorkloadSpec& spec);

/// What only the engine knows of an attempt, as its pods see it.
struct AttemptView {
  const PodRequest& request;
  const os::Account& owner;
  std::vector<Member> members;
  std::vector<Endpoint> endpoints;  ///< By rank; none unless it is distributed.
  std::string work_dir;
  std::string checkpoint_file;

  // For one that runs as a Slurm job:
  std::string home;
  std::string commands_dir;
  std::string job_dir;
};

/// The same of one pod.
struct PodView {
  std::size_t rank = 0;
  std::string secrets_dir;  ///< Each secret file in it has the name of its variable.
  std::vector<int> gpus;
  Bytes card_memory;  ///< Of the smallest of them; zero if it is not known.
};

struct GpuPart {
  Milli share;
  Bytes memory;  ///< Zero if it is not known.
};

/// What it has of each of its cards; nothing if it has them whole, or has none.
std::optional<GpuPart> part_of_card(const Placement& placement, Bytes card_memory);

SlurmJob slurm_job_of(const AttemptView& attempt, std::size_t rank);

/// Those of a pod's variables that it has on every engine.
Environment workload_environment(const AttemptView& attempt, const PodView& view);

/// The request as a container with `ownEnv` sees it.
PodRequest without_given_variables(PodRequest request);

/// All of them on this machine, as docs/workloads.md lists them.
Environment pod_environment(const AttemptView& attempt, const PodView& view);

}  // namespace drover::engines
