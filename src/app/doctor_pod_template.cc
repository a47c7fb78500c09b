#include "app/doctor_pod_template.h"

#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/pod_merge.h"
#include "engines/kubernetes/objects/refusals.h"
#include "model/pod_fragments.h"

namespace drover::app {
namespace {

namespace kubernetes = engines::kubernetes;

constexpr auto check = "podTemplate";
constexpr auto remedy = "correct it: `kubectl explain pod --recursive` lists a pod's fields";

/// The first field that an OpenAPI schema does not have; empty if there is none.
std::string unknown_field(const FragmentPart& part, const Value& schema, const Value& schemas) {
  if (const auto& all = value_at(schema, "allOf").items; !all.empty()) {
    return unknown_field(part, all[0], schemas);
  }
  if (const Value* link = schema.find("$ref")) {
    const Value* named = schemas.find(link->text.substr(link->text.rfind('/') + 1));
    return named == nullptr ? "" : unknown_field(part, *named, schemas);
  }
  const bool is_list = part.value.kind == Value::Kind::list;
  const Value* inner = schema.find(is_list ? "items" : "properties");
  if (inner == nullptr) return "";
  for (const FragmentPart& item : part.items()) {
    const Value* own = is_list ? inner : inner->find(item.key());
    std::string field = own == nullptr ? item.field : unknown_field(item, *own, schemas);
    if (!field.empty()) return field;
  }
  return "";
}

Finding not_tried(const PoolConfig& pool, const Error& error) {
  return {check, Level::warning,
          formatted("pool {}: it could not be tried: {}", pool.name, error.message),
          "submit a workload with --dry-run"};
}

Finding examine_names(const kube::Client& client, const PoolConfig& pool) {
  const Result<Value> api = client.get("/openapi/v3/api/v1");
  if (!api) return not_tried(pool, api.error());
  const Value top = kubernetes::map_of({{"$ref", "io.k8s.api.core.v1.PodTemplateSpec"}});
  const std::string field =
      unknown_field({pool.pod_template.value, check}, top, value_at(*api, "components.schemas"));
  if (!field.empty()) {
    return {
        check, Level::error,
        formatted("pool {} is misconfigured: {}: Kubernetes has no such field", pool.name, field),
        remedy};
  }
  return {check, Level::ok,
          formatted("pool {}: Kubernetes has its fields; their values are tried once a project has "
                    "a namespace",
                    pool.name),
          ""};
}

}  // namespace

Finding examine_pod_template(const kube::Client& client, const PoolConfig& pool,
                             const std::string& name_space) {
  if (name_space.empty()) return examine_names(client, pool);
  Value pod = kubernetes::map_of({{"apiVersion", "v1"}, {"kind", "Pod"}});
  make_at(pod, "metadata").set("generateName", Value::of("drover-doctor-"));
  make_at(pod, "spec")
      .set("containers", kubernetes::list_of({kubernetes::map_of(
                             {{"name", main_container}, {"image", "busybox"}})}));
  kubernetes::merge_pod(pod, pool.pod_template.value);
  const Result<Value> made = client.create(
      kube::path_of("v1", "pods", name_space) + "?fieldValidation=Strict", pod, /*dry_run=*/true);
  if (made) {
    return {check, Level::ok,
            formatted("pool {}: a dry run in {} is accepted", pool.name, name_space), ""};
  }
  const Value nothing;
  const Error error = kubernetes::explain_refusal_of_pod(made.error(), pod, {nothing, ""}, pool);
  if (error.field == "pools") return {check, Level::error, error.message, remedy};
  // A namespace's level or quota may want what Drover gives a real pod, and is asked last.
  if (error.field == "project" || error.field == "resources") {
    return {check, Level::ok, formatted("pool {}: Kubernetes finds it valid", pool.name), ""};
  }
  return not_tried(pool, error);
}

}  // namespace drover::app
