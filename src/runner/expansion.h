#pragma once

// $(NAME) in commands and variables, as Kubernetes reads it.

#include "protocol/messages.h"

namespace drover::runner {

/// Replaces each reference to a variable that the process will have, and each $$ by $. Any other
/// reference stays, and so does one by which a variable would need its own value. What has been put
/// in is not read again. After an error the launch must not be started.
Result<> expand_variables(protocol::Launch& launch);

}  // namespace drover::runner
