#include "formats/sbatch/option_table.h"

#include <algorithm>
#include <span>

#include "base/text.h"

namespace drover::formats::sbatch {
namespace {

namespace why {
constexpr auto placement = "Drover picks the node, and nodes have no features or topology";
constexpr auto binding =
    "Drover counts CPUs, memory and GPUs, and binds no task to particular ones";
constexpr auto hardware = "Drover does not change a node's settings";
constexpr auto ordering = "the queue goes by priority and fair share; see drover submit --priority";
constexpr auto accounting = "Drover accounts by project alone, and has no such plugin";
constexpr auto command = "only the sbatch command acts on it";
constexpr auto steps = "it concerns the steps that srun starts";
constexpr auto container = "this version runs scripts on the host, in no container";
constexpr auto storage = "Drover does not manage scratch space or burst buffers";
constexpr auto resources = "of shared resources, only those of --licenses are counted";
constexpr auto owner = "a job always runs as its submitter";
constexpr auto environment = "the job gets the submitter's environment, or what --export names";
constexpr auto timing = "only --time and --begin set a job's times";
constexpr auto sharing = "no CPU or GPU is given to two jobs at once";
constexpr auto cluster = "the job runs on the server that it is submitted to";
constexpr auto node_failure = "a job always fails with its node";
constexpr auto limits = "a job has the server's resource limits, and a step always has srun's";
constexpr auto fixed_memory = "a job keeps the memory that it asked for";
constexpr auto together = "a job's nodes always start together";
constexpr auto site = "it belongs to some site's plugin";
}  // namespace why

using enum Argument;

/// As of Slurm 22.05.
constexpr OptionKind classic_options[] = {
    {"account", 'A', required},
    {"acctg-freq", 0, required, why::accounting},
    {"array", 'a', required},
    {"batch", 0, required, why::placement},
    {"bb", 0, required, why::storage},
    {"bbf", 0, required, why::storage},
    {"begin", 'b', required},
    {"chdir", 'D', required},
    {"cluster-constraint", 0, required, why::cluster},
    {"clusters", 'M', required, why::cluster},
    {"comment", 0, required},
    {"constraint", 'C', required, why::placement},
    {"container", 0, required, why::container},
    {"contiguous", 0, none, why::placement},
    {"core-spec", 'S', required, why::binding},
    {"cores-per-socket", 0, required, why::placement},
    {"cpu-freq", 0, required, why::hardware},
    {"cpus-per-gpu", 0, required},
    {"cpus-per-task", 'c', required},
    {"deadline", 0, required, why::timing},
    {"delay-boot", 0, required, why::hardware},
    {"dependency", 'd', required},
    {"distribution", 'm', required, why::steps},
    {"error", 'e', required},
    {"exclude", 'x', required, why::command},
    {"exclusive", 0, optional},
    {"export", 0, required},
    {"export-file", 0, required, why::command},
    {"extra-node-info", 'B', required, why::placement},
    {"get-user-env", 0, optional, why::environment},
    {"gid", 0, required, why::owner},
    {"gpu-bind", 0, required, why::binding},
    {"gpu-freq", 0, required, why::hardware},
    {"gpus", 'G', required},
    {"gpus-per-node", 0, required},
    {"gpus-per-socket", 0, required},
    {"gpus-per-task", 0, required},
    {"gres", 0, required},
    {"gres-flags", 0, required, why::binding},
    {"help", 'h', none, why::command},
    {"hint", 0, required, why::binding},
    {"hold", 'H', none},
    {"ignore-pbs", 0, none},
    {"input", 'i', required},
    {"job-name", 'J', required},
    {"kill-on-invalid-dep", 0, required},
    {"licenses", 'L', required},
    {"mail-type", 0, required},
    {"mail-user", 0, required},
    {"mcs-label", 0, required, why::accounting},
    {"mem", 0, required},
    {"mem-bind", 0, required, why::binding},
    {"mem-per-cpu", 0, required},
    {"mem-per-gpu", 0, required},
    {"mincpus", 0, required},
    {"network", 0, required, why::placement},
    {"nice", 0, optional, why::ordering},
    {"no-kill", 'k', optional, why::node_failure},
    {"no-requeue", 0, none},
    {"nodefile", 'F', required, why::placement},
    {"nodelist", 'w', required, why::command},
    {"nodes", 'N', required},
    {"ntasks", 'n', required},
    {"ntasks-per-core", 0, required, why::binding},
    {"ntasks-per-gpu", 0, required},
    {"ntasks-per-node", 0, required},
    {"ntasks-per-socket", 0, required, why::binding},
    {"open-mode", 0, required},
    {"output", 'o', required},
    {"overcommit", 'O', none},
    {"oversubscribe", 's', none, why::sharing},
    {"parsable", 0, none, why::command},
    {"partition", 'p', required},
    {"power", 0, required, why::hardware},
    {"prefer", 0, required, why::placement},
    {"priority", 0, required, why::ordering},
    {"profile", 0, required, why::accounting},
    {"propagate", 0, optional, why::limits},
    {"qos", 'q', required, why::ordering},
    {"quiet", 'Q', none, why::command},
    {"reboot", 0, none, why::hardware},
    {"requeue", 0, optional},
    {"reservation", 0, required, why::ordering},
    {"signal", 0, required},
    {"sockets-per-node", 0, required, why::placement},
    {"spread-job", 0, none, why::placement},
    {"switches", 0, required, why::placement},
    {"test-only", 0, none, why::command},
    {"thread-spec", 0, required, why::binding},
    {"threads-per-core", 0, required, why::binding},
    {"time", 't', required},
    {"time-min", 0, required, why::timing},
    {"tmp", 0, required, why::storage},
    {"uid", 0, required, why::owner},
    {"usage", 0, none, why::command},
    {"use-min-nodes", 0, none, why::placement},
    {"verbose", 'v', none, why::command},
    {"version", 'V', none, why::command},
    {"wait", 'W', none, why::command},
    {"wait-all-nodes", 0, required, why::together},
    {"wckey", 0, required, why::accounting},
    {"wrap", 0, required, why::command},
};

/// Added up to Slurm 26.11.
constexpr OptionKind later_options[] = {
    {"consolidate-segments", 0, none, why::placement},
    {"container-id", 0, required, why::container},
    {"extra", 0, required, why::placement},
    {"mem-update", 0, required, why::fixed_memory},
    {"oom-kill-step", 0, optional, why::steps},
    {"resources", 0, required, why::resources},
    {"resv-ports", 0, optional, why::steps},
    {"runtime", 0, required, why::container},
    {"segment", 0, required, why::placement},
    {"spread-segments", 0, none, why::placement},
    {"stepmgr", 0, none, why::steps},
    {"tres-bind", 0, required, why::binding},
    {"tres-per-task", 0, required},
};

/// From plugins that many centres have: Pyxis and Shifter.
constexpr OptionKind plugin_options[] = {
    {"container-env", 0, required, why::container},
    {"container-image", 0, required, why::container},
    {"container-mount-home", 0, none, why::container},
    {"container-mounts", 0, required, why::container},
    {"container-name", 0, required, why::container},
    {"container-remap-root", 0, none, why::container},
    {"container-workdir", 0, required, why::container},
    {"container-writable", 0, none, why::container},
    {"no-container-mount-home", 0, none, why::container},
    {"image", 0, required, why::container},
    {"module", 0, required, why::site},
    {"volume", 0, required, why::container},
};

/// A prefix is looked up in one table after another, so later options make none ambiguous.
constexpr std::span<const OptionKind> tables[] = {classic_options, later_options, plugin_options};

std::string_view without_alias(std::string_view name) {
  if (name == "tasks-per-node") return "ntasks-per-node";
  if (name == "cluster") return "clusters";
  if (name == "workdir") return "chdir";
  return name;
}

Failure unknown_option(std::string_view name) {
  std::vector<std::string> names;
  for (const auto table : tables) {
    for (const OptionKind& kind : table) names.emplace_back(kind.name);
  }
  const auto close = nearest(name, names);
  return fail(ErrorCode::Invalid, quote(formatted("--{}", name)) + " is not an option of sbatch",
              close ? formatted("did you mean --{}?", *close)
                    : "remove it, or disable the line by writing ##SBATCH");
}

}  // namespace

bool OptionKind::concerns_command() const {
  return why_idle == why::command;
}

std::vector<OptionKind> all_options() {
  std::vector<OptionKind> all;
  for (const auto table : tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

Result<const OptionKind*> find_long_option(std::string_view name) {
  name = without_alias(name);
  for (const auto table : tables) {
    for (const OptionKind& kind : table) {
      if (kind.name == name) return &kind;
    }
  }
  for (const auto table : tables) {
    const OptionKind* match = nullptr;
    std::vector<std::string> matches;
    for (const OptionKind& kind : table) {
      if (name.empty() || !kind.name.starts_with(name)) continue;
      match = &kind;
      matches.push_back(formatted("--{}", kind.name));
    }
    if (matches.size() == 1) return match;
    if (matches.empty()) continue;
    return fail(ErrorCode::Invalid, formatted("--{} is ambiguous", name),
                "write one of " + join(matches, ", "));
  }
  return unknown_option(name);
}

bool is_unknown_option(std::string_view name) {
  return std::ranges::none_of(all_options(), [&](const OptionKind& kind) {
    return kind.name.starts_with(without_alias(name));
  });
}

Result<const OptionKind*> find_short_option(char letter) {
  for (const OptionKind& kind : classic_options) {
    if (kind.letter == letter && letter != 0) return &kind;
  }
  return fail(ErrorCode::Invalid, quote(formatted("-{}", letter)) + " is not an option of sbatch",
              "a long option begins with two hyphens, as in --time=10");
}

}  // namespace drover::formats::sbatch
