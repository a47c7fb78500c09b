#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "formats/sbatch/to_spec.h"
#include "formats/sbatch/values.h"
#include "model/host_list.h"

namespace drover::formats::sbatch {
namespace {

using Count = std::optional<Given<std::int64_t>>;

/// The options that size a job, each as it was given.
struct Request {
  std::optional<Given<NodeRange>> nodes;
  Count listed_nodes;
  Count tasks, tasks_per_node, tasks_per_gpu;
  Count cpus_per_task, cpus_per_gpu, least_cpus;
  Count gpus, gpus_per_node, gpus_per_socket, gpus_per_task;
  Count memory, memory_per_cpu, memory_per_gpu;
  bool overcommit = false;
};

std::int64_t value_or(const Count& count, std::int64_t otherwise) {
  return count ? count->value : otherwise;
}

Count times(const Count& count, std::int64_t factor) {
  return count ? Count({count->value * factor, count->option}) : std::nullopt;
}

/// Rounded up.
Count divided(const Count& count, std::int64_t divisor) {
  return count ? Count({(count->value + divisor - 1) / divisor, count->option}) : std::nullopt;
}

Count largest(std::initializer_list<Count> counts) {
  Count best;
  for (const Count& count : counts) {
    if (count && (!best || count->value > best->value)) best = count;
  }
  return best;
}

template <class T>
void copy_value(const Count& count, std::optional<T>& target) {
  if (count) target = static_cast<T>(count->value);
}

Result<> check_at_most(const Count& count, std::int64_t most, std::string_view what) {
  if (value_or(count, 0) <= most) return {};
  return fail(
      count->option->blame({.code = ErrorCode::TooLarge,
                            .message = formatted("it comes to more {} than any node has", what),
                            .hint = "ask for less"}));
}

Count gpus_of(const std::optional<Given<GenericResources>>& given, SpecFile& file) {
  if (!given) return std::nullopt;
  for (const std::string& type : given->value.gpu_types) {
    warn_locally(file, *given->option,
                 formatted("the GPU type {} has no effect here: the job gets any GPU", quote(type)),
                 "to choose a kind of GPU, name its pool with drover submit --pool");
  }
  for (const std::string& other : given->value.others) {
    warn_locally(file, *given->option, quote(other) + " has no effect here: only GPUs are counted");
  }
  return given->value.gpus > 0 ? Count({given->value.gpus, given->option}) : std::nullopt;
}

Result<> read_gpu_options(const Options& options, Request& request, SpecFile& file) {
  const auto gres = gpus_of(TRY(options.read("gres", parse_gres)), file);
  const auto per_node = gpus_of(TRY(options.read("gpus-per-node", parse_gpus)), file);
  request.gpus_per_node = largest({per_node, gres});
  request.gpus = gpus_of(TRY(options.read("gpus", parse_gpus)), file);
  request.gpus_per_socket = gpus_of(TRY(options.read("gpus-per-socket", parse_gpus)), file);
  if (request.gpus_per_socket) {
    warn_locally(file, *request.gpus_per_socket->option, "a node counts as one socket here");
  }
  const auto tres = TRY(options.read("tres-per-task", parse_tres));
  const auto per_task = gpus_of(TRY(options.read("gpus-per-task", parse_gpus)), file);
  request.gpus_per_task = largest({per_task, gpus_of(tres, file)});
  if (tres && tres->value.cpus > 0 && !request.cpus_per_task) {
    request.cpus_per_task = {tres->value.cpus, tres->option};
  }
  return {};
}

Result<> read_memory_options(const Options& options, Request& request) {
  request.memory = TRY(options.read("mem", parse_memory));
  request.memory_per_cpu = TRY(options.read("mem-per-cpu", parse_memory));
  request.memory_per_gpu = TRY(options.read("mem-per-gpu", parse_memory));
  std::vector<const Option*> given;
  for (const Count& count : {request.memory, request.memory_per_cpu, request.memory_per_gpu}) {
    if (count) given.push_back(count->option);
  }
  if (given.size() < 2) return {};
  std::ranges::sort(given);
  return fail(given[1]->blame(
      {.message = formatted("it cannot be given together with --{}", given[0]->kind->name),
       .hint = "keep one of --mem, --mem-per-cpu and --mem-per-gpu"}));
}

Result<Request> read_request(const Options& options, SpecFile& file) {
  Request request;
  request.nodes = TRY(options.read("nodes", parse_nodes));
  if (const auto listed = TRY(options.read("nodelist", expand_host_list))) {
    request.listed_nodes = {std::max<std::int64_t>(1, std::ssize(listed->value)), listed->option};
  }
  request.tasks = TRY(options.read("ntasks", parse_count));
  request.tasks_per_node = TRY(options.read("ntasks-per-node", parse_count));
  request.tasks_per_gpu = TRY(options.read("ntasks-per-gpu", parse_count));
  request.cpus_per_task = TRY(options.read("cpus-per-task", parse_count));
  request.cpus_per_gpu = TRY(options.read("cpus-per-gpu", parse_count));
  request.least_cpus = TRY(options.read("mincpus", parse_count));
  request.overcommit = options.last("overcommit") != nullptr;
  TRY(read_gpu_options(options, request, file));
  TRY(read_memory_options(options, request));
  return request;
}

void record_as_given(const Request& request, BatchOptions& batch) {
  if (request.nodes) batch.nodes = static_cast<int>(request.nodes->value.least);
  copy_value(request.tasks, batch.ntasks);
  copy_value(request.tasks_per_node, batch.ntasks_per_node);
  copy_value(request.cpus_per_task, batch.cpus_per_task);
  copy_value(request.gpus_per_node, batch.gpus_per_node);
  copy_value(request.memory, batch.memory_per_node_mi_b);
  copy_value(request.memory_per_cpu, batch.memory_per_cpu_mi_b);
  if (request.memory_per_gpu) {
    batch.variables["SLURM_MEM_PER_GPU"] = std::to_string(request.memory_per_gpu->value);
  }
}

/// The fewest nodes that hold the job.
Count count_nodes(const Request& request, SpecFile& file) {
  const Count needed = largest(
      {request.tasks_per_node ? divided(request.tasks, request.tasks_per_node->value) : Count(),
       request.gpus_per_node ? divided(request.gpus, request.gpus_per_node->value) : Count()});
  if (!request.nodes) return largest({needed, request.listed_nodes});
  const auto [range, option] = *request.nodes;
  if (request.tasks && request.tasks->value < range.least) {
    const std::int64_t tasks = request.tasks->value;
    warn(file, *option,
         formatted("{} cannot use {} nodes, so the job gets {}", count_of(tasks, "task"),
                   range.least, tasks));
    return Count({tasks, option});
  }
  if (value_or(needed, 1) > range.most) {
    warn(file, *needed->option,
         formatted("at the count per node this needs {} nodes, so --nodes={} wins over that count",
                   needed->value, option->value));
  }
  return Count({std::clamp(value_or(needed, 1), range.least, range.most), option});
}

/// What one node holds.
struct Pod {
  Count tasks, gpus, cpus, memory;
};

/// The first nodes get what is over.
Count part_of(const Count& total, std::int64_t node, std::int64_t nodes) {
  if (!total) return std::nullopt;
  return Count({total->value / nodes + (node < total->value % nodes ? 1 : 0), total->option});
}

Count tasks_on(const Request& request, std::int64_t node, std::int64_t nodes) {
  if (!request.tasks) return request.tasks_per_node;
  if (!request.tasks_per_node) {
    return largest({part_of(request.tasks, node, nodes), Count({1, request.tasks->option})});
  }
  const std::int64_t most = request.tasks->value - (nodes - 1);
  return largest({divided(request.tasks, nodes),
                  Count({std::min(request.tasks_per_node->value, most), request.tasks->option})});
}

Result<Pod> size_pod(const Request& request, std::int64_t node, std::int64_t nodes) {
  Pod pod{.tasks = tasks_on(request, node, nodes)};
  // A task's GPUs are all on its node.
  const std::int64_t each = value_or(request.gpus_per_task, 1);
  pod.gpus = largest({request.gpus_per_node, request.gpus_per_socket,
                      times(part_of(divided(request.gpus, each), node, nodes), each)});
  if (request.gpus && pod.gpus->value == 0) {
    return fail(request.gpus->option->blame(
        {.message = formatted("{} cannot be spread over {} nodes",
                              count_of(request.gpus->value, "GPU"), nodes),
         .hint = "--gpus counts those of all nodes; --gpus-per-node counts those of each"}));
  }
  if (request.tasks_per_gpu && !pod.gpus) {
    pod.gpus = divided(pod.tasks, request.tasks_per_gpu->value);
  } else if (request.tasks_per_gpu && !pod.tasks) {
    pod.tasks = times(request.tasks_per_gpu, pod.gpus->value);
  } else if (request.gpus_per_task && !pod.tasks) {
    pod.tasks = divided(pod.gpus, request.gpus_per_task->value);
  }
  TRY(check_at_most(pod.tasks, largest_count, "tasks"));
  pod.gpus = largest({pod.gpus, times(request.gpus_per_task, value_or(pod.tasks, 1))});
  TRY(check_at_most(pod.gpus, largest_count, "GPUs"));

  const Count tasks_with_cpus = request.overcommit ? Count() : pod.tasks;
  pod.cpus = largest({times(request.cpus_per_task, value_or(tasks_with_cpus, 1)),
                      pod.gpus ? times(request.cpus_per_gpu, pod.gpus->value) : Count(),
                      request.least_cpus, tasks_with_cpus});
  TRY(check_at_most(pod.cpus, largest_count, "CPUs"));

  pod.memory = largest({request.memory, times(request.memory_per_cpu, value_or(pod.cpus, 1)),
                        times(request.memory_per_gpu, value_or(pod.gpus, 0))});
  TRY(check_at_most(pod.memory, most_mebibytes, "memory"));
  return pod;
}

/// Sets the variables that could not be worked out later from the spec alone.
void record_derived(const Request& request, const std::vector<Pod>& pods, Environment& variables) {
  const Pod& pod = pods[0];
  if (pod.tasks && !request.tasks && !request.tasks_per_node) {
    std::vector<std::int64_t> counts;
    counts.reserve(pods.size());
    for (const Pod& each : pods) counts.push_back(each.tasks->value);
    variables["SLURM_NTASKS"] = variables["SLURM_NPROCS"] =
        std::to_string(std::reduce(counts.begin(), counts.end()));
    variables["SLURM_TASKS_PER_NODE"] = compress_counts(counts);
  }
  const std::int64_t stated_tasks = request.tasks || request.tasks_per_node ? pod.tasks->value : 1;
  if (request.cpus_per_task && pod.cpus->value != request.cpus_per_task->value * stated_tasks) {
    variables["SLURM_CPUS_PER_TASK"] = std::to_string(request.cpus_per_task->value);
  }
  if (request.overcommit) variables["SLURM_OVERCOMMIT"] = "1";
}

ResourceRequest resources_of(const Pod& pod) {
  ResourceRequest resources;
  if (pod.gpus) resources.gpus = whole(pod.gpus->value);
  if (pod.cpus) resources.cpus = whole(pod.cpus->value);
  if (value_or(pod.memory, 0) > 0) resources.memory = mebibytes(pod.memory->value);
  return resources;
}

/// One for each size of node, unless all are alike.
std::vector<PodRole> roles_for(const std::vector<Pod>& pods) {
  std::vector<PodRole> roles;
  for (const Pod& pod : pods) {
    const ResourceRequest resources = resources_of(pod);
    if (!roles.empty() && roles.back().resources->counted() == resources.counted()) {
      ++roles.back().replicas;
    } else {
      roles.push_back({.name = formatted("nodes-{}", roles.size() + 1), .resources = resources});
    }
  }
  if (roles.size() == 1) roles.clear();
  return roles;
}

Result<> apply_licenses(const Options& options, SpecFile& file) {
  const auto licenses = options.read("licenses", parse_licenses);
  if (!licenses && licenses.error().code == ErrorCode::Unsupported && options.may_go_to_slurm()) {
    file.local_refusal = licenses.error();
    return {};
  }
  if (!licenses) return fail(licenses.error());
  if (const auto& given = *licenses) {
    file.spec.resources.licenses = given->value;
    note_source(file, "resources.licenses", *given->option);
  }
  return {};
}

Result<> apply_exclusive(const Options& options, SpecFile& file) {
  const Option* option = options.last("exclusive");
  if (option == nullptr) return {};
  const std::string scope = to_lower(option->value);
  if (scope == "user" || scope == "mcs") {
    warn_locally(file, *option,
                 quote(scope) + " has no effect here: other people's jobs may share the node",
                 "write --exclusive alone to take the whole node");
  } else if (scope.empty() || scope == "exclusive" || scope == "topo") {
    file.spec.resources.exclusive = true;
    note_source(file, "resources.exclusive", *option);
  } else {
    return fail(option->blame({.message = quote(option->value) + " is not user, mcs or topo",
                               .hint = "write --exclusive alone to take the whole node"}));
  }
  return {};
}

}  // namespace

Result<> apply_resource_options(const Options& options, SpecFile& file) {
  WorkloadSpec& spec = file.spec;
  const Request request = TRY(read_request(options, file));
  const Count nodes = count_nodes(request, file);
  std::vector<Pod> pods(static_cast<std::size_t>(value_or(nodes, 1)));
  for (std::int64_t node = 0; Pod & each : pods)
    each = TRY(size_pod(request, node++, std::ssize(pods)));
  const Pod& pod = pods[0];
  record_as_given(request, *spec.batch);
  record_derived(request, pods, spec.batch->variables);

  if (value_or(nodes, 1) > 1) {
    spec.distributed =
        Distribution{.nodes = static_cast<int>(nodes->value), .roles = roles_for(pods)};
    note_source(file, "distributed", *nodes->option);
  }
  spec.resources = resources_of(pod);
  if (spec.resources.gpus) note_source(file, "resources.gpus", *pod.gpus->option);
  if (spec.resources.cpus) note_source(file, "resources.cpus", *pod.cpus->option);
  if (spec.resources.memory) note_source(file, "resources.memory", *pod.memory->option);
  for (const Count& count : {request.cpus_per_gpu, request.memory_per_gpu, request.tasks_per_gpu}) {
    if (count && !pod.gpus) warn(file, *count->option, "it has no effect: the job has no GPUs");
  }
  TRY(apply_licenses(options, file));
  return apply_exclusive(options, file);
}

}  // namespace drover::formats::sbatch
