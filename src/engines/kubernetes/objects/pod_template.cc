#include "engines/kubernetes/objects/pod_template.h"

#include <algorithm>

#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"
#include "engines/kubernetes/objects/pod_containers.h"
#include "engines/kubernetes/objects/pod_layers.h"
#include "engines/kubernetes/objects/role_plan.h"
#include "model/kubernetes_names.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

/// For the runner to write how the command ended, after it has had to kill it.
constexpr Duration runners_last_word = 5s;

/// The runner or the server ends a pod at its time limit. This ends one that neither can reach:
/// Kubernetes counts from before the images are pulled, so it leaves room for all that is free.
std::optional<Duration> deadline_of(const Crew& crew, const protocol::Launch& launch) {
  if (!launch.time_limit || crew.is_replica()) return std::nullopt;
  const Duration setup = crew.has_setup() ? crew.request.config->limits.setup_time : Duration();
  const Duration stay = crew.gives_outputs() ? crew.pool.outputs_timeout : Duration();
  return *launch.time_limit + launch.grace_period + crew.pool.start_timeout + setup + stay;
}

void set_life(Value& pod, const Crew& crew, const protocol::Launch& launch) {
  Value& spec = pod.at("spec");
  put(spec, "restartPolicy", crew.is_replica() ? "Always" : "Never");
  put(spec, "terminationGracePeriodSeconds",
      whole_seconds(launch.grace_period + (crew.has_runner() ? runners_last_word : Duration())));
  if (const auto deadline = deadline_of(crew, launch)) {
    put(spec, "activeDeadlineSeconds", std::max<std::int64_t>(2, whole_seconds(*deadline)));
  }
  if (crew.is_replica()) return;
  append(spec, "schedulingGates", map_of({{"name", scheduling_gate}}));
  put(spec, "hostname", crew.name);  // The Job adds each pod's index, whatever this says.
  if (crew.is_in_gang()) put(spec, "subdomain", crew.attempt);
}

Value defaults_of(const Crew& crew) {
  Value pod;
  Value& notes = make_at(pod, "metadata.annotations");
  notes.set("kubectl.kubernetes.io/default-container", Value::of(main_container));
  if (!crew.is_replica()) {
    notes.add("cluster-autoscaler.kubernetes.io/safe-to-evict", Value::of("false"));
    notes.add("karpenter.sh/do-not-disrupt", Value::of("true"));
  }
  // Those with a prefix are some controller's, and would not be the workload's to set.
  for (const auto& [key, value] : crew.spec().labels) {
    if (key.find('/') != std::string::npos || !is_label_key(key) || !is_label_value(value) ||
        is_among(key, "job-name controller-uid pod-template-hash")) {
      continue;
    }
    make_at(pod, "metadata.labels").set(key, Value::of(value));
  }
  // Some launchers have the other pods call them back by their short name.
  if (crew.uses_mpi() && crew.is_in_gang()) {
    append(pod, "spec.dnsConfig.searches",
           formatted("{}.{}.svc.cluster.local", crew.attempt,
                     crew.request.handover.kubernetes->namespace_));
  }
  return pod;
}

std::string_view largest_field_of(const protocol::Launch& launch) {
  std::size_t templates = 0;
  if (launch.run) {
    for (const protocol::RunFile& file : launch.run->files) templates += file.content.size();
  }
  if (templates > launch.script.size()) return "sweep.templates";
  return launch.script.empty() ? "command" : "script";
}

std::vector<PlannedPod> planned_pods_of(const Crew& crew, const protocol::Launch& launch,
                                        PodVariables variables) {
  PlannedPod like{.owner = crew.name,
                  .containers = {std::string(main_container)},
                  .has_runner = crew.has_runner(),
                  .has_setup = crew.has_setup()};
  if (crew.member.duty == Duty::serves) like.duty = PodDuty::serves;
  if (crew.member.duty == Duty::idles) like.duty = PodDuty::idles;
  for (const SideContainer& side : crew.spec().containers) like.containers.push_back(side.name);
  std::vector<PlannedPod> pods(crew.size, like);
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const std::size_t rank = crew.first_rank + i;
    pods[i].index = static_cast<int>(i);
    pods[i].host = (*crew.endpoints)[rank].host;
    pods[i].placement = crew.request.pods[rank];
    pods[i].annotations = std::move(variables.annotations[i]);
    if (i == 0 && crew.gives_outputs()) pods[i].outputs_timeout = crew.pool.outputs_timeout;
    pods[i].has_later_news =
        crew.has_runner() &&
        (launch.debug_time || (launch.idle_time && rank == 0) || pods[i].outputs_timeout);
    pods[i].gives_results = i == 0 && launch.run && launch.run->reads_results;
  }
  return pods;
}

}  // namespace

Result<CrewPods> pods_of(const Crew& crew, const Supplies& supplies, AttemptSecret& secret) {
  contract::RolePlan plan = role_plan_of(crew, supplies.mpi_key);
  // Where kubectl shows it and Kubernetes can expand it; but only the plan can carry any bytes.
  std::vector<std::string> command;
  if (std::ranges::all_of(plan.launch.arguments, is_utf8)) command.swap(plan.launch.arguments);
  const SecretKey plan_place = secret.keep(formatted("{}.plan", crew.first_rank), to_json(plan),
                                           largest_field_of(plan.launch));
  PodVariables variables = TRY(variables_of(crew, secret));
  const PodVolumes volumes = TRY(volumes_of(crew, supplies.runner, plan_place, secret));

  Value own;
  put(own, "metadata.labels", supplies.labels);
  if (!crew.member.role.empty()) {
    make_at(own, "metadata.labels").set(label::role, Value::of(as_label_value(crew.member.role)));
  }
  set_life(own, crew, plan.launch);
  TRY(add_containers_to(own, crew, supplies.registries, command, variables, volumes));
  for (const Value& volume : volumes.volumes) append(own, "spec.volumes", volume);
  if (!supplies.pull_secret.empty()) {
    append(own, "spec.imagePullSecrets", map_of({{"name", supplies.pull_secret}}));
  }
  const Value pools = layer_of_pool(crew.pool);
  return CrewPods{with_layers(own, {defaults_of(crew), crew.spec().kubernetes.pod.value, pools,
                                    crew.request.pod_security, crew.has_claim()}),
                  planned_pods_of(crew, plan.launch, std::move(variables))};
}

}  // namespace drover::engines::kubernetes
