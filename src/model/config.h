#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/money.h"
#include "model/pool_policy.h"
#include "model/spec.h"

namespace drover {

inline constexpr std::string_view default_name = "default";

BOOST_DEFINE_ENUM_CLASS(EngineKind, local, slurm, kubernetes)

BOOST_DEFINE_ENUM_CLASS(Strategy, pack, spread)

/// For work with GPUs, and for work without.
struct Strategies {
  Strategy gpu = Strategy::pack;
  Strategy cpu = Strategy::pack;
};
DROVER_RECORD(Strategies, (), gpu, cpu)

/// On a dedicated pool Drover decides what runs when and where. On a shared one it applies its
/// quotas and credit, and hands the work to the engine's own queue.
BOOST_DEFINE_ENUM_CLASS(PoolMode, dedicated, shared)

BOOST_DEFINE_ENUM_CLASS(ContainerRuntime, podman, docker, apptainer, pyxis)

/// The levels of Kubernetes' Pod Security Standards, from the strictest.
BOOST_DEFINE_ENUM_CLASS(PodSecurity, restricted, baseline, privileged)

struct PoolConfig {
  std::string name;
  EngineKind engine = EngineKind::local;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  std::optional<int> gpus;
  std::string gpu_model;
  std::optional<Bytes> gpu_memory;  ///< Of each card.
  Price price;
  Strategies placement;
  Duration min_run_time{};  ///< Before which nothing is preempted.

  std::string partition;  ///< Empty for the cluster's default one.
  std::optional<PoolMode> mode;
  std::string work_dir;  ///< That all its nodes see. The server gives each Slurm pool one.

  std::optional<ContainerRuntime> container_runtime;  ///< By default, the one that is installed.

  std::string kubeconfig;  ///< Empty for the cluster that the server runs in, or else kubectl's.
  std::string context;     ///< Empty for that file's current one.
  std::map<std::string, std::string> node_selector;
  std::string helper_image = "busybox";  ///< It needs a shell, cat, gunzip, chmod and mkdir.
  std::string sources_image;  ///< With git and curl, to fetch data; by default the workload's.
  Fragment pod_template;
  std::string gpu_resource = "nvidia.com/gpu";
  std::string namespace_prefix = "drover-";
  std::string storage_class;  ///< Of working directories. Without it they end with their pods.
  Bytes storage_size = mebibytes(20LL * 1024);
  bool shared_storage = false;     ///< Pods on several nodes can write to one volume of that class.
  Duration start_timeout = 15min;  ///< For all of an attempt's pods to be up.

  // Of collecting the `outputs` of one pod that has no volume:
  Duration outputs_timeout = 5min;
  Bytes outputs_size = mebibytes(1024);

  std::string dcgm_exporter;  ///< The URL of each node's, with {node} or {address} in it.
  PoolHardware hardware;

  [[nodiscard]] bool is_shared() const {
    return mode ? mode == PoolMode::shared : engine == EngineKind::slurm;
  }
};
DROVER_RECORD(PoolConfig, (), name, engine, cpus, memory, gpus, gpu_model, gpu_memory, price,
              placement, min_run_time, partition, mode, work_dir, container_runtime, kubeconfig,
              context, node_selector, helper_image, sources_image, pod_template, gpu_resource,
              namespace_prefix, storage_class, storage_size, shared_storage, start_timeout,
              outputs_timeout, outputs_size, dcgm_exporter, hardware)

/// How the server deals with the one Slurm cluster that its Slurm pools belong to.
struct SlurmConfig {
  std::string command_dir;  ///< Empty to look for Slurm's commands.
  Duration poll_interval = 10s;
  Duration command_timeout = 60s;
  std::int64_t max_pending_per_user = 100;  ///< Of Drover's jobs, in Slurm's queue.
  bool enforce_credit = false;              ///< On jobs that are submitted straight to Slurm.
};
DROVER_RECORD(SlurmConfig, (), command_dir, poll_interval, command_timeout, max_pending_per_user,
              enforce_credit)

BOOST_DEFINE_ENUM_CLASS(WindowEnd, finish, requeue)

struct QueueConfig {
  std::string name;
  std::vector<std::string> pools;  ///< Empty for all.

  // Who may use it: these users, and anybody in these projects. Everybody, if both are empty.
  std::vector<std::string> users;
  std::vector<std::string> projects;

  std::optional<Priority> priority;  ///< The default, and the highest.
  std::optional<Duration> max_time;
  std::optional<std::int64_t> max_jobs_per_user;
  std::optional<Milli> max_gpus_per_user;
  std::optional<Milli> min_gpus;
  std::optional<Milli> max_cpus_per_gpu;
  std::optional<Bytes> max_memory_per_gpu;
  std::optional<Milli> default_cpus_per_gpu;
  std::optional<Bytes> default_memory_per_gpu;

  std::optional<std::string> window;  ///< "22:00-06:00"
  std::vector<std::string> days;      ///< On which the window opens; empty for all.
  std::optional<std::string> time_zone;
  WindowEnd at_window_end = WindowEnd::finish;

  Factor price_factor{million};

  std::string partition;       ///< On a Slurm pool; empty for the pool's own.
  bool is_discovered = false;  ///< It stands for a partition, and is not in the file.
};
DROVER_RECORD(QueueConfig, (), name, pools, users, projects, priority, max_time, max_jobs_per_user,
              max_gpus_per_user, min_gpus, max_cpus_per_gpu, max_memory_per_gpu,
              default_cpus_per_gpu, default_memory_per_gpu, window, days, time_zone, at_window_end,
              price_factor, partition)

/// Sends all work below a priority to one queue.
struct RoutingRule {
  std::optional<Priority> below;
  std::string queue;
  std::vector<std::string> projects;  ///< Empty for all.
};
DROVER_RECORD(RoutingRule, (), below, queue, projects)

/// `easy` is the textbook baseline: first come first served, one reservation, no preemption.
BOOST_DEFINE_ENUM_CLASS(Policy, fair, easy)

struct Scheduling {
  Policy policy = Policy::fair;
  Duration half_life = std::chrono::days(7);  ///< Of recent use.
};
DROVER_RECORD(Scheduling, (), policy, half_life)

struct CreditConfig {
  Duration warn_before = 1h;  ///< Running work is warned when its credit will last only this long.
};
DROVER_RECORD(CreditConfig, (), warn_before)

/// The paths of PEM files.
struct TlsConfig {
  std::string certificate;
  std::string key;

  bool operator==(const TlsConfig&) const = default;
};
DROVER_RECORD(TlsConfig, (), certificate, key)

/// The project that a person gets whose sign-up is approved.
struct TrialConfig {
  Money credit;
  Duration length = std::chrono::days(30);
  std::optional<Milli> gpu_limit;
};
DROVER_RECORD(TrialConfig, (), credit, length, gpu_limit)

/// What somebody is in a project, from least to most.
BOOST_DEFINE_ENUM_CLASS(ProjectRole, viewer, member, administrator)

/// Gives everybody in one of the provider's groups a role in a project.
struct GroupMapping {
  std::string group;
  std::string project;
  ProjectRole role = ProjectRole::member;
};
DROVER_RECORD(GroupMapping, (), group, project, role)

/// Company sign-in by OpenID Connect.
struct OidcConfig {
  std::string issuer;
  std::string client_id;
  std::string client_secret_file;  ///< Empty for a public client.
  std::string ca_file;             ///< Empty for the system's authorities.
  std::vector<std::string> scopes{"openid", "profile", "email"};
  std::string username_claim = "preferred_username";
  std::string groups_claim = "groups";
  std::vector<std::string> allowed_groups;  ///< Empty for everybody whom the provider signs in.
  std::vector<GroupMapping> groups;
};
DROVER_RECORD(OidcConfig, (), issuer, client_id, client_secret_file, ca_file, scopes,
              username_claim, groups_claim, allowed_groups, groups)

struct SignInConfig {
  bool sign_up = false;
  bool require_totp = false;
  Duration session_length = std::chrono::days(7);
  std::optional<TrialConfig> trial;
  std::optional<OidcConfig> oidc;
};
DROVER_RECORD(SignInConfig, (), sign_up, require_totp, session_length, trial, oidc)

struct ServerLimits {
  Bytes log_size = mebibytes(2LL * 1024);
  Bytes upload_size = mebibytes(20LL * 1024);
  Bytes unpacked_size = mebibytes(100LL * 1024);
  Duration setup_time = 1h;            ///< For a pod's images and data to arrive.
  std::optional<Duration> debug_time;  ///< The longest debugOnFailure.
  std::optional<Duration> idle_time;   ///< A workspace's idleTimeout: the default, and the longest.
};
DROVER_RECORD(ServerLimits, (), log_size, upload_size, unpacked_size, setup_time, debug_time,
              idle_time)

struct ContainerConfig {
  std::map<std::string, std::string> mirrors;    ///< A registry, and the one to ask in its place.
  std::vector<std::string> insecure_registries;  ///< Those that may be asked without TLS.
};
DROVER_RECORD(ContainerConfig, (), mirrors, insecure_registries)

/// A directory within which a data source may name a path.
struct AllowedPath {
  std::string path;
  bool read_only = false;
};
DROVER_RECORD(AllowedPath, (), path, read_only)

struct DataSourceConfig {
  std::vector<AllowedPath> host_paths;
};
DROVER_RECORD(DataSourceConfig, (), host_paths)

/// Where workloads' web applications are served: each under `domain`, or else on a port of its own.
struct GatewayConfig {
  std::string domain;
  std::string ports;  ///< Such as "7500-7599"; empty for any that are free.
};
DROVER_RECORD(GatewayConfig, (), domain, ports)

struct SshConfig {
  bool enabled = false;
  std::string sshd;  ///< The path of OpenSSH's server on the nodes; empty to look for it.
};
DROVER_RECORD(SshConfig, (), enabled, sshd)

struct Retention {
  Duration deleted = std::chrono::days(14);
  std::optional<Duration> logs;
  std::optional<Duration> finished;
};
DROVER_RECORD(Retention, (), deleted, logs, finished)

struct MetricsConfig {
  Duration interval = 5s;  ///< Between a pod's samples, and between scrapes of a model server.
  Duration retention = std::chrono::days(90);
  Bytes max_size = mebibytes(1024);
  Duration gpu_idle_after = 5min;  ///< A GPU that has done nothing for this long counts as idle.
};
DROVER_RECORD(MetricsConfig, (), interval, retention, max_size, gpu_idle_after)

struct Site;

/// The configuration file. docs/server.md describes each key.
struct Config {
  std::string listen;
  bool allow_plain_http = false;
  bool local_accounts = true;
  std::vector<PoolConfig> pools{{std::string(default_name)}};
  std::vector<QueueConfig> queues{{std::string(default_name)}};
  ServerLimits limits;
  Retention retention;
  Licenses licenses;
  std::vector<RoutingRule> routing;
  Scheduling scheduling;
  CreditConfig credit;
  NoticeConfig notices;
  std::optional<TlsConfig> tls;
  std::string public_url;  ///< Where people reach the server, if not at `listen`.
  SignInConfig sign_in;
  SlurmConfig slurm;
  ContainerConfig containers;
  DataSourceConfig data_sources;
  GatewayConfig gateway;
  SshConfig ssh;
  MetricsConfig metrics;

  std::shared_ptr<const Site> site;  ///< What the cluster has told of itself so far, if any.
};
DROVER_RECORD(Config, (), listen, allow_plain_http, local_accounts, pools, queues, limits,
              retention, licenses, routing, scheduling, credit, notices, tls, public_url, sign_in,
              slurm, containers, data_sources, gateway, ssh, metrics)

/// Reads and checks a parsed file. Null, as from an empty file, gives the defaults.
Result<Config> read_config(const Value& document);

}  // namespace drover
