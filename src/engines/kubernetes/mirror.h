#pragma once

#include <map>
#include <set>

#include "engines/kubernetes/sightings.h"

namespace drover::engines::kubernetes {

using Events = std::vector<const SeenEvent*>;

/// What the watches have shown of attempts' objects. No I/O, and not thread-safe.
class Mirror {
 public:
  struct Objects {
    SeenObject any;                       ///< One of them, for their namespace.
    std::map<std::string, SeenPod> pods;  ///< By uid. Those that have gone stay until `prune`.
    std::map<std::string, SeenJob> jobs;  ///< By name.
  };

  // Each gives the name of the attempt that it concerns, or nothing.
  std::string take_pod(const Value& pod, bool is_removed, TimePoint now);
  std::string take_job(const Value& job, bool is_removed);
  std::string take_event(SeenEvent event, bool is_removed);

  void take_node(const Value& node);

  /// Forgets an attempt's pods that have gone.
  void prune(const std::string& attempt);

  /// By the attempt's name.
  [[nodiscard]] const std::map<std::string, Objects>& all() const { return attempts_; }
  [[nodiscard]] const Objects& of(const std::string& attempt) const;

  /// On the objects whose names begin with `prefix`, the oldest first.
  [[nodiscard]] Events events(const std::string& name_space, const std::string& prefix) const;

  /// A node that was silent when it was deleted stays so.
  [[nodiscard]] std::optional<Silence> silence_of(const std::string& node) const;

 private:
  std::map<std::string, Objects> attempts_;
  std::map<std::string, std::string> attempt_by_uid_;
  std::map<std::string, SeenEvent> events_;  ///< By "NAMESPACE/SUBJECT/UID".
  std::map<std::string, std::string> event_keys_;
  std::map<std::string, Silence> silences_;
};

}  // namespace drover::engines::kubernetes
