#pragma once

#include "base/fragment.h"

namespace drover::kube {

/// What a Status object means, with Client's codes.
Error error_in(const Value& status);

/// The same for any reply. One that is no Status has come from something on the way, so it says
/// nothing about the object: it is Unavailable.
Error error_in_reply(int status, std::string_view body);

/// A reply or a watch's event, which may be much larger than what users write.
Result<Value> parse_reply(std::string_view text);

}  // namespace drover::kube
