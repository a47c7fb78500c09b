#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"
#include "model/array.h"
#include "model/notice.h"
#include "model/resources.h"

namespace drover {

using Environment = std::map<std::string, std::string>;

BOOST_DEFINE_ENUM_CLASS(WorkloadType, batch, training, workspace, inference)

/// From lowest to highest.
BOOST_DEFINE_ENUM_CLASS(Priority, very_low, low, medium_low, medium, medium_high, high, very_high)

BOOST_DEFINE_ENUM_CLASS(Category, Build, Train, Deploy)

/// Text goes to the shell; a list is the argument vector. At most one is set.
struct Command {
  std::string text;
  std::vector<std::string> arguments;

  [[nodiscard]] bool empty() const { return text.empty() && arguments.empty(); }
};
DROVER_CODEC(Command);

/// For each pod. CPUs and memory that are not given are not limits.
struct ResourceRequest {
  std::optional<Milli> gpus;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  bool exclusive = false;  ///< Take all that the node has, and share it with nobody.

  // Either asks for only a part of each of `gpus` cards, or of one if that is not given.
  std::optional<Milli> gpu_fraction;
  std::optional<Bytes> gpu_memory;

  Licenses licenses;  ///< For each run, however many pods it has.

  static constexpr bool sparse = true;

  /// What the pod counts for: one CPU unless it says otherwise. A part of a card that is given by
  /// memory counts for nothing until the card is known.
  [[nodiscard]] Resources counted() const;
  [[nodiscard]] GpuSlice slice() const;
};
DROVER_RECORD(ResourceRequest, (), gpus, cpus, memory, exclusive, gpu_fraction, gpu_memory,
              licenses)

BOOST_DEFINE_ENUM_CLASS(Framework, pytorch, mpi, tensorflow, jax, xgboost)

struct Distribution {
  std::optional<Framework> framework;
  int nodes = 1;

  static constexpr bool sparse = true;
  static constexpr std::string_view reserved = "roles";
};
DROVER_RECORD(Distribution, (), framework, nodes)

/// What the other workload must have done: completed; failed or been stopped; either; started.
BOOST_DEFINE_ENUM_CLASS(Outcome, success, failure, any, start)

struct Dependency {
  std::string workload;  ///< An id, ID_INDEX or a name. The server stores the id.
  Outcome outcome = Outcome::success;
};
DROVER_RECORD(Dependency, (), workload, outcome)

/// Files for the standard streams, relative to the working directory, with sbatch's % patterns.
/// Output goes to them as well as to the log. Errors go with the output unless `error` is given.
struct Streams {
  std::string input;
  std::string output;
  std::string error;
  std::optional<bool> append;  ///< By default the first attempt truncates and later ones append.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Streams, (), input, output, error, append)

/// A job script's options, as it gave them. A workload that has these gets SLURM_* variables.
struct BatchOptions {
  std::optional<std::string> job_name;
  std::optional<std::int64_t> time_limit_seconds;
  std::optional<int> nodes;
  std::optional<int> ntasks;
  std::optional<int> ntasks_per_node;
  std::optional<int> cpus_per_task;
  std::optional<int> gpus_per_node;
  std::optional<std::int64_t> memory_per_node_mi_b;
  std::optional<std::int64_t> memory_per_cpu_mi_b;
  std::optional<std::string> partition;
  std::optional<std::string> account;
  std::optional<std::string> array;

  /// Further variables that the options call for, such as SLURM_GPUS_PER_NODE.
  Environment variables;
};
DROVER_RECORD(BatchOptions, (), job_name, time_limit_seconds, nodes, ntasks, ntasks_per_node,
              cpus_per_task, gpus_per_node, memory_per_node_mi_b, memory_per_cpu_mi_b, partition,
              account, array, variables)

/// Where a workload was submitted from, as a client on the server's machine captured it.
struct Origin {
  std::string directory;
  std::string host;
  std::optional<int> umask;
  Environment env;  ///< Stored apart from the spec, and never reported.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Origin, (), directory, host, umask, env)

/// What a user submits, whichever way it came. docs/spec.md describes each field.
struct WorkloadSpec {
  std::string name;
  WorkloadType type = WorkloadType::batch;
  std::string project;
  std::map<std::string, std::string> labels;

  Command command;
  std::string script;             ///< A program that begins with #!, in place of `command`.
  std::vector<std::string> args;  ///< The script's arguments.
  std::string image;

  ResourceRequest resources;
  std::optional<Distribution> distributed;
  std::optional<Duration> time_limit;
  std::optional<Duration> grace_period;
  std::optional<int> retries;

  std::optional<Priority> priority;
  std::optional<bool> preemptible;
  std::string queue;
  std::vector<std::string> pools;

  std::vector<Dependency> depends_on;
  bool singleton = false;  ///< Wait for the owner's earlier workloads of the same name.
  bool hold = false;       ///< Begin as Stopped, until resumed.
  std::optional<TimePoint> begin;
  std::optional<Array> array;

  std::optional<Notify> notify;

  Environment env;
  std::map<std::string, std::string> secrets;  ///< A variable, and the secret that is its value.
  std::map<std::string, std::string>
      secret_files;                 ///< The same, but the variable is a file's path.
  std::vector<std::string> inputs;  ///< Paths in a file; over the API, what uploads returned.
  std::string work_dir;             ///< Empty for a directory of its own.
  Streams streams;
  std::optional<BatchOptions> batch;
  Origin origin;

  static constexpr bool sparse = true;
  static constexpr std::string_view reserved =
      "software debugOnFailure outputs dataSources connections serving sweep";
};
DROVER_RECORD(WorkloadSpec, (), name, type, project, labels, command, script, args, image,
              resources, distributed, time_limit, grace_period, retries, priority, preemptible,
              queue, pools, depends_on, singleton, hold, begin, array, notify, env, secrets,
              secret_files, inputs, work_dir, streams, batch, origin)

inline constexpr Duration default_grace_period = 30s;

/// The one check of a spec that needs no server. An error names its field.
Result<> validate(const WorkloadSpec& spec);

}  // namespace drover
