#pragma once

#include <optional>
#include <string>
#include <vector>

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

struct PoolConfig {
  std::string name;
  EngineKind engine = EngineKind::local;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  std::optional<int> gpus;
  std::string gpu_model;
  std::optional<Bytes> gpu_memory;  ///< Of each card.
  Strategies placement;
  Duration min_run_time{};  ///< Before which nothing is preempted.

  static constexpr std::string_view reserved =
      "price partition mode workDir kubeconfig nodeSelector helperImage podTemplate";
};
DROVER_RECORD(PoolConfig, (), name, engine, cpus, memory, gpus, gpu_model, gpu_memory, placement,
              min_run_time)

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

  static constexpr std::string_view reserved = "priceFactor";
};
DROVER_RECORD(QueueConfig, (), name, pools, users, projects, priority, max_time, max_jobs_per_user,
              max_gpus_per_user, min_gpus, max_cpus_per_gpu, max_memory_per_gpu,
              default_cpus_per_gpu, default_memory_per_gpu, window, days, time_zone, at_window_end)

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

struct SizeLimits {
  Bytes log_size = mebibytes(2LL * 1024);
  Bytes upload_size = mebibytes(20LL * 1024);
  Bytes unpacked_size = mebibytes(100LL * 1024);
};
DROVER_RECORD(SizeLimits, (), log_size, upload_size, unpacked_size)

struct Retention {
  Duration deleted = std::chrono::days(14);
  std::optional<Duration> logs;
  std::optional<Duration> finished;
};
DROVER_RECORD(Retention, (), deleted, logs, finished)

/// The configuration file. docs/server.md describes each key.
struct Config {
  std::string listen;
  bool allow_plain_http = false;
  bool local_accounts = true;
  std::vector<PoolConfig> pools{{std::string(default_name)}};
  std::vector<QueueConfig> queues{{std::string(default_name)}};
  SizeLimits limits;
  Retention retention;
  Licenses licenses;
  std::vector<RoutingRule> routing;
  Scheduling scheduling;
};
DROVER_RECORD(Config, (), listen, allow_plain_http, local_accounts, pools, queues, limits,
              retention, licenses, routing, scheduling)

/// Reads and checks a parsed file. Null, as from an empty file, gives the defaults.
Result<Config> read_config(const Value& document);

}  // namespace drover
