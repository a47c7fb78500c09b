#include "api/pods.h"

#include <algorithm>

#include "base/text.h"
#include "model/container_parts.h"
#include "model/gang.h"
#include "model/serving.h"

namespace drover::api {
namespace {

Failure no_such_pod(const Subject& subject, const std::string& pod) {
  return fail(ErrorCode::NotFound,
              formatted("workload {} has no pod {}", subject.reference(), quote(pod)),
              "`drover pods` shows their names");
}

/// The main one first; none for a pod on the host.
std::vector<std::string> containers_of(const PodRole& role, const WorkloadSpec& spec) {
  if (image_of(role, spec).empty()) return {};
  const auto& sides = role.containers.empty() ? spec.containers : role.containers;
  std::vector<std::string> names{std::string(main_container)};
  names.reserve(sides.size() + 1);
  for (const SideContainer& container : sides) names.push_back(container.name);
  return names;
}

}  // namespace

std::string pod_name(const Workload& workload, const Run& run, std::size_t rank) {
  const std::string index =
      workload.array ? formatted("_{}", workload.array->index_at(run.position)) : "";
  return formatted("{}{}-{}-{}", workload.id, index, run.attempt, rank);
}

int latest_attempt(const Run& run) {
  const bool has_begun =
      !run.pods.empty() && !run.is_handed_over() && (run.started_at || !run.pods[0].node.empty());
  return has_begun ? run.attempt : run.attempt - 1;
}

Result<std::vector<std::size_t>> ranks_with_container(const Subject& subject,
                                                      const WorkloadSpec& spec,
                                                      const std::string& name) {
  std::vector<std::size_t> ranks;
  std::vector<std::string> names;
  std::size_t rank = 0;
  for (const PodRole& role : roles_of(spec)) {
    const std::vector<std::string> own = containers_of(role, spec);
    const bool has_it = std::ranges::count(own, name) > 0;
    for (int i = 0; i < role.replicas; ++i, ++rank) {
      if (has_it) ranks.push_back(rank);
    }
    for (const std::string& one : own) {
      if (std::ranges::count(names, one) == 0) names.push_back(one);
    }
  }
  if (!ranks.empty()) return ranks;
  return fail(
      ErrorCode::NotFound,
      formatted("workload {} has no container {}", subject.reference(), quote(name)),
      names.empty()
          ? "it runs on the host, so name none"
          : formatted(
                "it has {}; whatever a manifest calls its main container, here that is `main`",
                join(names, ", ")));
}

std::vector<PodReport> report_on_pods(const Workload& workload, const Run& run,
                                      const WorkloadSpec& spec) {
  const std::vector<PodRole>& roles = given_roles(spec);
  const PodRole no_role;
  std::vector<PodReport> reports;
  reports.reserve(run.pods.size());
  for (const PodRecord& record : run.pods) {
    PodReport pod{run};
    pod.name = pod_name(workload, run, reports.size());
    if (workload.array) pod.index = workload.array->index_at(run.position);
    if (run.pods.size() > 1) {
      pod.exit_code = record.exit_code;
      if (pod.exit_code != run.exit_code) pod.signal.reset();
    }
    pod.rank = static_cast<int>(reports.size());
    pod.role = record.role;
    pod.pool = record.pool;
    pod.node = record.node;
    pod.host = record.host_name();
    pod.resources = record.resources;
    pod.gpus = record.gpus;
    pod.failed_first = record.failed_first;
    if (!record.engine_name.empty()) pod.engine_name = record.engine_name;
    pod.revision = run.revision;
    pod.used = record.used;
    pod.checkpoint_at = run.checkpoint_at;
    const auto named = std::ranges::find(roles, record.role, &PodRole::name);
    const PodRole& role = named == roles.end() ? no_role : *named;
    if (!image_of(role, spec).empty()) pod.image = image_of(role, spec);
    pod.containers = containers_of(role, spec);
    reports.push_back(std::move(pod));
  }
  return reports;
}

Result<PodChoice> choose_pod(const Subject& subject, const std::string& pod,
                             std::string_view purpose) {
  const auto parts = split(pod, '-');
  const auto index = parse_integer(split(parts[0], '_').back());
  if (has_replicas(subject.workload) && !subject.position && parse_integer(pod)) {
    if (index < 0 || index >= subject.workload.run_count() || parts.size() > 1)
      return no_such_pod(subject, pod);
    return PodChoice{.position = index.value_or(0)};
  }
  if (parts.size() != 3 || !index) {
    return PodChoice{.position = TRY(subject.single_position(purpose)), .pod = pod};
  }
  const Workload& workload = subject.workload;
  const auto attempt = parse_integer(parts[1]);
  const auto rank = parse_integer(parts[2]);
  const auto position = workload.array ? workload.array->position_of(*index) : 0;
  if (position && rank && attempt > 0 && attempt < INT32_MAX &&
      subject.position.value_or(*position) == position) {
    Run run{.position = *position};
    run.attempt = static_cast<int>(*attempt);
    if (pod_name(workload, run, static_cast<std::size_t>(*rank)) == pod) {
      return PodChoice{*position, attempt, std::string(parts[2])};
    }
  }
  return no_such_pod(subject, pod);
}

Result<std::size_t> rank_of(const Subject& subject, const PodChoice& choice,
                            const std::vector<PodRecord>& pods, std::size_t count) {
  if (choice.pod.empty()) return 0;
  const auto named = std::ranges::find(pods, choice.pod, &PodRecord::host_name);
  if (named != pods.end()) return static_cast<std::size_t>(named - pods.begin());
  const auto rank = parse_integer(choice.pod);
  if (rank >= 0 && rank < static_cast<std::int64_t>(count)) return static_cast<std::size_t>(*rank);
  return no_such_pod(subject, choice.pod);
}

}  // namespace drover::api
