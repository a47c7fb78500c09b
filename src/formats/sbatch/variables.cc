#include "formats/sbatch/variables.h"

#include "base/text.h"

namespace drover::formats::sbatch {
namespace {

/// Slurm reads these and no others: there is no SBATCH_NODES, for one.
constexpr std::pair<std::string_view, std::string_view> variables[] = {
    {"ACCOUNT", "account"},
    {"ACCTG_FREQ", "acctg-freq"},
    {"ARRAY_INX", "array"},
    {"BATCH", "batch"},
    {"BURST_BUFFER", "bb"},
    {"CLUSTERS", "clusters"},
    {"CLUSTER_CONSTRAINT", "cluster-constraint"},
    {"CONSTRAINT", "constraint"},
    {"CONTAINER", "container"},
    {"CORE_SPEC", "core-spec"},
    {"CPUS_PER_GPU", "cpus-per-gpu"},
    {"CPU_FREQ_REQ", "cpu-freq"},
    {"DEBUG", "verbose"},
    {"DELAY_BOOT", "delay-boot"},
    {"DISTRIBUTION", "distribution"},
    {"ERROR", "error"},
    {"EXCLUSIVE", "exclusive"},
    {"EXPORT", "export"},
    {"GET_USER_ENV", "get-user-env"},
    {"GPUS", "gpus"},
    {"GPUS_PER_NODE", "gpus-per-node"},
    {"GPUS_PER_SOCKET", "gpus-per-socket"},
    {"GPUS_PER_TASK", "gpus-per-task"},
    {"GPU_BIND", "gpu-bind"},
    {"GPU_FREQ", "gpu-freq"},
    {"GRES", "gres"},
    {"GRES_FLAGS", "gres-flags"},
    {"HINT", "hint"},
    {"IGNORE_PBS", "ignore-pbs"},
    {"INPUT", "input"},
    {"JOB_NAME", "job-name"},
    {"MEM_BIND", "mem-bind"},
    {"MEM_PER_CPU", "mem-per-cpu"},
    {"MEM_PER_GPU", "mem-per-gpu"},
    {"MEM_PER_NODE", "mem"},
    {"NETWORK", "network"},
    {"NO_KILL", "no-kill"},
    {"NO_REQUEUE", "no-requeue"},
    {"OPEN_MODE", "open-mode"},
    {"OUTPUT", "output"},
    {"OVERCOMMIT", "overcommit"},
    {"PARTITION", "partition"},
    {"POWER", "power"},
    {"PROFILE", "profile"},
    {"QOS", "qos"},
    {"REQUEUE", "requeue"},
    {"REQ_SWITCH", "switches"},
    {"RESERVATION", "reservation"},
    {"SIGNAL", "signal"},
    {"SPREAD_JOB", "spread-job"},
    {"THREADS_PER_CORE", "threads-per-core"},
    {"THREAD_SPEC", "thread-spec"},
    {"TIMELIMIT", "time"},
    {"USE_MIN_NODES", "use-min-nodes"},
    {"WAIT", "wait"},
    {"WAIT4SWITCH", "switches"},
    {"WAIT_ALL_NODES", "wait-all-nodes"},
    {"WCKEY", "wckey"},
};

bool turns_on(std::string_view value) {
  return value.empty() || to_lower(value) == "yes" || parse_integer(value).value_or(0) != 0;
}

}  // namespace

Result<Options> options_in(const Environment& env) {
  Options options;
  for (const auto& [variable, name] : variables) {
    const auto given = env.find(formatted("SBATCH_{}", variable));
    if (given == env.end()) continue;
    const bool is_switch =
        TRY(find_long_option(name))->argument == Argument::none || name == "requeue";
    if (is_switch && !turns_on(given->second)) continue;
    TRY(options.add(name, is_switch ? "" : given->second, 0));
  }
  return options;
}

}  // namespace drover::formats::sbatch
