#include "engines/kubernetes/provision.h"

#include <algorithm>

#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"
#include "engines/kubernetes/objects/namespaces.h"
#include "engines/kubernetes/objects/shared_services.h"

namespace drover::engines::kubernetes {
namespace {

/// Each before what it makes or needs.
constexpr ObjectKind kinds_of_workload[] = {kinds::job,     kinds::deployment, kinds::pod,
                                            kinds::service, kinds::config_map, kinds::secret,
                                            kinds::claim};

/// A namespace's quota frees up as other work ends.
Failure with_code_for_retry(Error error) {
  if (error.message.find("exceeded quota") != std::string::npos ||
      error.message.find("status unknown for quota") != std::string::npos ||
      error.message.find("because it is being terminated") != std::string::npos ||
      error.code == ErrorCode::NotFound) {
    error.code = ErrorCode::Unavailable;
  }
  return fail(std::move(error));
}

Result<> make_if_missing(const Cluster& cluster, const NewObject& wanted) {
  Result<Value> made = cluster.client->create(wanted.collection, wanted.object);
  if (made || made.error().code == ErrorCode::Conflict) return {};
  return with_code_for_retry(std::move(made.error()));
}

Result<Value> make_anchor(const Cluster& cluster, const AttemptObjects& objects) {
  Result<Value> anchor = cluster.client->create(objects.anchor.collection, objects.anchor.object);
  if (!anchor && anchor.error().code == ErrorCode::Conflict) {
    anchor =
        cluster.client->get(kinds::config_map.path(objects.plan.namespace_, objects.plan.name));
  }
  if (!anchor) return with_code_for_retry(std::move(anchor.error()));
  return anchor;
}

void hide_values(Value& pod_spec) {
  for (Value& list : pod_spec.items) {
    if (list.key != "containers" && list.key != "initContainers") continue;
    for (Value& container : list.items) {
      if (container.find("env") == nullptr) continue;
      for (Value& variable : container.at("env").items) {
        if (variable.find("value") != nullptr) put(variable, "value", "(hidden)");
      }
    }
  }
}

Value fit_to_show(Value object) {
  for (const char* key : {"kind", "apiVersion"}) {
    const auto item = std::ranges::find(object.items, key, &Value::key);
    if (item != object.items.end()) std::rotate(object.items.begin(), item, item + 1);
  }
  object.at("metadata").erase("managedFields");
  for (const char* key : {"data", "binaryData"}) object.erase(key);
  if (object.find("spec") == nullptr) return object;
  const bool has_template = value_at(object, "spec").find("template") != nullptr;
  hide_values(make_at(object, has_template ? "spec.template.spec" : "spec"));
  return object;
}

Result<std::vector<Value>> objects_of_kind(const Cluster& cluster, const RemoteWorkload& workload,
                                           const ObjectKind& kind) {
  const std::string& name_space = workload.place.namespace_;
  Result<std::vector<Value>> objects = cluster.client->list(
      kind.path(name_space), {selector_of_workload(cluster.maker.server, workload.uuid)});
  if (!objects && has_gone_with_namespace(*cluster.client, name_space, objects.error())) {
    return std::vector<Value>();
  }
  return objects;
}

}  // namespace

Result<> make_objects(const Cluster& cluster, const AttemptObjects& objects) {
  const Value anchor = TRY(make_anchor(cluster, objects));
  if (objects.claim) TRY(make_if_missing(cluster, *objects.claim));
  for (const NewObject& service : objects.services) {
    Result<> provided = provide_service(cluster, service, false);
    if (!provided) return with_code_for_retry(std::move(provided.error()));
  }
  const Value owner = map_of({{"apiVersion", kinds::config_map.api_version},
                              {"kind", kinds::config_map.name},
                              {"name", objects.plan.name},
                              {"uid", value_at(anchor, "metadata.uid")}});
  for (NewObject part : objects.parts) {
    append(part.object, "metadata.ownerReferences", owner);
    TRY(make_if_missing(cluster, part));
  }
  return {};
}

Result<std::vector<Value>> live_objects(const Cluster& cluster, const RemoteWorkload& workload) {
  std::vector<Value> all;
  for (const ObjectKind& kind : kinds_of_workload) {
    for (Value& object : TRY(objects_of_kind(cluster, workload, kind))) {
      all.push_back(fit_to_show(std::move(object)));
    }
  }
  return all;
}

Result<> clear_workload(const Cluster& cluster, const RemoteWorkload& workload) {
  for (const ObjectKind& kind : kinds_of_workload) {
    for (const Value& object : TRY(objects_of_kind(cluster, workload, kind))) {
      const std::string& name = value_at(object, "metadata.name").text;
      TRY(cluster.client->remove(kind.path(workload.place.namespace_, name)));
    }
  }
  return {};
}

}  // namespace drover::engines::kubernetes
