#include "model/structure.h"

#include <algorithm>
#include <span>

#include "model/gang.h"

namespace drover {
namespace {

using Pods = std::span<const PodReport>;

bool is_up(Phase phase) {
  return phase == Phase::Running || phase == Phase::Degraded || phase == Phase::Debugging;
}

Element element_of(const PodReport& pod) {
  // A role's servers are stopped, and others complete, before their attempt is over.
  const bool has_exited = pod.exit_code && pod.phase != Phase::Debugging;
  Element element{{.phase = pod.phase,
                   .requested = pod.resources,
                   .allocated = has_pod(pod.phase) ? pod.resources : Resources{},
                   .requested_pods = 1,
                   .running_pods = is_up(pod.phase) && !has_exited ? 1 : 0},
                  "pod/" + pod.name,
                  ElementKind::Pod,
                  pod.name};
  if (!pod.node.empty()) element.node = pod.node;
  return element;
}

void adopt(Element& parent, Element child) {
  parent.allocated += child.allocated;
  parent.running_pods += child.running_pods;
  parent.children.push_back(std::move(child));
}

/// Fills in one run. `place` begins the ids of its roles.
void add_roles(Element& run, const std::string& place, const WorkloadSpec& spec, Pods pods) {
  std::vector<PodGroup> groups = groups_of(spec);
  run.requested = total_of(groups);
  run.requested_pods = spec.pod_count();
  for (const PodGroup& group : groups) {
    if (group.role.empty()) continue;
    Element role{{.requested = total_of({group}), .requested_pods = group.count},
                 formatted("{}role/{}", place, group.role),
                 ElementKind::Role,
                 group.role};
    for (const PodReport& pod : pods) {
      if (pod.role == group.role) adopt(role, element_of(pod));
    }
    adopt(run, std::move(role));
  }
  // After an update, a pod may have a role that the spec has no more.
  for (const PodReport& pod : pods) {
    if (pod.role.empty() || std::ranges::count(groups, pod.role, &PodGroup::role) == 0) {
      adopt(run, element_of(pod));
    }
  }
}

void add_runs(Element& whole, const WorkloadReport& report) {
  const bool has_replicas = report.type == WorkloadType::inference;
  const Resources each = total_of(groups_of(report.spec));
  whole.requested = total_of(std::vector{PodGroup{"", report.runs->total, each}});
  whole.requested_pods = report.runs->total * report.spec.pod_count();
  for (Pods rest = report.pods; !rest.empty();) {
    const auto is_of_another = [&](const PodReport& pod) { return pod.index != rest[0].index; };
    const Pods own(rest.begin(), std::ranges::find_if(rest, is_of_another));
    const std::string index = std::to_string(own[0].index.value_or(0));
    Element run{{.phase = own[0].phase},
                (has_replicas ? "replica/" : "run/") + index,
                has_replicas ? ElementKind::Replica : ElementKind::Run,
                index};
    add_roles(run, run.id + '/', report.spec, own);
    adopt(whole, std::move(run));
    rest = rest.subspan(own.size());
  }
  // The report has the pods of only so many runs.
  const std::int64_t unseen = report.runs->running - std::ssize(whole.children);
  if (unseen <= 0) return;
  whole.allocated += total_of(std::vector{PodGroup{"", unseen, each}});
  whole.running_pods += unseen * report.spec.pod_count();
}

}  // namespace

Element tree_of(const WorkloadReport& report) {
  Element whole{{.phase = report.phase}, "workload", ElementKind::Workload, report.name};
  if (report.runs) {
    add_runs(whole, report);
  } else {
    add_roles(whole, "", report.spec, report.pods);
  }
  return whole;
}

const Element* find_element(const Element& tree, std::string_view id) {
  if (tree.id == id) return &tree;
  for (const Element& child : tree.children) {
    if (const Element* found = find_element(child, id)) return found;
  }
  return nullptr;
}

EngineObject summary_of(const Value& object) {
  EngineObject summary{.kind = value_at(object, "kind").text,
                       .name = value_at(object, "metadata.name").text};
  summary.id = formatted("{}/{}", summary.kind, summary.name);
  for (const Value& owner : value_at(object, "metadata.ownerReferences").items) {
    summary.owner = formatted("{}/{}", value_at(owner, "kind").text, value_at(owner, "name").text);
  }
  return summary;
}

void link_objects(Element& tree, const std::vector<PodReport>& pods,
                  const std::vector<EngineObject>& objects) {
  const auto named = [&](const std::optional<std::string>& id) {
    return std::ranges::find(objects, id.value_or(""), &EngineObject::id);
  };
  for (Element& child : tree.children) link_objects(child, pods, objects);
  if (tree.kind == ElementKind::Pod) {
    const auto pod = std::ranges::find(pods, tree.name, &PodReport::name);
    if (pod == pods.end()) return;
    const auto own = named("Pod/" + pod->engine_name.value_or(""));
    if (own != objects.end()) tree.object = own->id;
  } else if (tree.kind == ElementKind::Role && !tree.children.empty()) {
    const auto first = named(tree.children[0].object);
    if (first != objects.end()) tree.object = first->owner;
  }
}

}  // namespace drover
