// The routes that show what a workload is made of, and each part's live resource.

#include <algorithm>
#include <cctype>

#include "api/reports.h"
#include "api/route.h"
#include "base/text.h"
#include "base/yaml.h"
#include "model/structure.h"

namespace drover::api {
namespace {

Result<WorkloadReport> report_of(Call& call) {
  auto reports = TRY(report_on(call, {call.subject.target()}, Scripts::with));
  if (!reports.empty()) return std::move(reports[0]);
  return fail(ErrorCode::NotFound,
              formatted("workload {} has been purged", call.subject.workload.id));
}

Result<std::vector<Value>> objects_of(const Call& call) {
  const Workload& workload = call.subject.workload;
  if (!workload.handover.kubernetes || workload.deleted_at) return std::vector<Value>();
  return call.services.engine.objects({workload.id, workload.uuid, *workload.handover.kubernetes});
}

/// Its addresses in the cluster. Drover's own headless Service has no ports.
void add_endpoints(const Value& service, std::vector<EndpointReport>& endpoints) {
  const std::string& name = value_at(service, "metadata.name").text;
  for (const Value& port : value_at(service, "spec.ports").items) {
    const std::string& number = value_at(port, "port").text;
    const std::string& label = value_at(port, "name").text;
    std::string scheme = value_at(port, "protocol").text;
    for (char& letter : scheme) letter = static_cast<char>(std::tolower(letter));
    for (const std::string& said : {label, value_at(port, "appProtocol").text}) {
      if (said == "http" || said == "https") scheme = said;
    }
    endpoints.push_back({formatted("{}:{}", name, label.empty() ? number : label),
                         formatted("{}://{}.{}.svc:{}", scheme, name,
                                   value_at(service, "metadata.namespace").text, number)});
  }
}

Structure structure_of(const WorkloadReport& report, const std::vector<Value>& objects) {
  Structure structure{.workload = tree_of(report)};
  std::ranges::transform(objects, std::back_inserter(structure.objects), summary_of);
  link_objects(structure.workload, report.pods, structure.objects);
  for (const Connection& connection : report.connections) {
    if (!connection.url.empty()) structure.endpoints.push_back({connection.name, connection.url});
  }
  for (const Value& object : objects) {
    if (value_at(object, "kind").text == "Service") add_endpoints(object, structure.endpoints);
  }
  return structure;
}

Result<> structure(Call& call) {
  const WorkloadReport report = TRY(report_of(call));
  const Result<std::vector<Value>> objects = objects_of(call);
  Structure found = structure_of(report, objects.value_or(std::vector<Value>()));
  if (!objects) {
    found.warnings.push_back("its objects on Kubernetes are left out: " + objects.error().message);
  }
  const std::int64_t shown = std::ssize(found.workload.children);
  if (report.runs && report.runs->running > shown) {
    found.warnings.push_back(
        formatted("only {} of its {} live runs are shown; ask for one as {}_INDEX", shown,
                  report.runs->running, report.id));
  }
  return call.reply_json(to_value(found));
}

Result<> send(Call& call, const WorkloadReport& report, std::string_view yaml) {
  // Only what is safe in a header, and as a file's name.
  std::string name = report.name;
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; };
  std::ranges::replace_if(name, is_odd, '_');
  TRY(call.begin("application/yaml",
                 {{"Content-Disposition", formatted("attachment; filename=\"{}.yaml\"", name)}}));
  TRY(call.exchange.write(yaml));
  return call.exchange.finish();
}

/// A pod's object holds what its spec passed through, which a viewer is not shown.
Value as_shown(const Call& call, Value object) {
  if (call.caller.may_act_for(call.subject.workload.user)) return object;
  for (const char* key : {"spec", "data"}) object.erase(key);
  object.at("metadata").erase("annotations");
  return object;
}

Result<> send_objects(Call& call, const WorkloadReport& report) {
  if (!call.subject.workload.handover.kubernetes) {
    return fail_field("objects", formatted("workload {} is not on Kubernetes", report.id),
                      "leave it out for Drover's own resource");
  }
  std::vector<std::string> documents;
  for (Value& object : TRY(objects_of(call))) {
    documents.push_back(write_yaml(as_shown(call, std::move(object))));
  }
  return send(call, report,
              documents.empty() ? "# It has no objects just now.\n" : join(documents, "---\n"));
}

/// Whether the element is that object. A role may be several Jobs, where its first pod is unlike
/// the rest.
bool stands_for(const Element& element, const EngineObject& object, const Structure& whole) {
  if (element.kind != ElementKind::Role) return element.object == object.id;
  return std::ranges::any_of(whole.objects, [&](const EngineObject& pod) {
    return pod.owner == object.id &&
           std::ranges::any_of(element.children,
                               [&](const Element& child) { return child.object == pod.id; });
  });
}

Result<> yaml(Call& call) {
  const WorkloadReport report = TRY(report_of(call));
  std::string id = call.text("element");
  if (TRY(call.flag("objects"))) {
    if (id.empty()) return send_objects(call, report);
    return fail_field("objects", "it cannot go with an element", "give one of the two");
  }
  if (id.empty()) id = "workload";
  const std::vector<Value> objects =
      id == "workload" ? std::vector<Value>() : TRY(objects_of(call));
  const Structure whole = structure_of(report, objects);
  const Element* element = find_element(whole.workload, id);
  std::vector<std::string> documents;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    const EngineObject& object = whole.objects[i];
    if (element == nullptr ? object.id != id : !stands_for(*element, object, whole)) continue;
    documents.push_back(write_yaml(as_shown(call, objects[i])));
  }
  if (!documents.empty()) return send(call, report, join(documents, "---\n"));
  if (element != nullptr) return send(call, report, write_yaml(resource_of(*element, report)));
  return fail_field(
      "element", formatted("workload {} has no element {}", call.subject.reference(), quote(id)),
      formatted("`drover structure {}` lists them", call.subject.reference()), ErrorCode::NotFound);
}

}  // namespace

std::vector<Route> structure_routes() {
  using enum Permission;
  return {
      Route("GET", "/api/v1/workloads/{id}/structure", workload_viewer, structure, "getStructure",
            "Give the tree of its roles and pods, and its endpoints")
          .gives(json_of<Structure>),
      Route("GET", "/api/v1/workloads/{id}/yaml", workload_viewer, yaml, "getYaml",
            "Give its live resource, with spec and status")
          .takes({{"element", "string", "The id of a part of its structure, in its place"},
                  {"objects", "boolean", "All its objects on Kubernetes, in its place"}})
          .gives({"application/yaml"}),
  };
}

}  // namespace drover::api
