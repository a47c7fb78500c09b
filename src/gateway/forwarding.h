#pragma once

#include "gateway/headers.h"
#include "gateway/upstreams.h"

namespace drover::gateway {

using Dial = std::function<Result<std::unique_ptr<Upstream>>()>;

/// Carries a request to the application and its reply back, both at once and as they come. It
/// fails only while the client can still be told so; later, the client's connection is cut.
Result<> forward(net::Exchange& exchange, const Site& site, IdleUpstreams& idle, const Dial& dial);

}  // namespace drover::gateway
