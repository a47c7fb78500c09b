#include "control/queue_labels.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/partitions.h"
#include "model/queue_labels.h"

namespace drover::control {
namespace {

bool came_from(const WorkloadSpec& spec, const std::string& name, std::string_view label) {
  const auto found = spec.labels.find(std::string(label));
  return !name.empty() && found != spec.labels.end() && found->second == name;
}

void settle_project_label(WorkloadSpec& spec, const Config& config,
                          const Organization& organization, std::vector<std::string>& warnings) {
  if (organization.project(spec.project) != nullptr) return;
  if (spec.queue.empty() && queue_named(spec.project, config) != nullptr) {
    spec.queue = std::exchange(spec.project, {});
    return;
  }
  const auto has_its_namespace = [&](const Project& project) {
    return project.namespace_ == spec.kubernetes.namespace_;
  };
  if (std::ranges::any_of(organization.projects, has_its_namespace)) return spec.project.clear();
  const auto is_another = [](const Project& project) { return project.name != default_name; };
  if (std::ranges::any_of(organization.projects, is_another)) return;
  warnings.push_back(formatted("project: there is no project or queue {}, so it runs in project {}",
                               quote(std::exchange(spec.project, {})), default_name));
}

}  // namespace

void settle_queue_labels(WorkloadSpec& spec, const Owner& owner, const Config& config,
                         const Organization& organization, std::vector<std::string>& warnings) {
  if (came_from(spec, spec.project, kai_queue_label) ||
      came_from(spec, spec.project, runai_queue_label)) {
    settle_project_label(spec, config, organization, warnings);
  }
  if (!came_from(spec, spec.queue, kueue_queue_label) ||
      queue_named(spec.queue, config) != nullptr) {
    return;
  }
  std::string name = std::exchange(spec.queue, {});
  if (spec.project == name) return;
  if (spec.project.empty() && check_project(name, owner, organization)) {
    spec.project = std::move(name);
    return;
  }
  warnings.push_back(
      formatted("queue: there is no queue {}, so it goes to the default one", quote(name)));
}

}  // namespace drover::control
