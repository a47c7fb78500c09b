#include "engines/kubernetes/objects.h"

#include <algorithm>

#include "base/base64.h"
#include "base/random.h"
#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"
#include "engines/kubernetes/objects/node_choice.h"
#include "engines/kubernetes/objects/pod_template.h"
#include "engines/pod_setup.h"
#include "protocol/registries.h"

namespace drover::engines::kubernetes {
namespace {

/// etcd takes little more than this of one object, and a ConfigMap no more.
constexpr Bytes largest_object = mebibytes(1);

Result<> check_size(std::size_t size, std::string_view field, std::string_view what,
                    std::string hint) {
  const Bytes bytes{static_cast<std::int64_t>(size)};
  if (bytes <= largest_object) return {};
  return fail_field(field,
                    formatted("{} takes {}, and Kubernetes holds {} in one object", what,
                              format_bytes_roughly(bytes), format_bytes(largest_object)),
                    std::move(hint), ErrorCode::TooLarge);
}

class ObjectWriter {
 public:
  ObjectWriter(const PodRequest& request, const PoolConfig& pool, const Maker& maker)
      : request_(request),
        pool_(pool),
        name_(name_of_attempt(request.key)),
        name_space_(request.handover.kubernetes->namespace_),
        workloads_labels_(labels_of_workload(maker.server, request.uuid)) {}

  [[nodiscard]] Value labels() const {
    Value labels = workloads_labels_;
    labels.add(label::attempt, Value::of(name_))
        .add(label::id, Value::of(std::to_string(request_.id)))
        .add(label::name, Value::of(as_label_value(request_.spec->name)))
        .add(label::pool, Value::of(as_label_value(pool_.name)));
    return labels;
  }

  [[nodiscard]] AttemptPlan plan() const {
    const WorkloadSpec& spec = *request_.spec;
    return {.key = request_.key,
            .name = name_,
            .namespace_ = name_space_,
            .id = request_.id,
            .uuid = request_.uuid,
            .position = request_.position,
            .attempt = request_.attempt,
            .index = spec.array ? spec.array->index_at(request_.position) : 0,
            .is_service = spec.type == WorkloadType::inference,
            .has_inputs = !spec.inputs.empty(),
            .preemptible = request_.preemptible,
            .time_limit = spec.time_limit,
            .grace_period = spec.grace_period.value_or(default_grace_period),
            .log_cap = request_.log_cap,
            .sampling = request_.config->metrics.interval};
  }

  [[nodiscard]] Result<NewObject> anchor(const AttemptPlan& its_plan) const {
    const std::string text = to_json(its_plan);
    TRY(check_size(text.size(), "distributed", "the list of its pods",
                   "give fewer and larger pods"));
    NewObject made = new_object(kinds::config_map, name_space_, name_, labels());
    put(made.object, "data", map_of({{plan_key, text}}));
    return made;
  }

  /// The kubelet keeps no watch on one that is immutable.
  [[nodiscard]] NewObject secret(const std::string& name, std::string_view type, Value data) const {
    NewObject made = new_object(kinds::secret, name_space_, name, labels());
    put(made.object, "type", type);
    put(made.object, "immutable", true);
    put(made.object, "data", std::move(data));
    return made;
  }

  /// Pods look each other up before any of them is ready.
  [[nodiscard]] NewObject headless_service() const {
    NewObject made = new_object(kinds::service, name_space_, name_, labels());
    put(made.object, "spec",
        map_of({{"clusterIP", "None"},
                {"publishNotReadyAddresses", true},
                {"selector", map_of({{label::attempt, name_}})}}));
    return made;
  }

  [[nodiscard]] NewObject job(const Crew& crew, Value pod) const {
    NewObject made =
        new_object(kinds::job, name_space_, crew.name, value_at(pod, "metadata.labels"));
    const auto count = static_cast<std::int64_t>(crew.size);
    // With backoffLimit, Kubernetes would delete a failed pod's peers, and their logs with them.
    put(made.object, "spec",
        map_of({{"completionMode", "Indexed"},
                {"completions", count},
                {"parallelism", count},
                {count == 1 ? "backoffLimit" : "backoffLimitPerIndex", 0},
                {"podReplacementPolicy", "Failed"},
                {"template", std::move(pod)}}));
    return made;
  }

  [[nodiscard]] NewObject deployment(Value pod) const {
    NewObject made = new_object(kinds::deployment, name_space_, name_, labels());
    put(made.object, "spec",
        map_of({{"replicas", 1},
                {"strategy", map_of({{"type", "Recreate"}})},
                {"selector", map_of({{"matchLabels", map_of({{label::attempt, name_}})}})},
                {"template", std::move(pod)}}));
    return made;
  }

  [[nodiscard]] std::optional<NewObject> claim() const {
    const VolumeUse use = request_.handover.kubernetes->volume;
    if (use == VolumeUse::none) return std::nullopt;
    NewObject made =
        new_object(kinds::claim, name_space_, name_of_claim(request_.uuid), workloads_labels_);
    append(made.object, "spec.accessModes",
           use == VolumeUse::every_pod ? "ReadWriteMany" : "ReadWriteOnce");
    if (!pool_.storage_class.empty())
      put(made.object, "spec.storageClassName", pool_.storage_class);
    put(made.object, "spec.resources.requests.storage", quantity_of(pool_.storage_size));
    return made;
  }

  [[nodiscard]] NewObject service(const Value& given) const {
    NewObject made = new_object(kinds::service, name_space_, value_at(given, "metadata.name").text,
                                workloads_labels_);
    const Value own = std::exchange(made.object, given);
    made.object.erase("status");
    merge_patch(made.object, own);
    // A visitor has no id.
    put(made.object, "spec.selector",
        map_of({{label::workload, request_.uuid}, {label::id, std::to_string(request_.id)}}));
    return made;
  }

 private:
  const PodRequest& request_;
  const PoolConfig& pool_;
  std::string name_;
  std::string name_space_;
  Value workloads_labels_;
};

/// Adds a crew's pods to the plan, and gives the object that makes them.
Result<NewObject> owner_of(const Crew& crew, CrewPods pods, bool is_pinned,
                           const ObjectWriter& writer, AttemptPlan& plan) {
  for (PlannedPod& planned : pods.planned) {
    planned.is_pinned = is_pinned;
    plan.pods.push_back(std::move(planned));
  }
  TRY(check_size(write_json(pods.pod).size(), "command",
                 "its pod, with its commands and variables,",
                 "put what is long into a file, and bring that as an input"));
  if (!crew.is_replica()) return writer.job(crew, std::move(pods.pod));
  send_to_node(plan.pods.back(), pods.pod);
  return writer.deployment(std::move(pods.pod));
}

}  // namespace

Result<AttemptObjects> objects_of(const PodRequest& request, const PoolConfig& pool,
                                  const Maker& maker) {
  const std::vector<Crew> crews = TRY(crews_of(request, pool));
  const ObjectWriter writer(request, pool, maker);
  AttemptObjects objects{.plan = writer.plan(), .claim = writer.claim()};
  const std::string& name = objects.plan.name;

  Supplies supplies{
      .runner = *maker.runner, .labels = writer.labels(), .mpi_key = to_hex(random_bytes(16))};
  set_registries(request, supplies.registries);
  if (!supplies.registries.logins.empty()) {
    supplies.pull_secret = name + "-pull";
    const std::string file = write_json(map_of({{"auths", auths_of(supplies.registries)}}));
    objects.parts.push_back(writer.secret(supplies.pull_secret, "kubernetes.io/dockerconfigjson",
                                          map_of({{".dockerconfigjson", to_base64(file)}})));
  }
  if (crews[0].is_in_gang()) objects.parts.push_back(writer.headless_service());

  // A pod that is free to move could take the node that another is tied to, so all are alike. A
  // replica's next pod must be able to leave a node that is lost.
  const bool is_pinned = !objects.plan.is_service && std::ranges::none_of(crews, has_unknown_needs);
  AttemptSecret secret(name);
  std::vector<NewObject> owners;
  owners.reserve(crews.size());
  for (const Crew& crew : crews) {
    CrewPods pods = TRY(pods_of(crew, supplies, secret));
    owners.push_back(TRY(owner_of(crew, std::move(pods), is_pinned, writer, objects.plan)));
  }
  objects.parts.push_back(writer.secret(name, "Opaque", TRY(secret.data())));
  std::ranges::move(owners, std::back_inserter(objects.parts));
  objects.anchor = TRY(writer.anchor(objects.plan));
  for (const Fragment& service : request.spec->kubernetes.services) {
    objects.services.push_back(writer.service(service.value));
  }
  return objects;
}

}  // namespace drover::engines::kubernetes
