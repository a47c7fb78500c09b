#pragma once

#include <map>

#include "engines/pod_environment.h"

namespace drover::engines {

/// An attempt as each of its roles sees it: the spec in its request is `as_seen_by` that role.
class RoleViews {
 public:
  /// The attempt must outlive it, and not change.
  explicit RoleViews(const AttemptView& attempt);
  RoleViews(const RoleViews&) = delete;
  RoleViews& operator=(const RoleViews&) = delete;

  [[nodiscard]] const AttemptView& of_pod(std::size_t rank) const;

 private:
  const AttemptView& attempt_;
  std::map<std::string, PodRequest> requests_;
  std::map<std::string, AttemptView> views_;
};

}  // namespace drover::engines
