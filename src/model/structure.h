#pragma once

#include "model/structure_report.h"

namespace drover {

/// The tree of a workload or run. Of an array it has the runs whose pods are in the report.
Element tree_of(const WorkloadReport& report);

/// Null if there is none with that id.
const Element* find_element(const Element& tree, std::string_view id);

EngineObject summary_of(const Value& object);

/// Gives each pod and role of the tree its `object`.
void link_objects(Element& tree, const std::vector<PodReport>& pods,
                  const std::vector<EngineObject>& objects);

/// An element of that report's tree, with `apiVersion`, `kind`, `metadata`, `spec` and `status`.
Value resource_of(const Element& element, const WorkloadReport& report);

}  // namespace drover
