#include "control/admission.h"

#include <algorithm>

#include "base/text.h"
#include "control/jobs.h"
#include "model/limits.h"
#include "model/queue_defaults.h"
#include "model/roles.h"
#include "model/uneven_nodes.h"

namespace drover::control {
namespace {

/// The program's name, or its script's if it is an interpreter.
std::string name_for(const WorkloadSpec& spec) {
  const Command& command =
      spec.command.empty() && spec.distributed && !spec.distributed->roles.empty()
          ? spec.distributed->roles[0].command
          : spec.command;
  std::vector<std::string_view> words(command.arguments.begin(), command.arguments.end());
  if (words.empty()) words = split(split(trim(command.text), '\n')[0], ' ');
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

/// A job script was written for some cluster, and names that cluster's partitions and accounts.
void adapt_job_script(WorkloadSpec& spec, const Config& config, const Organization& organization,
                      std::vector<std::string>& warnings) {
  const auto partitions =
      split(spec.batch->partition ? std::string_view(*spec.batch->partition) : "", ',');
  const auto known =
      std::ranges::find_first_of(partitions, config.queues, {}, {}, &QueueConfig::name);
  if (spec.queue == partitions[0] && known != partitions.end()) spec.queue = *known;
  // As under a Slurm that enforces no accounts.
  if (spec.project == spec.batch->account && organization.projects.size() == 1 &&
      organization.project(spec.project) == nullptr) {
    warnings.push_back(formatted("project: there is no project {}, so it runs in {}",
                                 quote(spec.project), default_name));
    spec.project = default_name;
  }
  // Some centres use licences to name their file systems.
  if (config.licenses.empty() && spec.batch->variables.erase("SLURM_JOB_LICENSES") > 0) {
    warnings.emplace_back("resources.licenses: this server counts no licences, so it holds none");
    spec.resources.licenses.clear();
  }
}

void size_header(const WorkloadSpec& spec, WorkloadHeader& header) {
  static_cast<Resources&>(header) = spec.resources.counted();
  header.slice = spec.resources.slice();
  if (!spec.distributed) return;
  header.groups = groups_of(spec);
  static_cast<Resources&>(header) = total_of(header.groups);
  header.slice = are_placed_together(header.groups, spec.resources.exclusive)
                     ? ResourceRequest{.gpus = header.gpus}.slice()
                     : roles_of(spec)[0].resources->slice();
}

Wait wait_for(const Dependency& dependency) {
  const auto parts = split(dependency.workload, '_');
  return {.workload = parse_integer(parts[0]).value_or(0),
          .outcome = dependency.outcome,
          .index = parts.size() > 1 ? parse_integer(parts[1]) : std::nullopt,
          .delay = dependency.delay};
}

Result<WorkloadSpec> merged(WorkloadSpec spec, const Value& patch) {
  even_out_nodes(spec, patch);
  Value document = to_value(spec);
  merge_patch(document, patch);
  return from_value<WorkloadSpec>(document);
}

}  // namespace

Result<Terms> admit(WorkloadSpec& spec, const Owner& owner, const Config& config,
                    const Organization& organization, const Capabilities& engine) {
  TRY(validate(spec));
  TRY(check_capabilities(spec, engine));
  if (!spec.work_dir.empty() && !spec.work_dir.starts_with('/')) {
    return fail_field("workDir", quote(spec.work_dir) + " is not an absolute path",
                      "give its path on the server, or leave it out for a new directory");
  }
  std::vector<std::string> warnings;
  if (spec.batch) adapt_job_script(spec, config, organization, warnings);
  if (parse_integer(spec.name))
    warnings.emplace_back("name: a number means an id first, so use the id to refer to it");
  if (spec.name.empty()) spec.name = name_for(spec);
  if (spec.project.empty()) spec.project = default_name;
  TRY(check_project(spec.project, owner, organization));

  Terms terms = TRY(apply_queue_rules(spec, owner.name, config, organization));
  terms.warnings.insert(terms.warnings.begin(), warnings.begin(), warnings.end());
  return terms;
}

Submission submission_of(WorkloadSpec spec, const Terms& terms, const Owner& owner,
                         std::string uuid) {
  Submission submission{.hold = spec.hold, .limits_cpus = spec.resources.cpus.has_value()};
  WorkloadHeader& header = submission.header;
  size_header(spec, header);
  header.uuid = std::move(uuid);
  header.name = spec.name;
  header.type = spec.type;
  header.project = spec.project;
  header.user = owner.name;
  header.uid = owner.uid;
  header.queue = spec.queue;
  header.priority = terms.priority;
  header.preemptible = terms.preemptible;
  header.category = terms.category;
  header.licenses = spec.resources.licenses;
  header.exclusive = spec.resources.exclusive;
  header.singleton = spec.singleton;
  header.pools = terms.pools;
  header.retries = spec.retries.value_or(0);
  header.time_limit = spec.time_limit;
  header.begin = spec.begin;
  header.array = spec.array;
  header.depends_on_any = spec.depends_on_any && !spec.depends_on.empty();
  header.outlasts_nodes = spec.batch && spec.batch->requeue == true;
  std::ranges::transform(spec.depends_on, std::back_inserter(submission.waits), wait_for);
  submission.spec = store::StoredSpec::of(std::move(spec));
  return submission;
}

Result<WorkloadSpec> revised(const WorkloadSpec& stored, const Value& patch, const Config& config) {
  WorkloadSpec after = TRY(merged(stored, patch));
  // A priority or a project may route it to another queue.
  const bool keeps_defaults = after.queue == stored.queue && after.priority == stored.priority &&
                              after.project == stored.project && after.type == stored.type &&
                              after.resources.slice() == stored.resources.slice() &&
                              after.resources.exclusive == stored.resources.exclusive;
  if (keeps_defaults) return after;
  return merged(without_queue_defaults(stored, config), patch);
}

Result<> check_project(const std::string& name, const Owner& owner,
                       const Organization& organization) {
  std::vector<std::string> usable;
  for (const Project& project : organization.projects) {
    if (owner.administrator || may_use(organization, project, owner.name))
      usable.push_back(project.name);
  }
  if (std::ranges::count(usable, name) > 0) return {};
  const Project* viewed = organization.project(name);
  if (viewed != nullptr && (name == default_name || role_in(organization, *viewed, owner.name))) {
    return fail_field("project",
                      formatted("{} is only a viewer of project {}", printable(owner.name), name),
                      "ask its administrator for the role of member", ErrorCode::Forbidden);
  }
  std::string hint =
      usable.size() == 1
          ? formatted("the only one is {0}: pass --project {0}, or name none", usable[0])
          : suggest(name, usable);
  if (owner.administrator) return fail_field("project", "there is no project " + quote(name), hint);
  // The same whether or not it exists.
  return fail_field(
      "project",
      formatted("there is no project {} with {} as a member", quote(name), printable(owner.name)),
      hint + ". An administrator can add members with `drover project add-member`");
}

Organization as_at_submission(Organization organization, const WorkloadHeader& header,
                              const WorkloadSpec& spec, const Config& config) {
  const QueueConfig* queue = queue_of(config, header);
  const bool is_known = queue != nullptr;
  TypeDefaults& defaults = organization.types.at(static_cast<std::size_t>(header.type));
  defaults.category = header.category;
  if (!spec.priority && !(is_known && queue->priority)) defaults.priority = header.priority;
  if (!spec.preemptible && !(is_known && queue->at_window_end == WindowEnd::requeue)) {
    defaults.preemptible = header.preemptible;
  }
  return organization;
}

bool have_same_dependencies(const WorkloadSpec& one, const WorkloadSpec& other) {
  return to_json(one.depends_on) == to_json(other.depends_on) &&
         one.depends_on_any == other.depends_on_any && one.singleton == other.singleton;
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
  TRY(keep("hold", before.hold == after.hold));
  return keep("array", before.array && after.array ? before.array->has_same_indexes(*after.array)
                                                   : !before.array && !after.array);
}

}  // namespace drover::control
