#include "model/config_checks.h"

#include <algorithm>

#include "base/image_name.h"
#include "base/text.h"
#include "model/exporter_url.h"
#include "model/limits.h"
#include "model/partitions.h"

namespace drover::config_checks {
namespace {

constexpr int most_gpus = 4096;
constexpr Money highest_price{1000 * million * million};
constexpr std::int64_t most_pending = 1'000'000;

Result<> check_price(const Price& price) {
  const std::string hint = "give the credits that an hour of one costs, or leave it out for free";
  TRY(check_range("price.gpuHour", price.gpu_hour, highest_price, hint));
  TRY(check_range("price.cpuHour", price.cpu_hour, highest_price, hint));
  return check_range("price.memoryHour", price.memory_hour, highest_price, hint);
}

Result<> check_hardware(const PoolHardware& hardware) {
  for (const auto& [field, name] : {std::pair{"hardware.architecture", hardware.architecture},
                                    std::pair{"hardware.provider", hardware.provider},
                                    std::pair{"hardware.region", hardware.region}}) {
    if (name.size() <= 100 && printable(name) == name) continue;
    return fail_field(field, quote(name) + " cannot be a name", "give a short line of text");
  }
  for (const auto& [field, watts] : {std::pair{"hardware.gpuWatts", hardware.gpu_watts},
                                     std::pair{"hardware.cpuWatts", hardware.cpu_watts}}) {
    if (!watts || (*watts > 0 && *watts <= 100'000)) continue;
    return fail_field(field, "it must be above 0, and at most 100000",
                      "give the power of one, or leave it out if you do not know");
  }
  const double intensity = hardware.carbon_intensity.value_or(0);
  if (intensity >= 0 && intensity <= 10'000) return {};
  return fail_field("hardware.carbonIntensity", "it must be from 0 to 10000",
                    "give the grams of CO2 for a kWh, or leave it out if you do not know");
}

Result<> check_partition_name(const std::string& name) {
  if (name.empty() || check_name("partition", name, ",/")) return {};
  return fail_field("partition", quote(name) + " cannot be a partition's name",
                    "give one of those that `sinfo` lists, without its *");
}

Result<> check_directory(std::string_view field, const std::string& path, std::string hint) {
  if (path.empty() || (path.starts_with('/') && printable(path) == path)) return {};
  return fail_field(field, quote(path) + " is not the absolute path of a directory",
                    std::move(hint));
}

Result<> check_work_dir(const std::string& path) {
  constexpr auto hint = "give one that this machine and all nodes see, such as /shared/drover";
  TRY(check_directory("workDir", path, hint));
  if (const auto at = path.find_first_of("%\\,:"); at != std::string::npos) {
    return fail_field("workDir",
                      formatted("it has a {}, which means something else in Slurm's file "
                                "patterns or in a list of mounts",
                                path[at]),
                      "choose a path with no %, backslash, comma or colon");
  }
  if (!path.empty() && path.find_first_not_of('/') == std::string::npos) {
    return fail_field("workDir", "it cannot be the root directory", hint);
  }
  const auto is_dots = [](std::string_view part) { return part == "." || part == ".."; };
  if (std::ranges::none_of(split(path, '/'), is_dots)) return {};
  return fail_field("workDir", "it has a . or a .. in it", "write the path out");
}

Result<> check_slurm_pool(const PoolConfig& pool) {
  const std::pair<std::string_view, bool> sizes[] = {{"cpus", pool.cpus.has_value()},
                                                     {"memory", pool.memory.has_value()},
                                                     {"gpus", pool.gpus.has_value()}};
  for (const auto& [key, is_given] : sizes) {
    if (!is_given) continue;
    return fail_field(key, "Slurm says what a Slurm pool's nodes have",
                      "remove it; `drover project update` can limit what a project holds");
  }
  TRY(check_partition_name(pool.partition));
  return check_work_dir(pool.work_dir);
}

Result<> check_local_pool(const PoolConfig& pool) {
  constexpr auto hint = "add engine: slurm, or remove it";
  if (!pool.partition.empty()) return fail_field("partition", "a local pool has none", hint);
  if (pool.container_runtime == ContainerRuntime::pyxis) {
    return fail_field("containerRuntime", "Pyxis is a part of Slurm",
                      "use podman, docker or apptainer");
  }
  if (!pool.work_dir.empty()) {
    return fail_field("workDir", "a local pool keeps its files in the server's home", hint);
  }
  if (!pool.is_shared()) return {};
  return fail_field("mode", "a local pool has no queue of its own to hand work to", hint);
}

Result<> check_interval(std::string_view field, Duration length, std::string hint) {
  if (length >= 100ms && length <= 1h) return {};
  return fail_field(field, "it must be from 100ms to 1h", std::move(hint));
}

}  // namespace

Result<> check_name(std::string_view field, const std::string& name, std::string_view forbidden) {
  if (!name.empty() && shell_quote(name) == name &&
      name.find_first_of(forbidden) == std::string::npos) {
    return {};
  }
  return fail_field(field, quote(name) + " cannot be a name", "use letters, digits, - and _");
}

Result<> check_range(std::string_view field, Money amount, Money most, std::string hint) {
  if (amount >= Money{} && amount <= most) return {};
  return fail_field(field, "it must be from 0 to " + format_money_briefly(most), std::move(hint));
}

Result<> check_pool(const PoolConfig& pool) {
  TRY(check_kubernetes_keys(pool));
  if (pool.engine == EngineKind::slurm) TRY(check_slurm_pool(pool));
  if (pool.engine == EngineKind::local) TRY(check_local_pool(pool));
  if (pool.cpus && *pool.cpus < whole(1)) {
    return fail_field("cpus", "a pool needs at least one CPU", "leave it out to use all");
  }
  if (pool.memory && *pool.memory < mebibytes(1)) {
    return fail_field("memory", "a pool needs at least 1Mi", "leave it out to use all");
  }
  if (pool.gpus && (*pool.gpus < 0 || *pool.gpus > most_gpus)) {
    return fail_field("gpus", formatted("it must be from 0 to {}", most_gpus),
                      "leave it out to use those that are detected");
  }
  if (pool.gpu_memory &&
      (*pool.gpu_memory < mebibytes(1) || *pool.gpu_memory > limits::gpu_memory)) {
    return fail_field("gpuMemory", "it must be from 1Mi to " + format_bytes(limits::gpu_memory),
                      "give the memory of one card, or leave it out to use what is detected");
  }
  TRY(check_exporter(pool));
  TRY(check_hardware(pool.hardware));
  return check_price(pool.price);
}

Result<> check_partition_of(const QueueConfig& queue, const Config& config) {
  if (queue.partition.empty()) return {};
  TRY(check_partition_name(queue.partition));
  bool reaches_slurm = false;
  for (const PoolConfig& pool : config.pools) {
    if (pool.engine != EngineKind::slurm || !reaches(queue, pool.name)) continue;
    reaches_slurm = true;
    if (pool.is_shared() || pool.partition == queue.partition) continue;
    return fail_field(
        "partition",
        formatted("the queue reaches pool {}, which is dedicated to {}", pool.name,
                  pool.partition.empty() ? "the default partition" : "partition " + pool.partition),
        "remove it, or leave that pool out of the queue's pools");
  }
  if (reaches_slurm) return {};
  return fail_field("partition", "the queue reaches no Slurm pool",
                    "give it a pool with engine: slurm, or remove the key");
}

Result<> check_registries(const ContainerConfig& containers) {
  const auto check = [](std::string_view field, const std::string& registry) -> Result<> {
    if (is_registry_name(registry)) return {};
    return fail_field(field, quote(registry) + " is not a registry",
                      "give its host, and its port if it has one, such as nvcr.io or cache:5000");
  };
  for (const auto& [registry, mirror] : containers.mirrors) {
    TRY(check("containers.mirrors", registry));
    const std::string host = mirror.substr(0, mirror.find('/'));
    const auto name = parse_image_name(mirror + "/image");
    if (name && name->registry == canonical_registry(host)) continue;
    return fail_field("containers.mirrors", quote(mirror) + " cannot be a mirror",
                      "give a host with a dot or a port, and a path if it needs one, such as "
                      "cache.example.org/ngc");
  }
  for (std::size_t i = 0; i < containers.insecure_registries.size(); ++i) {
    TRY(check(formatted("containers.insecureRegistries[{}]", i),
              containers.insecure_registries[i]));
  }
  return {};
}

Result<> check_slurm(const SlurmConfig& slurm) {
  TRY(check_directory("slurm.commandDir", slurm.command_dir,
                      "give the one that holds sbatch, or leave it out to have it looked for"));
  TRY(check_interval("slurm.pollInterval", slurm.poll_interval,
                     "give how often Slurm is asked for news, such as 10s"));
  TRY(check_interval("slurm.commandTimeout", slurm.command_timeout,
                     "give how long one of Slurm's commands may take, such as 60s"));
  if (slurm.max_pending_per_user >= 1 && slurm.max_pending_per_user <= most_pending) return {};
  return fail_field("slurm.maxPendingPerUser", formatted("it must be from 1 to {}", most_pending),
                    "give how many of one user's jobs may wait in Slurm's queue, such as 100");
}

}  // namespace drover::config_checks
