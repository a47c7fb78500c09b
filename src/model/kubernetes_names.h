#pragma once

// Kubernetes' rules for names, and the namespace that each project has.

#include "model/organization.h"

namespace drover {

/// A workload's working directory, as its pods on Kubernetes see it.
inline constexpr std::string_view pod_work_dir = "/drover/work";

inline constexpr std::size_t longest_namespace_prefix = 30;

/// As a namespace's name must be.
bool is_dns_label(std::string_view name);

/// As the names of most other objects must be.
bool is_dns_subdomain(std::string_view name);

bool is_label_key(std::string_view key);
bool is_label_value(std::string_view value);

/// The one that it was given, or else the pool's prefix and its name. A name that Kubernetes would
/// not take is made fit, and kept apart from all others by a digest.
std::string namespace_of(const Project& project, const PoolConfig& pool);

/// Whether that is its given one, or its own in any pool.
bool has_namespace(const Project& project, std::string_view name, const Config& config);

/// Refuses a project whose namespace cannot be one, or is another project's too.
Result<> check_namespace(const Project& project, const Organization& organization,
                         const Config& config);

}  // namespace drover
