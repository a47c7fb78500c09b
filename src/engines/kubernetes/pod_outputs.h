#pragma once

// Fetching the outputs of a pod that has no volume. Its workload may have written all that it
// sends.

#include "engines/kubernetes/pod_link.h"

namespace drover::engines::kubernetes {

inline constexpr std::size_t largest_answer_of_outputs = 16U << 20U;

/// Through a link to part::files. It makes only folders and regular files, of `limit` in all, which
/// then take the place of `directory`. Gives why some were left out, if any were. After Unavailable
/// it may be tried again.
Result<std::string> fetch_outputs(PodLink& link, const std::string& directory, Bytes limit);

}  // namespace drover::engines::kubernetes
