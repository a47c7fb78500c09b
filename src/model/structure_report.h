#pragma once

#include "model/report.h"

namespace drover {

BOOST_DEFINE_ENUM_CLASS(ElementKind, Workload, Run, Replica, Role, Pod)

/// One part of a workload, as it is now.
struct ElementStatus {
  std::optional<Phase> phase;  ///< None for a role.
  Resources requested;         ///< By all its pods together.
  Resources allocated;         ///< What they hold.
  std::int64_t requested_pods = 0;
  std::int64_t running_pods = 0;
};
DROVER_RECORD(ElementStatus, (), phase, requested, allocated, requested_pods, running_pods)

struct Element : ElementStatus {
  std::string id;  ///< Such as "role/worker".
  ElementKind kind = ElementKind::Workload;
  std::string name;
  std::optional<std::string> node;
  std::optional<std::string> object;  ///< The id of the EngineObject that it is.
  std::vector<Element> children;
};
DROVER_RECORD(Element, (ElementStatus), id, kind, name, node, object, children)

/// One of a workload's objects on Kubernetes.
struct EngineObject {
  std::string id;  ///< Such as "Job/drover-12-worker".
  std::string kind;
  std::string name;
  std::optional<std::string> owner;  ///< Another's id.
};
DROVER_RECORD(EngineObject, (), id, kind, name, owner)

struct EndpointReport {
  std::string name;
  std::string url;
};
DROVER_RECORD(EndpointReport, (), name, url)

struct Structure {
  Element workload;
  std::vector<EndpointReport> endpoints;
  std::vector<EngineObject> objects;
  std::vector<std::string> warnings;
};
DROVER_RECORD(Structure, (), workload, endpoints, objects, warnings)

}  // namespace drover
