#include "slurm_commands/steps/plan.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "formats/sbatch/to_spec.h"
#include "model/host_list.h"
#include "model/slurm_job.h"
#include "os/file.h"
#include "os/terminal.h"
#include "slurm_commands/steps/multi_prog.h"
#include "slurm_commands/steps/soft_limits.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands::steps {
namespace {

constexpr const char* nowhere = "/dev/null";

/// Options that tasks see as variables, and so hand down to the steps that they start.
constexpr std::pair<const char*, std::string_view> repeated_options[] = {
    {"SLURM_CPUS_PER_TASK", "cpus-per-task"},
    {"SLURM_DISTRIBUTION", "distribution"},
    {"SLURM_GPUS_PER_TASK", "gpus-per-task"},
    {"SLURM_JOB_NAME", "job-name"},
    {"SLURM_MPI_TYPE", "mpi"}};

/// Where one standard stream of the tasks goes.
struct Route {
  enum class To : std::uint8_t { srun, one_task, own_files };
  To to = To::srun;
  std::string name;  ///< A pattern; empty for srun's own stream.
  std::int64_t task = 0;
};

Route route_for(const std::string& value, const FileNameFacts& facts, std::size_t tasks) {
  const std::string word = to_lower(value);
  if (word.empty() || word == "all" || word == "-") return Route{};
  if (word == "none") return Route{Route::To::own_files, nowhere};
  if (const auto task = parse_integer(word); task >= 0 && task < static_cast<std::int64_t>(tasks)) {
    return Route{.to = Route::To::one_task, .task = *task};
  }
  FileNameFacts other = facts;
  other.task = other.node_number = 1;
  other.node = "other";
  const std::string name = expand_file_pattern(value, facts);
  if (name == expand_file_pattern(value, other)) return Route{Route::To::srun, name};
  return Route{Route::To::own_files, value};
}

std::string file_of_task(const Route& route, const FileNameFacts& facts) {
  if (route.to == Route::To::own_files) return expand_file_pattern(route.name, facts);
  return route.to == Route::To::one_task && route.task != facts.task ? nowhere : "";
}

FileNameFacts facts_of(const Environment& job, std::int64_t step) {
  const std::int64_t id = number_of(job, "SLURM_JOB_ID").value_or(0);
  return {.job = id,
          .array_job = number_of(job, "SLURM_ARRAY_JOB_ID").value_or(id),
          .index = number_of(job, "SLURM_ARRAY_TASK_ID"),
          .restarts = number_of(job, "SLURM_RESTART_COUNT").value_or(0),
          .step = step,
          .user = text_of(job, "SLURM_JOB_USER"),
          .job_name = text_of(job, "SLURM_JOB_NAME")};
}

/// Another machine's variables would mean nothing in the job, so only those named are taken along.
Result<> pass_variables(const Arguments& given, const Environment& variables, bool is_near,
                        Launch& launch) {
  const std::string list = given.value("export").value_or("ALL");
  formats::sbatch::Options options;
  TRY(options.add("export", list, 0));
  formats::SpecFile file;
  formats::sbatch::apply_export(options, variables, file);
  Environment& passed = launch.variables = std::move(file.spec.origin.env);
  launch.inherits_variables = !is_near && std::ranges::count(comma_list(to_lower(list)), "all") > 0;
  if (launch.inherits_variables) {
    std::erase_if(passed, [](const auto& each) { return !each.first.starts_with("SLURM_"); });
  }
  for (const auto& [name, value] : file.spec.env) passed[name] = value;
  return {};
}

void set_step_variables(const Settings& settings, const Grant& grant, Launch& launch) {
  const Layout& layout = grant.layout;
  Environment& variables = launch.variables;
  std::vector<std::string> names;
  std::vector<std::int64_t> counts;
  for (const Holding& node : layout.nodes) {
    counts.push_back(std::ssize(layout.tasks_on(names.size())));
    names.push_back(node.node);
  }
  const std::string nodes = std::to_string(names.size());
  const std::string tasks = std::to_string(layout.node_of_task.size());
  variables["SLURM_STEP_ID"] = variables["SLURM_STEPID"] = std::to_string(grant.step);
  variables["SLURM_STEP_NODELIST"] = compress_host_list(names);
  variables["SLURM_STEP_NUM_NODES"] = nodes;
  variables["SLURM_STEP_NUM_TASKS"] = tasks;
  variables["SLURM_STEP_TASKS_PER_NODE"] = compress_counts(counts);
  if (!settings.given.has("preserve-env")) {
    variables["SLURM_NNODES"] = nodes;
    variables["SLURM_NTASKS"] = variables["SLURM_NPROCS"] = tasks;
    variables["SLURM_TASKS_PER_NODE"] = compress_counts(counts);
  }
  variables["SLURM_LAUNCH_NODE_IPADDR"] = variables["SLURM_SRUN_COMM_HOST"] = "127.0.0.1";
  variables["SLURM_UMASK"] = formatted("{:04o}", launch.umask);
  variables["SLURM_JOB_CPUS_PER_NODE_PACK_GROUP_0"] = text_of(variables, "SLURM_JOB_CPUS_PER_NODE");
  variables["SLURM_PRIO_PROCESS"] = "0";
  variables["SRUN_DEBUG"] = "3";
  if (layout.node_of_task.size() > names.size()) variables["SLURM_DISTRIBUTION"] = "block";
  for (const auto& [variable, name] : repeated_options) {
    if (const auto value = settings.given.value(name)) variables[variable] = *value;
  }
  if (settings.given.has("label")) variables["SLURM_LABELIO"] = "1";
  if (settings.given.has("overcommit")) variables["SLURM_OVERCOMMIT"] = "1";
  if (settings.given.has("unbuffered")) variables["SLURM_UNBUFFEREDIO"] = "1";
}

Result<Launch> common_launch(const Settings& settings, const Grant& grant, const Job& job,
                             const Environment& variables) {
  const Arguments& given = settings.given;
  const mode_t mask = ::umask(0);
  ::umask(mask);
  Launch launch{.step = formatted("{}.{}", job.id(), grant.step),
                .layout = grant.layout,
                .directory = given.value("chdir").value_or(""),
                .umask = static_cast<int>(mask),
                .unbuffered = given.has("unbuffered"),
                .append = settings.appends,
                .mpi = settings.mpi};
  if (job.is_near()) {
    launch.directory = TRY(formats::absolute_path(launch.directory));
    launch.soft_limits = soft_limits();
  }
  if (given.has("label")) {
    launch.label_width =
        static_cast<int>(std::to_string(grant.layout.node_of_task.size() - 1).size());
  }
  TRY(pass_variables(given, variables, job.is_near(), launch));
  if (given.has("chdir") && job.is_near() && launch.variables.contains("PWD")) {
    launch.variables["PWD"] = launch.directory;
  }
  if (given.has("pty")) {
    launch.terminal = os::terminal_size();
    if (variables.contains("TERM")) launch.variables["TERM"] = text_of(variables, "TERM");
  }
  set_step_variables(settings, grant, launch);
  return launch;
}

Result<std::vector<Words>> commands_of(const Arguments& given, std::size_t tasks) {
  if (!given.has("multi-prog")) return std::vector(tasks, given.operands);
  const std::string& path = given.operands[0];
  auto commands = read_multi_prog(TRY(os::read_file(path)), tasks);
  if (!commands) {
    commands.error().file = path;
    return commands;
  }
  for (Words& command : *commands) {
    command.insert(command.end(), given.operands.begin() + 1, given.operands.end());
  }
  return commands;
}

TaskPlan plan_task(const Settings& settings, const Job& job, const Launch& launch,
                   const std::vector<int>& ranks, std::size_t local) {
  const Holding& node = launch.layout.nodes[static_cast<std::size_t>(launch.node)];
  const JobNode& whole = *std::ranges::find(job.nodes(), node.node, &JobNode::name);
  TaskPlan task{.rank = ranks[local]};
  task.variables = {
      {"SLURM_PROCID", std::to_string(task.rank)},
      {"SLURM_LOCALID", std::to_string(local)},
      {"SLURM_NODEID", std::to_string(launch.node)},
      {"SLURM_GTIDS", with_commas(ranks)},
      {"SLURM_CPUS_ON_NODE", std::to_string(settings.is_exact ? node.cpus : whole.cpus)}};
  std::vector<int> gpus = settings.gpu_binding.choose(node.gpus, local);
  if (std::ssize(gpus) != whole.gpus) task.gpus = std::move(gpus);
  return task;
}

}  // namespace

Result<Plan> plan_step(const Settings& settings, const Grant& grant, const Job& job,
                       const Environment& variables) {
  const Arguments& given = settings.given;
  const Launch common = TRY(common_launch(settings, grant, job, variables));
  const std::size_t tasks = grant.layout.node_of_task.size();
  std::vector<Words> commands = TRY(commands_of(given, tasks));

  FileNameFacts facts = facts_of(job.variables(), grant.step);
  const auto route = [&](const std::optional<std::string>& value) {
    return route_for(given.has("pty") ? "0" : value.value_or(""), facts, tasks);
  };
  const Route input = route(given.value("input"));
  const Route output = route(given.value("output"));
  const Route error = route(given.value(given.has("error") ? "error" : "output"));
  const auto shared = [](const Route& each) { return each.to == Route::To::srun ? each.name : ""; };
  Plan plan{common.step, grant.layout, {}, shared(input), shared(output), shared(error)};

  plan.launches.reserve(grant.layout.nodes.size());
  for (std::size_t node = 0; node < grant.layout.nodes.size(); ++node) {
    Launch& launch = plan.launches.emplace_back(common);
    facts.node_number = launch.node = static_cast<int>(node);
    facts.node = grant.layout.nodes[node].node;
    const std::vector<int> ranks = grant.layout.tasks_on(node);
    for (std::size_t local = 0; local < ranks.size(); ++local) {
      TaskPlan task = plan_task(settings, job, launch, ranks, local);
      facts.task = task.rank;
      task.arguments = std::move(commands[static_cast<std::size_t>(task.rank)]);
      task.input = file_of_task(input, facts);
      task.output = file_of_task(output, facts);
      task.error = file_of_task(error, facts);
      launch.tasks.push_back(std::move(task));
    }
  }
  return plan;
}

}  // namespace drover::slurm_commands::steps
