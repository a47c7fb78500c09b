#pragma once

#include "api/call.h"
#include "model/attempt_report.h"

namespace drover::api {

/// One page of what the caller may see, as it all stood at one moment.
Result<AttemptList> list_attempts(Call& call, const AttemptQuery& query);

}  // namespace drover::api
