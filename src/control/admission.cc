#include "control/admission.h"

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"

namespace drover::control {
namespace {

/// The program's name, or its script's if it is an interpreter.
std::string name_for(const WorkloadSpec& spec) {
  std::vector<std::string_view> words(spec.command.arguments.begin(), spec.command.arguments.end());
  if (words.empty()) words = split(split(trim(spec.command.text), '\n')[0], ' ');
  const auto base_name = [&](std::size_t i) { return words[i].substr(words[i].rfind('/') + 1); };
  const std::string_view program = base_name(0);
  const bool is_interpreter = program.starts_with("python") || program == "bash" ||
                              program == "sh" || program == "Rscript" || program == "julia";
  const std::string_view name =
      base_name(is_interpreter && words.size() > 1 && !words[1].starts_with('-') ? 1 : 0);
  const bool is_plain = shell_quote(name) == name && name.find('=') == std::string_view::npos &&
                        name.size() <= limits::name_length && !parse_integer(name);
  return std::string(is_plain ? name : "workload");
}

template <class Entry>
Result<> check_is_one_of(std::string_view field, std::string_view noun, const std::string& name,
                         const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.push_back(entry.name);
  if (std::ranges::count(names, name) > 0) return {};
  return fail_field(
      field, formatted("there is no {} {}", noun, quote(name)),
      names.size() == 1
          ? formatted("the only one is {1}: pass --{0} {1}, or name none", noun, names[0])
          : suggest(name, names));
}

/// A job script was written for some cluster, and names that cluster's partitions and accounts.
void adapt_job_script(WorkloadSpec& spec, const Config& config,
                      std::vector<std::string>& warnings) {
  const auto partitions =
      split(spec.batch->partition ? std::string_view(*spec.batch->partition) : "", ',');
  const auto known =
      std::ranges::find_first_of(partitions, config.queues, {}, {}, &QueueConfig::name);
  if (spec.queue == partitions[0] && known != partitions.end()) spec.queue = *known;
  // As under a Slurm that enforces no accounts.
  if (spec.project == spec.batch->account && spec.project != default_name) {
    warnings.push_back(formatted("project: there is no project {}, so it runs in {}",
                                 quote(spec.project), default_name));
    spec.project = default_name;
  }
}

Priority default_priority(WorkloadType type) {
  switch (type) {
    case WorkloadType::training: return Priority::low;
    case WorkloadType::workspace: return Priority::high;
    case WorkloadType::inference: return Priority::very_high;
    case WorkloadType::batch: break;
  }
  return Priority::medium;
}

}  // namespace

Result<std::vector<std::string>> admit(WorkloadSpec& spec, const Config& config,
                                       const Capabilities& engine) {
  TRY(validate(spec));
  TRY(check_capabilities(spec, engine));
  if (!spec.work_dir.empty() && !spec.work_dir.starts_with('/')) {
    return fail_field("workDir", quote(spec.work_dir) + " is not an absolute path",
                      "give its path on the server, or leave it out for a new directory");
  }
  std::vector<std::string> warnings;
  if (spec.batch) adapt_job_script(spec, config, warnings);
  if (parse_integer(spec.name))
    warnings.emplace_back("name: a number means an id first, so use the id to refer to it");
  if (spec.name.empty()) spec.name = name_for(spec);
  if (spec.project.empty()) spec.project = default_name;
  if (spec.queue.empty()) spec.queue = config.queues[0].name;

  struct Project {
    std::string name{default_name};
  };
  TRY(check_is_one_of("project", "project", spec.project, std::vector<Project>(1)));
  TRY(check_is_one_of("queue", "queue", spec.queue, config.queues));
  std::vector<std::string> pools;
  for (const std::string& pool : spec.pools) {
    TRY(check_is_one_of("pools", "pool", pool, config.pools));
    if (std::ranges::count(pools, pool) == 0) pools.push_back(pool);
  }
  spec.pools = std::move(pools);
  return warnings;
}

Submission submission_of(WorkloadSpec spec, const Owner& owner, std::string uuid) {
  Submission submission{.hold = spec.hold, .limits_cpus = spec.resources.cpus.has_value()};
  WorkloadHeader& header = submission.header;
  static_cast<Resources&>(header) = spec.resources.counted();
  header.uuid = std::move(uuid);
  header.name = spec.name;
  header.type = spec.type;
  header.project = spec.project;
  header.user = owner.name;
  header.uid = owner.uid;
  header.queue = spec.queue;
  header.priority = spec.priority.value_or(default_priority(spec.type));
  header.preemptible = spec.preemptible.value_or(spec.type == WorkloadType::training);
  header.exclusive = spec.resources.exclusive;
  header.singleton = spec.singleton;
  header.pools = spec.pools;
  header.retries = spec.retries.value_or(0);
  header.time_limit = spec.time_limit;
  header.begin = spec.begin;
  header.array = spec.array;
  for (const Dependency& dependency : spec.depends_on) {
    submission.waits.push_back(
        {parse_integer(dependency.workload).value_or(0), dependency.outcome});
  }
  submission.spec = store::StoredSpec::of(std::move(spec));
  return submission;
}

Result<> check_update(const WorkloadSpec& before, const WorkloadSpec& after) {
  const auto keep = [](std::string_view field, bool is_same) -> Result<> {
    if (is_same) return {};
    return fail_field(field, "an update cannot change it", "use `drover copy` for a new workload");
  };
  TRY(keep("type", before.type == after.type));
  TRY(keep("project", before.project == after.project));
  TRY(keep("inputs", before.inputs == after.inputs));
  TRY(keep("workDir", before.work_dir == after.work_dir));
  TRY(keep("dependsOn", to_json(before.depends_on) == to_json(after.depends_on)));
  TRY(keep("singleton", before.singleton == after.singleton));
  TRY(keep("hold", before.hold == after.hold));
  return keep("array", before.array && after.array ? before.array->has_same_indexes(*after.array)
                                                   : !before.array && !after.array);
}

}  // namespace drover::control
