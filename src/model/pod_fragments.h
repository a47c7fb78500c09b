#pragma once

// The parts of Kubernetes objects that a spec carries, each with the name of its field.

#include "model/spec.h"

namespace drover {

/// A value in a spec, which must outlive it. It is null if it is not there.
struct FragmentPart {
  const Value& value;
  std::string field;

  /// `path` has dots between its keys.
  [[nodiscard]] FragmentPart at(std::string_view path) const;

  /// Of a list or a map, but for those that are null.
  [[nodiscard]] std::vector<FragmentPart> items() const;

  [[nodiscard]] bool is_given() const { return value.kind != Value::Kind::null; }
  [[nodiscard]] bool is_true() const { return value.text == "true"; }
  [[nodiscard]] const std::string& key() const { return value.key; }
  [[nodiscard]] const std::string& text() const { return value.text; }
};

/// `kubernetes.pod` and each role's `kubernetesPod`, if they are given.
std::vector<FragmentPart> pod_fragments_of(const WorkloadSpec& spec);

/// The one that counts for the pods of that role.
FragmentPart pod_fragment_of(const WorkloadSpec& spec, std::string_view role);

std::vector<FragmentPart> service_fragments_of(const WorkloadSpec& spec);

/// Its init containers too.
std::vector<FragmentPart> containers_in(const FragmentPart& pod);

/// What a container's `requests` and `limits` name.
std::vector<FragmentPart> resources_in(const FragmentPart& container);

/// Whether the name of a resource is that of a GPU or the like, of any maker.
bool is_accelerator(std::string_view resource);

/// Refuses a pod's fragment that could not be merged into a pod.
Result<> check_shape_of_pod(const FragmentPart& pod);

}  // namespace drover
