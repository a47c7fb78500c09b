#include "model/slurm_job.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "model/gang.h"
#include "model/host_list.h"
#include "model/run_ids.h"

namespace drover {
namespace {

/// What Slurm writes for %a outside an array.
constexpr std::int64_t no_array_index = 4294967294;
constexpr std::int64_t widest_number = 10;

/// Settings for Slurm's commands, which say nothing about any one job.
constexpr std::string_view settings[] = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT",
                                         "SLURM_MPI_TYPE", "SLURM_TIME_FORMAT"};

const BatchOptions& options_of(const WorkloadSpec& spec) {
  static const BatchOptions none;
  return spec.batch ? *spec.batch : none;
}

std::int64_t rounded_up(Milli amount) {
  return (amount.count + 999) / 1000;
}

void set_identity(const SlurmJob& job, Environment& env) {
  const WorkloadSpec& spec = job.spec;
  env["SLURM_JOB_ID"] = env["SLURM_JOBID"] = std::to_string(job_id_of(job));
  env["SLURM_JOB_NAME"] = spec.name;
  env["SLURM_JOB_USER"] = job.user;
  env["SLURM_JOB_UID"] = std::to_string(job.uid);
  env["SLURM_JOB_GID"] = std::to_string(job.gid);
  env["SLURM_JOB_ACCOUNT"] = spec.project;
  env["SLURM_JOB_PARTITION"] = spec.queue;
  env["SLURM_JOB_QOS"] = "normal";
  env["SLURM_CLUSTER_NAME"] = "drover";
  env["SLURM_SUBMIT_DIR"] = spec.origin.directory.empty() ? job.work_dir : spec.origin.directory;
  env["SLURM_SUBMIT_HOST"] = spec.origin.host.empty() ? job.placement.node : spec.origin.host;
  if (job.attempt > 1) env["SLURM_RESTART_COUNT"] = std::to_string(job.attempt - 1);
  env["ENVIRONMENT"] = "BATCH";
  env.try_emplace("TMPDIR", "/tmp");
}

std::vector<SlurmNode> nodes_of(const SlurmJob& job) {
  if (!job.nodes.empty()) return job.nodes;
  return {{job.placement.node, job.placement.resources.cpus, std::ssize(job.placement.gpus)}};
}

/// 0 for a launcher that is not among the nodes.
std::int64_t node_number_of(const SlurmJob& job) {
  const auto own = std::ranges::find(job.nodes, job.placement.node, &SlurmNode::name);
  return own == job.nodes.end() ? 0 : own - job.nodes.begin();
}

void set_nodes(const SlurmJob& job, Environment& env) {
  std::vector<std::string> names;
  std::vector<std::int64_t> cpus;
  std::vector<std::int64_t> gpus;
  for (const SlurmNode& node : nodes_of(job)) {
    names.push_back(node.name);
    gpus.push_back(node.gpus);
    cpus.push_back(std::max<std::int64_t>(1, rounded_up(node.cpus)));
  }
  for (const char* name : {"SLURMD_NODENAME", "SLURM_TOPOLOGY_ADDR", "HOSTNAME"}) {
    env[name] = job.placement.node;
  }
  for (const char* name : {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_GTIDS", "SLURM_PRIO_PROCESS"}) {
    env[name] = "0";
  }
  env["SLURM_NODEID"] = std::to_string(node_number_of(job));
  env["SLURM_JOB_NODELIST"] = env["SLURM_NODELIST"] = compress_host_list(names);
  env["SLURM_JOB_NUM_NODES"] = env["SLURM_NNODES"] = std::to_string(names.size());
  env["DROVER_JOB_GPUS_PER_NODE"] = compress_counts(gpus);  // For srun: Slurm has no such list.
  env["SLURM_JOB_CPUS_PER_NODE"] = compress_counts(cpus);
  env["SLURM_CPUS_ON_NODE"] =
      std::to_string(std::max<std::int64_t>(1, rounded_up(job.placement.resources.cpus)));
  env["SLURM_NODE_ALIASES"] = "(null)";
  env["SLURM_TOPOLOGY_ADDR_PATTERN"] = "node";
}

/// For each node. Tasks are spread evenly, unless a count per node fills the first ones.
std::vector<std::int64_t> task_counts_of(const SlurmJob& job) {
  const BatchOptions& batch = options_of(job.spec);
  const std::vector<SlurmNode> nodes = nodes_of(job);
  std::int64_t nodes_left = std::ssize(nodes);
  std::int64_t left = batch.ntasks ? *batch.ntasks : nodes_left * batch.ntasks_per_node.value_or(1);
  std::vector<std::int64_t> counts;
  counts.reserve(nodes.size());
  for (const SlurmNode& node : nodes) {
    const std::int64_t even = (left + nodes_left - 1) / nodes_left;
    const std::int64_t wanted = std::max<std::int64_t>(even, batch.ntasks_per_node.value_or(0));
    const std::int64_t count = std::max<std::int64_t>(1, std::min(wanted, left - --nodes_left));
    counts.push_back(node.tasks.value_or(count));
    left -= count;
  }
  return counts;
}

/// Nothing unless the job names it. A flag may have changed the CPUs since it did.
std::optional<std::int64_t> cpus_per_task_of(const WorkloadSpec& spec, std::int64_t tasks) {
  const BatchOptions& batch = options_of(spec);
  if (!batch.cpus_per_task) return std::nullopt;
  const bool is_fixed = !spec.resources.cpus || batch.variables.contains("SLURM_CPUS_PER_TASK");
  return std::max<std::int64_t>(
      1, is_fixed ? *batch.cpus_per_task : rounded_up(*spec.resources.cpus) / tasks);
}

void set_tasks(const SlurmJob& job, Environment& env) {
  const BatchOptions& batch = options_of(job.spec);
  const std::vector<SlurmNode> nodes = nodes_of(job);
  std::vector<std::int64_t> counts = task_counts_of(job);
  const std::optional<std::int64_t> cpus_per_task = cpus_per_task_of(job.spec, counts[0]);
  if (batch.ntasks || batch.ntasks_per_node || nodes[0].tasks) {
    env["SLURM_NTASKS"] = env["SLURM_NPROCS"] =
        std::to_string(std::reduce(counts.begin(), counts.end()));
  } else {
    // As many as there is room for: mpirun takes these for its slots.
    std::ranges::transform(nodes, counts.begin(), [&](const SlurmNode& node) {
      return std::max<std::int64_t>(1, rounded_up(node.cpus) / cpus_per_task.value_or(1));
    });
  }
  if (batch.ntasks_per_node) env["SLURM_NTASKS_PER_NODE"] = std::to_string(*batch.ntasks_per_node);
  env["SLURM_TASKS_PER_NODE"] = compress_counts(counts);
  if (cpus_per_task) env["SLURM_CPUS_PER_TASK"] = std::to_string(*cpus_per_task);
}

/// For each node, the GPUs of a step that names none. An exclusive job holds every GPU, but its
/// steps get those that it asked for.
std::vector<std::int64_t> usual_gpus_of(const SlurmJob& job) {
  const std::vector<SlurmNode> nodes = nodes_of(job);
  std::vector<std::int64_t> counts(nodes.size());
  std::ranges::transform(nodes, counts.begin(), &SlurmNode::gpus);
  if (!job.spec.batch || !job.spec.resources.exclusive) return counts;
  // From the end, since a launcher comes first and is no node.
  const std::vector<Member> members = members_of(job.spec);
  auto member = members.rbegin();
  for (auto count = counts.rbegin(); count != counts.rend() && member != members.rend(); ++count) {
    const std::int64_t asked = (member++)->resources.slice().cards;
    if (asked > 0) *count = std::min(*count, asked);
  }
  return counts;
}

void set_memory(const WorkloadSpec& spec, Environment& env) {
  if (!spec.resources.memory) return;
  const std::int64_t memory = spec.resources.memory->count / mebibytes(1).count;
  const std::int64_t cpus = std::max<std::int64_t>(1, rounded_up(spec.resources.counted().cpus));
  if (memory % cpus == 0 && options_of(spec).memory_per_cpu_mi_b == memory / cpus) {
    env["SLURM_MEM_PER_CPU"] = std::to_string(memory / cpus);
  } else if (!options_of(spec).variables.contains("SLURM_MEM_PER_GPU")) {
    env["SLURM_MEM_PER_NODE"] = std::to_string(memory);
  }
}

void set_gpus(const SlurmJob& job, Environment& env) {
  std::vector<std::string> numbers;
  numbers.reserve(job.placement.gpus.size());
  for (const int gpu : job.placement.gpus) numbers.push_back(std::to_string(gpu));
  const std::string count = std::to_string(numbers.size());
  env["DROVER_JOB_GPUS_PER_STEP"] = compress_counts(usual_gpus_of(job));
  if (!numbers.empty()) {
    env["SLURM_JOB_GPUS"] = join(numbers, ",");
    env["SLURM_GPUS_ON_NODE"] = count;
  }
  // These repeat an option, such as "a100:2", unless a flag has changed the count since.
  for (const char* name : {"SLURM_GPUS", "SLURM_GPUS_PER_NODE"}) {
    const auto given = env.find(name);
    if (given == env.end() || job.spec.resources.exclusive || job.nodes.size() > 1) continue;
    if (split(given->second, ':').back() != count) given->second = count;
  }
}

/// Without its domain, unless it is an address.
std::string short_host_name(const std::string& name) {
  return name.starts_with("127.") ? name : name.substr(0, name.find('.'));
}

/// What a pattern's letter stands for; nothing if it is unknown.
std::optional<std::string> replacement(char letter, std::int64_t width,
                                       const FileNameFacts& facts) {
  const auto padded = [&](std::int64_t number) { return formatted("{:0{}}", number, width); };
  const std::int64_t index = facts.index.value_or(no_array_index);
  switch (letter) {
    case 'j': return padded(facts.job);
    case 'J': return padded(facts.job) + (facts.step ? formatted(".{}", *facts.step) : "");
    case 'A': return padded(facts.array_job);
    case 'a': return padded(index);
    case 'b': return padded(index % 10);
    case 'r': return padded(facts.restarts);
    case 'n': return padded(facts.node_number);
    case 't': return padded(facts.task);
    case 's': return facts.step ? padded(*facts.step) : "batch";
    case 'N': return short_host_name(facts.node);
    case 'u': return facts.user;
    case 'x': return facts.job_name;
    case '%': return "%";
    default: return std::nullopt;
  }
}

std::string without_backslashes(std::string_view pattern) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\\') ++at;
    name += pattern.substr(at, 1);
  }
  return name;
}

}  // namespace

std::int64_t job_id_of(const SlurmJob& job) {
  if (job.run_id > 0) return job.run_id;
  return RunIds{job.id, job.spec.array ? job.spec.array->size() : 1}.id_at(job.position);
}

void remove_inherited_slurm_variables(const WorkloadSpec& spec, Environment& env) {
  std::erase_if(env, [&](const auto& variable) {
    const std::string& name = variable.first;
    return (name.starts_with("SLURM_") || name.starts_with("SLURMD_")) &&
           std::ranges::count(settings, name) == 0 && !spec.env.contains(name);
  });
}

void set_slurm_array_variables(const SlurmJob& job, Environment& env) {
  const Array& array = *job.spec.array;
  env["SLURM_ARRAY_JOB_ID"] = std::to_string(job.id);
  env["SLURM_ARRAY_TASK_ID"] = std::to_string(array.index_at(job.position));
  env["SLURM_ARRAY_TASK_COUNT"] = std::to_string(array.size());
  env["SLURM_ARRAY_TASK_MIN"] = std::to_string(array.index_at(0));
  env["SLURM_ARRAY_TASK_MAX"] = std::to_string(array.index_at(array.size() - 1));
  env["SLURM_ARRAY_TASK_STEP"] = std::to_string(array.step());
}

void set_slurm_variables(const SlurmJob& job, Environment& env) {
  remove_inherited_slurm_variables(job.spec, env);
  set_identity(job, env);
  set_nodes(job, env);
  set_tasks(job, env);
  set_memory(job.spec, env);
  for (const auto& [name, value] : options_of(job.spec).variables) env[name] = value;
  set_gpus(job, env);
  if (job.spec.array) set_slurm_array_variables(job, env);
}

std::string expand_file_pattern(std::string_view pattern, const SlurmJob& job) {
  FileNameFacts facts{.job = job_id_of(job),
                      .array_job = job.id,
                      .restarts = job.attempt - 1,
                      .node_number = node_number_of(job),
                      .task = node_number_of(job),
                      .node = job.placement.node,
                      .user = job.user,
                      .job_name = job.spec.name};
  if (job.spec.array) facts.index = job.spec.array->index_at(job.position);
  return expand_file_pattern(pattern, facts);
}

std::string expand_file_pattern(std::string_view pattern, const FileNameFacts& facts) {
  if (pattern.find('\\') != std::string_view::npos) return without_backslashes(pattern);
  std::string name;
  for (;;) {
    const auto percent = pattern.find('%');
    const auto letter = percent == std::string_view::npos
                            ? percent
                            : pattern.find_first_not_of("0123456789", percent + 1);
    if (letter == std::string_view::npos) return name.append(pattern);
    const auto digits = pattern.substr(percent + 1, letter - percent - 1);
    const std::int64_t width = digits.empty() ? 1 : parse_integer(digits).value_or(widest_number);
    const auto text =
        replacement(pattern[letter], std::clamp<std::int64_t>(width, 1, widest_number), facts);
    name += pattern.substr(0, text ? percent : letter + 1);
    name += text.value_or("");
    pattern.remove_prefix(letter + 1);
  }
}

}  // namespace drover
