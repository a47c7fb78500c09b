#pragma once

// Kubernetes manifests, and the YAML that Drover prints of a workload. docs/manifests.md has the
// rules.

#include "formats/spec_file.h"

namespace drover::formats::manifest {

/// Reads YAML. A manifest's several documents are given as one List.
Result<Value> parse_documents(std::string_view bytes);

/// Whether it is an object of some `kind`, and no bare spec.
bool is_manifest(const Value& document);

/// One for each workload, and at least one.
Result<std::vector<SpecFile>> read_manifest(Value document);

/// Adds the nulls by which a manifest's patch removes what it no longer has of `stored`.
void make_replacement(Value& patch, const WorkloadSpec& stored);

}  // namespace drover::formats::manifest
