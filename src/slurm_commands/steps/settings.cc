#include "slurm_commands/steps/settings.h"

#include <algorithm>

#include "base/text.h"
#include "formats/sbatch/values.h"
#include "model/host_list.h"
#include "os/file.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

namespace sbatch = formats::sbatch;

Result<std::optional<int>> count_in(const sbatch::Options& options, std::string_view name) {
  const auto count = TRY(options.read(name, sbatch::parse_count));
  return count ? std::optional(static_cast<int>(count->value)) : std::nullopt;
}

Result<std::optional<int>> number_in(const Arguments& given, std::string_view name) {
  const auto text = given.value(name);
  if (!text) return std::nullopt;
  const auto number = parse_integer(*text);
  if (number >= 0 && number <= sbatch::largest_count) return static_cast<int>(*number);
  return bad_value(name, *text, "give a whole number");
}

Result<std::optional<int>> gpus_in(const sbatch::Options& options, std::string_view name,
                                   Result<sbatch::GenericResources> (*parse)(std::string_view)) {
  const auto asked = TRY(options.read(name, parse));
  if (!asked) return std::nullopt;
  if (!asked->value.others.empty()) {
    return fail(asked->option->blame(
        {.message = formatted("the job has no {}", quote(asked->value.others[0])),
         .hint = "only GPUs are counted"}));
  }
  return static_cast<int>(std::min(asked->value.gpus, sbatch::largest_count));
}

/// A list, or a file of them if it has a slash.
Result<std::vector<std::string>> hosts_in(const Arguments& given, std::string_view name) {
  std::string list = given.value(name).value_or("");
  if (list.find('/') != std::string::npos) {
    std::vector<std::string> lines;
    const std::string text = TRY(os::read_file(list));
    for (const std::string_view line : split(text, '\n')) {
      const std::string_view names = trim(line.substr(0, line.find('#')));
      if (!names.empty()) lines.emplace_back(names);
    }
    list = join(lines, ",");
  }
  return list.empty() ? std::vector<std::string>{} : expand_host_list(list);
}

Result<> read_spread(const Arguments& given, StepRequest& request) {
  const auto text = given.value("distribution");
  if (!text) return {};
  // What follows concerns sockets and cores.
  const auto parts = split(std::string_view(*text).substr(0, text->find_first_of(":,")), '=');
  const auto spread = parse_enum<Spread>(parts[0] == "*" ? "block" : parts[0]);
  const auto size = parse_integer(parts.size() == 2 ? parts[1] : "");
  if (!spread || (*spread == Spread::plane ? size < 1 || size > INT16_MAX : parts.size() > 1)) {
    return bad_value("distribution", *text, "write block, cyclic, plane=N or arbitrary");
  }
  request.spread = *spread;
  request.plane_size = static_cast<int>(size.value_or(1));
  return {};
}

Result<> read_size(const sbatch::Options& options, const Arguments& typed, Settings& settings) {
  StepRequest& request = settings.booking.request;
  if (const auto nodes = TRY(options.read("nodes", sbatch::parse_nodes))) {
    request.nodes = static_cast<int>(nodes->value.least);
    request.most_nodes = static_cast<int>(nodes->value.most);
  }
  request.tasks = TRY(count_in(options, "ntasks"));
  request.tasks_per_node = TRY(count_in(options, "ntasks-per-node"));
  request.cpus_per_task = TRY(count_in(options, "cpus-per-task"));
  request.required = TRY(hosts_in(settings.given, "nodelist"));
  request.excluded = TRY(hosts_in(settings.given, "exclude"));
  request.first_node = TRY(number_in(settings.given, "relative")).value_or(0);
  request.overcommit = settings.given.has("overcommit");
  request.overlap = settings.given.has("overlap");
  TRY(read_spread(settings.given, request));
  if (request.spread == Spread::arbitrary) {
    request.nodes = request.most_nodes = request.tasks_per_node = std::nullopt;
    if (!typed.has("ntasks")) request.tasks.reset();
  }

  if (request.tasks && request.tasks < request.nodes) {
    settings.remarks.push_back(
        formatted("can't run {0} processes on {1} nodes, setting nnodes to {0}", *request.tasks,
                  *request.nodes));
    request.nodes = request.most_nodes = request.tasks;
  }
  if (request.tasks && request.most_nodes && request.tasks_per_node &&
      request.tasks > request.tasks_per_node && request.nodes == request.most_nodes &&
      *request.tasks != std::int64_t{*request.most_nodes} * *request.tasks_per_node) {
    settings.remarks.push_back(formatted(
        "can't honor --ntasks-per-node set to {} which doesn't match the requested tasks {} with "
        "the number of requested nodes {}. Ignoring --ntasks-per-node.",
        *request.tasks_per_node, *request.tasks, *request.most_nodes));
    request.tasks_per_node.reset();
  }
  return {};
}

Result<> read_gpus(const sbatch::Options& options, const Environment& job, Settings& settings) {
  StepRequest& request = settings.booking.request;
  request.gpus = TRY(gpus_in(options, "gpus", sbatch::parse_gpus));
  request.gpus_per_node = std::max(TRY(gpus_in(options, "gpus-per-node", sbatch::parse_gpus)),
                                   TRY(gpus_in(options, "gres", sbatch::parse_gres)));
  request.gpus_per_task = TRY(gpus_in(options, "gpus-per-task", sbatch::parse_gpus));
  if (const auto each = TRY(options.read("tres-per-task", sbatch::parse_tres))) {
    const auto [gpus, cpus] = std::pair(each->value.gpus, each->value.cpus);
    if (gpus > 0) request.gpus_per_task = static_cast<int>(std::min(gpus, sbatch::largest_count));
    if (cpus > 0) request.cpus_per_task = static_cast<int>(std::min(cpus, sbatch::largest_count));
  }
  if (request.gpus_per_task)
    settings.gpu_binding = GpuBinding::gpus_per_task(*request.gpus_per_task);
  if (const auto sharing = TRY(count_in(options, "ntasks-per-gpu"))) {
    settings.gpu_binding = GpuBinding::tasks_per_gpu(*sharing);
    const std::int64_t each =
        request.gpus_per_node.value_or(number_of(job, "SLURM_GPUS_ON_NODE").value_or(0));
    const std::int64_t gpus = request.gpus ? *request.gpus : each * request.nodes.value_or(1);
    if (!request.tasks && gpus > 0) {
      request.tasks = static_cast<int>(std::min(gpus * *sharing, sbatch::largest_count));
    }
  }
  if (const auto text = settings.given.value("gpu-bind")) {
    settings.gpu_binding = TRY(GpuBinding::parse(*text));
  }
  return {};
}

Result<Mpi> read_mpi(const Arguments& given) {
  const auto type = given.value("mpi");
  if (!type || type == "pmi2") return Mpi::pmix_if_present;
  if (type == "none") return Mpi::none;
  if (type == "pmix" || (type->starts_with("pmix_v") && parse_integer(type->substr(6)))) {
    return Mpi::pmix;
  }
  return fail(ErrorCode::Invalid,
              formatted("Invalid MPI type '{}', --mpi=list for acceptable types", *type));
}

Result<> read_conduct(const sbatch::Options& options, Settings& settings) {
  const Arguments& given = settings.given;
  const auto limit = TRY(options.read("time", sbatch::parse_time_limit));
  if (limit && limit->value > 0s) settings.time_limit = limit->value;
  if (const auto seconds = TRY(number_in(given, "wait")); seconds > 0) {
    settings.wait_after_first = *seconds * 1s;
  }
  settings.ends_on_failure =
      given.has("kill-on-bad-exit") && TRY(number_in(given, "kill-on-bad-exit")) != 0;
  settings.patience = TRY(patience_of(given));
  const std::string mode = to_lower(given.value("open-mode").value_or("t"));
  settings.appends = mode.starts_with('a');
  if (!settings.appends && !mode.starts_with('t')) {
    return bad_value("open-mode", mode, "write append or truncate");
  }
  settings.mpi = TRY(read_mpi(given));
  return {};
}

/// A step has all of its nodes' GPUs unless it says otherwise, so the job's counts add nothing.
Environment without_gpus_of_job(Environment variables, const Arguments& typed,
                                const Environment& job) {
  const bool names_own = typed.has("gpus") || typed.has("gpus-per-node") || typed.has("gres") ||
                         typed.has("gpus-per-task");
  for (const char* name : {"SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GRES"}) {
    if (names_own || text_of(variables, name) == text_of(job, name)) variables.erase(name);
  }
  if (typed.value("gres") == "none") variables.erase("SLURM_GPUS_PER_TASK");
  return variables;
}

}  // namespace

Result<Settings> read_settings(const Arguments& typed, const Environment& variables,
                               const Environment& job) {
  Settings settings{
      .given = with_variables("srun", typed, without_gpus_of_job(variables, typed, job), false)};
  const sbatch::Options options = TRY(job_options(settings.given));
  TRY(read_size(options, typed, settings));
  TRY(read_gpus(options, job, settings));
  TRY(read_conduct(options, settings));
  StepRequest& request = settings.booking.request;
  settings.is_exact =
      request.cpus_per_task || settings.given.has("exact") || settings.given.has("exclusive");
  if (!settings.is_exact) {
    request.usual_cpus_per_task = static_cast<int>(
        std::clamp<std::int64_t>(number_of(job, "SLURM_CPUS_PER_TASK").value_or(1), 1, INT32_MAX));
  }
  const std::string& program = typed.operands.at(0);
  settings.booking.name = typed.value("job-name").value_or(program.substr(program.rfind('/') + 1));
  return settings;
}

}  // namespace drover::slurm_commands::steps
