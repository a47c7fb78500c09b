#pragma once

// The labels by which other schedulers name a queue. A manifest's label stays in its spec, beside
// the `queue` or `project` that it was read as, so that admission knows that one for a guess.

#include <string_view>

namespace drover {

inline constexpr std::string_view kueue_queue_label = "kueue.x-k8s.io/queue-name";

// These queues own quota, as a project does.
inline constexpr std::string_view kai_queue_label = "kai.scheduler/queue";
inline constexpr std::string_view runai_queue_label = "runai/queue";

}  // namespace drover
