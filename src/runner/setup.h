#pragma once

// What comes before and after a pod's command. All of it runs in a child of the runner that has
// entered the pod, so with the owner's rights, within the pod's limits and in its working
// directory. Its standard output and error go to the pod's log.

#include <functional>
#include <string_view>

#include "protocol/messages.h"

namespace drover::runner {

/// Takes a sentence on how far the set-up has come. It may be called as often as one likes.
using TellProgress = std::function<void(std::string_view)>;

/// An error's message, and then its hint, become the workload's message.
Result<> set_up(const protocol::Launch& launch, const TellProgress& tell);

/// Whether `clean_up` has anything to do.
bool has_clean_up(const protocol::Launch& launch);

/// Runs when the pod's other processes have gone, also after a set-up that failed or was stopped.
void clean_up(const protocol::Launch& launch);

}  // namespace drover::runner
