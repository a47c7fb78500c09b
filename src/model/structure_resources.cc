// The elements of a workload, in the form that Kubernetes gives its resources.

#include <algorithm>

#include "base/text.h"
#include "model/gang.h"
#include "model/structure.h"

namespace drover {
namespace {

/// Those of a record's fields that are named and set.
Value part_of(const Value& record, std::string_view keys) {
  Value part = Value::map();
  for (const std::string_view key : split(keys, ' ')) {
    const Value& item = value_at(record, key);
    if (!item.text.empty() || !item.items.empty()) part.add(key, item);
  }
  return part;
}

constexpr std::string_view standing =
    "phase reason message exitCode signal attempt startedAt finishedAt";

void describe_workload(const WorkloadReport& report, Value& resource) {
  const Value fields = to_value(report);
  merge_patch(resource.at("metadata"),
              part_of(fields, "id index uuid project namespace user createdAt deletedAt revision"));
  WorkloadSpec spec = report.spec;
  spec.origin = {};
  resource.set("spec", to_value(spec));
  merge_patch(resource.at("status"), part_of(fields, standing));
  merge_patch(resource.at("status"),
              part_of(fields,
                      "pool engine engineId queue priority preemptible expectedStart debugUntil "
                      "runSeconds pendingSeconds cost idleGpus runs workDir connections"));
}

void describe_pod(const PodReport& pod, Value& resource) {
  const Value fields = to_value(pod);
  merge_patch(resource.at("metadata"), part_of(fields, "index rank role revision engineName"));
  resource.set("spec", part_of(fields, "image containers resources"));
  merge_patch(resource.at("status"), part_of(fields, standing));
  merge_patch(resource.at("status"), part_of(fields, "pool node host gpus checkpointAt"));
}

}  // namespace

Value resource_of(const Element& element, const WorkloadReport& report) {
  Value resource = Value::map()
                       .add("apiVersion", Value::of("drover/v1"))
                       .add("kind", to_value(element.kind))
                       .add("metadata", Value::map().add("name", Value::of(element.name)))
                       .add("spec", Value::map())
                       .add("status", Value::map());
  if (element.kind == ElementKind::Workload) {
    describe_workload(report, resource);
  } else {
    resource.at("metadata").add("workload", Value::integer(report.id));
  }
  if (element.kind == ElementKind::Pod) {
    describe_pod(*std::ranges::find(report.pods, element.name, &PodReport::name), resource);
  } else if (element.kind == ElementKind::Role) {
    const std::vector<PodRole> roles = roles_of(report.spec);
    resource.set("spec", to_value(*std::ranges::find(roles, element.name, &PodRole::name)));
  } else if (element.kind != ElementKind::Workload) {
    resource.set("spec", part_of(to_value(report.spec), "image command resources distributed"));
  }
  merge_patch(resource.at("status"), to_value<ElementStatus>(element));
  return resource;
}

}  // namespace drover
