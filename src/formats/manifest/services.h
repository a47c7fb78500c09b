#pragma once

#include "formats/manifest/roles.h"

namespace drover::formats::manifest {

/// Whether the file has a headless Service that selects a pod with these labels.
bool has_headless_service(const Reading& reading, const std::map<std::string, std::string>& labels);

/// Passes through each Service that selects the workload, and makes its ports the workload's
/// connections, or the port that it serves on. That of a gang's subdomain is left out.
Result<> read_services(Reading& reading, const std::vector<Role>& roles);

/// Adds a connection to that port, unless there is one.
void add_connection(Reading& reading, const Value& port, const std::string& name);

}  // namespace drover::formats::manifest
