#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/mapping.h"

namespace drover {

inline constexpr std::string_view default_name = "default";

BOOST_DEFINE_ENUM_CLASS(EngineKind, local, slurm, kubernetes)

struct PoolConfig {
  std::string name;
  EngineKind engine = EngineKind::local;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  std::optional<int> gpus;
  std::string gpu_model;

  static constexpr std::string_view reserved =
      "price partition mode workDir kubeconfig nodeSelector helperImage podTemplate";
};
DROVER_RECORD(PoolConfig, (), name, engine, cpus, memory, gpus, gpu_model)

struct QueueConfig {
  std::string name;

  static constexpr std::string_view reserved =
      "maxTime maxJobsPerUser maxGpusPerUser maxCpusPerGpu window timeZone priority priceFactor";
};
DROVER_RECORD(QueueConfig, (), name)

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

  static constexpr std::string_view reserved = "licenses";
};
DROVER_RECORD(Config, (), listen, allow_plain_http, local_accounts, pools, queues, limits,
              retention)

/// Reads and checks a parsed file. Null, as from an empty file, gives the defaults.
Result<Config> read_config(const Value& document);

}  // namespace drover
