#include "model/templates.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/connections.h"
#include "model/container_parts.h"
#include "model/secret_uses.h"

namespace drover {
namespace {

void forget_submission(BatchOptions& batch) {
  batch.script_path.reset();
  batch.variables.erase("SLURM_JOB_DEPENDENCY");
  if (!batch.request) return;
  std::erase_if(batch.request->options, [](const std::string& option) {
    return is_among(option.substr(0, option.find('=')), "--dependency --begin --deadline --hold");
  });
}

void forget_person(Template& saved, const std::string& project) {
  WorkloadSpec& spec = saved.spec;
  spec.project = project;
  if (spec.notify) spec.notify->email.clear();
  bool was_shared = false;
  for (Sharing* sharing : sharings_in(spec)) {
    was_shared |= sharing->public_ || !sharing->users.empty() || !sharing->projects.empty();
    *sharing = {};
  }
  if (was_shared) {
    saved.warnings.emplace_back("connections: who they are shared with is left to each user");
  }
  const auto has_files = [](const Volume& volume) { return !volume.files.empty(); };
  if (std::ranges::any_of(spec.volumes, has_files)) {
    saved.warnings.push_back(
        formatted("volumes: the members of project {} can read their files", project));
  }
  const auto has_pod = [](const PodRole& role) { return !role.kubernetes_pod.empty(); };
  if (!spec.kubernetes.pod.empty() || std::ranges::any_of(given_roles(spec), has_pod)) {
    saved.warnings.push_back(
        formatted("kubernetes: the members of project {} can read all of it", project));
  }
  std::vector<std::string> names;
  for (const ContainerPart& part : container_parts(spec)) {
    for (const auto& variable : part.env) names.push_back(printable(variable.first));
  }
  if (names.empty()) return;
  saved.warnings.push_back(formatted("env: the members of project {} can read the values of {}",
                                     project, join(names, ", ")));
}

}  // namespace

void make_reusable(Template& saved) {
  WorkloadSpec& spec = saved.spec;
  if (spec.work_dir == spec.origin.directory) spec.work_dir.clear();
  std::set<std::string> names;
  for (const SecretUse& use : secret_uses(spec)) {
    if (is_key_of_secret(use.name)) names.insert(stored_name_of(use.name));
  }
  if (!names.empty()) {
    saved.warnings.push_back(
        "secrets: values that came in its manifest are not saved; use `drover secret set` for " +
        printable(join({names.begin(), names.end()}, ", ")));
  }
  spec.origin = {};
  if (!spec.inputs.empty()) {
    saved.warnings.emplace_back("inputs: they are not saved; give them with --input each time");
  }
  if (!spec.depends_on.empty()) saved.warnings.emplace_back("dependsOn: it is not saved");
  spec.inputs.clear();
  spec.depends_on.clear();
  spec.depends_on_any = false;
  spec.hold = false;
  spec.begin.reset();
  if (spec.batch) forget_submission(*spec.batch);
  if (saved.project) forget_person(saved, *saved.project);
}

}  // namespace drover
