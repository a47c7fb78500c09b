#include "control/admission.h"

#include <algorithm>

#include "base/text.h"
#include "control/job_script.h"
#include "control/jobs.h"
#include "control/kubernetes_choice.h"
#include "control/policy_order.h"
#include "control/pool_choice.h"
#include "control/queue_labels.h"
#include "control/sweeps.h"
#include "model/limits.h"
#include "model/outputs.h"
#include "model/partitions.h"
#include "model/pod_features.h"
#include "model/queue_defaults.h"
#include "model/roles.h"
#include "model/serving.h"
#include "model/uneven_nodes.h"
#include "sweep/design.h"

namespace drover::control {
namespace {

/// The program's name, or its script's if it is an interpreter.
std::string name_for(const WorkloadSpec& spec) {
  const Command& command =
      spec.command.empty() && spec.distributed && !spec.distributed->roles.empty()
          ? spec.distributed->roles[0].command
          : spec.command;
  std::vector<std::string_view> words(command.arguments.begin(), command.arguments.end());
  if (command.empty() && !spec.image.empty()) {
    const std::string_view image = std::string_view(spec.image).substr(spec.image.rfind('/') + 1);
    words = {image.substr(0, image.find_first_of(":@"))};
  }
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

/// Some centres use licences to name their file systems.
void drop_licenses_of_script(WorkloadSpec& spec, const Config& config,
                             std::vector<std::string>& warnings) {
  if (config.licenses.empty() && spec.batch->variables.erase("SLURM_JOB_LICENSES") > 0) {
    warnings.emplace_back("resources.licenses: this server counts no licences, so it holds none");
    spec.resources.licenses.clear();
  }
}

/// Sizes the spec for its pools. If its queue or a pool is unknown, its queue's rules refuse it.
Result<Pools> settle_pools(WorkloadSpec& spec, const Owner& owner, const Config& config,
                           const Organization& organization, const CapabilitiesOf& capabilities_of,
                           const Bounds& bounds, std::optional<PoolOrder>& order,
                           std::vector<std::string>& warnings) {
  const QueueConfig* queue = queue_for(spec, config, organization);
  if (queue == nullptr) return Pools();
  Pools pools = pools_of(spec, *queue, config);
  if (bounds.order_pools && !pools.empty()) {
    order =
        TRY(follow_policies(pools, spec, *queue, owner, config, organization, bounds.order_pools));
  }
  for (const std::string& name : spec.pools) {
    if (!order || std::ranges::count(order->pools, name) > 0) continue;
    warnings.push_back(formatted("pools: {} is left out, since a policy excludes it", name));
  }
  if (spec.batch) settle_nodes(spec, pools, config, capabilities_of);
  Result<Pools> able = choose_sort(pools, spec, owner, capabilities_of, bounds, warnings);
  if (!able && order) able.error().message += ". " + order->why;
  pools = TRY(std::move(able));
  if (!shared_dir_of(pools).empty()) {
    leave_licenses_to_cluster(spec, pools, config, warnings);
  } else if (spec.batch) {
    drop_licenses_of_script(spec, config, warnings);
  }
  return pools;
}

/// The server's limits are a workspace's default, and cut down what asks for more.
void apply_time_caps(WorkloadSpec& spec, const ServerLimits& caps,
                     std::vector<std::string>& warnings) {
  const auto cut = [&](std::string_view field, std::optional<Duration>& asked,
                       std::optional<Duration> cap) {
    if (!cap || asked <= cap) return;
    warnings.push_back(formatted("{}: this server allows at most {}, so it has that", field,
                                 format_duration(*cap)));
    asked = *cap > Duration::zero() ? cap : std::nullopt;
  };
  cut("debugOnFailure", spec.debug_on_failure, caps.debug_time);
  if (spec.type != WorkloadType::workspace) return;
  if (!spec.idle_timeout) spec.idle_timeout = caps.idle_time;
  cut("idleTimeout", spec.idle_timeout, caps.idle_time);
}

void warn_of_fixed_port(const WorkloadSpec& spec, std::vector<std::string>& warnings) {
  if (!spec.serving || !spec.serving->port || serving_rules_of(spec).max_replicas == 1) return;
  warnings.push_back(
      formatted("serving.port: of the replicas on one node, only one can listen on {}; leave it "
                "out, and each is given a free port as $PORT",
                *spec.serving->port));
}

void warn_of_serving(const WorkloadSpec& spec, std::vector<std::string>& warnings) {
  if (spec.type != WorkloadType::inference) return;
  const auto is_unexpanded = [](const std::string& word) {
    return word == "$PORT" || word.ends_with("=$PORT") || word.ends_with(":$PORT");
  };
  const std::vector<std::string>& words = spec.command.arguments;
  if (std::ranges::any_of(words, is_unexpanded) && std::ranges::count(words, "-c") == 0) {
    warnings.emplace_back(
        "command: no shell reads it, so $PORT stays as it is; put it in sh -c '...'");
  }
  const ServingRules rules = serving_rules_of(spec);
  if (rules.metric && rules.min_replicas == rules.max_replicas) {
    warnings.emplace_back("serving.metric: it has no effect until maxReplicas is over minReplicas");
  }
  if (spec.serving && spec.serving->scale_to_zero_after && rules.min_replicas > 0) {
    warnings.emplace_back("serving.scaleToZeroAfter: it has no effect until minReplicas is 0");
  }
}

ReplicaRules replica_rules_of(const WorkloadSpec& spec, const Handover& handover) {
  const ServingRules rules = serving_rules_of(spec);
  return {.least = rules.min_replicas,
          .most = rules.max_replicas,
          .initial = rules.initial_replicas,
          .drain_timeout = rules.drain_timeout,
          .rollout_timeout = rules.rollout_timeout,
          .host_port = handover.kubernetes ? 0 : fixed_port_of(spec).value_or(0)};
}

void size_header(const WorkloadSpec& spec, WorkloadHeader& header) {
  static_cast<Resources&>(header) = spec.resources.counted();
  header.slice = spec.resources.slice();
  if (!spec.distributed) return;
  header.groups = groups_of(spec);
  static_cast<Resources&>(header) = total_of(header.groups);
  header.slice = header.is_one_piece() ? ResourceRequest{.gpus = header.gpus}.slice()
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
  WorkloadSpec after = TRY(from_value<WorkloadSpec>(document));
  // A copy of another size is one Latin hypercube again. An update records its own additions.
  if (spec.sweep && after.sweep && spec.sweep->samples != after.sweep->samples &&
      spec.sweep->earlier_samples == after.sweep->earlier_samples) {
    after.sweep->earlier_samples.clear();
  }
  return after;
}

}  // namespace

Result<Terms> admit(WorkloadSpec& spec, const Owner& owner, const Config& config,
                    const Organization& organization, const CapabilitiesOf& capabilities_of,
                    const Bounds& bounds) {
  TRY(validate(spec));
  if (!spec.work_dir.empty() && !spec.work_dir.starts_with('/')) {
    return fail_field("workDir", quote(spec.work_dir) + " is not an absolute path",
                      "give its path on the server, or leave it out for a new directory");
  }
  std::vector<std::string> warnings = TRY(admit_sweep(spec));
  apply_time_caps(spec, config.limits, warnings);
  warn_of_serving(spec, warnings);
  settle_queue_labels(spec, owner, config, organization, warnings);
  choose_project_by_namespace(spec, owner, config, organization);
  if (spec.batch && !bounds.kept) settle_project(spec, owner, config, organization, warnings);
  if (parse_integer(spec.name))
    warnings.emplace_back("name: a number means an id first, so use the id to refer to it");
  if (spec.name.empty()) spec.name = name_for(spec);
  if (spec.project.empty()) spec.project = default_name;
  TRY(check_project(spec.project, owner, organization));

  if (spec.batch) settle_queue(spec, owner, config, warnings);
  TRY(check_partition_is_known(spec, config));
  std::optional<PoolOrder> order;
  Pools pools = TRY(
      settle_pools(spec, owner, config, organization, capabilities_of, bounds, order, warnings));
  Terms terms = TRY(apply_queue_rules(spec, owner.name, config, organization));
  if (!pools.empty() && !capabilities_of(pools[0]->name).host_processes) {
    terms.handover.kubernetes =
        TRY(settle_place(spec, pools, config, organization, bounds, warnings));
  } else {
    drop_namespace(spec, config, organization, warnings);
    warn_of_fixed_port(spec, warnings);
  }
  if (!shared_dir_of(pools).empty()) {
    terms.handover = TRY(handover_of(spec, pools, config, organization, warnings));
  }
  if (bounds.kept) terms.handover.shared_dir = bounds.kept->shared_dir;
  TRY(check_outputs_place(spec, terms.handover));
  if (order) {
    terms.policy = explain_order(*order, pools, config);
    terms.pool_patience = order->patience;
  }
  if (order || !terms.pools.empty() || terms.handover.is_for_cluster() || has_images(spec)) {
    terms.pools.resize(pools.size());
    std::ranges::transform(pools, terms.pools.begin(), &PoolConfig::name);
  }
  terms.warnings.insert(terms.warnings.begin(), warnings.begin(), warnings.end());
  return terms;
}

Submission submission_of(WorkloadSpec spec, const Terms& terms, const Owner& owner,
                         std::string uuid) {
  Submission submission{.hold = spec.hold, .limits_cpus = spec.resources.most_cpus().has_value()};
  WorkloadHeader& header = submission.header;
  header.handover = terms.handover;
  header.exclusive = spec.resources.exclusive;
  size_header(spec, header);
  header.uuid = std::move(uuid);
  header.name = spec.name;
  header.type = spec.type;
  header.project = spec.project;
  header.user = owner.name;
  header.uid = terms.handover.kubernetes ? no_account : owner.uid;
  header.queue = spec.queue;
  header.priority = terms.priority;
  header.preemptible = terms.preemptible;
  header.category = terms.category;
  header.licenses = spec.resources.licenses;
  header.singleton = spec.singleton;
  header.pools = terms.pools;
  header.policy = terms.policy;
  header.pool_patience = terms.pool_patience;
  header.retries = spec.retries.value_or(0);
  header.time_limit = spec.time_limit;
  header.begin = spec.begin;
  header.array = spec.array;
  if (spec.sweep) {
    header.array = sweep::array_of(*spec.sweep);
    header.sweep = {spec.sweep->max_failures, spec.sweep->stop_when};
  }
  if (has_replicas(header)) {
    submission.replicas = replica_rules_of(spec, terms.handover);
    header.array = replica_slots(std::max(submission.replicas.initial, 1));
  }
  header.depends_on_any = spec.depends_on_any && !spec.depends_on.empty();
  header.runs_once = spec.retries == 0 || (spec.batch && spec.batch->requeue == false);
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
  const auto is_usable = [&](const Project& project) {
    return owner.administrator || may_use(organization, project, owner.name);
  };
  const Project* viewed = organization.project(name);
  if (viewed != nullptr && is_usable(*viewed)) return {};
  std::vector<std::string> usable;
  for (const Project& project : organization.projects) {
    if (is_usable(project)) usable.push_back(project.name);
  }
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
