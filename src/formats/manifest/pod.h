#pragma once

#include "formats/manifest/probes.h"
#include "formats/manifest/variables.h"

namespace drover::formats::manifest {

/// Retries where a manifest asks for them and gives no number. It is a Job's default.
inline constexpr int usual_retries = 6;

/// Like pods of a workload.
struct Pod {
  Value role;  ///< A PodRole as it is written, without its name and replicas.
  std::map<std::string, std::string> labels;  ///< That a Service could select it by.
  std::vector<Port> ports;                    ///< The main container's come first.
  Value restart_policy;
  std::string subdomain;  ///< By which a gang's pods would have found each other.
};

struct PodOptions {
  PodFacts facts;
  std::string main_name;  ///< Of the container that the kind's controller takes for the main one.
};

/// Reads a pod's template, which has `metadata` and `spec`. What no field of a spec stands for
/// becomes the role's `kubernetesPod`.
Result<Pod> read_pod(Reading& reading, Value pod_template, PodOptions options);

}  // namespace drover::formats::manifest
