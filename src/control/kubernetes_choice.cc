#include "control/kubernetes_choice.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "model/kubernetes_names.h"
#include "model/partitions.h"
#include "model/pod_features.h"
#include "model/pod_policy.h"
#include "model/roles.h"

namespace drover::control {
namespace {

using Warnings = std::vector<std::string>;

/// The project that has it; or else the one that Run:ai would give it to, or that has its name.
const Project* project_of_namespace(const std::string& name, const Config& config,
                                    const Organization& organization) {
  constexpr std::string_view of_runai = "runai-";
  for (const Project& project : organization.projects) {
    if (has_namespace(project, name, config)) return &project;
  }
  const Project* found =
      name.starts_with(of_runai) ? organization.project(name.substr(of_runai.size())) : nullptr;
  return found == nullptr ? organization.project(name) : found;
}

bool names_a_namespace(const WorkloadSpec& spec) {
  return !spec.kubernetes.namespace_.empty() && spec.kubernetes.namespace_ != default_name;
}

bool names_another_namespace(const WorkloadSpec& spec, const Config& config,
                             const Organization& organization) {
  return names_a_namespace(spec) &&
         organization.project(spec.project) !=
             project_of_namespace(spec.kubernetes.namespace_, config, organization);
}

bool has_pod_fields(const WorkloadSpec& spec) {
  const auto has_own = [](const PodRole& role) { return !role.kubernetes_pod.empty(); };
  return !spec.kubernetes.pod.empty() || !spec.kubernetes.services.empty() ||
         (spec.distributed && std::ranges::any_of(spec.distributed->roles, has_own));
}

void leave_out(const PoolConfig& pool, const WorkloadSpec& spec, std::string_view why,
               Warnings& warnings) {
  if (std::ranges::count(spec.pools, pool.name) == 0) return;
  warnings.push_back(formatted("pools: {} is left out, since {}", pool.name, why));
}

/// The pools of one sort, and what a spec would have of them.
struct Offer {
  Pools all;
  Result<Pools> able;
  Warnings warnings;
};

Offer offer_of(Pools pools, const WorkloadSpec& spec, const CapabilitiesOf& capabilities_of,
               const Bounds& bounds) {
  Offer offer{.all = std::move(pools)};
  const auto kept_dir = bounds.kept ? std::optional(bounds.kept->shared_dir) : std::nullopt;
  offer.able = choose_among(offer.all, spec, capabilities_of, kept_dir, offer.warnings);
  if (!offer.able || offer.able->empty() || !has_pod_fields(spec)) return offer;
  const PoolConfig& first = *offer.able->front();
  if (capabilities_of(first.name).kubernetes_options) return offer;
  Result<Warnings> unheeded = check_without_kubernetes(spec, subject_for(first));
  if (unheeded) {
    std::ranges::move(*unheeded, std::back_inserter(offer.warnings));
  } else {
    offer.able = fail(std::move(unheeded.error()));
  }
  return offer;
}

/// For pools of both sorts. If neither will do, it picks the one whose refusal says more.
bool prefers_kubernetes(const Offer& kubernetes, const Offer& hosts, const Pools& order,
                        const WorkloadSpec& spec, const Owner& owner) {
  if (owner.lack_of_account) return true;
  if (kubernetes.able.has_value() != hosts.able.has_value()) return kubernetes.able.has_value();
  if (spec.pools.empty() && has_pod_fields(spec)) return true;
  if (!kubernetes.able) return has_images(spec) && order[0] == kubernetes.all[0];
  return std::ranges::find(order, kubernetes.able->front()) <
         std::ranges::find(order, hosts.able->front());
}

Failure refuse_move(std::string_view where) {
  return fail_field("pools", formatted("an update cannot move a workload {}", where),
                    "use `drover copy` for a new workload there");
}

/// What keeps one workload from using both pools; empty if nothing does.
std::string_view difference_between(const PoolConfig& one, const PoolConfig& other,
                                    const Project& project) {
  if (one.kubeconfig != other.kubeconfig || one.context != other.context) return "cluster";
  if (namespace_of(project, one) != namespace_of(project, other)) return "namespacePrefix";
  const bool is_alike =
      one.storage_class == other.storage_class && one.shared_storage == other.shared_storage;
  return is_alike ? "" : "storage";
}

void keep_like(const PoolConfig& model, Pools& pools, const WorkloadSpec& spec,
               const Project& project, Warnings& warnings) {
  std::erase_if(pools, [&](const PoolConfig* pool) {
    const std::string_view difference = difference_between(*pool, model, project);
    if (difference.empty()) return false;
    leave_out(*pool, spec, formatted("its {} is not that of pool {}", difference, model.name),
              warnings);
    return true;
  });
}

/// What only some pools cannot do, such as a choice of other nodes than theirs, leaves those out.
Result<> keep_within_policy(Pools& pools, const WorkloadSpec& spec, PodSecurity level,
                            Warnings& warnings) {
  Pools kept;
  Result<> checked;
  for (const PoolConfig* pool : pools) {
    checked = check_pod_policy(spec, level, *pool);
    if (checked) {
      kept.push_back(pool);
      continue;
    }
    if (checked.error().code != ErrorCode::Unsupported) return checked;
    leave_out(*pool, spec, "it refuses this: " + checked.error().message, warnings);
  }
  if (kept.empty()) return checked;
  pools = std::move(kept);
  return {};
}

VolumeUse volume_for(const WorkloadSpec& spec, const PoolConfig& pool, Warnings& warnings) {
  const auto warn = [&](std::string_view lack, std::string_view outcome) {
    // Nobody expects a replica's files to last.
    if (spec.type == WorkloadType::inference) return;
    warnings.push_back(formatted("workDir: pool {} has no {}, so {}", pool.name, lack, outcome));
  };
  const bool has_runs = spec.sweep || spec.array;
  if (!spec.outputs.empty() && !pool.shared_storage && (has_runs || pool.storage_class.empty())) {
    if (spec.pod_count() > 1) {
      warn("sharedStorage",
           "each pod has its own working directory, and only one's outputs are kept");
    }
    return VolumeUse::none;
  }
  if (has_runs && !pool.shared_storage) {
    warn("sharedStorage",
         "a run's files will not last beyond its pod; name those to keep in `outputs`");
    return VolumeUse::none;
  }
  if (pool.storage_class.empty()) {
    warn("storageClass",
         "the working directory will not last beyond its pod, and each attempt starts afresh");
    return VolumeUse::none;
  }
  if (pool.shared_storage) return VolumeUse::every_pod;
  if (spec.type == WorkloadType::inference) return VolumeUse::none;
  if (spec.pod_count() > 1) {
    warn("sharedStorage", "each pod has its own working directory, and only the first's will last");
  }
  return VolumeUse::first_pod;
}

void drop_origin(WorkloadSpec& spec, Warnings& warnings) {
  // One that starts elsewhere does not count on the files of its working directory.
  if (!spec.work_dir.empty() && spec.start_in.empty()) {
    warnings.emplace_back(
        "inputs: on Kubernetes it has neither your current directory, even with `--work-dir .`, "
        "nor your environment; --input brings files, and --env variables");
  }
  spec.work_dir.clear();
  spec.origin = {.secrets = std::move(spec.origin.secrets)};
}

}  // namespace

void choose_project_by_namespace(WorkloadSpec& spec, const Owner& owner, const Config& config,
                                 const Organization& organization) {
  if (!spec.project.empty() || !names_a_namespace(spec)) return;
  const Project* project = project_of_namespace(spec.kubernetes.namespace_, config, organization);
  if (project != nullptr && (owner.administrator || may_use(organization, *project, owner.name))) {
    spec.project = project->name;
  }
}

Result<Pools> choose_sort(const Pools& pools, const WorkloadSpec& spec, const Owner& owner,
                          const CapabilitiesOf& capabilities_of, const Bounds& bounds,
                          Warnings& warnings) {
  Pools of_hosts;
  Pools of_kubernetes;
  for (const PoolConfig* pool : pools) {
    (capabilities_of(pool->name).host_processes ? of_hosts : of_kubernetes).push_back(pool);
  }
  Offer hosts = offer_of(std::move(of_hosts), spec, capabilities_of, bounds);
  Offer kubernetes = offer_of(std::move(of_kubernetes), spec, capabilities_of, bounds);
  if (owner.lack_of_account) hosts.able = fail(*owner.lack_of_account);

  bool is_on_kubernetes = !kubernetes.all.empty();
  if (const auto bound = bounds.kept ? bounds.kept->kubernetes.has_value() : bounds.on_kubernetes) {
    is_on_kubernetes = *bound;
  } else if (is_on_kubernetes && !hosts.all.empty()) {
    is_on_kubernetes = prefers_kubernetes(kubernetes, hosts, pools, spec, owner);
  }
  Offer& chosen = is_on_kubernetes ? kubernetes : hosts;
  const Offer& other = is_on_kubernetes ? hosts : kubernetes;
  if (chosen.all.empty() && !other.all.empty()) {
    return refuse_move(is_on_kubernetes ? "off Kubernetes, where its files are"
                                        : "to Kubernetes, which does not have its files");
  }
  Pools kept = TRY(std::move(chosen.able));
  for (const PoolConfig* pool : other.all) {
    leave_out(*pool, spec,
              other.able ? formatted("a workload cannot move between Kubernetes and other "
                                     "engines, and this one goes to pool {}",
                                     kept[0]->name)
                         : "it refuses this: " + other.able.error().message,
              warnings);
  }
  std::ranges::move(chosen.warnings, std::back_inserter(warnings));
  return kept;
}

Result<KubernetesPlace> settle_place(WorkloadSpec& spec, Pools& pools, const Config& config,
                                     const Organization& organization, const Bounds& bounds,
                                     Warnings& warnings) {
  const Project& project = *organization.project(spec.project);
  const std::optional<KubernetesPlace> kept = bounds.kept ? bounds.kept->kubernetes : std::nullopt;
  const PoolConfig* model = kept ? pool_named(kept->pool, config) : pools[0];
  if (model != nullptr) keep_like(*model, pools, spec, project, warnings);
  if (model == nullptr || pools.empty()) return refuse_move("to another cluster or other storage");
  if (names_another_namespace(spec, config, organization)) {
    return fail_field(
        "kubernetes.namespace",
        formatted("{} is not the namespace of project {}, which is {}",
                  quote(spec.kubernetes.namespace_), project.name, namespace_of(project, *model)),
        "leave it out, or name the project that has it with --project", ErrorCode::Forbidden);
  }
  spec.kubernetes.namespace_.clear();
  // A change of the configuration, or a discovered project, may have brought two together.
  if (const Result<> own = check_namespace(project, organization, config); !own) {
    return fail_field("project", own.error().message, own.error().hint, own.error().code);
  }
  TRY(keep_within_policy(pools, spec, project.pod_security, warnings));
  drop_origin(spec, warnings);
  if (kept) return *kept;
  return KubernetesPlace{model->name, namespace_of(project, *model), project.namespace_.has_value(),
                         volume_for(spec, *model, warnings)};
}

void drop_namespace(WorkloadSpec& spec, const Config& config, const Organization& organization,
                    Warnings& warnings) {
  if (names_another_namespace(spec, config, organization)) {
    warnings.push_back(formatted(
        "kubernetes.namespace: it runs in project {}, whose namespace is not {}; --project chooses "
        "another",
        spec.project, quote(spec.kubernetes.namespace_)));
  }
  spec.kubernetes.namespace_.clear();
}

}  // namespace drover::control
