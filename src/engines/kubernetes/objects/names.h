#pragma once

// What Drover's objects are called, how they are labelled, and where the API keeps them.

#include "engines/kubernetes/objects.h"

namespace drover::engines::kubernetes {

struct ObjectKind {
  std::string_view api_version;
  std::string_view name;
  std::string_view resource;

  /// Of its collection, or of the object of that name.
  [[nodiscard]] std::string path(std::string_view name_space, std::string_view object = {}) const;
};

namespace kinds {
inline constexpr ObjectKind claim{"v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
inline constexpr ObjectKind config_map{"v1", "ConfigMap", "configmaps"};
inline constexpr ObjectKind deployment{"apps/v1", "Deployment", "deployments"};
inline constexpr ObjectKind job{"batch/v1", "Job", "jobs"};
inline constexpr ObjectKind pod{"v1", "Pod", "pods"};
inline constexpr ObjectKind secret{"v1", "Secret", "secrets"};
inline constexpr ObjectKind service{"v1", "Service", "services"};
}  // namespace kinds

inline constexpr std::string_view managed_by_label = "app.kubernetes.io/managed-by";

/// Sixteen hexadecimal digits.
std::string short_digest(std::string_view bytes);

std::string name_of_claim(const std::string& uuid);

/// As much of a text as a label's value can be.
std::string as_label_value(std::string_view text);

Value labels_of_workload(const std::string& server, const std::string& uuid);

/// The same, as a selector in a query.
std::string selector_of_workload(const std::string& server, const std::string& uuid);

NewObject new_object(const ObjectKind& kind, std::string_view name_space, std::string_view name,
                     Value labels);

}  // namespace drover::engines::kubernetes
