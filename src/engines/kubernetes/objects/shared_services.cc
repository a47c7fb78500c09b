#include "engines/kubernetes/objects/shared_services.h"

#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"

namespace drover::engines::kubernetes {
namespace {

std::string label_of(const Value& object, std::string_view key) {
  const Value* label = value_at(object, "metadata.labels").find(key);
  return label == nullptr ? "" : label->text;
}

/// An update of the workload may have changed it.
constexpr std::string_view digest_annotation = "drover/digest";

Result<bool> is_in_use(const Cluster& cluster, const Value& service) {
  if (label_of(service, label::server) != cluster.maker.server) return true;
  const kube::Selection attempts{
      selector_of_workload(cluster.maker.server, label_of(service, label::workload))};
  const std::string& name_space = value_at(service, "metadata.namespace").text;
  return !TRY(cluster.client->list(kinds::config_map.path(name_space), attempts)).empty();
}

}  // namespace

Result<> provide_service(const Cluster& cluster, const NewObject& service, bool dry_run) {
  const std::string& name_space = value_at(service.object, "metadata.namespace").text;
  const std::string& name = value_at(service.object, "metadata.name").text;
  const std::string path = kinds::service.path(name_space, name);
  const std::string target = service.collection + (dry_run ? "?fieldValidation=Strict" : "");
  const std::string digest = short_digest(write_json(service.object));
  Value wanted = service.object;
  make_at(wanted, "metadata.annotations").set(digest_annotation, Value::of(digest));

  // Another replica may be doing the same.
  for (int tries = 0; tries < 3; ++tries) {
    Result<Value> made = cluster.client->create(target, wanted, dry_run);
    if (made) return {};
    if (made.error().code != ErrorCode::Conflict) return fail(std::move(made.error()));
    const Result<Value> other = cluster.client->get(path);
    if (!other && other.error().code == ErrorCode::NotFound) continue;
    if (!other) return fail(other.error());
    const Value* others_digest = value_at(*other, "metadata.annotations").find(digest_annotation);
    if (others_digest != nullptr && others_digest->text == digest) return {};
    const bool is_own = label_of(*other, label::workload) == label_of(wanted, label::workload);
    if (!is_own && TRY(is_in_use(cluster, *other))) {
      return fail(ErrorCode::Conflict,
                  formatted("namespace {} has a Service named {} that is in use", name_space, name),
                  "stop the workload that has it, or give this one another name");
    }
    if (dry_run) return {};
    const Value only = map_of({{"uid", value_at(*other, "metadata.uid")}});
    const Result<> removed = cluster.client->remove(path, map_of({{"preconditions", only}}));
    if (!removed && removed.error().code != ErrorCode::Conflict) return fail(removed.error());
  }
  return fail(ErrorCode::Unavailable, formatted("the earlier Service {} has not gone yet", name));
}

}  // namespace drover::engines::kubernetes
