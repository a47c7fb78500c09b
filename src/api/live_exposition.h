#pragma once

#include "api/call.h"
#include "telemetry/page_writer.h"

namespace drover::api {

/// Adds the live workloads that the caller may see: their numbers, their pods' latest samples, and
/// what the gateway has counted for them.
void expose_live_work(const Call& call, telemetry::PageWriter& page);

}  // namespace drover::api
