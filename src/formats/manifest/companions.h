#pragma once

#include "formats/manifest/reading.h"

namespace drover::formats::manifest {

/// Adds a ConfigMap, Secret or Service, whose `apiVersion` and `kind` have been taken out.
Result<> add_companion(Bundle& bundle, const Value& kind, Value document);

void warn_of_unused_companions(Bundle& bundle);

/// The value of a key. Null if it has none and that is `optional`.
Result<const std::string*> value_of_key(const Companion& holder, const Value& key, bool optional);

/// Makes `registryLogins` of the pull Secrets that the file holds, and leaves the others.
Result<> read_pull_secrets(Reading& reading, Value& pod_spec);

}  // namespace drover::formats::manifest
