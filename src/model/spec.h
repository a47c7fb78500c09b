#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/fragment.h"
#include "model/array.h"
#include "model/notice.h"
#include "model/resources.h"
#include "model/sweep_spec.h"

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

  bool burstable = false;          ///< `cpus` and `memory` are only counted, and are no limits.
  std::optional<Milli> cpu_limit;  ///< In place of `cpus` as its limit.
  std::optional<Bytes> memory_limit;

  static constexpr bool sparse = true;

  /// What the pod counts for: one CPU unless it says otherwise. A part of a card that is given by
  /// memory counts for nothing until the card is known.
  [[nodiscard]] Resources counted() const;
  [[nodiscard]] GpuSlice slice() const;

  // What the pod is held to.
  [[nodiscard]] std::optional<Milli> most_cpus() const {
    return cpu_limit || burstable ? cpu_limit : cpus;
  }
  [[nodiscard]] std::optional<Bytes> most_memory() const {
    return memory_limit || burstable ? memory_limit : memory;
  }
};
DROVER_RECORD(ResourceRequest, (), gpus, cpus, memory, exclusive, gpu_fraction, gpu_memory,
              licenses, burstable, cpu_limit, memory_limit)

/// A directory that lasts as long as its pod. It is empty but for these files.
struct Volume {
  std::string name;
  std::map<std::string, std::string> files;         ///< Each file's path in it, and its content.
  std::map<std::string, std::string> secret_files;  ///< Each file's path, and its secret's name.
  bool executable = false;                          ///< Its files are.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Volume, (), name, files, secret_files, executable)

/// Where a container sees a volume, or one file or directory of it.
struct VolumeMount {
  std::string volume;
  std::string path;
  std::string sub_path;
  bool read_only = false;

  static constexpr bool sparse = true;
};
DROVER_RECORD(VolumeMount, (), volume, path, sub_path, read_only)

/// A check of a pod: its `command` succeeds, or a GET of `path` does, or else `port` is open.
struct Probe {
  Command command;
  std::string path;
  std::optional<int> port;
  std::optional<Duration> delay;    ///< Before the first check; by default none.
  std::optional<Duration> period;   ///< By default 10s.
  std::optional<Duration> timeout;  ///< By default 1s.
  std::optional<int> failures;      ///< In a row, before it counts as failed; by default 3.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Probe, (), command, path, port, delay, period, timeout, failures)

/// The others begin once `startup` has passed. A pod that fails it, or `liveness`, is stopped.
struct Probes {
  std::optional<Probe> startup;
  std::optional<Probe> readiness;
  std::optional<Probe> liveness;

  [[nodiscard]] bool empty() const { return !startup && !readiness && !liveness; }

  static constexpr bool sparse = true;
};
DROVER_RECORD(Probes, (), startup, readiness, liveness)

inline constexpr std::string_view main_container = "main";

/// For `start_in`: the directory that the image itself names.
inline constexpr std::string_view start_in_image = "image";

/// A container beside a pod's main one. It is stopped when that has ended.
struct SideContainer {
  std::string name;
  std::string image;  ///< By default the workload's.
  Command command;
  std::vector<std::string> args;
  Environment env;
  bool init = false;  ///< It must complete before the next container starts.
  std::map<std::string, std::string> secrets;
  std::vector<VolumeMount> mounts;
  std::string start_in;
  bool own_env = false;  ///< It gets none of the workload's `env` and `secrets`.

  static constexpr bool sparse = true;
};
DROVER_RECORD(SideContainer, (), name, image, command, args, env, init, secrets, mounts, start_in,
              own_env)

/// What only a Kubernetes pool can honour.
struct KubernetesOptions {
  std::string namespace_;          ///< That a manifest named. It must be its project's.
  Fragment pod;                    ///< Merged into its pods' template: `metadata` and `spec`.
  std::vector<Fragment> services;  ///< Whole Services, without selectors. They select its pods.

  static constexpr bool sparse = true;
};
DROVER_RECORD(KubernetesOptions, (), namespace_, pod, services)

BOOST_DEFINE_ENUM_CLASS(Framework, pytorch, mpi, tensorflow, jax, xgboost)

/// Like pods of a distributed workload. What it does not give is the workload's own.
struct PodRole {
  std::string name;
  int replicas = 1;
  Command command;
  std::optional<ResourceRequest> resources;

  std::string image;
  std::vector<std::string> args;  ///< With these and no command, it runs its image's entry point.
  Environment env;                ///< Over the workload's, as are `secrets`.
  std::map<std::string, std::string> secrets;
  std::vector<VolumeMount> mounts;
  std::string start_in;
  std::vector<SideContainer> containers;
  Probes probes;
  Fragment kubernetes_pod;  ///< In place of `kubernetes.pod`.

  static constexpr bool sparse = true;
};
DROVER_RECORD(PodRole, (), name, replicas, command, resources, image, args, env, secrets, mounts,
              start_in, containers, probes, kubernetes_pod)

struct Distribution {
  std::optional<Framework> framework;
  std::optional<int> nodes;
  std::optional<int> processes_per_node;  ///< By default one for each GPU, and at least one.
  std::vector<PodRole> roles;

  static constexpr bool sparse = true;
};
DROVER_RECORD(Distribution, (), framework, nodes, processes_per_node, roles)

/// Who gets a signal: the command alone, the tasks that srun started, or every process.
BOOST_DEFINE_ENUM_CLASS(SignalTarget, command, steps, all)

/// Sent some time before the time limit, so that the work can save itself.
struct TimeLimitSignal {
  std::string signal;  ///< Such as USR1.
  Duration before = 60s;
  SignalTarget to = SignalTarget::command;
};
DROVER_RECORD(TimeLimitSignal, (), signal, before, to)

/// What the other workload must have done: completed; failed or been stopped; either; started. With
/// `corresponding`, each run of an array waits for the other's run of its index to complete.
BOOST_DEFINE_ENUM_CLASS(Outcome, success, failure, any, start, corresponding)

struct Dependency {
  std::string workload;  ///< An id, ID_INDEX or a name. The server stores the id.
  Outcome outcome = Outcome::success;
  std::optional<Duration> delay;  ///< From the other's start; only with Outcome::start.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Dependency, (), workload, outcome, delay)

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

/// What a job script asks for, in sbatch's own words, and what those were read as. A Slurm pool is
/// given the words as far as the spec still asks for the same.
struct BatchRequest {
  std::vector<std::string> options;  ///< Each as "--name" or "--name=value".
  ResourceRequest resources;
  std::int64_t pods = 1;
};
DROVER_RECORD(BatchRequest, (), options, resources, pods)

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
  std::optional<bool> requeue;
  std::optional<std::string> script_path;
  bool interactive = false;  ///< An allocation of salloc or srun, which has no batch step.

  /// Further variables that the options call for, such as SLURM_GPUS_PER_NODE.
  Environment variables;
  std::optional<BatchRequest> request;
};
DROVER_RECORD(BatchOptions, (), job_name, time_limit_seconds, nodes, ntasks, ntasks_per_node,
              cpus_per_task, gpus_per_node, memory_per_node_mi_b, memory_per_cpu_mi_b, partition,
              account, array, requeue, script_path, interactive, variables, request)

/// Where a workload was submitted from, as a client on the server's machine captured it.
struct Origin {
  std::string directory;
  std::string host;
  std::optional<int> umask;
  Environment env;  ///< Stored apart from the spec, and never reported.

  /// The values of the Secrets in its manifest, by NAME/KEY. They are kept as `env` is.
  Environment secrets;

  static constexpr bool sparse = true;
};
DROVER_RECORD(Origin, (), directory, host, umask, env, secrets)

/// When an image is fetched from its registry.
BOOST_DEFINE_ENUM_CLASS(ImagePull, missing, always, never)

struct RegistryLogin {
  std::string registry;  ///< Its host, and its port if it has one.
  std::string username;
  std::string secret;  ///< The name of the one that holds the password.
};
DROVER_RECORD(RegistryLogin, (), registry, username, secret)

/// Who may open a connection, besides its workload's owner.
struct Sharing {
  std::vector<std::string> users;
  std::vector<std::string> projects;
  bool public_ = false;  ///< Anybody who has its URL.
};
DROVER_RECORD(Sharing, (), users, projects, public_)

/// A web application in the first pod. With neither `port` nor `socket`, it is given a free port.
struct ConnectionSpec : Sharing {
  std::string name;
  std::optional<int> port;
  bool socket = false;  ///< It listens on a Unix socket that only its owner can reach.
  std::string path;     ///< Where a browser begins.

  static constexpr bool sparse = true;
};
DROVER_RECORD(ConnectionSpec, (Sharing), name, port, socket, path)

/// What each replica has: requests under way, requests a second, or milliseconds for each.
BOOST_DEFINE_ENUM_CLASS(ScalingMetric, concurrency, throughput, latency)

/// An inference workload's replicas and their one URL. model/serving.h has the defaults.
struct Serving : Sharing {
  std::optional<int> min_replicas;
  std::optional<int> max_replicas;
  std::optional<int> port;  ///< By default each is given a free one, as $PORT.

  std::optional<ScalingMetric> metric;
  std::optional<double> target;
  std::optional<int> target_percentage;  ///< Of `target`, at which another replica is added.
  std::optional<int> initial_replicas;
  std::optional<int> activation_replicas;  ///< On waking from zero.
  std::optional<Duration> scale_down_delay;
  std::optional<Duration> scale_to_zero_after;

  std::optional<int> concurrency_limit;  ///< Of each replica. Further requests wait.
  std::optional<int> max_waiting;
  std::optional<Duration> wait_timeout;
  std::optional<Duration> request_timeout;
  std::optional<Duration> drain_timeout;
  std::optional<Duration> rollout_timeout;
  std::string metrics_path;

  static constexpr bool sparse = true;
};
DROVER_RECORD(Serving, (Sharing), min_replicas, max_replicas, port, metric, target,
              target_percentage, initial_replicas, activation_replicas, scale_down_delay,
              scale_to_zero_after, concurrency_limit, max_waiting, wait_timeout, request_timeout,
              drain_timeout, rollout_timeout, metrics_path)

/// What a user submits, whichever way it came. docs/spec.md describes each field.
struct WorkloadSpec {
  std::string name;
  WorkloadType type = WorkloadType::batch;
  std::string project;
  std::map<std::string, std::string> labels;

  Command command;
  std::string script;             ///< A program that begins with #!, in place of `command`.
  std::vector<std::string> args;  ///< For the script, or else the image's entry point.
  std::string software;           ///< An entry of the catalogue, as NAME or NAME:VERSION.

  std::string image;
  std::optional<ImagePull> image_pull;
  std::vector<RegistryLogin> registry_logins;
  std::vector<SideContainer> containers;
  std::optional<Bytes> shm_size;
  std::optional<bool> docker;  ///< Whether a host workload finds Drover's `docker` on its PATH.
  std::vector<Volume> volumes;
  std::vector<VolumeMount> mounts;
  std::string start_in;  ///< A path in the container, or "image"; by default the working directory.
  Probes probes;

  /// $(NAME) in a command, in `args` and in `env` is that variable's value, and $$ is $.
  bool expand_variables = false;
  std::optional<Serving> serving;

  ResourceRequest resources;
  std::optional<Distribution> distributed;
  std::optional<Duration> time_limit;
  std::optional<TimeLimitSignal> time_limit_signal;
  std::optional<Duration> grace_period;
  std::optional<int> retries;
  std::optional<Duration> debug_on_failure;
  std::optional<Duration> idle_timeout;

  std::optional<Priority> priority;
  std::optional<bool> preemptible;
  std::string queue;
  std::vector<std::string> pools;

  std::vector<Dependency> depends_on;
  bool depends_on_any = false;  ///< One dependency that is met is enough.
  bool singleton = false;       ///< Wait for the owner's earlier workloads of the same name.
  bool hold = false;            ///< Begin as Stopped, until resumed.
  std::optional<TimePoint> begin;
  std::optional<Array> array;
  std::optional<SweepSpec> sweep;
  std::vector<std::string> outputs;  ///< Patterns of the files that a run keeps; by default all.

  std::optional<Notify> notify;

  Environment env;
  std::map<std::string, std::string> secrets;  ///< A variable, and the secret that is its value.
  std::map<std::string, std::string>
      secret_files;                 ///< The same, but the variable is a file's path.
  std::vector<std::string> inputs;  ///< Paths in a file; over the API, what uploads returned.
  std::string work_dir;             ///< Empty for a directory of its own.
  std::vector<std::string> data_sources;
  std::vector<ConnectionSpec> connections;
  Streams streams;
  std::optional<BatchOptions> batch;
  std::vector<std::string> slurm_options;  ///< For sbatch on a Slurm pool, such as "--qos=long".
  KubernetesOptions kubernetes;
  Origin origin;

  [[nodiscard]] std::int64_t pod_count() const;

  static constexpr bool sparse = true;
};
DROVER_RECORD(WorkloadSpec, (), name, type, project, labels, command, script, args, software, image,
              image_pull, registry_logins, containers, shm_size, docker, volumes, mounts, start_in,
              probes, expand_variables, serving, resources, distributed, time_limit,
              time_limit_signal, grace_period, retries, debug_on_failure, idle_timeout, priority,
              preemptible, queue, pools, depends_on, depends_on_any, singleton, hold, begin, array)

/// Boost.Describe lists at most 52 members, so the list goes on under this name.
struct WorkloadSpecContinued : WorkloadSpec {};
DROVER_RECORD(WorkloadSpecContinued, (), sweep, outputs, notify, env, secrets, secret_files, inputs,
              work_dir, data_sources, connections, streams, batch, slurm_options, kubernetes,
              origin)

namespace detail {
template <>
const Record& record_of<WorkloadSpec>();
}

inline constexpr Duration default_grace_period = 30s;

/// The one check of a spec that needs no server. An error names its field.
Result<> validate(const WorkloadSpec& spec);

}  // namespace drover
