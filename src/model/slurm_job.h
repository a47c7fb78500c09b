#pragma once

// What a pod sees of Slurm: its variables, and the % patterns in its files' names.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "model/node.h"
#include "model/spec.h"

namespace drover {

/// The commands that Drover answers to, and that a job finds on its PATH.
inline constexpr std::array<std::string_view, 10> slurm_command_names{
    "sbatch",  "srun",  "salloc",   "squeue", "sacct",
    "scancel", "sinfo", "scontrol", "sshare", "sacctmgr"};

/// A pod, as one of a job's nodes.
struct SlurmNode {
  std::string name;
  Milli cpus;
  std::int64_t gpus = 0;
  std::optional<std::int64_t> tasks;  ///< If its options do not say.
};

/// One attempt of a workload, as Slurm would name it in one of its pods.
struct SlurmJob {
  const WorkloadSpec& spec;
  std::int64_t id = 0;        ///< The workload's.
  std::int64_t position = 0;  ///< In its array.
  int attempt = 1;
  std::string user;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::string work_dir;
  Placement placement;           ///< With the pod's host name as its node.
  std::vector<SlurmNode> nodes;  ///< Empty if that pod is the only one.
  std::int64_t run_id = 0;       ///< If none, it follows from `id` and the spec's array.
};

/// A run's own job id.
std::int64_t job_id_of(const SlurmJob& job);

/// Removes the variables that `env` inherited from a job that submitted this one.
void remove_inherited_slurm_variables(const WorkloadSpec& spec, Environment& env);

/// Sets SLURM_ARRAY_* for a run of an array.
void set_slurm_array_variables(const SlurmJob& job, Environment& env);

/// Sets the variables of a batch step in `env`, in place of those that it inherited.
void set_slurm_variables(const SlurmJob& job, Environment& env);

/// What the letters of a file name pattern stand for.
struct FileNameFacts {
  std::int64_t job = 0;
  std::int64_t array_job = 0;
  std::optional<std::int64_t> index;
  std::int64_t restarts = 0;
  std::optional<std::int64_t> step;  ///< Nothing for the batch step.
  std::int64_t node_number = 0;
  std::int64_t task = 0;
  std::string node;
  std::string user;
  std::string job_name;
};
std::string expand_file_pattern(std::string_view pattern, const FileNameFacts& facts);

/// Fills in %j, %a, %x and the rest, as sbatch does for --output.
std::string expand_file_pattern(std::string_view pattern, const SlurmJob& job);

}  // namespace drover
