// What a cluster would say of a workload, asked before it is accepted.

#include <algorithm>
#include <span>

#include "base/random.h"
#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"
#include "engines/kubernetes/objects/namespaces.h"
#include "engines/kubernetes/objects/node_choice.h"
#include "engines/kubernetes/objects/pod_merge.h"
#include "engines/kubernetes/objects/refusals.h"
#include "engines/kubernetes/objects/shared_services.h"
#include "engines/unasked.h"
#include "model/pod_policy.h"

namespace drover::engines::kubernetes {
namespace {

PodRequest as_if_placed(PodRequest request, const PoolConfig& pool) {
  request.key = new_uuid();
  if (request.uuid.empty()) request.uuid = request.key;
  request.pods.clear();
  for (const Member& member : members_of(*request.spec)) {
    request.pods.push_back({.pool = pool.name, .resources = member.resources.counted()});
  }
  return request;
}

bool calls(std::string_view script, std::string_view command) {
  return std::ranges::any_of(split(script, '\n'), [&](std::string_view line) {
    return !trim(line).starts_with('#') && is_among(command, trim(line));
  });
}

bool lacks_default_account(const Error& error) {
  return error.message.find("serviceaccount \"default\" not found") != std::string::npos;
}

/// The namespace's own objects that a pod cannot start without, by the paths that give them.
void find_needs(const Value& part, const std::string& name_space,
                std::map<std::string, std::string>& needs) {
  const auto note = [&](const ObjectKind& kind, const char* key) {
    const std::string& name = value_at(part, key).text;
    if (name.empty() || name.starts_with(own_object_prefix)) return;
    needs[kind.path(name_space, name)] = formatted("{} {}", kind.name, quote(name));
  };
  if (value_at(part, "optional").text == "true") return;
  if (is_among(part.key, "secret secretRef secretKeyRef")) {
    note(kinds::secret, "name");
    note(kinds::secret, "secretName");
  }
  if (is_among(part.key, "configMap configMapRef configMapKeyRef")) note(kinds::config_map, "name");
  if (part.key == "persistentVolumeClaim") note(kinds::claim, "claimName");
  for (const Value& item : part.items) find_needs(item, name_space, needs);
}

class Trial {
 public:
  Trial(const Cluster& cluster, const PodRequest& request, const PoolConfig& pool)
      : cluster_(cluster), request_(request), pool_(pool), place_(*request.handover.kubernetes) {}

  /// What needs no cluster.
  void review(const Crew& crew, const Value& pod) {
    const WorkloadSpec& spec = crew.spec();
    for (const std::string& field : overruled_fields(fragment_of(crew), pod)) {
      warn(formatted("{}: it is overruled, by Drover or by pool {}", field, pool_.name));
    }
    if (spec.batch && calls(spec.script, "srun")) {
      warn("script: a job script on Kubernetes has no srun; run the program itself");
    }
    if (spec.env.contains(std::string(visible_gpus_variable))) {
      warn(formatted("env.{}: it is overruled, so that a pod sees just its own GPUs",
                     visible_gpus_variable));
    }
    if (crew.has_runner()) return;
    const Streams& streams = spec.streams;
    for (const auto& [field, is_given] :
         {std::pair{"debugOnFailure", spec.debug_on_failure.has_value()},
          {"idleTimeout", spec.idle_timeout.has_value()},
          {"timeLimitSignal", spec.time_limit_signal.has_value()},
          {"streams", !(streams.input + streams.output + streams.error).empty()}}) {
      if (!is_given) continue;
      warn(
          formatted("{}: on Kubernetes it needs a command, and has no effect on an image's own "
                    "entry point",
                    field));
    }
  }

  Result<> ask(const std::vector<Crew>& crews, const std::vector<const Value*>& pods,
               const AttemptObjects& objects) {
    TRY(enter_namespace(cluster_, place_, request_.pod_security));
    std::map<std::string, std::string> needs;
    for (std::size_t i = 0; i < crews.size(); ++i) {
      TRY(try_pod(crews[i], *pods[i]));
      TRY(try_nodes(crews[i]));
      find_needs(*pods[i], place_.namespace_, needs);
    }
    if (objects.claim) TRY(try_claim(*objects.claim));
    for (std::size_t i = 0; i < objects.services.size(); ++i) {
      TRY(try_service(objects.services[i], formatted("kubernetes.services[{}]", i)));
    }
    for (const auto& [path, what] : needs) {
      const Result<Value> found = cluster_.client->get(path);
      if (found || found.error().code != ErrorCode::NotFound) continue;
      warn(formatted("namespace {} has no {}, and its pods cannot start without that",
                     place_.namespace_, what));
    }
    return {};
  }

  void warn(std::string warning) {
    if (std::ranges::count(verdict_.warnings, warning) > 0) return;
    verdict_.warnings.push_back(std::move(warning));
  }

  Verdict take_verdict() { return std::move(verdict_); }

 private:
  [[nodiscard]] FragmentPart fragment_of(const Crew& crew) const {
    return pod_fragment_of(*request_.spec, crew.member.role);
  }

  Result<> dry_run(const std::string& collection, const Value& object) {
    const Result<Value> made =
        cluster_.client->create(collection + "?fieldValidation=Strict", object, true);
    if (made) return {};
    if (!fits_quota_later(made.error())) return fail(made.error());
    warn(
        formatted("resources: it will wait for the ResourceQuota of namespace {}, which is used up",
                  place_.namespace_));
    return {};
  }

  /// A Job would be accepted, and then fail to make its pods.
  Result<> try_pod(const Crew& crew, const Value& model) {
    NewObject pod = new_object(kinds::pod, place_.namespace_, crew.name, Value::map());
    merge_patch(pod.object, model);
    Result<> tried =
        with_patience([&] { return dry_run(pod.collection, pod.object); }, lacks_default_account);
    if (tried) return {};
    if (lacks_default_account(tried.error())) tried.error().code = ErrorCode::Unavailable;
    return fail(explain_refusal_of_pod(std::move(tried.error()), model, fragment_of(crew), pool_));
  }

  Result<> try_claim(const NewObject& claim) {
    Result<> tried = dry_run(claim.collection, claim.object);
    if (tried || tried.error().code == ErrorCode::Unavailable) return tried;
    if (tried.error().code == ErrorCode::Conflict) return {};
    return fail_field(
        "workDir", "Kubernetes refuses its volume: " + tried.error().message,
        formatted("an administrator can change the storageSize of pool {}", pool_.name),
        tried.error().code);
  }

  Result<> try_service(const NewObject& service, const std::string& field) {
    Result<> tried = provide_service(cluster_, service, true);
    if (tried || tried.error().code == ErrorCode::Unavailable) return tried;
    const Error& error = tried.error();
    // The workload that has it may end before this one starts.
    if (error.code == ErrorCode::Conflict || fits_quota_later(error)) {
      warn(formatted("{}: {}; it cannot start while that is so", field, error.message));
      return {};
    }
    const std::string path = path_in(error);
    return fail_field(path.empty() ? field : formatted("{}.{}", field, path),
                      "Kubernetes refuses it: " + printable(error.message),
                      "correct it: `kubectl explain service --recursive` lists its fields",
                      error.code);
  }

  /// A shared pool may get other nodes than it has now.
  Result<> try_nodes(const Crew& crew) {
    const FragmentPart fragment = fragment_of(crew);
    if (pool_.is_shared() || unmet_field(fragment, Value()).empty()) return {};
    std::vector<std::string> labels;
    labels.reserve(pool_.node_selector.size());
    for (const auto& [key, value] : pool_.node_selector)
      labels.push_back(formatted("{}={}", key, value));
    const auto nodes =
        TRY(cluster_.client->list(kube::path_of("v1", "nodes"), {join(labels, ",")}));
    std::string field;
    std::size_t unfit = 0;
    for (const Value& node : nodes) {
      std::string unmet = unmet_field(fragment, node);
      if (unmet.empty()) continue;
      field = std::move(unmet);
      ++unfit;
    }
    if (unfit == 0) return {};
    if (unfit == nodes.size()) {
      return fail_field(field, formatted("no node of pool {} has this", pool_.name),
                        "remove it, or name another pool", ErrorCode::Unsupported);
    }
    warn(formatted(
        "{}: only {} of the {} nodes of pool {} will do, and Drover's queue counts on all "
        "of them; so it may have its turn and still wait for one",
        field, nodes.size() - unfit, nodes.size(), pool_.name));
    return {};
  }

  const Cluster& cluster_;
  const PodRequest& request_;
  const PoolConfig& pool_;
  const KubernetesPlace& place_;
  Verdict verdict_;
};

}  // namespace

Result<Verdict> vet(const Cluster& cluster, const PodRequest& request, const PoolConfig& pool) {
  const PodRequest placed = as_if_placed(request, pool);
  const std::vector<Crew> crews = TRY(crews_of(placed, pool));
  const AttemptObjects objects = TRY(objects_of(placed, pool, cluster.maker));
  Trial trial(cluster, placed, pool);
  std::vector<const Value*> pods;
  pods.reserve(crews.size());
  for (const NewObject& owner : std::span(objects.parts).last(crews.size())) {
    pods.push_back(&value_at(owner.object, "spec.template"));
    trial.review(crews[pods.size() - 1], *pods.back());
  }
  if (const Result<> asked = trial.ask(crews, pods, objects); !asked) {
    if (asked.error().code != ErrorCode::Unavailable) return fail(asked.error());
    trial.warn(warning_of_unasked(pool.name, asked.error()));
  }
  return trial.take_verdict();
}

}  // namespace drover::engines::kubernetes
