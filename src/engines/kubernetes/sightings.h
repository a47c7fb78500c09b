#pragma once

// The little that the engine needs of the objects that it watches.

#include "base/fragment.h"

namespace drover::engines::kubernetes {

struct ContainerEnd {
  std::optional<TimePoint> started_at;  ///< None if it could not be started.
  std::optional<TimePoint> finished_at;
  int exit_code = 0;
  std::string reason;
  std::string message;  ///< The container may have written it.
};

struct SeenContainer {
  /// A sidecar is listed among the init containers, and its kubelet stops it after the others.
  enum class Sort : std::uint8_t { init, sidecar, plain };

  std::string name;
  std::string image;
  Sort sort = Sort::plain;
  bool can_fail_probe = false;
  int restarts = 0;
  std::string waits_for;  ///< The kubelet's reason, and its message.
  std::string waiting_message;
  std::optional<TimePoint> running_since;
  std::optional<ContainerEnd> end;
  std::optional<ContainerEnd> previous;  ///< Of the instance before the one that runs or waits.

  [[nodiscard]] std::optional<TimePoint> started_at() const {
    return end ? end->started_at : running_since;
  }
};

struct SeenCondition {
  std::string reason;
  std::string message;
  TimePoint since;
};

/// What all of Drover's objects say of themselves.
struct SeenObject {
  std::string name;
  std::string name_space;
  std::string uid;
  std::string server;
  std::string attempt;
};

struct SeenPod : SeenObject {
  std::string owner;
  int index = 0;
  std::string node;
  bool is_gated = false;
  bool is_cut_short = false;  ///< It has the deadline by which the engine stops a pod.
  std::string phase;
  std::string reason;
  std::string message;
  std::optional<SeenCondition> unschedulable;
  std::optional<SeenCondition> unready;  ///< Only if a probe or a readiness gate has a say.
  std::optional<SeenCondition> disruption;
  std::optional<TimePoint> deleted_at;  ///< When that was asked for.
  std::vector<SeenContainer> containers;

  bool is_gone = false;
  std::optional<TimePoint> gone_at;  ///< If it was seen to go.

  /// It holds no room any more.
  [[nodiscard]] bool is_over() const {
    return is_gone || phase == "Succeeded" || phase == "Failed";
  }
  [[nodiscard]] const SeenContainer* container(std::string_view named) const;
};

struct SeenJob : SeenObject {
  bool is_deleted = false;
  std::string completed_indexes;  ///< Such as "0-2,5".
  std::optional<TimePoint> ended_at;

  [[nodiscard]] bool has_completed(int index) const;
};

struct SeenEvent {
  std::string uid;
  std::string name_space;
  std::string subject;
  std::string subject_uid;
  std::string subject_kind;
  std::string reason;
  std::string message;
  bool is_warning = false;
  std::string order;  ///< Later ones sort later.
};

/// When a node that does not answer was last heard, as nearly as its status tells.
struct Silence {
  TimePoint since;
  TimePoint last_heard;
};

SeenObject read_identity(const Value& object);
SeenPod read_seen_pod(const Value& pod);
SeenJob read_seen_job(const Value& job);
SeenEvent read_seen_event(const Value& event);
std::optional<Silence> read_silence(const Value& node);

}  // namespace drover::engines::kubernetes
