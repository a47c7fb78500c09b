#include "engines/slurm/job_size.h"

#include <algorithm>

#include "base/text.h"
#include "model/gang.h"
#include "model/slurm_options.h"

namespace drover::engines::slurm {
namespace {

using Words = std::vector<std::string>;

std::int64_t divided_up(std::int64_t amount, std::int64_t divisor) {
  return amount / divisor + (amount % divisor == 0 ? 0 : 1);
}

const BatchRequest* request_of(const WorkloadSpec& spec) {
  return spec.batch && spec.batch->request ? &*spec.batch->request : nullptr;
}

bool has_any(const BatchRequest& request, std::string_view names) {
  const auto wanted = split(names, ' ');
  return std::ranges::any_of(request.options, [&](const std::string& word) {
    return std::ranges::count(wanted, option_name(word)) > 0;
  });
}

/// What a script's words ask for besides a number of GPUs.
struct Gres {
  std::string gpu_type;
  Words others;  ///< On each node, as --gres takes them.
  bool has_others_per_task = false;
};

Gres gres_of(const BatchRequest& request) {
  Gres gres;
  for (const std::string& word : request.options) {
    const std::string_view name = option_name(word);
    const bool is_per_task = name == "tres-per-task";
    if (!is_per_task && size_kind_of(name) != SizeKind::gpus) continue;
    for (const std::string_view given : split(option_value(word), ',')) {
      std::string item = formatted("{}{}", name.starts_with("gpus") ? "gpu:" : "", given);
      std::ranges::replace(item, '=', ':');
      if (item.starts_with("gres/") || item.starts_with("gres:")) item.erase(0, 5);
      const auto parts = split(item, ':');
      if (parts[0] == "gpu") {
        if (parts.size() > 1 && !parse_integer(parts[1])) gres.gpu_type = parts[1];
      } else if (is_per_task) {
        gres.has_others_per_task = gres.has_others_per_task || parts[0] != "cpu";
      } else if (!item.empty() && to_lower(item) != "none") {
        gres.others.emplace_back(given);
      }
    }
  }
  return gres;
}

/// Which kinds of a script's words still say what the spec asks for.
struct Kept {
  bool tasks = false;
  bool gpus = false;
  bool memory = false;
  bool exclusive = false;

  [[nodiscard]] bool has(std::optional<SizeKind> kind) const {
    return (kind == SizeKind::tasks && tasks) || (kind == SizeKind::gpus && gpus) ||
           (kind == SizeKind::memory && memory) || (kind == SizeKind::exclusive && exclusive);
  }
};

Kept kept_of(const WorkloadSpec& spec, const BatchRequest& request) {
  const ResourceRequest& asked = spec.resources;
  const ResourceRequest& read = request.resources;
  const std::int64_t pods = spec.pod_count();
  const auto is_divided = [&](const auto& each, const auto& total) {
    return each && total && *each < *total && each->count >= total->count / pods;
  };
  // Tasks that no one node holds are spread over several at admission.
  const bool is_spread = pods > request.pods && has_any(request, "ntasks") &&
                         !has_any(request, "nodes") &&
                         (is_divided(asked.cpus, read.cpus) || is_divided(asked.gpus, read.gpus));
  const auto is_same = [&](const auto& each, const auto& total) {
    return each == total || (is_spread && is_divided(each, total));
  };
  const bool has_same_nodes = pods == request.pods || is_spread;
  Kept kept{.tasks = has_same_nodes && is_same(asked.cpus, read.cpus),
            .gpus = is_same(asked.gpus, read.gpus) && (has_same_nodes || !has_any(request, "gpus")),
            .memory = is_same(asked.memory, read.memory),
            .exclusive = asked.exclusive == read.exclusive};

  // Pods that each run the script are one step, which gets all the GPUs only if they are per node.
  if (pods > 1 && members_of(spec)[1].duty != Duty::idles) kept.gpus = false;

  // A word that counts one kind by another stands and falls with both.
  if (!kept.gpus && has_any(request, "cpus-per-gpu ntasks-per-gpu gpus-per-task tres-per-task")) {
    kept.tasks = false;
  }
  if (!kept.tasks && has_any(request, "ntasks-per-gpu gpus-per-task tres-per-task")) {
    kept.gpus = false;
  }
  if (!kept.tasks && has_any(request, "mem-per-cpu")) kept.memory = false;
  if (!kept.gpus && has_any(request, "mem-per-gpu")) kept.memory = false;
  return kept;
}

/// What each node is asked for: Slurm's are all alike.
struct NodeSize {
  std::int64_t tasks = 1;
  std::int64_t cpus = 0;  ///< Zero leaves it to Slurm, as for the memory.
  std::int64_t gpus = 0;
  std::int64_t mebibytes = 0;
};

std::int64_t tasks_per_node(const WorkloadSpec& spec) {
  if (spec.distributed && spec.distributed->framework == Framework::mpi) {
    return std::ranges::max(members_of(spec), {}, &Member::processes).processes;
  }
  if (!spec.batch) return 1;
  if (spec.batch->ntasks_per_node) return *spec.batch->ntasks_per_node;
  const auto derived = spec.batch->variables.find("SLURM_NTASKS");
  const std::int64_t otherwise =
      derived == spec.batch->variables.end() ? 1 : parse_integer(derived->second).value_or(1);
  return divided_up(spec.batch->ntasks ? *spec.batch->ntasks : otherwise, spec.pod_count());
}

NodeSize node_size_of(const WorkloadSpec& spec) {
  NodeSize size{.tasks = std::max<std::int64_t>(tasks_per_node(spec), 1)};
  for (const PodRole& role : roles_of(spec)) {
    const ResourceRequest& pod = *role.resources;
    size.cpus = std::max(size.cpus, divided_up(pod.cpus.value_or(Milli{}).count, whole(1).count));
    size.gpus = std::max(size.gpus, pod.slice().cards);
    size.mebibytes = std::max(size.mebibytes,
                              divided_up(pod.memory.value_or(Bytes{}).count, mebibytes(1).count));
  }
  return size;
}

void add_tasks(const WorkloadSpec& spec, const NodeSize& size, Words& words) {
  words.push_back(formatted("--nodes={}", spec.pod_count()));
  if (spec.batch && spec.batch->ntasks >= spec.pod_count() && !spec.batch->ntasks_per_node) {
    words.push_back(formatted("--ntasks={}", *spec.batch->ntasks));
  } else {
    words.push_back(formatted("--ntasks-per-node={}", size.tasks));
  }
  if (size.cpus == 0) return;
  // With --overcommit, a node's tasks share the CPUs of one.
  const bool overcommits = spec.batch && size.tasks > size.cpus;
  words.push_back(
      formatted("--cpus-per-task={}", overcommits ? size.cpus : divided_up(size.cpus, size.tasks)));
  if (overcommits) words.emplace_back("--overcommit");
}

void add_gres(std::int64_t gpus, Gres gres, Words& words) {
  if (gpus > 0) {
    gres.others.insert(gres.others.begin(), formatted("gpu:{}{}{}", gres.gpu_type,
                                                      gres.gpu_type.empty() ? "" : ":", gpus));
  }
  if (!gres.others.empty()) words.push_back("--gres=" + join(gres.others, ","));
}

}  // namespace

std::vector<std::string> size_options(const WorkloadSpec& spec) {
  const BatchRequest* request = request_of(spec);
  const Kept kept = request == nullptr ? Kept{} : kept_of(spec, *request);
  Words words;
  if (request != nullptr) {
    std::ranges::copy_if(request->options, std::back_inserter(words), [&](const std::string& word) {
      return kept.has(size_kind_of(option_name(word)));
    });
    // Its words for GPUs may have been what gave the number of nodes.
    if (kept.tasks && !kept.gpus && !has_any(*request, "nodes")) {
      words.push_back(formatted("--nodes={}", spec.pod_count()));
    }
  }
  const NodeSize size = node_size_of(spec);
  if (!kept.tasks) add_tasks(spec, size, words);
  if (!kept.gpus) add_gres(size.gpus, request == nullptr ? Gres{} : gres_of(*request), words);
  if (!kept.memory && size.mebibytes > 0) words.push_back(formatted("--mem={}M", size.mebibytes));
  if (!kept.exclusive && spec.resources.exclusive) words.emplace_back("--exclusive");
  return words;
}

bool asks_for_particular_gres(const WorkloadSpec& spec) {
  const BatchRequest* request = request_of(spec);
  if (request == nullptr) return false;
  const Gres gres = gres_of(*request);
  return !gres.gpu_type.empty() || !gres.others.empty() || gres.has_others_per_task;
}

}  // namespace drover::engines::slurm
