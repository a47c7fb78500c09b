#include "engines/kubernetes/sightings.h"

#include <algorithm>

#include "base/text.h"
#include "engines/kubernetes/attempt_plan.h"
#include "engines/kubernetes/lookups.h"

namespace drover::engines::kubernetes {
namespace {

/// For which the node controller waits, by default, before it calls a node's state unknown.
constexpr Duration node_monitor_grace = 50s;

const std::string& text_at(const Value& document, std::string_view path) {
  return value_at(document, path).text;
}

int number_at(const Value& document, std::string_view path) {
  return static_cast<int>(parse_integer(text_at(document, path)).value_or(0));
}

/// A runtime gives the epoch for what never happened.
std::optional<TimePoint> time_at(const Value& document, std::string_view path) {
  if (!has(document, path)) return std::nullopt;
  const Result<TimePoint> time = parse_time(text_at(document, path));
  return time && *time > TimePoint() ? std::optional(*time) : std::nullopt;
}

std::optional<SeenCondition> condition_if(const Value& object, std::string_view type,
                                          std::string_view status) {
  const Value& found = condition_of(object, type);
  if (text_at(found, "status") != status) return std::nullopt;
  return SeenCondition{text_at(found, "reason"), text_at(found, "message"),
                       time_at(found, "lastTransitionTime").value_or(TimePoint())};
}

std::optional<ContainerEnd> end_in(const Value& state) {
  if (!has(state, "terminated")) return std::nullopt;
  const Value& end = value_at(state, "terminated");
  return ContainerEnd{time_at(end, "startedAt"), time_at(end, "finishedAt"),
                      number_at(end, "exitCode"), text_at(end, "reason"), text_at(end, "message")};
}

SeenContainer read_container(const Value& spec, const Value& statuses, SeenContainer::Sort sort) {
  const Value& status = item_with(statuses, "name", text_at(spec, "name"));
  return {.name = text_at(spec, "name"),
          .image = text_at(spec, "image"),
          .sort = sort,
          .can_fail_probe = has(spec, "livenessProbe") || has(spec, "startupProbe"),
          .restarts = number_at(status, "restartCount"),
          .waits_for = text_at(status, "state.waiting.reason"),
          .waiting_message = text_at(status, "state.waiting.message"),
          .running_since = time_at(status, "state.running.startedAt"),
          .end = end_in(value_at(status, "state")),
          .previous = end_in(value_at(status, "lastState"))};
}

}  // namespace

const SeenContainer* SeenPod::container(std::string_view named) const {
  const auto found = std::ranges::find(containers, named, &SeenContainer::name);
  return found == containers.end() ? nullptr : &*found;
}

bool SeenJob::has_completed(int index) const {
  return std::ranges::any_of(split(completed_indexes, ','), [index](std::string_view range) {
    const auto ends = split(range, '-');
    return parse_integer(ends.front()).value_or(INT64_MAX) <= index &&
           index <= parse_integer(ends.back()).value_or(-1);
  });
}

SeenObject read_identity(const Value& object) {
  return {text_at(object, "metadata.name"), text_at(object, "metadata.namespace"),
          text_at(object, "metadata.uid"), entry_of(object, "metadata.labels", label::server),
          entry_of(object, "metadata.labels", label::attempt)};
}

SeenPod read_seen_pod(const Value& pod) {
  using enum SeenContainer::Sort;
  SeenPod seen{read_identity(pod)};
  seen.owner =
      text_at(item_with(value_at(pod, "metadata.ownerReferences"), "controller", "true"), "name");
  seen.index = static_cast<int>(parse_integer(entry_of(pod, "metadata.annotations",
                                                       "batch.kubernetes.io/job-completion-index"))
                                    .value_or(0));
  seen.node = text_at(pod, "spec.nodeName");
  seen.is_gated =
      has(item_with(value_at(pod, "spec.schedulingGates"), "name", scheduling_gate), "name");
  seen.is_cut_short = number_at(pod, "spec.activeDeadlineSeconds") == 1;
  seen.phase = text_at(pod, "status.phase");
  seen.reason = text_at(pod, "status.reason");
  seen.message = text_at(pod, "status.message");
  if (!seen.is_gated) seen.unschedulable = condition_if(pod, "PodScheduled", "False");
  seen.disruption = condition_if(pod, "DisruptionTarget", "True");
  if (const auto due = time_at(pod, "metadata.deletionTimestamp")) {
    seen.deleted_at =
        *due - std::chrono::seconds(number_at(pod, "metadata.deletionGracePeriodSeconds"));
  }

  bool is_probed = has(pod, "spec.readinessGates");
  for (const Value& spec : value_at(pod, "spec.initContainers").items) {
    is_probed = is_probed || has(spec, "readinessProbe");
    seen.containers.push_back(
        read_container(spec, value_at(pod, "status.initContainerStatuses"),
                       text_at(spec, "restartPolicy") == "Always" ? sidecar : init));
  }
  for (const Value& spec : value_at(pod, "spec.containers").items) {
    is_probed = is_probed || has(spec, "readinessProbe") || has(spec, "startupProbe");
    seen.containers.push_back(
        read_container(spec, value_at(pod, "status.containerStatuses"), plain));
  }
  if (is_probed) seen.unready = condition_if(pod, "Ready", "False");
  return seen;
}

SeenJob read_seen_job(const Value& job) {
  SeenJob seen{read_identity(job)};
  seen.is_deleted = has(job, "metadata.deletionTimestamp");
  seen.completed_indexes = text_at(job, "status.completedIndexes");
  seen.ended_at = time_at(job, "status.completionTime");
  if (const auto failed = condition_if(job, "Failed", "True")) seen.ended_at = failed->since;
  return seen;
}

SeenEvent read_seen_event(const Value& event) {
  // An event's name ends in the time at which it first occurred, as hexadecimal nanoseconds.
  const std::string& name = text_at(event, "metadata.name");
  return {.uid = text_at(event, "metadata.uid"),
          .name_space = text_at(event, "metadata.namespace"),
          .subject = text_at(event, "involvedObject.name"),
          .subject_uid = text_at(event, "involvedObject.uid"),
          .subject_kind = text_at(event, "involvedObject.kind"),
          .reason = text_at(event, "reason"),
          .message = text_at(event, "message"),
          .is_warning = text_at(event, "type") == "Warning",
          .order = name.substr(name.rfind('.') + 1)};
}

std::optional<Silence> read_silence(const Value& node) {
  const auto unknown = condition_if(node, "Ready", "Unknown");
  if (!unknown) return std::nullopt;
  // Most heartbeats go to a Lease, so the one in its status may be minutes older than the last.
  const Value& ready = item_with(value_at(node, "status.conditions"), "type", "Ready");
  return Silence{unknown->since, std::max(time_at(ready, "lastHeartbeatTime").value_or(TimePoint()),
                                          unknown->since - node_monitor_grace)};
}

}  // namespace drover::engines::kubernetes
